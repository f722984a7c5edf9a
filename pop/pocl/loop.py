"""The flaw-repair loop: partial-order causal-link planning, for ground and lifted plans alike."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, Generic, TypeAlias

from attrs import frozen

from pop.pocl.log import Log
from pop.pocl.space import F, N, PlanSpace, R
from pop.search.frontier import BestFirst, Frontier, Rank

# A plan that waits for its first visit, or one with a flaw whose repairs were not all tried yet.
Entry: TypeAlias = tuple[N, F | None, Sequence[R], Rank]


@frozen(eq=False, repr=False)
class Strategy(Generic[N, F]):
    """The choices that the algorithm leaves open.

    `rank` returns `None` for a plan that is a dead end. With a `batch`, a flaw gets that many
    repairs at a time, and the rest wait behind the plans that those gave; this upsets the order of
    ranks, so optimal search goes without.
    """

    name: str
    select: Callable[[N], F]
    rank: Callable[[N], Rank | None]
    batch: int | None = None
    work: int = 20  # of making and ranking a plan, beside what grows with its steps
    frontier: Callable[[], Frontier[Any]] = BestFirst
    repairs: Callable[[N, F], Sequence[Any]] | None = None  # in place of the space's own
    effort: Callable[[], int] = int  # the further work that it has done since it was last asked


def refine_plans(
    space: PlanSpace[N, F, R], root: N, strategy: Strategy[N, F], log: Log[N, F, R]
) -> Generator[int, None, N | None]:
    """Refine `root` into a plan without flaws, or return `None` when no refinement is left."""
    frontier: Frontier[Entry[N, F, R]] = strategy.frontier()
    first = strategy.rank(root) or (0,)
    frontier.push(first, (root, None, (), first))

    while entry := frontier.pop():  # a choice to come back to: which plan
        plan, flaw, repairs, worst = entry
        if flaw is None:
            log.run.budget.count_node()
            if not space.flaws(plan):
                return plan
            flaw = strategy.select(plan)  # no need to come back: every flaw must be repaired
            repairs = (strategy.repairs or space.repairs)(plan, flaw)
            log.visited(plan, flaw, repairs)

        now = repairs[: strategy.batch]
        for repair in now:
            child = space.refine(plan, flaw, repair)
            rank = None if child is None else strategy.rank(child)
            log.repaired(plan, flaw, repair, child, rank is not None)
            if child is not None and rank is not None:
                frontier.push(rank, (child, None, (), rank))
                worst = max(worst, rank)
        if len(now) < len(repairs):
            frontier.push((*worst, 0), (plan, flaw, repairs[len(now) :], worst))

        work = (1 + len(now)) * (strategy.work + space.step_count(plan))
        yield work + strategy.effort()  # other searches may take a turn
    return None
