"""The complete searches of the ground portfolio."""

from pop.heuristics.layers import fits
from pop.pocl.ground.guidance import earliest_step, fewest_repairs, reuse_ranking, unsupplied_first
from pop.pocl.ground.node import Flaw, GroundNode
from pop.pocl.ground.space import GroundSpace
from pop.pocl.loop import Strategy
from pop.pocl.strategies.dives import diving_strategy

_SHARE_OF_DIVES = 4


def complete_strategies(
    space: GroundSpace, seed: int = 0
) -> list[tuple[Strategy[GroundNode, Flaw], float]]:
    """The searches that lose no solution, each with its share of the work."""
    work = 20 + len(space.ground.goal.facts)  # every open goal is looked at in each ranking
    selections = {
        "earliest step first": earliest_step,
        "unsupplied conditions first": unsupplied_first,
        "fewest repairs first": fewest_repairs,
    }
    strategies: list[tuple[Strategy[GroundNode, Flaw], float]] = [
        (Strategy(name, selection(space), reuse_ranking(space, 2), 6, work), 1)
        for name, selection in selections.items()
    ]
    if fits(space.estimates.rules.exploration.relaxation):
        strategies.append((diving_strategy(space, seed), _SHARE_OF_DIVES))
    return strategies
