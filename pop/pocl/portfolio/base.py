"""The portfolio, as far as it is the same for ground and lifted plans."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any, Generic

from attrs import evolve

from pop.errors import PopError
from pop.plans.plan import PartialPlan
from pop.pocl.log import Log
from pop.pocl.loop import Strategy
from pop.pocl.outcome import ENGINE, complete_search, solution
from pop.pocl.space import F, N, R, Space
from pop.search.abilities import IMPROVING
from pop.search.options import PLAIN, Inference
from pop.search.result import Result, Status
from pop.search.run import Run, Search, take_turns, while_gaining, within

if TYPE_CHECKING:
    from pop.pocl.agenda.improvement import Improvement
    from pop.pocl.agenda.rounds import Workshop

# The options that both spaces heed.
OPTIONS = (
    "optimal",
    "start",
    "agenda",
    "inference",
    "systematic",
    "flaws",
    "ranking",
    "prune",
    "repairs",
    "weight",
    "search",
    *IMPROVING,
)

_SMALL_PLAN, _TINY_PLAN = 16, 4  # steps, by the additive heuristic
_SHARE_OF_AGENDA = 10  # after their head start, the complete searches are there for proofs
_PATIENCE_PER_STEP, _MOST_PATIENCE = 20_000, 1_500_000  # work that may bring no better plan
_SOLVED = Result(Status.SOLVED, ENGINE)


class Portfolio(ABC, Generic[N, F, R]):
    """A space supplies its strategies, and the work that the first searches get."""

    opening_work: int
    head_start: int  # of the complete searches, whose plans are shorter where they find one

    def __init__(self, run: Run, inference: Inference | None = None) -> None:
        self.run = run
        self.inference = inference or run.options.inference

    @property
    @abstractmethod
    def space(self) -> Space[N, F, R]: ...

    @abstractmethod
    def distance(self) -> float | None:
        """The additive heuristic for the goal, or `None` if the task is not a small one."""

    @abstractmethod
    def least_cost(self) -> Search:
        """A* with an admissible bound."""

    @abstractmethod
    def complete_strategies(self) -> list[tuple[Strategy[N, F], float]]:
        """Each with its share of the work."""

    @abstractmethod
    def agenda(self) -> Workshop[Any] | None:
        """What the agenda needs of the space, unless it cannot work on this task."""

    @property
    def can_prove(self) -> bool:
        """Whether `least_cost` proves a plan optimal even when nobody asked for that."""
        return False

    @property
    def export_loosens(self) -> bool:
        """Whether the agenda's plans may have orderings that only `export` finds needless."""
        return False

    def export(self, node: N) -> PartialPlan:
        return solution(self.space.names(node).plan())

    def presented(self, plan: PartialPlan) -> PartialPlan:
        """A solution, as the user gets it."""
        return plan

    def selection(self, default: Callable[[N], F]) -> Callable[[N], F]:
        """The user's flaw selection, if there is one."""
        if not self.run.options.flaws:
            return default
        from pop.pocl.strategies import custom  # the default engine starts without it

        return custom.selector(self.space, self.run)

    def search(self) -> Search:
        """Flaw repair: optimal, by the user's strategy, or else by several that take turns."""
        return self._presented((yield from self._search()))

    def _presented(self, result: Result) -> Result:
        return result if result.plan is None else evolve(result, plan=self.presented(result.plan))

    def _search(self) -> Search:
        run, options = self.run, self.run.options
        if options.optimal:
            return (yield from self.least_cost())
        wishes = sorted(IMPROVING.intersection(options.chosen))
        if wishes and not (self._workshop and not options.names_strategy):
            raise self._refusal(wishes[0])
        if options.names_strategy:
            from pop.pocl.strategies import custom  # the default engine starts without it

            return (yield from custom.custom_search(self.space, run))
        if run.best.leader is None:
            opened = yield from self.opening()
            result = opened or (yield from self._first_plan())
            is_enough = options.first or (opened and not wishes and options.max_cost is None)
            if result.status is not Status.SOLVED or is_enough or not self._workshop:
                return result
            run.best.offer_result(self._presented(result))
            yield 0
        return (yield from self._better_plans())

    def _refusal(self, option: str) -> PopError:
        options = self.run.options
        if options.agenda and options.start is None and not options.names_strategy:
            self.run.task.check_supported(f"flaw repair with the option '{option}'", ())
        return PopError(
            f"the option '{option}' needs the agenda, which does not run with agenda=False, "
            "with a plan to start from, or with a strategy of your own"
        )

    @cached_property
    def _workshop(self) -> Workshop[Any] | None:
        options = self.run.options
        return self.agenda() if options.agenda and options.start is None else None

    @cached_property
    def _improvement(self) -> Improvement[Any]:
        from pop.pocl.agenda.improvement import Improvement

        assert self._workshop
        by_export = self.export_loosens and self.run.options.objective != "cost"
        return Improvement(
            self.run, self._workshop, lambda node: self.presented(self.export(node)), by_export
        )

    def improvements(self) -> Generator[int, None, None]:
        """Retraction, on the best plan that any search of the run has found."""
        if self._workshop:
            yield from self._improvement.search()

    def _first_plan(self) -> Search:
        complete = take_turns(
            (complete_search(self.space, strategy, self.run, take=self._adopt), share)
            for strategy, share in self.complete_strategies()
        )
        if not self._workshop:
            return (yield from complete)
        if result := (yield from within(complete, self.head_start)):
            return result
        return (yield from take_turns([(complete, 1), (self.by_agenda(), _SHARE_OF_AGENDA)]))

    def by_agenda(self) -> Search:
        """The agenda alone. It offers its plan to the run, and otherwise never ends."""
        from pop.pocl.agenda.rounds import Point, Rounds, Taste
        from pop.pocl.agenda.search import NAME, Agenda

        shop, root = self._workshop, self.space.root()
        assert shop
        note = "a search that takes up one goal at a time, on one plan"
        rounds = Rounds[Any](shop, Log(self.space, self.run, root, note))
        empty, blur = shop.milestone(root), 0.01
        assert empty
        while True:
            point = yield from Agenda(rounds, Point(empty, root), Taste(), blur=blur).search()
            if point and (yield from self._improvement.take(rounds, point, NAME)):
                return Result(Status.SOLVED, ENGINE, strategy=NAME)
            blur += 0.1

    def _adopt(self, node: N, log: Log[N, F, R], strategy: str) -> Generator[int, None, bool]:
        """Make a solution the plan in hand, if it is the best."""
        from pop.pocl.agenda.rounds import Point, Rounds

        shop = self._workshop
        if self.export_loosens or not (
            shop and (milestone := shop.milestone(node)) and milestone.is_done
        ):
            return False
        point = Point(milestone, node)
        return (yield from self._improvement.take(Rounds[Any](shop, log), point, strategy))

    def _better_plans(self) -> Search:
        run, best, improvement = self.run, self.run.best, self._improvement
        assert best.leader
        yield from improvement.follow()
        if improvement.score is None:  # its steps are not among those that can matter
            yield from self._first_plan()
        if improvement.score is None:
            return _SOLVED
        better = improvement.search()
        patience = min(_PATIENCE_PER_STEP * (best.leader.score.steps + 2), _MOST_PATIENCE)
        cheapest = run.options.objective == "cost" and run.options.plans == 1
        wants_proof = (run.options.anytime and cheapest) or not best.answers
        if wants_proof and self.can_prove and best.proof is None:
            both = take_turns([(better, 3), (self.least_cost(), 1)])
            best.offer_result((yield from while_gaining(run, both, patience)) or _SOLVED)
        if best.proof is None or (best.answers and not cheapest):
            yield from while_gaining(run, better, patience)
        return _SOLVED

    def opening(self) -> Generator[int, None, Result | None]:
        """A short try at a plan of least cost, so that small tasks get the textbook's answer.

        The smallest get the textbook's algorithm too, whose trace shows every threat as a flaw.
        """
        distance = self.distance()
        if distance is None or _SMALL_PLAN < distance < inf:
            return None
        if distance <= _TINY_PLAN:
            plain = type(self)(self.run, PLAIN)
            if result := (yield from within(plain.least_cost(), self.opening_work // 2)):
                return result
        return (yield from within(self.least_cost(), self.opening_work))
