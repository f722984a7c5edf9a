"""The flaw selections and the plan ranking of the portfolio, written on nodes for speed."""

from collections.abc import Callable
from math import inf

from pop.grounding.task import Condition
from pop.pocl.ground.node import Flaw, GroundNode, Open
from pop.pocl.ground.space import GroundSpace
from pop.pocl.loop import Strategy
from pop.search.frontier import Rank


def reuse_ranking(
    space: GroundSpace, weight: float, unit: int = 1
) -> Callable[[GroundNode], Rank | None]:
    """Steps so far plus the weighted estimate. A step costs `unit` in the space's estimates."""
    remaining = reuse_estimate(space, unit)

    def rank(node: GroundNode) -> Rank | None:
        steps, effort = remaining(node)
        # Sound: where no new step gives a fact, Start is its one producer.
        return None if steps == inf else (len(node.needs) + weight * steps, effort)

    return rank


def reuse_estimate(
    space: GroundSpace, unit: int, share: bool = False
) -> Callable[[GroundNode], tuple[float, float]]:
    """Steps and effort by the additive heuristic, where a usable producer is free.

    With token counting, a producer is free for only one of the consumers that destroy its fact.
    The other consumers of a fact may `share` a new one.
    """
    producers, renewal, tokens = space.producers, space.estimates.renewal, space.inference.tokens

    def remaining(node: GroundNode) -> tuple[float, float]:
        cost = effort = 0.0
        claimed: dict[int, int] = {}
        profiles, counted = node.steps.profiles, set()
        for fact, step in node.open:
            usable, destroys = producers(node, fact, step), fact in profiles[step].destroys
            if usable and tokens and destroys:
                taken = claimed.get(fact, 0)
                usable &= ~taken
                claimed[fact] = taken | usable & -usable
            if usable:
                effort += 1
            elif destroys or not (share and fact in counted):
                counted.add(fact)
                steps, conditions = renewal[fact]
                cost += steps
                effort += conditions
        for ways, step in node.choices:
            cost += _condition_cost(space, node, Condition((), (ways,)), step)
            effort += 1
        for flaw in node.further:
            cost += unit * flaw.estimate(node)
            effort += 1
        return cost / unit, effort

    return remaining


def _condition_cost(space: GroundSpace, node: GroundNode, condition: Condition, step: int) -> float:
    lacking = (fact for fact in condition.facts if not space.producers(node, fact, step))
    cost: float = sum(space.estimates.renewal[fact][0] for fact in lacking)
    for ways in condition.disjunctions:
        cost += min((_condition_cost(space, node, way, step) for way in ways), default=inf)
    return cost


Selection = Callable[[GroundNode], Flaw]


def _threats_first(among_open: Callable[[GroundNode], Open]) -> Selection:
    """The newest threat, else the given choice of open condition, else the newest other flaw."""

    def select(node: GroundNode) -> Flaw:
        if node.threats:
            return node.threats[-1]
        if node.open:
            return among_open(node)
        return node.choices[-1] if node.choices else node.further[-1]

    return select


def newest_step(space: GroundSpace) -> Selection:
    """The newest step's open condition that takes the most work, as in MW-Loc."""
    effort = space.estimates.effort
    return _threats_first(lambda node: max(node.open, key=lambda o: (o.step, effort[o.fact])))


def earliest_step(space: GroundSpace) -> Selection:
    """The hardest open condition of the step with the fewest steps before it."""
    effort = space.estimates.effort

    def earliest(node: GroundNode) -> Open:
        before = node.order.before
        return max(node.open, key=lambda flaw: (-before[flaw.step].bit_count(), effort[flaw.fact]))

    return _threats_first(earliest)


def shortfall_strategies(space: GroundSpace, unit: int = 1) -> list[Strategy[GroundNode, Flaw]]:
    """For plans with numbers. Both take open conditions in the order of their steps."""
    earliest = earliest_step(space)

    def in_order(node: GroundNode) -> Flaw:
        if node.threats or not node.further:
            return earliest(node)
        before = node.order.before
        flaw = max(node.further, key=lambda f: (-before[f.step].bit_count(), f.estimate(node)))
        flaws = (earliest(node), flaw) if node.open else (flaw,)
        return min(flaws, key=lambda f: before[f.step].bit_count())

    def latest_shortfall(node: GroundNode) -> Flaw:
        if node.threats or node.open or not node.further:
            return earliest(node)
        before = node.order.before
        return max(node.further, key=lambda f: (before[f.step].bit_count(), f.estimate(node)))

    rank, work = reuse_ranking(space, 2, unit), 40 + len(space.ground.goal.facts)
    selections = {"earliest step first": in_order, "latest shortfall first": latest_shortfall}
    return [
        Strategy(name, select, rank, batch=4, work=work, effort=space.effort)
        for name, select in selections.items()
    ]


def fewest_repairs(space: GroundSpace) -> Selection:
    """The open condition with the fewest repairs, as in LCFR."""
    return _threats_first(lambda node: _most_constrained(space, node))


def unsupplied_first(space: GroundSpace) -> Selection:
    """The dearest open condition that needs a new step, or else the one with the fewest repairs."""
    renewal, producers = space.estimates.renewal, space.producers

    def dearest(node: GroundNode) -> Open:
        if lacking := [flaw for flaw in node.open if not producers(node, *flaw)]:
            return max(reversed(lacking), key=lambda flaw: renewal[flaw.fact][0])
        return _most_constrained(space, node)

    return _threats_first(dearest)


def _most_constrained(space: GroundSpace, node: GroundNode) -> Open:
    ways, producers = space.estimates.ways, space.producers
    return min(
        reversed(node.open), key=lambda o: len(ways[o.fact]) + producers(node, *o).bit_count()
    )
