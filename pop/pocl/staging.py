"""Flaw repair in stages: one goal at a time, each after the steps of the stages before it.

The additive heuristic is blind to what a plan's own steps do to the state. Here the steps so far
stand in for Start, so the heuristic is computed anew from the state that they leave, and each
stage is a small flaw-repair search. When a stage fails, a nearer subgoal is tried first; when that
leads nowhere, the latest stages are removed. This search is incomplete, and never ends in a proof.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from math import inf
from random import Random
from typing import Generic, TypeAlias, TypeVar

from attrs import frozen

from pop.bitset import mask_of, members
from pop.flexibility import eog
from pop.flexibility.elimination import shorter_plans
from pop.limits import Budget
from pop.model.action import Call
from pop.plans.parts import Step
from pop.pocl.outcome import ENGINE
from pop.search.events import Note
from pop.search.result import Result, Status
from pop.search.run import Run, Search, within

S = TypeVar("S")  # a state
E = TypeVar("E")  # the heuristic's estimates from a state
T = TypeVar("T")  # a literal to aim for

_STAGE_WORK = 15_000  # the least that one stage gets
_PATIENCE = 12  # stages spent on one goal
_TABU = 3  # how many things that removed stages did are avoided

_Attempt: TypeAlias = Generator[int, None, bool]  # yields its work, and returns whether it worked


class GoalOrder:
    """Reasonable goal orderings (Koehler and Hoffmann 2000). Goals are numbers, sets are bitsets.

    `spoiled` gives, for each goal, the others that cannot hold while it is achieved. Those wait
    for it, unless it also waits for them.
    """

    def __init__(self, spoiled: Mapping[int, int], budget: Budget) -> None:
        self.goals = mask_of(spoiled)
        self.fragile = 0  # the goals that are better left until late, though they need not be
        earlier = dict.fromkeys(spoiled, 0)
        for goal, others in spoiled.items():
            for other in members(others):
                earlier[other] |= 1 << goal
        for middle, before in earlier.items():
            budget.check()
            for goal, mask in earlier.items() if before else ():
                if mask >> middle & 1:
                    earlier[goal] = mask | before
        self._earlier = {
            goal: mask_of(other for other in members(mask) if not earlier[other] >> goal & 1)
            for goal, mask in earlier.items()
        }

    def due(self, true: int) -> list[int]:
        """The goals that do not hold and have no goal to wait for."""
        return [goal for goal in members(self.goals & ~true) if not self._earlier[goal] & ~true]

    def kept(self, true: int) -> int:
        """The goals that hold and need not be undone for the sake of an earlier one."""
        return mask_of(
            goal for goal in members(self.goals & true) if not self._earlier[goal] & ~true
        )


@frozen
class Stage(Generic[S]):
    calls: Sequence[Call]
    state: S  # after them
    true: int  # has the bit of each goal that holds in that state
    avoidable: Sequence[int] = ()  # what may become tabu, if this stage is removed


class Stages(ABC, Generic[S, E, T]):
    """The first try is greedy. Each setback gives chance more say, so that no try repeats."""

    def __init__(self, run: Run, order: GoalOrder, first: Stage[S]) -> None:
        self.run, self.order, self.stages = run, order, [first]
        self.random = Random(run.options.seed)
        self._tabu: deque[int] = deque(maxlen=_TABU)
        self._setbacks = 0  # since more goals held than ever before

    @abstractmethod
    def is_done(self) -> bool:
        """Whether the task's goal holds after the last stage."""

    @abstractmethod
    def estimates(self, protected: int, tabu: list[int]) -> Generator[int, None, E]:
        """From the last stage's state, without undoing protected goals or doing what is tabu."""

    @abstractmethod
    def cost(self, estimates: E, goal: int | None) -> float:
        """The estimate for one goal, or for the task's whole goal."""

    @abstractmethod
    def target(self, goal: int) -> T: ...

    @abstractmethod
    def subgoal(self, estimates: E, target: T) -> T | None:
        """A literal about half way along a cheap way to the target."""

    @abstractmethod
    def plan(
        self, estimates: E, target: T | None, beside: int, protect: bool
    ) -> Generator[int, None, Stage[S] | None]:
        """Flaw repair for the target and the goals `beside` it, or else for the whole goal.

        Those goals hold already. Unless it is to `protect` them, they may be undone and redone.
        """

    def search(self, name: str) -> Search:
        """Search until the stages reach the goal, and join them into one plan."""
        run, most_goals = self.run, -1
        while not self.is_done():
            run.budget.count_node()
            if not (yield from self._pursue_a_goal()):
                self._remove_stages()
            elif (goals := self.order.kept(self.stages[-1].true).bit_count()) > most_goals:
                most_goals, self._setbacks = goals, 0
        steps = [Step(number, *call) for number, call in enumerate(self.calls(), 2)]
        # A later stage often makes a part of an earlier one needless.
        *_, steps = steps, *shorter_plans(run.task, steps, run.budget)
        plan = eog(run.task, [(step.action, step.args) for step in steps], run.budget)
        return Result(Status.SOLVED, ENGINE, plan, strategy=name)

    def calls(self) -> list[Call]:
        return [call for stage in self.stages for call in stage.calls]

    def blurred(self, cost: float) -> float:
        return cost * (1 + (0.01 + 0.2 * min(self._setbacks, 10)) * self.random.random())

    def _remove_stages(self) -> None:
        self._setbacks += 1
        count = 1 + int(1.5 * self._setbacks * self.random.random() ** 2)
        keep = max(1, len(self.stages) - count)
        if keep < len(self.stages) and self.stages[keep].avoidable:
            self._tabu.append(self.random.choice(self.stages[keep].avoidable))
        del self.stages[keep:]
        if self.run.listener:
            self.run.tell(Note(f"That leads nowhere. Only the first {keep - 1} stages are kept."))

    def _pursue_a_goal(self) -> _Attempt:
        """Add stages until one more goal holds."""
        jointly = self._after_setback(0.25)  # the goals that hold may be undone, and redone
        protect = not (jointly or self._after_setback(0.3))
        tabu = list(self._tabu) if self._after_setback(0.7) else []
        goal = None
        for _ in range(_PATIENCE):
            kept, due = self.order.kept(self.stages[-1].true), self.order.due(self.stages[-1].true)
            estimates = free = yield from self.estimates(kept if protect else 0, tabu)
            if (tabu or (protect and kept)) and (not due or self.cost(estimates, None) == inf):
                free = yield from self.estimates(0, [])
            if self.cost(free, None) == inf:
                return False
            if not due:
                return (yield from self._add_stage(free, None))
            goal = self._next_goal(due, estimates, free) if goal is None else goal
            if self.cost(estimates, goal) == inf:
                protect, estimates = False, free
            if jointly and (yield from self._add_stage(free, self.target(goal), kept, False)):
                return True
            jointly = False
            if not (yield from self._approach(goal, kept if protect else 0, estimates)):
                return False
            if self.stages[-1].true >> goal & 1:
                return True
        return False

    def _next_goal(self, due: list[int], estimates: E, free: E) -> int:
        fragile = 0 if self._setbacks % 2 else self.order.fragile

        def urgency(goal: int) -> tuple[float, ...]:
            cost = self.cost(estimates, goal)
            return cost == inf, fragile >> goal & 1, self.blurred(cost), self.cost(free, goal)

        return min(due, key=urgency)

    def _approach(self, goal: int, held: int, estimates: E) -> _Attempt:
        """Add a stage for the goal, or else for ever nearer subgoals, that reaches a new state."""
        target: T | None = self.target(goal)
        while target is not None:
            if (yield from self._add_stage(estimates, target, held)):
                return all(stage.state != self.stages[-1].state for stage in self.stages[:-1])
            target = self.subgoal(estimates, target)
        return False

    def _add_stage(
        self, estimates: E, target: T | None, beside: int = 0, protect: bool = True
    ) -> _Attempt:
        work = int(_STAGE_WORK * (1 + 2 * self._setbacks * self.random.random() ** 4))
        stage = yield from within(self.plan(estimates, target, beside, protect), work)
        if stage is not None:
            self.stages.append(stage)
        return stage is not None

    def _after_setback(self, chance: float) -> bool:
        return self._setbacks > 0 and self.random.random() < chance
