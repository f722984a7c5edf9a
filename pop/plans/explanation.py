"""Why a step is in a plan, and why it comes before another."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeVar

from pop.plans.names import StepRef
from pop.plans.parts import FINISH, START, Flaw, Link, Ordering, Reason
from pop.plans.plan import PartialPlan
from pop.plans.wording import describe

Edge = TypeVar("Edge")


def purpose(plan: PartialPlan, step: StepRef) -> tuple[Link, ...]:
    """A shortest chain of causal links from a step to a goal; empty if there is none."""
    return _chain(_ways_to(FINISH, _link_edges(plan)), plan.step(step).id)


def precedence(plan: PartialPlan, first: StepRef, second: StepRef) -> tuple[Ordering, ...]:
    """A shortest chain of orderings from one step to another; empty if there is none."""
    linked = [Ordering(k.producer, k.consumer, Reason.LINK, k) for k in plan.links]
    edges = [(o.before, o.after, o) for o in (*linked, *plan.orderings)]
    return _chain(_ways_to(plan.step(second).id, edges), plan.step(first).id)


def explain(plan: PartialPlan, step: StepRef | None = None, other: StepRef | None = None) -> str:
    if step is None:
        return _overview(plan)
    first = plan.step(step).id
    return (
        _why_present(plan, first)
        if other is None
        else _why_ordered(plan, first, plan.step(other).id)
    )


def _link_edges(plan: PartialPlan) -> list[tuple[int, int, Link]]:
    return [(link.producer, link.consumer, link) for link in plan.links]


def _ways_to(end: int, edges: Iterable[tuple[int, int, Edge]]) -> dict[int, tuple[int, Edge]]:
    """For each step that leads to `end`, the next step on a shortest way and the edge to it."""
    into = defaultdict(list)
    for source, sink, edge in edges:
        into[sink].append((source, edge))
    ways: dict[int, tuple[int, Edge]] = {}
    queue = [end]
    for step in queue:
        for source, edge in into[step]:
            if source not in ways and source != end:
                ways[source] = step, edge
                queue.append(source)
    return ways


def _chain(ways: Mapping[int, tuple[int, Edge]], step: int) -> tuple[Edge, ...]:
    found = []
    while step in ways:
        step, edge = ways[step]
        found.append(edge)
    return tuple(found)


def _listed(plan: PartialPlan, heading: str, parts: Iterable[Link | Ordering | Flaw]) -> str:
    return "\n  ".join([heading, *(describe(plan, part) for part in parts)])


def _why_present(plan: PartialPlan, step: int) -> str:
    name = plan.name(step)
    if step in (START, FINISH):
        return f"{name} stands for the {'initial state' if step == START else 'goal'}."
    if chain := purpose(plan, step):
        return _listed(plan, f"{name} serves the goal {chain[-1].literal}:", chain)
    return f"No chain of causal links leads from {name} to a goal."


def _why_ordered(plan: PartialPlan, first: int, second: int) -> str:
    one, other = plan.name(first), plan.name(second)
    if first == second:
        return f"{one} is the same step both times."
    if plan.precedes(second, first):
        return f"It is the other way round. {_why_ordered(plan, second, first)}"
    if not plan.precedes(first, second):
        return f"{one} need not precede {other}: the plan allows either order."
    if first == START or second == FINISH:
        return f"{one} must precede {other}: every step comes between Start and Finish."
    return _listed(plan, f"{one} must precede {other}:", precedence(plan, first, second))


def _overview(plan: PartialPlan) -> str:
    ways = _ways_to(FINISH, _link_edges(plan))
    served: dict[int, Link] = {}
    for step, (following, link) in ways.items():  # those nearest to the goal come first
        served[step] = served.get(following, link)
    lines = ["Why each step is there:"] if plan.steps else ["The plan has no steps."]
    for step in plan.order.ids[1:-1]:
        if step not in ways:
            lines.append(f"  {plan.name(step)} has no chain of causal links to a goal")
        elif (link := ways[step][1]).consumer == FINISH:
            lines.append(f"  {plan.name(step)} achieves the goal {link.literal}")
        else:
            lines.append(f"  {describe(plan, link)}, for the goal {served[step].literal}")
    sections = ["\n".join(lines)]
    if plan.orderings:
        sections.append(_listed(plan, "Why they are ordered:", plan.orderings))
    if plan.open_conditions or plan.threats:
        flaws: list[Flaw] = [*plan.open_conditions, *plan.threats]
        sections.append(_listed(plan, "What is still to repair:", flaws))
    return "\n\n".join(sections)
