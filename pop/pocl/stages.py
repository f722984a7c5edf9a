"""Flaw repair in stages: one goal at a time, each after the steps of the stages before it.

The additive heuristic is blind to what a plan's own steps do to the state. Here the steps so far
stand in for Start, so the heuristic is computed anew from the state that they leave, and each
stage is a small flaw-repair search. When a stage fails, a nearer subgoal is tried first; when that
leads nowhere, the latest stages are removed. This search is incomplete, and never ends in a proof.
"""

from collections import deque
from collections.abc import Generator
from math import inf
from random import Random
from typing import NamedTuple, TypeAlias

from attrs import evolve

from pop.bitset import members
from pop.flexibility import eog
from pop.flexibility.elimination import shorter_plans
from pop.grounding.states import satisfies, successor
from pop.grounding.task import Condition, GroundTask
from pop.model.action import Call
from pop.plans.parts import Step
from pop.pocl import guidance
from pop.pocl.agenda import Agenda
from pop.pocl.estimates import Estimates
from pop.pocl.ground import GroundSpace
from pop.pocl.loop import Strategy, refine_plans
from pop.pocl.naming import name_formula
from pop.pocl.outcome import ENGINE
from pop.search.events import Note
from pop.search.result import Result, Status
from pop.search.run import Run, Search, within
from pop.simulator import simulate

_STAGE_WORK = 15_000  # the least that one stage gets
_PATIENCE = 12  # stages spent on one goal
_TABU = 3  # how many operators of removed stages are avoided
_SELECTIONS = (guidance.newest_step, guidance.fewest_repairs, *[guidance.unsupplied_first] * 2)

_Attempt: TypeAlias = Generator[int, None, bool]  # yields its work, and returns whether it worked


class _Stage(NamedTuple):
    operators: tuple[int, ...]
    state: int  # after them


def staged_search(space: GroundSpace, run: Run) -> Search:
    """Search until the stages reach the goal, and join them into one plan."""
    task, calls = space.ground.source, (yield from _Stages(space, run).search())
    steps = [Step(number, *call) for number, call in enumerate(calls, 2)]
    # A later stage often makes a part of an earlier one needless.
    *_, steps = steps, *shorter_plans(task, steps, run.budget)
    plan = eog(task, [(step.action, step.args) for step in steps], run.budget)
    return Result(Status.SOLVED, ENGINE, plan, strategy="stages")


class _Stages:
    """The first try is greedy. Each setback gives chance more say, so that no try repeats."""

    def __init__(self, space: GroundSpace, run: Run) -> None:
        self._space, self._run, self._ground = space, run, space.ground
        self._agenda = Agenda(space, run.budget)
        self._random = Random(run.options.seed)
        self._stages = [_Stage((), space.ground.init)]
        self._tabu: deque[int] = deque(maxlen=_TABU)
        self._setbacks = 0  # since more goals held than ever before

    def search(self) -> Generator[int, None, list[Call]]:
        most_goals = -1
        while not satisfies(self._state, self._ground.goal):
            self._run.budget.count_node()
            if not (yield from self._pursue_a_goal()):
                self._remove_stages()
            elif (goals := self._agenda.kept(self._state).bit_count()) > most_goals:
                most_goals, self._setbacks = goals, 0
        return self._calls()

    @property
    def _state(self) -> int:
        return self._stages[-1].state

    def _calls(self) -> list[Call]:
        operators = self._ground.operators
        return [operators[number][:2] for stage in self._stages for number in stage.operators]

    def _remove_stages(self) -> None:
        self._setbacks += 1
        count = 1 + int(1.5 * self._setbacks * self._random.random() ** 2)
        keep = max(1, len(self._stages) - count)
        if keep < len(self._stages) and self._stages[keep].operators:
            self._tabu.append(self._random.choice(self._stages[keep].operators))
        del self._stages[keep:]
        if self._run.listener:
            self._run.tell(Note(f"That leads nowhere. Only the first {keep - 1} stages are kept."))

    def _pursue_a_goal(self) -> _Attempt:
        """Add stages until one more goal holds."""
        agenda, whole_goal = self._agenda, self._ground.goal
        jointly = self._after_setback(0.25)  # the goals that hold may be undone, and redone
        protect = not (jointly or self._after_setback(0.3))
        tabu = list(self._tabu) if self._after_setback(0.7) else []
        goal = None
        for _ in range(_PATIENCE):
            kept = agenda.kept(self._state)
            banned = tabu + agenda.undoing(kept if protect else 0)
            estimates = free = yield from self._estimates(banned)
            if banned and estimates.condition_cost(whole_goal) == inf:
                free = yield from self._estimates([])
            if free.condition_cost(whole_goal) == inf:
                return False
            if not (due := agenda.due(self._state)):
                return (yield from self._add_stage(whole_goal, free))
            goal = self._next_goal(due, estimates, free) if goal is None else goal
            if estimates.cost[goal] == inf:
                protect, estimates = False, free
            if jointly and (yield from self._add_stage(Condition((*members(kept), goal)), free)):
                return True
            jointly = False
            # Bans cannot stop conditional effects. Links to Finish can.
            held = members(kept & agenda.at_risk) if protect else []
            if not (yield from self._approach(goal, held, estimates)):
                return False
            if self._state >> goal & 1:
                return True
        return False

    def _next_goal(self, due: list[int], estimates: Estimates, free: Estimates) -> int:
        fragile = 0 if self._setbacks % 2 else self._agenda.fragile

        def urgency(goal: int) -> tuple[float, ...]:
            cost = estimates.cost[goal]
            return cost == inf, fragile >> goal & 1, self._blurred(cost), free.cost[goal]

        return min(due, key=urgency)

    def _approach(self, goal: int, held: list[int], estimates: Estimates) -> _Attempt:
        """Add a stage for the goal, or else for ever nearer subgoals, that reaches a new state."""
        target: int | None = goal
        while target is not None:
            if (yield from self._add_stage(Condition((*held, target)), estimates)):
                return all(stage.state != self._state for stage in self._stages[:-1])
            target = self._subgoal(target, estimates)
        return False

    def _subgoal(self, fact: int, estimates: Estimates) -> int | None:
        """A fact about half way along a cheap way to this one."""
        cost, rules, half = estimates.cost, estimates.rules, estimates.cost[fact] / 2
        while cost[fact] > half or fact >= len(self._ground.facts):
            ways = estimates.ways[fact][:20]
            rule = min(ways, key=lambda way: self._blurred(estimates.rule_cost[way]))
            dearest = cost[fact] - rules.steps[rule]
            nearer = [need for need in rules.needs[rule] if 0 < cost[need] <= dearest]
            if not nearer:
                return None
            fact = max(nearer, key=lambda need: self._blurred(cost[need]))
        return fact

    def _add_stage(self, goal: Condition, estimates: Estimates) -> _Attempt:
        """Plan for `goal` by flaw repair, with a Start step that stands for the stages so far."""
        whole, random, state = self._space, self._random, self._state
        space = GroundSpace(self._stage_task(goal), whole.profiles, estimates, whole.inference)
        name = f"stage {len(self._stages)}, in which Start stands for the stages before it"
        select, rank = random.choice(_SELECTIONS)(space), guidance.reuse_ranking(space, 2)
        search = refine_plans(space, space.root(), Strategy(name, select, rank, batch=3), self._run)
        work = int(_STAGE_WORK * (1 + 2 * self._setbacks * random.random() ** 4))
        if (node := (yield from within(search, work))) is None:
            return False
        operators = tuple(node.steps.operators[step] for step in node.order.sequence())
        for number in operators:
            state = successor(state, self._ground.operators[number])
        self._stages.append(_Stage(operators, state))
        return True

    def _stage_task(self, goal: Condition) -> GroundTask:
        task = self._ground.source
        if self._run.listener:  # only a listener sees the stage's plans by name
            atoms = sorted(simulate(task, self._calls()).states[-1].atoms)
            task = evolve(task, init=atoms, goal=name_formula(self._ground, goal))
        return evolve(self._ground, source=task, init=self._state, goal=goal)

    def _estimates(self, banned: list[int]) -> Generator[int, None, Estimates]:
        rules = self._space.estimates.rules
        yield rules.work
        return Estimates(rules, self._state, banned)

    def _after_setback(self, chance: float) -> bool:
        return self._setbacks > 0 and self._random.random() < chance

    def _blurred(self, cost: float) -> float:
        return cost * (1 + (0.01 + 0.2 * min(self._setbacks, 10)) * self._random.random())
