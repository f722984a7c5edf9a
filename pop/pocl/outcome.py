"""From the end of the flaw-repair loop to a result."""

from collections.abc import Callable, Generator

from attrs import evolve

from pop.flexibility.protection import with_given_orderings
from pop.flexibility.tightening import tighten, with_sure_links
from pop.plans.plan import PartialPlan
from pop.pocl.log import Log
from pop.pocl.loop import Strategy, refine_plans
from pop.pocl.space import F, N, R, Space
from pop.search.result import Result, Status
from pop.search.run import Run, Search

ENGINE = "pocl"


def complete_search(
    space: Space[N, F, R],
    strategy: Strategy[N, F],
    run: Run,
    optimal: bool = False,
    take: Callable[[N, Log[N, F, R], str], Generator[int, None, bool]] | None = None,
) -> Search:
    """Search from the empty plan, or from the one that the options start with.

    `optimal` is the caller's promise that the strategy takes plans by an admissible bound.
    `take` gets the solution first, and says whether it has seen to offering it.
    """
    start = run.options.start
    root = space.root() if start is None else space.load(start)
    found = None
    if root is not None:
        log = Log(space, run, root, strategy.name)
        found = yield from refine_plans(space, root, strategy, log)
    if found is not None:
        if take and (yield from take(found, log, strategy.name)):
            return Result(Status.SOLVED, ENGINE, strategy=strategy.name)
        log.solved(found)
        plan = solution(space.names(found).plan())
        # A cheaper plan may well exist that does not refine the given one.
        optimal = optimal and start is None
        return Result(Status.SOLVED, ENGINE, plan, optimal=optimal, strategy=strategy.name)
    if start is None:
        status, reason = Status.UNSOLVABLE, "every refinement of the empty plan is a dead end"
    else:
        status, reason = Status.GAVE_UP, "the given plan cannot be completed, though another may"
    return Result(status, ENGINE, reason=reason, strategy=strategy.name)


def solution(plan: PartialPlan) -> PartialPlan:
    """A finished plan with its steps in order, and without the orderings that only mutexes need."""
    plan = with_sure_links(with_given_orderings(tighten(plan), plan))
    return evolve(plan, steps=plan.linearize())
