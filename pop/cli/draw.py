"""`pop draw`: draw a saved plan."""

from functools import wraps
from pathlib import Path
from typing import Any

import click

from pop.cli.common import Callback, load_plan, plan_argument
from pop.cli.given_plan import refusing_invalid
from pop.flexibility import eog
from pop.visualize import VIEWS, check_drawable, draw


def diagram_options(callback: Callback) -> Callback:
    """Hand the command `look`: the keywords for `draw`."""

    @click.option(
        "--view",
        type=click.Choice(VIEWS, case_sensitive=False),
        default="auto",
        help="How much to show. By default the plan's size decides.",
    )
    @click.option("--effects", is_flag=True, help="Give each effect a row as well.")
    @click.option(
        "--static/--no-static", default=None, help="List static preconditions, or only count them."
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
        names = ("view", "effects", "static", "color_by", "title", "legend")
        look = {name: given.pop(name) for name in names}
        callback(look=look, **given)

    return with_look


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
def command(words: tuple[str, ...], outputs: tuple[Path, ...], look: dict[str, Any]) -> None:
    """Draw a saved plan.

    The plan is JSON, which carries its task, or a plan file from any planner, which is first given
    its causal links.
    """
    task, plan = load_plan(words)
    outputs = outputs or (Path(f"{words[-1]}.svg"),)
    for output in outputs:
        check_drawable(output)
    if isinstance(plan, list):
        with refusing_invalid(words[-1]):
            plan = eog(task, plan)
    for output in outputs:
        draw(plan, output, **look)
        click.echo(f"Wrote {output}", err=True)
