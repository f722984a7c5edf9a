"""What the searches of one call to `solve` share, and how they take turns."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from attrs import Factory, define, evolve

from pop.grounding.task import GroundTask
from pop.limits import Budget
from pop.model.task import Task
from pop.search.best import Best, Candidate
from pop.search.options import PLAIN, Options
from pop.search.result import Result, Statistics, Status

if TYPE_CHECKING:
    from pop.search.events import Event, Listener

T = TypeVar("T")

_MOST_PATIENCE = 1_000_000
_GROWTH, _MOST_GAIN = 6, 0.25  # a gain of a quarter makes the patience 2.5 times as long

# A search pauses often, and yields the work done since the last pause. Work is reckoned from counts
# and sizes, in rough microseconds, and never read from a clock: so turns are fair and repeatable.
Search: TypeAlias = Generator[int, None, Result]


@define(slots=False, eq=False, repr=False)
class Run:
    """The task, settings, budget, listener, counts and best plans.

    An engine is a function `Run -> Search`. It offers each plan to `best` as it finds it, and may
    be dropped at any pause after that. The result with which it ends says what it has proved, and a
    plan in that result counts as offered.
    """

    task: Task
    options: Options = Factory(Options)
    budget: Budget = Factory(Budget)  # counts the nodes visited
    listener: "Listener | None" = None
    prune: bool = True  # grounding leaves out the actions that cannot matter to the goal
    generated: int = 0
    dead_ends: int = 0
    work: int = 0  # that the search has yielded to `solve`
    flaws: Counter[str] = Factory(Counter)
    repairs: Counter[str] = Factory(Counter)
    node_numbers: Iterator[int] = Factory(count)

    @cached_property
    def best(self) -> Best:
        return Best(self.options)

    @cached_property
    def ground(self) -> GroundTask:
        """The ground task, made on first use. Raises `Unreachable` if that disproves the goal."""
        from pop.grounding import ground  # lifted search never loads the grounder

        # A given plan may hold actions that cannot matter, and the textbook's algorithm faces them.
        options = self.options
        prune = self.prune and options.start is None and options.inference != PLAIN
        return ground(self.task, self.budget, prune=prune)

    def derive(self, task: Task, options: Options | None = None) -> "Run":
        """A run on another task, with best plans of its own and this one's budget. See `relay`."""
        return Run(
            task,
            options or self.options,
            self.budget,
            self.listener and self.tell,
            flaws=self.flaws,
            repairs=self.repairs,
            node_numbers=self.node_numbers,
        )

    def relay(self, inner: "Run", search: Search, take: Callable[[Candidate], object]) -> Search:
        """Run the search of a derived run, and hand `take` each plan that `inner.best` keeps."""
        inner.best.on_kept = take
        try:
            result = yield from search
        finally:
            self.absorb(inner)
        inner.best.offer_result(result)
        return evolve(result, plan=None)

    def absorb(self, inner: "Run") -> None:
        """Take over what a derived run has counted."""
        self.generated += inner.generated
        self.dead_ends += inner.dead_ends
        inner.generated = inner.dead_ends = 0

    def tell(self, event: "Event") -> None:
        """Pass an event on. Ask `if run.listener` first, so as not to build it for nobody."""
        from pop.search.events import StopListening  # a run that nobody hears never loads them

        try:
            if self.listener:
                self.listener(event)
        except StopListening:
            self.listener = None

    def note(self, text: str) -> None:
        """Tell of a change of course, in words."""
        if self.listener:
            from pop.search.events import Note

            self.tell(Note(text))

    def statistics(self) -> Statistics:
        flaws, repairs = (dict(sorted(counts.items())) for counts in (self.flaws, self.repairs))
        visited, seconds = self.budget.nodes, self.budget.elapsed
        return Statistics(self.generated, visited, self.dead_ends, flaws, repairs, seconds)


def take_turns(searches: Iterable[tuple[Search, float]]) -> Search:
    """Run searches, each with its share of the work, until one finds a plan or a proof."""
    waiting = list(searches)
    spent = [0.0] * len(waiting)
    while True:
        turn = spent.index(min(spent))
        search, share = waiting[turn]
        try:
            work = next(search)
        except StopIteration as end:
            result: Result = end.value
            if result.status is not Status.GAVE_UP or len(waiting) == 1:
                return result
            del waiting[turn], spent[turn]
        else:
            spent[turn] += work / share
            yield work


def within(search: Generator[int, None, T], allowance: int) -> Generator[int, None, T | None]:
    """Run a search for `allowance` work at most. After `None`, it can be taken up again."""
    while allowance > 0:
        try:
            work = next(search)
        except StopIteration as end:
            result: T = end.value
            return result
        allowance -= work
        yield work
    return None


def while_gaining(
    run: Run, search: Generator[int, None, T], patience: int, grace: int = 0
) -> Generator[int, None, T | None]:
    """Run a search that improves plans, until `patience` work has brought no real gain.

    A plan that has gained much is likely to gain more, so the patience grows with the gains.
    The wait for the first is longer by `grace`.
    There is no such end under `options.anytime`, nor while every plan is above the cap on cost.
    """
    best, idle, gains = run.best, -grace, run.best.gains
    longest = max(patience, _MOST_PATIENCE)
    while (
        idle < min(patience * (1 + _GROWTH * min(best.gained, _MOST_GAIN)), longest)
        or run.options.anytime
        or (best.kept and not best.answers)
    ):
        try:
            work = next(search)
        except StopIteration as end:
            result: T = end.value
            return result
        idle, gains = idle + work if gains == best.gains else 0, best.gains
        yield work
    return None


def finish(search: Generator[int, None, T]) -> T:
    """Run a search to its end."""
    try:
        while True:
            next(search)
    except StopIteration as end:
        result: T = end.value
        return result
