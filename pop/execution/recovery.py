"""Repairing the rest of a plan after a disturbance.

Refinement only adds, so what is kept can stand in the way. As in van der Krogt and de Weerdt's
plan repair (2005), flaw repair is tried on ever smaller parts of the old plan.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from attrs import evolve, frozen

from pop.errors import UnsupportedError
from pop.execution.dispatching import Dispatcher
from pop.execution.monitoring import Progress
from pop.execution.replanning import replan
from pop.flexibility import deorder
from pop.limits import Budget, LimitReached
from pop.plans.names import reusing_ids
from pop.plans.parts import FINISH, START, Link, Reason, Step
from pop.plans.plan import PartialPlan
from pop.search.result import Result, Status
from pop.solve import solve

_Steps = tuple[Step, ...]

NODES = 3_000  # for flaw repair on one part of the old plan


@frozen
class Recovery:
    """`plan` leads from the observed state to the goal; if it is None, `result` says why.

    Steps that are `kept` keep their ids. `result.engine` is "monitor" where the rest worked as it
    was. A timed `plan` counts from now, and has an action to finish each running step; the
    `dispatcher` goes on with it on the old clock, with the old steps.
    """

    result: Result
    kept: tuple[Step, ...] = ()
    added: tuple[Step, ...] = ()
    dropped: tuple[Step, ...] = ()
    dispatcher: Dispatcher | None = None

    @property
    def plan(self) -> PartialPlan | None:
        return self.result.plan


def repair(
    progress: Progress | Dispatcher,
    *,
    time_limit: float | None = None,
    budget: Budget | None = None,
) -> Recovery:
    """Complete the remaining plan by flaw repair, keeping what still holds and is still needed.

    A dispatcher's plan is made anew from now on, around the steps that are running.
    """
    budget = budget or Budget(time_limit)
    if isinstance(progress, Dispatcher):
        result, mended = replan(progress, budget)
        if mended is None:
            return Recovery(result)
        return Recovery(result, *_compared(progress.pending, mended.pending), mended)
    old = progress.remaining
    if progress.reaches_goal and not old.open_conditions:
        result = Result(Status.SOLVED, "monitor", old)
    else:
        result = _search(old.without_blocks(), budget)
    if result.plan is None:
        return Recovery(result)
    plan = result.plan
    try:
        shorter = deorder(plan.task, plan, drop_steps=True, budget=budget)
    except LimitReached:
        pass
    else:
        plan = shorter.plan if shorter.dropped else plan
    plan = _renumbered(plan, old, max(s.id for s in (Step(FINISH, ""), *progress.plan.steps)) + 1)
    return Recovery(evolve(result, plan=plan), *_compared(old.steps, plan.steps))


def _compared(old: _Steps, new: _Steps) -> tuple[_Steps, _Steps, _Steps]:
    """The steps that are kept, added and dropped."""
    before, after = set(old), set(new)
    return (
        tuple(step for step in new if step in before),
        tuple(step for step in new if step not in before),
        tuple(step for step in old if step not in after),
    )


def _search(old: PartialPlan, budget: Budget) -> Result:
    with suppress(UnsupportedError):  # by flaw repair; the default planner may take the task
        for start in (part for part in dict.fromkeys(_parts(old)) if part.steps):
            share = Budget(budget.remaining / 3, NODES + len(old.links), on_tick=budget.check)
            result = solve(old.task, "pocl", budget=share, start=start)
            if result.status in (Status.SOLVED, Status.UNSOLVABLE):
                return result
    return solve(old.task, budget=budget)


def _parts(old: PartialPlan) -> Iterator[PartialPlan]:
    """Ever smaller parts of a plan.

    First goes nothing. Then go the links from Start, which leave no room for new steps in front;
    then the steps that were hit; then the steps that depend on those.
    """
    everything = {step.id for step in old.steps}
    yield _part(old, everything, list(old.links))
    inner = [link for link in old.links if link.producer != START]
    yield _part(old, everything, inner)
    lost = {goal.step for goal in old.open_conditions} - {FINISH}
    yield _part(old, _still_useful(inner, lost), inner)
    for link in sorted(inner, key=lambda link: old.order.place[link.producer]):
        if link.producer in lost and link.consumer != FINISH:
            lost.add(link.consumer)
    yield _part(old, _still_useful(inner, lost), inner)


def _still_useful(links: list[Link], lost: set[int]) -> set[int]:
    """The steps with a chain of links to a goal that avoids the `lost` steps."""
    producers = defaultdict(list)
    for link in links:
        producers[link.consumer].append(link.producer)
    useful, queue = set(), [FINISH]
    for step in queue:
        for producer in producers[step]:
            if producer not in useful and producer not in lost:
                useful.add(producer)
                queue.append(producer)
    return useful


def _part(old: PartialPlan, steps: set[int], links: list[Link]) -> PartialPlan:
    """An ordering goes with the link that it made or protected."""
    ends = steps | {START, FINISH}
    kept = dict.fromkeys(k for k in links if k.producer in ends and k.consumer in ends)
    orderings = tuple(
        o
        for o in old.orderings
        if o.before in steps and o.after in steps and (o.reason is Reason.GIVEN or o.link in kept)
    )
    return PartialPlan(
        old.task, tuple(s for s in old.steps if s.id in steps), orderings, tuple(kept)
    )


def _renumbered(plan: PartialPlan, old: PartialPlan, first_new: int) -> PartialPlan:
    """Give the steps that the old plan had their old ids, and the others ids never used."""
    new_id = reusing_ids(old.steps, first_new)
    ids = {START: START, FINISH: FINISH} | {step.id: new_id(step) for step in plan.steps}

    def moved(link: Link) -> Link:
        return Link(ids[link.producer], link.literal, ids[link.consumer])

    return PartialPlan(
        plan.task,
        tuple(evolve(step, id=ids[step.id]) for step in plan.linearize()),
        tuple(
            evolve(o, before=ids[o.before], after=ids[o.after], link=o.link and moved(o.link))
            for o in plan.orderings
        ),
        tuple(map(moved, plan.links)),
        blocks=tuple(tuple(ids[step] for step in block) for block in plan.blocks),
    )
