"""Results on standard output, as text, JSON or a plan file; progress on standard error."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
from attrs import asdict

from pop.cli.common import Exit
from pop.limits import Budget
from pop.model.durative import time_text
from pop.model.numbers import number_text
from pop.search.result import Result, Statistics, Status

if TYPE_CHECKING:
    from pop.plans.plan import PartialPlan

JSON_FORMAT = 2

_ENDINGS = {
    Status.UNSOLVABLE: (Exit.NO, "No plan exists"),
    Status.LIMIT: (Exit.LIMIT, "Stopped without a plan"),
    Status.GAVE_UP: (Exit.LIMIT, "Gave up, though a plan may exist"),
}


def exit_status(result: Result) -> Exit:
    return Exit.YES if result.status is Status.SOLVED else _ENDINGS[result.status][0]


def print_json(data: Mapping[str, object]) -> None:
    """Print one JSON object, with the format's number first."""
    import json

    click.echo(json.dumps({"format": JSON_FORMAT, **data}, default=float))


def print_plan(plan: PartialPlan, output_format: str, headline: str, **fields: object) -> None:
    """Print a plan. `headline` opens the text, and `fields` go beside "plan" in the JSON."""
    if output_format == "json":
        from pop.plans.serialize import plan_to_dict

        print_json({"status": Status.SOLVED, **fields, "plan": plan_to_dict(plan)})
    elif output_format == "plan":
        click.echo(plan_file(plan), nl=False)
    else:
        from pop.cli.plan_text import plan_text

        click.echo(f"{headline}\n\n{plan_text(plan, full=output_format == 'full')}".rstrip())


def plan_file(plan: PartialPlan) -> str:
    """The text of an IPC plan file."""
    from pop.pddl import write_plan, write_timed_plan

    if plan.network is not None:
        return write_timed_plan(plan.schedule(), plan.cost, plan.task)
    return write_plan(plan.calls(), plan.cost, plan.task)


def print_result(result: Result, output_format: str) -> None:
    """Print what a search found, or why it found nothing, and its statistics."""
    fields: dict[str, object] = {
        "status": result.status,
        "engine": result.engine,
        "strategy": result.strategy,
        "optimal": result.optimal,
        "reason": result.reason,
        "statistics": asdict(result.statistics),
    }
    if result.plan is not None:
        if result.alternatives and output_format == "json":
            from pop.plans.serialize import plan_to_dict

            fields["alternatives"] = [plan_to_dict(plan) for plan in result.alternatives]
        optimal = ", optimal" if result.optimal else ""
        headline = f"Solved by {result.engine}: {_size(result.plan)}{optimal}."
        print_plan(result.plan, output_format, headline, **fields)
        if output_format in ("text", "full"):
            for number, plan in enumerate(result.alternatives, 2):
                print_plan(plan, output_format, f"\nPlan {number}: {_size(plan)}.")
            click.echo(f"\n{_effort(result.statistics)}")
    elif output_format == "json":
        print_json(fields)
    else:  # what is not a plan must not end up in a plan file
        verdict = f"{_ENDINGS[result.status][1]}: {result.reason.rstrip('.')}."
        click.echo(f"{verdict}\n{_effort(result.statistics)}", err=output_format == "plan")


def counted(number: int, noun: str) -> str:
    """Such as "1 step" and "2,000 steps"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _size(plan: PartialPlan) -> str:
    size = counted(len(plan.steps), "step")
    if plan.cost != len(plan.steps):
        size += f", cost {(number_text if plan.network is None else time_text)(plan.cost)}"
    return size


def _effort(statistics: Statistics) -> str:
    visited = counted(statistics.visited, "node")
    time = f" in {statistics.seconds:.1f} s" if statistics.seconds >= 0.5 else ""
    return f"The search visited {visited} and generated {statistics.generated:,}{time}."


@contextmanager
def progress(budget: Budget, standing: Callable[[], str] = str) -> Iterator[None]:
    """On a terminal, keep one line up to date once a job has taken a second.

    `standing` tells of the best result so far, once there is one.
    """
    width = 0

    def show(line: str) -> None:
        nonlocal width
        click.echo(f"\r{line:{width}}\r", nl=False, err=True)
        width = len(line)

    def tick() -> None:
        if budget.elapsed >= 1:
            doing = f"{counted(budget.nodes, 'node')} visited" if budget.nodes else "working"
            show(f"  {budget.elapsed:.0f} s, {standing() or doing} (Ctrl-C stops)")

    if sys.stderr.isatty():
        budget.on_tick = tick
    try:
        yield
    finally:
        budget.on_tick = None
        if width:
            show("")
