"""What lies ahead of a ground milestone: estimates from its state, and subgoals within reach."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from pop.bitset import mask_of, members
from pop.grounding.task import Condition
from pop.plans.parts import FINISH, START
from pop.pocl.agenda.rounds import Round, Target, Taste
from pop.pocl.ground import round_guidance
from pop.pocl.ground.estimates import Estimates
from pop.pocl.ground.linking import settled
from pop.pocl.ground.node import GroundNode
from pop.pocl.ground.round_guidance import UNIT
from pop.pocl.order import chain

if TYPE_CHECKING:
    from pop.pocl.ground.milestone import GroundMilestone

_LATEST = (0, 2, 6, UNIT - 1)  # by haste: the cost of a fact that the longest chain gives
_DEEPEST = 100  # steps in a row that one round may add
_WAYS = 12  # the cheapest ways to a fact, among which chance chooses
_PER_CONDITION = 200
_HARM = UNIT // 2  # for each other step that a subgoal's way sets back


class _Way(NamedTuple):
    """The cheapest relaxed plan for a fact, taken as a whole."""

    needs: int  # from the state
    harms: int
    is_smooth: bool  # whether its steps seem to have an order in which they really work


class GroundOutlook:
    is_rash = False

    def __init__(
        self, milestone: GroundMilestone, held: int, tabu: Sequence[int], taste: Taste
    ) -> None:
        shop = milestone.shop
        self._milestone, self._held, self._random = milestone, held, shop.random
        self._rules = shop.rules(taste.thrift)
        self._state = state = milestone.state & shop.space.moves.fact_mask
        self._givers, depths = milestone.supply(milestone.size + 2)
        cheapest = UNIT if self._rules is shop.rules(thrift=False) else UNIT // 4
        latest, deepest = min(_LATEST[taste.haste], cheapest - 1), max(depths)
        late = [
            (fact, -(-latest * depths[step] // deepest))
            for fact, step in self._givers.items()
            if latest and state >> fact & 1
        ]
        self._estimates = Estimates(self._rules, state, [*tabu, *shop.goals.undoing(held)], late)
        self._space = shop.space.after(self._givers, milestone.state, self._estimates)
        self._ways: dict[int, _Way] = {}
        self.work = self._rules.work + milestone.size + 2 * len(self._givers) + 100

    def cost(self, goal: int | None) -> float:
        cost = self._estimates.cost
        return (sum([cost[node] for node in self._goal]) if goal is None else cost[goal]) / UNIT

    def distance(self, aim: Sequence[int]) -> float:
        if len(aim) < 2:
            return self.cost(aim[0] if aim else None)
        return inf if inf in map(self.cost, aim) else len(self._estimates.relaxed_plan(aim))

    def nearby(self, steps: int) -> list[int]:
        cost, most = self._estimates.cost, UNIT * (steps + 1)
        return [
            f for f in range(len(self._space.ground.facts)) if cost[f] < most and self._lacks(f)
        ]

    def name(self, target: int) -> str:
        kind = "goal" if self._milestone.shop.goals.goals >> target & 1 else "subgoal"
        return f"the {kind} {self._space.ground.facts[target]}"

    def subgoals(self, aim: Sequence[int], blur: float) -> list[int]:
        cost, random = self._estimates.cost, self._random.random
        if len(aim) > 1:
            node = self._next_of(aim, blur)
        else:
            lacking = aim or [each for each in self._goal if self._lacks(each)]
            if not lacking:
                return []
            node = min(lacking, key=lambda each: cost[each] * (1 + blur * random()))
        found = self._descent(node, blur)
        return found if len(found) <= 3 else [found[0], found[len(found) // 2], found[-1]]

    def windfalls(self) -> list[Target]:
        return []

    def round(self, target: int | None, thorough: int) -> Round[GroundNode] | None:
        space, milestone, root = self._space, self._milestone, self._root_for(target, self._root)
        if root is None:
            return None
        if thorough or target is None:
            return Round(space, root, round_guidance.thorough(space, root, self._random), thorough)
        rules = self._estimates.relaxed_plan([target]).values()
        conditions = (
            6 + sum([len(self._rules.needs[rule]) + 1 for rule in rules]) + 3 * len(root.further)
        )
        allowance = conditions * (_PER_CONDITION + milestone.size // 2)
        return Round(space, root, round_guidance.direct(space, root), allowance)

    def _root_for(self, target: int | None, start: GroundNode) -> GroundNode | None:
        goal = self._space.ground.goal if target is None else Condition((target,))
        return self._space.taking_up(start, goal)

    @cached_property
    def _root(self) -> GroundNode:
        return self._settled(self._held)

    def _settled(self, held: int) -> GroundNode:
        """The plan with all its steps settled, and with links for the goals that are held."""
        milestone = self._milestone
        shop, end = milestone.shop, milestone.size + 2
        guarded = held & ~shop.goals.at_risk
        if self._space.extensions:
            return settled(milestone.linked(held), end, guarded)
        # Repairs never look at the links among settled steps, so only a listener is given them.
        plan = GroundNode(milestone.steps, chain(end), needs=(0, held, *[0] * milestone.size))
        if shop.run.listener:
            shown = settled(milestone.linked(held), end, guarded)
            plan = plan._replace(aside=shown.aside, protections=shown.protections)
        exposed = members(held & ~guarded & ~self._space.ground.compared)
        return plan._replace(
            links=tuple([(self._givers.get(f, START), f, FINISH) for f in exposed])
        )

    @property
    def _goal(self) -> tuple[int, ...]:
        return self._rules.exploration.relaxation.goal

    def _lacks(self, node: int) -> bool:
        """Whether the node takes a step. A disjunction that holds has a rule, but no step."""
        if node < len(self._space.ground.facts):
            return not self._state >> node & 1
        rule = self._estimates.supporter[node]
        return rule < 0 or any(map(self._lacks, self._rules.needs[rule]))

    def _next_of(self, aim: Sequence[int], blur: float) -> int:
        """A near goal or station, whose way spares what the rest of the work needs of the state."""
        plan, cost, random = (
            self._estimates.relaxed_plan(aim),
            self._estimates.cost,
            self._random.random,
        )
        users = Counter(need for rule in set(plan.values()) for need in self._rules.needs[rule])
        shared = mask_of([fact for fact, count in users.items() if count > 1]) & self._state

        def price(fact: int) -> float:
            spoiled = sum([users[each] - 1 for each in members(self._way(fact).harms & shared)])
            return (cost[fact] + (fact not in aim) + _HARM * min(spoiled, 3)) * (
                1 + blur * random()
            )

        return min([*aim, *self._stations(plan)], key=price)

    def _stations(self, plan: dict[int, int]) -> list[int]:
        """Facts that a later step of another action uses up, as unloading does with a load."""
        rules, operators = self._rules, self._space.ground.operators
        steps = {node: operators[rules.owner[r]] for node, r in plan.items() if rules.steps[r]}
        return [
            fact
            for user in steps.values()
            for fact in user.delete
            if fact in steps and fact in user.pre and steps[fact].name != user.name
        ]

    def _descent(self, node: int, blur: float) -> list[int]:
        """Down the way to a node, the facts that one short round is likely to reach."""
        estimates, rules, random = self._estimates, self._rules, self._random.random
        cost, found, seen = estimates.cost, [], {node}
        while True:
            rule = estimates.supporter[node]
            if blur > 0.05:
                ways = estimates.ways[node][:_WAYS]
                rule = min(ways, key=lambda way: estimates.rule_cost[way] * (1 + blur * random()))
            lacking = [
                n
                for n in rules.needs[rule]
                if self._lacks(n) and n not in seen and cost[n] <= cost[node]
            ]
            ways_to = [self._way(each) for each in lacking]
            is_near = self._joined(rule, 0).is_smooth or (
                len(lacking) == 1 and ways_to[0].is_smooth
            )
            if node < len(self._space.ground.facts) and (is_near or not lacking):
                found.append(node)
            if not lacking:
                return found
            # First what the work for the others will not undo, and the hardest of those.
            keys = [
                (
                    -sum([way.harms >> each & 1 for way in ways_to if way is not own]),
                    cost[each] * (1 + blur * random()),
                )
                for each, own in zip(lacking, ways_to, strict=True)
            ]
            seen.add(node := lacking[keys.index(max(keys))])

    def _way(self, node: int, depth: int = 0) -> _Way:
        if depth > _DEEPEST:
            return _Way(0, 0, is_smooth=False)
        if node not in self._ways:
            self._ways[node] = self._joined(self._estimates.supporter[node], depth)
        return self._ways[node]

    def _joined(self, rule: int, depth: int) -> _Way:
        """A rule with the ways to its conditions. Two that each undo the other's are not smooth."""
        rules, supporter = self._rules, self._estimates.supporter
        own = needs = harms = 0
        is_smooth, parts = True, list[tuple[int, int]]()
        for node in rules.needs[rule]:
            if supporter[node] < 0:
                own |= 1 << node
                continue
            way = self._way(node, depth + 1)
            wants = way.needs | 1 << node
            is_smooth &= way.is_smooth and not any(a & way.harms and b & wants for a, b in parts)
            parts.append((wants, way.harms))
            needs, harms = needs | way.needs, harms | way.harms
        is_smooth &= not own & harms
        if rules.steps[rule]:
            harms |= self._space.profiles[rules.owner[rule]].harms
        return _Way(needs | own, harms, is_smooth)
