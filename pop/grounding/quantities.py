"""Comparisons and updates as literal numbers, so that the rest of grounding treats them as atoms.

A comparison becomes tests of the form `sum >= 0`, each an atom. A change of a variable is an atom
too, which the operator "makes true". A fluent that gets its first value from an assignment has a
further variable that says whether it has one yet, so tests and changes never meet a missing value.
"""

from collections.abc import Callable, Collection, Container, Iterable, Sequence
from fractions import Fraction
from itertools import combinations

from pop.grounding.conditions import ALWAYS, all_of, any_of, negation
from pop.grounding.task import COST, Condition
from pop.memo import Memo
from pop.model.effects import Update
from pop.model.formulas import Arithmetic, Comparison, Expression, Fluent, Number
from pop.model.metric import TOTAL_COST, TOTAL_TIME
from pop.model.task import Task
from pop.numeric.forms import Change, Form, Test, form_of, summed, variable_form

_ONE = Form((), 1)


class Quantities:
    """`updates` has each fluent that may change, and if by assignment. Others are constants."""

    def __init__(
        self, task: Task, updates: Iterable[tuple[Fluent, bool]], new_atom: Callable[[], int]
    ) -> None:
        self._task, self._new_atom = task, new_atom
        self.fluents = [Fluent("price")]
        self.init: list[Number] = [0]
        self._variables: dict[Fluent, int] = {}
        self._markers: dict[Fluent, int] = {}  # the variable that is 1 once the fluent has a value
        for fluent, assigns in updates:
            if fluent not in self._variables and (assigns or fluent in task.values):
                self._variables[fluent] = self._variable(fluent, task.values.get(fluent, 0))
                if fluent not in task.values:
                    marker = Fluent(f"has-value-{fluent.name}", fluent.args)
                    self._markers[fluent] = self._variable(marker, 0)
        self.tests: dict[int, Test] = {}  # by literal, of either sign
        self.changes: dict[int, Change] = {}  # by positive literal
        self._test_atoms = Memo(self._test_atom)
        self._change_atoms = Memo(self._change_atom)
        self._comparisons = Memo(self._comparison)
        self._updates = Memo(self._update)
        self.potential = Form()
        self.watched: list[int] = []  # variables that are to be kept whatever reads them
        self._weights: dict[int, Number] = {}
        self._totals: dict[Fluent, int] = {}
        if (metric := task.linear_metric) is None:
            self._totals = {total: self._variable(total, 0) for total in (TOTAL_COST, TOTAL_TIME)}
            self._variables |= self._totals
            self.potential = self.form(task.metric.expression).times(1 - 2 * task.metric.maximize)
            self.base_cost = self.potential.value(self.init)
        else:
            weights = metric.weights.items()
            self._weights = {self._variables[f]: w for f, w in weights if f in self._variables}
            self.base_cost = metric.constant + sum(w * task.values.get(f, 0) for f, w in weights)

    def _variable(self, fluent: Fluent, value: Number) -> int:
        self.fluents.append(fluent)
        self.init.append(value)
        return len(self.init) - 1

    def variable(self, fluent: Fluent) -> int | None:
        return self._variables.get(fluent)

    def never_has_value(self, fluent: Fluent) -> bool:
        return fluent not in self._variables and fluent not in self._task.values

    def form(self, expression: Expression) -> Form:
        return form_of(expression, self._leaf)

    def _leaf(self, fluent: Fluent) -> Form:
        if fluent in self._variables:
            return variable_form(self._variables[fluent])
        return Form((), self._task.values.get(fluent, 0))

    def comparison(self, comparison: Comparison) -> Condition | None:
        """A comparison whose terms are all objects, as a condition."""
        return self._comparisons[comparison]

    def _comparison(self, comparison: Comparison) -> Condition | None:
        if comparison.or_undefined:
            return negation(self._comparisons[comparison.negated()])
        difference = Arithmetic("-", comparison.left, comparison.right)
        defined = self.defined(difference)
        return defined and all_of(
            [defined, self._signed(self.form(difference), comparison.operator)]
        )

    def _signed(self, form: Form, sign: str) -> Condition | None:
        """The condition `form sign 0`."""
        if sign == "=":
            return all_of([self._signed(form, ">="), self._signed(form, "<=")])
        if sign == "!=":
            return negation(self._signed(form, "="))
        test = Test(form if ">" in sign else form.times(-1), "=" not in sign)
        if not form.terms:
            return ALWAYS if test.admits(test.form.constant) else None
        # Tests that say the same are one atom, whose first weight is 1.
        weight = test.form.terms[0][1]
        if abs(weight) != 1:
            test = Test(test.form.times(1 / Fraction(abs(weight))), test.strict)
        literal = self._test_atoms[test] if weight > 0 else self._test_atoms[test.negated()] ^ 1
        return Condition((literal,))

    def _test_atom(self, test: Test) -> int:
        literal = self._new_atom()
        self.tests[literal], self.tests[literal ^ 1] = test, test.negated()
        return literal

    def defined(self, expression: Expression) -> Condition | None:
        """When an expression has a value."""
        if isinstance(expression, Fluent):
            if expression in self._markers:
                return self._signed(variable_form(self._markers[expression]), ">")
            return None if self.never_has_value(expression) else ALWAYS
        if not isinstance(expression, Arithmetic):
            return ALWAYS
        parts = all_of([self.defined(expression.left), self.defined(expression.right)])
        if parts and expression.operator == "/":
            return all_of([parts, self._signed(self.form(expression.right), "!=")])
        return parts

    def effects(
        self, updates: Sequence[tuple[Condition, Update]], cost: Expression | None
    ) -> tuple[Condition | None, list[tuple[Condition, int]]]:
        """What a step with these updates and this cost needs, and its changes as literals."""
        needs = []
        made: list[tuple[Condition, Change]] = []
        rivals: dict[Fluent, list[tuple[Condition, bool]]] = {}
        for condition, update in updates:
            defined, changes = self._updates[update]
            needs.append(any_of([defined, negation(condition)]))
            made += [(condition, change) for change in changes]
            rivals.setdefault(update.fluent, []).append((condition, update.additive))
        for group in rivals.values():
            if not all(adds for _, adds in group):
                clashes = (
                    pair for pair in combinations(group, 2) if not (pair[0][1] and pair[1][1])
                )
                needs += [negation(all_of([first[0], second[0]])) for first, second in clashes]
        if cost is not None:
            needs.append(self.defined(cost))
            made += [(ALWAYS, change) for change in self._payments(self.form(cost))]
        return all_of(needs), self._literals(made)

    def _update(self, update: Update) -> tuple[Condition | None, list[Change]]:
        fluent, sign = update.fluent, update.operator[0]
        result = update.amount if sign == ":" else Arithmetic(sign, fluent, update.amount)
        if (defined := self.defined(result)) is None:
            return None, []
        variable, value = self._variables[fluent], self.form(result)
        gain = value.minus(variable_form(variable))
        adds = sign in "+-" or not gain.terms
        changes = [Change(variable, gain) if adds else Change(variable, value, assigns=True)]
        if sign == ":" and fluent in self._markers:
            changes.append(Change(self._markers[fluent], _ONE, assigns=True))
        if variable in self._weights:
            changes.append(Change(COST, gain.times(self._weights[variable])))
        return defined, changes

    def _payments(self, cost: Form) -> list[Change]:
        if (metric := self._task.linear_metric) is None:
            return [Change(self._totals[TOTAL_COST], cost), Change(self._totals[TOTAL_TIME], _ONE)]
        return [Change(COST, cost.times(metric.per_cost).plus(Form((), metric.per_time)))]

    def _literals(self, made: list[tuple[Condition, Change]]) -> list[tuple[Condition, int]]:
        """Additions under one condition are summed. The rest are numbered, to keep them apart."""
        groups: dict[Condition, list[Change]] = {}
        for condition, change in made:
            groups.setdefault(condition, []).append(change)
        copies: dict[Change, int] = {}
        literals = []
        for condition, changes in groups.items():
            for change in summed(changes):
                copies[change] = copies.get(change, 0) + 1
                literals.append((condition, self._change_atoms[change, copies[change]]))
        return literals

    def _change_atom(self, copy: tuple[Change, int]) -> int:
        literal = self._new_atom()
        self.changes[literal] = copy[0]
        return literal

    def summed(self, literals: Iterable[int], variables: Container[int]) -> tuple[Change, ...]:
        """The changes of these variables among the literals."""
        changes = (self.changes[literal] for literal in literals if literal in self.changes)
        return summed(change for change in changes if change.variable in variables)

    def read_by(self, literals: Collection[int]) -> tuple[int, ...]:
        """The variables on which these tests, or the prices of these changes, depend."""
        sources: dict[int, set[int]] = {}
        for literal, change in self.changes.items():
            if literal in literals:
                sources.setdefault(change.variable, set()).update(change.amount.variables())
        forms = (test.form for literal, test in self.tests.items() if literal in literals)
        agenda = [
            COST,
            *self.watched,
            *(v for form in (self.potential, *forms) for v in form.variables()),
        ]
        found = set(agenda)
        while agenda:
            agenda += (fresh := sources.pop(agenda.pop(), set()) - found)
            found |= fresh
        return tuple(sorted(found - {COST}))
