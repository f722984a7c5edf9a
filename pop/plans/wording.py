"""The parts of a plan in words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pop.bitset import members
from pop.errors import PopError
from pop.model.formulas import Comparison, Literal
from pop.model.numbers import number_text
from pop.plans.parts import Danger, Flaw, Link, OpenCondition, Ordering, Reason, Shortfall, Threat

if TYPE_CHECKING:
    from pop.plans.plan import PartialPlan


def describe(plan: PartialPlan, part: Link | Ordering | Flaw) -> str:
    """One line on a link, on an ordering and its reason, or on a flaw."""
    if isinstance(part, Link):
        return f"{plan.name(part.producer)} gives {part.literal} to {plan.name(part.consumer)}"
    if isinstance(part, OpenCondition):
        return f"{plan.name(part.step)} needs {part.condition}"
    if isinstance(part, Threat):
        return (
            f"{plan.name(part.step)} {_harm(part.rival, part.danger)} {_carried(plan, part.link)}"
        )
    if isinstance(part, Shortfall):
        return f"{plan.name(part.step)} needs {part.condition}, but {_level(part)}"

    pair = f"{plan.name(part.before)} before {plan.name(part.after)}"
    if part.subject is not None:
        return f"{pair}: {_at_stake(part)}"
    if part.reason is Reason.BLOCK:
        return f"{pair}: they could spoil each other, now that no block keeps them apart"
    if part.link is None or part.reason is Reason.GIVEN:
        return f"{pair}: {'as given' if part.reason is Reason.GIVEN else part.reason}"
    if part.reason is Reason.LINK:
        return f"{pair}: the first gives {part.link.literal} to the second"
    threat = "first" if part.reason is Reason.DEMOTION else "second"
    harm = _harm(part.rival, "threatens")
    return f"{pair}: the {threat} {harm} {_carried(plan, part.link)} ({part.reason})"


def flaw_text(plan: PartialPlan, flaw: Flaw) -> str:
    """A flaw's kind and what it is, such as "open condition: Finish needs on(a, b)"."""
    if isinstance(flaw, OpenCondition):
        kind = "open condition" if isinstance(flaw.condition, Literal) else "disjunction"
    elif isinstance(flaw, Shortfall):
        kind = "shortfall"
    else:
        kind = "possible threat" if flaw.danger is Danger.MAY_UNDO else "threat"
    return f"{kind}: {describe(plan, flaw)}"


def _harm(rival: Literal | None, verb: str) -> str:
    return f"needs or gives {rival}, which cannot hold beside" if rival else verb


def outline(plan: PartialPlan) -> str:
    """The steps in one order, each with those that must come just before it, and what is open."""
    try:
        order = plan.order
    except PopError as error:
        return f"A plan that cannot be run: {error}"
    lines = []
    for place, step in enumerate(order.ids[1:-1], 1):
        earlier = ", ".join(str(other) for other in sorted(order.predecessors[place]) if other)
        lines.append(f"{place}. {plan.name(step)}{earlier and f'  (after {earlier})'}")
    lines += [f"Block: {numbers(members(block))}" for block in order.blocks]
    lines += [f"Open: {describe(plan, goal)}" for goal in plan.open_conditions]
    return "\n".join(lines) or "No steps."


def numbers(places: Sequence[int]) -> str:
    """A run of steps, by their numbers in a plan's listing."""
    return f"steps {places[0]} {'and' if len(places) == 2 else 'to'} {places[-1]}"


def _level(shortfall: Shortfall) -> str:
    level, worst, best = shortfall.condition.left, shortfall.worst, shortfall.best
    if worst is None:
        return "that is not sure to hold"
    if best in (worst, None):
        return f"{level} {'is' if best == worst else 'may be'} {number_text(worst)}"
    assert best is not None
    return f"{level} is {number_text(worst)} at worst and {number_text(best)} at best"


def _at_stake(ordering: Ordering) -> str:
    subject, is_condition = ordering.subject, isinstance(ordering.subject, Comparison)
    if ordering.reason is Reason.SUPPLY:
        if is_condition:
            return f"the second needs {subject}, which the first helps to meet"
        return f"the first changes {subject}, which the second reads"
    if ordering.reason is Reason.RESERVE:
        if is_condition:
            return f"the first needs {subject}, which the second could spoil"
        return f"the first reads {subject}, which the second changes"
    if ordering.reason is Reason.UPDATE:
        return f"both change {subject}, and their order matters"
    return f"their block must leave {subject} true"


def _carried(plan: PartialPlan, link: Link) -> str:
    return f"{link.literal}, which {plan.name(link.producer)} gives to {plan.name(link.consumer)}"
