"""Cutting the cycles of a plan, so that the rest of it can still be marked and drawn."""

from contextlib import suppress

from attrs import evolve

from pop.plans.order import CycleError
from pop.plans.parts import FINISH, START
from pop.plans.plan import PartialPlan


def without_cycles(plan: PartialPlan) -> tuple[PartialPlan, dict[tuple[int, int], list[int]]]:
    """The plan itself, or else what is left without its blocks and the pairs that close cycles.

    Each such pair of steps comes with its way round. An ordering is cut rather than a link.
    """
    with suppress(CycleError):
        _ = plan.order
        return plan, {}
    import networkx as nx

    ids = [step.id for step in plan.steps]
    graph = nx.DiGraph([(START, FINISH), *((START, i) for i in ids), *((i, FINISH) for i in ids)])
    closing = {}
    pairs = [(k.producer, k.consumer) for k in plan.links]
    for first, second in dict.fromkeys(pairs + [(o.before, o.after) for o in plan.orderings]):
        try:
            closing[first, second] = [*nx.shortest_path(graph, second, first), second]
        except nx.NetworkXNoPath:
            graph.add_edge(first, second)
    links = tuple(k for k in plan.links if (k.producer, k.consumer) not in closing)
    orderings = tuple(o for o in plan.orderings if (o.before, o.after) not in closing)
    return evolve(plan, links=links, orderings=orderings, blocks=()), closing
