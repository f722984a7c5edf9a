"""The agenda and the other searches for tasks without time, run on squeezed actions."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import cached_property

from pop.grounding.task import Unreachable
from pop.grounding.transitions import Transitions
from pop.plans.parts import FINISH
from pop.pocl.ground.extension import FurtherFlaw
from pop.pocl.ground.node import Flaw, GroundNode
from pop.pocl.ground.setup import ground_space
from pop.pocl.ground.space import GroundSpace
from pop.pocl.outcome import ENGINE
from pop.pocl.portfolio.ground import GroundPortfolio
from pop.pocl.temporal.candidates import timed_candidate
from pop.pocl.temporal.complete import GAVE_UP, untimed_run
from pop.pocl.temporal.network import Networks, timings_of
from pop.search.best import Candidate
from pop.search.options import Options
from pop.search.result import Result, Status
from pop.search.run import Run, Search
from pop.temporal.clock import Clock
from pop.temporal.compilation import Compilation, envelopes
from pop.temporal.scheduler import Scheduler
from pop.temporal.timing import Timetable


def squeezed_portfolio(run: Run) -> Squeezed | None:
    """`None` if it is seen at once that no plan has such steps."""
    compilation = Compilation(run.task, envelopes(run.task))
    try:
        ground = compilation.ground(run.budget)
    except Unreachable:
        return None
    return Squeezed(run, Timetable(compilation, ground, run.budget))


class Squeezed(GroundPortfolio):
    """A plan without a schedule is a dead end. These searches prove nothing."""

    can_prove = export_loosens = False

    def __init__(self, outer: Run, table: Timetable) -> None:
        given = outer.options
        options = Options(
            seed=given.seed, inference=given.inference, objective="makespan", anytime=given.anytime
        )
        super().__init__(untimed_run(outer, table, options))
        self._outer, self.table = outer, table
        self._scheduler = Scheduler(table, Transitions(table.ground, outer.budget))

    @cached_property
    def space(self) -> GroundSpace:
        return ground_space(self.run, self.inference, [self._in_time] * self.table.may_fail)

    @cached_property
    def _networks(self) -> Networks:
        return Networks(self.table, {}, self.run.budget)

    def distance(self) -> None:
        """A plan of least cost is not the one of least makespan."""

    def first_plan(self) -> Search:
        for work in self.job:
            if self._outer.best.leader:
                break
            yield work
        return Result(Status.SOLVED, ENGINE) if self._outer.best.leader else GAVE_UP

    @cached_property
    def job(self) -> Generator[int, None, None]:
        """After the first plan, retraction shortens the longest chain, and most often the time."""

        def relayed() -> Generator[int, None, None]:
            with suppress(Unreachable):  # which proves nothing of steps that overlap
                yield from self._outer.relay(self.run, self.search(), self._take)

        return relayed()

    def _in_time(self, node: GroundNode) -> Sequence[FurtherFlaw] | None:
        """Once all its steps are supported, a plan is held to the schedule of one of its orders."""
        flaws: tuple[Flaw, ...] = (*node.open, *node.choices, *node.further)
        if node.threats or any(flaw.step != FINISH for flaw in flaws):
            if self.table.end_of:  # a network needs each start beside its end
                return ()
            return (
                None if self._networks.earliest(node, timings_of(self.table, node)) is None else ()
            )
        clock, scheduler = Clock(self.table), self._scheduler
        path = [node.steps.operators[step] for step in node.order.sequence()]
        return (
            None
            if scheduler.follow(clock, scheduler.moves.init, path) is None or clock.late
            else ()
        )

    def _take(self, found: Candidate) -> None:
        numbers = {(each.name, each.args): n for n, each in enumerate(self.table.ground.operators)}
        clock = self._scheduler.schedule(numbers[call] for call in found.calls)
        if clock and not clock.late:
            strategy = f"{found.strategy}, on squeezed actions"
            self._outer.best.offer(
                timed_candidate(self.table, clock.timings, clock.times, ENGINE, strategy)
            )
