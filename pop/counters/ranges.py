"""A quick bound on the values that counters can take, found without visiting states."""

from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import TypeAlias

from attrs import define

from pop.counters.assignments import Assignment, Plain
from pop.counters.bounds import Bounds, conserved_range, used_up
from pop.counters.values import Reading, fluents_compared, reading_of
from pop.errors import UnsupportedError
from pop.limits import Budget
from pop.model.formulas import (
    And,
    Comparison,
    Expression,
    Fluent,
    Formula,
    Literal,
    Number,
    Or,
    conjuncts,
    fluents_in,
)
from pop.model.numbers import compare, evaluate
from pop.model.task import Task

MAX_VALUES = 5000  # of one function, over all of its counters
MAX_DIGITS = 60  # of a numerator or a denominator
MAX_COMBINATIONS = 250_000  # of values, over all comparisons and assignments

Ranges: TypeAlias = Mapping[str, Mapping[Number, None]]  # for each function, an ordered set


class OutOfRange(UnsupportedError):  # noqa: N818 - reads better
    """The counters of a task have, or seem to have, too many values."""


def initial_ranges(task: Task) -> dict[str, dict[Number, None]]:
    ranges: dict[str, dict[Number, None]] = {name: {} for name in task.functions}
    for fluent, value in task.values.items():
        ranges[fluent.name][value] = None
    return ranges


def admit(values: dict[Number, None], value: Number, function: str, action: str) -> None:
    """Add a value to a function's range, if the limits allow."""
    if value in values:
        return
    too_long = max(abs(value.numerator), value.denominator) >= 10**MAX_DIGITS
    if too_long or len(values) >= MAX_VALUES:
        limit = f"{MAX_DIGITS} digits" if too_long else f"{MAX_VALUES:,} values"
        trend = "raising" if all(value > each for each in values) else "changing"
        trend = "lowering" if all(value < each for each in values) else trend
        raise OutOfRange(
            f"the counter '{function}' cannot be shown to stay within the limit of {limit}: "
            f"the action '{action}' keeps {trend} it; bound it with a precondition there"
        )
    values[value] = None


def too_many_combinations(fluents: list[Fluent]) -> OutOfRange:
    names = ", ".join(dict.fromkeys(f"'{fluent.name}'" for fluent in fluents))
    return OutOfRange(
        f"the values of the counter {names} give the task more than {MAX_COMBINATIONS:,} "
        "combinations to compare or compute, which is the limit"
    )


@define
class _Rule:
    """An assignment, the comparisons that guard what it reads, and how far it has been applied."""

    action: str
    function: str
    bounds: Bounds  # which no reachable state exceeds
    value: Expression
    guards: list[Formula]
    fluents: list[Fluent]
    seen: list[int] | None = None  # how many values of each fluent

    def fresh_readings(self, ranges: Ranges) -> Iterator[Reading]:
        """The combinations of values that no earlier call gave."""
        sizes = [1 + len(ranges[fluent.name]) for fluent in self.fluents]
        if sizes == self.seen:
            return
        if prod(sizes) > MAX_COMBINATIONS:
            raise too_many_combinations(self.fluents)
        columns = [[None, *ranges[fluent.name]] for fluent in self.fluents]
        seen, self.seen = self.seen or [0] * len(sizes), sizes
        if not columns:
            yield {}
        for index, column in enumerate(columns):
            old = [each[:size] for each, size in zip(columns[:index], seen, strict=False)]
            for row in product(*old, column[seen[index] :], *columns[index + 1 :]):
                yield reading_of(zip(self.fluents, row, strict=True))


def estimate_ranges(task: Task, actions: list[Plain], budget: Budget) -> Ranges:
    """A superset of each function's reachable values.

    Facts are ignored, except that an action which uses up a fact can run only so often, and that
    a counter may only give back what it took.
    """
    ranges = initial_ranges(task)
    supplies = _supplies(task)
    bounds = {name: conserved_range(task, name) for name in task.functions if name in task.counters}
    repeatable: list[_Rule] = []
    limited: list[_Rule] = []
    spent: dict[tuple[str, bool], int] = {}
    for plain in actions:
        kinds = ((atom.predicate, positive) for atom, positive in used_up(plain.action))
        supply = next((kind for kind in kinds if kind in supplies), None)
        if supply is not None and plain.assignments:
            spent[supply] = supplies[supply]
        rules = repeatable if supply is None else limited
        rules += [
            _rule(plain, assignment, bounds[assignment.counter.name])
            for assignment in plain.assignments
        ]
    turns = sum(spent.values())
    while True:
        while _apply(repeatable, ranges, budget):
            pass
        if not turns or not _apply(limited, ranges, budget):
            return ranges
        turns -= 1


def _rule(plain: Plain, assignment: Assignment, bounds: Bounds) -> _Rule:
    read = set(fluents_in(assignment.value))
    bound = {variable.name for variable in assignment.variables}
    outer = [
        part
        for part in conjuncts(plain.action.precondition)
        if not any(bound.intersection(fluent.args) for fluent in fluents_compared(part))
    ]
    guards = [
        part
        for part in (*outer, *conjuncts(assignment.condition))
        if read.intersection(fluents_compared(part))
    ]
    fluents = [*fluents_in(assignment.value), *(f for g in guards for f in fluents_compared(g))]
    return _Rule(
        plain.action.name,
        assignment.counter.name,
        bounds,
        assignment.value,
        guards,
        list(dict.fromkeys(fluents)),
    )


def _apply(rules: list[_Rule], ranges: dict[str, dict[Number, None]], budget: Budget) -> bool:
    """Apply each rule once to the present ranges, and say whether any grew."""
    found: dict[tuple[str, Number], str] = {}
    for rule in rules:
        for reading in rule.fresh_readings(ranges):
            budget.check()
            if all(_may_hold(guard, reading) for guard in rule.guards):
                value = evaluate(rule.value, reading)
                if value is None or not rule.bounds[0] <= value <= rule.bounds[1]:
                    continue
                if value not in ranges[rule.function]:
                    found[rule.function, value] = rule.action
    for (function, value), action in found.items():
        admit(ranges[function], value, function, action)
    return bool(found)


def _may_hold(formula: Formula, reading: Reading) -> bool:
    if isinstance(formula, And | Or):
        holds = (_may_hold(part, reading) for part in formula.parts)
        return all(holds) if isinstance(formula, And) else any(holds)
    return not isinstance(formula, Comparison) or compare(formula, reading)


def _supplies(task: Task) -> dict[tuple[str, bool], int]:
    """For each predicate and sign that no action makes true, the most literals that can hold."""
    supplies = {}
    for name, parameters in task.predicates.items():
        supplies[name, True] = 0
        supplies[name, False] = prod(len(task.objects_of(each.types)) for each in parameters)
    for atom in task.init:
        supplies[atom.predicate, True] += 1
    for action in task.actions:
        for effect in action.effects:
            if isinstance(effect.change, Literal):
                supplies.pop((effect.change.atom.predicate, effect.change.positive), None)
    return supplies
