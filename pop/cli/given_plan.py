"""The plan that a command of the toolbox is given, and the steps that a user names in it."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from pop.cli.common import Exit, load_plan
from pop.errors import PopError
from pop.flexibility import InvalidPlanError, Verdict, add_links, eog
from pop.limits import Budget
from pop.plans.order import CycleError
from pop.plans.plan import PartialPlan

report_format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
)


@contextmanager
def refusing_invalid(source: str) -> Iterator[None]:
    """An invalid plan has an exit status of its own."""
    try:
        yield
    except (InvalidPlanError, CycleError) as error:
        click.echo(f"{source}: {error}", err=True)
        sys.exit(Exit.NO)


def exit_status(verdict: Verdict) -> Exit:
    return Exit.YES if verdict.valid else Exit.NO if verdict.exact else Exit.LIMIT


def partial_plan(words: Sequence[str], budget: Budget, linked: bool = False) -> PartialPlan:
    """A plan file is deordered by EOG. With `linked`, JSON gets the links that it lacks."""
    task, plan = load_plan(words, budget)
    with refusing_invalid(words[-1]):
        if not isinstance(plan, PartialPlan):
            return eog(task, plan, budget)
        plan.linearize()  # which finds a cycle
        if linked and not (plan.open_conditions or plan.has_variables or plan.network):
            try:
                return add_links(plan, budget)
            except InvalidPlanError:
                if not (plan.links or plan.shortfalls):  # which show what is wrong
                    raise
    return plan


def step_named(plan: PartialPlan, word: str) -> int | str:
    """A name stays as it is. A number counts from 1 in the order in which the steps are listed."""
    if not (word.isascii() and word.isdigit()):
        return word
    if len(word) > 9 or not 1 <= int(word) <= len(plan.steps):
        raise PopError(f"there is no step {word}: the plan has {len(plan.steps)}, counted from 1")
    if plan.network is None:
        return plan.order.ids[int(word)]
    return sorted(starts := plan.network.earliest, key=starts.__getitem__)[int(word) - 1]
