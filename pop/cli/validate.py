"""`pop validate`: check a plan."""

import sys

import click

from pop.cli.common import Exit, load_plan, plan_argument, time_limit_option
from pop.cli.output import counted, print_json
from pop.limits import Budget
from pop.model.numbers import number_text
from pop.plans.plan import PartialPlan
from pop.simulator import Simulation, simulate

_VERDICTS = {Exit.YES: "valid", Exit.NO: "invalid", Exit.LIMIT: "undecided"}


@click.command("validate")
@plan_argument
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text")
@time_limit_option
def command(words: tuple[str, ...], output_format: str, budget: Budget) -> None:
    """Check that a plan solves its task.

    A plan file from any planner is executed step by step. For a partial plan saved as JSON, every
    order that it allows must work, and its causal links must be true and safe.
    """
    task, plan = load_plan(words, budget)
    if isinstance(plan, PartialPlan):
        status, report = _judge_partial_plan(plan, budget)
    else:
        status, report = judge_sequence(simulate(task, plan, budget))
    if output_format == "json":
        print_json({"status": _VERDICTS[status], "reason": report})
    else:
        click.echo(report)
    sys.exit(status)


def judge_sequence(simulation: Simulation) -> tuple[Exit, str]:
    if simulation.failure:
        return Exit.NO, f"Invalid: {simulation.failure}."
    steps = counted(len(simulation.calls), "step")
    return Exit.YES, f"Valid: the goal holds after {steps}, at cost {number_text(simulation.cost)}."


def _judge_partial_plan(plan: PartialPlan, budget: Budget) -> tuple[Exit, str]:
    from pop.flexibility import verify
    from pop.plans import link_faults

    faults = link_faults(plan, budget)
    if plan.has_variables and faults:
        return Exit.NO, "\n  ".join(["Invalid: the plan is unfinished.", *faults])
    verdict = verify(plan, budget)
    report = str(verdict)
    if faults := [fault for fault in faults if fault != verdict.reason]:  # a cycle is in both
        if verdict.valid or not verdict.exact:
            works = "every order works" if verdict.valid else "no order was seen to fail"
            report = f"Invalid: {works}, but the causal links do not show it."
        return Exit.NO, "\n  ".join([f"{report}\nFaults in the causal links:", *faults])
    return Exit.YES if verdict.valid else Exit.NO if verdict.exact else Exit.LIMIT, report
