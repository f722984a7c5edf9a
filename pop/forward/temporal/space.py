"""A forward space whose paths are judged by their schedules."""

from functools import cached_property

from pop.forward.numeric.space import NumericSpace
from pop.forward.space import ENGINE, GAVE_UP, Space
from pop.grounding.transitions import Path
from pop.model.formulas import Literal
from pop.pocl.temporal.candidates import plain_metric, timed_candidate, timed_score
from pop.search.events import Note
from pop.search.result import Result, Status
from pop.search.run import Run, Search
from pop.temporal.clock import Clock
from pop.temporal.scheduler import Scheduler
from pop.temporal.snaps import READ
from pop.temporal.timing import Timetable

_LATE = 10**18  # ranks a plan that misses a window behind all that do not


class TimedSpace(Space):
    """The plan in hand may miss windows, until one is found that does not. Only that is offered."""

    def __init__(self, run: Run, table: Timetable) -> None:
        super().__init__(run, table.ground)
        self.table = table
        self.scheduler = Scheduler(table, self.moves)
        self.in_time = False  # whether the plan in hand is a real one

    def found_on(self, clock: Clock, strategy: str) -> Search:
        """Offer a scheduled plan without its needless steps, and as it is, which may be better."""
        shorter = yield from self.found([timing.number for timing in clock.timings], strategy)
        result = self._offer(clock, strategy)
        return shorter if shorter.status is Status.SOLVED else result

    def offer(self, path: Path, strategy: str) -> Result:
        clock = self.scheduler.schedule(path)
        return GAVE_UP if clock is None else self._offer(clock, strategy)

    def _offer(self, clock: Clock, strategy: str) -> Result:
        run, best = self.run, self.run.best
        steps = self.table, clock.timings, clock.times
        if clock.late and self.in_time:
            return GAVE_UP
        score = timed_score(*steps)
        if clock.late:
            penalty = _LATE + self.table.ticks.time(clock.late)
            score = score._replace(cost=penalty, makespan=penalty)
        if self.best_score is None or best.rank(score) <= best.rank(self.best_score):
            self.best, self.best_score = [timing.number for timing in clock.timings], score
            self.in_time = not clock.late
        if clock.late:
            return GAVE_UP
        if best.wants(score):
            gains = best.gains
            best.offer(timed_candidate(*steps, ENGINE, strategy))
            if best.gains > gains and run.listener:
                run.tell(Note(f"{strategy} found a plan of {score.steps} steps"))
        return Result(Status.SOLVED, ENGINE, strategy=strategy)

    def exhausted(self, strategy: str) -> Result:
        """Steps that overlap in other ways may still make a plan."""
        return GAVE_UP

    @cached_property
    def weights(self) -> tuple[float, float]:
        """What a tick and a unit of cost add to the objective, as far as that is known."""
        form, unit = plain_metric(self.table.source), self.table.ticks.per_unit
        if form is None or self.run.options.objective == "makespan":
            return 1 / unit, 0
        return float(form.per_time) / unit, float(form.per_cost)

    @cached_property
    def fact_slots(self) -> dict[int, int]:
        """For each literal, the slot that tells from when it can be read."""
        facts = enumerate(self.ground.facts)
        return {n: self.table.slot(f.atom, READ) for n, f in facts if isinstance(f, Literal)}


class TimedNumericSpace(TimedSpace, NumericSpace):
    pass
