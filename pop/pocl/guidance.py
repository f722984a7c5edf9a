"""The flaw selections and the plan ranking of the portfolio, written on nodes for speed."""

from collections.abc import Callable
from math import inf

from pop.grounding.task import Condition
from pop.pocl.ground import GroundSpace
from pop.pocl.node import Flaw, Node, Open
from pop.search.frontier import Rank


def reuse_ranking(space: GroundSpace, weight: float) -> Callable[[Node], Rank | None]:
    """Steps so far plus the weighted additive heuristic, where a usable producer is free.

    With token counting, a producer is free for only one of the consumers that destroy its fact.
    """
    producers, renewal, tokens = space.producers, space.estimates.renewal, space.inference.tokens

    def condition_cost(node: Node, condition: Condition, step: int) -> float:
        cost: float = sum(renewal[f][0] for f in condition.facts if not producers(node, f, step))
        for ways in condition.disjunctions:
            cost += min((condition_cost(node, way, step) for way in ways), default=inf)
        return cost

    def rank(node: Node) -> Rank | None:
        cost = effort = 0.0
        claimed: dict[int, int] = {}
        profiles = node.steps.profiles
        for fact, step in node.open:
            usable = producers(node, fact, step)
            if usable and tokens and fact in profiles[step].destroys:
                taken = claimed.get(fact, 0)
                usable &= ~taken
                claimed[fact] = taken | usable & -usable
            if usable:
                effort += 1
            else:
                steps, conditions = renewal[fact]
                cost += steps
                effort += conditions
        for ways, step in node.choices:
            cost += condition_cost(node, Condition((), (ways,)), step)
            effort += 1
        if cost == inf:  # sound: where no new step gives a fact, Start is its one producer
            return None
        return len(profiles) + weight * cost, effort

    return rank


Selection = Callable[[Node], Flaw]


def newest_step(space: GroundSpace) -> Selection:
    """Threats, then the newest step's open condition that takes the most work (MW-Loc)."""
    effort = space.estimates.effort

    def select(node: Node) -> Flaw:
        if node.threats:
            return node.threats[-1]
        if not node.open:
            return node.choices[-1]
        return max(node.open, key=lambda flaw: (flaw.step, effort[flaw.fact]))

    return select


def earliest_step(space: GroundSpace) -> Selection:
    """Threats, then the hardest open condition of the step with the fewest steps before it."""
    effort = space.estimates.effort

    def select(node: Node) -> Flaw:
        if node.threats:
            return node.threats[-1]
        if not node.open:
            return node.choices[-1]
        before = node.order.before
        return max(node.open, key=lambda flaw: (-before[flaw.step].bit_count(), effort[flaw.fact]))

    return select


def fewest_repairs(space: GroundSpace) -> Selection:
    """Threats, then the open condition with the fewest repairs (LCFR)."""
    ways, producers = space.estimates.ways, space.producers

    def select(node: Node) -> Flaw:
        def repairs(flaw: Open) -> int:
            return len(ways[flaw.fact]) + producers(node, *flaw).bit_count()

        if node.threats:
            return node.threats[-1]
        if not node.open:
            return node.choices[-1]
        return min(reversed(node.open), key=repairs)

    return select


def unsupplied_first(space: GroundSpace) -> Selection:
    """Threats, then the dearest open condition that needs a new step, then the fewest repairs."""
    renewal, producers = space.estimates.renewal, space.producers
    otherwise = fewest_repairs(space)

    def select(node: Node) -> Flaw:
        if node.threats:
            return node.threats[-1]
        lacking = [flaw for flaw in node.open if not producers(node, *flaw)]
        if not lacking:
            return otherwise(node)
        return max(reversed(lacking), key=lambda flaw: renewal[flaw.fact][0])

    return select
