"""Steps and blocks as units with a footprint, and the order that a sequence of units needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from operator import mul

from pop.bitset import members
from pop.flexibility.footprints import precedence


class Unit:
    """A step, known by its `place` in a run, or a block of `parts`.

    `needs`, `gives` and `takes` are the footprint as sets. What it gives back is only in `needs`.
    """

    __slots__ = ("add", "delete", "gives", "needs", "parts", "place", "pre", "size", "takes")

    def __init__(self, needs: int, gives: int, takes: int, place: int = 0) -> None:
        self.needs, self.gives, self.takes, self.place = needs, gives & ~needs, takes, place
        self.pre, self.add, self.delete = (tuple(members(m)) for m in (needs, self.gives, takes))
        self.parts: Layout | None = None
        self.size = 1

    @staticmethod
    def block(units: Sequence[Unit]) -> Unit:
        if len(units) == 1:
            return units[0]
        block = Unit(*combined(units))
        kept = members(block.gives | block.needs & ~block.takes)
        block.parts = Layout(units, block.pre, kept)
        block.size = sum(unit.size for unit in units)
        return block

    def with_parts(self, parts: Layout) -> Unit:
        """The block with another layout that has the same start and goal."""
        block = Unit(self.needs, self.gives, self.takes)
        block.parts, block.size = parts, self.size
        return block

    def steps(self) -> Iterator[Unit]:
        stack = [self]
        while stack:
            if (unit := stack.pop()).parts:
                stack += reversed(unit.parts.units)
            else:
                yield unit


def combined(units: Iterable[Unit]) -> tuple[int, int, int]:
    """What units need, give and take when they run one after the other."""
    needs = gives = takes = 0
    for unit in units:
        needs |= unit.needs & ~gives
        gives = gives & ~unit.takes | unit.gives
        takes = takes & ~unit.gives | unit.takes
    return needs, gives & ~needs, takes


def regrouped(units: Iterable[Unit], change: Callable[[Unit], Unit | None]) -> list[Unit]:
    """The same nesting with each step changed, or left out. The new sequence must be valid."""
    found: list[Unit] = []
    for unit in units:
        if unit.parts is None:
            found += filter(None, [change(unit)])
        elif (parts := regrouped(unit.parts.units, change)) == list(unit.parts.units):
            found.append(unit)
        elif parts:
            found.append(Unit.block(parts))
    return found


class Layout:
    """A valid sequence of units from `init` to `goal`. `pairs` counts the ordered steps."""

    __slots__ = ("_before", "goal", "init", "pairs", "size", "units")

    def __init__(self, units: Sequence[Unit], init: Sequence[int], goal: Sequence[int]) -> None:
        self.units, self.init, self.goal = units, init, goal
        self._before: list[int] | None = None
        sizes = [unit.size for unit in units]
        self.size = sum(sizes)
        marks = [
            (1 << end) - (1 << end - n) for n, end in zip(sizes, accumulate(sizes), strict=True)
        ]
        before = precedence(units, init, goal, marks)
        self.pairs: int = sum(map(mul, sizes, map(int.bit_count, before)))
        self.pairs += sum(unit.parts.pairs for unit in units if unit.parts)

    @property
    def rigidity(self) -> float:
        """The share of pairs that are ordered, which is one less the flex."""
        return self.pairs / (self.size * (self.size - 1) / 2) if self.size > 1 else 1.0

    def of(self, units: Sequence[Unit]) -> Layout:
        return Layout(units, self.init, self.goal)

    def before(self) -> list[int]:
        """For each unit, the set of the units that must precede it."""
        if self._before is None:
            self._before = precedence(self.units, self.init, self.goal)
        return self._before
