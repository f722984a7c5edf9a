"""Finding the threats and shortfalls in a partial plan, ground or lifted."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pop.bitset import members
from pop.model.formulas import (
    EQUALS,
    TRUE,
    Atom,
    Comparison,
    Formula,
    Literal,
    conjuncts,
    is_variable,
)
from pop.plans.bindings import Bindings
from pop.plans.parts import Danger, Shortfall, Threat
from pop.plans.support import Assumptions, Support

if TYPE_CHECKING:
    from pop.plans.plan import PartialPlan


def find_threats(plan: PartialPlan, support: Support) -> tuple[Threat, ...]:
    """Each step that may come between the ends of a link and may leave its literal false."""
    if plan.has_variables:
        return _lifted_threats(plan, support)
    order = plan.order
    return tuple(
        Threat(step, link)
        for link in plan.links
        for step in order.ids_of(support.threatening(link))
    )


def find_shortfalls(plan: PartialPlan, support: Support) -> tuple[Shortfall, ...]:
    """Each comparison that a step needs and that some order may leave false."""
    from pop.plans.levels import finite

    found = []
    for place, needed in enumerate(support.changes.needs):
        for part in conjuncts(needed):
            if isinstance(part, Comparison) and support.given[place].compare(part) is not True:
                span = support.levels.span(part.left, place)
                ends = [*map(finite, span)] if span else [None, None]
                worst, best = ends[:: -1 if part.operator[0] == "<" else 1]
                found.append(Shortfall(plan.order.ids[place], part, worst, best))
    return tuple(found)


def _lifted_threats(plan: PartialPlan, support: Support) -> tuple[Threat, ...]:
    order, found = plan.order, []
    for pair in plan.bindings.inequalities:
        for given in support.given:
            for terms in (pair, pair[::-1]):
                given.granted[Literal(Atom(EQUALS, terms), False)] = None
    for link in plan.links:
        places = order.may_intervene(order.place[link.producer], order.place[link.consumer])
        if not link.literal.positive:  # the add wins, so a deleter can threaten its own link
            places |= 1 << order.place[link.producer]
        for place in members(places):
            dangers = set(_dangers(plan.bindings, support.given[place], place, link.literal))
            if dangers:
                danger = Danger.UNDOES if Danger.UNDOES in dangers else Danger.MAY_UNDO
                found.append(Threat(order.ids[place], link, danger))
    return tuple(found)


def _dangers(
    bindings: Bindings, given: Assumptions, place: int, literal: Literal
) -> Iterator[Danger]:
    changes = given.changes
    step = changes.steps[place - 1]
    effects = changes.task.instantiate(step.action, step.args).effects if place else ()
    if any(e.change == literal and e.condition == TRUE for e in effects) and literal.positive:
        return
    for effect in effects:
        change = effect.change
        if not isinstance(change, Literal) or change.positive == literal.positive:
            continue
        atom, parts = change.atom, conjuncts(effect.condition)
        if _may_match(bindings, atom, literal.atom) and not any(_refutes(given, p) for p in parts):
            yield Danger.UNDOES if atom == literal.atom else Danger.MAY_UNDO


def _refutes(given: Assumptions, condition: Formula) -> bool:
    """While steps have variables, only a static atom is known to stay as it is."""
    if not isinstance(condition, Literal):
        return False
    static = condition.atom.predicate in given.changes.task.static_predicates
    return given.knows(condition.negated()) if static else condition.negated() in given.granted


def _may_match(bindings: Bindings, first: Atom, second: Atom) -> bool:
    """Whether the bindings allow making the two atoms equal."""
    if first.predicate != second.predicate or len(first.args) != len(second.args):
        return False
    classes: list[set[str]] = []
    for pair in zip(first.args, second.args, strict=True):
        joined = set(pair).union(*(c for c in classes if not c.isdisjoint(pair)))
        classes = [*(c for c in classes if c.isdisjoint(pair)), joined]
    domains = dict(bindings.domains)
    for terms in classes:
        choices = [set(domains.get(t, (t,))) for t in terms if t in domains or not is_variable(t)]
        if choices and not set.intersection(*choices):
            return False
        if any(terms.issuperset(pair) for pair in bindings.inequalities):
            return False
    return True
