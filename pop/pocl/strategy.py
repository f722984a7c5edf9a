"""One search, by the strategy that a user names or writes."""

import pkgutil
import runpy
from collections.abc import Callable
from itertools import count
from math import inf
from numbers import Real
from pathlib import Path
from typing import Any

from pop.errors import PopError, did_you_mean
from pop.pocl.loop import Strategy
from pop.pocl.outcome import complete_search
from pop.pocl.ranking import plan_ranking
from pop.pocl.selection import flaw_selection, look_up
from pop.pocl.space import F, N, PlanSpace, R
from pop.pocl.views import FlawSelection, FlawView, PlanRanking, PlanView
from pop.search.frontier import BestFirst, DepthFirst, Frontier, IterativeDeepening, Rank
from pop.search.options import Options
from pop.search.run import Run, Search

DEFAULT_FLAWS = "LCFR"
DEFAULT_RANKING = "ADDR/ADDR_WORK/BUC/LIFO"

SEARCHES: dict[str, Callable[[], Frontier[Any]]] = {
    "astar": BestFirst,
    "idastar": IterativeDeepening,
    "greedy": BestFirst,
    "dfs": DepthFirst,
}


def custom_search(space: PlanSpace[N, F, R], run: Run) -> Search:
    """Search with the flaw selection, ranking, weight and order that the options give."""
    return complete_search(space, custom_strategy(space, run.options), run)


def custom_strategy(space: PlanSpace[N, F, R], options: Options) -> Strategy[N, F]:
    search = look_up(options.search or "astar", SEARCHES, "search order for flaw repair")
    flaws, ranking = options.flaws or DEFAULT_FLAWS, options.ranking or DEFAULT_RANKING
    name = f"{search}, flaws by {_name(flaws)}, plans by {_name(ranking)}"
    rank = _ranker(space, _ranking(ranking, options.weight, greedy=search == "greedy"))
    return Strategy(name, selector(space, options), rank, frontier=SEARCHES[search])


def selector(space: PlanSpace[N, F, R], options: Options) -> Callable[[N], F]:
    """The options' flaw selection, as a function on the space's own nodes."""
    given = options.flaws or DEFAULT_FLAWS
    function: FlawSelection
    if isinstance(given, str):
        function = load_function(given) if ":" in given else flaw_selection(given, options.seed)
    else:
        function = given

    def select(node: N) -> F:
        plan = PlanView(space, node)
        chosen = function(plan)
        if not isinstance(chosen, FlawView) or chosen not in plan.flaws:
            raise PopError(f"{_name(given)} must return one of plan.flaws, not {chosen!r}")
        flaw: F = chosen.handle  # type: ignore[assignment]
        return flaw

    return select


def _ranking(given: str | PlanRanking, weight: float | None, greedy: bool) -> PlanRanking:
    if weight is not None and not 0 <= weight < inf:
        raise PopError(f"the weight must be a finite number of 0 or more, not {weight}")
    if isinstance(given, str) and ":" not in given:
        return plan_ranking(given, 1 if weight is None else weight, greedy)
    if weight is not None:
        raise PopError("a weight applies to named rankings only; put it in your function")
    return load_function(given) if isinstance(given, str) else given


def _ranker(space: PlanSpace[N, F, R], function: PlanRanking) -> Callable[[N], Rank]:
    serials = count()

    def rank(node: N) -> Rank:
        value = function(PlanView(space, node, next(serials)))
        numbers = value if isinstance(value, tuple) else (value,)
        if not numbers or not isinstance(numbers[0], Real):
            raise PopError(f"a ranking must return a number or a tuple of numbers, not {value!r}")
        return numbers

    return rank


def load_function(reference: str) -> Callable[..., Any]:
    """The function that `module:function` or `file.py:function` names."""
    place, _, name = reference.rpartition(":")
    try:
        found = (
            runpy.run_path(place) if place.endswith(".py") else vars(pkgutil.resolve_name(place))
        )
    except Exception as error:  # the user's own code runs here, and may raise anything
        advice = f"; for a file, write {place}.py:{name}" if Path(f"{place}.py").exists() else ""
        raise PopError(f"cannot load {place}: {type(error).__name__}: {error}{advice}") from error
    function: object = found.get(name)
    if not callable(function):
        raise PopError(f"{place} has no function '{name}'{did_you_mean(name, found)}")
    return function


def _name(given: object) -> str:
    return given if isinstance(given, str) else getattr(given, "__name__", "a function")
