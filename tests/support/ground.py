"""Random ground tasks, and their exact goal distances."""

import os
import random
from functools import cache
from math import inf

from pop.grounding import Unreachable, ground
from pop.grounding.states import applicable, satisfies, successor
from tests.support import least_cost, random_task

SEEDS = int(os.environ.get("POP_TEST_SEEDS", "30"))


@cache
def tasks(kind):
    return [random_task(random.Random(seed), kind) for seed in range(SEEDS)]


@cache
def solvable_grounds(kind):
    """The tasks whose relaxation has a plan, each with its ground task."""
    found = []
    for task in tasks(kind):
        try:
            found.append((task, ground(task)))
        except Unreachable:
            assert least_cost(task) is None
    return found


def distances(grounded, dead_ends=False):
    """The least cost to the goal from each reachable state, by Bellman and Ford."""
    states, edges = [grounded.init], []
    for state in states:
        for operator in grounded.operators:
            if applicable(state, operator):
                after = successor(state, operator)
                edges.append((state, operator.cost, after))
                if after not in states:
                    states.append(after)
    cost = {state: 0 if satisfies(state, grounded.goal) else inf for state in states}
    while better := [(s, price + cost[t]) for s, price, t in edges if price + cost[t] < cost[s]]:
        for state, value in better:
            cost[state] = min(cost[state], value)
    return {state: value for state, value in cost.items() if dead_ends or value < inf}
