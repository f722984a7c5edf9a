"""Looking up the true atoms that match a pattern."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence, Set
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from pop.model.formulas import Atom, Variable, is_variable

if TYPE_CHECKING:
    from pop.model.task import Task

_Table: TypeAlias = dict[tuple[str, ...], list[int]]  # an object for each atom, in order

FEW = 8  # objects, which are sooner tried than looked up


class AtomIndex:
    """Tables over a set of atoms, each made when it is first asked for."""

    def __init__(self, task: Task, atoms: Set[Atom]) -> None:
        self._task, self._atoms = task, atoms
        self._tables: dict[str, dict[tuple[tuple[int, ...], int], _Table]] = {}

    def choices(self, variable: Variable, patterns: Iterable[Atom]) -> Sequence[str]:
        """Objects among which are all that `variable` can be, if each pattern is to be true."""
        found = min((self._values(pattern, variable.name) for pattern in patterns), key=len)
        names = map(self._objects.__getitem__, dict.fromkeys(found))
        return [name for name in names if self._task.is_instance(name, variable.types)]

    def _values(self, pattern: Atom, variable: str) -> Sequence[int]:
        """What true atoms have in the place of `variable`, by their numbers among objects."""
        known = tuple([i for i, term in enumerate(pattern.args) if not is_variable(term)])
        place = pattern.args.index(variable)
        tables, rank = self._tables.setdefault(pattern.predicate, {}), self._task.object_numbers
        if (known, place) not in tables:
            table = tables[known, place] = {}
            for _, args in self._by_predicate.get(pattern.predicate, ()):
                if args[place] in rank:
                    table.setdefault(tuple([args[i] for i in known]), []).append(rank[args[place]])
            for numbers in table.values():
                numbers.sort()
        return tables[known, place].get(tuple([pattern.args[i] for i in known]), ())

    def update(self, atoms: Iterable[Atom]) -> None:
        """Take note that these atoms may have come into the set or left it."""
        for atom in atoms if self._tables else ():
            listed, true = self._by_predicate.setdefault(atom.predicate, set()), atom in self._atoms
            if true == (atom in listed):
                continue
            (listed.add if true else listed.remove)(atom)
            for (known, place), table in self._tables.get(atom.predicate, {}).items():
                numbers = table.setdefault(tuple([atom.args[i] for i in known]), [])
                if (number := self._task.object_numbers.get(atom.args[place])) is not None:
                    if true:
                        insort(numbers, number)
                    else:
                        del numbers[bisect_left(numbers, number)]

    @cached_property
    def _objects(self) -> list[str]:
        return list(self._task.objects)

    @cached_property
    def _by_predicate(self) -> dict[str, set[Atom]]:
        groups: dict[str, set[Atom]] = {}
        for atom in self._atoms:
            groups.setdefault(atom.predicate, set()).add(atom)
        return groups
