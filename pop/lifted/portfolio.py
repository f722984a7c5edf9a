"""The entry to lifted search: optimal, by the user's strategy, or by several that take turns."""

from attrs import evolve

from pop.lifted import guidance
from pop.lifted.freedom import with_free_variables
from pop.lifted.guidance import admissible_ranking, reuse_ranking, selection
from pop.lifted.space import LiftedSpace
from pop.lifted.stages import P, staged_search
from pop.pocl.loop import Strategy
from pop.pocl.outcome import complete_search
from pop.pocl.strategy import custom_search, selector
from pop.search.run import Run, Search, take_turns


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
    def whole(name: str, urgency: guidance.Urgency, weight: float) -> Search:
        strategy = Strategy(name, selection(space, urgency), reuse_ranking(space, weight), batch=4)
        return complete_search(space, strategy, run)

    if P["only"] == "stages":
        return (yield from staged_search(space, run))
    if P["only"] == "whole":
        return (yield from whole("x", getattr(guidance, P["whole"]), P["ww"]))
    searches = [
        (whole("lifted, fewest repairs first", guidance.fewest_repairs, 1), 1),
        (whole("lifted, newest step first", guidance.newest_step, 2), 1),
    ]
    if run.options.start is None:
        searches.append((staged_search(space, run), P["share"]))
    return (yield from take_turns(searches))
