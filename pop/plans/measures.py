"""How loose a plan is, and how it could run in parallel."""

from collections.abc import Mapping

from attrs import field, frozen

from pop.bitset import lowest, members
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
    unmatched = order.real
    for root in members(order.real):
        budget.check()
        if end := _augment(order, leader, unmatched, root):
            unmatched ^= 1 << end
    return unmatched.bit_count()


def _augment(order: Order, leader: dict[int, int], unmatched: int, root: int) -> int | None:
    """Give `root` a follower, by taking over those of others if need be. Returns the new one."""
    unseen, queue = order.real, [root]
    taken: dict[int, tuple[int, int]] = {}  # a leader -> who would take its follower, and that one
    for place in queue:
        if free := order.after[place] & unmatched:
            leader[lowest(free)], loser = place, place
            while loser != root:
                loser, follower = taken[loser]
                leader[follower] = loser
            return lowest(free)
        for follower in members(order.after[place] & unseen):
            taken[leader[follower]] = place, follower
            queue.append(leader[follower])
        unseen &= ~order.after[place]
    return None
