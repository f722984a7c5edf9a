"""Finding the threats in a partial plan, ground or lifted."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pop.bitset import members
from pop.model.formulas import EQUALS, TRUE, Atom, Formula, Literal, conjuncts, is_variable
from pop.plans.bindings import Bindings
from pop.plans.changes import Assumptions, Changes, Support
from pop.plans.parts import Danger, Link, Threat

if TYPE_CHECKING:
    from pop.plans.plan import PartialPlan


def find_threats(plan: PartialPlan) -> tuple[Threat, ...]:
    """Each step that may come between the ends of a link and may make its literal false."""
    support = Support(Changes(plan.task, plan.linearize()), plan.links, plan.open_conditions)
    if plan.has_variables:
        return _lifted_threats(plan, support)
    order = plan.order
    return tuple(
        Threat(step, link)
        for link in plan.links
        for step in order.ids_of(support.undoers(link.literal) & _exposed(plan, link))
    )


def _exposed(plan: PartialPlan, link: Link) -> int:
    order = plan.order
    return order.may_intervene(order.place[link.producer], order.place[link.consumer])


def _lifted_threats(plan: PartialPlan, support: Support) -> tuple[Threat, ...]:
    order, found = plan.order, []
    for pair in plan.bindings.inequalities:
        for place in range(len(order.ids)):
            for terms in (pair, pair[::-1]):
                support.given[place].add(Literal(Atom(EQUALS, terms), False))
    for link in plan.links:
        places = _exposed(plan, link)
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
    effects = given.changes.effects[place]
    if any(e.change == literal and e.condition == TRUE for e in effects) and literal.positive:
        return
    for effect in effects:
        change = effect.change
        if not isinstance(change, Literal):
            atom = change.fluent.equals(literal.atom.args[-1] if literal.atom.counter else "")
        elif change.positive != literal.positive:
            atom = change.atom
        else:
            continue
        parts = conjuncts(effect.condition)
        if _may_match(bindings, atom, literal.atom) and not any(_refutes(given, p) for p in parts):
            yield Danger.UNDOES if atom == literal.atom else Danger.MAY_UNDO


def _refutes(given: Assumptions, condition: Formula) -> bool:
    """While steps have variables, only a static atom is known to stay as it is."""
    if not isinstance(condition, Literal):
        return False
    static = condition.atom.predicate in given.changes.task.static_predicates
    return given.knows(condition.negated()) if static else condition.negated() in given.literals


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
