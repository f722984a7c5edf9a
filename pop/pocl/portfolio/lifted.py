"""The searches on lifted plans."""

from functools import cached_property
from random import Random

from attrs import evolve

from pop.flexibility.generalization import generalize, replay
from pop.model.features import Feature
from pop.plans import link_faults
from pop.plans.plan import PartialPlan
from pop.pocl.lifted import guidance
from pop.pocl.lifted.estimates import estimates
from pop.pocl.lifted.freedom import with_free_variables
from pop.pocl.lifted.milestone import Workshop
from pop.pocl.lifted.node import Flaw, LiftedNode, Repair
from pop.pocl.lifted.space import LiftedSpace
from pop.pocl.loop import Strategy
from pop.pocl.outcome import complete_search, solution
from pop.pocl.portfolio.base import OPTIONS, Portfolio
from pop.search.abilities import Abilities
from pop.search.run import Run, Search

ABILITIES = Abilities([Feature.NUMBERS], options=(*OPTIONS, "lifted"))

_SMALL_TASK = 1000  # rules of the relaxation

_STRATEGIES = (
    ("lifted, fewest repairs first", guidance.fewest_repairs, 1),
    ("lifted, newest step first", guidance.newest_step, 2),
)


def search(run: Run) -> Search:
    """Flaw repair on plans with variables."""
    return LiftedPortfolio(run).search()


class LiftedPortfolio(Portfolio[LiftedNode, Flaw, Repair]):
    opening_work = 25_000
    head_start = 200_000

    @cached_property
    def space(self) -> LiftedSpace:
        run = self.run
        return LiftedSpace(run.task, evolve(run.options, inference=self.inference), run.budget)

    def distance(self) -> float | None:
        model = self.space.model
        if model.relaxation.size > _SMALL_TASK:
            return None
        return sum(estimates(model, self.space.root()))

    def least_cost(self) -> Search:
        """It proves a plan optimal only if the options ask, as only then are all costs known."""
        space, options = self.space, self.run.options
        select = self.selection(guidance.selection(space, guidance.fewest_repairs))
        rank = guidance.admissible_ranking(space)
        strategy = Strategy("lifted A*", select, rank, work=self._work())
        return complete_search(space, strategy, self.run, options.optimal)

    def complete_strategies(self) -> list[tuple[Strategy[LiftedNode, Flaw], float]]:
        strategies = []
        for name, urgency, weight in _STRATEGIES:
            select = guidance.selection(self.space, urgency)
            rank = guidance.reuse_ranking(self.space, weight)
            strategies.append(Strategy(name, select, rank, batch=4, work=6 * self._work()))
        return [(strategy, 1) for strategy in strategies]

    def agenda(self) -> Workshop | None:
        run = self.run
        return None if run.task.counters else Workshop(self.space, run, Random(run.options.seed))

    def export(self, node: LiftedNode) -> PartialPlan:
        """Beyond STRIPS, what a settled step's effects rest on is linked only now."""
        plan = self.space.names(node).plan()
        if link_faults(plan):
            plan = generalize(replay(plan.task, plan.steps), plan.links)
        return solution(plan)

    def presented(self, plan: PartialPlan) -> PartialPlan:
        """It lists the variables that were free."""
        return with_free_variables(self.space.model, self.space.start, plan)

    def _work(self) -> int:
        return 20 + 2 * len(self.space.root().open)  # a plan is ranked by all its open conditions
