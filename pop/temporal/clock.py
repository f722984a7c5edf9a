"""The earliest schedule of a sequence of operators, kept up to date as the sequence grows."""

# ruff: noqa: PLR1730 - `max` is several times slower than a comparison

from __future__ import annotations

from math import inf
from typing import NamedTuple

from pop.temporal.compilation import Part
from pop.temporal.ticks import Time
from pop.temporal.timing import Timetable, Timing
from pop.temporal.windows import fit

_MOST_ROUNDS = 20
_WHOLE, _START, _END = Part.WHOLE, Part.START, Part.END  # an enum's members are slow to look up


class Running(NamedTuple):
    """A split step that has started. `place` is that of its start among the steps."""

    place: int
    end: Timing
    least: Time
    most: Time
    start: Timing

    def touched_by(self, timing: Timing) -> list[int]:
        """The slots by which another operator changes what the step's invariant reads."""
        guards = self.start.guards
        if not guards or self.end is timing:
            return []
        return [slot for slot, _ in timing.waits if slot in guards]


class Clock:
    """Each operator happens as early as the earlier ones that it interferes with allow.

    An operator that misses its last window still happens, and `late` sums up by how much.
    """

    __slots__ = ("late", "makespan", "ready", "running", "table", "times", "timings")

    def __init__(self, table: Timetable) -> None:
        self.table = table
        self.ready: list[Time] = []  # by slot
        self.timings: list[Timing] = []
        self.times: list[Time] = []
        self.running: tuple[Running, ...] = ()
        self.makespan: Time = 0
        self.late: Time = 0

    def copy(self) -> Clock:
        twin = Clock.__new__(Clock)
        twin.table, twin.running = self.table, self.running
        twin.ready, twin.timings, twin.times = self.ready[:], self.timings[:], self.times[:]
        twin.makespan, twin.late = self.makespan, self.late
        return twin

    def earliest(self, timing: Timing, time: Time = 0) -> Time:
        """When the operator could happen next, from `time` on and windows aside."""
        ready = self.ready
        if len(ready) < len(self.table.slots):
            ready += [0] * (len(self.table.slots) - len(ready))
        for slot, offset in timing.waits:
            if ready[slot] - offset > time:
                time = ready[slot] - offset
        return time

    def fits(self, timing: Timing, bound: Time) -> bool:
        """Whether the operator could happen next in one of its windows, and be over by `bound`."""
        if timing.windows is None and bound == inf:
            return True
        time = self.earliest(timing)
        if timing.windows is not None:
            time = fit(timing.windows, time)
        return time + max(timing.length, 0) < bound

    def add(self, timing: Timing) -> Running | None:
        """Append an operator; or change nothing, and return the step that has no room for it."""
        if not self.running and timing.part is _WHOLE:
            self._place(timing, 0)
            return None
        end = self.table.end_of.get(timing.number)
        for step in self.running:
            touched = step.touched_by(timing)
            is_shut = touched and (timing.length or not step.start.shared.issuperset(touched))
            if step.end.number == end or is_shut:
                return step
        trial = self.copy()
        overruns = trial._overruns(trial._place(timing, 0))
        before: dict[Running, Time] = {}
        for _ in range(_MOST_ROUNDS):
            if not overruns:
                for name in self.__slots__:
                    setattr(self, name, getattr(trial, name))
                return None
            # A step that would last too long starts later. If that does not help, it is too short.
            floors = trial.times
            for step, excess in overruns:
                if excess >= before.get(step, inf):
                    return step
                before[step] = excess
                floors[step.place] += excess
            timings, trial, overruns = trial.timings, Clock(self.table), []
            self.table.replayed += len(timings)
            for each, floor in zip(timings, floors, strict=True):
                overruns += trial._place(each, floor)
            overruns = trial._overruns(overruns)
        return next(iter(before))

    def _place(self, timing: Timing, floor: Time) -> list[tuple[Running, Time]]:
        """Append an operator. If it ends a step too late, return that step and the excess."""
        overrun, part = [], timing.part
        time = self.earliest(timing, floor)
        if part is _END:
            ended = next(step for step in self.running if step.end is timing)
            time = max(time, self.times[ended.place] + ended.least)
        if (windows := timing.windows) is not None:
            if (fitted := fit(windows, time)) < inf:
                time = fitted
            else:
                self.late += time - windows[-1][1] if windows else inf
        if part is _END:
            self.running = tuple(step for step in self.running if step is not ended)
            if (excess := time - self.times[ended.place] - ended.most) > 0:
                overrun.append((ended, excess))
        elif part is _START:
            self.running += (self._started(timing),)
        ready = self.ready
        for slot, offset in timing.marks:
            if time + offset > ready[slot]:
                ready[slot] = time + offset
        if time + timing.length > self.makespan:
            self.makespan = time + timing.length
        self.timings.append(timing)
        self.times.append(time)
        return overrun

    def _started(self, timing: Timing) -> Running:
        end, (low, high) = self.table.fixed[self.table.end_of[timing.number]], timing.bounds
        assert end is not None
        ticks = self.table.ticks
        most = inf if high is None else ticks.of(high)
        return Running(len(self.times), end, ticks.of(low), most, timing)

    def _overruns(self, ended: list[tuple[Running, Time]]) -> list[tuple[Running, Time]]:
        """Those steps, and the running ones that could not end in time even now."""
        ends = ((s, self.earliest(s.end) - self.times[s.place] - s.most) for s in self.running)
        return ended + [(step, excess) for step, excess in ends if excess > 0]
