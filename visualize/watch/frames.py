"""The way to a plan, as numbered pictures."""

from __future__ import annotations

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from attrs import evolve

from pop.errors import PopError
from pop.files import write_atomically
from pop.plans.plan import PartialPlan

from ..diagram.changes import opening, refinement
from ..diagram.compose import compose
from ..diagram.look import Look
from ..diagram.parts import Diagram
from ..drawing import FORMATS, check_drawable, encode, fitted
from ..options import LookOptions
from ..wording import typeset
from .derivation import Frame, by_hand, rebuilt, searched, way_to
from .recording import Recording

if TYPE_CHECKING:
    from pop import Draft


def save_frames(
    source: Recording | PartialPlan | Draft | Sequence[Draft],
    folder: str | PathLike[str],
    plan: PartialPlan | None = None,
    file_format: str = "svg",
    **options: Unpack[LookOptions],
) -> list[Path]:
    """Write frame-000.svg and so on: a picture for each refinement, with steps in fixed places.

    In place of a folder, a name such as `talk/way.pdf` gives talk/way-000.pdf and so on.

    A recording gives the search's way to its solution, or to `plan`. If it does not hold that way,
    or `source` is a plan, the plan is rebuilt link by link. A draft gives the repairs that made it,
    and several drafts give each of their ways in turn, dead ends included.
    """
    if isinstance(source, Recording):
        way, whole = way_to(source, plan)
        frames = list(searched(way) if way else rebuilt(plan) if plan else ())
        if way and plan and not whole and plan.network is None:
            frames.append(Frame(plan, None, "the final plan, found after the recording ended"))
    elif isinstance(source, PartialPlan):
        frames = list(rebuilt(source))
    else:
        frames = list(by_hand(source if isinstance(source, Sequence) else [source]))
    if not frames:
        raise PopError("there is no solution and no draft, so there are no frames to save")
    pattern, look, largest = check_frames(folder, file_format), Look(**options), _largest(frames)

    def titled(look: Look) -> list[Diagram]:
        return [
            evolve(diagram, title=look.title or typeset(f"{number}. {frames[number].caption}"))
            for number, diagram in enumerate(diagrams_of(frames, look))
        ]

    views = look.views_for(largest, arrows=True)
    look = fitted(look, views, lambda look: [compose(largest, look)], titled)
    return _write(titled(look), pattern, look)


def check_frames(folder: str | PathLike[str], file_format: str = "svg") -> Path:
    """The name of the frames without their number. Makes their folder, or raises `PopError`."""
    pattern = Path(folder)
    if pattern.is_dir() or pattern.suffix[1:].lower() not in FORMATS:
        pattern /= f"frame.{file_format}"
    try:
        pattern.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PopError(f"{pattern.parent}: cannot make this folder: {error.strerror}") from error
    check_drawable(pattern)
    return pattern


def diagrams_of(frames: Sequence[Frame], look: Look) -> list[Diagram]:
    """A diagram for each frame, all in the view that suits the largest."""
    look = look.suited_to(_largest(frames))
    if frames[-1].started is not None:
        whole = compose(frames[-1].plan, look)
        return [opening(whole, frame.started or 0) for frame in frames]
    return [refinement(frame.plan, frame.earlier, frame.flaws, look) for frame in frames]


def _largest(frames: Sequence[Frame]) -> PartialPlan:
    return max(reversed(frames), key=lambda frame: len(frame.plan.steps)).plan


def _write(diagrams: Sequence[Diagram], pattern: Path, look: Look) -> list[Path]:
    digits = max(3, len(str(len(diagrams) - 1)))
    paths = [pattern.with_stem(f"{pattern.stem}-{n:0{digits}}") for n in range(len(diagrams))]
    # The tail of a longer series would pass for part of this one, and is not ours to delete.
    series = re.compile(rf"{re.escape(pattern.stem)}-\d{{3,}}{re.escape(pattern.suffix)}")
    others = set(pattern.parent.iterdir()) - set(paths)
    if stale := sorted(path for path in others if series.fullmatch(path.name)):
        raise PopError(f"{stale[0]} is left from a longer series; remove it or use another folder")
    for path, data in zip(paths, encode(diagrams, pattern.suffix[1:].lower(), look), strict=True):
        write_atomically(path, data)
    return paths
