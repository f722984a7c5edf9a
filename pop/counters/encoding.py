"""A task with counters beside its plain form, and the way between their plans."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

from attrs import evolve, frozen

from pop.counters.assignments import functions_read, plain_actions
from pop.counters.compiler import Compiler
from pop.counters.exploration import explore_ranges
from pop.counters.ranges import OutOfRange, estimate_ranges
from pop.counters.reasons import why_unreachable
from pop.counters.wording import Wording
from pop.flexibility import eog, tighten
from pop.grounding import TooLarge
from pop.limits import Budget, LimitReached
from pop.model.formulas import (
    TRUE,
    And,
    Atom,
    Fluent,
    Formula,
    Literal,
    Or,
    conjunction,
    conjuncts,
    disjunction,
    free_variables,
    is_variable,
)
from pop.model.task import Task
from pop.plans.bindings import Bindings
from pop.plans.parts import FINISH, Link, OpenCondition, Ordering, Repair, RepairKind, Step, Threat
from pop.plans.plan import PartialPlan

Part = TypeVar("Part", bound=OpenCondition | Threat | Repair | Ordering)


@frozen(slots=False)
class Encoding:
    """`task` has no counters, and has the plans of `source` at the same costs."""

    source: Task
    task: Task
    _stated: Mapping[str, str]  # for each predicate that states a counter's value, the counter
    _auxiliary: frozenset[str]  # the predicates of tables, and of values that never change
    _wording: Wording

    def decode(self, plan: PartialPlan) -> PartialPlan:
        """A plan for `task`, finished or not, as a plan for `source`."""
        steps = tuple(evolve(s, args=s.args[: self._arities[s.action][0]]) for s in plan.steps)
        orderings = tuple(map(self.decode_part, plan.orderings))
        shown = (link for link in plan.links if link.literal.atom.predicate not in self._auxiliary)
        links = tuple(map(self._decoded_link, shown))
        conditions = map(self.decode_part, plan.open_conditions)
        still_open = tuple(each for each in conditions if each.condition != TRUE)
        decoded = PartialPlan(self.source, steps, orderings, links, still_open)
        if self._needs_new_links(plan, decoded):
            return eog(self.source, decoded.calls())
        decoded = evolve(decoded, bindings=self._bindings(plan, decoded))
        read = tuple(link for link in links if self._is_read(link, decoded))
        if len(read) == len(links) or plan.open_conditions or plan.has_variables or plan.threats:
            return decoded
        looser = tighten(evolve(decoded, links=read))
        # Other objects for the free variables may need the orderings that went.
        return looser if looser.flex == decoded.flex else evolve(looser, bindings=Bindings())

    def decode_part(self, part: Part) -> Part:
        """A flaw, repair or ordering of a plan for `task`, as it is in the decoded plan."""
        changes: dict[str, Any] = {}
        if isinstance(part, OpenCondition):
            changes = {"condition": self._decoded_formula(part.condition)}
        elif isinstance(part, Repair):
            text = self._wording.text(part.text, readings=part.kind is RepairKind.NEW_STEP)
            changes = {"flaw": self.decode_part(part.flaw), "text": text}
        elif part.link is not None:
            changes = {"link": self._decoded_link(part.link)}
        return evolve(part, **changes)

    def decode_text(self, text: str) -> str:
        """A reason or a note about `task`, in the words of `source`."""
        return self._wording.text(text)

    def why_unreachable(self, reason: str, budget: Budget) -> str:
        """The reason why `source` has no plan, given an engine's reason why `task` has none."""
        with suppress(TooLarge, LimitReached):  # the proof stands without the better words
            found = why_unreachable(self.source, self.task, self._decoded_literal, budget)
            if found or not re.search(r"\bfalse\b", reason):  # which no user wrote
                return found or self.decode_text(reason)
        return "no reachable state meets the goal"

    def encode_plan(self, plan: PartialPlan) -> PartialPlan:
        """A plan for `source` as a plan for `task`. Its links say which values the steps read.

        The values that they leave open become variables.
        """
        links = [evolve(link, literal=self._encoded_literal(link.literal)) for link in plan.links]
        still_open = [  # the steps' preconditions bring the other open conditions back
            OpenCondition(self._encoded_literal(each.condition), each.step)
            for each in plan.open_conditions
            if isinstance(each.condition, Literal)
        ]
        encoded = PartialPlan(
            self.task,
            plan.steps,
            tuple(Ordering(each.before, each.after) for each in plan.orderings),
            tuple(link for link in links if link.literal.atom.predicate in self.task.predicates),
            tuple(still_open),
            plan.bindings,
        )
        steps = tuple(self._encoded_step(step, encoded) for step in plan.steps)
        return evolve(encoded, steps=steps)

    def _needs_new_links(self, plan: PartialPlan, decoded: PartialPlan) -> bool:
        """Whether a finished plan is safe only by reasons that the source cannot state.

        There, a link carries a counter's very value, and every update threatens it.
        """
        if plan.open_conditions or plan.has_variables:
            return False
        vague = any(
            not each.literal.positive and each.literal.atom.counter for each in decoded.links
        )
        return bool(vague or decoded.threats) and not plan.threats

    def _is_read(self, link: Link, plan: PartialPlan) -> bool:
        """False for a link that only carries a counter's value to a step that replaces it."""
        counter = link.literal.atom.counter
        if counter is None or link.consumer == FINISH:
            return True
        return counter.name in functions_read(self.source.action(plan.step(link.consumer).action))

    def _encoded_literal(self, literal: Literal) -> Literal:
        counter = literal.atom.counter
        for predicate, name in self._stated.items():
            if counter and counter.name == name:
                return Literal(Atom(predicate, literal.atom.args), literal.positive)
        return literal

    def _encoded_step(self, step: Step, plan: PartialPlan) -> Step:
        action = self.task.action(step.action)
        names = [parameter.name for parameter in action.parameters]
        values = dict(zip(names, step.args, strict=False))
        needs = [part for part in conjuncts(action.precondition) if isinstance(part, Literal)]
        changes = [each.change for each in action.effects if not each.variables]
        adds = [change for change in changes if isinstance(change, Literal)]
        tables = [Literal(atom) for atom in self.task.init if atom.predicate in self._auxiliary]
        given = [link.literal for link in plan.links if link.consumer == step.id]
        given += [
            each.condition
            for each in plan.open_conditions
            if each.step == step.id and isinstance(each.condition, Literal)
        ]
        made = [link.literal for link in plan.links if link.producer == step.id]
        evidence = [*((need, tables + given) for need in needs), *((add, made) for add in adds)]
        while any(_deduce(pattern, known, values) for pattern, known in evidence):
            pass
        return evolve(step, args=tuple(values.get(name, f"{name}#{step.id}") for name in names))

    @cached_property
    def _arities(self) -> dict[str, tuple[int, int]]:
        """For each action, its number of parameters in `source` and in `task`."""
        return {
            action.name: (len(action.parameters), len(self.task.action(action.name).parameters))
            for action in self.source.actions
        }

    def _bindings(self, plan: PartialPlan, decoded: PartialPlan) -> Bindings:
        """The plan's bindings, less the variables for values that the decoded plan never shows."""
        given = plan.bindings
        hidden = {
            variable
            for variable, objects in given.domains
            if any(name not in self.source.objects for name in objects)
        }
        hidden -= {term for link in decoded.links for term in link.literal.atom.args}
        for each in decoded.open_conditions:
            hidden -= set(free_variables(each.condition))
        return Bindings(
            tuple(pair for pair in given.domains if pair[0] not in hidden),
            tuple(pair for pair in given.equalities if hidden.isdisjoint(pair)),
            tuple(pair for pair in given.inequalities if hidden.isdisjoint(pair)),
        )

    def _decoded_literal(self, literal: Literal) -> Literal:
        predicate, args = literal.atom
        if predicate not in self._stated:
            return literal
        return Literal(
            Fluent(self._stated[predicate], args[:-1]).equals(args[-1]), literal.positive
        )

    def _decoded_link(self, link: Link) -> Link:
        return evolve(link, literal=self._decoded_literal(link.literal))

    def _decoded_formula(self, formula: Formula) -> Formula:
        if isinstance(formula, Literal):
            auxiliary = formula.atom.predicate in self._auxiliary
            return TRUE if auxiliary else self._decoded_literal(formula)
        if not isinstance(formula, And | Or):
            return formula
        parts = [self._decoded_formula(part) for part in formula.parts]
        if isinstance(formula, And):
            return conjunction(parts)
        return disjunction([part for part in parts if part != TRUE] or parts)


def encode(task: Task, budget: Budget | None = None, lifted: bool = False) -> Encoding:
    """Compile a task's counters away. Raises `UnsupportedError` if they have too many values.

    Every engine can plan for the result, which `lifted` only shapes to suit lifted search.
    """
    budget = budget or Budget()
    actions = plain_actions(task, budget)
    try:
        compiler = Compiler(task, actions, estimate_ranges(task, actions, budget), budget, lifted)
    except OutOfRange:  # the estimate may be far too wide
        ranges = explore_ranges(task, budget)
        if ranges is None:
            raise
        compiler = Compiler(task, actions, ranges, budget, lifted)
    return Encoding(task, compiler.task, compiler.stated, compiler.auxiliary, compiler.wording)


def _deduce(pattern: Literal, known: list[Literal], values: dict[str, str]) -> bool:
    """Give more variables their values, if just one of the known literals fits the pattern."""
    terms = pattern.atom.args
    if not pattern.positive or all(term in values or not is_variable(term) for term in terms):
        return False
    fits = {
        literal.atom.args
        for literal in known
        if literal.positive
        and literal.atom.predicate == pattern.atom.predicate
        and all(
            arg == values.get(term, arg if is_variable(term) else term)
            for term, arg in zip(terms, literal.atom.args, strict=True)
        )
    }
    if len(fits) != 1:
        return False
    values.update(pair for pair in zip(terms, fits.pop(), strict=True) if is_variable(pair[0]))
    return True
