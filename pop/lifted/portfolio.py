"""The entry to lifted search: optimal, by the user's strategy, or by several that take turns."""

from attrs import evolve

from pop.lifted import guidance
from pop.lifted.freedom import with_free_variables
from pop.lifted.guidance import admissible_ranking, reuse_ranking, selection
from pop.lifted.space import LiftedSpace
from pop.lifted.stages import staged_search
from pop.pocl.loop import Strategy
from pop.pocl.outcome import complete_search
from pop.pocl.strategy import custom_search, selector
from pop.search.run import Run, Search, take_turns, within

# Searches for the whole goal give the shorter plans, so they begin; stages reach much further.
_HEAD_START = 60_000
_SHARE_OF_STAGES = 5

_STRATEGIES = (
    ("lifted, fewest repairs first", guidance.fewest_repairs, 1),
    ("lifted, newest step first", guidance.newest_step, 2),
    ("lifted, unsupplied conditions first", guidance.unsupplied_first, 2),
)


def search(run: Run) -> Search:
    """Flaw repair on plans with variables. The plan that it returns lists those that were free."""
    space, options = LiftedSpace(run.task, run.options, run.budget), run.options
    if options.optimal:
        select = (
            selector(space, options) if options.flaws else selection(space, guidance.fewest_repairs)
        )
        strategy = Strategy("lifted A*", select, admissible_ranking(space))
        result = yield from complete_search(space, strategy, run, optimal=True)
    elif options.names_strategy:
        result = yield from custom_search(space, run)
    else:
        result = yield from _portfolio(space, run)
    if result.plan is None:
        return result
    return evolve(result, plan=with_free_variables(space.model, space.start, result.plan))


def _portfolio(space: LiftedSpace, run: Run) -> Search:
    work = 20 + 2 * len(space.root().open)  # every plan is ranked by all of its open conditions
    strategies = (
        Strategy(name, selection(space, urgency), reuse_ranking(space, weight), batch=4, work=work)
        for name, urgency, weight in _STRATEGIES
    )
    complete = take_turns((complete_search(space, each, run), 1) for each in strategies)
    if run.options.start is not None:  # stages cannot keep a given plan
        return (yield from complete)
    if result := (yield from within(complete, _HEAD_START)):
        return result
    return (yield from take_turns([(complete, 1), (staged_search(space, run), _SHARE_OF_STAGES)]))
