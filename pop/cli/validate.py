"""`pop validate`: check a plan."""

import sys

import click

from pop.cli.common import Exit, load_plan, plan_argument, time_limit_option
from pop.cli.given_plan import exit_status, report_format_option
from pop.cli.output import print_json
from pop.flexibility.validation import validate
from pop.limits import Budget

_VERDICTS = {Exit.YES: "valid", Exit.NO: "invalid", Exit.LIMIT: "undecided"}


@click.command("validate")
@plan_argument
@report_format_option
@time_limit_option
def command(words: tuple[str, ...], output_format: str, budget: Budget) -> None:
    """Check that a plan solves its task.

    A plan file from any planner is executed step by step. For a partial plan saved as JSON, every
    order that it allows must work, and any causal links must be true, safe, needed and complete.
    """
    task, plan = load_plan(words, budget)
    verdict = validate(task, plan, budget)
    if output_format == "json":
        print_json({"status": _VERDICTS[exit_status(verdict)], "reason": str(verdict)})
    else:
        click.echo(verdict)
    sys.exit(exit_status(verdict))
