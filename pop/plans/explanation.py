"""Why a step is in a plan, and why it comes before another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from pop.model.formulas import leaves
from pop.plans.knowledge import target, undoing
from pop.plans.names import StepRef
from pop.plans.parts import FINISH, START, Flaw, Link, Ordering, Reason
from pop.plans.plan import PartialPlan
from pop.plans.wording import describe

Edge = TypeVar("Edge")


def purpose(plan: PartialPlan, step: StepRef) -> tuple[Link, ...]:
    """A shortest chain of causal links from a step to a goal; empty if there is none.

    A link that confronts a threat is followed by the link that it protects.
    """
    hops = _chain(_ways_to(FINISH, _link_edges(plan)), plan.step(step).id)
    return tuple(link for hop in hops for link in hop)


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


def _link_edges(plan: PartialPlan) -> Iterator[tuple[int, int, tuple[Link, ...]]]:
    endangered = defaultdict(list)
    for link in plan.links:
        endangered[undoing(link.literal)].append(link)
    for link in plan.links:
        protected: list[Link] = []
        if link.consumer not in (START, FINISH) and link.producer != START:
            step = plan.step(link.consumer)
            needed, effects, _ = plan.task.instantiate(step.action, step.args)
            conditions = (needed, *(effect.condition for effect in effects))
            if not any(link.literal in leaves(condition) for condition in conditions):
                disarmed = [e for e in effects if link.literal.negated() in leaves(e.condition)]
                protected = [k for e in disarmed for k in endangered[target(e)]]
        protected = [k for k in protected if not _comes_after(plan, link.consumer, k)]
        for other in protected:
            yield link.producer, other.consumer, (link, other)
        if not protected:
            yield link.producer, link.consumer, (link,)


def _comes_after(plan: PartialPlan, step: int, link: Link) -> bool:
    return step == link.consumer or plan.precedes(link.consumer, step)


def _hop(plan: PartialPlan, links: tuple[Link, ...]) -> str:
    given, *protected = links
    spared = [
        f", so that it does not undo {k.literal} for {plan.name(k.consumer)}" for k in protected
    ]
    return "".join([describe(plan, given), *spared])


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
    if hops := _chain(_ways_to(FINISH, _link_edges(plan)), step):
        heading = f"{name} serves the goal {hops[-1][-1].literal}:"
        return "\n  ".join([heading, *(_hop(plan, hop) for hop in hops)])
    if not plan.links:
        return "The plan has no causal links; pop.flexibility.add_links gives it some."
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
    for step, (following, hop) in ways.items():  # those nearest to the goal come first
        served[step] = served.get(following, hop[-1])
    lines = ["Why each step is there:"] if plan.steps else ["The plan has no steps."]
    for step in plan.order.ids[1:-1]:
        if step not in ways:
            lines.append(f"  {plan.name(step)} has no chain of causal links to a goal")
        elif (hop := ways[step][1])[0].consumer == FINISH:
            lines.append(f"  {plan.name(step)} achieves the goal {hop[0].literal}")
        else:
            lines.append(f"  {_hop(plan, hop)}, for the goal {served[step].literal}")
    sections = ["\n".join(lines)]
    if plan.orderings:
        sections.append(_listed(plan, "Why they are ordered:", plan.orderings))
    if plan.open_conditions or plan.threats:
        flaws: list[Flaw] = [*plan.open_conditions, *plan.threats]
        # With white knights, every order can work although links are threatened.
        heading = "What is still to repair:" if plan.open_conditions else "Threats to its links:"
        sections.append(_listed(plan, heading, flaws))
    return "\n\n".join(sections)
