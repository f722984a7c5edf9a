"""A sequence of steps that can be edited, and that always knows which preconditions are false."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pop.flexibility.footprints import precedence
from pop.flexibility.rebinding.catalogue import Catalogue, Operator

SPACING = 4  # of the slots at first, which leaves room to move steps in between


class Entry(NamedTuple):
    """A step's id, what it does, and when."""

    step: int
    operator: Operator
    slot: int


class Timeline:
    """For each literal, the set of slots that make it true and the set of those that need it.

    Slot 0 is Start and slot `end` is Finish. A step whose preconditions fail still has its effects.
    """

    def __init__(self, catalogue: Catalogue, steps: Sequence[tuple[int, Operator]]) -> None:
        self.catalogue, self.end = catalogue, SPACING * (len(steps) + 1)
        self.entries: dict[int, Entry] = {}  # by slot
        self.flaws: dict[int, int] = {}  # literal -> the slots that need it in vain
        self.makers: dict[int, int] = defaultdict(int)  # without Start
        self.needers: dict[int, int] = defaultdict(int)
        for literal in catalogue.goal:
            self.needers[literal] = 1 << self.end
        for number, (step, operator) in enumerate(steps, 1):  # which must have no flaw
            self.entries[SPACING * number] = entry = Entry(step, operator, SPACING * number)
            self._put(entry)

    def sequence(self) -> list[Entry]:
        return [self.entries[slot] for slot in sorted(self.entries)]

    def true_at(self, literal: int) -> int:
        """The slots just before which the literal holds.

        These are the carries of an addition in which a maker starts a carry and an undoer ends it.
        """
        initially = self.catalogue.initially
        made = self.makers[literal] | initially[literal]
        spared = ~(self.makers[literal ^ 1] | initially[literal ^ 1])
        return (made + spared) ^ made ^ spared

    def replace(self, old: Entry, new: Entry) -> None:
        del self.entries[old.slot]
        self._take(old)
        self.entries[new.slot] = new
        self._put(new)
        for literal in old.operator.touches | new.operator.touches:
            if self.needers[literal] and (slots := self.needers[literal] & ~self.true_at(literal)):
                self.flaws[literal] = slots
            else:
                self.flaws.pop(literal, None)

    def flaws_added(self, old: Entry, new: Entry) -> int:
        """How many more flaws there would be after `replace`."""
        self._take(old)
        self._put(new)
        added, needers, flaws = 0, self.needers, self.flaws
        for literal in old.operator.touches | new.operator.touches:
            if literal in flaws:
                added -= flaws[literal].bit_count()
            if slots := needers[literal]:
                added += (slots & ~self.true_at(literal)).bit_count()
        self._take(new)
        self._put(old)
        return added

    def first_flaw(self) -> tuple[int, int]:
        """The earliest slot that has a flaw, and the literal."""
        return min(((slots & -slots).bit_length() - 1, k) for k, slots in self.flaws.items())

    def _put(self, entry: Entry) -> None:
        bit, needers, makers = 1 << entry.slot, self.needers, self.makers
        for literal in entry.operator.pre:
            needers[literal] |= bit
        for literal in entry.operator.add:
            makers[literal] |= bit

    def _take(self, entry: Entry) -> None:
        others, needers, makers = ~(1 << entry.slot), self.needers, self.makers
        for literal in entry.operator.pre:
            needers[literal] &= others
        for literal in entry.operator.add:
            makers[literal] &= others

    def precedence(self) -> list[int]:
        """EOG's order for `sequence`, where there is no flaw."""
        catalogue, operators = self.catalogue, [entry.operator for entry in self.sequence()]
        init = [literal for literal in self.needers if catalogue.initially[literal]]
        return precedence(operators, init, catalogue.goal)
