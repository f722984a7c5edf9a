"""`pop draw`: draw a saved plan. Other commands share its options, so it imports on use."""

from __future__ import annotations

from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from pop.cli.common import Callback, Calls, load_plan, plan_argument
from pop.visualize import DIRECTIONS, VIEWS, LookOptions

if TYPE_CHECKING:
    from pop.model.task import Task
    from pop.plans.plan import PartialPlan
    from pop.search.result import Result
    from pop.teaching import Fault
    from pop.visualize import Recording


def diagram_options(callback: Callback) -> Callback:
    """Hand the command `look`: the keywords for `draw`."""

    @click.option(
        "--view",
        type=click.Choice(VIEWS, case_sensitive=False),
        default="auto",
        help="How much a picture shows. By default the plan's size decides.",
    )
    @click.option(
        "--direction",
        type=click.Choice(DIRECTIONS, case_sensitive=False),
        default="auto",
        help="The way that time runs in a picture: right, unless only down fits --size well.",
    )
    @click.option(
        "--size",
        metavar="SIZE",
        help="Fit the picture to a slide, page or column, or to 16x9cm, in the richest view "
        "whose text stays readable.",
    )
    @click.option("--initial", is_flag=True, help="Draw the initial state on Start.")
    @click.option("--levels/--no-levels", default=True, help="Draw the levels of resources.")
    @click.option("--effects", is_flag=True, help="Draw a row for each effect as well.")
    @click.option(
        "--static/--no-static", default=None, help="Draw static preconditions, or only count them."
    )
    @click.option(
        "--color-by",
        "--colour-by",
        multiple=True,
        metavar="NAME",
        help="Colour the steps that use this object, or each object of this type.",
    )
    @click.option("--title", default="", help="A line above the picture.")
    @click.option("--legend/--no-legend", default=True, help="Explain the signs under the picture.")
    @wraps(callback)
    def with_look(**given: Any) -> None:
        look = {name: given.pop(name) for name in LookOptions.__annotations__}
        if look["size"] is not None:  # before a search that may be long
            from pop.visualize import check_size

            check_size(look["size"])
        callback(look=look, **given)

    return with_look


def require_picture(wanted: bool, how: str) -> None:
    """Refuse a picture's options if none is `wanted`. `how` is the way to ask for one."""
    context = click.get_current_context()
    for option in context.command.params:
        given = context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
        if given and option.name in LookOptions.__annotations__ and not wanted:
            names = "/".join([option.opts[0], *option.secondary_opts])
            raise click.UsageError(f"{names} is for a picture, so it needs {how}")


def _framable(_: click.Context, __: click.Parameter, place: Path | None) -> Path | None:
    if place is not None:
        from pop.visualize import check_frames

        check_frames(place)
    return place


frames_option = click.option(
    "--frames",
    type=click.Path(path_type=Path),
    metavar="DIR | NAME.pdf",
    callback=_framable,
    help="Draw each refinement: as SVG in a folder, or as NAME-000.pdf and so on, in any format.",
)


def write_frames(recording: Recording, result: Result, folder: Path, look: LookOptions) -> None:
    """Save the frames of a search that found a plan, and say what they show."""
    from pop.visualize import save_frames

    paths = save_frames(recording, folder, result.plan, **look)
    click.echo(f"Wrote {len(paths):,} frames to {folder}", err=True)
    if recording.path(result.plan):
        return
    if recording.capped and recording.path():
        why = "The search was too long to record, so the last frame leaps to its final plan"
    elif recording.capped and result.engine == "pocl":
        why = "The search was too long to record, so the frames rebuild the plan"
    else:
        why = f"No line of refinements led to {result.engine}'s plan, so the frames rebuild it"
    click.echo(f"{why}.", err=True)


@click.command("draw")
@plan_argument
@click.option(
    "-o",
    "--output",
    "outputs",
    type=click.Path(path_type=Path),
    multiple=True,
    metavar="FILE",
    help="Ends in .svg, .png, .pdf, .dot, .tex, .tikz or .mmd. May be repeated. By default, "
    "the plan's file with .svg added.",
)
@diagram_options
def command(words: tuple[str, ...], outputs: tuple[Path, ...], look: LookOptions) -> None:
    """Draw a saved plan.

    The plan is JSON, which carries its task, or a plan file from any planner, which is first given
    its causal links. A wrong plan is drawn with its faults marked, as by `pop check`.
    """
    from pop.visualize import check_drawable, draw

    task, plan = load_plan(words)
    outputs = outputs or (Path(f"{words[-1]}.svg"),)
    for output in outputs:
        check_drawable(output)
    plan, faults = _marked(task, plan)
    for output in outputs:
        draw(plan, output, remarks=faults, **look)
        click.echo(f"Wrote {output}" + ", with the plan's faults marked" * bool(faults), err=True)


def _marked(task: Task, plan: PartialPlan | Calls) -> tuple[PartialPlan, list[Fault]]:
    """What is wrong with a plan that claims to be finished. Any other shows its own flaws."""
    from pop.flexibility import eog, validate
    from pop.simulator import simulate
    from pop.teaching import check, check_sequence

    if isinstance(plan, list):
        if simulate(task, plan).valid:
            return eog(task, plan), []
        marking = check_sequence(task, plan)
    elif plan.open_conditions or plan.has_variables or validate(task, plan).valid:
        return plan, []
    else:
        marking = check(plan)
    return marking.plan, [fault for fault in marking.faults if not fault.needless]
