"""Regression: search backward from the goal, through the actions that could have come last."""

from collections.abc import Iterator

from pop.baselines.common import ground_fully, listed, one_of, require_strips, solved
from pop.baselines.graph_search import BLIND_SEARCHES, Graph, finds_cheapest
from pop.bitset import lowest, mask_of, members
from pop.grounding.mutexes import find_mutexes
from pop.grounding.task import GroundTask, Operator
from pop.search.result import Result, Status
from pop.search.run import Run, Search

ENGINE = "regression"


def search(run: Run) -> Search:
    order = one_of(run.options.search or "bfs", BLIND_SEARCHES, "search for regression")
    require_strips(run.task, ENGINE)
    ground = ground_fully(run)
    yield 0
    path = BLIND_SEARCHES[order](run, goal_graph(ground, find_mutexes(ground, run.budget)))
    if path is None:
        reason = "the goal regresses to no set of subgoals that holds initially"
        return Result(Status.UNSOLVABLE, ENGINE, reason=reason, strategy=order)
    calls = [(step.name, step.args) for step in reversed(path)]
    return solved(run, ENGINE, calls, order, finds_cheapest(order, ground.operators))


def goal_graph(ground: GroundTask, mutexes: tuple[int, ...]) -> Graph:
    actions = [(o, mask_of(o.pre), mask_of(o.add), mask_of(o.delete)) for o in ground.operators]

    def regress(goals: int) -> Iterator[tuple[Operator, int]]:
        """For each action that adds a goal and deletes none, what must hold before it."""
        for operator, pre, add, delete in actions:
            if add & goals and not delete & goals:
                yield operator, goals & ~add | pre

    def inconsistency(goals: int) -> str | None:
        for goal in members(goals):
            if rivals := mutexes[goal] & goals:
                return f"{ground.facts[goal]} never holds beside {ground.facts[lowest(rivals)]}"
        return None

    return Graph(
        start=mask_of(ground.goal.facts),
        is_end=lambda goals: not goals & ~ground.init,
        edges=regress,
        describe=lambda goals: listed(sorted(str(ground.facts[goal]) for goal in members(goals))),
        edge_name="relevant",
        flaw=inconsistency,
    )
