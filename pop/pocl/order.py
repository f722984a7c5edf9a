"""The ordering constraints of a plan under refinement, kept transitively closed."""

from __future__ import annotations

from pop.bitset import members
from pop.plans.parts import FINISH, START


class Order:
    """For each step, the masks of all steps `before` it and of all steps `after` it.

    An order never changes, so plans share it until a constraint tells them apart.
    """

    __slots__ = ("after", "before")

    def __init__(self, before: list[int], after: list[int]) -> None:
        self.before = before
        self.after = after

    def precedes(self, first: int, second: int) -> bool:
        return bool(self.after[first] >> second & 1)

    def allows(self, first: int, second: int) -> bool:
        """Whether `first` can still be put before `second`."""
        return first != second and not self.before[first] >> second & 1

    def with_step(self, consumer: int = FINISH) -> Order:
        """This order and one more step, numbered next, between Start and `consumer`."""
        bit = 1 << len(self.before)
        later = self.after[consumer] | 1 << consumer
        before, after = [*self.before, 1 << START], [*self.after, later]
        after[START] |= bit
        for step in members(later):
            before[step] |= bit
        return Order(before, after)

    def with_constraint(self, first: int, second: int) -> Order:
        """This order and `first` before `second`, which it must allow."""
        if self.after[first] >> second & 1:
            return self
        before, after = self.before.copy(), self.after.copy()
        earlier, later = before[first] | 1 << first, after[second] | 1 << second
        for step in members(earlier & ~self.before[second]):
            after[step] |= later
        for step in members(later & ~self.after[first]):
            before[step] |= earlier
        return Order(before, after)

    def sequence(self) -> list[int]:
        """The steps, without Start and Finish, in one order that the constraints allow."""
        return sorted(range(2, len(self.before)), key=lambda step: self.before[step].bit_count())


START_BEFORE_FINISH = Order(before=[0, 1 << START], after=[1 << FINISH, 0])
