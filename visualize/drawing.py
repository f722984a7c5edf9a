"""Draw a plan: to a file, to bytes, or for a notebook."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from attrs import evolve, field, frozen

from pop.errors import PopError
from pop.files import check_writable, write_atomically
from pop.plans.plan import PartialPlan

from .diagram.changes import refinement
from .diagram.look import Look
from .diagram.parts import Diagram
from .formats.cairo import to_pdf, to_png
from .formats.mermaid import TooLargeError, to_mermaid
from .formats.svg import to_svg
from .formats.tikz import to_tex, to_tikz
from .options import DrawOptions, View
from .paint.page import paint, room_of

if TYPE_CHECKING:
    from pop import Draft

_PAINTED = {"svg": to_svg, "png": to_png, "pdf": to_pdf, "tex": to_tex, "tikz": to_tikz}
FORMATS = (*_PAINTED, "dot", "gv", "mmd", "mermaid")
_MOST_TURNING = 8


@frozen
class Picture:
    """A drawing that a notebook shows."""

    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg


def draw(
    plan: PartialPlan | Draft,
    path: str | PathLike[str] | None = None,
    **options: Unpack[DrawOptions],
) -> Picture | None:
    """Draw a plan, finished or not, in the format that the file's ending names.

    The endings are .svg, .png, .pdf, .dot, .tex, .tikz and .mmd. Without a path, the picture is
    returned, for a notebook to show. `DrawOptions` lists the options.
    """
    if path is None:
        return Picture(render(plan, **options).decode())
    write_atomically(Path(path), render(plan, check_drawable(path), **options))
    return None


def check_drawable(path: str | PathLike[str]) -> str:
    """The format that `path` asks for. Raises `PopError` if `draw` could not write there."""
    file_format = _known(Path(path).suffix.removeprefix("."), f"{path}: the name must end in")
    check_writable(Path(path))
    return file_format


def render(
    plan: PartialPlan | Draft, file_format: str = "svg", **options: Unpack[DrawOptions]
) -> bytes:
    """What `draw` would write to a file with the ending `file_format`. Text is in UTF-8."""
    file_format = _known(file_format, "the format must be")
    given: dict[str, Any] = dict(options)
    earlier, remarks, flaws = given.pop("highlight", None), given.pop("remarks", ()), None
    look = Look(**given)
    if not isinstance(plan, PartialPlan):
        earlier = earlier or (plan.parent and plan.parent.plan)
        flaws, plan = plan.flaws, plan.plan

    def diagrams(look: Look) -> list[Diagram]:
        return [refinement(plan, earlier, flaws, look, remarks)]

    if file_format in _PAINTED:
        look = fitted(look, look.views_for(plan, arrows=bool(remarks)), diagrams)
        return encode(diagrams(look), file_format, look)[0]
    # These formats hold no positions, so a timed plan's cards say when they run.
    views = [View.FOLDED, View.ORDERINGS] if plan.network and look.view == "auto" else []
    *richer, last = views or look.views_for(plan)
    for view in richer:
        with suppress(TooLargeError):
            return encode(diagrams(evolve(look, view=view)), file_format, look)[0]
    return encode(diagrams(evolve(look, view=last)), file_format, look)[0]


def fitted(look: Look, views: Sequence[View], *samples: Callable[[Look], list[Diagram]]) -> Look:
    """The first of `views` whose text is readable at the look's size, in its better direction.

    Each of `samples` is painted only if the one before is readable, so the cheapest comes first.
    """
    if look.size is None:
        return look

    def merit(choice: Look) -> tuple[int, float]:
        """How many samples are readable, and how well the last reads, from 0 to `inf`."""
        for passed, sample in enumerate(samples):
            scenes = paint([sample(choice)], choice)
            scale = scenes[0].scale or 0
            # Wires that run from band to band are hard to follow, however large the text.
            turning = max(sum("turning" in group.kind for group in s.groups) for s in scenes)
            ease = scale / (1 + min(turning, 10) / 25)
            most = 0 if choice.view is View.FULL else _MOST_TURNING  # folding loses less
            if scale < room_of(look).enough or turning > most:
                return passed, ease
        return len(samples), ease if turning else inf

    merits: dict[Look, tuple[int, float]] = {}
    for view in views:
        free = look.direction == "auto" and view is not View.GANTT
        for direction in ("right", "down") if free else (look.direction,):
            choice = evolve(look, view=view, direction=direction)
            merits[choice] = merit(choice)
            if merits[choice][1] == inf:
                return choice
        if max(merits.values())[0] == len(samples):
            break
    return max(merits, key=merits.__getitem__)


def encode(diagrams: Sequence[Diagram], file_format: str, look: Look) -> list[bytes]:
    """The contents of a file for each of a series of diagrams."""
    if file_format in _PAINTED:
        files = [_PAINTED[file_format](scene) for scene in paint([diagrams], look)]
        return [each if isinstance(each, bytes) else str(each).encode() for each in files]
    if look.size or diagrams[-1].schedule:
        what = "size" if look.size else "Gantt chart"
        raise PopError(f"a .{file_format} file holds no positions, so it can have no {what}")
    from .formats.dot import to_dot  # the graphviz package is slow to import

    write = to_dot if file_format in ("dot", "gv") else to_mermaid
    return [write(diagram, look.direction == "down").encode() for diagram in diagrams]


def _known(file_format: str, complaint: str) -> str:
    if file_format.lower() not in FORMATS:
        raise PopError(f"{complaint} svg, png, pdf, dot, tex, tikz or mmd")
    return file_format.lower()
