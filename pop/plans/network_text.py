"""A timed plan in words."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from pop.model.durative import time_text
from pop.plans.network import ORIGIN, Cause, Constraint, InconsistentError, Point, TimedLink, When
from pop.plans.parts import FINISH

if TYPE_CHECKING:
    from pop.plans.names import StepRef
    from pop.plans.plan import PartialPlan

_NEED = {When.START: "at its start", When.ALL: "throughout", When.END: "at its end"}

# For each cause: between two steps, after a timed literal, and before one.
_REASONS = {
    Cause.LINK: ("the first gives {} to the second", "{} holds only from then", ""),
    Cause.DEMOTION: (
        "the first undoes {}, which the second gives",
        "a timed literal would undo {}",
        "it undoes {}, which a timed literal gives",
    ),
    Cause.PROMOTION: (
        "the first needs {}, which the second undoes",
        "",
        "{} holds only until then",
    ),
    Cause.SEPARATION: ("both use {}", *["a timed literal sets {}"] * 2),
    Cause.NUMBER: ("their order matters to {}", "", ""),
    Cause.GIVEN: ("as given",) * 3,
}


def describe(plan: PartialPlan, part: Constraint | TimedLink) -> str:
    """One line on a constraint and its reason, or on a link."""
    if isinstance(part, TimedLink):
        giver = _point(plan, part.producer)
        if part.time is not None:
            giver = f"the timed literal at {time_text(part.time)}"
        need = f" {_NEED[part.when]}" if _is_durative(plan, part.consumer) else ""
        return f"{giver} gives {part.literal} to {plan.name(part.consumer)}{need}"
    low, high = (None if bound is None else time_text(bound) for bound in (part.min, part.max))
    if part.first == ORIGIN:
        limits = [f"not before {low}"] * bool(low) + [f"by {high}"] * bool(high)
        text, kind = f"{_point(plan, part.second)} {' and '.join(limits)}", 1 if low else 2
    else:
        limits = [f"at least {low}"] * bool(part.min) + [f"at most {high}"] * bool(high)
        gap = f"{' and '.join(limits)} before" if limits else "no later than"
        text, kind = f"{_point(plan, part.first)} {gap} {_point(plan, part.second)}", 0
    reason = _REASONS[part.cause][kind].format(part.subject)
    return f"{text}: {reason or part.cause}"


def outline_timed(plan: PartialPlan) -> str:
    """The earliest schedule, with each step's slack."""
    assert plan.network
    network = plan.network
    try:
        starts = network.earliest
    except InconsistentError as error:
        return f"A plan that cannot be run: {error}"
    lines = []
    for step in sorted(starts, key=starts.__getitem__):
        length = f" [{time_text(network.durations[step])}]" * _is_durative(plan, step)
        slack = f"slack {time_text(network.slack[step])}" if network.slack[step] else "no slack"
        lines.append(f"{time_text(starts[step])}: {plan.name(step)}{length}  ({slack})")
    return "\n".join(lines) or "No steps."


def explain_timed(
    plan: PartialPlan, step: StepRef | None = None, other: StepRef | None = None
) -> str:
    """Why a step is there and when it may start; how two steps are tied; or all of the first."""
    assert plan.network
    if step is not None and other is not None:
        return _relation(plan, plan.step(step).id, plan.step(other).id)
    parts: dict[int, list[Constraint | TimedLink]] = defaultdict(list)  # by the steps in them
    for link in plan.network.links:
        for end in {link.producer.step, link.consumer}:
            parts[end].append(link)
    for bound in plan.network.constraints:
        for end in {bound.first.step, bound.second.step} if bound.cause != Cause.LINK else ():
            parts[end].append(bound)
    steps = plan.steps if step is None else [plan.step(step)]
    return "\n\n".join(_account(plan, s.id, parts[s.id]) for s in steps) or "No steps."


def _account(plan: PartialPlan, own: int, parts: list[Constraint | TimedLink]) -> str:
    network = plan.network
    assert network
    head = f"{plan.name(own)}:"
    if own in network.durations:
        first, last = (time_text(times[own]) for times in (network.earliest, network.latest))
        when = f"at {first}" if first == last else f"between {first} and {last}"
        head = f"{plan.name(own)} starts {when}, if the plan is to end at its earliest."
    return "\n".join([head, *(f"  {describe(plan, part)}" for part in parts)])


def _relation(plan: PartialPlan, one: int, other: int) -> str:
    """The shortest chain of constraints from either step to the other."""
    import networkx as nx

    assert plan.network
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from((one, other))
    for each in reversed(plan.network.constraints):
        if each.first != ORIGIN:
            graph.add_edge(each.first.step, each.second.step, constraint=each)
    lines = [
        describe(plan, graph.edges[pair]["constraint"])
        for ends in ((one, other), (other, one))
        if nx.has_path(graph, *ends)
        for pair in nx.utils.pairwise(nx.shortest_path(graph, *ends))
    ]
    return "\n".join(lines) or f"No constraint ties {plan.name(one)} to {plan.name(other)}."


def _is_durative(plan: PartialPlan, step: int) -> bool:
    names = (action.name for action in plan.task.durative_actions)
    return step > FINISH and plan.step(step).action in names


def _point(plan: PartialPlan, point: Point) -> str:
    name = plan.name(point.step)
    return f"the {point.when} of {name}" if _is_durative(plan, point.step) else name
