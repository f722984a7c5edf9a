"""What lies ahead of a lifted milestone: estimates from its state, and subgoals on the way."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING

from pop.bitset import members
from pop.plans.parts import FINISH
from pop.pocl.agenda.rounds import Bound, Round
from pop.pocl.lifted import guidance
from pop.pocl.lifted.estimates import estimates, prices
from pop.pocl.lifted.goals import Fact
from pop.pocl.lifted.linking import settled
from pop.pocl.lifted.node import LiftedNode
from pop.pocl.lifted.refinement import Refinement
from pop.pocl.lifted.steps import Lit
from pop.pocl.loop import Strategy
from pop.pocl.threats import Conflict
from pop.search.frontier import Rank

if TYPE_CHECKING:
    from pop.pocl.lifted.milestone import LiftedMilestone, Workshop

_URGENCIES = (guidance.newest_step, *[guidance.unsupplied_first, guidance.fewest_repairs] * 2)
_REACH = 8  # steps by the additive heuristic, beyond which a round seldom ends
_ROUND_WORK = 25_000
_PLAN_WORK = 150


class LiftedOutlook:
    is_rash = False

    def __init__(self, milestone: LiftedMilestone, held: int, tabu: Sequence[int]) -> None:
        self._milestone, self._held, self._shop = milestone, held, milestone.shop
        self._goals = goals = milestone.shop.goals
        self._start = milestone.start(milestone.size + 2, [*tabu, *goals.barred(held)])
        self.work = 100 + self._shop.space.model.relaxation.size // 5 + 3 * len(milestone.atoms)

    def cost(self, goal: int | None) -> float:
        if goal is None:
            return sum(map(self.cost, members(self._goals.goals & ~self._milestone.true)))
        return self._start.anew(*self._goals.targets[goal])

    def distance(self, aim: Sequence[int]) -> float:
        return sum(map(self.cost, aim)) if aim else self.cost(None)

    def nearby(self, steps: int) -> list[Fact]:
        cost, _, _ = self._start.derivations()
        return [fact for node, fact in self._goals.facts.items() if 0 < cost[node] <= steps]

    def name(self, target: Fact) -> str:
        kind = "goal" if target in self._goals.targets else "subgoal"
        return f"the {kind} {self._goals.literal(target)}"

    def subgoals(self, aim: Sequence[int], blur: float) -> list[Fact]:
        """The nearest goal if it is within reach, and then ever nearer literals on the way."""
        if not aim:
            return []
        random, facts = self._shop.random.random, self._goals.facts
        cost, _, premises = self._start.derivations()
        found = [self._goals.targets[min(aim, key=self.cost)]]
        node = self._goals.nodes.get(found[0])
        far = 0 if node is None else cost[node]
        half = far / 2 if far <= _REACH else _REACH
        while node is not None and premises[node]:
            node = max(premises[node], key=lambda each: cost[each] * (1 + blur * random()))
            if not cost[node]:
                break
            if cost[node] <= half and node in facts:
                found.append(facts[node])
                half = cost[node] / 2
        return found[1:] if far > _REACH * (1 + blur) and len(found) > 1 else found

    def windfalls(self) -> list[Fact]:
        return []

    def round(self, target: Fact | None, thorough: int) -> Round[LiftedNode] | None:
        return round_for(
            self._shop, self._root, None if target is None else [target], more=4 * thorough
        )

    @cached_property
    def _root(self) -> LiftedNode:
        milestone, goals = self._milestone, self._goals
        guarded = {goals.targets[goal] for goal in members(self._held & ~goals.at_risk)}
        node, model = milestone.linked(self._held), self._shop.space.model
        return settled(model, node, milestone.size + 2, self._start, guarded)


def round_for(
    shop: Workshop,
    node: LiftedNode,
    targets: Sequence[Fact] | None,
    more: int = 0,
    bound: Bound | None = None,
) -> Round[LiftedNode] | None:
    """A round for the plan's open conditions and these targets, or else the whole goal.

    The `bound` is on the steps that are not settled.
    """
    space = shop.space
    draft = Refinement(space.model, node)
    try:
        if targets is None:
            draft.open_goal()
        for kind, row in targets or ():
            first = draft.node.store.add(row)
            draft.need(Lit(kind, tuple(range(first, first + len(row)))), FINISH)
        root = draft.finish()
    except Conflict:
        return None
    additive, model = guidance.reuse_ranking(space, 2), space.model
    least = min((model.price(each, each.domains) for each in model.task.schemas), default=0)

    def rank(plan: LiftedNode) -> Rank | None:
        found = additive(plan)
        if found is None or bound is None:
            return found
        steps = ceil(sum(estimates(model, plan)) / 2)  # the estimate may be twice too high
        left = bound.cost - sum(prices(model, plan, plan.order.settled)) - least * steps
        return None if left < 0 or (bound.strict and not left) else found

    select = guidance.selection(space, shop.random.choice(_URGENCIES))
    work = _PLAN_WORK + len(root.links) - root.order.settled * 7 // 8
    strategy = Strategy("", select, rank, batch=3, work=work)
    return Round(space, root, strategy, _ROUND_WORK + more, 500 + 40 * len(root.steps))
