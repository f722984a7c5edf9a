"""How much work a lifted plan's open conditions leave."""

from math import inf
from typing import Any

from pop.bitset import members
from pop.model.formulas import Number
from pop.pocl.lifted.constraints import overlap
from pop.pocl.lifted.model import Achiever, Model
from pop.pocl.lifted.node import Choice, LiftedNode, Need
from pop.pocl.lifted.schemas import Goal
from pop.pocl.lifted.start import Measure
from pop.pocl.lifted.suppliers import suppliers
from pop.pocl.lifted.threats import admits, is_needed


def estimate(
    model: Model, node: LiftedNode, flaw: Need | Choice, measure: Measure, reuse: bool
) -> float:
    """With `reuse`, what a step of the plan could give is free. Otherwise only Start's is."""
    if isinstance(flaw, Choice):
        ways = flaw.disjunction.ways
        return min(
            [_of_goal(model, node, way, flaw.step, measure, reuse) for way in ways], default=inf
        )
    kind, domains = flaw.literal.kind, flaw.literal.pick(node.store.domains)
    if not reuse:
        return node.start.distance(kind, domains, measure)
    return 0 if any(suppliers(model, node, flaw)) else node.start.anew(kind, domains, measure)


def _of_goal(
    model: Model, node: LiftedNode, goal: Goal, step: int, measure: Measure, reuse: bool
) -> float:
    if not admits(model, node, step, goal):
        return inf
    literals = map(node.steps[step].literal, goal.literals)
    flaws: list[Need | Choice] = [
        Need(each, step) for each in literals if not is_needed(node, step, each)
    ]
    flaws += [Choice(each, step) for each in goal.choices]
    parts = [estimate(model, node, flaw, measure, reuse) for flaw in flaws]
    return sum(parts) if measure in (Measure.STEPS, Measure.EFFORT) else max(parts, default=0)


def estimates(model: Model, node: LiftedNode) -> list[float]:
    """For each open condition, the steps that it needs if existing ones give what they can.

    A producer feeds only one of the conditions that would destroy its literal. An estimate is
    infinite only if the plan is a dead end.
    """
    if node.estimates is None:
        node.estimates = found = []
        claimed, domains = set(), node.store.domains
        for flaw in node.open:
            if isinstance(flaw, Choice):
                found.append(estimate(model, node, flaw, Measure.STEPS, reuse=True))
                continue
            contested = False
            for _, token in suppliers(model, node, flaw):
                if token is None or token not in claimed:
                    claimed.add(token)
                    found.append(0)
                    break
                contested = True
            else:
                cost = node.start.anew(flaw.literal.kind, flaw.literal.pick(domains))
                found.append(1 if contested and cost == inf else cost)
    return node.estimates


def prices(model: Model, node: LiftedNode, first: int = 0) -> list[Number]:
    """For each step from `first` on, a lower bound on its cost."""
    return [model.price(step.schema, step.pick(node.store.domains)) for step in node.steps[first:]]


def lower_bound(model: Model, node: LiftedNode) -> Any:
    """A cost that no completion of the plan stays below. It is exact, or else infinite."""
    costs = prices(model, node)
    bound = _unavoidable(model, node)
    if bound == inf:  # a sum with it would turn a huge cost into a float
        return inf
    bound += sum(costs)
    for flaw in node.open:
        # Whatever achieves a condition comes before the step that needs it.
        depth = estimate(model, node, flaw, Measure.COST, reuse=False)
        if depth == inf:
            return inf
        later = members(node.order.after[flaw.step] | 1 << flaw.step)
        bound = max(bound, depth + sum([costs[step] for step in later]))
    return bound


def _unavoidable(model: Model, node: LiftedNode) -> Any:
    """The least cost of new steps for open conditions, no two of which one step could serve."""
    schemas, store = model.task.schemas, node.store
    chosen: list[list[Achiever]] = []
    total: Number = 0
    for flaw in node.open:
        if isinstance(flaw, Choice) or any(suppliers(model, node, flaw)):
            continue
        achievers = model.achievers(flaw.literal.kind, flaw.literal.pick(store.domains))
        if not achievers:
            return inf
        if not any(_may_share(achievers, others) for others in chosen):
            chosen.append(achievers)
            total += min(model.price(schemas[each.schema], each.domains) for each in achievers)
    return total


def _may_share(ones: list[Achiever], others: list[Achiever]) -> bool:
    return any(
        one.schema == other.schema and overlap(one.domains, other.domains)
        for one in ones
        for other in others
    )
