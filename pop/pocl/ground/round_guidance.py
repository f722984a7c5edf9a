"""The strategies of the agenda's rounds on ground plans."""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeAlias

from pop.model.formulas import Number
from pop.pocl.agenda.rounds import Bound
from pop.pocl.ground import guidance
from pop.pocl.ground.node import Flaw, GroundNode, Open, Repair
from pop.pocl.ground.space import GroundSpace
from pop.pocl.loop import Strategy
from pop.search.frontier import Rank

GroundStrategy: TypeAlias = Strategy[GroundNode, Flaw]

UNIT = 16  # what a step costs in the estimates of a round, which leaves room for breaking ties

_SELECTIONS = (guidance.newest_step, guidance.unsupplied_first, guidance.unsupplied_first)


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
    space: GroundSpace, root: GroundNode, bound: Bound, typical: Number, random: Random
) -> GroundStrategy:
    """For new steps among old ones, such as in the gaps that retraction leaves."""
    remaining, weight = guidance.reuse_estimate(space, UNIT, share=True), random.choice((1, 2, 2))

    def rank(node: GroundNode) -> Rank | None:
        left, strict = bound.cost - node.steps.cost, bound.strict
        if left < 0 or (strict and not left):
            return None
        room = float(min(left, typical * 10**6) / typical)  # in typical steps
        steps, effort = remaining(node)
        to_spare = strict and typical == 1 and steps > 0  # a whole step, to end below the bound
        if steps > 1.3 * (room - to_spare) + 0.5:  # the estimate may be too high
            return None
        return weight * steps - room + len(node.needs) / 8, effort + random.random()

    select = _threats_last(space, dearest=random.random() < 0.3)
    return Strategy("", select, rank, batch=2, work=_work(root) + 15, effort=space.effort)


def _threats_last(space: GroundSpace, dearest: bool) -> Callable[[GroundNode], Flaw]:
    """Among many steps, a new one threatens many links until its own links have placed it."""
    producers, renewal, ways = space.producers, space.estimates.renewal, space.estimates.ways

    def select(node: GroundNode) -> Flaw:
        if not node.open:
            return (node.choices or node.threats or node.further)[-1]
        counts = {flaw: producers(node, *flaw).bit_count() for flaw in reversed(node.open)}
        lacking = [flaw for flaw, count in counts.items() if not count]
        if not lacking:
            return min(counts, key=counts.__getitem__)
        if dearest:
            return max(lacking, key=lambda flaw: renewal[flaw.fact][0])
        return min(lacking, key=lambda flaw: len(ways[flaw.fact]))

    return select


def _work(root: GroundNode) -> int:
    """The loop reckons with all steps, but settled ones take little."""
    return 30 - root.order.settled * 7 // 8
