"""`pop gallery`: draw the manual's pictures."""

from pathlib import Path

import click

from pop.visualize import make_gallery


@click.command("gallery", hidden=True)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Write the manual's gallery page and its images into FOLDER."""
    click.echo(f"Wrote {make_gallery(folder)}", err=True)
