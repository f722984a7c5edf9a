"""The stages of grounding, in order."""

from collections.abc import Iterator
from functools import partial
from itertools import repeat
from operator import add

from pop.grounding.conditions import assuming, mentioned, negation
from pop.grounding.database import Database
from pop.grounding.formulas import FormulaGrounder
from pop.grounding.instances import Beyond, Literals, Table, tabulate
from pop.grounding.pruning import everything, possible_literals, relevant, simplify
from pop.grounding.reachability import explore
from pop.grounding.size import Meter
from pop.grounding.task import Condition, ConditionalEffect, GroundTask, Operator, Unreachable
from pop.limits import Budget
from pop.memo import Memo
from pop.model.task import Task

_BATCH = 8192


def ground(task: Task, budget: Budget | None = None, *, prune: bool = True) -> GroundTask:
    """The facts and operators that are reachable when deletes are ignored.

    With `prune`, those that cannot matter to the goal are left out, and so are operators that
    change nothing. Raises `Unreachable` if the goal is out of reach, and `TooLarge` past a limit.
    """
    budget = budget or Budget()
    meter, database = Meter(budget), Database(task)
    arguments = explore(database, meter)
    grounder = FormulaGrounder(database, meter)
    numbering = grounder.numbering
    table = tabulate(grounder, arguments)

    true = {numbering.tables[p][args] for p, args in task.init if p in numbering.tables}
    initial = {n + (n not in true) for n in range(0, 2 * len(numbering.atoms), 2)}
    possible = possible_literals(table, initial, budget)
    goal = grounder.condition(task.goal, {})
    goal = goal and assuming(goal, lambda literal: literal ^ 1 not in possible)
    if goal is None:
        from pop.grounding.explanation import why_unreachable

        raise Unreachable(why_unreachable(grounder, possible))
    simplify(table, possible, budget)

    if prune:
        kept, needed = relevant(table, goal, possible, budget)
    else:
        kept, needed = everything(table, goal, possible)
    facts = _Facts(table, needed, budget)
    return GroundTask(
        task,
        tuple(map(numbering.literal, facts.numbers)),
        tuple(facts.operators(kept)),
        sum(1 << fact for literal, fact in facts.numbers.items() if literal in initial),
        facts.condition(goal),
    )


class _Facts:
    """Turns literal numbers into facts, and forgets the literals that are not facts."""

    def __init__(self, table: Table, needed: set[int], budget: Budget) -> None:
        self._table, self._budget = table, budget
        self._atoms = {literal >> 1 for literal in needed}
        literals = needed | {2 * atom for atom in self._atoms}
        for beyond in table.beyond.values():  # an effect's condition is there with its negation
            for condition, _ in self._effects(beyond):
                budget.check()
                literals.update(x ^ sign for x in mentioned(condition) for sign in (0, 1))
        self.numbers = {literal: fact for fact, literal in enumerate(sorted(literals))}
        numbers = self.numbers
        self._same = Memo[Literals, Literals](
            lambda literals: tuple([numbers[x] for x in literals if x in numbers])
        )
        self._opposite = Memo[Literals, Literals](
            lambda literals: tuple([numbers[x ^ 1] for x in literals if x ^ 1 in numbers])
        )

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
            when = self.condition(condition), self.condition(unless)
            effects.append(ConditionalEffect(*when, self._same[made], self._opposite[made]))
        disjunctions = self.condition(Condition((), beyond.disjunctions)).disjunctions
        return operator._replace(disjunctions=disjunctions, conditional=tuple(effects))
