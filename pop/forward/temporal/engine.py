"""The course of the forward engine where there is time."""

from contextlib import suppress
from itertools import count
from math import inf

from attrs import evolve

from pop.errors import UnsupportedError
from pop.forward.engine import Forward
from pop.forward.improvement import Attempt, Move, improvement
from pop.forward.numeric.engine import NumericForward
from pop.forward.space import ENGINE, GAVE_UP
from pop.forward.temporal.annealing import Annealing
from pop.forward.temporal.search import Moment, TimedSearch
from pop.forward.temporal.space import TimedNumericSpace, TimedSpace
from pop.grounding.task import GroundTask, Unreachable
from pop.limits import LimitReached
from pop.model.features import Feature
from pop.search.abilities import IMPROVING, Abilities
from pop.search.result import Result, Status
from pop.search.run import Run, Search, take_turns, within
from pop.temporal.clock import Clock
from pop.temporal.compilation import Compilation, envelopes
from pop.temporal.deadlines import first_miss
from pop.temporal.timing import Timetable

ABILITIES = Abilities(frozenset(Feature) - {Feature.DERIVED}, IMPROVING)

_HEAD_START = 300_000
_RESTART = 100  # relaxed plans in the shortest restart


def search(run: Run) -> Search:
    """Squeeze all actions that hold no others. If that gives no plan, split them all."""
    engine = timed_forward(run, Compilation(run.task, envelopes(run.task)))
    if engine is None:
        return (yield from split_search(run))
    if (result := (yield from engine.explained(engine.search()))).status is Status.SOLVED:
        return result
    return (yield from engine.explained(split_search(run)))


def split_search(run: Run) -> Search:
    """The search in which every action's start and end are steps of their own."""
    names = [action.name for action in run.task.durative_actions]
    engine = timed_forward(run, Compilation(run.task, names))
    if engine and (result := (yield from engine.search())).status is Status.SOLVED:
        return result
    reason = "no plan was found, but forward search does not try every way to overlap steps"
    return Result(Status.GAVE_UP, ENGINE, reason=reason)


def timed_forward(run: Run, compilation: Compilation) -> "TimedForward | None":
    """The engine for a compiled task, unless that is seen at once to have no plan."""
    if run.options.objective == "flex":
        raise UnsupportedError("the objective 'flex' is not for tasks with time; try 'makespan'")
    try:
        ground = compilation.ground(run.budget)
    except Unreachable:
        return None
    return (TimedNumericForward if ground.numbers else TimedForward)(run, compilation, ground)


class TimedForward(Forward):
    space: TimedSpace

    def __init__(self, run: Run, compilation: Compilation, ground: GroundTask) -> None:
        self._compilation, run.ground = compilation, ground
        super().__init__(run)

    def space_for(self, ground: GroundTask) -> TimedSpace:
        table = Timetable(self._compilation, ground, self.run.budget)
        return (TimedNumericSpace if ground.numbers else TimedSpace)(self.run, table)

    def proofs(self) -> list[tuple[Search, float]]:
        return []

    def first_plan(self) -> Search:
        """Where time can spoil a plan, searches that know of it take turns with mending one."""
        space, given = self.space, self.run.best.leader
        if given and (clock := space.scheduler.schedule(space.table.path(given.plan.schedule()))):
            yield from space.found_on(clock, "action elimination")
        if space.in_time:
            return Result(Status.SOLVED, ENGINE)
        try:
            if not space.table.may_fail:
                result = yield from super().first_plan()
                if result.status is Status.SOLVED:
                    return result
            steady = TimedSearch(self.space, True, 0, False).search()
            if early := (yield from within(steady, _HEAD_START)):
                return early
            others = [(self._restarts(), 2), (self.portfolio(), 1), (self._mend(), 3)]
            if self._compilation.windowed:  # one step at a time, whichever can start first
                others.append((TimedSearch(space, False, 0, False).search(), 2))
            return (yield from take_turns([(steady, 1), *others]))
        except Unreachable:  # of the compiled task, which proves nothing
            return GAVE_UP

    def explained(self, job: Search) -> Search:
        """If the job finds no plan, its reason says which deadline the plan in hand misses."""
        try:
            result = yield from job
        except LimitReached as limit:
            raise LimitReached(f"{limit}{self._near_miss()}") from None
        is_plain = result.status is Status.UNSOLVABLE and not result.strategy  # it names a cause
        if result.status is Status.SOLVED or is_plain or not self.run.task.timed_literals:
            return result
        if self.space.best is None:
            with suppress(LimitReached):
                yield from within(self.searches()[0](self.space, False), _HEAD_START)
        return evolve(result, reason=result.reason + self._near_miss())

    def _near_miss(self) -> str:
        space = self.space
        if space.best is None or space.in_time:
            return ""
        clock = space.scheduler.schedule(space.best)
        assert clock
        return f"; {first_miss(clock)}"

    def _restarts(self) -> Search:
        space = self.space
        for attempt in count(1):
            allowance = _RESTART * (space.planner_work + 100) * (attempt & -attempt)
            if result := (yield from within(self._random_search(inf).search(), allowance)):
                return result
        raise AssertionError

    def _random_search(self, bound: float) -> TimedSearch:
        random = self.space.random
        haste = random.choice((0.2, 0.5, 1, 2))
        return TimedSearch(self.space, random.random() < 0.5, haste, True, bound)

    def _mend(self) -> Search:
        """Improve a plan that misses windows until it does not."""
        space = self.space
        result = yield from self.searches()[0](space, False)
        if space.best is None or result.status is Status.SOLVED:
            return result
        for work in improvement(space, self.moves()):
            if space.in_time:
                break
            yield work
        return Result(Status.SOLVED, ENGINE)

    def moves(self) -> list[Move]:
        untimed = [move for move in super().moves() if move.name != "elsewhere"]
        total = sum(move.for_cost for move in untimed)
        return [
            Move("annealing", Annealing(self.space).attempt, 3 * total / 2, 3 * total / 2),
            Move("timed tail", self._tail, total, total),
            *(move._replace(for_order=move.for_cost) for move in untimed),
        ]

    def _tail(self, attempts: int) -> Attempt:
        """Keep what starts before some time, and search on from there for an earlier end."""
        space, clock = self.space, Clock(self.space.table)
        assert space.best is not None
        space.scheduler.follow(clock, space.moves.init, space.best)
        time = clock.makespan * (space.random.random() * 1.2 - 0.3)
        head, state = Clock(space.table), space.moves.init
        for timing, start in zip(clock.timings, clock.times, strict=True):
            if start < time and space.moves.allows(state, timing.number) and head.fits(timing, inf):
                if (after := space.scheduler.step(head, state, timing.number)) is None:
                    return None
                state = after
        bound = clock.makespan + 1 if space.in_time and not space.weights[1] else inf
        left = len(clock.times) - len(head.times)
        allowance = 2 * (left + 3) * (space.planner_work + 200) * (attempts & -attempts)
        yield 50 + 10 * len(clock.times)
        yield from within(self._random_search(bound).search(Moment(state, head)), allowance)
        return None

    def patience(self) -> int:
        assert self.space.best is not None
        return min(30_000 + 2_500 * len(self.space.best) ** 2, 2_500_000)


class TimedNumericForward(TimedForward, NumericForward):
    space: TimedNumericSpace

    def portfolio(self) -> Search:
        return take_turns([(super().portfolio(), 1), (Annealing(self.space).construct(), 1)])
