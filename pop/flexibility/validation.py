"""Judging a plan as its author gives it: a plan file from any planner, or a partial plan."""

from typing import NamedTuple

from attrs import evolve

from pop.flexibility.generalization import Calls
from pop.flexibility.verification import Verdict, verify
from pop.limits import Budget
from pop.model.durative import time_text
from pop.model.formulas import Number
from pop.model.numbers import number_text
from pop.model.task import Task
from pop.pddl import parse_timed_plan
from pop.plans.audit import link_faults
from pop.plans.plan import PartialPlan
from pop.plans.wording import describe
from pop.simulator import Simulation, simulate


class Judgement(NamedTuple):
    """`cost` and `plan` are there if the verdict is "valid"."""

    verdict: Verdict
    cost: Number | None = None
    plan: PartialPlan | None = None


def judge_plan_file(
    task: Task, text: str, source: str = "<plan>", budget: Budget | None = None
) -> Judgement:
    """The verdict on a plan file, its cost, and its deordering. Bad syntax is a `PopError`."""
    from pop.flexibility.deordering import deorder

    steps = parse_timed_plan(text, task, source, budget)
    simulation = simulate(task, steps, budget)
    if not simulation.valid:
        return Judgement(judge_run(simulation))
    plan = deorder(task, steps, budget=budget).plan
    return Judgement(judge_run(simulation), simulation.cost, plan)


def validate(task: Task, plan: Calls | PartialPlan, budget: Budget | None = None) -> Verdict:
    """Steps must work as they are given, and those with one time stamp must not interfere.

    A partial plan must work in every order. If it states causal links, they must show that.
    """
    if not isinstance(plan, PartialPlan):
        return judge_run(simulate(task, plan, budget))
    plan = plan if plan.task is task else evolve(plan, task=task)
    if plan.network is not None:
        return verify(plan, budget)
    faults = link_faults(plan, budget)
    if plan.has_variables and faults:
        return Verdict(False, "the plan is unfinished", faults=tuple(faults))
    verdict = verify(plan, budget)
    if verdict.order and verdict.exact:
        faults += [f"shortfall: {describe(plan, each)}" for each in plan.shortfalls]
    if not (faults := [fault for fault in faults if fault != verdict.reason]):  # a cycle is in both
        return verdict
    if verdict.valid or not verdict.exact:
        works = "every order works" if verdict.valid else "no order was seen to fail"
        verdict = Verdict(False, f"{works}, but the causal links do not show it")
    return evolve(verdict, faults=tuple(faults))


def judge_run(simulation: Simulation) -> Verdict:
    if simulation.failure:
        return Verdict(False, str(simulation.failure), simulation=simulation)
    count, cost = len(simulation.calls), simulation.cost
    reason = f"the goal holds after {count:,} step{'s' * (count != 1)}"
    if not simulation.task.is_temporal:
        return Verdict(True, f"{reason}, at cost {number_text(cost)}", simulation=simulation)
    reason += f", with makespan {time_text(simulation.makespan)}"
    reason += f" and cost {time_text(cost)}" * (cost != simulation.makespan)
    return Verdict(True, reason, simulation=simulation)
