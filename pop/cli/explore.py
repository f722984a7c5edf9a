"""`pop explore`: write a page on which to walk through a search."""

import sys
from pathlib import Path
from typing import Any

import click

from pop.cli.common import limit_options, load_task, task_argument
from pop.cli.draw import diagram_options
from pop.cli.output import exit_status, print_result, progress
from pop.cli.search_options import search_options
from pop.errors import PopError
from pop.files import check_writable
from pop.limits import Budget
from pop.solve import solve
from pop.visualize import Recording, save_explorer


@click.command("explore")
@task_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="explorer.html",
    show_default=True,
    metavar="PAGE.html",
    help="The page to write.",
)
@click.option(
    "--max-nodes",
    type=click.IntRange(min=1),
    default=300,
    show_default=True,
    metavar="N",
    help="Draw this many partial plans at most.",
)
@diagram_options
@limit_options
@search_options
def command(
    words: tuple[str, ...],
    output: Path,
    max_nodes: int,
    look: dict[str, Any],
    budget: Budget,
    engine: str,
    settings: dict[str, Any],
) -> None:
    """Write a web page that shows a search and runs its plan.

    The page is one file, and works offline.
    """
    if output.suffix.lower() not in (".html", ".htm"):
        raise PopError(f"{output}: the page's name must end in .html")
    check_writable(output)
    recording = Recording()
    recording.limit = max(recording.limit, max_nodes)
    with progress(budget):
        task = load_task(words, budget)
        result = solve(task, engine, budget=budget, listener=recording, **settings)
    print_result(result, "text")
    save_explorer(task, recording, result, output, max_nodes, **look)
    click.echo(f"Wrote {output}", err=True)
    sys.exit(exit_status(result))
