"""Reachable actions as operators over literal numbers, in a table with a column for each part."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat
from operator import add
from typing import NamedTuple, TypeAlias, TypeVar

from pop.datalog.database import Quantifier
from pop.datalog.joins import Row, picker
from pop.grounding.conditions import (
    ALWAYS,
    TRUE_LITERAL,
    all_of,
    any_of,
    assuming,
    negation,
)
from pop.grounding.formulas import FormulaGrounder
from pop.grounding.task import Condition
from pop.limits import Budget
from pop.memo import Memo
from pop.model.action import Action
from pop.model.effects import Update
from pop.model.features import Feature
from pop.model.formulas import (
    TRUE,
    Arithmetic,
    Fluent,
    Formula,
    Literal,
    Number,
    Substitution,
    Variable,
    conjuncts,
    fluents_in,
    free_variables,
    is_variable,
    substitute_expression,
)
from pop.model.numbers import evaluate
from pop.model.task import Task

T = TypeVar("T")

Literals: TypeAlias = tuple[int, ...]
Change: TypeAlias = tuple[Condition, int]  # a literal, and when it is made true

_BATCH = 8192


class Beyond(NamedTuple):
    """The parts of an operator that STRIPS lacks."""

    disjunctions: tuple[tuple[Condition, ...], ...]
    effects: dict[Condition, Literals]  # the literals made true under each condition


class Table:
    """Operator `i` needs `pre[i]` and makes the literals `adds[i]` and `deletes[i]` true.

    Columns are filled by `map` and `zip`, several times quicker than a loop over operators, and
    equal entries are one object.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.names: list[str] = []
        self.args: list[Row] = []
        self.pre: list[Literals] = []
        self.adds: list[Literals] = []  # positive literals
        self.deletes: list[Literals] = []  # negative ones
        self.costs: list[Number] = []
        self.beyond: dict[int, Beyond] = {}
        self.disabled: set[int] = set()

    def makes(self) -> Iterator[Literals]:
        """What each operator makes true whatever the state."""
        return map(add, self.adds, self.deletes)

    def disable(self, number: int) -> None:
        """Record that the operator can never be applied."""
        self.disabled.add(number)
        self.adds[number] = self.deletes[number] = ()
        self.beyond.pop(number, None)

    def assume(self, number: int, extra: Condition | None, effects: Iterable[Change]) -> None:
        """Give an operator a further precondition, and these effects in place of its own."""
        pre = all_of([Condition(self.pre[number]), extra])
        if pre is None:
            self.disable(number)
            return
        self.beyond.pop(number, None)
        needed = set(pre.facts)
        grouped: dict[Condition, dict[int, None]] = {}
        for condition, literal in effects:
            self._budget.check()
            rest = assuming(condition, needed.__contains__)
            if rest is not None and literal not in needed:
                grouped.setdefault(rest, {})[literal] = None
        always = grouped.pop(ALWAYS, {})
        self.pre[number] = pre.facts
        self.adds[number] = tuple(literal for literal in always if not literal & 1)
        self.deletes[number] = tuple(literal for literal in always if literal & 1)
        conditional = {
            condition: made
            for condition, literals in grouped.items()
            if (made := tuple(literal for literal in literals if literal not in always))
        }
        if pre.disjunctions or conditional:
            self.beyond[number] = Beyond(pre.disjunctions, conditional)

    def changes(self, number: int) -> list[Change]:
        effects = self.beyond[number].effects if number in self.beyond else {}
        every = {ALWAYS: self.adds[number] + self.deletes[number], **effects}
        return [(condition, literal) for condition, made in every.items() for literal in made]


def tabulate(grounder: FormulaGrounder, arguments: Sequence[list[Row]]) -> Table:
    """The table of the task's actions, each applied to its own list of `arguments`."""
    table = Table(grounder.meter.budget)
    distinct = Memo(_distinct)
    for action, rows in zip(grounder.database.task.actions, arguments, strict=True):
        schema = _Schema(grounder, action, distinct)
        for start in range(0, len(rows), _BATCH):
            grounder.meter.budget.check()
            schema.append_to(table, rows[start : start + _BATCH])
    return table


def has_prices(task: Task) -> bool:
    """Whether steps are paid for by changes of `COST`, since their costs alone will not do."""
    metric = task.linear_metric
    is_sum = metric is not None and (metric.per_cost, metric.per_time) == (1, 0)
    return not (is_sum and task.features.isdisjoint((Feature.METRIC, Feature.STATE_COSTS)))


def _distinct(literals: Literals) -> Literals:
    return tuple([literal for literal in dict.fromkeys(literals) if literal != TRUE_LITERAL])


def _add_wins(changes: list[Change]) -> Iterator[Change]:
    """The same changes, with each delete held back wherever its atom is also added."""
    adders: dict[int, list[Condition]] = {}
    for condition, literal in changes:
        if not literal & 1:
            adders.setdefault(literal, []).append(condition)
    for condition, literal in changes:
        if literal ^ 1 not in adders:
            yield condition, literal
        elif settled := all_of([condition, negation(any_of(adders[literal ^ 1]))]):
            yield settled, literal


class _Schema:
    """An action, split into the plain literals that fill columns and whatever else it has."""

    def __init__(
        self, grounder: FormulaGrounder, action: Action, distinct: Memo[Literals, Literals]
    ) -> None:
        self._grounder, self._action, self._distinct = grounder, action, distinct
        self._parameters = [parameter.name for parameter in action.parameters]
        parts = conjuncts(action.precondition)
        changing = grounder.database.changing  # the join has checked the other literals
        self._pre = [p for p in parts if isinstance(p, Literal) and p.atom.predicate in changing]
        groups: dict[tuple[tuple[Variable, ...], Formula], list[Literal | Update]] = {}
        for effect in action.effects:
            groups.setdefault((effect.variables, effect.condition), []).append(effect.change)
        others = (part for part in parts if not isinstance(part, Literal))
        self._other_pre = [
            self._by_arguments(free_variables(part), partial(grounder.condition, part))
            for part in (*others, *conjuncts(action.guard))
        ]
        sure = groups.pop(((), TRUE), [])
        self._makes = [change for change in sure if isinstance(change, Literal)]
        self._updates = [change for change in sure if isinstance(change, Update)]
        self._is_priced = has_prices(grounder.database.task)
        self._price = action.cost if self._is_priced else None
        amounts = [self._price or 0, *(x for u in self._updates for x in (u.fluent, u.amount))]
        terms = [term for amount in amounts for f in fluents_in(amount) for term in f.args]
        self._sure_numbers = self._by_arguments(terms, lambda values: self._numbers(values, []))
        self._other_effects = [
            (Quantifier(grounder.database, variables, condition), condition, literals)
            for (variables, condition), literals in groups.items()
        ]

    def _by_arguments(
        self, terms: Collection[str], function: Callable[[Substitution], T]
    ) -> Callable[[Row], T]:
        """A function of the parameters among `terms`, worked out once for each of their values."""
        used = [name for name in self._parameters if name in terms]
        pick = picker([self._parameters.index(name) for name in used])
        known = Memo[Row, T](lambda values: function(dict(zip(used, values, strict=True))))
        return lambda row: known[pick(row)]

    def append_to(self, table: Table, rows: list[Row]) -> None:
        start = len(table.args)
        costs = [0] * len(rows) if self._is_priced else self._costs(rows)
        table.names += repeat(self._action.name, len(rows))
        table.args += rows
        table.pre += self._columns(self._pre, rows)
        table.adds += self._columns([x for x in self._makes if x.positive], rows)
        table.deletes += self._columns([x for x in self._makes if not x.positive], rows)
        table.costs += [cost or 0 for cost in costs]
        if self._other_pre or self._other_effects or self._updates or self._is_priced:
            for number in range(start, len(table.args)):
                self._complete(table, number)
        self._settle(table, start)
        for number, cost in enumerate(costs if None in costs else (), start):
            if cost is None:  # an action whose cost has no value cannot be applied
                table.disable(number)

    def _columns(self, literals: list[Literal], rows: list[Row]) -> Iterable[Literals]:
        if not literals:
            return repeat((), len(rows))
        in_literals = (term for literal in literals for term in literal.atom.args)
        constants = tuple(dict.fromkeys(term for term in in_literals if not is_variable(term)))
        terms = [*self._parameters, *constants]
        if constants:
            rows = [row + constants for row in rows]
        columns = []
        for (predicate, args), positive in literals:
            pick = picker([terms.index(term) for term in args])
            table = self._grounder.numbering.tables[predicate]
            numbers = map(table.get, map(pick, rows), repeat(0))
            columns.append(numbers if positive else map((1).__or__, numbers))
        return map(self._distinct.__getitem__, zip(*columns, strict=True))

    def _costs(self, rows: list[Row]) -> list[Number | None]:
        cost, values = self._action.cost, self._grounder.database.task.values
        if not isinstance(cost, Fluent | Arithmetic):
            return [cost] * len(rows)
        terms = [term for fluent in fluents_in(cost) for term in fluent.args]
        value = self._by_arguments(
            terms, lambda b: evaluate(substitute_expression(cost, b), values)
        )
        return list(map(value, rows))

    def _settle(self, table: Table, start: int) -> None:
        """Let adds win, and drop the effects that only repeat a precondition."""
        clash = any(not x.positive for x in self._pre) or self._other_pre or self._updates
        new = zip(table.pre[start:], table.adds[start:], table.deletes[start:], strict=True)
        for number, (pre, adds, deletes) in enumerate(new, start):
            if clash and any(literal ^ 1 in pre for literal in pre):
                table.disable(number)
                continue
            for literal in adds:
                if literal in pre:
                    table.adds[number] = self._distinct[tuple(x for x in adds if x not in pre)]
            for literal in deletes:
                if literal ^ 1 in adds or literal in pre:
                    kept = tuple(x for x in deletes if x ^ 1 not in adds and x not in pre)
                    table.deletes[number] = self._distinct[kept]

    def _complete(self, table: Table, number: int) -> None:
        """Add what the columns left out. Where that is only more literals, it is quick."""
        row, parts = table.args[number], []
        for condition in self._other_pre:
            if (part := condition(row)) is None:
                table.disable(number)
                return
            parts.append(part)
        changes, updates = self._further_effects(row) if self._other_effects else ([], [])
        numeric: list[Change] = []
        if updates or self._updates or self._is_priced:
            needs, numeric = (
                self._numbers(self._binding(row), updates) if updates else self._sure_numbers(row)
            )
            if needs is None:
                table.disable(number)
                return
            parts.append(needs)
        if changes or updates or any(part.disjunctions for part in parts):
            changes = [*table.changes(number), *changes, *numeric]
            table.assume(number, all_of(parts), _add_wins(changes))
        else:
            more = tuple([literal for part in parts for literal in part.facts])
            table.pre[number] = self._distinct[table.pre[number] + more]
            table.adds[number] += tuple([literal for _, literal in numeric])
        size = len(table.pre[number]) + (len(changes) or len(self._makes) + len(numeric))
        self._grounder.meter.count("arguments and literals", size)

    def _binding(self, row: Row) -> Substitution:
        return dict(zip(self._parameters, row, strict=True))

    def _further_effects(self, row: Row) -> tuple[list[Change], list[tuple[Condition, Update]]]:
        """The effects under a condition or a quantifier: on literals, and on fluents."""
        grounder, binding = self._grounder, self._binding(row)
        changes, updates = [], []
        for quantifier, formula, effects in self._other_effects:
            grounder.meter.budget.check()
            for values in quantifier.bindings(binding, grounder.meter):
                if condition := grounder.condition(formula, values):
                    for effect in effects:
                        if isinstance(effect, Update):
                            updates.append((condition, effect.substitute(values)))
                        elif (made := grounder.numbering.number(effect, values)) != TRUE_LITERAL:
                            changes.append((condition, made))
        return changes, updates

    def _numbers(
        self, binding: Substitution, further: list[tuple[Condition, Update]]
    ) -> tuple[Condition | None, list[Change]]:
        """What the price and all the updates need, and their changes as literals."""
        sure = [(ALWAYS, update.substitute(binding)) for update in self._updates]
        price = None if self._price is None else substitute_expression(self._price, binding)
        return self._grounder.quantities.effects(sure + further, price)
