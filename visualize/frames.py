"""The path to a search's solution, as numbered pictures."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import evolve

from pop.errors import PopError
from pop.files import write_atomically
from pop.plans import describe
from pop.plans.parts import Threat
from pop.plans.plan import PartialPlan

from .compose import Look
from .diagram import Diagram
from .output import check_drawable, encode, refinement
from .recording import Node, Recording
from .story import origin, repair_text


def save_frames(
    recording: Recording,
    folder: str | PathLike[str],
    plan: PartialPlan | None = None,
    file_format: str = "svg",
    **options: Any,
) -> list[Path]:
    """Write frame-000.svg and so on: a picture for each refinement that led to the solution.

    Steps keep their positions. If the recording holds no solution, since it reached its limit or
    the plan was not made by one line of refinements, then `plan` is the only frame.
    `options` are those of `draw`.
    """
    look, path = Look(**options), recording.path()
    if path:
        look = look.suited_to(path[-1].plan)
        captions = [_caption(node, recording) for node in path]
        diagrams = [
            evolve(diagram, title=look.title or f"{number}. {caption}")
            for number, (diagram, caption) in enumerate(
                zip(path_diagrams(path, look), captions, strict=True)
            )
        ]
    elif plan is not None:
        why = "the search was too long to record" if recording.capped else "no one path led to it"
        diagrams = [refinement(plan, None, None, evolve(look, title=f"The final plan; {why}"))]
    else:
        raise PopError("the recording holds no solution, so there are no frames to save")
    return _write(diagrams, Path(folder), file_format, look.legend)


def _caption(node: Node, recording: Recording) -> str:
    parent = recording.parent(node)
    if parent is None or node.repair is None:
        return origin(node)
    if isinstance(node.repair.flaw, Threat):
        return repair_text(node.repair)
    return f"{describe(parent.plan, node.repair.flaw)}: {repair_text(node.repair)}"


def path_diagrams(path: Sequence[Node], look: Look) -> list[Diagram]:
    """A diagram for each node, marked with what it adds to the one before."""
    earlier = [None, *(node.plan for node in path[:-1])]
    return [refinement(n.plan, plan, n.flaws, look) for n, plan in zip(path, earlier, strict=True)]


def _write(diagrams: Sequence[Diagram], folder: Path, file_format: str, legend: bool) -> list[Path]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PopError(f"{folder}: cannot make this folder: {error.strerror}") from error
    digits = max(3, len(str(len(diagrams) - 1)))
    paths = [folder / f"frame-{n:0{digits}}.{file_format}" for n in range(len(diagrams))]
    # The tail of a longer series would pass for part of this one, and is not ours to delete.
    series = re.compile(rf"frame-\d+\.{re.escape(file_format)}")
    if stale := sorted(p for p in folder.iterdir() if series.fullmatch(p.name) and p not in paths):
        raise PopError(f"{stale[0]} is left from a longer series; remove it or use another folder")
    for path, data in zip(paths, encode(diagrams, check_drawable(paths[0]), legend), strict=True):
        write_atomically(path, data)
    return paths
