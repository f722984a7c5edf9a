"""The plain task for a task with counters, given the values that those can take.

Values become objects, and `fuel(t) = 60` the atom `fuel-value(t, 60)`.
 A comparison or a computation becomes a static
table over values. What a step reads and writes becomes further parameters of its action, so that
an unconditional update is a plain delete and add.
"""

from collections.abc import Iterable, Mapping
from itertools import count
from math import prod

from pop.counters.assignments import Assignment, Plain, provided
from pop.counters.ranges import Ranges
from pop.counters.values import defined, fluents_compared, value_name
from pop.counters.vocabulary import Vocabulary, retyped, value_variable
from pop.counters.wording import Wording
from pop.limits import Budget
from pop.model.action import Action
from pop.model.effects import Effect
from pop.model.formulas import (
    FALSE,
    TRUE,
    And,
    Comparison,
    Exists,
    Fluent,
    Forall,
    Formula,
    Literal,
    Variable,
    conjunction,
    conjuncts,
    disjunction,
    fluents_in,
    is_variable,
)
from pop.model.numbers import compare, evaluate
from pop.model.task import Task

# Each value parameter multiplies an action's ground instances. Past this factor, further counters
# are read by quantifiers and written by conditional effects, which only add up.
_MAX_INSTANCES = 10_000

_RESULT = Fluent("<result>")  # stands for the last column in the wording of a computation's table


class Compiler:
    """Builds `task` once.

    `stated` gives the counter whose value a new predicate states. The other new predicates are
    `auxiliary`: they are static, and mean nothing to a user.
    """

    def __init__(
        self, source: Task, actions: list[Plain], ranges: Ranges, budget: Budget, lifted: bool
    ) -> None:
        self._lifted = lifted
        self._counters = {each.counter.name for plain in actions for each in plain.assignments}
        self._words = words = Vocabulary(source, self._counters, ranges, budget)
        self._taken = str(source.goal)  # a text that holds every variable's name in scope
        goal = self._formula(source.goal, {})
        self.task = words.task(tuple(map(self._action, actions)), goal)
        self.stated = {words.predicates[name]: name for name in self._counters}
        self.wording = Wording(
            source, self.task, {p: name for name, p in words.predicates.items()}, words.meanings
        )
        self.auxiliary = frozenset(self.task.predicates) - {*source.predicates, *self.stated}

    def _action(self, plain: Plain) -> Action:
        action = plain.action
        self._taken = f"{action} {action.precondition} {action.effects} {plain.assignments}"
        known = self._parameters(plain)
        parameters = [*retyped(action.parameters), *known.values()]
        needs = [*self._readings(known), self._formula(action.precondition, known)]
        effects = [
            Effect(each.change, self._formula(each.condition, known), retyped(each.variables))
            for each in action.effects
        ]
        for each in plain.assignments:
            if each.counter not in fluents_in(each.value):
                self._words.state_undefined(each.counter.name)  # it may be getting its first value
            if _is_certain(each) and all(fluent in known for fluent in self._involved(each)):
                new, results, table = self._result(each, known)
                parameters += results
                needs.append(table)
                any_old = self._fresh([each.counter], known)  # if it is not read, all values go
                old = self._words.states(each.counter, (known | any_old)[each.counter].name)
                effects.append(Effect(old.negated(), TRUE, tuple(any_old.values())))
                effects.append(Effect(self._words.states(each.counter, new)))
            else:
                has_value = provided(each.condition, each.variables, defined(each.value))
                needs.append(self._formula(has_value, known))
                effects += self._conditional(each, known)
        possible = tuple(effect for effect in effects if effect.condition != FALSE)
        return Action.unchecked(
            action.name, tuple(parameters), conjunction(needs), possible, action.cost
        )

    def _parameters(self, plain: Plain) -> dict[Fluent, Variable]:
        """A parameter for each value that every instance of the action reads, while they fit."""
        groups = [self._involved(each) for each in plain.assignments if _is_certain(each)]
        groups += [
            self._varying(fluents_compared(part))
            for part in conjuncts(plain.action.precondition)
            if isinstance(part, Comparison) and not part.or_undefined and self._changes(part)
        ]
        known: dict[Fluent, Variable] = {}
        for group in groups:
            counters = [each for each in {*known, *group} if each.name in self._counters]
            if prod(len(self._words.ranges[each.name]) for each in counters) <= _MAX_INSTANCES:
                known |= self._fresh(group, known)
        return known

    def _conditional(
        self, assignment: Assignment, outer: Mapping[Fluent, Variable]
    ) -> list[Effect]:
        counter, variables = assignment.counter, retyped(assignment.variables)
        known = _unshadowed(outer, variables)
        old = self._fresh([counter], known)
        delete = Effect(
            self._words.states(counter, (known | old)[counter].name).negated(),
            conjunction([self._formula(assignment.condition, known | old), *self._readings(old)]),
            (*variables, *old.values()),
        )
        inputs = self._fresh(self._varying(fluents_in(assignment.value)), known)
        new, results, table = self._result(assignment, known | inputs)
        condition = self._formula(assignment.condition, known | inputs)
        parts = [condition, *self._readings(inputs), table]
        add = Effect(self._words.states(counter, new), conjunction(parts), variables)
        # One add for each row, since a quantifier would try every pair of old and new value.
        names = {variable.name for variable in (*inputs.values(), *results)}
        return [delete, *map(add.substitute, self._words.choices(table, names))]

    def _result(
        self, assignment: Assignment, known: Mapping[Fluent, Variable]
    ) -> tuple[str, list[Variable], Formula]:
        """A term for the assigned value, its variable if it needs one, and what ties it down."""
        name = assignment.counter.name
        allowed = set(self._words.ranges[name]) - {None}  # no reachable state gives any other
        inputs = self._varying(fluents_in(assignment.value))
        rows = []
        for reading, row in self._words.combine(inputs, fluents_in(assignment.value)):
            if (value := evaluate(assignment.value, reading)) in allowed:
                rows.append((*row, value_name(value)))
        if rows and not inputs:
            return rows[0][0], [], TRUE
        result = self._variable(name, "new-")
        columns = [*(fluent.name for fluent in inputs), name]
        terms = [*(known[fluent].name for fluent in inputs), result.name]
        return (
            result.name,
            [result],
            self._words.table(
                columns, rows, terms, Comparison("=", _RESULT, assignment.value), [*inputs, _RESULT]
            ),
        )

    def _formula(self, formula: Formula, known: Mapping[Fluent, Variable]) -> Formula:
        if isinstance(formula, Literal):
            return formula
        if isinstance(formula, Comparison):
            return self._comparison(formula, known) if self._changes(formula) else formula
        if isinstance(formula, Exists | Forall):
            body = self._formula(formula.body, _unshadowed(known, formula.variables))
            return type(formula)(retyped(formula.variables), body)
        join = conjunction if isinstance(formula, And) else disjunction
        return join([self._formula(part, known) for part in formula.parts])

    def _comparison(self, comparison: Comparison, known: Mapping[Fluent, Variable]) -> Formula:
        inputs = self._varying(fluents_compared(comparison))
        combinations = self._words.combine(inputs, fluents_compared(comparison))
        rows = [row for reading, row in combinations if compare(comparison, reading)]
        if len(rows) in (0, len(combinations)):
            return TRUE if rows else FALSE
        fresh = self._fresh(inputs, known)
        terms = [{**known, **fresh}[fluent].name for fluent in inputs]
        table = self._words.table(
            [fluent.name for fluent in inputs], rows, terms, comparison, inputs
        )
        if comparison.or_undefined:  # undefined values make it true, so they need their atoms
            for fluent in inputs:
                self._words.state_undefined(fluent.name)
        body = conjunction([*self._readings(fresh), table])
        return Exists(tuple(fresh.values()), body) if fresh else body

    def _varying(self, fluents: Iterable[Fluent]) -> list[Fluent]:
        """The fluents that are not constants, without repeats."""
        return [
            fluent
            for fluent in dict.fromkeys(fluents)
            if fluent.name in self._counters or any(map(is_variable, fluent.args))
        ]

    def _involved(self, assignment: Assignment) -> list[Fluent]:
        """What it reads. Lifted search also reads the value to replace, which spares it threats."""
        return self._varying([*[assignment.counter] * self._lifted, *fluents_in(assignment.value)])

    def _changes(self, comparison: Comparison) -> bool:
        return any(fluent.name in self._counters for fluent in fluents_compared(comparison))

    def _fresh(
        self, fluents: list[Fluent], known: Mapping[Fluent, Variable]
    ) -> dict[Fluent, Variable]:
        return {each: self._variable(each.name) for each in fluents if each not in known}

    def _variable(self, function: str, prefix: str = "") -> Variable:
        names = (f"?{prefix}{function}{number if number > 1 else ''}" for number in count(1))
        name = next(name for name in names if name not in self._taken)
        self._taken += f" {name}"
        return value_variable(name, function)

    def _readings(self, variables: Mapping[Fluent, Variable]) -> list[Formula]:
        return [self._words.states(fluent, variable.name) for fluent, variable in variables.items()]


def _is_certain(assignment: Assignment) -> bool:
    return assignment.condition == TRUE and not assignment.variables


def _unshadowed(
    known: Mapping[Fluent, Variable], bound: tuple[Variable, ...]
) -> dict[Fluent, Variable]:
    names = {variable.name for variable in bound}
    return {fluent: each for fluent, each in known.items() if names.isdisjoint(fluent.args)}
