"""Putting the path of a compiled task on a clock. A step that is in the way is ended at once."""

from collections.abc import Iterable
from math import inf

from pop.grounding.transitions import Transitions
from pop.model.numbers import compare
from pop.temporal.clock import Clock, Running
from pop.temporal.timing import Timetable, Timing


class Scheduler:
    def __init__(self, table: Timetable, moves: Transitions) -> None:
        self.table, self.moves = table, moves

    def schedule(self, path: Iterable[int]) -> Clock | None:
        """The schedule of a plan, which may be late."""
        clock = Clock(self.table)
        state = self.follow(clock, self.moves.init, path)
        return clock if state is not None and self.finish(clock, state) else None

    def timing(self, state: int, number: int) -> Timing:
        table = self.table
        return table.fixed[number] or table.timing(number, self.moves.values(state))

    def step(self, clock: Clock, state: int, number: int) -> int | None:
        """Put an applicable operator on the clock, after ending the steps that leave it no room.

        Returns the next state. If the operator is still not possible, it is `None`, and the clock
        holds only those ends.
        """
        while (blocker := self._add(clock, state, self.timing(state, number))) is not None:
            end = blocker.end
            if blocker not in clock.running or not self.moves.allows(state, end.number):
                return None
            if end.number == number or self._add(clock, state, end):
                return None
            state = self.moves.apply(state, end.number)
            if not self.moves.allows(state, number):
                return None
        return self.moves.apply(state, number)

    def _add(self, clock: Clock, state: int, timing: Timing) -> Running | None:
        """As `Clock.add`, and a step whose over-all comparisons would fail has no room either."""
        for step in clock.running:
            if step.start.shared and step.touched_by(timing):
                after = self.moves.values(self.moves.apply(state, timing.number))
                values = {**self.table.source.values, **after}
                levels = self.table.activity(step.start.number).levels
                if not all(compare(level, values) for level in levels):
                    return step
        return clock.add(timing)

    def follow(self, clock: Clock, state: int, path: Iterable[int]) -> int | None:
        """The state after a path, in which the ends of steps may be missing or come too late."""
        moves, ends = self.moves, self.table.start_of
        for number in path:
            if moves.allows(state, number):
                if (after := self.step(clock, state, number)) is None:
                    return None
                state = after
            elif number not in ends:
                return None
        return state

    def finish(self, clock: Clock, state: int) -> bool:
        """End the steps that are running, and say whether the goal then holds."""
        while clock.running:
            ends = (step.end for step in reversed(clock.running))
            able = (end for end in ends if self.moves.allows(state, end.number))
            end = next((end for end in able if not self._add(clock, state, end)), None)
            if end is None:
                return False
            state = self.moves.apply(state, end.number)
        return self.moves.is_goal(state) and clock.late < inf

    def state_of(self, clock: Clock, state: int, since: int) -> int:
        """The state now, given the one after so many operators."""
        for timing in clock.timings[since:]:
            state = self.moves.apply(state, timing.number)
        return state
