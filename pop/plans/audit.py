"""Checking what a plan's causal links claim."""

from pop.limits import Budget
from pop.model.effects import Update
from pop.model.formulas import Arithmetic, Comparison, Expression, Fluent, Literal, Or
from pop.plans.changes import Changes, Support
from pop.plans.knowledge import UNDEFINED, number
from pop.plans.order import CycleError
from pop.plans.parts import START, Link
from pop.plans.plan import PartialPlan
from pop.plans.wording import describe


def link_faults(plan: PartialPlan, budget: Budget | None = None) -> list[str]:
    """A sentence for each cycle, false link, threat and open condition in a plan.

    Links that are absent are no fault: `verify` judges a plan by its orderings alone.
    """
    try:
        changes = Changes(plan.task, plan.linearize(), budget)
    except CycleError as cycle:
        return [cycle.message]
    support = Support(changes, plan.links, plan.open_conditions)
    faults = [
        f"false link: {plan.name(link.producer)} is not sure to give {link.literal} "
        f"to {plan.name(link.consumer)}"
        for link in plan.links
        if not plan.has_variables and not _is_true(support, link)
    ]
    faults += [f"threat: {describe(plan, threat)}" for threat in plan.threats]
    return faults + [f"open condition: {describe(plan, goal)}" for goal in plan.open_conditions]


def _is_true(support: Support, link: Link) -> bool:
    changes, literal = support.changes, link.literal
    changes.budget.check()
    place = changes.place[link.producer]
    if counter := literal.atom.counter:
        return _gives_value(support, place, counter, literal)
    if link.producer == START:
        return changes.initially(literal)
    causes = tuple(e.condition for e in changes.effects[place] if e.change == literal)
    return support.given[place].decide(Or(causes)) is True


def _gives_value(support: Support, place: int, counter: Fluent, literal: Literal) -> bool:
    given, claimed = support.given[place], number(literal.atom.args[-1])
    if not place:
        initial = number(str(support.changes.task.values.get(counter, UNDEFINED)))
        return (initial == claimed) == literal.positive
    result: Expression = counter
    for effect in support.changes.effects[place]:
        if isinstance(update := effect.change, Update) and update.fluent == counter:
            fires = given.decide(effect.condition)
            if fires is None:
                return False
            if fires:
                sign = update.operator[0]
                result = update.amount if sign == ":" else Arithmetic(sign, result, update.amount)
    if claimed is None or result is counter:
        return False
    return given.decide(Comparison("=", result, claimed)) is literal.positive
