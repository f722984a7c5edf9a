"""Searches that end only with a proof: of a plan's least cost, or that there is no plan."""

from functools import cached_property
from heapq import heappop, heappush

from attrs import evolve

from pop.forward.astar import Query, astar
from pop.forward.space import GAVE_UP, Space
from pop.forward.stubborn import StubbornSets
from pop.forward.symmetry import Orbits, Symmetry
from pop.forward.transitions import Cost, Path, trace
from pop.search.result import Result
from pop.search.run import Search


class Prover:
    """Each search looks only for plans cheaper than the best so far, which is optimal if it fails."""

    def __init__(self, space: Space) -> None:
        self._space = space

    @cached_property
    def _symmetry(self) -> Symmetry:
        return Symmetry(self._space.moves, self._space.run.budget)

    @cached_property
    def _stubborn(self) -> StubbornSets:
        return StubbornSets(self._space)

    def landmark_cut(self) -> Search:
        space = self._space
        if space.cuts is None:
            return GAVE_UP
        goal = space.relaxation.goal
        query = Query(space.ground.init, goal, space.moves.is_goal, lambda f: f < space.bound)
        path = yield from astar(space, space.cuts, query, self._expand, 1, Orbits(self._symmetry))
        return self._verdict(path, "A* with LM-cut")

    def uniform_cost(self) -> Search:
        """Dijkstra's algorithm, for tasks on which LM-cut tells too little for its price."""
        space = self._space
        run, moves, init = space.run, space.moves, space.ground.init
        parents = {init: (0, init, -1)}
        buckets: dict[Cost, list[int]] = {0: [init]}
        costs, queue, orbits = moves.costs, [0], Orbits(self._symmetry)
        while queue and (g := heappop(queue)) < space.bound:
            for state in buckets[g]:  # which grows when operators are free
                if parents[state][0] < g:
                    continue
                if orbits.is_redundant(state, g):
                    yield orbits.work
                    continue
                if moves.is_goal(state):
                    return self._verdict(trace(parents, state), "uniform-cost search")
                run.budget.count_node()
                numbers, children, work = self._expand(state)
                run.generated += len(numbers)
                for number, child in zip(numbers, children, strict=True):
                    cost = g + costs[number]
                    if child not in parents or cost < parents[child][0]:
                        parents[child] = cost, state, number
                        if cost not in buckets:
                            buckets[cost] = []
                            heappush(queue, cost)
                        buckets[cost].append(child)
                yield work + orbits.work + 3 + len(numbers) // 2
            del buckets[g]
        return self._verdict(None, "uniform-cost search")

    def _expand(self, state: int) -> tuple[list[int], list[int], int]:
        moves, stubborn = self._space.moves, self._stubborn
        numbers = stubborn.prune(state, moves.applicable(state))
        work = moves.listing_work + int(len(numbers) * moves.step_work) // 4 + stubborn.work
        stubborn.work = 0
        return numbers, moves.children(state, numbers), work

    def _verdict(self, path: Path | None, strategy: str) -> Result:
        space = self._space
        if path is None and (path := space.best) is None:
            return space.exhausted(strategy)
        return evolve(space.offer(path, strategy), optimal=True)
