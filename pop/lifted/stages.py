"""Lifted flaw repair in stages: one goal at a time, each after the steps of the stages before it.

The steps so far stand in for Start, so the heuristic is computed anew from the state that they
leave and each stage is a small search. When a stage fails, a nearer subgoal is tried first; when
that leads nowhere, the latest stages are removed. This search never ends in a proof.
"""

import os
from collections.abc import Generator
from itertools import pairwise
from math import inf
from random import Random
from typing import NamedTuple, TypeAlias

from pop.bitset import members
from pop.flexibility import eog
from pop.lifted import guidance
from pop.lifted.agenda import Agenda, Fact
from pop.lifted.naming import Names
from pop.lifted.node import Node, Repair
from pop.lifted.refinement import empty_plan
from pop.lifted.schemas import Goal
from pop.lifted.space import LiftedSpace
from pop.lifted.start import Past, Start
from pop.lifted.steps import Lit
from pop.lifted.store import Conflict
from pop.model.action import Call
from pop.model.formulas import TRUE, Atom, Literal
from pop.plans.parts import FINISH, START, Ordering, RepairKind
from pop.plans.plan import PartialPlan
from pop.pocl.loop import Strategy, refine_plans
from pop.pocl.outcome import ENGINE
from pop.search.result import Result, Status
from pop.search.run import Run, Search, within
from pop.simulator import State, simulate

P = dict(
    work=15000,
    w=2,
    sel="newest_step",
    batch=3,
    patience=12,
    debug=0,
    frac=0.5,
    loose=0.3,
    back=1.5,
    noise=0.2,
    grow=2,
    only="",
    head=40000,
    share=4,
    whole="newest_step",
    ww=2,
)
P.update(eval(f"dict({os.environ.get('LP', '')})"))

_Attempt: TypeAlias = Generator[int, None, bool]


class _Stage(NamedTuple):
    calls: list[Call]
    atoms: list[Atom]  # those that can change and hold after the calls
    state: frozenset[Atom]  # the same, to compare
    past: Past | None  # kept only for a listener


def staged_search(space: LiftedSpace, run: Run) -> Search:
    calls = yield from _Stages(space, run).search()
    return Result(Status.SOLVED, ENGINE, eog(run.task, calls, run.budget), strategy="lifted stages")


class _Stages:
    def __init__(self, space: LiftedSpace, run: Run) -> None:
        self._space, self._model, self._run = space, space.model, run
        self._agenda = Agenda(space.model)
        self._random = Random(run.options.seed)
        atoms = space.start.atoms
        self._static = run.task.initial_atoms.difference(atoms)
        self._stages = [_Stage([], atoms, frozenset(atoms), None)]
        self._setbacks = 0  # since more goals held than ever before
        self._solved = False

    def search(self) -> Generator[int, None, list[Call]]:
        stages, most_goals = self._stages, -1
        while not self._solved:
            self._run.budget.count_node()
            advanced = yield from self._pursue_a_goal()
            goals = self._agenda.kept(self._holding()).bit_count()
            if advanced and goals > most_goals:
                most_goals, self._setbacks = goals, 0
            elif not advanced:
                self._setbacks += 1
                count = 1 + int(P["back"] * self._setbacks * self._random.random() ** 2)
                if P["debug"]:
                    print("back", count, len(stages))
                del stages[max(1, len(stages) - count) :]
        return [call for stage in stages for call in stage.calls]

    def _holding(self) -> int:
        return self._agenda.holding(self._stages[-1].state)

    def _pursue_a_goal(self) -> _Attempt:
        """Add stages until one more goal holds, and say whether that worked."""
        agenda, stages = self._agenda, self._stages
        protect = not self._setbacks or self._random.random() > P["loose"]
        number = None
        for _ in range(P["patience"]):
            holding = self._holding()
            kept, due = agenda.kept(holding), agenda.due(holding)
            missing = [goal for n, goal in enumerate(agenda.goals) if not holding >> n & 1]
            start = loose = yield from self._start(kept if protect and due else 0)
            if any(start.anew(*goal) == inf for goal in missing):
                loose = yield from self._start(0)
                if any(loose.anew(*goal) == inf for goal in missing):
                    if P["debug"]:
                        print("dead")
                    return False
            if not due:
                self._solved = yield from self._add_stage(start, None, 0)
                return self._solved
            if number is None:
                number = min(
                    due,
                    key=lambda n: (
                        self._blurred(start.anew(*agenda.goals[n])),
                        loose.anew(*agenda.goals[n]),
                    ),
                )
            target: Fact | None = agenda.goals[number]
            if start.anew(*agenda.goals[number]) == inf:
                protect, start = False, loose
            while not (yield from self._add_stage(start, target, kept if protect else 0)):
                if (target := self._subgoal(start, target)) is None:
                    return False
            if any(stage.state == stages[-1].state for stage in stages[:-1]):
                return False
            if self._holding() >> number & 1:
                return True
        return False

    def _start(self, kept: int) -> Generator[int, None, Start]:
        stage = self._stages[-1]
        yield 50 + self._model.relaxation.size // 25 + len(stage.atoms) // 2
        atoms = self._random.sample(stage.atoms, len(stage.atoms))  # which breaks ties anew
        return Start(self._model, atoms, stage.past, self._agenda.barred(kept))

    def _subgoal(self, start: Start, fact: Fact) -> Fact | None:
        """An atom about half way along a cheap way to this one."""
        cost, _, premises = start.derivations()
        node = self._agenda.nodes.get(fact)
        if node is None:
            return None
        half = cost[node] * P["frac"]
        while cost[node] > half or node not in self._agenda.facts:
            node = max(premises[node], key=lambda each: self._blurred(cost[each]))
            if not cost[node]:
                return None
        return self._agenda.facts[node]

    def _blurred(self, cost: float) -> float:
        """Chance breaks ties at first, and has more say after each setback."""
        return cost * (1 + (0.01 + P["noise"] * min(self._setbacks, 10)) * self._random.random())

    def _add_stage(self, start: Start, target: Fact | None, kept: int) -> _Attempt:
        """Plan for the target, or without one for the whole goal, and keep some goals true."""
        space = self._space
        try:
            root = self._root(start, target, kept & self._agenda.at_risk)
        except Conflict:
            return False
        select = guidance.selection(
            space, getattr(guidance, self._random.choice(P["sel"].split("+")))
        )
        strategy = Strategy(
            "lifted stage", select, guidance.reuse_ranking(space, P["w"]), P["batch"]
        )
        work = P["work"] * (1 + self._setbacks * P["grow"] * self._random.random() ** 4)
        node = yield from within(refine_plans(space, root, strategy, self._run), int(work))
        if P["debug"]:
            print(
                kept.bit_count(),
                target
                and (
                    self._model.task.predicates[target[0] >> 1],
                    [self._model.task.name_of(b) for b in target[1]],
                    start.anew(*target),
                ),
                node and [str(x) for x in space.export(node).linearize()],
            )
        if node is not None:
            self._stages.append(self._stage(node))
        return node is not None

    def _root(self, start: Start, target: Fact | None, kept: int) -> Node:
        if target is None:
            return empty_plan(self._model, start).finish()
        held = Goal(tuple(self._agenda.patterns[number] for number in members(kept)), (), (), TRUE)
        draft = empty_plan(self._model, start, held)
        for need in draft.node.open:
            draft.apply(need, Repair(RepairKind.EXISTING_STEP, START))
        first = draft.node.store.add(target[1])
        draft.need(Lit(target[0], tuple(range(first, first + len(target[1])))), FINISH)
        return draft.finish()

    def _stage(self, node: Node) -> _Stage:
        last, task, names = self._stages[-1], self._run.task, Names(self._model, node)
        steps = [names.step(step) for step in node.order.sequence()]
        calls = [(step.action, step.args) for step in steps]
        changes = simulate(task, calls, start=State(self._static | last.state, task.values)).changes
        atoms = dict.fromkeys(last.atoms)
        makers = dict(last.past.makers) if last.past else {}
        for step, change in zip(steps, changes, strict=True):
            for atom in change.deleted:
                atoms.pop(atom, None)
            atoms |= {atom: None for atom in change.added if atom not in self._static}
            makers |= {Literal(atom, False): step.id for atom in change.deleted}
            makers |= {Literal(atom): step.id for atom in change.added}
        past = None
        if self._run.listener:
            plan = names.plan()
            sequence = (*(last.past.plan.steps if last.past else ()), *steps)
            orderings = tuple(Ordering(one.id, other.id) for one, other in pairwise(sequence))
            links = tuple(link for link in plan.links if link.consumer != FINISH)
            past = Past(PartialPlan(task, sequence, orderings, links), makers)
        return _Stage(calls, list(atoms), frozenset(atoms), past)
