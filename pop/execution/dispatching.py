"""Running a timed plan: what may start now and by when, given the reports so far.

Each report pins a point of the plan's temporal network, and the network is solved anew. What is
offered is therefore safe to take greedily, and a lost deadline shows at the report that loses it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from attrs import evolve, field, frozen

from pop.display import Displayed
from pop.errors import PopError
from pop.execution.observation import Facts, Objects, changed_state, with_goal, with_objects
from pop.execution.underway import Running, task_from_here
from pop.model.action import Action, Call, Conditions
from pop.model.durative import SEPARATION, TIME_PLACES, TimedCall, time_text
from pop.model.formulas import Number
from pop.model.numbers import exact_number
from pop.plans.names import StepRef
from pop.plans.network import (
    ORIGIN,
    Cause,
    Constraint,
    InconsistentError,
    Network,
    Point,
    TimedLink,
    When,
)
from pop.plans.network_text import describe
from pop.plans.parts import FINISH, START, Step
from pop.plans.plan import PartialPlan
from pop.simulator import NotApplicableError, Simulation, State, holds, initial_state, simulate
from pop.simulator.conditions import World
from pop.simulator.steps import Change, bind, happen

Time = Number | float


class Window(NamedTuple):
    """When a step may start. `latest` is None if no deadline depends on it."""

    earliest: Number
    latest: Number | None


def dispatch(plan: PartialPlan) -> Dispatcher:
    """A dispatcher for a timed plan, at time 0."""
    if plan.network is None:
        raise PopError("only a timed plan can be dispatched; follow any other with monitor")
    return Dispatcher(plan, initial_state(plan.task), -1).wait(0)


@frozen(slots=False)
class Dispatcher(Displayed):
    """A timed plan under way. Each report gives a new dispatcher, and leaves this one as it is.

    Reports come in the order of time. One without a time is of `now`.
    """

    plan: PartialPlan = field(repr=False)
    state: State = field(repr=False)  # as the reports and the timed literals have left it
    now: Number
    starts: Mapping[int, Number] = field(factory=dict, repr=False)  # by id, as reported
    ends: Mapping[int, Number] = field(factory=dict, repr=False)
    expected: Mapping[int, Number] = field(factory=dict, repr=False)  # running steps' ends
    held: Mapping[Call, Number] = field(factory=dict, repr=False)  # what may not start before then
    spent: Number = field(default=0, repr=False)  # the costs of the steps that have started

    def wait(self, until: Time | None) -> Dispatcher:
        """Time passes, and nothing is reported. Timed literals take effect."""
        time = self.now if until is None else exact_number(until)
        if time < self.now:
            raise PopError(f"it is {time_text(self.now)} already, so not {time_text(time)}")
        state = self.state
        for moment, (atom, true) in self.plan.task.timed_literals:
            if self.now < moment <= time:
                state = Change([atom] * (not true), [atom] * true, {}, 0).after(state)
        return evolve(self, now=time, state=state)

    def start(self, step: StepRef, at: Time | None = None) -> Dispatcher:
        """A step has started. For an instantaneous one, that is all."""
        run = self.wait(at)
        own = run._find(step, lambda own: own not in run.starts, "has started already")
        end = run.now + self._planned.durations[own.id]
        run = evolve(run, starts={**run.starts, own.id: run.now})
        if isinstance(self.plan.task.schema(own.action), Action):
            return evolve(run._after(own, When.START, 0), ends={**run.ends, own.id: run.now})
        run = run._after(own, When.START, end - run.now)
        return evolve(run, expected={**run.expected, own.id: end})

    def end(self, step: StepRef, at: Time | None = None) -> Dispatcher:
        """A running step has ended, on time or not, and has had its effects."""
        run = self.wait(at)
        own = run._running(step)
        return run._after(own, When.END, run.now - run.starts[own.id]).abort(own)

    def abort(self, step: StepRef, at: Time | None = None) -> Dispatcher:
        """A running step has stopped, without the effects of its end."""
        run = self.wait(at)
        own = run._running(step)
        others = {key: end for key, end in run.expected.items() if key != own.id}
        return evolve(run, ends={**run.ends, own.id: run.now}, expected=others)

    def delay(self, step: StepRef, until: Time) -> Dispatcher:
        """A running step is now expected to end at `until`; any other cannot start before then."""
        own = self._find(step, lambda own: own not in self.ends, "is done")
        time = self.wait(until).now
        if own.id in self.expected:
            return evolve(self, expected={**self.expected, own.id: time})
        return evolve(self, held={**self.held, (own.action, own.args): time})

    def observe(self, changed: Facts, at: Time | None = None) -> Dispatcher:
        """The world is not as expected, in the ways listed: "~open(door), battery(r1) = 74"."""
        run = self.wait(at)
        return evolve(run, state=changed_state(self.plan.task, run.state, changed))

    def add_goal(self, goal: Conditions) -> Dispatcher:
        return evolve(self, plan=evolve(self.plan, task=with_goal(self.plan.task, goal)))

    def add_objects(self, objects: Objects) -> Dispatcher:
        """More objects, given as to `Task`. `observe` then says what is true of them."""
        return evolve(self, plan=evolve(self.plan, task=with_objects(self.plan.task, objects)))

    def as_planned(self, until: Time) -> Dispatcher:
        """Up to `until`, every step starts as soon as it may, and ends when it is expected to."""
        run, stop = self, self.wait(until).now
        if self.lost:
            raise PopError(f"nothing can go as planned, since it is too late for this: {self.lost}")
        lasting = {action.name for action in self.plan.task.durative_actions}
        points = [Point(step.id) for step in self.pending]
        points += [
            Point(s.id, When.END) for s in self.running + self.pending if s.action in lasting
        ]
        for point in sorted(points, key=self._network.time):
            if (time := self._network.time(point)) <= stop:
                run = (run.end if point.when is When.END else run.start)(point.step, time)
        return run.wait(stop)

    def _find(self, step: StepRef, fits: Callable[[int], bool], otherwise: str) -> Step:
        """A name that several steps have means the first of them that fits."""
        own = self.plan.step(step)
        if own.id in (START, FINISH):
            raise PopError(f"{self.plan.name(own)} is not a step that can be run")
        if fits(own.id):
            return own
        if isinstance(step, str) and "#" not in step:
            for twin in self.plan.steps:
                if (twin.action, twin.args) == (own.action, own.args) and fits(twin.id):
                    return twin
        raise PopError(f"{self.plan.name(own)} {otherwise}")

    def _running(self, step: StepRef) -> Step:
        why = "is not running: its start is not reported, or its end is already"
        return self._find(step, self.expected.__contains__, why)

    def _after(self, step: Step, when: When, duration: Number) -> Dispatcher:
        change = self._change(step, when, duration)
        return evolve(self, state=change.after(self.state), spent=self.spent + change.cost)

    def _change(self, step: Step, when: When, duration: Number) -> Change:
        task = self.plan.task
        action, binding = bind(task, (step.action, step.args))
        if not isinstance(action, Action):
            action = action.end if when is When.END else action.start
        try:
            world = World(task, self.state.atoms, self.state.values)
            return happen(world, action, binding, duration)
        except NotApplicableError as error:
            advice = "report what has changed first" + ", or abort it" * (when is When.END)
            what = f"{self.plan.name(step)} cannot have {when}ed at {time_text(self.now)}"
            raise PopError(f"{what}: {error}; {advice}") from None

    @property
    def pending(self) -> tuple[Step, ...]:
        return tuple(step for step in self.plan.steps if step.id not in self.starts)

    @property
    def running(self) -> tuple[Step, ...]:
        return tuple(step for step in self.plan.steps if step.id in self.expected)

    @property
    def done(self) -> tuple[Step, ...]:
        return tuple(step for step in self.plan.steps if step.id in self.ends)

    @cached_property
    def windows(self) -> Mapping[Step, Window]:
        """For each step yet to start, if the running ones end as expected. Empty once `lost`."""
        if self.lost:
            return {}
        earliest, latest = self._network.earliest, self._network.latest_starts()
        return {step: Window(earliest[step.id], latest.get(step.id)) for step in self.pending}

    @property
    def ready(self) -> tuple[Step, ...]:
        """The steps that may start now: any of them, or all together.

        None may while the plan is in `trouble`, since it could spoil the repair.
        """
        return () if self.trouble else self._able

    @cached_property
    def _able(self) -> tuple[Step, ...]:
        task, starts = self.plan.task, {}
        for step in self._due:
            with suppress(PopError):
                starts[step] = self._change(step, When.START, self._planned.durations[step.id])
        # An over-all condition is read after the starts, since one of those may give it.
        atoms, values = set(self.state.atoms), dict(self.state.values)
        for change in starts.values():
            atoms.difference_update(change.deleted)
            atoms.update(change.added)
            for fluent, value in change.values.items():  # increases add up
                old = self.state.values.get(fluent, 0)
                values[fluent] = values.get(fluent, 0) + value - old
        world = World(task, atoms, values)

        def can_go_on(step: Step) -> bool:
            action, binding = bind(task, (step.action, step.args))
            if isinstance(action, Action) or not self._planned.durations[step.id]:
                return True
            return world.holds(action.invariant, binding)

        return tuple(filter(can_go_on, starts))

    @property
    def blocked(self) -> tuple[Step, ...]:
        """The steps whose time has come, but whose condition is false."""
        able = set(self._able)
        return tuple(step for step in self._due if step not in able)

    @cached_property
    def _due(self) -> tuple[Step, ...]:
        """An end that is expected has still to be reported, so what follows it must wait."""
        later: dict[Point, list[Point]] = {}
        for each in self._network.constraints:
            if each.min is not None and each.min >= 0:
                later.setdefault(each.first, []).append(each.second)
        waiting = [Point(step, When.END) for step in self.expected]
        for point in waiting:  # which grows
            waiting += later.pop(point, ())
        behind = set(waiting)
        now = (step for step, window in self.windows.items() if window.earliest <= self.now)
        return tuple(step for step in now if Point(step.id) not in behind)

    @cached_property
    def broken(self) -> tuple[TimedLink, ...]:
        """The links that are under way, and whose literal is false."""

        def active(link: TimedLink) -> bool:
            given = self._is_past(link.producer) and (link.time or 0) <= self.now
            needed_until = Point(link.consumer, When.START if link.when is When.START else When.END)
            return given and not self._is_past(needed_until)

        task = self.plan.task
        links = filter(active, self._planned.links)
        return tuple(link for link in links if not holds(task, link.literal, self.state))

    @cached_property
    def lost(self) -> str | None:
        """The deadline or ordering that no schedule can meet any more, in words."""
        try:
            _ = self._network.earliest
        except InconsistentError as error:
            own = [c for c in error.constraints if c.cause is not Cause.GIVEN or c.first != ORIGIN]
            final = [c for c in own if c.max is not None or c.second.step in self.starts]
            latest = [c for c in error.constraints if c.max is not None]
            return describe(self.plan, (final or own or latest or error.constraints)[0])
        return None

    @cached_property
    def trouble(self) -> str | None:
        """Why the rest of the plan will not reach the goal, if all goes as expected from now."""
        if self.lost:
            return f"it is too late for this: {self.lost}"
        return self._rest.failure and self._rest.failure.message

    @cached_property
    def _rest(self) -> Simulation:
        task, resumed = task_from_here(self.plan.task, self.state, self.now, self.under_way)
        steps = sorted((resumed | self.ahead).items(), key=lambda pair: pair[1].start)
        names = [self.plan.name(step) for step, _ in steps]
        return simulate(task, [call for _, call in steps], names=names, clock=self.now)

    @property
    def cost(self) -> Number | None:
        """The metric's value at the end, if the rest goes as expected; None in `trouble`."""
        if self.trouble:
            return None
        costs = self.spent + sum(change.cost for change in self._rest.changes)
        values = self._rest.last_state.values
        return self.plan.task.plan_value(costs, self._network.makespan, values)

    @property
    def reaches_goal(self) -> bool:
        return self.trouble is None

    @property
    def finished(self) -> bool:
        """Whether every step is done, and the goal holds and will last."""
        return len(self.ends) == len(self.plan.steps) and self.reaches_goal

    @property
    def ahead(self) -> dict[int, TimedCall]:
        """The pending steps by id, each at its earliest, counted from now."""
        starts, lengths = self._network.earliest, self._network.durations
        return {
            s.id: TimedCall(starts[s.id] - self.now, s.action, s.args, lengths[s.id])
            for s in self.pending
        }

    @property
    def under_way(self) -> dict[int, Running]:
        lengths = self._network.durations
        return {
            s.id: Running((s.action, s.args), lengths[s.id], self.starts[s.id] + lengths[s.id])
            for s in self.running
        }

    @property
    def forecast(self) -> PartialPlan:
        """The plan with the times reported so far, and those now expected: for a Gantt chart."""
        return evolve(self.plan, network=self._network)

    @property
    def _planned(self) -> Network:
        assert self.plan.network
        return self.plan.network

    def _is_past(self, point: Point) -> bool:
        return point == ORIGIN or point.step in (
            self.ends if point.when is When.END else self.starts
        )

    @cached_property
    def _network(self) -> Network:
        ends = {**{s: max(end, self.now) for s, end in self.expected.items()}, **self.ends}
        lengths = {step: end - self.starts[step] for step, end in ends.items()}
        pins = [Constraint(ORIGIN, Point(step), time, time) for step, time in self.starts.items()]
        for step in self.pending:
            release = max(self.now, self.held.get((step.action, step.args), 0))
            pins.append(Constraint(ORIGIN, Point(step.id), release))
        durations = {**self._planned.durations, **lengths}
        return Network(durations, (*self._still_binding(), *pins), self._planned.links)

    def _still_binding(self) -> Iterator[Constraint]:
        """What has been reported is over, so its followers need not be kept apart from it."""
        passed = {time for time, _ in self.plan.task.timed_literals if time <= self.now}
        for each in self._planned.constraints:
            if not self._is_past(each.first):
                yield each
            elif not self._is_past(each.second):
                gap = None if each.min is None else each.min - SEPARATION
                over = gap is not None and (gap in passed if each.first == ORIGIN else gap <= 0)
                yield evolve(each, min=None) if over else each

    def __str__(self) -> str:
        def window(step: Step) -> str:
            earliest, latest = self.windows[step]
            grain = Fraction(1, 10**TIME_PLACES)  # rounded inwards, so that both ends can be kept
            limits = [f"from {time_text(earliest + -earliest % grain)}"] * (earliest > self.now)
            limits += [] if latest is None else [f"by {time_text(latest - latest % grain)}"]
            return ", ".join([name(step), *limits])

        name, due = self.plan.name, set(self._due)
        sections = {
            "Running": [
                f"{name(s)}, {'until' if end >= self.now else 'overdue since'} {time_text(end)}"
                for s, end in self.expected.items()
            ],
            "Due, but waiting for a repair" if self.trouble else "May start now": [
                window(step) for step in self._able
            ],
            "Due, but cannot start": [name(step) for step in self.blocked],
            "Later": [window(step) for step in self.windows if step not in due],
            "Broken links": [describe(self.plan, link) for link in self.broken],
        }
        lines = ["\n  ".join([f"{title}:", *items]) for title, items in sections.items() if items]
        if self.trouble:
            last = f"The rest of the plan does not work: {self.trouble}."
        elif self.finished:
            last = "The goal is reached."
        else:
            last = f"The rest of the plan reaches the goal at {time_text(self._network.makespan)}."
        return "\n".join([f"Time: {time_text(self.now)}", *lines, last])
