"""The engine `pocl`: several flaw-repair searches that take turns."""

from pop.pocl.guidance import earliest_step, fewest_repairs, newest_step, reuse_ranking
from pop.pocl.loop import Strategy
from pop.pocl.optimal import optimal_search
from pop.pocl.outcome import complete_search
from pop.pocl.setup import ground_space
from pop.pocl.strategy import custom_search
from pop.search.run import Run, Search, take_turns


def search(run: Run) -> Search:
    """Flaw repair: optimal, by the user's strategy, or else by the portfolio."""
    if run.options.optimal:
        return (yield from optimal_search(run))
    space = ground_space(run)
    if run.options.names_strategy:
        return (yield from custom_search(space, run))
    strategies = [
        Strategy("newest step first", newest_step(space), reuse_ranking(space, 1), batch=6),
        Strategy("earliest step first", earliest_step(space), reuse_ranking(space, 2), batch=6),
        Strategy("fewest repairs first", fewest_repairs(space), reuse_ranking(space, 2), batch=6),
    ]
    return (yield from take_turns((complete_search(space, each, run), 1) for each in strategies))
