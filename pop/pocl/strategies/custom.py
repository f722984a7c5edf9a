"""One search, by the strategy that a user names or writes."""

import pkgutil
import runpy
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from linecache import getline
from math import inf
from numbers import Real
from pathlib import Path
from traceback import extract_tb, walk_tb
from typing import Any, Generic, cast

from attrs import evolve

from pop.errors import PopError, Position, did_you_mean
from pop.limits import LimitReached
from pop.pocl.loop import Strategy
from pop.pocl.outcome import complete_search
from pop.pocl.space import F, N, R, Space
from pop.pocl.strategies.plan_view import FlawView, PlanView, RepairView, Viewable
from pop.pocl.strategies.ranking import plan_ranking
from pop.pocl.strategies.selection import flaw_selection, look_up, repair_order
from pop.pocl.strategies.task_view import TaskView
from pop.search.frontier import BestFirst, DepthFirst, Frontier, IterativeDeepening, Rank
from pop.search.result import Status
from pop.search.run import Run, Search

DEFAULT_FLAWS = "LCFR"
DEFAULT_RANKING = "ADDR/ADDR_WORK/BUC/LIFO"

SEARCHES: dict[str, Callable[[], Frontier[Any]]] = {
    "astar": BestFirst,
    "idastar": IterativeDeepening,
    "greedy": BestFirst,
    "dfs": DepthFirst,
}


def custom_search(space: Space[N, F, R], run: Run) -> Search:
    """Search as the options say. Only a search that gave nothing up proves that no plan exists."""
    choices = _Choices(space, run)
    result = yield from complete_search(space, choices.strategy(), run)
    if result.plan is None and choices.dropped:
        reason = f"no plan is left, but the strategy gave up {choices.dropped:,} on the way"
        return evolve(result, status=Status.GAVE_UP, reason=reason)
    return result


def custom_strategy(space: Space[N, F, R], run: Run) -> Strategy[N, F]:
    return _Choices(space, run).strategy()


def selector(space: Space[N, F, R], run: Run) -> Callable[[N], F]:
    """The options' flaw selection, as a function on the space's own nodes."""
    return _Choices(space, run).selector()


class _Choices(Generic[N, F, R]):
    """Puts functions on views to work on a space's own nodes, and checks what they return."""

    def __init__(self, space: Space[N, F, R], run: Run) -> None:
        self._space, self._options = cast("Viewable[N, F, R]", space), run.options
        self._task = TaskView(run, space)
        self.dropped = 0  # plans pruned, and repairs filtered out

    def strategy(self) -> Strategy[N, F]:
        options = self._options
        search = look_up(options.search or "astar", SEARCHES, "search order for flaw repair")
        parts = {
            "flaws by": options.flaws or DEFAULT_FLAWS,
            "plans by": options.ranking or DEFAULT_RANKING,
            "pruned by": options.prune,
            "repairs by": options.repairs,
        }
        name = ", ".join([search, *(f"{by} {_name(x)}" for by, x in parts.items() if x)])
        rank = self._ranker(greedy=search == "greedy")
        repairs = self._repairer() if options.repairs else None
        return Strategy(name, self.selector(), rank, frontier=SEARCHES[search], repairs=repairs)

    def selector(self) -> Callable[[N], F]:
        given = self._options.flaws or DEFAULT_FLAWS
        function = self._function(given, lambda text: flaw_selection(text, self._options.seed))

        def select(node: N) -> F:
            plan = PlanView(self._task, self._space, node)
            chosen = function(plan)
            if not isinstance(chosen, FlawView) or chosen not in plan.flaws:
                raise PopError(f"{_name(given)} must return one of plan.flaws, not {chosen!r}")
            flaw: F = chosen.handle
            return flaw

        return select

    def _ranker(self, greedy: bool) -> Callable[[N], Rank | None]:
        options, serials = self._options, count()
        given, weight = options.ranking or DEFAULT_RANKING, options.weight
        if weight is not None and not 0 <= weight < inf:
            raise PopError(f"the weight must be a finite number of 0 or more, not {weight}")
        if weight is not None and not _is_name(given):
            raise PopError("a weight applies to named rankings only; put it in your function")
        factor = 1 if weight is None else weight
        function = self._function(given, lambda text: plan_ranking(text, factor, greedy))
        prune = self._function(options.prune) if options.prune else None

        def rank(node: N) -> Rank | None:
            plan = PlanView(self._task, self._space, node, next(serials))
            if (verdict := prune(plan) if prune else False) is None:
                raise PopError("a function that prunes must return True or False, not None")
            if verdict:
                self.dropped += 1
                return None
            value = function(plan)
            numbers = value if isinstance(value, tuple) else (value,)
            if not numbers or not all(map(_is_number, numbers)):
                raise PopError(
                    f"the ranking {_name(given)} must return a number or a tuple of numbers, "
                    f"not {value!r}"
                )
            return (*numbers, -plan.serial) if options.repairs else numbers

        return rank

    def _repairer(self) -> Callable[[N, F], list[R]]:
        given = self._options.repairs
        function = self._function(given, repair_order)

        def repairs(node: N, handle: F) -> list[R]:
            plan = PlanView(self._task, self._space, node)
            flaw = next(each for each in plan.flaws if each.handle == handle)
            offered = [RepairView(plan, flaw, each) for each in self._space.repairs(node, handle)]
            value = function(plan, flaw, offered.copy())
            chosen = list(value) if isinstance(value, Iterable) else [None]
            if not {*map(id, chosen)} <= {*map(id, offered)}:
                raise PopError(f"{_name(given)} must return some of its repairs, not {value!r}")
            kept = [repair.handle for repair in dict.fromkeys(chosen) if repair]
            self.dropped += len(offered) - len(kept)
            return kept[::-1]  # the newest of equal plans goes first

        return repairs

    def _function(
        self, given: Any, named: Callable[[str], Callable[..., Any]] | None = None
    ) -> Callable[..., Any]:
        """The function that an option gives, loaded and set up for the task."""
        if _is_name(given):
            if not named:
                raise PopError(f"'{given}' names no function; write file.py:name or module:name")
            return named(given)
        function: Callable[..., Any] = load_function(given) if isinstance(given, str) else given
        if getattr(function, "per_task", False):
            function = _located(function, given)(self._task)
        if not callable(function):
            raise PopError(f"expected {_name(given)} to give a function, not {function!r}")
        return _located(function, given)


def _located(function: Callable[..., Any], given: object) -> Callable[..., Any]:
    """A user's function, whose exceptions become errors at the line of its file that failed."""

    def call(*views: object) -> Any:
        try:
            value = function(*views)
            return list(value) if isinstance(value, Iterator) else value
        except (PopError, LimitReached, MemoryError):
            raise
        except Exception as error:
            message = f"{_name(given)} raised {type(error).__name__}: {error}{_advice(error)}"
            raise PopError(message, _last_line(error)) from error

    return call


def _advice(error: Exception) -> str:
    if not (isinstance(error, AttributeError) and error.name):
        return ""
    if isinstance(error.obj, PlanView) and hasattr(TaskView, error.name):
        return "; use plan.task, or mark a function that takes the task with @per_task"
    return did_you_mean(error.name, dir(error.obj))


def _last_line(error: Exception) -> Position | None:
    """Where the error left the file of the first function that was called."""
    trace = error.__traceback__
    frames = list(zip(walk_tb(trace), extract_tb(trace), strict=True))[1:]
    for (frame, line), place in reversed(frames):
        if place.filename == frames[0][1].filename:
            file = frame.f_globals.get("__file__", place.filename)  # pickled code has lost it
            return Position(file, line, (place.colno or 0) + 1, getline(file, line).rstrip())
    return None


def _is_name(given: object) -> bool:
    return isinstance(given, str) and ":" not in given


def _is_number(value: Any) -> bool:
    """Not by `math.isnan`, which overflows on an exact cost past 1e308."""
    return type(value) is int or (isinstance(value, Real) and value <= inf)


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
