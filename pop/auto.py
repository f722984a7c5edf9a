"""The default engine."""

from pop import forward, pocl
from pop.grounding import TooLarge
from pop.search.result import Status
from pop.search.run import Run, Search, within


def search(run: Run) -> Search:
    """Optimal flaw repair for small tasks, the forward engine for the rest."""
    try:
        ground = None if run.options.lifted else run.ground
    except TooLarge:
        ground = None
    if ground is None:
        from pop import lifted

        return (yield from lifted.search(run))
    if run.options.optimal:
        return (yield from pocl.optimal_search(run))
    if len(ground.operators) < 500:
        result = yield from within(pocl.optimal_search(run), 50_000)
        if result and result.status is not Status.GAVE_UP:
            return result
    return (yield from forward.search(run))
