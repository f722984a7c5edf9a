"""`pop explain`: why steps and orderings are in a plan."""

import click

from pop.cli.common import plan_argument, time_limit_option
from pop.cli.given_plan import partial_plan, step_named
from pop.limits import Budget


@click.command("explain")
@plan_argument
@click.option(
    "--step", "steps", multiple=True, metavar="STEP", help="Why is this step in the plan?"
)
@click.option(
    "--order",
    "pairs",
    multiple=True,
    nargs=2,
    metavar="STEP STEP",
    help="Must the first precede the second?",
)
@time_limit_option
def command(
    words: tuple[str, ...],
    steps: tuple[str, ...],
    pairs: tuple[tuple[str, str], ...],
    budget: Budget,
) -> None:
    """Say why each step is in a plan, and why the steps are ordered.

    A STEP is a name, such as 'stack(a, b)', or its number in the plan's listing, from 1.
    Both options may be repeated.
    """
    plan = partial_plan(words, budget, linked=True)
    questions = [*((step,) for step in steps), *pairs]
    answers = [plan.explain(*(step_named(plan, word) for word in asked)) for asked in questions]
    click.echo("\n\n".join(answers) or plan.explain())
