"""Makes the tutorial's notebook, with its outputs, and its pictures from tutorial.md.

Run it from the repository's root: python -m docs.tools.build_tutorial
"""

import doctest
import re
import shutil
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from docs.tools.pages import Block, blocks, commands, run_page

SOURCE = Path(__file__).resolve().parents[1] / "tutorial.md"
NOTEBOOK = SOURCE.with_suffix(".ipynb")
PICTURES = SOURCE.with_suffix("")

# Jupyter hides the SVG in a notebook that its reader has not run yet, and shows a PNG in its place.
_WITH_PNG = """
import pop.display, pop.visualize
get_ipython().display_formatter.formatters["image/png"].for_type(
    pop.display.Drawable, lambda plan: (pop.visualize.render(plan, "png"), {"width": 700})
)
"""


def notebook() -> NotebookNode:
    cells = [cell for block in blocks(SOURCE) for cell in _cells(block) if cell.source]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # not random, so that the file changes only with its source
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})


def _cells(block: Block) -> Iterator[NotebookNode]:
    if block.title:
        yield new_code_cell(f"%%writefile {block.title}\n{block.text}")
    elif block.language == "console":
        lines = (command.line.partition("  #")[0] for command in commands(block))
        yield new_code_cell("\n".join(f"!{line}" for line in lines))
    elif block.language == "python":
        yield from map(new_code_cell, _code(block.text))
    elif block.language:
        yield new_markdown_cell(f"```{block.language}\n{block.text}```")
    else:  # in a notebook the plans draw themselves
        yield new_markdown_cell(re.sub(r"(?m)^!\[.*\n", "", block.text).strip())


def _code(text: str) -> Iterator[str]:
    """A cell shows only its last value, so one ends wherever the page shows output."""
    examples = doctest.DocTestParser().get_examples(text)
    source = "" if examples else re.sub(r'(?m)^draw\((.*), ".*"\)$', r"\1", text)
    for example in examples:
        source += example.source
        if example.want:
            yield source.strip()
            source = ""
    yield source.strip()


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        run_page(SOURCE)
        for picture in Path().glob("*.svg"):
            shutil.copy(picture, PICTURES)
    from nbclient import NotebookClient

    with TemporaryDirectory() as folder:
        client = NotebookClient(
            notebook(),
            resources={"metadata": {"path": folder}},
            extra_arguments=[f"--IPKernelApp.code_to_run={_WITH_PNG}"],
            record_timing=False,
            coalesce_streams=True,
        )
        nbformat.write(client.execute(), NOTEBOOK)
