"""What the forward searches of one run share: tables made on first use, and the best plan so far."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from math import inf
from random import Random
from typing import TypeAlias

from pop.forward.transitions import Path, Transitions
from pop.heuristics.costs import CostExploration
from pop.heuristics.landmarks import LandmarkCount
from pop.heuristics.layers import Layers, fits
from pop.heuristics.relaxation import Relaxation
from pop.search.events import Note
from pop.search.result import Result, Status
from pop.search.run import Run

ENGINE = "forward"

RelaxedPlan: TypeAlias = list[tuple[int, int]]  # rules, each with the node that it is for
RelaxedPlanner: TypeAlias = Callable[[int, Sequence[int]], RelaxedPlan | None]


class Space:
    """A search that finds a path hands it to `offer`, and ends with a result that has no plan."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.ground = run.ground
        self.moves = Transitions(self.ground, run.budget)
        self.random = Random(run.options.seed)
        self.best: Path | None = None
        self.bound: float = inf  # the cost of `best`
        self.strategy = ""  # the search that found it

    @cached_property
    def relaxation(self) -> Relaxation:
        return Relaxation(self.ground, self.run.budget)

    @cached_property
    def layers(self) -> Layers | None:
        return Layers(self.relaxation) if fits(self.relaxation) else None

    @cached_property
    def landmarks(self) -> LandmarkCount:
        return LandmarkCount(self.relaxation)

    @cached_property
    def _unit_exploration(self) -> CostExploration:
        return CostExploration(self.relaxation, [1] * len(self.relaxation.pre))

    def planner(self, shuffled: bool = False) -> tuple[RelaxedPlanner, int]:
        """The quickest source of relaxed plans, which ignores costs, and its work for each."""
        if self.layers is None:
            return self._unit_exploration.relaxed_plan, self._unit_exploration.work
        bias = [self.random.random() if shuffled else 0 for _ in self.relaxation.pre]
        return partial(self.layers.relaxed_plan, bias=bias), self.layers.work

    def offer(self, path: Path, strategy: str) -> Result:
        """Keep `path` if it is the cheapest plan so far, or as cheap and shorter."""
        cost = self.moves.cost(path)
        if self.best is None or (cost, len(path)) < (self.bound, len(self.best)):
            self.best, self.bound, self.strategy = path, cost, strategy
            if self.run.listener:
                self.run.tell(Note(f"{strategy} found a plan of {len(path)} steps"))
        return Result(Status.SOLVED, ENGINE, strategy=strategy)

    def exhausted(self, strategy: str) -> Result:
        """The end of a complete search that found nothing."""
        reason = "a complete search of the reachable states found none that meets the goal"
        return Result(Status.UNSOLVABLE, ENGINE, reason=reason, strategy=strategy)


GAVE_UP = Result(Status.GAVE_UP, ENGINE)
