"""The method `block`, from a plan without blocks to one with them."""

from collections.abc import Iterator, Sequence

from pop.flexibility.blocks.recording import Recording
from pop.flexibility.blocks.search import BlockSearch, tidied
from pop.flexibility.blocks.units import Layout, regrouped
from pop.flexibility.generalization import generalize, replay
from pop.limits import Budget, LimitReached
from pop.model.task import Task
from pop.plans.parts import Step
from pop.plans.plan import PartialPlan

# Work, in rough microseconds.
ALLOWANCE, ALLOWANCE_PER_STEP, MOST_ALLOWANCE = 600_000, 2_500, 10_000_000
SUBSTITUTION_ALLOWANCE = 3_500_000
FACTS_PER_STEP = 24  # up to which that is about right


def with_blocks(
    plans: Sequence[PartialPlan], seed: int, budget: Budget, fresh: Iterator[int] | None = None
) -> Iterator[PartialPlan]:
    """Plans with blocks, each no less flexible than EOG's on its steps, and the last in time.

    Each of `plans` is a place to start from. Given `fresh` ids for new steps, blocks are also
    planned anew.
    """
    task, started = plans[0].task, budget.elapsed
    recordings = [Recording(replay(task, plan.linearize(), budget)) for plan in plans]
    size = len(task.init) + 20 * len(task.actions)  # of the task, which the output holds
    reserve = 0.15 + 5 * (budget.elapsed - started) / len(plans) + size / 50_000  # for the output
    clock = Budget(budget.remaining - reserve, on_tick=budget.check)
    tidying = Budget(budget.remaining - reserve / 2)
    found = []
    for plan, recording in zip(plans, recordings, strict=True):
        search = BlockSearch(recording.layout, seed, clock)
        allowance = _allowance(recording.layout)
        try:
            search.run(allowance // 4 if fresh else allowance)
        finally:  # Ctrl-C loses nothing
            layout = tidied(search.best, tidying)
            yield max(plan, recording.plan(layout), key=_flex)
        found.append((layout, recording.changes.steps))
    if fresh is None or task.features or not all(layout.pairs for layout, _ in found):
        return
    from pop.flexibility.blocks.substitution import Substitution
    from pop.grounding import TooLarge

    try:
        planner = Substitution(task, fresh, clock)
    except (LimitReached, TooLarge):  # what was found stands
        return
    if planner.is_possible:
        starts = sorted((planner.adopted(*each) for each in found), key=lambda s: s.rigidity)
        search = BlockSearch(starts[0], seed, clock)
        try:
            search.substitute(SUBSTITUTION_ALLOWANCE, planner, starts)
        finally:
            if search.best is not starts[0]:
                yield _rewritten(task, search.best, planner.steps, tidying)


def _allowance(layout: Layout) -> int:
    """Work is counted by the unit, so steps with very many facts get less of it."""
    facts = sum(len(unit.pre) + len(unit.add) + len(unit.delete) for unit in layout.units)
    allowance = min(ALLOWANCE + ALLOWANCE_PER_STEP * layout.size, MOST_ALLOWANCE)
    return allowance // (1 + facts // (FACTS_PER_STEP * layout.size + 1))


def _rewritten(task: Task, layout: Layout, steps: Sequence[Step], budget: Budget) -> PartialPlan:
    """The plan for a layout whose facts are not those of a recording."""
    old = [step for unit in layout.units for step in unit.steps()]
    history = replay(task, [steps[step.place - 1] for step in old])
    recording = Recording(history)
    units = regrouped(layout.units, dict(zip(old, recording.layout.units, strict=True)).get)
    plan = recording.plan(tidied(recording.layout.of(units), budget))
    return max(generalize(history), plan, key=_flex)


def _flex(plan: PartialPlan) -> float:
    return plan.flex
