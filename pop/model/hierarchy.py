"""The hierarchy of types. A type may have several supertypes, and `object` is above them all."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from pop.model.formulas import OBJECT

Types: TypeAlias = tuple[str, ...]


class Hierarchy:
    """Answers questions on a mapping from each type to its direct supertypes."""

    def __init__(self, supertypes: Mapping[str, Types]) -> None:
        self._supertypes = supertypes
        self._overlaps: dict[tuple[Types, Types], bool] = {}
        self._subtypes: dict[str, list[str]] = {}
        for name, parents in supertypes.items():
            for parent in parents:
                self._subtypes.setdefault(parent, []).append(name)

    def below(self, types: Iterable[str]) -> set[str]:
        """The given types and all their subtypes."""
        found = set(types)
        if OBJECT in found:
            return {OBJECT, *self._supertypes}
        pending = list(found)
        while pending:
            for subtype in self._subtypes.get(pending.pop(), ()):
                if subtype not in found:
                    found.add(subtype)
                    pending.append(subtype)
        return found

    def overlap(self, first: Types, second: Types, objects: Mapping[str, Types]) -> bool:
        """Whether one object could be of both. Files in the wild are no stricter than that."""
        if first == second or OBJECT in first or OBJECT in second:
            return True
        if (first, second) not in self._overlaps:
            one, other = self.below(first), self.below(second)
            self._overlaps[first, second] = not one.isdisjoint(other) or any(
                one.intersection(types) and other.intersection(types) for types in objects.values()
            )
        return self._overlaps[first, second]

    def cycle(self) -> list[str]:
        """Types of which each is a subtype of the next, and the last is the first; or none."""
        from graphlib import CycleError, TopologicalSorter

        try:
            TopologicalSorter(self._supertypes).prepare()
        except CycleError as error:
            return list(reversed(error.args[1]))
        return []


def mismatch_message(term: str, types: Types, name: str, number: int, wanted: Types) -> str:
    have, want = " or ".join(types), " or ".join(wanted)
    return f"'{term}' has type {have}, but argument {number} of '{name}' has type {want}"


def cycle_message(cycle: list[str]) -> str:
    shown = cycle if len(cycle) < 9 else [*cycle[:4], "...", *cycle[-3:]]
    return f"the types form a cycle: {' is a kind of '.join(shown)}"
