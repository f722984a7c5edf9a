"""Draw a plan: to a file, to a string, or in a notebook."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pop.errors import PopError
from pop.files import check_writable, write_atomically
from pop.plans.parts import Flaw, Repair, Threat
from pop.plans.plan import PartialPlan

from .compose import Look, compose
from .diagram import Diagram
from .highlight import before, highlighted
from .mermaid import to_mermaid
from .paint import paint
from .raster import to_pdf, to_png
from .renderer import NoRendererError
from .svg import to_svg
from .tikz import to_tex, to_tikz

if TYPE_CHECKING:
    from pop.byhand import Draft

_PAINTED = {"svg": to_svg, "png": to_png, "pdf": to_pdf, "tex": to_tex, "tikz": to_tikz}
FORMATS = (*_PAINTED, "dot", "gv", "mmd", "mermaid")


def draw(plan: PartialPlan | Draft, path: str | PathLike[str], **options: Any) -> None:
    """Draw a plan, finished or not, in the format that the file's ending names.

    The endings are .svg, .png, .pdf, .dot, .tex, .tikz and .mmd. The options are:

    view: "full", "folded", "orderings", "timeline", or "auto" to choose by the plan's size.
    effects: give each effect a row as well.
    static: list static preconditions (True) or count them (False). By default, size decides.
    color_by: an object or a type, or several, whose steps are coloured.
    highlight: an earlier plan, or the last `Repair`, to mark what is new. A draft knows its own.
    title, legend: a line above the picture, and whether there is a key under it.
    """
    write_atomically(Path(path), render(plan, check_drawable(path), **options))


def check_drawable(path: str | PathLike[str]) -> str:
    """The format that `path` asks for. Raises `PopError` if `draw` could not write there."""
    file_format = _known(Path(path).suffix.removeprefix("."), f"{path}: the name must end in")
    check_writable(Path(path))
    return file_format


def render(
    plan: PartialPlan | Draft,
    file_format: str = "svg",
    *,
    highlight: PartialPlan | Repair | None = None,
    **options: Any,
) -> bytes:
    """What `draw` would write to a file with the ending `file_format`. Text is in UTF-8."""
    look, flaws = Look(**options), None
    if not isinstance(plan, PartialPlan):
        flaws, highlight, plan = plan.flaws, highlight or plan.last, plan.plan
    earlier = before(plan, highlight) if isinstance(highlight, Repair) else highlight
    diagram = refinement(plan, earlier, flaws, look)
    return encode([diagram], _known(file_format, "the format must be"), look.legend)[0]


def refinement(
    plan: PartialPlan, earlier: PartialPlan | None, flaws: Sequence[Flaw] | None, look: Look
) -> Diagram:
    """The diagram of `plan`, marked with what it adds to `earlier`."""
    look = look.suited_to(plan)
    threats = None if flaws is None else [flaw for flaw in flaws if isinstance(flaw, Threat)]
    diagram = compose(plan, look, threats)
    return diagram if earlier is None else highlighted(diagram, compose(earlier, look, ()))


def encode(diagrams: Sequence[Diagram], file_format: str, legend: bool) -> list[bytes]:
    """The contents of a file for each of a series of diagrams."""
    if file_format in _PAINTED:
        files = [_PAINTED[file_format](scene) for scene in paint([diagrams], legend)]
        return [each if isinstance(each, bytes) else str(each).encode() for each in files]
    from .dot import to_dot  # the graphviz package is slow to import

    write = to_dot if file_format in ("dot", "gv") else to_mermaid
    return [write(diagram).encode() for diagram in diagrams]


def _known(file_format: str, complaint: str) -> str:
    if file_format.lower() not in FORMATS:
        raise PopError(f"{complaint} svg, png, pdf, dot, tex, tikz or mmd")
    return file_format.lower()


def notebook_bundle(plan: PartialPlan | Draft) -> dict[str, str]:
    """What Jupyter shows for a plan: its diagram, and its steps as text."""
    whole = plan if isinstance(plan, PartialPlan) else plan.plan
    text = "\n".join(whole.name(step.id) for step in whole.linearize()) or "a plan without steps"
    try:
        return {"image/svg+xml": render(plan).decode(), "text/plain": text}
    except NoRendererError as error:
        return {"text/plain": f"{text}\n\n{error}"}
