"""`pop execute`: where a running plan stands, and its repair."""

import sys
from pathlib import Path

import click

from pop.cli.common import Exit, plan_argument, time_limit_option
from pop.cli.given_plan import partial_plan, step_named
from pop.cli.output import exit_status, print_json, print_result, progress
from pop.execution import Progress, monitor, repair
from pop.files import read_text
from pop.limits import Budget
from pop.plans.serialize import link_to_dict, step_to_dict


@click.command("execute")
@plan_argument
@click.option("--done", multiple=True, metavar="STEP", help="A step that is done; repeat for more.")
@click.option("--state", metavar="FACTS", help="All that is true, such as 'on(a, b), clear(a)'.")
@click.option(
    "--state-file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The same from a file, with a fact or a list of facts on each line.",
)
@click.option(
    "--changed",
    multiple=True,
    metavar="FACTS",
    help="What is not as expected, such as '~on(a, b), table(a)'.",
)
@click.option("--repair", "repairing", is_flag=True, help="Print a repaired plan for the rest.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "full", "json", "plan"], case_sensitive=False),
    default="text",
    help="full and plan are for the plan that --repair prints.",
)
@time_limit_option
def command(
    words: tuple[str, ...],
    done: tuple[str, ...],
    state: str | None,
    state_file: Path | None,
    changed: tuple[str, ...],
    repairing: bool,
    output_format: str,
    budget: Budget,
) -> None:
    """Say which steps may run next, which links are broken, and whether the rest still works.

    A STEP is a name, such as 'stack(a, b)', or its number in the plan's listing, from 1.
    Without a state, the steps done are taken to have had their effects. Exits with 1 if the rest of
    the plan fails, unless --repair mends it.
    """
    if state is not None and state_file:
        raise click.UsageError("give only one of --state and --state-file")
    if output_format == "plan" and not repairing:
        raise click.UsageError("--format plan needs --repair")
    facts = read_text(state_file).splitlines() if state_file else state
    plan = partial_plan(words, budget)
    steps = [step_named(plan, word) for word in done]
    status = monitor(plan, steps, facts, changed=changed, budget=budget)
    if output_format in ("text", "full"):
        click.echo(status)
    elif not repairing:
        print_json(_data(status))
    if not repairing:
        sys.exit(Exit.YES if status.verdict else Exit.NO if status.verdict.exact else Exit.LIMIT)

    with progress(budget):
        recovery = repair(status, budget=budget)
    if output_format in ("text", "full"):
        click.echo()
        if recovery.plan is not None:
            kept, added, dropped = map(len, (recovery.kept, recovery.added, recovery.dropped))
            click.echo(f"Steps kept: {kept}, added: {added}, dropped: {dropped}.")
    print_result(recovery.result, output_format)
    sys.exit(exit_status(recovery.result))


def _data(status: Progress) -> dict[str, object]:
    return {
        "ready": [step.id for step in status.ready],
        "blocked": [step.id for step in status.blocked],
        "broken": [link_to_dict(link) for link in status.broken],
        "goal_holds": status.goal_holds,
        "reaches_goal": status.verdict.valid if status.verdict.exact else None,
        "reason": status.verdict.reason,
        "steps": [step_to_dict(step) for step in status.remaining.steps],
    }
