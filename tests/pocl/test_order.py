from random import Random

import networkx as nx

from pop.plans.parts import FINISH, START
from pop.pocl.order import START_BEFORE_FINISH


def test_the_order_is_the_transitive_closure_of_its_constraints():
    for seed in range(40):
        rng, order, graph = Random(seed), START_BEFORE_FINISH, nx.DiGraph([(START, FINISH)])
        for step in range(2, 10):
            consumer = rng.randrange(1, step)
            order = order.with_step(consumer)
            graph.add_edges_from([(START, step), (step, consumer)])
            first, second = rng.sample(range(step + 1), 2)
            assert order.allows(first, second) != nx.has_path(graph, second, first)
            if order.allows(first, second):
                order = order.with_constraint(first, second)
                graph.add_edge(first, second)
        pairs = {(a, b) for a in graph for b in graph if order.precedes(a, b)}
        assert pairs == set(nx.transitive_closure(graph).edges)
        assert pairs == {(a, b) for a in graph for b in graph if order.before[b] >> a & 1}
        sequence = order.sequence()
        assert not any(order.precedes(b, a) for i, a in enumerate(sequence) for b in sequence[i:])


def test_a_constraint_leaves_the_old_order_as_it_was():
    loose = START_BEFORE_FINISH.with_step().with_step()
    assert loose.with_constraint(2, 3).precedes(2, 3)
    assert not loose.precedes(2, 3)
