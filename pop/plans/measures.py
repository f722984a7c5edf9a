"""How loose a plan is, and how it could run in parallel."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from attrs import field, frozen

from pop.bitset import mask_of, members
from pop.display import Displayed
from pop.limits import Budget
from pop.plans.changes import Changes
from pop.plans.counting import Count, count
from pop.plans.interference import interference
from pop.plans.order import Order
from pop.plans.parts import Step

if TYPE_CHECKING:
    from pop.plans.plan import PartialPlan


@frozen
class Measures(Displayed):
    """Every step is taken to last one unit of time.

    Blocks that interfere cannot overlap, so they count in a row, as in `without_blocks`. Only
    `flex` and `linearizations` see that they may go in either order.
    """

    flex: float
    width: int  # the most steps of which no two are ordered
    critical_path: tuple[Step, ...]  # a longest chain
    layers: tuple[tuple[Step, ...], ...]  # the steps of one may run at the same instant
    slack: Mapping[int, int] = field(hash=False)  # by id: the delay that lengthens no longest chain
    linearizations: Count


def analyze(plan: PartialPlan, budget: Budget | None = None) -> Measures:
    order, steps = plan.without_blocks().order, [plan.step(step) for step in plan.order.ids]
    earliest, latest = _times(order)
    path, place = [], len(steps) - 1
    while place := max(reversed(order.predecessors[place]), key=earliest.__getitem__):
        path.append(steps[place])
    clashes = interference(Changes(plan.task, plan.linearize(), budget))
    layers = _layers(order, latest, clashes)
    return Measures(
        plan.flex,
        _width(order),
        tuple(reversed(path)),
        tuple(tuple(steps[place] for place in members(layer)) for layer in layers),
        {steps[place].id: latest[place] - earliest[place] for place in members(order.real)},
        count(plan.order, budget),
    )


def _times(order: Order) -> tuple[list[int], list[int]]:
    """The earliest and the latest time of each place."""
    earliest = [0]
    for direct in order.predecessors[1:]:
        earliest.append(max(earliest[place] for place in direct) + 1)
    latest = list(earliest)
    for place in reversed(range(len(latest) - 1)):
        latest[place] = min(latest[other] for other in order.successors[place]) - 1
    return earliest, latest


def _layers(order: Order, latest: list[int], clashes: list[int]) -> list[int]:
    """List scheduling: the most urgent step first, into the first layer that can take it."""
    layers: list[int] = []
    level = {0: 0}
    for place in sorted(members(order.real), key=latest.__getitem__):
        index = max(level[other] for other in order.predecessors[place])
        while index < len(layers) and layers[index] & clashes[place]:
            index += 1
        if index == len(layers):
            layers.append(0)
        layers[index] |= 1 << place
        level[place] = index + 1
    return layers


def _width(order: Order) -> int:
    """The fewest chains that cover the steps (Dilworth): as many as find no later step to match.

    The matching is a flow that may pass through steps, so it needs only the direct orderings.
    """
    import networkx as nx

    graph: nx.DiGraph[object] = nx.DiGraph()
    graph.add_nodes_from(("source", "sink"))
    # A step that is ordered against all others fits into any chain.
    places = [p for p in members(order.real) if order.unordered(p)]
    if not places:
        return min(order.real, 1)
    kept = mask_of(places)
    for place in places:
        graph.add_edge("source", -place, capacity=1)
        graph.add_edge(place, "sink", capacity=1)
        graph.add_edge(place, -place)
        graph.add_edges_from((-other, place) for other in order.maximal(order.before[place] & kept))
    return len(places) - int(nx.maximum_flow_value(graph, "source", "sink"))
