"""Explanation-based order generalisation, or EOG (Kambhampati and Kedar 1994)."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from attrs import evolve

from pop.errors import PopError
from pop.flexibility.history import History, valid_run
from pop.flexibility.history import InvalidPlanError as InvalidPlanError  # noqa: PLC0414
from pop.flexibility.linking import Linking
from pop.flexibility.protection import protect
from pop.limits import Budget
from pop.model.durative import TimedCall
from pop.model.task import Task
from pop.plans.changes import Changes
from pop.plans.parts import FINISH, Link, Step
from pop.plans.plan import PartialPlan
from pop.plans.support import Support
from pop.simulator.simulation import StepLike

Calls: TypeAlias = Iterable[StepLike]


def eog(task: Task, calls: Calls, budget: Budget | None = None) -> PartialPlan:
    """Loosen a valid sequence of `(action, args)` into a partial plan with safe causal links.

    Each precondition is linked to its earliest producer that nothing undoes on the way, and only
    the orderings that make and protect those links, or that numbers need, are kept. A timed plan
    is loosened into a temporal network.
    """
    if task.is_temporal:
        from pop.flexibility.timed import deorder_timed

        given = list(calls)
        timed = [step for step in given if isinstance(step, TimedCall)]
        if len(timed) < len(given):
            raise PopError("the task has time, so each step must be a TimedCall")
        return deorder_timed(task, timed, budget)
    simulation = valid_run(task, calls, budget)
    steps = [Step(number, *call) for number, call in enumerate(simulation.calls, FINISH + 1)]
    return generalize(History(Changes(task, steps, budget), simulation))


def replay(task: Task, steps: Sequence[Step], budget: Budget | None = None) -> History:
    """The history of steps that solve the task, and that keep their ids."""
    simulation = valid_run(task, [(step.action, step.args) for step in steps], budget)
    return History(Changes(task, steps, budget), simulation)


def generalize(history: History, wishes: Iterable[Link] = ()) -> PartialPlan:
    """EOG, which keeps those of `wishes` that are true links of this run."""
    linking = Linking(history, wishes)
    plan = _ordered(linking)
    if history.changes.conditional and linking.confront_idle_threats():
        linking.support.undoers.clear()
        other = _ordered(linking)
        return other if other.flex > plan.flex else plan
    return plan


def _ordered(linking: Linking) -> PartialPlan:
    plan = protect(linking.support, linking.links)
    if not linking.changes.watched:
        return plan
    from pop.flexibility.resources import with_resource_orderings

    return with_resource_orderings(plan, linking)


def add_links(plan: PartialPlan, budget: Budget | None = None) -> PartialPlan:
    """A plan whose first linearisation works, with the links that it lacks and no more order.

    Where the plan relies on a white knight, a link has a threat.
    """
    history = replay(plan.task, plan.linearize(), budget)
    linking = Linking(history, plan.links, plan.order.before)
    if history.changes.conditional and not plan.links:
        linking.confront_threats(plan.order)
    links = linking.links
    stated = {(link.literal, link.consumer) for link in plan.links}
    order, changes = plan.order, history.changes
    support, found = Support(changes, (*plan.links, *links), (), order), list(plan.links)
    for link in (link for link in links if (link.literal, link.consumer) not in stated):
        makers = support.makers[link.literal] | changes.initially(link.literal)
        makers &= order.before[order.place[link.consumer]]
        if makers >> order.place[link.producer] & 1 and not support.threatening(link):
            found.append(link)
        elif makers:  # the run's producer is not the only one, and another may be safe
            options = [evolve(link, producer=step) for step in reversed(order.ids_of(makers))]
            found.append(next((k for k in options if not support.threatening(k)), options[0]))
    return evolve(plan, links=tuple(found))
