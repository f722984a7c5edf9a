"""The additive heuristic's table: what each fact costs from a state when deletes are ignored."""

from collections.abc import Iterable
from functools import cached_property
from heapq import heappop, heappush
from math import inf

from pop.bitset import members
from pop.grounding.task import Condition, GroundTask
from pop.limits import Budget
from pop.pocl.node import ALWAYS
from pop.pocl.tables import Memo


class Rules:
    """The task as rules "these facts give those". Rule `i` is operator `i`, while those last.

    Further rules are conditional effects, and the alternatives of each disjunction, which counts as
    one more fact.
    """

    def __init__(self, ground: GroundTask, budget: Budget) -> None:
        self.needs = [operator.pre for operator in ground.operators]
        self.gives = [operator.add for operator in ground.operators]
        self.steps = [1] * len(self.needs)
        self.source = [(number, ALWAYS) for number in range(len(self.needs))]
        self.fact_count = len(ground.facts)
        self._disjunctions: dict[tuple[Condition, ...], int] = {}
        for number, operator in enumerate(ground.operators):
            if operator.disjunctions or operator.conditional:
                budget.check()
                pre = self.needs[number] = self._flat(Condition(operator.pre, operator.disjunctions))
                for index, effect in enumerate(operator.conditional):
                    needs = tuple(dict.fromkeys(pre + self._flat(effect.condition)))
                    self._add(needs, effect.add, 1, (number, index))
        self.users: list[list[int]] = [[] for _ in range(self.fact_count)]
        self.adders: list[list[int]] = [[] for _ in range(self.fact_count)]
        for rule, needs in enumerate(self.needs):
            if not rule & 1023:
                budget.check()
            for fact in needs:
                self.users[fact].append(rule)
            for fact in self.gives[rule]:
                if fact not in needs:
                    self.adders[fact].append(rule)
        self.sizes = [len(needs) for needs in self.needs]
        self.free = [rule for rule, size in enumerate(self.sizes) if not size]
        self.work = (sum(self.sizes) + sum(map(len, self.gives))) // 10 + self.fact_count

    def _flat(self, condition: Condition) -> tuple[int, ...]:
        for ways in condition.disjunctions:
            if ways not in self._disjunctions:
                self._disjunctions[ways] = fact = self.fact_count
                self.fact_count += 1
                for way in ways:
                    self._add(self._flat(way), (fact,), 0, (-1, ALWAYS))
        either = map(self._disjunctions.__getitem__, condition.disjunctions)
        return tuple(dict.fromkeys((*condition.facts, *either)))

    def _add(
        self, needs: tuple[int, ...], gives: tuple[int, ...], steps: int, source: tuple[int, int]
    ) -> None:
        self.needs.append(needs)
        self.gives.append(gives)
        self.steps.append(steps)
        self.source.append(source)


class Estimates:
    """Costs in steps from `state`, by all rules but the `banned`.

    `effort` counts the open conditions on a fact's cheapest way, itself included. `renewal` is the
    cost and effort of giving a fact by a new step, even if it holds in the state.
    """

    def __init__(self, rules: Rules, state: int, banned: Iterable[int] = ()) -> None:
        self.rules = rules
        self.state = state
        self.cost: list[float] = [inf] * rules.fact_count
        self.supporter = [-1] * rules.fact_count
        self._rule_cost = rules.steps.copy()
        self._missing = rules.sizes.copy()
        for rule in banned:
            self._missing[rule] = -1
        self._explore()
        self.effort = Memo[int, float](self._effort)
        self.renewal = Memo[int, tuple[float, float]](self._renewal)
        self.ways = Memo[int, list[int]](self._ways)

    def _explore(self) -> None:
        cost, supporter, total, missing = self.cost, self.supporter, self._rule_cost, self._missing
        users, gives = self.rules.users, self.rules.gives
        queue: list[tuple[float, int]] = [(0, fact) for fact in members(self.state)]
        for _, fact in queue:
            cost[fact] = 0
        for rule in self.rules.free:
            for given in () if missing[rule] else gives[rule]:
                if total[rule] < cost[given]:
                    cost[given], supporter[given] = total[rule], rule
                    heappush(queue, (total[rule], given))
        self.reached: list[int] = []  # cheapest first
        while queue:
            price, fact = heappop(queue)
            if price > cost[fact]:
                continue
            self.reached.append(fact)
            for rule in users[fact]:
                total[rule] += price  # type: ignore[call-overload]
                missing[rule] = left = missing[rule] - 1
                if not left:
                    offer = total[rule]
                    for given in gives[rule]:
                        if offer < cost[given]:
                            cost[given], supporter[given] = offer, rule
                            heappush(queue, (offer, given))

    def _ways(self, fact: int) -> list[int]:
        """The reachable rules that give a fact, cheapest first."""
        missing = self._missing
        usable = [rule for rule in self.rules.adders[fact] if not missing[rule]]
        return sorted(usable, key=self._rule_cost.__getitem__)

    def achievers(self, fact: int) -> list[tuple[int, int]]:
        """The operator and effect of each of those."""
        return [self.rules.source[rule] for rule in self.ways[fact]]

    def _renewal(self, fact: int) -> tuple[float, float]:
        if not self.ways[fact]:
            return inf, inf
        rule = self.ways[fact][0]
        return self._rule_cost[rule], 1 + sum(self.effort[need] for need in self.rules.needs[rule])

    def _effort(self, fact: int) -> float:
        effort, needs, supporter = self.effort, self.rules.needs, self.supporter
        stack = [fact]  # not by recursion: a cheapest way may be thousands of steps long
        while stack:
            rule = supporter[stack[-1]]
            before = needs[rule] if rule >= 0 else ()
            if unknown := [need for need in before if need not in effort]:
                stack += unknown
            else:
                effort[stack.pop()] = 1 + sum([effort[need] for need in before])
        return effort[fact]

    def condition_cost(self, condition: Condition) -> float:
        either = (min(map(self.condition_cost, ways), default=inf) for ways in condition.disjunctions)
        return sum(self.cost[fact] for fact in condition.facts) + sum(either)

    @cached_property
    def depth(self) -> list[float]:
        """Each fact's cost by the max heuristic."""
        depth = [0 if self.state >> fact & 1 else inf for fact in range(self.rules.fact_count)]
        changed = True
        while changed:
            changed = False
            for fact in self.reached:
                for rule in self.ways[fact]:
                    deepest = max((depth[need] for need in self.rules.needs[rule]), default=0)
                    if deepest + self.rules.steps[rule] < depth[fact]:
                        depth[fact], changed = deepest + self.rules.steps[rule], True
        return depth
