"""Why the goal of a task with counters is out of reach, in that task's own words."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from itertools import product

from attrs import fields

from pop.counters.values import Value, fluents_compared, named_value, reading_of, value_name
from pop.grounding import ground
from pop.grounding.explanation import MOST_LINKS, NEVER
from pop.limits import Budget
from pop.model.action import Action
from pop.model.effects import Effect, Update
from pop.model.formulas import (
    EQUALS,
    TRUE,
    Atom,
    Comparison,
    Fluent,
    Formula,
    Literal,
    Substitution,
    Variable,
    call_text,
    conjunction,
    conjuncts,
    free_variables,
    is_variable,
)
from pop.model.numbers import compare
from pop.model.task import Task
from pop.simulator.conditions import World

_MOST_VALUES = 8


class _Reachable(World):
    """A formula holds here if it may hold once deletes are ignored and counters keep all values."""

    ranges: Mapping[Fluent, list[Value]]  # of the counters
    lasting: Set[Atom]  # the initial atoms that no step deletes

    def holds(self, formula: Formula, binding: Substitution) -> bool:
        if isinstance(formula, Comparison):
            bound = formula.substitute(binding)
            fluents = list(dict.fromkeys(fluents_compared(bound)))
            for row in product(*map(self._range, fluents)):
                if self.budget:
                    self.budget.check()
                if compare(bound, reading_of(zip(fluents, row, strict=True))):
                    return True
            return False
        if isinstance(formula, Literal) and not formula.positive and not self._is_static(formula):
            return formula.atom.substitute(binding) not in self.lasting
        return super().holds(formula, binding)

    def why_not(self) -> str | None:
        """Follow what blocks the goal back to a first cause. `None` if nothing blocks it here."""
        if self.holds(self.task.goal, {}):
            return None
        goal = wanted = self.culprit(self.task.goal, {})
        links: list[str] = []
        seen = {goal}
        while len(links) < MOST_LINKS:
            cause = next((each for each in self._blocked(wanted) if each[1] not in seen), None)
            if cause is None:
                break
            wanted = cause[1]
            seen.add(wanted)
            links.append(f"{cause[0]} needs {wanted}")
        if not links:
            return f"the goal {goal} {self._verdict(goal)}"
        return f"the goal {goal} is unreachable: {'; '.join(links)}, which {self._verdict(wanted)}"

    def _verdict(self, formula: Formula) -> str:
        if isinstance(formula, Literal):
            return NEVER
        fluents = dict.fromkeys(fluents_compared(formula))
        known = [each for each in fluents if not any(map(is_variable, each.args))]
        return "can never hold" + ": " * bool(known) + " and ".join(map(self._extent, known))

    def _range(self, fluent: Fluent) -> list[Value]:
        return self.ranges.get(fluent) or [self.values.get(fluent)]

    def _extent(self, fluent: Fluent) -> str:
        values = sorted(value for value in self._range(fluent) if value is not None)
        if len(values) > _MOST_VALUES:
            return f"{fluent} takes only {len(values):,} values, from {values[0]} to {values[-1]}"
        listed = ", ".join(map(value_name, values))
        return f"{fluent} takes only {listed}" if values else f"{fluent} never has a value"

    def _is_static(self, formula: Formula) -> bool:
        return isinstance(formula, Literal) and (
            formula.atom.predicate == EQUALS
            or formula.atom.predicate in self.task.static_predicates
        )

    def _blocked(self, wanted: Formula) -> Iterator[tuple[str, Formula]]:
        """Steps that would help and cannot be taken, each with what it lacks."""
        for action, effect, given in self._helpers(wanted):
            free = [each for each in action.parameters + effect.variables if each.name not in given]
            needs = conjuncts(conjunction([action.precondition, effect.condition]))
            if self._can_meet(free, given, needs):
                continue
            # Objects that fit the static preconditions make the best example.
            fixed = [part for part in needs if self._is_static(part)]
            binding = next(self.bindings(free, given, fixed), None)
            if binding is not None:
                lacking = self.culprit(conjunction(needs), binding)
            else:
                alone = (part for part in fixed if not self._can_meet(free, given, [part]))
                binding, lacking = given, next(alone, conjunction(fixed)).substitute(given)
            args = tuple(binding.get(each.name, each.name) for each in action.parameters)
            yield call_text(action.name, args), lacking

    def _can_meet(
        self, free: list[Variable], given: Substitution, parts: Sequence[Formula]
    ) -> bool:
        used = [each for each in free if any(each.name in free_variables(part) for part in parts)]
        return next(self.bindings(used, given, parts), None) is not None

    def _helpers(self, wanted: Formula) -> Iterator[tuple[Action, Effect, dict[str, str]]]:
        """The effects that add a literal or change a comparison's counters, and their bindings."""
        if free_variables(wanted):
            return
        for action in self.task.actions:
            for effect in action.effects:
                for terms, args in _matches(effect.change, wanted):
                    given = {t: arg for t, arg in zip(terms, args, strict=True) if is_variable(t)}
                    if tuple(given.get(term, term) for term in terms) == args and all(
                        self.task.is_instance(given[each.name], each.types)
                        for each in action.parameters + effect.variables
                        if each.name in given
                    ):
                        yield action, effect, given


def _matches(
    change: Literal | Update, wanted: Formula
) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    """The change's terms, beside the arguments that they must have for it to bear on a formula."""
    if isinstance(change, Update):
        name, terms = change.fluent.name, change.fluent.args
        return [(terms, each.args) for each in fluents_compared(wanted) if each.name == name]
    if isinstance(wanted, Literal) and (wanted.atom.predicate, wanted.positive) == (
        change.atom.predicate,
        change.positive,
    ):
        return [(change.atom.args, wanted.atom.args)]
    return []


def why_unreachable(
    source: Task, plain: Task, decode: Callable[[Literal], Literal], budget: Budget
) -> str | None:
    """Explain by what is reachable in `plain`, the compiled `source`, if that is enough."""
    given = {each.name: getattr(plain, each.name) for each in fields(Task) if each.init}
    reached = ground(Task.unchecked(**given | {"goal": TRUE}), budget, prune=False)
    true = dict.fromkeys([*plain.init, *(atom for atom, positive in reached.facts if positive)])
    ranges: dict[Fluent, list[Value]] = {}
    for atom in true:
        if counter := decode(Literal(atom)).atom.counter:
            ranges.setdefault(counter, []).append(named_value(atom.args[-1]))
    deletes = [operator.delete for operator in reached.operators]
    deletes += [each.delete for operator in reached.operators for each in operator.conditional]
    deleted = (reached.facts[fact] for facts in deletes for fact in facts)
    world = _Reachable(source, true.keys(), source.values, budget)
    world.ranges = ranges
    world.lasting = source.initial_atoms - {atom for atom, positive in deleted if positive}
    return world.why_not()
