"""The searches on ground plans."""

from __future__ import annotations

from functools import cached_property
from random import Random
from typing import TYPE_CHECKING

from pop.errors import UnsupportedError
from pop.pocl.ground import guidance
from pop.pocl.ground.node import Flaw, GroundNode, Repair
from pop.pocl.ground.optimal import least_cost_strategy
from pop.pocl.ground.setup import ground_space
from pop.pocl.ground.space import GroundSpace
from pop.pocl.loop import Strategy
from pop.pocl.outcome import complete_search
from pop.pocl.portfolio.base import Portfolio
from pop.search.run import Search

if TYPE_CHECKING:
    from pop.pocl.agenda.rounds import Workshop

_SMALL_TASK = 500  # operators


class GroundPortfolio(Portfolio[GroundNode, Flaw, Repair]):
    opening_work = 80_000
    head_start = 300_000

    @cached_property
    def space(self) -> GroundSpace:
        return ground_space(self.run, self.inference)

    def distance(self) -> float | None:
        if len(self.run.ground.operators) > _SMALL_TASK:
            return None
        space, goal = self.space, self.space.ground.goal
        if not space.resources:
            return space.estimates.condition_cost(goal)
        costs = space.resources.helpers.costs.values
        return None if self._prices_vary else sum(costs[fact] for fact in goal.facts)

    @property
    def can_prove(self) -> bool:
        return not self._prices_vary

    @property
    def export_loosens(self) -> bool:
        return bool(self.space.resources)

    @property
    def _prices_vary(self) -> bool:
        return bool(self.space.resources and self.space.moves.prices_vary)

    def least_cost(self) -> Search:
        if self._prices_vary:
            raise UnsupportedError(
                "flaw repair cannot prove a plan optimal where what a step costs depends on the "
                "state or is negative; use the engine auto or forward"
            )
        select = self.selection(guidance.unsupplied_first(self.space))
        strategy = least_cost_strategy(self.space, select, self.run.budget)
        return complete_search(self.space, strategy, self.run, optimal=True)

    def complete_strategies(self) -> list[tuple[Strategy[GroundNode, Flaw], float]]:
        if self.space.resources:
            return [(strategy, 1) for strategy in guidance.shortfall_strategies(self.space)]
        from pop.pocl.strategies import complete  # the default engine starts without it

        return complete.complete_strategies(self.space, self.run.options.seed)

    def agenda(self) -> Workshop[GroundNode] | None:
        from pop.pocl.ground import milestone  # the default engine starts without it

        return milestone.Workshop(self.space, self.run, Random(self.run.options.seed))
