"""A plan as a networkx graph."""

from __future__ import annotations

import networkx as nx

from pop.plans.plan import PartialPlan


def to_networkx(plan: PartialPlan) -> nx.DiGraph[int]:
    """Nodes carry `name`, `action` and `args`; edges carry their `literals` and `reasons`."""
    graph: nx.DiGraph[int] = nx.DiGraph()
    order = plan.order
    for step in map(plan.step, order.ids):
        graph.add_node(step.id, name=plan.name(step), action=step.action, args=step.args)

    def note(first: int, second: int, key: str, *texts: str) -> None:
        if not graph.has_edge(first, second):
            graph.add_edge(first, second, literals=(), reasons=())
        graph[first][second][key] += texts

    for link in plan.links:
        note(link.producer, link.consumer, "literals", str(link.literal))
    for ordering in plan.orderings:
        note(ordering.before, ordering.after, "reasons", ordering.reason.value)
    for place, direct in enumerate(order.predecessors):  # Start and Finish bound every step
        for earlier in direct:
            note(order.ids[earlier], order.ids[place], "reasons")
    return graph
