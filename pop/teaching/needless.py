"""The links, orderings and steps that a plan could do without."""

from collections import Counter
from collections.abc import Collection, Iterator

from attrs import evolve

from pop.flexibility import deorder, verify
from pop.limits import Budget
from pop.model.formulas import Formula, Literal, leaves
from pop.plans.parts import Ordering, Step
from pop.plans.plan import PartialPlan
from pop.plans.wording import describe
from pop.teaching.faults import Fault, FaultKind


def second_links(plan: PartialPlan) -> Iterator[Fault]:
    seen = Counter[tuple[Literal, int]]()
    for link in plan.links:
        seen[link.literal, link.consumer] += 1
        if seen[link.literal, link.consumer] > 1:
            text = f"{describe(plan, link)}, which has a link for that already"
            yield Fault(FaultKind.NEEDLESS_LINK, text, (link,), needless=True)


def needless_orderings(plan: PartialPlan, works: bool, budget: Budget) -> Iterator[Fault]:
    """Orderings whose two steps could go either way. One that others imply is harmless."""
    order, linked = plan.order, {(link.producer, link.consumer) for link in plan.links}
    stated = {(each.before, each.after): each for each in plan.orderings}
    for (before, after), ordering in stated.items():
        budget.check()
        first, second = order.place[before], order.place[after]
        if (before, after) in linked or first not in order.predecessors[second]:
            continue
        if not (order.real >> first & 1 and order.real >> second & 1):
            continue
        # Only this pair is freed: what was ordered through it stays so.
        kept = [each for pair, each in stated.items() if pair != (before, after)]
        kept += (Ordering(order.ids[place], after) for place in order.predecessors[first])
        kept += (Ordering(before, order.ids[place]) for place in order.successors[second])
        looser = evolve(plan, orderings=tuple(kept))
        safe = {*looser.threats} <= {*plan.threats} and {*looser.shortfalls} <= {*plan.shortfalls}
        if safe and (verify(looser, budget).valid if works else not _interact(plan, before, after)):
            text = f"{plan.name(before)} need not come before {plan.name(after)}"
            yield Fault(FaultKind.NEEDLESS_ORDERING, text, (ordering,), needless=True)


def _interact(plan: PartialPlan, first: int, second: int) -> bool:
    """Whether one step changes what the other mentions: a missing link may need the order."""
    (needs, changes), (others, other_changes) = (
        _atoms(plan, plan.step(s)) for s in (first, second)
    )
    return bool(changes & (others | other_changes) or needs & other_changes)


def _atoms(plan: PartialPlan, step: Step) -> tuple[set[object], set[object]]:
    instance = plan.task.instantiate(step.action, step.args)
    needs = {getattr(leaf, "atom", leaf) for leaf in leaves(instance.precondition)}
    return needs, {getattr(each.change, "atom", each.change) for each in instance.effects}


def needless_steps(
    plan: PartialPlan, works: bool, unmet: Collection[Formula], budget: Budget
) -> Iterator[Fault]:
    """In a plan that works, those it works without. Else those that serve no link and no need."""
    if works:
        idle = [
            step.id for step in deorder(plan.task, plan, drop_steps=True, budget=budget).dropped
        ]
        if not verify(_without(plan, idle), budget).valid:
            idle = [step for step in idle if verify(_without(plan, [step]), budget).valid][:1]
        text = "the plan works without {}"
        idle_groups = [idle] if idle else []
    else:
        wanted = {leaf for formula in unmet for leaf in leaves(formula)}
        producers = {link.producer for link in plan.links}
        idle_groups = [
            [step.id]
            for step in plan.steps
            if plan.links and step.id not in producers
            if all(
                isinstance(effect.change, Literal) and effect.change not in wanted
                for effect in plan.task.instantiate(step.action, step.args).effects
            )
        ]
        text = "{} gives nothing that the plan needs"
    for group in idle_groups:
        steps = tuple(map(plan.step, group))
        names = " and ".join(map(plan.name, steps))
        yield Fault(FaultKind.NEEDLESS_STEP, text.format(names), steps, needless=True)


def _without(plan: PartialPlan, ids: Collection[int]) -> PartialPlan:
    """The other steps, ordered as they were."""
    order, steps = plan.order, tuple(step for step in plan.steps if step.id not in ids)
    kept = sum(1 << order.place[step.id] for step in steps)
    pairs = (
        Ordering(order.ids[place], step.id)
        for step in steps
        for place in order.maximal(order.before[order.place[step.id]] & kept)
    )
    return PartialPlan(plan.task, steps, tuple(pairs))
