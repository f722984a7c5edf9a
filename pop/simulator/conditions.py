"""States, and what is true in them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from math import prod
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
    without,
)
from pop.model.index import FEW, AtomIndex
from pop.model.instances import check_cases
from pop.model.numbers import compare, evaluate, number_text

if TYPE_CHECKING:
    from pop.limits import Budget
    from pop.model.task import Task
    from pop.simulator.derived import DerivedFacts


@frozen
class State:
    """The atoms that are true, less those that rules derive, and the fluents' values."""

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


def derived_atoms(task: Task, state: State) -> frozenset[Atom]:
    """The atoms that the task's rules derive in `state`."""
    world = World(task, state.atoms, state.values)
    return frozenset(
        rule.head.substitute(binding)
        for rule in task.rules
        for binding in world.bindings(rule.parameters, {}, conjuncts(rule.body))
    )


class _Join(NamedTuple):
    tests: list[list[Formula]]  # by the number of variables bound
    sources: list[list[Atom]]  # for each variable, the atoms with it that must be in the state


class World:
    """Evaluates formulas on a state's atoms and values, with variables bound by a substitution.

    Whoever changes the state in place must call `changed`.
    """

    def __init__(
        self,
        task: Task,
        atoms: Set[Atom],
        values: Mapping[Fluent, Number],
        budget: Budget | None = None,
    ) -> None:
        self.task, self.atoms, self.values, self.budget = task, atoms, values, budget
        self._index = AtomIndex(task, atoms)
        self._derived = self._nothing_derived()
        self._joins: dict[object, _Join] = {}
        self._cases = 0  # that quantifiers have gone through, in the outermost formula or step
        self._depth = 0
        # To delete a false atom changes nothing, but interferes with what happens beside it.
        self.lists_idle_deletes = task.is_temporal

    def changed(self, atoms: Iterable[Atom]) -> None:
        self._index.update(atoms)
        self._derived = self._nothing_derived()

    def _nothing_derived(self) -> DerivedFacts | None:
        if not self.task.rules:
            return None
        from pop.simulator.derived import DerivedFacts

        return DerivedFacts(self)

    def __enter__(self) -> None:
        """Count the cases of all quantifiers inside the block against one limit."""
        self._cases *= bool(self._depth)
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1

    def value(self, expression: Expression, binding: Substitution) -> Number | None:
        return evaluate(substitute_expression(expression, binding), self.values)

    def holds(self, formula: Formula, binding: Substitution) -> bool:
        if isinstance(formula, Literal):
            atom = formula.atom.substitute(binding)
            if atom.predicate == EQUALS:
                return (atom.args[0] == atom.args[1]) == formula.positive
            if self._derived and atom.predicate in self.task.derived_predicates:
                # Each derived fact is a formula of its own, as far as the limit goes.
                depth, cases, self._depth = self._depth, self._cases, 0
                try:
                    return self._derived.holds(atom, formula.positive) == formula.positive
                finally:
                    self._depth, self._cases = depth, cases
            return (atom in self.atoms) == formula.positive
        if isinstance(formula, Comparison):
            return compare(formula.substitute(binding), self.values)
        if isinstance(formula, And):
            return all(self.holds(part, binding) for part in formula.parts)
        if isinstance(formula, Or):
            return any(self.holds(part, binding) for part in formula.parts)
        with self:
            if isinstance(formula, Exists):
                ways = (conjuncts(part) for part in disjuncts(formula.body))
                return any(
                    True for way in ways for _ in self.bindings(formula.variables, binding, way)
                )
            return self._counterexample(formula, binding) is None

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

        A part is tested as soon as its variables are bound, and a variable in an atom that must be
        true takes only the values that the state has for it. That spares most combinations.
        """
        if not variables:
            if all(self.holds(part, outer) == truth for part in parts):
                yield outer
            return
        key = tuple(variables), tuple(parts), truth
        tests, sources = self._joins.get(key) or self._joins.setdefault(key, self._join(*key))
        pending = [(0, without(outer, tuple(variables)))]
        while pending:
            if self.budget:
                self.budget.check()
            bound, binding = pending.pop()
            if any(self.holds(part, binding) != truth for part in tests[bound]):
                continue
            if bound == len(variables):
                yield binding
                continue
            variable = variables[bound]
            objects: Sequence[str]
            if sources[bound]:
                patterns = [atom.substitute(binding) for atom in sources[bound]]
                objects = self._index.choices(variable, patterns)
            else:
                objects = self.task.objects_of(variable.types)
            if self._depth:
                self._cases += len(objects)
                check_cases(self._cases)
            pending += [(bound + 1, {**binding, variable.name: each}) for each in reversed(objects)]

    def _join(self, variables: Sequence[Variable], parts: Sequence[Formula], truth: bool) -> _Join:
        count = {variable.name: number for number, variable in enumerate(variables, 1)}
        tests: list[list[Formula]] = [[] for _ in range(len(variables) + 1)]
        for part in parts:
            tests[max((count.get(name, 0) for name in free_variables(part)), default=0)].append(
                part
            )
        unlisted = {EQUALS, *self.task.derived_predicates}
        atoms = [
            part.atom for part in parts if isinstance(part, Literal) and part.positive == truth
        ]
        listed = [atom for atom in atoms if atom.predicate not in unlisted]
        sizes = [len(self.task.objects_of(variable.types)) for variable in variables]
        sources = [
            [atom for atom in listed if variable.name in atom.args and size > FEW]
            for variable, size in zip(variables, sizes, strict=True)
        ]
        # A source cuts a variable's cases short, and so does a test, unless it is the last.
        cuts = zip(sizes, sources, [*tests[1:-1], []], strict=True)
        check_cases(prod(size for size, found, tested in cuts if not found and not tested))
        return _Join(tests, sources)

    def culprit(self, formula: Formula, binding: Substitution) -> Formula:
        """The smallest part of a false formula that is to blame, with its variables filled in."""
        if isinstance(formula, And):
            false = next(part for part in formula.parts if not self.holds(part, binding))
            return self.culprit(false, binding)
        if isinstance(formula, Forall):
            return self.culprit(formula.body, self._counterexample(formula, binding) or binding)
        return formula.substitute(binding)
