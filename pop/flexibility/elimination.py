"""Dropping needless steps: action elimination (Fink and Yang 1992; Nakhost and Müller 2010)."""

from collections.abc import Callable, Generator, Iterable, Sequence
from typing import TypeAlias

from pop.bitset import lowest, mask_of, members
from pop.flexibility.footprints import Footprint, HasFootprint, by_fact

# Given the indices of some steps: those of them that can be taken in turn, if they make a plan.
Referee: TypeAlias = Callable[[list[int]], list[int] | None]

_PASSES = 4  # in search of the steps that no plan can do without


class Elimination:
    """A step goes, together with the later ones that then cannot be taken, if the goal still holds.

    At the end no step can go in that way, though a shorter part may exist: finding it is NP-hard.
    Beyond STRIPS the footprints must be hopeful, with only what is surely needed and deleted and
    all that may be added, and a `referee` has the last word.
    """

    def __init__(
        self,
        steps: Sequence[HasFootprint],
        init: Iterable[int],
        goal: Iterable[int],
        referee: Referee | None = None,
    ) -> None:
        ends = Footprint((), tuple(init), ()), Footprint(tuple(goal), (), ())
        self._steps, self._referee = (ends[0], *steps, ends[1]), referee
        self._alive = (1 << len(self._steps)) - 1  # places, of which Start has the first
        self._users, self._makers, self._undoers = by_fact(self._steps)
        self._work = 0

    @property
    def kept(self) -> list[int]:
        """The indices of the steps that are left. They make a plan at any moment."""
        return _indices(self._alive)

    def run(self) -> Generator[int, None, list[int]]:
        """Yields its work in rough microseconds, and returns `kept`."""
        last = None
        while self._alive != last:
            last, vital = self._alive, self._vital()
            yield 4 * len(self._steps)
            for place in members(self._alive & ~vital):
                previous = (self._alive & (1 << place) - 1).bit_length() - 1
                # Without the second of two twins, the rest is as it was without the first.
                if self._alive >> place & 1 and self._steps[previous] is not self._steps[place]:
                    self._work = 1
                    self._alive = self._without(place, vital) or self._alive
                    yield self._work
        return self.kept

    def _vital(self) -> int:
        """The places that are alone able to supply the goal, or another such place."""
        vital = 1 | 1 << len(self._steps) - 1
        for _ in range(_PASSES):
            known, place = vital, len(self._steps)
            while place := (vital & (1 << place) - 1).bit_length() - 1:
                earlier = self._alive & (1 << place) - 1
                for fact in self._steps[place].pre:
                    undone = (self._undoers[fact] & earlier & vital | 1).bit_length() - 1
                    makers = (self._makers[fact] & earlier) >> undone
                    if not makers & makers - 1:
                        vital |= makers << undone
            if vital in (known, self._alive):
                break
        return vital

    def _without(self, place: int, vital: int) -> int | None:
        """The places that are left when one goes; None if they make no plan."""
        alive, doomed = self._alive, 1 << place
        while doomed:
            self._work += 3
            bit = doomed & -doomed
            alive ^= bit
            earlier = alive & bit - 1
            for fact in self._steps[lowest(bit)].add:
                makers = self._makers[fact] & alive
                if makers & earlier <= self._undoers[fact] & earlier:  # it was false before
                    later = makers & -bit
                    doomed |= self._users[fact] & alive & ((later & -later) << 1) - (bit << 1)
            doomed ^= bit
            if doomed & vital:
                return None
        return self._confirmed(alive, vital)

    def _confirmed(self, alive: int, vital: int) -> int | None:
        """Those of the places that can be taken in turn; None if they make no plan."""
        if self._referee is None:
            return alive
        self._work += len(self._steps)
        kept = self._referee(_indices(alive))
        return None if kept is None else mask_of(kept) << 1 | 1 | 1 << len(self._steps) - 1


def _indices(places: int) -> list[int]:
    return [place - 1 for place in members(places)[1:-1]]
