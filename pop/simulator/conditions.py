"""States, and what is true in them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, NamedTuple

from attrs import field, frozen

from pop.model.formulas import (
    EQUALS,
    And,
    Atom,
    Comparison,
    Exists,
    Expression,
    Fluent,
    Forall,
    Formula,
    Literal,
    Number,
    Or,
    Substitution,
    Variable,
    conjuncts,
    disjuncts,
    free_variables,
    substitute_expression,
)
from pop.model.numbers import compare, evaluate, number_text

if TYPE_CHECKING:
    from pop.limits import Budget
    from pop.model.task import Task


@frozen
class State:
    """The atoms that are true, and the value of each fluent that has one."""

    atoms: frozenset[Atom]
    values: Mapping[Fluent, Number] = field(factory=dict)

    def __hash__(self) -> int:
        return hash((self.atoms, frozenset(self.values.items())))

    def __str__(self) -> str:
        values = (f"{fluent} = {number_text(value)}" for fluent, value in self.values.items())
        return ", ".join([*sorted(map(str, self.atoms)), *sorted(values)])


def initial_state(task: Task) -> State:
    """The state in which every plan for `task` starts."""
    return State(task.initial_atoms, task.values)


def holds(task: Task, formula: Formula | str, state: State) -> bool:
    """Whether `formula` is true in `state`. Its free variables are existential, as in a goal."""
    if isinstance(formula, str):
        from pop.model.notation import parse_formula

        formula = parse_formula(formula)
    if free := free_variables(formula):
        formula = Exists(tuple(map(Variable, free)), formula)
    return World(task, state.atoms, state.values).holds(formula, {})


class World(NamedTuple):
    """Evaluates formulas on a state's atoms and values, with variables bound by a substitution."""

    task: Task
    atoms: Set[Atom]
    values: Mapping[Fluent, Number]
    budget: Budget | None = None

    def value(self, expression: Expression, binding: Substitution) -> Number | None:
        return evaluate(substitute_expression(expression, binding), self.values)

    def holds(self, formula: Formula, binding: Substitution) -> bool:
        if isinstance(formula, Literal):
            atom = formula.atom.substitute(binding)
            if atom.predicate == EQUALS:
                return (atom.args[0] == atom.args[1]) == formula.positive
            return (atom in self.atoms or self._states_value(atom)) == formula.positive
        if isinstance(formula, Comparison):
            return compare(formula.substitute(binding), self.values)
        if isinstance(formula, And):
            return all(self.holds(part, binding) for part in formula.parts)
        if isinstance(formula, Or):
            return any(self.holds(part, binding) for part in formula.parts)
        if isinstance(formula, Exists):
            witnesses = self.bindings(formula.variables, binding, conjuncts(formula.body))
            return next(witnesses, None) is not None
        return self._counterexample(formula, binding) is None

    def _states_value(self, atom: Atom) -> bool:
        """Whether this is a causal link's `fuel(truck) = 60`, and right."""
        counter = atom.counter
        return counter is not None and str(self.values.get(counter, "undefined")) == atom.args[-1]

    def _counterexample(self, formula: Forall, binding: Substitution) -> Substitution | None:
        parts = disjuncts(formula.body)
        return next(self.bindings(formula.variables, binding, parts, truth=False), None)

    def bindings(
        self,
        variables: Sequence[Variable],
        outer: Substitution,
        parts: Sequence[Formula],
        truth: bool = True,
    ) -> Iterator[Substitution]:
        """Each way to bind `variables` so that every one of `parts` has the value `truth`.

        A part is tested as soon as its variables are bound, which spares most combinations.
        """
        count = {variable.name: number for number, variable in enumerate(variables, 1)}
        tests: list[list[Formula]] = [[] for _ in range(len(variables) + 1)]
        for part in parts:
            names = free_variables(part) if variables else ()
            tests[max((count.get(name, 0) for name in names), default=0)].append(part)
        pending = [(0, outer)]
        while pending:
            if self.budget:
                self.budget.check()
            bound, binding = pending.pop()
            if any(self.holds(part, binding) != truth for part in tests[bound]):
                continue
            if bound == len(variables):
                yield binding
            else:
                name, objects = variables[bound].name, self.task.objects_of(variables[bound].types)
                pending += [(bound + 1, {**binding, name: value}) for value in reversed(objects)]

    def culprit(self, formula: Formula, binding: Substitution) -> Formula:
        """The smallest part of a false formula that is to blame, with its variables filled in."""
        if isinstance(formula, And):
            false = next(part for part in formula.parts if not self.holds(part, binding))
            return self.culprit(false, binding)
        if isinstance(formula, Forall):
            return self.culprit(formula.body, self._counterexample(formula, binding) or binding)
        return formula.substitute(binding)
