"""The simple temporal network of a timed plan (Dechter, Meiri and Pearl 1991).

It stands for all the schedules that meet its constraints. Durations are fixed, so a schedule is a
time for each step's start. No step starts before time zero.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from attrs import field, frozen

from pop.errors import PopError
from pop.model.formulas import Fluent, Literal, Number
from pop.plans.parts import START

if TYPE_CHECKING:
    from networkx import MultiDiGraph


class When(StrEnum):
    """A part of a step. An instantaneous step has only its start."""

    START = "start"
    ALL = "all"  # the open interval between the two; never a point of the network
    END = "end"


class Point(NamedTuple):
    """The start or the end of a step."""

    step: int
    when: When = When.START


ORIGIN = Point(START)  # time zero


class Cause(StrEnum):
    """Why a constraint is there."""

    LINK = "link"  # the first point gives the subject to the second
    DEMOTION = "demotion"  # the first undoes the subject, which the second gives again
    PROMOTION = "promotion"  # the second undoes the subject, which is needed until the first
    SEPARATION = "separation"  # both touch the subject, so they may not meet at one instant
    NUMBER = "number"  # the subject is a fluent that one changes and the other reads or sets
    GIVEN = "given"  # the plan's author or its executor asked for it


@frozen
class Constraint:
    """The time from `first` to `second` is at least `min` and at most `max`, where they are set.

    What a timed literal asks is a constraint from `ORIGIN`: a release time, or a deadline.
    """

    first: Point
    second: Point
    min: Number | None = None
    max: Number | None = None
    cause: Cause = Cause.GIVEN
    subject: Literal | Fluent | None = None


@frozen
class TimedLink:
    """A causal link: `producer` makes `literal` true for the part `when` of step `consumer`.

    The producer `ORIGIN` is the initial state, or the timed literal of that `time`.
    """

    producer: Point
    literal: Literal
    consumer: int
    when: When = When.START
    time: Number | None = None


class InconsistentError(PopError):
    """No schedule meets a network. `constraints` are some that cannot hold together."""

    def __init__(self, constraints: Iterable[Constraint]) -> None:
        super().__init__("no schedule meets the plan's temporal constraints")
        self.constraints = tuple(constraints)


# From a step: another that starts at least so much later, and the constraint that says so.
_Arcs: TypeAlias = dict[int, list[tuple[int, Number, Constraint | None]]]


@frozen(slots=False)
class Network:
    """Each step's duration by its id, the constraints among the steps, and their causal links."""

    durations: Mapping[int, Number] = field(hash=False)
    constraints: tuple[Constraint, ...] = ()
    links: tuple[TimedLink, ...] = ()

    @cached_property
    def earliest(self) -> Mapping[int, Number]:
        """Each step's earliest start. Together they are the schedule of least makespan."""
        return {step: self._earliest[0][step] for step in self.durations}

    @cached_property
    def makespan(self) -> Number:
        return max((self.earliest[s] + length for s, length in self.durations.items()), default=0)

    @cached_property
    def latest(self) -> Mapping[int, Number]:
        """Each step's latest start that meets every deadline and keeps the makespan."""
        return self.latest_starts(self.makespan)

    def latest_starts(self, horizon: Number | None = None) -> dict[int, Number]:
        """The latest starts that meet every deadline, and end all steps by `horizon` if it is set.

        A step that may wait for ever is left out.
        """
        backward: _Arcs = {step: [] for step in self._arcs}
        for first, arcs in self._arcs.items():
            for second, gap, constraint in arcs:
                backward[second].append((first, gap, constraint))
        floors: dict[int, Number] = {START: 0}
        if horizon is not None:
            floors |= {step: self.durations[step] - horizon for step in reversed([*self.durations])}
        times, _ = _longest_paths(backward, floors)
        return {step: -times[step] for step in self.durations if step in times}

    @cached_property
    def slack(self) -> Mapping[int, Number]:
        """How long each step may be put off without a later end or a missed deadline."""
        return {step: self.latest[step] - start for step, start in self.earliest.items()}

    @cached_property
    def critical_path(self) -> tuple[int, ...]:
        """Steps that each hold up the next, ending with one that ends the plan."""
        times, causes = self._earliest
        path = [s for s, d in self.durations.items() if times[s] + d == self.makespan][:1]
        while path and path[-1] in causes and causes[path[-1]][0] != START:
            path.append(causes[path[-1]][0])
        return tuple(reversed(path))

    def time(self, point: Point, starts: Mapping[int, Number] | None = None) -> Number:
        """When a point happens in a schedule, which is by default the earliest."""
        if point == ORIGIN:
            return 0
        return (self.earliest if starts is None else starts)[point.step] + self._offset(point)

    def broken_by(self, starts: Mapping[int, Number]) -> list[Constraint]:
        """The constraints that a schedule does not meet."""
        times = {**starts, START: 0}
        return [
            constraint
            for first, arcs in self._arcs.items()
            for second, gap, constraint in arcs
            if constraint and times[first] + gap > times[second]
        ]

    def precedences(self) -> Iterator[tuple[int, int]]:
        """Pairs of steps of which a constraint has the first end before the second starts."""
        for first, arcs in self._arcs.items():
            for second in dict.fromkeys(s for s, gap, _ in arcs if self._clears(first, s, gap)):
                yield first, second

    def to_networkx(self) -> MultiDiGraph[Point]:
        """A node for each point, and an edge for each constraint and each duration.

        Nodes carry `earliest` and `latest`; edges carry `min`, `max`, `cause` and `subject`.
        """
        import networkx as nx

        graph: MultiDiGraph[Point] = nx.MultiDiGraph()
        graph.add_node(ORIGIN, earliest=0, latest=0)
        for step, length in self.durations.items():
            ends = Point(step), Point(step, When.END)
            for end in ends:
                graph.add_node(end, earliest=self.time(end), latest=self.time(end, self.latest))
            graph.add_edge(*ends, min=length, max=length, cause="duration", subject=None)
        for c in self.constraints:
            subject = None if c.subject is None else str(c.subject)
            graph.add_edge(
                c.first, c.second, min=c.min, max=c.max, cause=c.cause.value, subject=subject
            )
        return graph

    def _clears(self, first: int, second: int, gap: Number) -> bool:
        return START not in (first, second) and gap > 0 and gap >= self.durations[first]

    def _offset(self, point: Point) -> Number:
        return self.durations.get(point.step, 0) if point.when is When.END else 0

    @cached_property
    def _arcs(self) -> _Arcs:
        arcs: _Arcs = {START: [(step, 0, None) for step in self.durations]}
        arcs |= {step: [] for step in self.durations}
        for each in self.constraints:
            first, second = each.first.step, each.second.step
            for step in (first, second):
                if step not in arcs:
                    raise PopError(f"the plan constrains step {step}, which it does not have")
            shift = self._offset(each.first) - self._offset(each.second)
            if each.min is not None:
                arcs[first].append((second, each.min + shift, each))
            if each.max is not None:
                arcs[second].append((first, -each.max - shift, each))
        return arcs

    @cached_property
    def _earliest(self) -> tuple[dict[int, Number], dict[int, tuple[int, Constraint | None]]]:
        return _longest_paths(self._arcs, dict.fromkeys(self._arcs, 0))


def _longest_paths(
    arcs: _Arcs, floors: Mapping[int, Number]
) -> tuple[dict[int, Number], dict[int, tuple[int, Constraint | None]]]:
    """The least times above `floors`, and the arc that sets each, by Bellman and Ford's method."""
    times, hops = dict(floors), dict.fromkeys(floors, 0)
    causes: dict[int, tuple[int, Constraint | None]] = {}
    queue, waiting = deque(floors), set(floors)
    while queue:
        waiting.remove(first := queue.popleft())
        for second, gap, constraint in arcs[first]:
            time = times[first] + gap
            if second in times and time <= times[second]:
                continue
            times[second], hops[second], causes[second] = time, hops[first] + 1, (first, constraint)
            if second == START or hops[second] > len(arcs):
                raise InconsistentError(_cycle(causes, second))
            if second not in waiting:
                waiting.add(second)
                queue.append(second)
    return times, causes


def _cycle(causes: Mapping[int, tuple[int, Constraint | None]], step: int) -> list[Constraint]:
    """The constraints that push `step` later than itself, or past a deadline."""
    walk: list[int] = []
    while step in causes and step not in walk:
        walk.append(step)
        step = causes[step][0]
    loop = walk[walk.index(step) :] if step in walk else walk
    return [constraint for each in reversed(loop) if (constraint := causes[each][1])]
