"""A ground plan between rounds, and the rounds that begin at it."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from functools import cached_property, partial
from random import Random
from statistics import median_low
from typing import NamedTuple

from pop.bitset import mask_of, members
from pop.grounding.task import Condition
from pop.model.formulas import Number
from pop.plans.parts import START
from pop.pocl.agenda.rounds import Bound, Round, Taste
from pop.pocl.ground import round_guidance
from pop.pocl.ground.estimates import Estimates, Rules
from pop.pocl.ground.goals import GroundGoals
from pop.pocl.ground.linking import linked, retracted, settled
from pop.pocl.ground.node import GroundNode
from pop.pocl.ground.outlook import GroundOutlook
from pop.pocl.ground.round_guidance import UNIT
from pop.pocl.ground.space import GroundSpace
from pop.pocl.ground.steps import Steps
from pop.pocl.retraction import Remainder
from pop.search.best import Call, Candidate
from pop.search.paths import Paths, holds
from pop.search.run import Run

_REFILL_WORK = 10_000
_MOST_INSERTED = 30  # steps
_MOST_WEIGHT = 1000 * UNIT


class Workshop:
    """The tables that all milestones of a task share."""

    def __init__(self, space: GroundSpace, run: Run, random: Random) -> None:
        self.space, self.run, self.random = space, run, random
        self.goals = GroundGoals(space, run.budget)
        self.paths, self.outlook = Paths(space.moves), GroundOutlook
        self.steps_pay = bool(space.ground.numbers and space.ground.numbers.rebates)
        if space.resources:
            from pop.pocl.ground.resource_outlook import ResourceOutlook
            from pop.search.numeric_paths import NumericPaths

            self.paths, self.outlook = NumericPaths(space.moves), ResourceOutlook

    def milestone(self, node: GroundNode) -> GroundMilestone | None:
        """For a plan in which only goals are open."""
        return self._empty.after(node)

    def adopt(self, found: Candidate) -> GroundMilestone | None:
        """Without the steps that grounding left out, since they cannot matter."""
        path = [self._numbers[call] for call in found.calls if call in self._numbers]
        empty, profiles = self._empty.steps, map(self.space.profiles.__getitem__, path)
        labels = tuple(range(len(path) + 2))
        steps = Steps((*empty.operators, *path), (*empty.profiles, *profiles), labels, len(labels))
        return self._empty.made_of(steps, labels[2:])

    @cached_property
    def _empty(self) -> GroundMilestone:
        return GroundMilestone(self, Steps(), [self.space.moves.init])

    @cached_property
    def _numbers(self) -> dict[Call, int]:
        return {(each.name, each.args): n for n, each in enumerate(self.space.ground.operators)}

    def rules(self, thrift: bool) -> Rules:
        """Rules by which a step costs `UNIT`, or with `thrift` a step of typical cost does."""
        return self._by_cost if thrift and self.space.moves.costs_differ else self._by_steps

    @cached_property
    def typical_cost(self) -> Number:
        cost: Number = median_low([cost for cost in self.space.moves.costs if cost > 0] or [1])
        return cost

    @cached_property
    def _by_steps(self) -> Rules:
        rules = self.space.estimates.rules
        return rules.weighted([UNIT * is_step for is_step in rules.steps])

    @cached_property
    def _by_cost(self) -> Rules:
        rules, costs, typical = (
            self.space.estimates.rules,
            self.space.moves.costs,
            self.typical_cost,
        )
        return rules.weighted(
            [
                is_step
                and min(UNIT // 4 + max(costs[owner], 0) * UNIT * 3 // (4 * typical), _MOST_WEIGHT)
                for is_step, owner in zip(rules.steps, rules.owner, strict=True)
            ]
        )


class Supply(NamedTuple):
    """What some first steps have to offer."""

    givers: dict[int, int]  # for each fact, the last of them to make it true
    depths: list[int]  # for each step, the steps of the longest chain of links that ends with it


class GroundMilestone:
    """Goals and targets are facts, and what is tabu are operators.

    `states[i]` holds just before step `i + 2`.
    """

    def __init__(self, shop: Workshop, steps: Steps, states: list[int]) -> None:
        self.shop, self.steps, self.states = shop, steps, states
        self._supply = Supply({}, [0, 0])  # of as many steps as it was last asked for
        self.path = list(steps.operators[2:])
        self.size, self.state = len(self.path), states[-1]
        self.true = self.state & shop.goals.goals
        self.is_done = shop.space.moves.is_goal(self.state)

    @cached_property
    def cost(self) -> Number:
        space = self.shop.space
        cost: Number = space.ground.base_cost + space.moves.cost(self.path)
        return cost

    def calls(self) -> list[Call]:
        operators = self.shop.space.ground.operators
        return [(operators[number].name, operators[number].args) for number in self.path]

    def linked(self, goals: int) -> GroundNode:
        return linked(self.shop.space, self.steps, self.states, goals)

    def after(self, node: GroundNode) -> GroundMilestone | None:
        return self.made_of(node.steps, node.order.sequence())

    def only(self, sequence: Sequence[int]) -> GroundMilestone | None:
        return self.made_of(self.steps, sequence)

    def made_of(self, steps: Steps, sequence: Sequence[int]) -> GroundMilestone | None:
        space, remainder = self.shop.space, Remainder(sequence)
        steps, moves = steps.only(remainder.steps, space.moves.costs), space.moves
        path = steps.operators[2:]
        pairs = enumerate(zip(path, self.path, strict=False))
        same = next((i for i, (one, other) in pairs if one != other), min(len(path), self.size))
        states = self.states[: same + 1]
        for number in path[same:]:
            if not moves.allows(states[-1], number):
                return None
            states.append(moves.apply(states[-1], number))
        milestone = GroundMilestone(self.shop, steps, states)
        if len(self._supply.depths) <= same + 2:
            milestone._supply = self._supply
        return milestone

    def needed(self, goals: int | None) -> Generator[int, None, list[int]]:
        paths, path = self.shop.paths, self.path
        if goals is None:
            kept = yield from paths.eliminate(path)
        else:
            kept = yield from paths.toward(path, members(goals), partial(holds, goals))
        steps = enumerate(path, 2)
        return [next(step for step, other in steps if other == number) for number in kept]

    def gained(self, first: int) -> list[int]:
        return members(self.state & ~self.states[first - 2] & self.shop.space.moves.fact_mask)

    def avoidable(self, step: int) -> Sequence[int]:
        return [self.path[step - 2]]

    def rivals(self, step: int, random: Random) -> list[int]:
        space = self.shop.space
        operators = [space.ground.operators[number] for number in self.path]
        used_up = [fact for fact in operators[step - 2].delete if fact in operators[step - 2].pre]
        if not used_up:
            return []
        fact = random.choice(used_up)
        group = (space.mutexes[fact] if space.mutexes else 0) | 1 << fact
        return [
            other
            for other, operator in enumerate(operators, 2)
            if group & mask_of(operator.delete) and group & mask_of(operator.add)
        ]

    def supply(self, first: int) -> Supply:
        """That of the steps before `first`."""
        known = self._supply if len(self._supply.depths) <= first else Supply({}, [0, 0])
        givers, depths = known.givers.copy(), known.depths.copy()
        for step in range(len(depths), first):
            profile = self.steps.profiles[step]
            before, after = self.states[step - 2], self.states[step - 1]
            depths.append(1 + max([depths[givers.get(f, START)] for f in profile.opens], default=0))
            for fact in profile.gives:
                if not before >> fact & 1 and after >> fact & 1:
                    givers[fact] = step
        self._supply = Supply(givers, depths)
        return self._supply

    def outlook(self, held: int, tabu: Sequence[int], taste: Taste) -> GroundOutlook:
        return self.shop.outlook(self, held, tabu, taste)

    def refill(
        self, gone: Sequence[int], first: int, old: GroundMilestone, taste: Taste
    ) -> Round[GroundNode] | None:
        random = self.shop.random
        tabu = self.avoidable(random.choice(gone)) if gone and random.random() < 0.3 else ()
        strict = not tabu and random.random() < 0.3  # or else the same steps would come back
        goal = Condition() if self.is_done else self.shop.space.ground.goal
        return self._among(gone, first, goal, Bound(old.steps.cost, strict), tabu, taste)

    def insert(self, goal: int, first: int) -> Round[GroundNode] | None:
        bound = Bound(self.steps.cost + _MOST_INSERTED * self.shop.typical_cost, strict=False)
        return self._among((), first, Condition((goal,)), bound, (), Taste(thrift=True))

    def _among(
        self,
        gone: Sequence[int],
        first: int,
        goal: Condition,
        bound: Bound,
        tabu: Sequence[int],
        taste: Taste,
    ) -> Round[GroundNode] | None:
        shop, end = self.shop, self.size + 2
        whole, node = shop.space, self.linked(self.true)
        if gone:
            node = retracted(whole, node, [step for step in range(2, end) if step not in gone])
        state = self.states[first - 2]
        facts = state & whole.moves.fact_mask
        if shop.random.random() < 0.4:  # estimate as if all that the later steps give held too
            for step in range(first, gone[-1] if gone else end):
                if step not in gone:
                    facts |= mask_of(self.steps.profiles[step].gives)
        estimates = Estimates(shop.rules(taste.thrift), facts, tabu)
        space = whole.after(self.supply(first).givers, state, estimates)
        root = space.taking_up(settled(node, first, guarded=0), goal)
        if root is None:
            return None
        strategy = round_guidance.refilling(space, root, bound, shop.typical_cost, shop.random)
        work = estimates.rules.work
        return Round(space, root, strategy, _REFILL_WORK + 2 * work, work + 25 * self.size)

    def solution(self) -> GroundNode | None:
        node = self.linked(0)
        return None if any(each(node) is None for each in self.shop.space.extensions) else node
