"""The objects, predicates and initial atoms that stand for numbers in a compiled task."""

from collections.abc import Iterable, Iterator
from itertools import product
from math import prod

from pop.counters.ranges import MAX_COMBINATIONS, Ranges, too_many_combinations
from pop.counters.values import Reading, Value, reading_of, value_name
from pop.limits import Budget
from pop.model.action import Action
from pop.model.formulas import (
    FALSE,
    OBJECT,
    Atom,
    Comparison,
    Fluent,
    Formula,
    Literal,
    Variable,
)
from pop.model.names import fresh_name
from pop.model.task import Task

_THING = "<thing>"  # takes the place of `object`, so that no variable of the user's meets a value

_Row = tuple[str, ...]


class Vocabulary:
    """Collects what the compiled formulas use, and then declares it all in a task."""

    def __init__(self, source: Task, counters: set[str], ranges: Ranges, budget: Budget) -> None:
        self.source = source
        self.ranges: dict[str, list[Value]] = {
            name: [*sorted(values), *[None] * _has_gaps(source, name)]
            for name, values in ranges.items()
        }
        taken = {*source.predicates, *source.functions, *(each.name for each in source.actions)}
        self.predicates = {name: fresh_name(f"{name}-value", taken) for name in source.functions}
        self.meanings: dict[str, tuple[Comparison, list[Fluent]]] = {}  # of the tables
        self._counters = counters
        self._budget = budget
        self._used: dict[str, bool] = {}  # the functions with atoms: do undefined ones get any?
        self._tables: dict[tuple[_Row, tuple[_Row, ...]], str] = {}
        self._combinations = 0

    def states(self, fluent: Fluent, value: str) -> Literal:
        """The literal that a fluent has this value, which may be a variable."""
        self._used.setdefault(fluent.name, False)
        return Literal(Atom(self.predicates[fluent.name], (*fluent.args, value)))

    def state_undefined(self, function: str) -> None:
        """Give the function's undefined fluents an atom too, for a condition that asks for it."""
        self._used[function] = True

    def combine(
        self, inputs: list[Fluent], fluents: Iterable[Fluent]
    ) -> list[tuple[Reading, _Row]]:
        """Every combination of the inputs' values, and its names. Other fluents are constants."""
        ranges = [self.ranges[fluent.name] for fluent in inputs]
        self._spend(prod(map(len, ranges)), inputs)
        constants = [(each, self.source.values.get(each)) for each in fluents if each not in inputs]
        found = []
        for row in product(*ranges):
            self._budget.check()
            reading = reading_of([*constants, *zip(inputs, row, strict=True)])
            found.append((reading, tuple(map(value_name, row))))
        return found

    def table(
        self,
        functions: list[str],
        rows: list[_Row],
        terms: list[str],
        meaning: Comparison,
        columns: list[Fluent],
    ) -> Formula:
        """The condition that the terms, which are values of these functions, are among the rows.

        For people, `meaning` says the same of the fluents in `columns`.
        """
        if not rows:
            return FALSE
        name = f"<table-{len(self._tables)}>"
        name = self._tables.setdefault((tuple(functions), tuple(rows)), name)
        self.meanings.setdefault(name, (meaning, columns))
        return Literal(Atom(name, tuple(terms)))

    def choices(self, table: Formula, variables: set[str]) -> Iterator[dict[str, str]]:
        """The values that some variables of a `table` condition can have together."""
        if not isinstance(table, Literal):
            yield from [] if table == FALSE else [{}]
            return
        rows = next(
            rows for (_, rows), name in self._tables.items() if name == table.atom.predicate
        )
        pairs = (zip(table.atom.args, row, strict=True) for row in rows)
        kept = dict.fromkeys(tuple(pair for pair in row if pair[0] in variables) for row in pairs)
        for row in kept:
            self._budget.check()
            yield dict(row)

    def task(self, actions: tuple[Action, ...], goal: Formula) -> Task:
        source, counters = self.source, self._counters
        init = list(source.init)
        objects = {name: _retyped(types) for name, types in source.objects.items()}
        types = {name: _retyped(above) for name, above in source.types.items() if name != OBJECT}
        predicates = {name: retyped(each) for name, each in source.predicates.items()}
        functions = {name: retyped(each) for name, each in source.functions.items()}
        for name, with_undefined in self._used.items():
            init += self._initial_atoms(name, with_undefined)
            variable = value_variable("?<value>", name)
            types[variable.types[0]] = (OBJECT,)
            predicates[self.predicates[name]] = (*functions[name], variable)
            for value in map(value_name, self.ranges[name]):
                objects[value] = (*objects.get(value, ()), *variable.types)
        for (columns, rows), name in self._tables.items():
            predicates[name] = tuple(value_variable(f"?v{i}", c) for i, c in enumerate(columns))
            init += [Atom(name, row) for row in rows]
        return Task.unchecked(
            actions=actions,
            init=tuple(init),
            goal=goal,
            objects=objects,
            types={_THING: (OBJECT,), **types},
            values={f: value for f, value in source.values.items() if f.name not in counters},
            predicates=predicates,
            functions={name: each for name, each in functions.items() if name not in counters},
            name=source.name,
            domain_name=source.domain_name,
        )

    def _initial_atoms(self, name: str, with_undefined: bool) -> list[Atom]:
        source = self.source
        fluents = [fluent for fluent in source.values if fluent.name == name]
        if with_undefined:
            ranges = [source.objects_of(each.types) for each in source.functions[name]]
            self._spend(prod(map(len, ranges)), [Fluent(name)])
            fluents = [Fluent(name, args) for args in product(*ranges)]
        return [self.states(each, value_name(source.values.get(each))).atom for each in fluents]

    def _spend(self, combinations: int, fluents: list[Fluent]) -> None:
        self._combinations += combinations
        if self._combinations > MAX_COMBINATIONS:
            raise too_many_combinations(fluents)


def value_variable(name: str, function: str) -> Variable:
    """A variable over the values of a function."""
    return Variable(name, (f"<{function}-value>",))


def retyped(variables: tuple[Variable, ...]) -> tuple[Variable, ...]:
    """The user's variables, kept from ranging over values."""
    return tuple(Variable(each.name, _retyped(each.types)) for each in variables)


def _retyped(types: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(_THING if name == OBJECT else name for name in types) or (_THING,)


def _has_gaps(task: Task, name: str) -> bool:
    """Whether some fluent of this function starts without a value."""
    total = prod(len(task.objects_of(each.types)) for each in task.functions[name])
    return sum(fluent.name == name for fluent in task.values) < max(total, 1)
