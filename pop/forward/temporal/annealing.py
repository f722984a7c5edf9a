"""Simulated annealing on who does which job, and in what order.

After each change to the list of jobs, the settings between them are worked out anew.
"""

from collections.abc import Generator, Sequence
from math import exp, inf, log
from typing import NamedTuple

from pop.forward.space import GAVE_UP
from pop.forward.temporal.bridges import GOAL, Bridges
from pop.forward.temporal.jobs import Jobs
from pop.forward.temporal.space import TimedSpace
from pop.grounding.transitions import Path
from pop.search.run import Search
from pop.temporal.clock import Clock

NAME = "annealing"

_BATCH = 20_000  # work in one attempt
_STRIDE = 4  # jobs from one checkpoint to the next
_HEAT = 0.4  # the first temperature, as a share of the energy for each job
_COOLING = 3  # it falls by this power of e in each round

# Most changes leave the makespan alone, so the energy also counts when the goals are reached on
# average, and how long all steps take together.
_GOAL_TIME, _EFFORT, _LATENESS = 0.4, 0.3, 4


class _Checkpoint(NamedTuple):
    jobs: int  # that are done
    state: int
    clock: Clock


class _Solution(NamedTuple):
    energy: float
    jobs: Path
    states: list[int]  # after each job
    times: list[float]  # of each job
    checkpoints: list[_Checkpoint]
    clock: Clock


class Annealing:
    def __init__(self, space: TimedSpace) -> None:
        self._space, self._jobs, self._bridges = space, Jobs(space), Bridges(space)
        slots = space.fact_slots
        self._goal_slots = [slots[fact] for fact in space.ground.goal.facts if fact in slots]
        self._per_tick, self._per_cost = space.weights
        self._per_late = _LATENESS * (self._per_tick or 1 / space.table.ticks.per_unit)
        self._per_effort = 0.0
        self._current: _Solution | None = None
        self._source: object = None  # the score of the plan in hand, when that was last seen
        self._record = (inf, inf)
        self._work = self._age = self._round = 0

    def attempt(self, _attempts: int) -> Generator[int, None, None]:
        """Go on from where the last attempt left off, or from a better plan found elsewhere."""
        space, jobs = self._space, self._jobs
        if self._source != space.best_score or self._age >= self._round:
            self._restart()
        stop = self._age + _BATCH
        while self._age < stop and (old := self._current) and old.jobs:
            limit = self._limit(old, _HEAT * exp(-_COOLING * self._age / self._round))
            changed = jobs.changed(old.jobs, old.states, old.times)
            if changed not in (None, old.jobs) and (new := self._plan(changed or [], old, limit)):
                self._current = new
                if (standing := (new.clock.late, self._objective(new.clock))) < self._record:
                    self._record = standing
                    yield from space.found_on(new.clock, NAME)
                    self._source = space.best_score
            yield self._spent()
        yield max(stop - self._age, 0)

    def construct(self) -> Search:
        """Find a first plan by taking on one goal at a time, and annealing the jobs so far.

        A search over states sees too late that fuel has run out. Here a refill can go in anywhere.
        """
        space, jobs = self._space, self._jobs
        self._per_effort = self._per_tick * max(space.table.lengths, default=0) / 100
        old, left = self._plan([], None, inf, whole=False), jobs.goals_left(space.moves.init)
        while old and (left or old.jobs):
            if left and (not old.jobs or space.random.random() < 0.4):
                changed, limit = jobs.extended(old.jobs), inf
            else:
                changed, limit = jobs.changed(old.jobs, old.states, old.times), self._limit(old, 1)
            new = self._plan(changed, old, limit, whole=False) if changed else None
            if new and new.jobs and not new.clock.late and jobs.goals_left(new.states[-1]) <= left:
                old, left = new, jobs.goals_left(new.states[-1])
                if not left and (done := self._plan(new.jobs, new, inf)) and not done.clock.late:
                    return (yield from space.found_on(done.clock, NAME))
            space.run.budget.count_node()
            yield self._spent()
        return GAVE_UP

    def _limit(self, old: _Solution, heat: float) -> float:
        """The greatest energy to accept next, drawn by Metropolis's rule."""
        return old.energy * (1 - heat * log(1 - self._space.random.random()) / (len(old.jobs) + 5))

    def _spent(self) -> int:
        work = 10 + self._work + self._jobs.work + self._bridges.work
        work += self._space.table.replay_work()
        self._work = self._jobs.work = self._bridges.work = 0
        self._age += work
        return work

    def _restart(self) -> None:
        """Take up the plan in hand. Each round of cooling is longer than the last."""
        space, path = self._space, self._space.best
        assert path is not None
        if self._age >= self._round:
            self._age, self._round = 0, max(3 * self._round // 2, 100 * (len(path) + 5) ** 2)
        self._source, clock = space.best_score, space.scheduler.schedule(path)
        assert clock
        self._record = clock.late, self._objective(clock)
        self._per_effort = _EFFORT * self._record[1] / (self._effort(clock) or 1)
        whole = self._plan(path, None, inf)
        jobs = [number for number in path if self._jobs.is_job[number]]
        self._current = self._plan(jobs, None, 1.5 * whole.energy if whole else inf) or whole

    def _objective(self, clock: Clock) -> float:
        costs = self._space.table.costs
        paid = sum(costs[timing.number] for timing in clock.timings) if self._per_cost else 0
        return self._per_tick * clock.makespan + self._per_cost * float(paid)

    def _effort(self, clock: Clock) -> int:
        costs = self._space.moves.costs
        return sum([costs[timing.number] for timing in clock.timings])

    def _energy(self, clock: Clock) -> float:
        ready, slots = clock.ready, self._goal_slots
        goal_time = sum([ready[slot] for slot in slots if slot < len(ready)]) / (len(slots) or 1)
        guidance = self._per_tick * _GOAL_TIME * goal_time + self._per_effort * self._effort(clock)
        return self._objective(clock) + self._per_late * clock.late + guidance

    def _plan(
        self, jobs: Path, old: _Solution | None, limit: float, whole: bool = True
    ) -> _Solution | None:
        """The plan of these jobs, which if `whole` meets the goal, within a limit of energy."""
        scheduler, moves, is_job = self._space.scheduler, self._space.moves, self._jobs.is_job
        per_tick, per_late, step_work = self._per_tick, self._per_late, 3 + int(moves.step_work)
        checkpoints = [_Checkpoint(0, moves.init, Clock(scheduler.table))]
        done, states, times, room = [], [], [], limit
        if old:
            pairs = enumerate(zip(jobs, old.jobs, strict=False))
            same = next((i for i, (a, b) in pairs if a != b), min(len(jobs), len(old.jobs)))
            checkpoints = [each for each in old.checkpoints if each.jobs <= same]
            same = checkpoints[-1].jobs
            done, states, times = jobs[:same], old.states[:same], old.times[:same]
            # The rest of the energy seldom falls by more than a tenth.
            room -= 0.9 * (old.energy - self._objective(old.clock) - per_late * old.clock.late)
        first, state, clock = checkpoints[-1]
        clock = clock.copy()
        for job in (*jobs[first:], GOAL) if whole else jobs[first:]:
            if len(done) >= checkpoints[-1].jobs + _STRIDE:
                checkpoints.append(_Checkpoint(len(done), state, clock.copy()))
            if (steps := self._steps(state, job)) is None:
                return None
            self._work += len(steps) * (step_work + 10 * len(clock.running))
            for number in steps:
                if scheduler.table.start_of and not moves.allows(state, number):
                    continue  # an end that has had to come sooner
                if (after := scheduler.step(clock, state, number)) is None:
                    return None
                state = after
                if number == job or is_job[number]:
                    done.append(number)
                    states.append(state)
                    times.append(clock.times[-1])
            if per_tick * clock.makespan + per_late * clock.late > room:
                return None
        if (not whole or scheduler.finish(clock, state)) and (
            energy := self._energy(clock)
        ) <= limit:
            return _Solution(energy, done, states, times, checkpoints, clock)
        return None

    def _steps(self, state: int, job: int) -> Sequence[int] | None:
        """The job and what must come before it; nothing if its work is done already."""
        moves = self._space.moves
        if job == GOAL:
            return () if moves.is_goal(state) else self._bridges.to(state, job)
        if (add := moves.changes[job][1]) and state & add == add:
            return ()
        if moves.allows(state, job):
            return (job,)
        bridge = self._bridges.to(state, job)
        return None if bridge is None else (*bridge, job)
