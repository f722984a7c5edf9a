"""A lifted plan between rounds, in which every step is bound, and the rounds that begin at it."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple

from pop.bitset import members
from pop.flexibility.dropping import shorter_plans
from pop.model.formulas import Atom, Number, conjunction
from pop.plans.parts import Step
from pop.pocl.agenda.rounds import Bound, Round, Taste
from pop.pocl.lifted.goals import Fact, LiftedGoals
from pop.pocl.lifted.linking import linked, reduced, retracted, settled
from pop.pocl.lifted.node import LiftedNode
from pop.pocl.lifted.outlook import LiftedOutlook, round_for
from pop.pocl.lifted.space import LiftedSpace
from pop.pocl.lifted.start import Start
from pop.search.best import Call, Candidate
from pop.search.run import Run
from pop.simulator import State, simulate


class Workshop:
    """What all milestones of a task share."""

    steps_pay = False

    def __init__(self, space: LiftedSpace, run: Run, random: Random) -> None:
        self.space, self.task, self.budget, self.random = space, run.task, run.budget, random
        self.goals = LiftedGoals(space.model)
        self.static = run.task.initial_atoms.difference(space.start.atoms)

    def milestone(self, node: LiftedNode) -> LiftedMilestone | None:
        """For a plan in which only goals are open."""
        atoms = dict.fromkeys(self.space.start.atoms)
        return LiftedMilestone(self, self.space.root(), [], atoms, is_done=False).after(node)

    def adopt(self, found: Candidate) -> LiftedMilestone | None:
        node = self.space.load(found.plan)
        return None if node is None else self.milestone(node)

    def fact(self, atom: Atom, positive: bool) -> Fact:
        task = self.space.model.task
        return 2 * task.numbers[atom.predicate] + positive, task.row(atom)


class _Done(NamedTuple):
    """A step, and what it changed when it ran."""

    call: Call
    lost: list[Atom]
    won: list[Atom]
    facts: list[Fact]  # the same changes, as the literals that became true
    cost: Number


class LiftedMilestone:
    """Targets are facts, and what is tabu are nodes of the relaxation."""

    def __init__(
        self,
        shop: Workshop,
        node: LiftedNode,
        history: list[_Done],
        atoms: dict[Atom, None],  # those that hold and can change, in an order that hashes spare
        is_done: bool,
    ) -> None:
        self.shop, self._node, self._history, self.atoms = shop, node, history, atoms
        self.size, self.state, self.is_done = len(history), frozenset(atoms), is_done
        self.true = shop.goals.true_in(self.state)

    @cached_property
    def cost(self) -> Number:
        return self.shop.task.plan_value(sum(done.cost for done in self._history), self.size)

    def calls(self) -> list[Call]:
        return [done.call for done in self._history]

    def linked(self, goals: int) -> LiftedNode:
        patterns = self.shop.goals.patterns
        wanted = [patterns[goal] for goal in members(self.true if self.is_done else goals)]
        changes = [done.facts for done in self._history]
        return linked(self.shop.space.start, self._node, changes, wanted, waits=not self.is_done)

    def after(self, node: LiftedNode) -> LiftedMilestone | None:
        return self._of(node, node.order.sequence())

    def only(self, sequence: Sequence[int]) -> LiftedMilestone | None:
        return self._of(self._node, sequence)

    def _of(self, node: LiftedNode, sequence: Sequence[int]) -> LiftedMilestone | None:
        shop, node = self.shop, reduced(node, sequence)
        name_of, domains = shop.space.model.task.name_of, node.store.domains
        same = 0
        for label, old in zip(node.labels[2:], self._node.labels[2:], strict=False):
            if label != old:
                break
            same += 1
        calls = [
            (step.schema.name, tuple(map(name_of, step.pick(domains)[: step.schema.arity])))
            for step in node.steps[2 + same :]
        ]
        atoms, history = self._atoms_before(same + 2), self._history[:same]
        start = State(shop.static.union(atoms), shop.task.values)
        simulation = simulate(shop.task, calls, shop.budget, start=start)
        if simulation.failure and simulation.failure.step < len(calls):
            return None
        for call, change in zip(calls, simulation.changes, strict=True):
            lost = [
                a for a in dict.fromkeys(change.deleted) if a in atoms and a not in change.added
            ]
            won = [
                a for a in dict.fromkeys(change.added) if a not in atoms and a not in shop.static
            ]
            facts = [*(shop.fact(a, False) for a in lost), *(shop.fact(a, True) for a in won)]
            history.append(_Done(call, lost, won, facts, change.cost))
            _apply(atoms, lost, won)
        return LiftedMilestone(shop, node, history, atoms, simulation.failure is None)

    def _atoms_before(self, step: int) -> dict[Atom, None]:
        atoms = self.atoms.copy()
        for done in reversed(self._history[step - 2 :]):
            _apply(atoms, done.won, done.lost)
        return atoms

    def needed(self, goals: int | None) -> Generator[int, None, list[int]]:
        task, literals = self.shop.task, self.shop.goals.literals
        if goals is not None:
            task = task.replace(goal=conjunction(literals[goal] for goal in members(goals)))
        steps = [Step(number, *call) for number, call in enumerate(self.calls(), 2)]
        yield 200 + 60 * self.size + len(task.init)
        *_, steps = steps, *shorter_plans(task, steps, self.shop.budget)
        return [step.id for step in steps]

    def gained(self, first: int) -> list[Fact]:
        return [fact for done in self._history[first - 2 :] for fact in done.facts]

    def avoidable(self, step: int) -> Sequence[int]:
        return self.shop.goals.nodes_of(self._history[step - 2].facts)

    def rivals(self, step: int, random: Random) -> list[int]:
        keys = self.shop.space.model.keys
        groups = [{key for f in done.facts for key in keys[f][1:]} for done in self._history]
        if not groups[step - 2]:
            return []
        group = random.choice(sorted(groups[step - 2]))
        return [other for other, changed in enumerate(groups, 2) if group in changed]

    def start(self, first: int, barred: Sequence[int]) -> Start:
        """What Start and the steps before `first` give."""
        atoms = list(self._atoms_before(first))
        self.shop.random.shuffle(atoms)  # which breaks ties anew
        history = zip(self._node.labels[2:first], self._history, strict=False)
        givers = {fact: label for label, done in history for fact in done.facts}
        return Start(self.shop.space.model, atoms, givers, barred)

    def outlook(self, held: int, tabu: Sequence[int], _taste: Taste, /) -> LiftedOutlook:
        return LiftedOutlook(self, held, tabu)

    def refill(
        self, gone: Sequence[int], first: int, old: LiftedMilestone, _taste: Taste, /
    ) -> Round[LiftedNode] | None:
        missing = members(self.shop.goals.goals & ~self.true)
        bound = sum(done.cost for done in old._history)
        bound -= sum(done.cost for done in self._history[: first - 2])
        return self._among(gone, first, missing, Bound(bound, self.shop.random.random() < 0.5))

    def insert(self, goal: int, first: int) -> Round[LiftedNode] | None:
        return self._among((), first, [goal], None)

    def _among(
        self, gone: Sequence[int], first: int, goals: Sequence[int], bound: Bound | None
    ) -> Round[LiftedNode] | None:
        shop, node = self.shop, self.linked(self.true)
        if gone:
            node = retracted(node, [step for step in range(2, self.size + 2) if step not in gone])
        node = settled(shop.space.model, node, first, self.start(first, ()), guarded=())
        return round_for(shop, node, [shop.goals.targets[goal] for goal in goals], bound=bound)

    def solution(self) -> LiftedNode:
        return self.linked(0)


def _apply(atoms: dict[Atom, None], lost: list[Atom], won: list[Atom]) -> None:
    for atom in lost:
        del atoms[atom]
    atoms.update(dict.fromkeys(won))
