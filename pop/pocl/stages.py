"""Flaw repair in stages: one goal at a time, each after the steps of the stages before it.

The additive heuristic is blind to what a plan's own steps do to the state. Here the steps so far
stand in for Start, so the heuristic is computed anew from the state that they leave, and each
stage is a small flaw-repair search. When a stage fails, a nearer subgoal is tried first; when that
leads nowhere, the latest stages are removed. This search is incomplete and never ends in a proof.
"""

import os
from collections import deque
from collections.abc import Generator
from math import inf
from random import Random
from typing import NamedTuple

from attrs import evolve

from pop.bitset import members
from pop.flexibility import eog
from pop.grounding.states import satisfies, successor
from pop.grounding.task import Condition
from pop.model.formulas import conjunction
from pop.pocl import guidance
from pop.pocl.agenda import Agenda
from pop.pocl.estimates import Estimates
from pop.pocl.ground import GroundSpace
from pop.pocl.loop import Strategy, refine_plans
from pop.pocl.outcome import ENGINE
from pop.search.events import Note
from pop.search.result import Result, Status
from pop.search.run import Run, Search, within

P = dict(work=20000, w=2, sel="newest_step+unsupplied_first+unsupplied_first+fewest_repairs", batch=3, patience=12, debug=0, frac=0.5, fragile=1, loose=0.3, back=1.5, noise=0.2, grow=2, tabu=4, joint=0.25, ptabu=0.7)
P.update(eval(f"dict({os.environ.get('P', '')})"))


class Stage(NamedTuple):
    operators: tuple[int, ...]
    state: int  # after them


def staged_search(space: GroundSpace, run: Run) -> Search:
    stages = yield from _Stages(space, run).search()
    operators = [space.ground.operators[number] for stage in stages for number in stage.operators]
    plan = eog(space.ground.source, [(each.name, each.args) for each in operators], run.budget)
    return Result(Status.SOLVED, ENGINE, plan, strategy="stages")


class _Stages:
    def __init__(self, space: GroundSpace, run: Run) -> None:
        self._space, self._run, self._ground = space, run, space.ground
        self._agenda = Agenda(space, run.budget)
        self._random = Random(run.options.seed)
        self._stages = [Stage((), space.ground.init)]
        self._tabu: deque[int] = deque(maxlen=P["tabu"])  # operators of stages that were removed
        self._setbacks = 0  # since more goals held than ever before

    def search(self) -> Generator[int, None, list[Stage]]:
        stages, most_goals = self._stages, -1
        while not satisfies(stages[-1].state, self._ground.goal):
            self._run.budget.count_node()
            advanced = yield from self._pursue_a_goal()
            goals = self._agenda.kept(stages[-1].state).bit_count()
            if advanced and goals > most_goals:
                most_goals, self._setbacks = goals, 0
            elif not advanced:
                self._setbacks += 1
                count = 1 + int(P["back"] * self._setbacks * self._random.random() ** 2)
                if P["debug"]: print("back", count, len(stages))
                keep = max(1, len(stages) - count)
                if removed := stages[keep:] and stages[keep].operators:
                    self._tabu.append(self._random.choice(removed))
                del stages[keep:]
        return stages

    def _pursue_a_goal(self) -> Generator[int, None, bool]:
        """Add stages until one more goal holds, and say whether that worked."""
        agenda, stages, random = self._agenda, self._stages, self._random
        protect = not self._setbacks or random.random() > P["loose"]
        jointly = self._setbacks and random.random() < P["joint"]
        protect = protect and not jointly
        tabu = list(self._tabu) if self._setbacks and random.random() < P["ptabu"] else []
        goal = None
        for _ in range(P["patience"]):
            state = stages[-1].state
            kept = agenda.kept(state)
            estimates = yield from self._estimates(state, tabu + agenda.undoing(kept if protect else 0))
            loose = estimates
            if (protect or tabu) and estimates.condition_cost(self._ground.goal) == inf:
                loose = yield from self._estimates(state, [])
            if loose.condition_cost(self._ground.goal) == inf:
                if P["debug"]: print("dead")
                return False
            if not (due := agenda.due(state)):
                return (yield from self._add_stage(self._ground.goal, loose))
            if goal is None:
                goal = min(due, key=lambda g: (estimates.cost[g] == inf, P["fragile"] and self._setbacks % 2 == 0 and agenda.fragile >> g & 1, self._blurred(estimates.cost[g]), loose.cost[g]))
            if estimates.cost[goal] == inf:
                protect, estimates = False, loose
            held = members(kept & agenda.at_risk) if protect else []
            target = goal
            if jointly:
                jointly = False
                if (yield from self._add_stage(Condition((*members(kept), goal)), estimates)):
                    return True
            while not (yield from self._add_stage(Condition((*held, target)), estimates)):
                if (target := self._subgoal(target, estimates)) is None:
                    return False
            if any(stage.state == stages[-1].state for stage in stages[:-1]):
                return False
            if stages[-1].state >> goal & 1:
                return True
        return False

    def _estimates(self, state: int, banned: list[int]) -> Generator[int, None, Estimates]:
        rules = self._space.estimates.rules
        yield rules.work
        self._run.budget.check()
        return Estimates(rules, state, banned)

    def _subgoal(self, fact: int, estimates: Estimates) -> int | None:
        """A fact about half way along a cheap way to this one."""
        cost, rules = estimates.cost, estimates.rules
        half = cost[fact] * P["frac"]
        while cost[fact] > half or fact >= len(self._ground.facts):
            rule = min(estimates.ways[fact][:20], key=lambda r: self._blurred(estimates.rule_cost[r]))
            nearer = [need for need in rules.needs[rule] if 0 < cost[need] <= cost[fact] - rules.steps[rule]]
            if not nearer:
                return None
            fact = max(nearer, key=lambda need: self._blurred(cost[need]))
        return fact

    def _blurred(self, cost: float) -> float:
        """Chance breaks ties at first, and has more say after each setback."""
        return cost * (1 + (0.01 + P["noise"] * min(self._setbacks, 10)) * self._random.random())

    def _add_stage(self, goal: Condition, estimates: Estimates) -> Generator[int, None, bool]:
        """Plan for `goal` by flaw repair, with a Start step that stands for the stages so far."""
        state, whole = self._stages[-1].state, self._space
        ground = evolve(self._ground, init=state, goal=goal)
        space = GroundSpace(ground, whole.profiles, estimates, whole.inference)
        select = getattr(guidance, self._random.choice(P["sel"].split("+")))(space)
        strategy = Strategy("stage", select, guidance.reuse_ranking(space, P["w"]), P["batch"])
        work = P["work"] * (1 + self._setbacks * P["grow"] * self._random.random() ** 4)
        node = yield from within(refine_plans(space, space.root(), strategy, self._run), work)
        if P["debug"]: print(self._agenda.kept(state).bit_count(), [(str(ground.facts[f]), estimates.cost[f]) for f in goal.facts], node and [str(ground.operators[node.steps.operators[o]]) for o in node.order.sequence()])
        if node is None:
            return False
        operators = tuple(node.steps.operators[step] for step in node.order.sequence())
        for number in operators:
            state = successor(state, ground.operators[number])
        self._stages.append(Stage(operators, state))
        return True
