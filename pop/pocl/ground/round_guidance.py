"""The strategies of the agenda's rounds on ground plans."""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeAlias

from pop.model.formulas import Number
from pop.pocl.ground import guidance
from pop.pocl.ground.node import Flaw, GroundNode, Open, Repair
from pop.pocl.ground.space import GroundSpace
from pop.pocl.loop import Strategy
from pop.search.frontier import Rank

GroundStrategy: TypeAlias = Strategy[GroundNode, Flaw]

UNIT = 16  # what a step costs in the estimates of a round, which leaves room for breaking ties

_SELECTIONS = (guidance.newest_step, guidance.fewest_repairs, *[guidance.unsupplied_first] * 2)


def direct(space: GroundSpace, root: GroundNode) -> GroundStrategy:
    """For a near subgoal: one repair at a time, and a new step only where no old one will do."""

    def repairs(node: GroundNode, flaw: Flaw) -> Sequence[Repair]:
        found = space.existing_steps(node, flaw) if isinstance(flaw, Open) else ()
        return found or space.repairs(node, flaw)

    select, rank = guidance.newest_step(space), guidance.reuse_ranking(space, 2, UNIT)
    return Strategy("", select, rank, batch=1, work=_work(root), repairs=repairs)


def thorough(space: GroundSpace, root: GroundNode, random: Random) -> GroundStrategy:
    """With all repairs, for the whole goal."""
    select, rank = random.choice(_SELECTIONS)(space), guidance.reuse_ranking(space, 2, UNIT)
    return Strategy("", select, rank, batch=2, work=_work(root))


def refilling(
    space: GroundSpace,
    root: GroundNode,
    bound: Number,
    strict: bool,
    typical: Number,
    random: Random,
) -> GroundStrategy:
    """For the gaps that retraction leaves, at a cost within the bound, or if `strict` below it."""
    producers, renewal, weight = space.producers, space.estimates.renewal, random.choice((1, 2, 2))

    def rank(node: GroundNode) -> Rank | None:
        cost = effort = 0.0
        claimed: dict[int, int] = {}
        counted, profiles = set(), node.steps.profiles
        for fact, step in node.open:
            usable, destroys = producers(node, fact, step), fact in profiles[step].destroys
            if usable and destroys:
                taken = claimed.get(fact, 0)
                usable &= ~taken
                claimed[fact] = taken | usable & -usable
            if usable:
                effort += 1
            elif destroys or fact not in counted:
                counted.add(fact)
                cost += renewal[fact][0]
                effort += renewal[fact][1]
        cost += sum([UNIT * flaw.estimate(node) for flaw in node.further])
        left = bound - node.steps.cost
        if left < 0 or (strict and not left):
            return None
        room = float(min(left, typical * 10**6) / typical)  # in typical steps
        steps = cost / UNIT
        to_spare = strict and typical == 1 and steps > 0  # a whole step, to end below the bound
        if steps > 1.3 * (room - to_spare) + 0.5:  # the estimate may be too high
            return None
        effort += len(node.choices) + random.random()
        return weight * steps - room + len(profiles) / 8, effort

    select = _threats_last(space, random.choice(("dearest", "scarcest", "scarcest")))
    return Strategy("", select, rank, batch=2, work=_work(root) + 15, effort=space.effort)


def _threats_last(space: GroundSpace, first: str) -> Callable[[GroundNode], Flaw]:
    """Among many steps, a new one threatens many links until its own links have placed it."""
    producers, renewal, ways = space.producers, space.estimates.renewal, space.estimates.ways

    def select(node: GroundNode) -> Flaw:
        if not node.open:
            return (node.choices or node.threats or node.further)[-1]
        counts = {flaw: producers(node, *flaw).bit_count() for flaw in reversed(node.open)}
        lacking = [flaw for flaw, count in counts.items() if not count]
        if not lacking:
            return min(counts, key=counts.__getitem__)
        if first == "dearest":
            return max(lacking, key=lambda flaw: renewal[flaw.fact][0])
        return min(lacking, key=lambda flaw: len(ways[flaw.fact]))

    return select


def _work(root: GroundNode) -> int:
    """The loop reckons with all steps, but settled ones take little."""
    return 30 - root.order.settled * 7 // 8
