"""The order in which to take a task's goals, and the atoms that stand in their way."""

from functools import cached_property
from typing import TypeAlias

from pop.bitset import members
from pop.lifted.constraints import Domains, is_single, overlap, picker
from pop.lifted.model import Achiever, Model
from pop.model.formulas import Atom

Fact: TypeAlias = tuple[int, Domains]  # a kind, and a row of objects


class Agenda:
    """The goal's ground literals. Sets of them are bitsets.

    One goal comes before another if no step can achieve the first while the second holds.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        task = model.task
        self.patterns = [p for p in task.goal.precondition.literals if max(p.terms, default=-1) < 0]
        self.goals = [(kind, picker(terms)(task.constants)) for kind, terms in self.patterns]
        self._literals = [
            (Atom(task.predicates[kind >> 1], tuple(map(task.name_of, row))), bool(kind & 1))
            for kind, row in self.goals
        ]
        self._by_key: dict[int, list[int]] = {}
        for number, goal in enumerate(self.goals):
            for key in model.keys[goal]:
                self._by_key.setdefault(key, []).append(number)
        self._before = self._orderings()
        changed = {change.literal.kind for schema in task.schemas for change in schema.changes}
        self.at_risk = sum(1 << n for n, (kind, _) in enumerate(self.goals) if kind ^ 1 in changed)

    def holding(self, state: frozenset[Atom]) -> int:
        pairs = enumerate(self._literals)
        return sum(1 << number for number, (atom, sign) in pairs if (atom in state) == sign)

    def kept(self, holding: int) -> int:
        """The goals that hold, along with all that come before them."""
        return sum(1 << n for n in members(holding) if not self._before[n] & ~holding)

    def due(self, holding: int) -> list[int]:
        """The goals that do not hold, though all that come before them do."""
        missing = (1 << len(self.goals)) - 1 & ~holding
        return [n for n in members(missing) if not self._before[n] & missing]

    def barred(self, kept: int) -> list[int]:
        """The relaxation's nodes for the atoms that cannot hold beside these goals."""
        return [node for number in members(kept) for node in self._excluded[number]]

    @cached_property
    def facts(self) -> dict[int, Fact]:
        """The atom that each of the relaxation's nodes stands for, if it is a whole one."""
        predicates = self._model.task.source.predicates
        return {
            node: (kind, row)
            for kind, views in self._model.relaxation.views.items()
            for view in views
            if len(view.places) == len(predicates[self._model.task.predicates[kind >> 1]])
            for node, row in zip(view.numbers, view.table.rows, strict=True)
        }

    @cached_property
    def nodes(self) -> dict[Fact, int]:
        return {fact: node for node, fact in self.facts.items()}

    @cached_property
    def _excluded(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.goals]
        keys = self._model.keys
        for node, fact in self.facts.items():
            for key in keys[fact][1:] if fact[0] in keys.groups else ():
                for number in self._by_key.get(key, ()):
                    if self.goals[number] != fact:
                        found[number].append(node)
        return found

    def _orderings(self) -> list[int]:
        """For each goal, all those that come before it. Goals on a cycle stay unordered."""
        count = len(self.goals)
        before = [0] * count
        for number, goal in enumerate(self.goals):
            harmed = [self._harmed(achiever) for achiever in self._model.achievers(*goal)]
            for later in set.intersection(*harmed) if harmed else ():
                before[later] |= 1 << number
        for middle in [n for n in range(count) if before[n]]:
            self._model.budget.check()
            before = [each | before[middle] if each >> middle & 1 else each for each in before]
        return [
            sum(1 << other for other in members(earlier) if not before[other] >> number & 1)
            for number, earlier in enumerate(before)
        ]

    def _harmed(self, achiever: Achiever) -> set[int]:
        """The goals that cannot stay true through such a step."""
        task, keys = self._model.task, self._model.keys
        schema, domains = task.schemas[achiever.schema], [*achiever.domains, *task.constants]
        sure = [change.literal for change in schema.changes if change.condition is None]
        harmed = set()
        for kind, terms in (*schema.precondition.literals, *sure):
            row = picker(terms)(domains)
            values = tuple(domain if is_single(domain) else -1 for domain in row)
            harmed.update(self._by_key.get(keys[kind ^ 1, values][0], ()))
            for key in keys[kind, values][1:]:
                for number in self._by_key.get(key, ()):
                    other, its_row = self.goals[number]
                    if other != kind or not overlap(row, its_row):
                        harmed.add(number)
        return harmed
