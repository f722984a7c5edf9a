"""What each operator of a compiled task asks of time, in the form that is quickest to schedule.

Two snaps that interfere keep their order, a separation apart; nothing else constrains them. A
*slot* is a subject with one way to use it, and stands for the earliest time of such a use.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from itertools import chain
from math import inf
from typing import NamedTuple, TypeAlias

from attrs import evolve

from pop.grounding.task import GroundTask, Operator
from pop.limits import Budget
from pop.memo import Memo
from pop.model.action import Action
from pop.model.durative import SEPARATION, Duration, DurativeAction, TimedCall
from pop.model.formulas import (
    Atom,
    Comparison,
    Expression,
    Fluent,
    Formula,
    Literal,
    Number,
    fluents_in,
    leaves,
    replace_fluents,
    substitute_expression,
)
from pop.model.numbers import evaluate
from pop.temporal.compilation import Compilation, Part
from pop.temporal.snaps import (
    ADD,
    DELETE,
    INCREASE,
    READ,
    SET,
    Activities,
    Activity,
    Subject,
    commute,
)
from pop.temporal.ticks import MAX_TIME, Ticks, Time, check_time
from pop.temporal.windows import ALWAYS, Spans, Windows, overlap

Offsets: TypeAlias = tuple[tuple[int, Time], ...]  # slots, each with a time from the step's own
Bounds: TypeAlias = tuple[Number, Number | None]  # of a duration
UNKNOWN: Bounds = (0, None)

_COST_LEVELS = 20  # the mean cost of an operator, which is a whole number for speed


class Timing(NamedTuple):
    """An operator at time t needs `slot <= t + offset` for its `waits`, and raises its `marks`."""

    number: int
    waits: Offsets
    marks: Offsets
    length: Time  # until it is over; `-inf` for timed literals, which do not lengthen a plan
    windows: Spans | None  # when it may happen, if not always
    part: Part = Part.WHOLE
    bounds: Bounds = (0, 0)
    guards: frozenset[int] = frozenset()  # of a start: the slots that are shut until its end
    shared: frozenset[int] = frozenset()  # those open to a snap that keeps the levels


class Timetable:
    """A compiled task, ground. Its operators cost about what they add to the metric, run alone."""

    def __init__(self, compilation: Compilation, found: GroundTask, budget: Budget) -> None:
        self.compilation, self.source = compilation, compilation.source
        self.activities = Activities(self.source)
        self.costs = Memo[int, Number](self._cost)  # where they do not depend on the state
        self._operators = operators = found.operators
        self._roles = [compilation.roles.get(operator.name) for operator in operators]
        self.replayed = 0  # operators that clocks have had to place again, for reckoning work
        self.slots: dict[tuple[Subject, int], int] = {}
        self.timings = Memo[tuple[int, Bounds], Timing](lambda key: self._timing(*key))
        self.durations = Memo[int, Duration](self._duration)
        self.fixed = Memo[int, Timing | None](self._fixed)  # None if its duration varies
        ends = {
            (role.key, operators[number].args): number
            for number, role in enumerate(self._roles)
            if role and role.part is Part.END
        }
        self.end_of = {
            number: ends[role.key, operators[number].args]
            for number, role in enumerate(self._roles)
            if role and role.part is Part.START
        }
        self.start_of = {end: start for start, end in self.end_of.items()}
        usual = [self._usual_bounds(number, budget) for number in range(len(operators))]
        known = [each for n, pair in enumerate(usual) if self.is_fixed(n) for each in pair if each]
        self.ticks = Ticks([*known, *(timed.time for timed in self.source.timed_literals)])
        self.lengths = [self.ticks.of(low) for low, _ in usual]
        self._windows = Windows(self.source, self.ticks)
        self.ground = evolve(found, operators=tuple(self._priced(operators)))

    @property
    def may_fail(self) -> bool:
        """Whether time can rule out a plan of the compiled task."""
        return bool(self.end_of or self.source.timed_literals)

    def replay_work(self) -> int:
        """The work of placing operators again, since it was last asked for."""
        work, self.replayed = 3 * self.replayed, 0
        return work

    def timing(self, number: int, values: Mapping[Fluent, Number]) -> Timing:
        """The timing of an applicable operator, in a state with these values."""
        bounds = self.durations[number].bounds(values)
        assert bounds is not None
        return self.timings[number, bounds]

    def calls(self, steps: Iterable[tuple[Timing, Time]]) -> list[TimedCall]:
        """The timed plan of operators at these times. The first to start is the first to end."""
        calls, ticks = list[TimedCall](), self.ticks
        running: dict[int, list[tuple[int, Time, Bounds]]] = {}
        for timing, time in sorted(steps, key=lambda step: (step[1], step[0].part is Part.END)):
            if (role := self._roles[timing.number]) is None:
                continue
            if role.part is Part.END:
                place, start, bounds = running[timing.number].pop(0)
                exact = (b for b in bounds if b is not None and ticks.of(b) == time - start)
                duration = next(exact, ticks.time(time - start))
                calls[place] = calls[place]._replace(duration=duration)
                continue
            if role.part is Part.START:
                entry = len(calls), time, timing.bounds
                running.setdefault(self.end_of[timing.number], []).append(entry)
            args = self._operators[timing.number].args
            calls.append(TimedCall(ticks.time(time), role.schema.name, args, timing.bounds[0]))
        return calls

    def path(self, calls: Iterable[TimedCall]) -> list[int]:
        """The operators of a timed plan, less those that grounding found to be useless."""
        numbers, events = {}, []
        for number, (role, operator) in enumerate(zip(self._roles, self._operators, strict=True)):
            if role is None:
                events.append((self.compilation.timed[operator.name][0].time, 0, number))
            elif role.part is not Part.END:
                numbers[role.schema.name, operator.args] = number
        for call in (call for call in calls if call.call in numbers):
            events.append((call.start, 1, start := numbers[call.call]))
            if start in self.end_of:  # at one instant, the ends of earlier steps come first
                events.append((call.end, 0 if call.duration else 2, self.end_of[start]))
        return [number for *_, number in sorted(events)]

    def activity(self, number: int) -> Activity:
        role = self._roles[number]
        assert role
        return self.activities[role.schema.name, self._operators[number].args]

    def slot(self, subject: Subject, use: int) -> int:
        return self.slots.setdefault((subject, use), len(self.slots))

    def is_fixed(self, number: int) -> bool:
        """Whether the operator's duration is the same in every state."""
        return not any(self.durations[number].fluents())

    def least_length(self, number: int) -> int:
        return self.lengths[number] if self.is_fixed(number) else 0

    def windows(self, number: int, length: Time) -> Spans | None:
        """When an operator may happen, if its step lasts so long."""
        if self._roles[number] is None:
            time = self.ticks.of(self.compilation.timed[self._operators[number].name][0].time)
            return ((time, time),)
        needs = self.timed_needs(number, length)
        return reduce(overlap, (spans for _, spans in needs), ALWAYS) if needs else None

    def timed_needs(self, number: int, length: Time) -> list[tuple[Literal, Spans]]:
        """The operator's conditions that have windows, each with when it lets that happen."""
        role, windows = self._roles[number], self._windows
        if role is None or not self.compilation.windowed:
            return []
        schema, binding = role.schema, self._binding(number)

        def needed(condition: Formula) -> list[Literal]:
            return [each.substitute(binding) for each in self.compilation.windowed_in(condition)]

        if isinstance(schema, Action):
            return [(each, windows.at(each, 0)) for each in needed(schema.precondition)]
        if role.part is Part.END:
            return [(each, windows.at(each, 0)) for each in needed(schema.end.precondition)]
        last = needed(schema.end.precondition) if role.part is Part.WHOLE else []
        return [
            *((each, windows.at(each, 0)) for each in needed(schema.start.precondition)),
            *((each, windows.throughout(each, length)) for each in needed(schema.invariant)),
            *((each, windows.at(each, length)) for each in last),
        ]

    def _binding(self, number: int) -> dict[str, str]:
        role, args = self._roles[number], self._operators[number].args
        return {
            v.name: a for v, a in zip(role.schema.parameters if role else (), args, strict=True)
        }

    def _duration(self, number: int) -> Duration:
        """Its bounds, in which the only fluents are those that change."""
        role = self._roles[number]
        if role is None or role.part is Part.END:
            return Duration((0,), (0,))
        if not any(role.duration.fluents()):
            return role.duration
        binding, source = self._binding(number), self.source

        def settled(bound: Expression) -> Expression:
            bound = substitute_expression(bound, binding)
            static = (f for f in fluents_in(bound) if f.name not in source.counters)
            return replace_fluents(bound, {fluent: source.values[fluent] for fluent in static})

        sides = role.duration.at_least, role.duration.at_most
        return Duration(*(tuple(map(settled, side)) for side in sides))

    def _fixed(self, number: int) -> Timing | None:
        return self.timing(number, {}) if self.is_fixed(number) else None

    def _usual_bounds(self, number: int, budget: Budget) -> Bounds:
        budget.check()
        bounds = self.durations[number].bounds(self.source.values) or UNKNOWN
        if bounds[0] > MAX_TIME:
            check_time(bounds[0], f"the duration of {self._operators[number]}")
        return bounds

    @cached_property
    def _companions(self) -> dict[Subject, dict[Subject, int]]:
        """For each fluent, reads of all that share the `levels` of some split step with it.

        Whoever changes one reads them all, so the schedule has just the values that were checked.
        """
        found: dict[Subject, dict[Subject, int]] = {}
        for start in self.end_of:
            role = self._roles[start]
            assert role
            assert isinstance(role.schema, DurativeAction)
            if any(isinstance(leaf, Comparison) for leaf in leaves(role.schema.invariant)):
                activity = self.activity(start)
                for subject in activity.watched if activity.levels else ():
                    found.setdefault(subject, {}).update(dict.fromkeys(activity.watched, READ))
        return found

    def _priced(self, operators: tuple[Operator, ...]) -> Iterator[Operator]:
        form = self.source.linear_metric
        prices: Sequence[float] = self.lengths
        if form and form.per_cost > 0 >= form.per_time:
            prices = [float(max(self.costs[number], 0)) for number in range(len(operators))]
        unit = sum(prices) / (_COST_LEVELS * len(prices) or 1) or 1
        for operator, price in zip(operators, prices, strict=True):
            yield operator._replace(cost=1 + round(price / unit))

    def _cost(self, number: int) -> Number:
        role = self._roles[number]
        if role is None or role.part is Part.END:
            return 0
        cost = substitute_expression(role.schema.cost, self._binding(number))
        return evaluate(cost, self.source.values) or 0

    def _timing(self, number: int, bounds: Bounds) -> Timing:
        role, operator = self._roles[number], self._operators[number]
        ticks = self.ticks
        waits: dict[int, Time] = {}
        marks: dict[int, Time] = {}

        def wait(subject: Subject, use: int, offset: Time) -> None:
            slot = self.slot(subject, use)
            waits[slot] = min(waits.get(slot, inf), offset)

        def mark(subject: Subject, use: int, offset: Time) -> None:
            slot = self.slot(subject, use)
            marks[slot] = max(marks.get(slot, -inf), offset)

        def happen(uses: Mapping[Subject, int], offset: Time) -> None:
            shared = (self._companions.get(s, {}) for s, use in uses.items() if use != READ)
            for subject, own in chain(uses.items(), *(each.items() for each in shared)):
                if isinstance(subject, Atom) and subject[0] in self.compilation.windowed:
                    continue
                for use in (READ, *_writes(subject)):
                    if own & use:
                        wait(subject, use, offset)
                    if not commute(own, use):
                        mark(subject, use, offset + ticks.gap)

        if role is None:
            literals = [timed.literal for timed in self.compilation.timed[operator.name]]
            happen({atom: DELETE for atom, positive in literals if not positive}, 0)
            happen({atom: ADD for atom, positive in literals if positive}, 0)
            return Timing(
                number, (*waits.items(),), (*marks.items(),), -inf, self.windows(number, 0)
            )

        activity, part = self.activity(number), role.part
        low, high = bounds if bounds[0] <= MAX_TIME else (1, 0)  # which no duration meets
        # A step takes some time if it may, and must if its start and its end interfere.
        if low < SEPARATION and part is not Part.END and (high != low or activity.needs_time):
            low = SEPARATION if activity.needs_time or high is None else min(SEPARATION, high)
        length = ticks.of(low) if part is Part.WHOLE else 0
        shut: list[tuple[Subject, int]]
        shut = [(atom, DELETE if positive else ADD) for atom, positive in activity.held]
        shut += [(subject, use) for subject in activity.watched for use in _writes(subject)]
        if part is not Part.END:
            happen(activity.start.uses, 0)
            for subject, _ in shut:
                wait(subject, READ, ticks.gap)
        if part is not Part.START and activity.end:
            happen(activity.end.uses, length)
            for subject, use in shut:
                mark(subject, use, length)
        windows = () if high is not None and low > high else self.windows(number, ticks.of(low))
        guards = frozenset(self.slot(*pair) for pair in shut if part is Part.START)
        levels = (pair for pair in shut if activity.levels and isinstance(pair[0], Fluent))
        shared = guards & {self.slot(*pair) for pair in levels}
        offsets = (*waits.items(),), (*marks.items(),)
        return Timing(number, *offsets, length, windows, part, (low, high), guards, shared)


def _writes(subject: Subject) -> tuple[int, int]:
    return (ADD, DELETE) if isinstance(subject, Atom) else (INCREASE, SET)
