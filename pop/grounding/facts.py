"""The last stage of grounding: from the table of literal numbers to facts and operators."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import repeat
from operator import add
from typing import TYPE_CHECKING

from pop.grounding.conditions import mentioned, negation
from pop.grounding.formulas import Numbering
from pop.grounding.instances import Beyond, Literals, Table
from pop.grounding.task import COST, Condition, ConditionalEffect, Fact, Operator
from pop.limits import Budget
from pop.memo import Memo

if TYPE_CHECKING:
    from pop.grounding.derived_rules import Definitions
    from pop.grounding.quantities import Quantities
    from pop.numeric.forms import Change

_BATCH = 8192


class Facts:
    """Turns literal numbers into facts, and forgets the literals that are not facts."""

    def __init__(
        self,
        table: Table,
        needed: set[int],
        numbering: Numbering,
        quantities: Quantities | None,
        definitions: Definitions | None,
        budget: Budget,
    ) -> None:
        self._table, self._budget = table, budget
        self._numbering, self._quantities = numbering, quantities
        tests, changes = (quantities.tests, quantities.changes) if quantities else ({}, {})
        self._atoms = {literal >> 1 for literal in needed}
        literals = needed | {2 * atom for atom in self._atoms if 2 * atom not in tests}
        for beyond in table.beyond.values():  # an effect's condition is there with its negation
            for condition, _ in self._effects(beyond):
                budget.check()
                literals.update(x ^ sign for x in mentioned(condition) for sign in (0, 1))
        if definitions:
            literals = definitions.below(literals)
        self.variables = quantities.read_by(literals) if quantities else ()
        literals = {literal for literal in literals if literal & ~1 not in changes}
        self.numbers = numbers = {literal: fact for fact, literal in enumerate(sorted(literals))}
        live = {COST, *self.variables}
        self._changes: Memo[Literals, tuple[Change, ...]] = Memo(
            lambda made: quantities.summed(made, live) if quantities else ()
        )
        self._same = Memo[Literals, Literals](
            lambda literals: tuple([numbers[x] for x in literals if x in numbers])
        )
        self._opposite = Memo[Literals, Literals](
            lambda literals: tuple([numbers[x ^ 1] for x in literals if x ^ 1 in numbers])
        )

    def name(self, literal: int) -> Fact:
        if self._quantities and (test := self._quantities.tests.get(literal)):
            return test.comparison(self._quantities.fluents)
        return self._numbering.literal(literal)

    def condition(self, condition: Condition) -> Condition:
        options = tuple(tuple(map(self.condition, d)) for d in condition.disjunctions)
        return Condition(self._same[condition.facts], options)

    def operators(self, kept: list[int]) -> Iterator[Operator]:
        table, same, opposite = self._table, self._same.__getitem__, self._opposite.__getitem__
        for start in range(0, len(kept), _BATCH):
            self._budget.check()
            numbers = kept[start : start + _BATCH]
            adds = list(map(table.adds.__getitem__, numbers))
            deletes = list(map(table.deletes.__getitem__, numbers))
            columns = zip(
                map(table.names.__getitem__, numbers),
                map(table.args.__getitem__, numbers),
                map(same, map(table.pre.__getitem__, numbers)),
                map(add, map(same, adds), map(same, deletes)),
                map(add, map(opposite, deletes), map(opposite, adds)),
                map(table.costs.__getitem__, numbers),
                repeat(()),
                repeat(()),
                map(self._changes.__getitem__, adds) if self._quantities else repeat(()),
            )
            batch = list(map(partial(tuple.__new__, Operator), columns))
            for position, number in enumerate(numbers if table.beyond else ()):
                if number in table.beyond:
                    batch[position] = self._extend(batch[position], table.beyond[number])
            yield from batch

    def _effects(self, beyond: Beyond) -> list[tuple[Condition, Literals]]:
        return [
            (condition, made)
            for condition, literals in beyond.effects.items()
            if (made := tuple(x for x in literals if x >> 1 in self._atoms))
        ]

    def _extend(self, operator: Operator, beyond: Beyond) -> Operator:
        effects = []
        for condition, made in self._effects(beyond):
            self._budget.check()
            # A condition such as "p or not p" has no negation that could hold.
            unless = negation(condition) or Condition((), ((),))
            what = self._same[made], self._opposite[made], self._changes[made]
            if any(what):
                when, otherwise = self.condition(condition), self.condition(unless)
                effects.append(ConditionalEffect(when, otherwise, *what))
        disjunctions = self.condition(Condition((), beyond.disjunctions)).disjunctions
        return operator._replace(disjunctions=disjunctions, conditional=tuple(effects))
