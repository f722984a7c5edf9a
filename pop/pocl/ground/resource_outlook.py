"""What lies ahead of a milestone with numbers, where a step may have to be taken many times."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import TYPE_CHECKING

from pop.plans.parts import RepairKind
from pop.pocl.agenda.rounds import Round, Target, Taste
from pop.pocl.ground import guidance
from pop.pocl.ground.node import ALWAYS, GroundNode, Repair
from pop.pocl.ground.outlook import GroundOutlook
from pop.pocl.ground.round_guidance import UNIT

if TYPE_CHECKING:
    from pop.pocl.ground.milestone import GroundMilestone

_PER_REPEAT = 30
_PLANS = 150  # that a round may make, or by chance a few times as many


class ResourceOutlook(GroundOutlook):
    """A target may also be a helper, which brings a comparison nearer without making it true."""

    is_rash = True

    def __init__(
        self, milestone: GroundMilestone, held: int, tabu: Sequence[int], taste: Taste
    ) -> None:
        super().__init__(milestone, held, tabu, taste)
        assert self._space.resources
        self._subgoals, self._helpers = (
            self._space.resources.subgoals,
            self._space.resources.helpers,
        )
        self.work += self._subgoals.work

    def cost(self, goal: int | None) -> float:
        if goal is None:
            return sum(map(self.cost, self._goal))
        return inf if super().cost(goal) == inf else self._helpers.costs.values[goal]

    def distance(self, aim: Sequence[int]) -> float:
        """A step that uses up what it needs is progress, though the next then seems further."""
        tests = [goal for goal in aim if goal in self._subgoals.side_of]
        times = sum(max([1, *(h.times for h in self._helpers.for_test(t)[:1])]) for t in tests)
        return sum(map(self.cost, aim)) + _PER_REPEAT * times if aim else self.cost(None)

    def name(self, target: Target) -> str:
        if isinstance(target, Repair):
            return f"the helper {self._space.ground.operators[target.target]}"
        return super().name(target)

    def subgoals(self, aim: Sequence[int], blur: float) -> list[Target]:
        """The nearest goal, and then facts and helpers ever further down the way to it."""
        cost, via, _, _ = self._helpers.costs
        random, facts = self._random.random, len(self._space.ground.facts)
        found: list[Target] = []
        lacking, choose = [node for node in aim or self._goal if 0 < cost[node] < inf], min
        while lacking:
            node = choose(lacking, key=lambda each: cost[each] * (1 + blur * random()))
            found += [node] * (node < facts)
            rule, choose = via[node], max
            if node in self._subgoals.side_of:
                helpers = self._helpers.for_test(node)
                if self._helpers.costs.totals[rule]:  # it takes preparation, so just one step
                    helpers = [each for each in helpers if each.times == 1]
                found += helpers[int(min(2 * blur, 4) * random()) :][:1]
            lacking = [each for each in self._subgoals.pre[rule] if 0 < cost[each] < cost[node]]
        return found if len(found) <= 3 else [*found[:2], found[-1]]

    def windfalls(self) -> list[Target]:
        moves, missing = self._space.moves, self._helpers.costs.missing
        numbers = (number for number in range(len(moves.costs)) if not missing[number])
        paying = (number for number in numbers if moves.price(self._milestone.state, number) < 0)
        return [Repair(RepairKind.NEW_STEP, number) for number in paying]

    def round(self, target: Target | None, thorough: int) -> Round[GroundNode] | None:
        space = self._space
        if isinstance(target, Repair):  # which may undo goals on its way
            plan, later = space.refinement(self._settled(0)), None
            for _ in range(target.times):
                step = plan.add_step(target.target, *([later] if later else []))
                if target.effect != ALWAYS:
                    plan.require(plan.effect(step, target.effect).condition, step)
                later = step
            root = space.finished(plan)
        elif target is None or self._milestone.shop.goals.goals >> target & 1:
            root = self._root_for(target, self._root)
        else:
            root = self._root_for(target, self._settled(self._held & ~space.ground.compared))
        if root is None:
            return None
        strategy = self._random.choice(guidance.shortfall_strategies(space, UNIT))
        far = int(min(self.cost(target), 1000)) if isinstance(target, int) else 0
        allowance = (
            _PLANS * self._random.choice((1, 1, 1, 3)) * (strategy.work + len(root.needs) + far)
        )
        return Round(space, root, strategy, max(thorough, allowance))
