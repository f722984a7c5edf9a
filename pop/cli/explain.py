"""`pop explain`: why steps and orderings are in a plan."""

import click

from pop.cli.common import plan_argument, time_limit_option
from pop.cli.given_plan import partial_plan, step_named
from pop.limits import Budget


@click.command("explain")
@plan_argument
@click.option("--step", metavar="STEP", help="Why is this step in the plan?")
@click.option("--order", nargs=2, metavar="STEP STEP", help="Must the first precede the second?")
@time_limit_option
def command(
    words: tuple[str, ...], step: str | None, order: tuple[str, str] | None, budget: Budget
) -> None:
    """Say why each step is in a plan, and why the steps are ordered.

    A STEP is a name, such as 'stack(a, b)', or its number in the plan's listing, from 1.
    """
    plan = partial_plan(words, budget, linked=True)
    questions = [question for question in ([step] if step is not None else None, order) if question]
    answers = [plan.explain(*(step_named(plan, word) for word in asked)) for asked in questions]
    click.echo("\n\n".join(answers) or plan.explain())
