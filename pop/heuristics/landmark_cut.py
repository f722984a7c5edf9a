"""LM-cut (Helmert and Domshlak 2009), bit-parallel and incremental."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Any, NamedTuple

from pop.bitset import members
from pop.grounding.task import Condition, GroundTask
from pop.heuristics.costs import CostExploration
from pop.heuristics.layers import Layers, fits
from pop.heuristics.relaxation import NO_OPERATOR, Relaxation
from pop.limits import Budget
from pop.memo import Memo


class Landmark(NamedTuple):
    """Every plan uses one of these operators, and each has `cost` set aside for this landmark."""

    cost: Any
    operators: int  # a mask of the bits of `Layers`


class LandmarkCut:
    """An admissible estimate: the total cost of landmarks among which operators' costs are split.

    A task too large for `Layers` gets h_max instead.
    """

    def __init__(self, ground: GroundTask, budget: Budget | None = None) -> None:
        self.relaxation = relaxation = Relaxation(ground, budget)
        self.cuts = Cuts(Layers(relaxation)) if fits(relaxation) else None
        self._fallback = None if self.cuts else CostExploration(relaxation, relaxation.cost)

    def __call__(self, state: int, goal: Condition | None = None) -> float:
        """A lower bound on the cost from `state` to `goal`, by default the task's own."""
        nodes = self.relaxation.goal if goal is None else self.relaxation.known_nodes(goal)
        if self._fallback:
            values: list[float] = self._fallback.explore(state, nodes, additive=False)[0]
            return max((values[node] for node in nodes), default=0)
        assert self.cuts
        total: float = sum(landmark.cost for landmark in self.cuts.find(state, nodes))
        return total


class Cuts:
    """Finds landmarks one by one. Conditional effects share the cost of their operator."""

    def __init__(self, layers: Layers) -> None:
        self.layers = layers
        self.work = 0  # rough microseconds so far
        relaxation = layers.relaxation
        by_cost: dict[Any, list[int]] = {}
        self._bits: list[list[int]] = [[] for _ in relaxation.ground.operators]  # of each operator
        for rule, bits in enumerate(layers.bits):
            by_cost.setdefault(relaxation.cost[rule], []).extend(bits)
            if relaxation.owner[rule] != NO_OPERATOR:
                self._bits[relaxation.owner[rule]] += bits
        # One bit that stands for each operator; one past the end if it adds nothing.
        self.bit = [bits[0] if bits else len(layers.rule_at) for bits in self._bits]
        self._by_cost = {cost: layers.mask(bits) for cost, bits in by_cost.items()}
        self._adders = [field << low for low, field in layers.fields]
        self._whole = Memo(self._whole_operators)

    def find(
        self, state: int, goal: Sequence[int], known: Sequence[Landmark] = ()
    ) -> Iterator[Landmark]:
        """Landmarks of `state` beyond the `known` ones. One of infinite cost shows a dead end.

        A state keeps those of its parent's landmarks that lack the operator between them
        (Pommerening and Helmert 2013), which leaves only one or two to find.
        """
        by_cost = self._by_cost.copy()
        for landmark in known:
            _charge(by_cost, landmark)
        facts = members(state)
        while goal:
            self.layers.relaxation.budget.check()
            levels = self._h_max(facts, goal, by_cost)
            dearest = max(goal, key=levels.__getitem__)
            if not levels[dearest]:
                return
            cut = 0 if levels[dearest] == inf else self._cut(dearest, levels, by_cost.get(0, 0))
            cut = self._whole[cut]
            least = min((cost for cost, rules in by_cost.items() if rules & cut), default=inf)
            landmark = Landmark(least, cut)
            yield landmark
            if not cut:
                return
            _charge(by_cost, landmark)

    def _h_max(self, facts: list[int], goal: Sequence[int], by_cost: dict[Any, int]) -> list[Any]:
        """Numbers that order the nodes by h_max, as far as the dearest goal, and are 0 where it is.

        Among equals, a node that free rules lead to ranks lower: cutting before it would merge
        landmarks that could be had apart.
        """
        layers = self.layers
        levels: list[Any] = [inf] * layers.relaxation.size
        for node in facts:
            levels[node] = 0
        classes = [(cost, rules) for cost, rules in by_cost.items() if rules]
        satisfied, waiting, nodes = layers.blank.copy(), list(goal), facts
        due: dict[Any, int] = {}
        time = level = ready = fired = hit = steps = 0
        while True:
            while waiting and levels[waiting[-1]] < inf:
                waiting.pop()
            if not waiting:
                break
            if nodes or not steps:
                new, ready = ready, layers.ready(satisfied, nodes)
                new ^= ready
                for cost, rules in classes:
                    if arriving := new & rules:
                        due[time + cost] = due.get(time + cost, 0) | arriving
            if not due:
                break
            earlier, time = time, min(due)
            if time:
                level += -1 if time == earlier else 2 * len(levels)
            fired |= due.pop(time)
            nodes, hit = layers.reach(fired, hit, levels, level)
            steps += 1
        self.work += layers.work + steps * (2 + len(classes) // 8)
        return levels

    def _cut(self, dearest: int, levels: list[Any], free: int) -> int:
        """The rules that enter the goal zone: the nodes that lead to `dearest` at no cost."""
        layers = self.layers
        pre, rule_at, needs = layers.relaxation.pre, layers.rule_at, layers.needs
        adding, inside = self._adders[dearest], needs[dearest]
        while open_rules := (cut := adding ^ adding & inside) & free:
            node = max(pre[rule_at[open_rules.bit_length() - 1]], key=levels.__getitem__)
            adding |= self._adders[node]
            inside |= needs[node]
            self.work += 1
        return cut

    def _whole_operators(self, cut: int) -> int:
        """A set of bits, with the other bits of the same operators."""
        layers = self.layers
        owner, rule_at = layers.relaxation.owner, layers.rule_at
        self.work += cut.bit_count()
        return layers.mask(bit for one in members(cut) for bit in self._bits[owner[rule_at[one]]])


def _charge(by_cost: dict[Any, int], landmark: Landmark) -> None:
    """Take a landmark's cost off each of its operators."""
    cost, operators = landmark
    for before, moved in [(c, rules & operators) for c, rules in by_cost.items()]:
        if moved:
            by_cost[before] ^= moved
            by_cost[before - cost] = by_cost.get(before - cost, 0) | moved
