"""The temporal network behind a partial plan of snap steps.

It follows from the plan's order: of two ordered steps that interfere, the second waits for the
first. So every repair that orders steps is also a constraint on time, and may leave no schedule.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import inf
from typing import TYPE_CHECKING

from attrs import frozen

from pop.heuristics.costs import CostExploration
from pop.heuristics.relaxation import Relaxation
from pop.limits import Budget
from pop.memo import Memo
from pop.model.formulas import Atom, Literal
from pop.plans import parts
from pop.plans.parts import Danger, Reason, RepairKind
from pop.pocl.ground.extension import FurtherFlaw
from pop.pocl.ground.node import GroundNode, Repair
from pop.pocl.threats import put_before
from pop.temporal.compilation import Part
from pop.temporal.ticks import Ticks
from pop.temporal.timing import UNKNOWN, Timetable, Timing
from pop.temporal.windows import fit

if TYPE_CHECKING:
    from pop.pocl.ground.refinement import Refinement
    from pop.pocl.ground.to_plan import GroundNames

FIRST = 2  # the step that `timings[0]` and `times[0]` are for. A start's end is the next step.


@frozen
class Clash(FurtherFlaw):
    """`step` may not happen from `first` to `last`, which for one instant are the same step."""

    step: int
    first: int
    last: int
    subject: Literal
    kind = "threat"

    def repairs(self, node: GroundNode) -> Sequence[Repair]:
        ways = (
            (RepairKind.PROMOTION, node.order.allows(self.last, self.step)),
            (RepairKind.DEMOTION, node.order.allows(self.step, self.first)),
        )
        return [Repair(kind) for kind, possible in ways if possible]

    def _ordering(self, repair: Repair) -> tuple[int, int]:
        is_promotion = repair.kind is RepairKind.PROMOTION
        return (self.last, self.step) if is_promotion else (self.step, self.first)

    def apply(self, plan: Refinement, repair: Repair) -> None:
        put_before(plan, *self._ordering(repair), Reason.UPDATE, None, self.subject)

    def estimate(self, node: GroundNode) -> float:
        return 0

    def named(self, names: GroundNames) -> parts.Flaw:
        step, first, last = (names.labels[each] for each in (self.step, self.first, self.last))
        return parts.Threat(step, parts.Link(first, self.subject, last), Danger.EXCLUDES)

    def describe(self, names: GroundNames, repair: Repair) -> str:
        return "put {} before {}".format(*map(names.name, self._ordering(repair)))


class Networks:
    """Works out the earliest times of partial plans."""

    def __init__(self, table: Timetable, running: dict[int, int], budget: Budget) -> None:
        self._table = table
        # No step comes sooner than it could if nothing were ever undone.
        relaxation = Relaxation(table.ground, budget)
        delays = [0] * len(relaxation.pre)
        for start, fact in running.items():
            relaxation.add[start] = tuple(f for f in relaxation.add[start] if f != fact)
            relaxation.add.append((fact,))
            relaxation.pre.append(relaxation.pre[start])
            delays.append(table.least_length(start))
        exploration = CostExploration(relaxation, delays)
        values = exploration.explore(table.ground.init, None, additive=False).values
        self._floors = Memo[int, float](
            lambda number: max([0, *(values[node] for node in relaxation.pre[number])])
        )
        self.least_makespan = max([0, *(values[node] for node in relaxation.goal)])

    def earliest(self, node: GroundNode, timings: Sequence[Timing]) -> list[float] | None:
        """The least time of each step, by Bellman and Ford's method; `None` if there is none."""
        ticks = self._table.ticks
        arcs = _arcs(node, timings, ticks)
        stretches = [
            (place + 1, place, -ticks.of(timing.bounds[1]))
            for place, timing in enumerate(timings)
            if timing.part is Part.START and timing.bounds[1] is not None
        ]
        windows = [(n, each.windows) for n, each in enumerate(timings) if each.windows is not None]
        times = [self._floors[timing.number] for timing in timings]
        rounds = 0
        while (rounds := rounds + 1) <= len(stretches) + 2:
            settled = True
            for first, second, gap in arcs:  # in the plan's order, so one pass does for them all
                if times[first] + gap > times[second]:  # noqa: PLR1730 - `max` is slower
                    times[second] = times[first] + gap
            for first, second, gap in stretches:
                if times[first] + gap > times[second]:
                    times[second], settled = times[first] + gap, False
            for place, spans in windows:
                if (time := fit(spans, times[place])) > times[place]:
                    times[place], settled, rounds = time, False, 0
            if inf in times:
                return None
            if settled:
                return times
        return None

    def clashes(
        self, node: GroundNode, timings: Sequence[Timing], times: Sequence[float] | None
    ) -> Iterator[Clash]:
        """Where the steps interfere at these times. Without times, where a duration is in doubt."""
        order, fixed = node.order, self._table.fixed
        waits = [dict(timing.waits) for timing in timings]

        def gap(first: int, second: int) -> tuple[float, int]:
            shared = (m for m in timings[first].marks if m[0] in waits[second])
            return max(((at - waits[second][s], s) for s, at in shared), default=(-inf, -1))

        for one, timing in enumerate(timings):
            for other in range(len(timings)):
                a, b = one + FIRST, other + FIRST
                if times and other not in (one, one + 1) and timing.guards:
                    shut = timing.guards.intersection(waits[other])
                    if shut and times[one] < times[other] < times[one + 1]:
                        yield Clash(b, a, a + 1, self._subject(min(shut)))
                if other <= one or not (order.allows(a, b) and order.allows(b, a)):
                    continue
                (there, slot), (back, _) = gap(one, other), gap(other, one)
                if min(there, back) == -inf:
                    continue
                if times:
                    clash = -back < times[other] - times[one] < there
                else:
                    clash = None in (fixed[timing.number], fixed[timings[other].number])
                if clash:
                    yield Clash(b, a, a, self._subject(slot))

    def _subject(self, slot: int) -> Literal:
        subject, _ = list(self._table.slots)[slot]
        return Literal(subject if isinstance(subject, Atom) else Atom(subject.name, subject.args))


def timings_of(table: Timetable, node: GroundNode) -> list[Timing]:
    """A step whose duration depends on the state may take any time."""
    return [table.fixed[n] or table.timings[n, UNKNOWN] for n in node.steps.operators[FIRST:]]


def _arcs(
    node: GroundNode, timings: Sequence[Timing], ticks: Ticks
) -> list[tuple[int, int, float]]:
    """Two places and the least time from one to the other, in an order that the plan allows."""
    before, arcs = node.order.before, []
    markers: dict[int, list[tuple[int, int, float]]] = {}
    for step in node.order.sequence():
        place, earlier = step - FIRST, before[step]
        timing = timings[place]
        for slot, own in timing.waits:
            for bit, other, offset in markers.get(slot, ()):
                if earlier & bit:
                    arcs.append((other, place, offset - own))
        for slot, offset in timing.marks:
            markers.setdefault(slot, []).append((1 << step, place, offset))
        if timing.part is Part.START:
            arcs.append((place, place + 1, ticks.of(timing.bounds[0])))
    return arcs
