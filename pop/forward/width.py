"""Best-first width search (Lipovetzky and Geffner 2017), which explores where heuristics mislead.

States are grouped by the goals that they lack and by how many facts of the last relaxed plan their
path has made true. A state's novelty is 1 if it is the first of its group with some fact, and 2 if
it is the first with some pair. Others are dropped, so the search is quick and incomplete.
"""

from collections import defaultdict
from heapq import heappop, heappush
from typing import Any

from pop.bitset import mask_of, members
from pop.forward.space import GAVE_UP, Space
from pop.search.run import Search

NAME = "width search"


def width_search(space: Space, shuffled: bool = False) -> Search:
    run, moves, relaxation = space.run, space.moves, space.relaxation
    planner, planner_work = space.planner(shuffled)
    operators, goal = space.ground.operators, moves.goal
    facts: dict[tuple[int, int], int] = defaultdict(int)
    pairs: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    init = space.ground.init
    parents: dict[int, tuple[int, int] | None] = {init: None}
    # novelty, goals left, depth, state, the relaxed plan's facts, those not yet seen, goals before
    heap: list[Any] = [(1, moves.goals_left(init), 0, 0, init, 0, 0, 1 << 30)]
    while heap:
        _, left, _, depth, state, planned, seen, left_before = heappop(heap)
        if not left:
            return space.offer(trace(parents, state), NAME)
        run.budget.count_node()
        work = 4 + moves.listing_work
        if left < left_before:
            work += planner_work
            plan = planner(state, relaxation.goal)
            if plan is None:
                run.dead_ends += 1
                yield work
                continue
            work += 3 * len(plan)
            planned = mask_of(node for rule, _ in plan for node in relaxation.add[rule]) & ~state
            seen = 0
        numbers = moves.applicable(state)
        run.generated += len(numbers)
        for number, child in zip(numbers, moves.children(state, numbers), strict=True):
            if child in parents:
                continue
            now_seen = seen | child & planned
            now_left = (goal & ~child).bit_count() if moves.is_strips else moves.goals_left(child)
            count = now_seen.bit_count()
            group = now_left, count
            novelty = 3
            beside = pairs[group]
            for fact in operators[number].add if moves.is_strips else members(child & ~state):
                before = beside.get(fact, 0)
                if (after := before | child) != before:
                    beside[fact] = after
                    novelty = 2
            before = facts[group]
            if (after := before | child) != before:
                facts[group] = after
                novelty = 1
            if novelty < 3:
                parents[child] = state, number
                heappush(heap, (novelty, now_left, TIE*-count, depth + 1, child, planned, now_seen, left))
        yield work + int(len(numbers) * (1 + moves.step_work))
    return GAVE_UP
TIE=0

def trace(parents, state):
    path = []
    while link := parents[state]:
        state, number = link
        path.append(number)
    return path[::-1]
