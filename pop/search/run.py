"""What the searches of one call to `solve` share, and how they take turns."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import TypeAlias, TypeVar

from attrs import Factory, define

from pop.grounding.task import GroundTask
from pop.limits import Budget
from pop.model.task import Task
from pop.search.events import Event, Listener, StopListening
from pop.search.options import Options
from pop.search.result import Result, Statistics, Status

T = TypeVar("T")

# A search pauses often, and yields the work done since the last pause. Work is reckoned from counts
# and sizes, in rough microseconds, and never read from a clock: so turns are fair and repeatable.
Search: TypeAlias = Generator[int, None, Result]


@define(slots=False)
class Run:
    """The task, settings, budget, listener and counts. An engine is a function `Run -> Search`."""

    task: Task
    options: Options = Factory(Options)
    budget: Budget = Factory(Budget)  # counts the nodes visited
    listener: Listener | None = None
    prune: bool = True  # grounding leaves out the actions that cannot matter to the goal
    generated: int = 0
    dead_ends: int = 0
    flaws: Counter[str] = Factory(Counter)
    repairs: Counter[str] = Factory(Counter)
    node_numbers: Iterator[int] = Factory(count)

    @cached_property
    def ground(self) -> GroundTask:
        """The ground task, made on first use. Raises `Unreachable` if that disproves the goal."""
        from pop.grounding import ground  # lifted search never loads the grounder

        return ground(self.task, self.budget, prune=self.prune)

    def tell(self, event: Event) -> None:
        """Pass an event on. Ask `if run.listener` first, so as not to build it for nobody."""
        try:
            if self.listener:
                self.listener(event)
        except StopListening:
            self.listener = None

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


def finish(search: Generator[int, None, T]) -> T:
    """Run a search to its end."""
    try:
        while True:
            next(search)
    except StopIteration as end:
        result: T = end.value
        return result
