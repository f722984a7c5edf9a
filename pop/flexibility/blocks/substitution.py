"""Planning a stretch of units anew, after block substitution (Noor and Siddiqui 2024).

The new steps must do without a fact that the old ones took from the rest of the plan, so they use
another resource or another way. The plan may grow neither dearer nor longer than it first was.
"""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from random import Random

from pop.bitset import mask_of, members
from pop.flexibility.blocks.units import Layout, Unit, combined, regrouped
from pop.flexibility.elimination import Elimination
from pop.grounding import ground
from pop.grounding.transitions import Transitions
from pop.heuristics.layers import Layers, fits
from pop.heuristics.relaxation import Relaxation
from pop.limits import Budget
from pop.model.formulas import Number
from pop.model.task import Task
from pop.plans.parts import Step

MOST_STEPS = 30  # that are replaced at once
NODES_PER_STEP = 3


class Substitution:
    """Works on the facts of the ground task, for which it makes units of its own.

    `steps[unit.place - 1]` is a unit's step. New steps are added there, with the ids `fresh`.
    """

    def __init__(self, task: Task, fresh: Iterator[int], budget: Budget) -> None:
        self.steps: list[Step] = []
        self.work, self._fresh = 0, fresh
        self._numbers: list[int] = []  # the operator of each of `steps`
        self._most: tuple[int, Number] = 0, 0  # steps, and cost
        self._ground = grounded = ground(task, budget, prune=False)
        self._moves, relaxation = Transitions(grounded, budget), Relaxation(grounded, budget)
        self._layers = Layers(relaxation) if self._moves.is_strips and fits(relaxation) else None
        self._number = {(each.name, each.args): n for n, each in enumerate(grounded.operators)}
        self._bias = [0.5] * len(relaxation.pre)

    @property
    def is_possible(self) -> bool:
        return self._layers is not None

    def adopted(self, layout: Layout, steps: Sequence[Step]) -> Layout:
        """A recording's layout of these steps, on the facts of the ground task."""
        units = regrouped(layout.units, lambda unit: self._unit(steps[unit.place - 1]))
        self._most = max(self._most[0], len(steps)), max(self._most[1], self._cost(units))
        return Layout(units, members(self._ground.init), self._ground.goal.facts)

    def _unit(self, step: Step) -> Unit:
        self.steps.append(step)
        self._numbers.append(number := self._number[step.action, step.args])
        operator = self._ground.operators[number]
        needs, gives, takes = map(mask_of, (operator.pre, operator.add, operator.delete))
        return Unit(needs, gives, takes, len(self.steps))

    def _cost(self, units: Sequence[Unit]) -> Number:
        cost: Number = self._moves.cost(
            self._numbers[s.place - 1] for u in units for s in u.steps()
        )
        return cost

    def replaced(self, units: list[Unit], start: int, end: int, rng: Random) -> list[Unit] | None:
        """The units with new steps for `units[start:end]`, less any that are then needless."""
        old, rest = units[start:end], [*units[:start], *units[end:]]
        size = sum(unit.size for unit in old)
        if size > MOST_STEPS:
            return None
        self.work += 2 * self._most[0]
        state, needed = self._ground.init, self._moves.goal
        for unit in units[:start]:
            state = state & ~unit.takes | unit.gives
        for unit in reversed(units[end:]):
            needed = needed & ~unit.gives | unit.needs
        touched = 0
        for step in (step for unit in rest for step in unit.steps()):
            touched |= step.gives | step.takes
        shared = members(combined(old)[0] & touched)
        spared = 1 << rng.choice(shared) if shared and rng.random() < 0.8 else 0
        longest = self._most[0] - sum(unit.size for unit in rest)
        dearest = self._most[1] - self._cost(rest)
        path = self._search(
            state & ~spared, needed & ~(spared & state), longest, dearest, size, rng
        )
        if path is None or needed & ~self._moves.states(path, state)[-1]:
            return None
        spare = {self._numbers[s.place - 1]: s for unit in old for s in unit.steps()}
        if len(path) == size and spare.keys() == set(path) and rng.random() < 0.7:
            return None  # the same steps, for which only another order might help
        new = [spare.pop(number) if number in spare else self._new(number) for number in path]
        return self._without_needless([*units[:start], *new, *units[end:]])

    def _new(self, number: int) -> Unit:
        operator = self._ground.operators[number]
        return self._unit(Step(next(self._fresh), operator.name, operator.args))

    def _search(
        self, start: int, goal: int, longest: int, dearest: Number, size: int, rng: Random
    ) -> list[int] | None:
        """Greedy search over the first steps of relaxed plans, for a few nodes."""
        moves, layers, goals = self._moves, self._layers, members(goal)
        assert layers is not None
        seen, tick = {start}, count()
        queue: list[tuple[float, int, int, list[int]]] = [(0, 0, start, [])]
        for _ in range(NODES_PER_STEP * size + 2):
            if not queue:
                break
            *_, state, path = heappop(queue)
            if not goal & ~state:
                return path
            self.work += layers.work + 20
            relaxed = layers.relaxed_plan(state, goals, self._bias)
            if relaxed is None or len(path) + len(relaxed) > longest:
                continue
            for number in dict.fromkeys(rule for rule, _ in relaxed):
                if not path:  # so that ties fall otherwise the next time
                    self._bias[number] = rng.random()
                if not moves.allows(state, number) or moves.cost([*path, number]) > dearest:
                    continue
                if (child := moves.apply(state, number)) not in seen:
                    seen.add(child)
                    rank = len(relaxed) + len(path) / 2 + rng.random() / 2
                    heappush(queue, (rank, next(tick), child, [*path, number]))
        return None

    def _without_needless(self, units: list[Unit]) -> list[Unit]:
        """A step with no work to do would raise flex, and help nobody."""
        steps = [step for unit in units for step in unit.steps()]
        elimination = Elimination(steps, members(self._ground.init), self._ground.goal.facts)
        self.work += sum(elimination.run()) + 3 * len(steps)
        kept = {steps[index] for index in elimination.kept}
        if len(kept) == len(steps):
            return units
        return regrouped(units, lambda step: step if step in kept else None)
