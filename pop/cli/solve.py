"""`pop solve`: find a plan."""

import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

import pop
from pop.cli.common import (
    Exit,
    draw_option,
    format_option,
    limit_options,
    load_plan,
    load_task,
    task_argument,
)
from pop.cli.draw import diagram_options, frames_option, require_picture, write_frames
from pop.cli.output import counted, exit_status, plan_file, print_result, progress
from pop.cli.search_options import search_options
from pop.engines import opening_engine
from pop.limits import Budget, LimitReached
from pop.model.numbers import number_text
from pop.plans.plan import PartialPlan
from pop.search.options import Settings
from pop.search.result import Result, Statistics, Status
from pop.solve import Solving
from pop.visualize import LookOptions

if TYPE_CHECKING:
    from pop.search.events import Listener
    from pop.visualize import Recording


@click.command("solve")
@task_argument
@format_option
@draw_option
@click.option("--trace", is_flag=True, help="Tell the story of the search.")
@frames_option
@click.option(
    "--start",
    type=click.Path(path_type=Path),
    metavar="PLAN.json",
    help="Refine this partial plan instead of the empty one.",
)
@click.option("--improve", metavar="PLAN", help="Begin with this plan, from a plan file or JSON.")
@click.option(
    "--plans",
    type=click.IntRange(min=1),
    default=1,
    metavar="K",
    help="Give the best K plans found that really differ.",
)
@click.option(
    "--save",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Write each better plan there as it comes: JSON with --format json, else a plan file.",
)
@diagram_options
@limit_options
@search_options
def command(
    words: tuple[str, ...],
    output_format: str,
    picture: Path | None,
    trace: bool,
    frames: Path | None,
    start: Path | None,
    improve: str | None,
    plans: int,
    folder: Path | None,
    look: LookOptions,
    budget: Budget,
    engine: str,
    settings: Settings,
) -> None:
    """Find a plan, or prove that there is none.

    The task is a bundled example (see `pop examples`), a PDDL domain and problem, or a problem
    whose domain file lies beside it.
    """
    require_picture(bool(picture or frames), "--draw or --frames")
    listener, recording = _listener(trace, frames, output_format)
    if plans > 1 and output_format == "plan" and not folder:
        raise click.UsageError("a plan file holds one plan; add --save FOLDER to get the others")
    save = _saver(folder, output_format) if folder else None

    solving, status = None, None
    try:
        with progress(budget, lambda: _standing(solving)):
            if improve:
                task, settings["improve"] = load_plan((*words, improve), budget)
            else:
                task = load_task(words, budget)
            if start:
                settings["start"] = pop.load_plan(start, task)
            settings["plans"] = plans
            solving = Solving(task, engine, budget, listener, settings)
            for result in solving.results(each=save is not None):
                if save:
                    save(result)
    except LimitReached as limit:  # while reading
        statistics = Statistics(seconds=budget.elapsed)
        result = Result(
            Status.LIMIT, opening_engine(engine), reason=str(limit), statistics=statistics
        )
    except KeyboardInterrupt:
        if solving is None:
            raise
        result, status = solving.interrupted(), Exit.INTERRUPTED
        if save:
            save(result)

    # A missing renderer must not lose the printed plan, nor a closed pipe the pictures.
    try:
        if trace and output_format in ("text", "full"):
            click.echo()
        print_result(result, output_format)
    finally:
        if result.plan is not None and picture:
            result.plan.draw(picture, **look)
        if result.plan is not None and frames and recording is not None:
            write_frames(recording, result, frames, look)
    sys.exit(status or exit_status(result))


def _listener(
    trace: bool, frames: Path | None, output_format: str
) -> "tuple[Listener | None, Recording | None]":
    listeners: list[Listener] = []
    recording = None
    if trace:
        from pop.visualize import Narrator

        listeners.append(Narrator(partial(click.echo, err=output_format in ("json", "plan"))))
    if frames:
        from pop.visualize import Recording

        listeners.append(recording := Recording())
    if not listeners:
        return None, None
    from pop.visualize import together

    return together(*listeners), recording


def _standing(solving: Solving | None) -> str:
    if solving is None or (leader := solving.run.best.leader) is None:
        return ""
    score = leader.score
    cost = -score.cost if solving.run.task.metric.maximize else score.cost
    return (
        f"best so far: {counted(score.steps, 'step')}, cost {number_text(cost)}, "
        f"flex {float(score.flex):.2f}, makespan {number_text(score.makespan)}"
    )


def _saver(folder: Path, output_format: str) -> Callable[[Result], None]:
    """A function that writes a result's new plans, numbered after the files that are there."""
    from pop.files import check_writable, write_atomically

    folder.mkdir(parents=True, exist_ok=True)
    check_writable(folder / "plan")
    taken = (int(path.stem) for path in folder.iterdir() if path.stem.isdecimal())
    numbers = count(max(taken, default=0) + 1)
    saved: list[PartialPlan] = []

    def save(result: Result) -> None:
        for plan in reversed(result.plans):
            if plan not in saved:
                if output_format == "json":
                    plan.save(folder / f"{next(numbers):03}.json")
                else:
                    write_atomically(folder / f"{next(numbers):03}.plan", plan_file(plan))
        saved[:] = result.plans

    return save
