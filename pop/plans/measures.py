"""How loose a plan is, and how it could run in parallel."""

from collections.abc import Mapping

from attrs import field, frozen

from pop.bitset import members
from pop.limits import Budget
from pop.plans.changes import Changes
from pop.plans.counting import Count, count
from pop.plans.interference import interference
from pop.plans.order import Order
from pop.plans.parts import Step
from pop.plans.plan import PartialPlan


@frozen
class Measures:
    """Every step is taken to last one unit of time."""

    flex: float
    width: int  # the most steps of which no two are ordered
    critical_path: tuple[Step, ...]  # a longest chain
    layers: tuple[tuple[Step, ...], ...]  # the steps of one may run at the same instant
    slack: Mapping[int, int] = field(hash=False)  # by id: the delay that lengthens no longest chain
    linearizations: Count


def analyze(plan: PartialPlan, budget: Budget | None = None) -> Measures:
    order, steps = plan.order, [plan.step(step) for step in plan.order.ids]
    earliest = [0]
    for direct in order.predecessors[1:]:
        earliest.append(max(earliest[place] for place in direct) + 1)
    latest = list(earliest)
    for place in reversed(range(len(steps) - 1)):
        latest[place] = min(latest[other] for other in order.successors[place]) - 1

    path, place = [], len(steps) - 1
    while place := max(reversed(order.predecessors[place]), key=earliest.__getitem__):
        path.append(steps[place])
    changes = Changes(plan.task, plan.linearize(), budget)
    layers = _layers(order, interference(changes), latest)
    return Measures(
        plan.flex,
        _width(order, changes.budget),
        tuple(reversed(path)),
        tuple(tuple(steps[place] for place in members(layer)) for layer in layers),
        {steps[place].id: latest[place] - earliest[place] for place in members(order.real)},
        count(order, budget),
    )


def _layers(order: Order, clashes: list[int], latest: list[int]) -> list[int]:
    """List scheduling: the most urgent step first, into the first layer that can take it."""
    layers: list[int] = []
    level = {0: 0}
    for place in sorted(members(order.real), key=latest.__getitem__):
        index = max(level[other] for other in order.predecessors[place])
        while index < len(layers) and layers[index] & clashes[place]:
            index += 1
        if index == len(layers):
            layers.append(0)
        layers[index] |= 1 << place
        level[place] = index + 1
    return layers


def _width(order: Order, budget: Budget) -> int:
    """The fewest chains that cover the steps (Dilworth), by matching steps to later ones.

    The closure is dense, so the augmenting paths are found on its bitsets.
    """
    leader: dict[int, int] = {}  # a step -> the one before it in its chain
    follower: dict[int, int] = {}
    unmatched = order.real
    for root in members(order.real):
        budget.check()
        unseen, queue, came_from = order.real, [root], {}
        for place in queue:
            if free := order.after[place] & unmatched:
                end: int | None = (free & -free).bit_length() - 1
                unmatched ^= free & -free
                while end is not None:
                    place = came_from.get(end, place)  # noqa: PLW2901 - walking back to the root
                    leader[end], follower[place], end = place, end, follower.get(place)
                break
            for later in members(order.after[place] & unseen):
                came_from[later] = place
                queue.append(leader[later])
            unseen &= ~order.after[place]
    return unmatched.bit_count()
