"""`pop examples`: list the bundled problems, show one, or copy one out."""

import shlex
from pathlib import Path

import click

from pop.domains import EXAMPLES, source
from pop.errors import PopError
from pop.files import write_atomically

_HINTS = """\
Generated, of any size: blocks:SIZE, logistics:SIZE and hanoi:SIZE. Add :SEED for another.

pop solve NAME                  solves one
pop examples NAME               shows its PDDL
pop examples NAME --copy DIR    copies it out, to start a domain of your own"""


@click.command("examples")
@click.argument("name", required=False)
@click.option(
    "--copy",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the example to DIR/domain.pddl and DIR/problem.pddl.",
)
def command(name: str | None, folder: Path | None) -> None:
    """List the bundled problems, or show or copy one."""
    if name is None and folder:
        raise click.UsageError("name the example to copy: pop examples NAME --copy DIR")
    if name is None:
        width = max(map(len, EXAMPLES))
        rows = (f"{example:{width}}  {lesson}" for example, lesson in EXAMPLES.items())
        click.echo("\n".join([*rows, "", _HINTS]))
    elif folder is None:
        click.echo("\n".join(source(name)), nl=False)
    else:
        _copy(name, folder)


def _copy(name: str, folder: Path) -> None:
    files = dict(zip((folder / "domain.pddl", folder / "problem.pddl"), source(name), strict=True))
    for path in files:
        if path.exists():
            raise PopError(f"{path} exists already; copy the example to another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        write_atomically(path, text)
    click.echo(f"Copied. To solve it: pop solve {shlex.join(map(str, files))}")
