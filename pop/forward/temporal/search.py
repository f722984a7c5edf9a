"""Greedy search that keeps a schedule beside each state, as in POPF (Coles and others 2010).

It is the one to find steps that must overlap, or fit windows and deadlines. It is not complete: of
two ways to a state it keeps the one that leaves things ready sooner on the whole.
"""

from collections.abc import Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple, TypeAlias

from pop.bitset import members
from pop.forward.space import GAVE_UP, RelaxedPlanner
from pop.forward.temporal.space import TimedSpace
from pop.heuristics.relaxation import RelaxedPlan
from pop.search.result import Status
from pop.search.run import Search
from pop.temporal.clock import Clock
from pop.temporal.windows import fit

NAME = "search with a schedule"

_BOOST = 100  # turns for the preferred operators, after each progress
_MOST_WAVES = 12


class Moment(NamedTuple):
    state: int
    clock: Clock


_Entry: TypeAlias = tuple[float, float, int, Moment, int]  # ends with an operator to try there


class TimedSearch:
    """`haste` weighs the makespan, counted in steps, against the length of the relaxed plan."""

    def __init__(
        self, space: TimedSpace, lookahead: bool, haste: float, shuffled: bool, bound: float = inf
    ) -> None:
        self._space, self._shuffled, self._bound = space, shuffled, bound
        lengths = [length for length in space.table.lengths if length]
        self._unit = sum(lengths) / len(lengths) if lengths else 1
        self._haste = haste
        goal = space.relaxation.goal
        self._lookahead = space.lookahead(goal, space.moves.is_goal) if lookahead else None
        self._planner = self._longest_first()
        self._queues: tuple[list[_Entry], list[_Entry]] = [], []  # preferred, and all
        self._turns, self._least, self._serial = 0, inf, count()
        self._seen: dict[int, float] = {}

    def search(self, start: Moment | None = None) -> Search:
        space = self._space
        moment: Moment | None = start or Moment(space.moves.init, Clock(space.table))
        while moment:
            space.run.budget.count_node()
            state, clock = moment
            if space.moves.is_goal(state) and space.scheduler.finish(ended := clock.copy(), state):
                result = yield from space.found_on(ended, NAME)
                if result.status is Status.SOLVED:
                    return result
            ahead, work = None, space.planner_work + len(clock.ready) // 20
            if (plan := self._relaxed_plan(moment)) is None:
                space.run.dead_ends += 1
            else:
                work += self._enqueue(moment, plan)
                if self._lookahead:
                    steps, _, _ = self._lookahead.follow(state, plan)
                    ahead = self._after(moment, steps)
                    work += self._lookahead.work + len(steps) * (8 + 6 * len(clock.running))
                    self._lookahead.work = 0
            yield work + space.table.replay_work()
            moment = ahead or self._next()
        return GAVE_UP

    def _longest_first(self) -> RelaxedPlanner:
        """Of the steps that could hold others, the relaxed plan takes the one with most room."""
        space, table = self._space, self._space.table
        if not (space.layers and not space.ground.numbers):
            return space.planner(self._shuffled)
        bias = space.bias(self._shuffled)
        for start in table.end_of:
            bias[start] = self._unit / (self._unit + table.lengths[start])
        return partial(space.layers.relaxed_plan, bias=bias)

    def _relaxed_plan(self, moment: Moment) -> RelaxedPlan | None:
        """With haste, facts enter the planning graph in waves, as they become ready."""
        space, (state, clock) = self._space, moment
        goal = space.relaxation.goal
        if not (self._haste and clock.makespan and space.layers) or space.ground.numbers:
            return self._planner(state, goal)
        slots, ready = space.fact_slots, clock.ready
        width = max(self._unit / self._haste, clock.makespan / _MOST_WAVES)
        late = [0] * (_MOST_WAVES + 1)
        for fact in members(state & space.perishable):
            if slots[fact] < len(ready):
                late[min(int(ready[slots[fact]] / width + 0.5), _MOST_WAVES)] |= 1 << fact
        while late and not late[-1]:
            late.pop()
        return self._planner(state, goal, late=late[1:])  # type: ignore[call-arg]

    def _enqueue(self, moment: Moment, plan: RelaxedPlan) -> int:
        space, (state, clock) = self._space, moment
        planned = space.planned(plan)
        estimate = space.length(plan, planned)
        if estimate < self._least:
            self._least, self._turns = estimate, _BOOST
        numbers = space.moves.applicable(state)
        if self._shuffled:
            space.random.shuffle(numbers)
        space.run.generated += len(numbers)
        preferred, regular = self._queues
        # The relaxed plan knows no windows, so any step with one that serves it is as good.
        wanted, adds = {node for _, node in plan}, space.relaxation.add
        for number in numbers:
            timing = space.scheduler.timing(state, number)
            start = clock.earliest(timing)
            if timing.windows is not None:
                start = fit(timing.windows, start)
            end = max(start + timing.length, clock.makespan)
            if end < self._bound:
                key = estimate + self._haste * end / self._unit
                entry = key, start, next(self._serial), moment, number
                heappush(regular, entry)
                if number in planned or (timing.windows and not wanted.isdisjoint(adds[number])):
                    heappush(preferred, entry)
        return 25 + space.moves.listing_work + 3 * len(numbers)

    def _next(self) -> Moment | None:
        preferred, regular = self._queues
        while regular:
            self._space.run.budget.check()
            self._turns -= 1
            queue = preferred if preferred and (self._turns > 0 or self._turns % 2) else regular
            *_, moment, number = heappop(queue)
            if child := self._after(moment, (number,)):
                return child
        return None

    def _after(self, moment: Moment, steps: Sequence[int]) -> Moment | None:
        """As many of the steps as fit in time, unless that leads to nothing new."""
        space, state, clock = self._space, moment.state, moment.clock.copy()
        for number in steps:
            if not space.moves.allows(state, number):
                continue
            timing = space.scheduler.timing(state, number)
            if not clock.fits(timing, self._bound):
                continue
            length = len(clock.times)
            after = space.scheduler.step(clock, state, number)
            state = space.scheduler.state_of(clock, state, length) if after is None else after
        if clock.late or len(clock.times) == len(moment.clock.times):
            return None
        readiness = sum(clock.ready)
        if readiness >= self._seen.get(state, inf):
            return None
        self._seen[state] = readiness
        return Moment(state, clock)
