"""h_max and h_add by Dijkstra's algorithm, in memory linear in the task."""

from collections.abc import Sequence
from heapq import heappop, heappush
from math import inf
from typing import Any

from pop.bitset import members
from pop.heuristics.relaxation import Relaxation


class CostExploration:
    """Relaxed costs of nodes, when rule `r` costs `costs[r]`.

    Rules with the same precondition and cost form a group, and are counted down together.
    """

    def __init__(self, relaxation: Relaxation, costs: Sequence[Any]) -> None:
        self.relaxation = relaxation
        groups: dict[tuple[tuple[int, ...], Any], list[int]] = {}
        for rule, key in enumerate(zip(relaxation.pre, costs, strict=True)):
            if not rule & 4095:
                relaxation.budget.check()
            groups.setdefault(key, []).append(rule)
        self._rules = list(groups.values())
        self._costs = [cost for _, cost in groups]
        self._counts = [len(pre) or 1 for pre, _ in groups]
        self._heads: list[list[int]] = []
        self._always = relaxation.size  # a node that stands in for an empty precondition
        self._users: list[list[int]] = [[] for _ in range(relaxation.size + 1)]
        for group, ((pre, _), rules) in enumerate(groups.items()):
            relaxation.budget.check()
            self._heads.append([node for rule in rules for node in relaxation.add[rule]])
            for node in pre or (self._always,):
                self._users[node].append(group)
        heads = sum(map(len, self._heads))
        self.work = 5 + relaxation.size // 2 + sum(self._counts) // 10 + heads // 30

    def explore(
        self, state: int, goal: Sequence[int], additive: bool
    ) -> tuple[list[Any], list[int]]:
        """Each node's cost and cheapest group, exact as far as the dearest node of `goal`."""
        users, heads, own_cost = self._users, self._heads, self._costs
        counts, totals = self._counts.copy(), own_cost.copy()
        values: list[Any] = [inf] * len(users)
        via = [-1] * len(users)
        start = [*members(state), self._always]
        for node in start:
            values[node] = 0
        buckets, times = {0: start}, [0]
        waiting = list(goal)
        while times:
            while waiting and values[waiting[-1]] <= times[0]:
                waiting.pop()
            if not waiting:
                break
            time = heappop(times)
            for node in buckets.pop(time):
                if values[node] < time:
                    continue
                for group in users[node]:
                    totals[group] += time
                    counts[group] -= 1
                    if counts[group]:
                        continue
                    value = totals[group] if additive else time + own_cost[group]
                    for head in heads[group]:
                        if value < values[head]:
                            values[head], via[head] = value, group
                            if value not in buckets:
                                buckets[value] = []
                                heappush(times, value)
                            buckets[value].append(head)
        return values, via

    def relaxed_plan(self, state: int, goal: Sequence[int]) -> list[tuple[int, int]] | None:
        """Rules that reach `goal` by h_add's best supporters, each with the node that it is for."""
        values, via = self.explore(state, goal, additive=True)
        pre, add = self.relaxation.pre, self.relaxation.add
        chosen: dict[int, int] = {}
        agenda = list(goal)
        while agenda:
            node = agenda.pop()
            if values[node] == inf:
                return None
            if via[node] >= 0 and node not in chosen:
                rule = chosen[node] = next(r for r in self._rules[via[node]] if node in add[r])
                agenda += pre[rule]
        return [(chosen[node], node) for node in sorted(chosen, key=values.__getitem__)]
