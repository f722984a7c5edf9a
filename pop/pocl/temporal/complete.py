"""The complete searches of flaw repair over snap steps, and what their failure proves."""

from functools import cached_property, partial
from typing import Any, cast

from attrs import evolve

from pop.errors import UnsupportedError
from pop.grounding.task import Unreachable
from pop.pocl.ground import guidance
from pop.pocl.ground.node import Flaw, GroundNode
from pop.pocl.ground.setup import ground_space
from pop.pocl.log import Log
from pop.pocl.loop import Strategy, refine_plans
from pop.pocl.outcome import ENGINE
from pop.pocl.temporal.candidates import plain_metric, timed_candidate
from pop.pocl.temporal.space import SnapSpace
from pop.search.frontier import Rank
from pop.search.options import Options
from pop.search.result import Result, Status
from pop.search.run import Run, Search, take_turns
from pop.temporal.compilation import Compilation
from pop.temporal.deadlines import check_deadlines
from pop.temporal.soundness import compilation_doubt, search_doubt
from pop.temporal.timing import Timetable

_WORK = 120  # of a plan's network
GAVE_UP = Result(Status.GAVE_UP, ENGINE)


def untimed_run(run: Run, table: Timetable, options: Options) -> Run:
    inner = run.derive(table.compilation.task, options)
    inner.ground = table.ground
    return inner


class SnapSearch:
    """Searches in which any steps may overlap, even two of one action. They can prove things."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.failure: Result | None = None

    @cached_property
    def _compilation(self) -> Compilation:
        task = self.run.task
        return Compilation(task, [action.name for action in task.durative_actions], overlap=True)

    @cached_property
    def table(self) -> Timetable:
        budget = self.run.budget
        table = Timetable(self._compilation, self._compilation.ground(budget), budget)
        check_deadlines(table, budget)
        return table

    @cached_property
    def _inner(self) -> Run:
        return untimed_run(self.run, self.table, self.run.options)

    @cached_property
    def _space(self) -> SnapSpace:
        # Where an end may repeat, mutexes find nothing.
        inference = evolve(self._inner.options.inference, mutexes=False)
        kind = partial(SnapSpace, self.table, self.run.budget)
        return cast("SnapSpace", ground_space(self._inner, inference, kind=kind))

    def complete(self) -> Search:
        def searches() -> Search:
            from pop.pocl.strategies.complete import complete_strategies

            strategies = complete_strategies(self._space, self.run.options.seed)
            searches = ((evolve(each, work=each.work + _WORK), share) for each, share in strategies)
            return (yield from take_turns((self._refine(each), share) for each, share in searches))

        return self.judged(searches())

    def custom(self) -> Search:
        def searches() -> Search:
            from pop.pocl.strategies.custom import custom_strategy

            result = yield from self._refine(custom_strategy(self._space, self._inner))
            if result.status is Status.UNSOLVABLE and (options.prune or options.repairs):
                return evolve(GAVE_UP, reason="no plan is left of those that the strategy kept")
            return result

        options = self.run.options
        return self.judged(searches())

    def optimal(self) -> Search:
        """A plan that no other beats by the metric, with interfering happenings 0.001 apart."""
        doubt = compilation_doubt(self._compilation)
        if plain_metric(self.run.task) is None:
            doubt = "the metric is not a sum of the makespan and of fixed costs"
        if doubt := doubt or search_doubt(self.table):
            raise UnsupportedError(f"no plan for this task can be proved optimal, since {doubt}")
        return (yield from self.better())

    def better(self) -> Search:
        """A* by a bound on the metric, among the plans that could beat the best so far."""
        best, form = self.run.best, plain_metric(self.run.task)
        if form is None or self.run.options.objective != "cost":
            return GAVE_UP
        try:
            space = self._space
        except Unreachable:
            if best.leader:
                return GAVE_UP
            raise
        distance, costs = guidance.reuse_ranking(space, 1), space.table.costs

        def rank(node: GroundNode) -> Rank | None:
            bound: Any = form.constant + form.per_time * space.makespan(node)
            if form.per_cost:
                bound += form.per_cost * sum(costs[n] for n in node.steps.operators[2:])
            rest = distance(node) if bound < best.least_cost else None
            return rest and (bound, *rest)

        name = "A* with an admissible bound"
        strategy = Strategy(name, guidance.unsupplied_first(space), rank, work=2 * _WORK)
        result = yield from self._refine(strategy)
        if best.leader and not self._doubt():
            best.prove(name)
        return Result(Status.SOLVED, ENGINE) if best.leader else result

    def _doubt(self) -> str | None:
        doubt = compilation_doubt(self._compilation)
        return doubt or (search_doubt(self.table) if "table" in vars(self) else None)

    def judged(self, job: Search) -> Search:
        """Say that no plan exists only where that follows."""
        try:
            result = yield from job
        except Unreachable as proof:
            result = Result(Status.UNSOLVABLE, ENGINE, reason=str(proof))
        if result.status is Status.UNSOLVABLE and (doubt := self._doubt()):
            reason = f"{result.reason}; but that is no proof, since {doubt}"
            self.failure = result = evolve(result, status=Status.GAVE_UP, reason=reason)
        return result

    def _refine(self, strategy: Strategy[GroundNode, Flaw]) -> Search:
        space, inner = self._space, self._inner
        log = Log(space, inner, root := space.root(), strategy.name)
        try:
            node = yield from refine_plans(space, root, strategy, log)
        finally:
            self.run.generated += inner.generated
            self.run.dead_ends += inner.dead_ends
            inner.generated = inner.dead_ends = 0
        if node is None:
            reason = "every refinement of the empty plan is a dead end"
            return Result(Status.UNSOLVABLE, ENGINE, reason=reason, strategy=strategy.name)
        log.solved(node)
        self.run.best.offer(
            timed_candidate(space.table, *space.schedule(node), ENGINE, strategy.name)
        )
        return Result(Status.SOLVED, ENGINE, strategy=strategy.name)
