"""The parts of a plan in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pop.plans.parts import Flaw, Link, OpenCondition, Ordering, Reason, Threat

if TYPE_CHECKING:
    from pop.plans.plan import PartialPlan


def describe(plan: PartialPlan, part: Link | Ordering | Flaw) -> str:
    """One line on a link, on an ordering and its reason, or on a flaw."""
    if isinstance(part, Link):
        return f"{plan.name(part.producer)} gives {part.literal} to {plan.name(part.consumer)}"
    if isinstance(part, OpenCondition):
        return f"{plan.name(part.step)} needs {part.condition}"
    if isinstance(part, Threat):
        return f"{plan.name(part.step)} {part.danger} {_carried(plan, part.link)}"

    pair = f"{plan.name(part.before)} before {plan.name(part.after)}"
    if part.link is None or part.reason is Reason.GIVEN:
        return f"{pair}: {'as given' if part.reason is Reason.GIVEN else part.reason}"
    if part.reason is Reason.LINK:
        return f"{pair}: the first gives {part.link.literal} to the second"
    threat = "first" if part.reason is Reason.DEMOTION else "second"
    return f"{pair}: the {threat} threatens {_carried(plan, part.link)} ({part.reason})"


def _carried(plan: PartialPlan, link: Link) -> str:
    return f"{link.literal}, which {plan.name(link.producer)} gives to {plan.name(link.consumer)}"
