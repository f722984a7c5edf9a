"""Partial plans in which each durative action is two snap steps, tied by its duration."""

from functools import cached_property
from typing import Any, NamedTuple

from pop.grounding.task import Condition, Unreachable
from pop.grounding.transitions import Transitions
from pop.limits import Budget
from pop.model.formulas import Literal, Number
from pop.plans.parts import FINISH, START
from pop.pocl.ground.node import GroundNode, Open
from pop.pocl.ground.refinement import Refinement
from pop.pocl.ground.space import GroundSpace
from pop.pocl.temporal.network import FIRST, Networks, timings_of
from pop.temporal.timing import Timetable, Timing


class Schedule(NamedTuple):
    timings: list[Timing]
    times: list[float]


class SnapSpace(GroundSpace):
    """A plan whose network has no schedule is a dead end."""

    def __init__(self, table: Timetable, budget: Budget, *parts: Any, **named: Any) -> None:
        super().__init__(*parts, **named)
        self.table = table
        facts, operators = self.ground.facts, self.ground.operators
        self.numbers = {fact: number for number, fact in enumerate(facts)}
        running = {
            number
            for fact, number in self.numbers.items()
            if isinstance(fact, Literal) and fact.atom.predicate in table.compilation.running
        }
        self.running = {
            start: next(fact for fact in operators[end].pre if fact in running)
            for start, end in table.end_of.items()
        }
        timed = {name: place for place, name in enumerate(table.compilation.timed)}
        found = (number for number, operator in enumerate(operators) if operator.name in timed)
        self._timed = sorted(found, key=lambda number: timed[operators[number].name])
        self._networks = Networks(table, self.running, budget)
        self._latest: tuple[GroundNode, Schedule] | None = None

    def root(self) -> GroundNode:
        """Timed literals are steps from the first, each fixed in time and after the one before."""
        plan, last = self.refinement(super().root()), START
        for number in self._timed:
            step = plan.add_step(number)
            plan.add_link(last, Open(self.ground.operators[number].pre[0], step))
            last = step
        if (root := self.finished(plan)) is None:
            raise Unreachable("the timed literals leave no way to the goal")
        return root

    def refinement(self, parent: GroundNode) -> Refinement:
        plan = _Paired(self.ground, self.profiles, parent)
        plan.space = self
        return plan

    def finished(self, plan: Refinement) -> GroundNode | None:
        node = super().finished(plan)
        if node is None or (node.steps.operators[-1] in self._timed and self._repeats(node)):
            return None
        networks, timings = self._networks, timings_of(self.table, node)
        is_whole, clash = not self.flaws(node), None
        if is_whole and self._has_varying(node):
            clash = next(networks.clashes(node, timings, None), None)
            timings = timings if clash else self._exact_timings(node)
        if (times := networks.earliest(node, timings)) is None:
            return None
        if is_whole and (clash := clash or next(networks.clashes(node, timings, times), None)):
            node = node._replace(further=(clash,))
        self._latest = node, Schedule(timings, times)
        return node

    def schedule(self, node: GroundNode) -> Schedule:
        """The plan's steps, and their earliest times."""
        if self._latest and self._latest[0] is node:
            return self._latest[1]
        timings = timings_of(self.table, node) if self.flaws(node) else self._exact_timings(node)
        times = self._networks.earliest(node, timings)
        assert times is not None
        return Schedule(timings, times)

    def makespan(self, node: GroundNode) -> Number:
        """No refinement of the plan ends sooner."""
        ends = [time + timing.length for timing, time in zip(*self.schedule(node), strict=True)]
        floor = 0 if self._timed else self._networks.least_makespan
        return self.table.ticks.time(max([floor, *ends]))

    def _repeats(self, node: GroundNode) -> bool:
        return node.steps.operators.count(node.steps.operators[-1]) > 1

    def _has_varying(self, node: GroundNode) -> bool:
        return any(self.table.fixed[number] is None for number in node.steps.operators[FIRST:])

    def _exact_timings(self, node: GroundNode) -> list[Timing]:
        """With durations read from the states of a finished plan."""
        timings, state = timings_of(self.table, node), self._moves.init
        for step in node.order.sequence() if self._has_varying(node) else ():
            number = node.steps.operators[step]
            timings[step - FIRST] = self.table.timing(number, self._moves.values(state))
            state = self._moves.apply(state, number)
        return timings

    @cached_property
    def _moves(self) -> Transitions:
        return Transitions(self.table.ground)


class _Paired(Refinement):
    """A start and its end come together, with links between them that guard the invariant."""

    __slots__ = ("space",)
    space: SnapSpace

    def add_step(self, number: int, consumer: int = FINISH) -> int:
        space = self.space
        first = space.table.start_of.get(number, number)
        start = super().add_step(first, consumer)
        if first not in space.running:
            return start
        end = super().add_step(space.table.end_of[first], FINISH if first == number else consumer)
        held = (space.numbers.get(literal) for literal in space.table.activity(first).held)
        facts = (space.running[first], *(fact for fact in held if fact is not None))
        self.require(Condition(facts), end)
        for fact in facts:
            self.add_link(start, Open(fact, end))
        return start if first == number else end
