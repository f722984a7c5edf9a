"""Dijkstra's algorithm over the simulator's states."""

from heapq import heappop, heappush
from itertools import count

from pop.simulator import holds, initial_state, successors


def reachable_states(task):
    """Yield `(cost, calls, state)` for every reachable state, cheapest first and then shortest."""
    tickets = count()
    frontier = [(0, 0, next(tickets), (), initial_state(task))]
    seen = set()
    while frontier:
        cost, length, _, calls, state = heappop(frontier)
        if state not in seen:
            seen.add(state)
            yield cost, calls, state
            for call, price, after in successors(task, state):
                if after not in seen:
                    entry = (cost + price, length + 1, next(tickets), (*calls, call), after)
                    heappush(frontier, entry)


def _first_goal_state(task):
    found = (entry for entry in reachable_states(task) if holds(task, task.goal, entry[2]))
    return next(found, (None, None, None))


def least_cost(task):
    """The cost of a cheapest plan, or None if there is no plan."""
    return _first_goal_state(task)[0]


def cheapest_plan(task):
    """The calls of a cheapest plan, or None if there is no plan."""
    return _first_goal_state(task)[1]
