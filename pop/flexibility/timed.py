"""From one schedule to the network of all schedules in which the same things happen.

Snaps that interfere keep their order, and what would break an invariant stays outside its step.
Every schedule that meets the network is therefore valid, whichever happenings it lets coincide.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from attrs import evolve

from pop.flexibility.history import valid_run
from pop.limits import Budget
from pop.model.durative import SEPARATION, TimedCall, time_text
from pop.model.features import Feature
from pop.model.formulas import EQUALS, And, Atom, Fluent, Formula, Literal, Number, Or
from pop.model.numbers import exact
from pop.model.task import Task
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
from pop.plans.parts import FINISH, Ordering, Step
from pop.plans.plan import PartialPlan
from pop.simulator import Simulation, simulate
from pop.simulator.conditions import World
from pop.simulator.happenings import SAME_INSTANT, Happening, Kind, instants
from pop.simulator.steps import Change
from pop.temporal.snaps import ADD, DELETE, READ, Activities, Subject, commute

FEATURES = frozenset(Feature) - {Feature.DERIVED}

_FIRST_ID = 2


def deorder_timed(
    task: Task, steps: Iterable[TimedCall], budget: Budget | None = None
) -> PartialPlan:
    """The plan with the steps of a valid timed one, whose earliest schedule ends no later."""
    task.check_supported("deordering a timed plan", FEATURES)
    durative = {action.name for action in task.durative_actions}
    calls = [call if call.name in durative else call._replace(duration=0) for call in steps]
    calls.sort(key=lambda call: call.start)
    simulation = valid_run(task, calls, budget)
    network = _Explanation(simulation, calls, budget).network()
    if not _ends_by(network, simulation.makespan + SAME_INSTANT):
        network = _as_close_as(network, {n: call.start for n, call in enumerate(calls, _FIRST_ID)})
    order = sorted(network.durations, key=network.earliest.__getitem__)
    return PartialPlan(
        task,
        tuple(Step(n, *calls[n - _FIRST_ID].call) for n in order),
        tuple(Ordering(*pair) for pair in network.precedences()),
        network=network,
    )


def verify_timed(plan: PartialPlan, budget: Budget | None = None) -> str | None:
    """Why some schedule that a timed plan allows fails, or `None`.

    It tries the earliest schedule, and one against each constraint that this needs and the plan
    does not imply.
    """
    assert plan.network
    network = plan.network
    try:
        ids = sorted(network.durations, key=network.earliest.__getitem__)
    except InconsistentError as error:
        return f"{error}: " + "; ".join(describe(plan, each) for each in error.constraints)

    def calls(starts: Mapping[int, Number]) -> list[TimedCall]:
        steps = map(plan.step, ids)
        return [TimedCall(starts[s.id], s.action, s.args, network.durations[s.id]) for s in steps]

    def renamed(point: Point) -> Point:
        return point if point == ORIGIN else Point(ids[point.step - _FIRST_ID], point.when)

    plan.task.check_supported("verifying a timed plan", FEATURES)
    simulation = simulate(plan.task, calls(network.earliest), budget)
    if simulation.failure:
        return f"in the earliest schedule, {simulation.failure}"
    stated = {(c.first, c.second, c.min, c.max) for c in network.constraints}
    for need in _Explanation(simulation, calls(network.earliest), budget).network().constraints:
        first, second = renamed(need.first), renamed(need.second)
        if (first, second, need.min, need.max) in stated:
            continue
        breach = Constraint(first, second, max=None if need.min is None else need.min - SEPARATION)
        if need.max is not None:
            breach = Constraint(first, second, min=need.max + SEPARATION)
        with suppress(InconsistentError):
            starts = evolve(network, constraints=(*network.constraints, breach)).earliest
            if failure := simulate(plan.task, calls(starts), budget).failure:
                moved = [s for s in ids if starts[s] != network.earliest[s]]
                when = ", ".join(f"{plan.name(s)} at {time_text(starts[s])}" for s in moved[:3])
                return f"in a schedule that starts {when}: {failure}"
    return None


def _ends_by(network: Network, time: Number) -> bool:
    try:
        return network.makespan <= time
    except InconsistentError:
        return False


def _as_close_as(network: Network, starts: Mapping[int, Number]) -> Network:
    """Other planners round their times, and leave less than our separation. Allow what they did."""

    def widened(bound: Constraint) -> Constraint:
        gap = network.time(bound.second, starts) - network.time(bound.first, starts)
        low = None if bound.min is None else min(bound.min, gap)
        return evolve(bound, min=low, max=None if bound.max is None else max(bound.max, gap))

    return evolve(network, constraints=tuple(map(widened, network.constraints)))


class _Event(NamedTuple):
    """A point of a step, or a timed literal, which is `ORIGIN` with its `time`."""

    point: Point
    time: Number | None = None
    instant: int = -1


class _Use(NamedTuple):
    event: _Event
    use: int
    group: int  # uses that commute and follow each other share one
    true: bool  # whether an atom held just before
    makes: bool | None  # the truth that the event gave it


class _Explanation:
    """Goes through a valid plan's happenings, and notes their links and constraints."""

    def __init__(self, run: Simulation, calls: list[TimedCall], budget: Budget | None) -> None:
        self._task = task = run.task
        self._calls, self._activities = calls, Activities(task)
        self._atoms, self._values = set(run.start.atoms), dict(run.start.values)
        self._world = World(task, self._atoms, self._values, budget)
        self._givers: dict[Atom, _Event] = {}  # what gave each atom the truth that it has
        self._groups: defaultdict[Subject, list[list[_Use]]] = defaultdict(lambda: [[]])
        self._writes: defaultdict[Subject, list[_Use]] = defaultdict(list)
        self._events: dict[Point, _Event] = {}
        self._links: dict[TimedLink, None] = {}
        self._constraints: dict[tuple[Point, Point, bool], Constraint] = {}
        changes = dict(zip(run.happenings, run.changes, strict=True))
        for number, instant in enumerate(instants(task, calls)):
            if budget:
                budget.check()
            self._pass([(self._event(each, number), each, changes[each]) for each in instant])
        self._link(task.expand(task.goal), _Event(Point(FINISH)), When.START, None)
        for step, call in enumerate(calls, _FIRST_ID):
            self._protect(step, call)

    def network(self) -> Network:
        durations = {n: call.duration for n, call in enumerate(self._calls, _FIRST_ID)}
        return Network(durations, tuple(self._constraints.values()), tuple(self._links))

    def _event(self, happening: Happening, instant: int) -> _Event:
        if happening.kind is Kind.LITERAL:
            return _Event(ORIGIN, happening.time, instant)
        when = When.END if happening.kind is Kind.END else When.START
        point = Point(happening.number + _FIRST_ID, when)
        return self._events.setdefault(point, _Event(point, None, instant))

    def _pass(self, instant: list[tuple[_Event, Happening, Change]]) -> None:
        for event, happening, change in instant:
            uses: Mapping[Subject, int]
            if happening.kind is Kind.LITERAL:
                uses = dict.fromkeys(change.added + change.deleted, ADD if change.added else DELETE)
            else:
                activity = self._activities[self._calls[happening.number].call]
                snap = activity.end if happening.kind is Kind.END else activity.start
                assert snap
                fired = [e for e in snap.instance.effects if self._world.holds(e.condition, {})]
                needs = And((snap.instance.precondition, *(each.condition for each in fired)))
                self._link(needs, event, event.point.when, SEPARATION)
                uses = snap.uses
            made: dict[Subject, bool] = dict.fromkeys(change.deleted, False)
            made |= dict.fromkeys(change.added, True)
            for subject, use in uses.items():
                self._note(subject, event, use, made.get(subject))
        for event, _, change in instant:
            for atom in (*change.deleted, *change.added):
                if (true := atom in change.added) != (atom in self._atoms):
                    self._givers[atom] = event
                    (self._atoms.add if true else self._atoms.remove)(atom)
            self._values.update(change.values)
            self._world.changed((*change.deleted, *change.added))
        for event, happening, _ in instant:
            if (
                happening.kind is Kind.START
                and self._calls[happening.number].duration >= SAME_INSTANT
            ):
                invariant = self._activities[self._calls[happening.number].call].invariant
                self._link(invariant, event, When.ALL, 0)

    def _link(self, condition: Formula, event: _Event, when: When, gap: Number | None) -> None:
        for literal in self._support(condition):
            giver = self._givers.get(literal.atom, _Event(ORIGIN))
            self._links[TimedLink(giver.point, literal, event.point.step, when, giver.time)] = None
            if gap is not None and literal.atom in self._givers:
                self._order(giver, event, gap, Cause.LINK, literal)

    def _support(self, formula: Formula) -> Iterator[Literal]:
        """Literals that hold now, and that with the numbers make `formula` true."""
        if isinstance(formula, And):
            for part in formula.parts:
                yield from self._support(part)
        elif isinstance(formula, Or):
            true = (part for part in formula.parts if self._world.holds(part, {}))
            yield from self._support(next(true, And(())))
        elif isinstance(formula, Literal) and formula.atom.predicate != EQUALS:
            yield formula

    def _note(self, subject: Subject, event: _Event, use: int, makes: bool | None) -> None:
        """Order a use after the last group of uses that it does not commute with."""
        groups = self._groups[subject]
        if not (groups[-1] and commute(groups[-1][-1].use, use)):
            groups.append([])
        new = _Use(event, use, len(groups), subject in self._atoms, makes)
        for old in reversed(groups[-2]):
            self._order(old.event, event, SEPARATION, *_reason(subject, old, new))
        groups[-1].append(new)
        if use != READ:
            self._writes[subject].append(new)

    def _protect(self, step: int, call: TimedCall) -> None:
        """Keep what could break a step's invariant on the side of it where it is."""
        activity = self._activities[call.call]
        if activity.end is None or call.duration < SAME_INSTANT:
            return
        start, end = self._events[Point(step)], self._events[Point(step, When.END)]
        for literal in activity.held:
            writes = self._writes[literal.atom]
            places = range(bisect_left(writes, end.instant, key=_instant), len(writes))
            undoers = (writes[n] for n in places if writes[n].makes is (not literal.positive))
            for each in _first_group(undoers):
                self._order(end, each, 0, Cause.PROMOTION, literal)
        inside: list[tuple[_Event, Cause, Literal | Fluent]] = []
        for subject in activity.watched:
            why: tuple[Cause, Literal | Fluent] = (
                (Cause.NUMBER, subject)
                if isinstance(subject, Fluent)
                else (Cause.SEPARATION, Literal(subject))
            )
            writes = self._writes[subject]
            low = bisect_right(writes, start.instant, key=_instant)
            high = bisect_left(writes, end.instant, key=_instant)
            inside += [(use.event, *why) for use in writes[low:high]]
            for each in reversed(_first_group(writes[n] for n in reversed(range(low)))):
                self._order(each, start, 0, *why)
            for each in _first_group(writes[n] for n in range(high, len(writes))):
                self._order(end, each, 0, *why)
        previous = start
        for event, cause, what in sorted(inside, key=lambda entry: entry[0].instant):
            self._order(previous, event, 0, cause, what)
            if event.instant == previous.instant:
                self._order(event, previous, 0, cause, what)
            self._order(event, end, 0, cause, what)
            previous = event

    def _order(
        self, first: _Event, second: _Event, gap: Number, cause: Cause, subject: Literal | Fluent
    ) -> None:
        """Of the constraints between two points, the tightest is kept, and of those the first."""
        if first.point.step == second.point.step:
            return
        if second.time is not None:
            key = ORIGIN, first.point, False
            bound = Constraint(*key[:2], None, exact(second.time - gap), cause, subject)
        else:
            key = first.point, second.point, True
            bound = Constraint(*key[:2], exact((first.time or 0) + gap), None, cause, subject)
        if key not in self._constraints or _tightness(bound) > _tightness(self._constraints[key]):
            self._constraints[key] = bound


def _instant(use: _Use) -> int:
    return use.event.instant


def _first_group(uses: Iterable[_Use]) -> list[_Event]:
    _, group = next(groupby(uses, key=lambda use: use.group), (0, iter(())))
    return [use.event for use in group]


def _tightness(bound: Constraint) -> Number:
    return (bound.min or 0) - (bound.max or 0)


def _reason(subject: Subject, old: _Use, new: _Use) -> tuple[Cause, Literal | Fluent]:
    if isinstance(subject, Fluent):
        return Cause.NUMBER, subject
    if new.makes is not None and old.makes is (not new.makes):
        return Cause.DEMOTION, Literal(subject, new.makes)
    if old.use & READ and new.makes is (not old.true):
        return Cause.PROMOTION, Literal(subject, old.true)
    return Cause.SEPARATION, Literal(subject)
