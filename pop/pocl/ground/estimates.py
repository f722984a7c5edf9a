"""The additive heuristic's table: what each fact costs from a state when deletes are ignored."""

from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from math import inf

from pop.bitset import mask_of
from pop.grounding.task import Condition
from pop.heuristics.costs import CostExploration
from pop.heuristics.relaxation import NO_OPERATOR, Relaxation
from pop.memo import Memo
from pop.pocl.ground.node import ALWAYS


class Rules:
    """A relaxation's rules, indexed by fact. Those whose conditions are mutex never fire."""

    def __init__(self, relaxation: Relaxation, mutexes: Sequence[int]) -> None:
        self.needs, self.gives, self.owner = relaxation.pre, relaxation.add, relaxation.owner
        self.mutexes = mutexes
        self.size = relaxation.size  # the facts, and after them a stand-in for each disjunction
        self.steps = [int(owner != NO_OPERATOR) for owner in self.owner]
        self._usable = usable = [
            rule
            for rule, needs in enumerate(self.needs)
            if not (mutexes and len(needs) > 1 and _exclusive(needs, mutexes))
        ]
        self.exploration = CostExploration(relaxation, self.steps, usable)
        self.work = self.exploration.work
        self.adders: list[list[int]] = [[] for _ in range(self.size)]
        for rule in usable:
            for fact in self.gives[rule]:
                if fact not in self.needs[rule]:
                    self.adders[fact].append(rule)

        self.effect: dict[int, int] = {}  # which conditional effect a further rule stands for
        seen: Counter[int] = Counter()
        for rule in range(len(relaxation.ground.operators), len(self.owner)):
            self.effect[rule] = seen[self.owner[rule]]
            seen[self.owner[rule]] += 1

    def weighted(self, costs: Sequence[int]) -> "Rules":
        """The same rules, for estimates in which rule `r` costs `costs[r]` and not one step."""
        rules = copy(self)
        rules.exploration = CostExploration(self.exploration.relaxation, costs, self._usable)
        return rules


def _exclusive(needs: tuple[int, ...], mutexes: Sequence[int]) -> bool:
    facts = [fact for fact in needs if fact < len(mutexes)]
    together = mask_of(facts)
    return any(mutexes[fact] & together for fact in facts)


class Estimates:
    """Costs in steps from `state`, by all rules but the `banned`.

    `ways` has the reachable rules for a fact, cheapest first. `effort` counts the open conditions
    on its cheapest way, itself included. `renewal` is the cost and effort of giving it by a new
    step, even if it holds in the state.
    """

    def __init__(
        self,
        rules: Rules,
        state: int,
        banned: Iterable[int] = (),
        late: Iterable[tuple[int, int]] = (),
    ) -> None:
        self.rules, self._state = rules, state
        self._banned = barred = frozenset(banned)
        cost, via, totals, missing = rules.exploration.explore(state, None, True, barred, late)
        group = rules.exploration.group_of
        self.cost: list[float] = cost

        def ways_to(fact: int) -> list[int]:
            found = [r for r in rules.adders[fact] if not missing[group[r]] and r not in barred]
            return sorted(found, key=lambda rule: totals[group[rule]])

        def supporter(fact: int) -> int:
            best = via[fact]
            found = (r for r in rules.adders[fact] if group[r] == best and r not in barred)
            return -1 if best < 0 else next(found)

        # No closure holds `self`: a search drops hundreds of these, and at once.
        self.rule_cost = rule_cost = Memo[int, float](lambda rule: totals[group[rule]])
        self.supporter = Memo(supporter)
        self.effort = effort = _Efforts(rules, self.supporter)
        self.ways = ways = Memo(ways_to)

        def renewal(fact: int) -> tuple[float, float]:
            if not ways[fact]:
                return inf, inf
            rule = ways[fact][0]
            return rule_cost[rule], 1 + sum([effort[need] for need in rules.needs[rule]])

        self.renewal = Memo(renewal)

    def achievers(self, fact: int) -> list[tuple[int, int]]:
        """The operator and the effect of each way to give a fact, cheapest first."""
        owner, effect = self.rules.owner, self.rules.effect
        return [(owner[rule], effect.get(rule, ALWAYS)) for rule in self.ways[fact]]

    def condition_cost(self, condition: Condition) -> float:
        cost: float = sum(self.cost[fact] for fact in condition.facts)
        for ways in condition.disjunctions:
            cost += min(map(self.condition_cost, ways), default=inf)
        return cost

    def relaxed_plan(self, nodes: Iterable[int]) -> dict[int, int]:
        """The rule for each node on the cheapest way to these."""
        supporter, needs = self.supporter, self.rules.needs
        plan, pending = {}, list(nodes)
        while pending:
            node = pending.pop()
            if node not in plan and (rule := supporter[node]) >= 0:
                plan[node] = rule
                pending += needs[rule]
        return plan

    @cached_property
    def depth(self) -> list[float]:
        """Each fact's cost by the max heuristic."""
        return self.rules.exploration.explore(self._state, None, False, self._banned).values


class _Efforts(dict[int, float]):
    __slots__ = ("_needs", "_supporter")

    def __init__(self, rules: Rules, supporter: Memo[int, int]) -> None:
        self._needs, self._supporter = rules.needs, supporter

    def __missing__(self, fact: int) -> float:
        stack = [fact]  # not by recursion: a cheapest way may be thousands of steps long
        while stack:
            rule = self._supporter[stack[-1]]
            before = self._needs[rule] if rule >= 0 else ()
            if unknown := [need for need in before if need not in self]:
                stack += unknown
            else:
                self[stack.pop()] = 1 + sum([self[need] for need in before])
        return self[fact]
