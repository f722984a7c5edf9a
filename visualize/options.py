"""The options of a picture. Every command with `--draw` loads this, so it imports little."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from collections.abc import Sequence

    from pop.model.formulas import Number
    from pop.plans.plan import PartialPlan

    from .diagram.remarks import RemarkLike


class View(StrEnum):
    """How much of a plan is shown, from most to least. The last is for timed plans."""

    FULL = "full"
    FOLDED = "folded"
    ORDERINGS = "orderings"
    BLOCKS = "blocks"
    TIMELINE = "timeline"
    GANTT = "gantt"


VIEWS = ("auto", *(view.value for view in View))
DIRECTIONS = ("auto", "right", "down")


class LookOptions(TypedDict, total=False):
    """What can be asked of any picture."""

    view: str  # one of VIEWS
    direction: str  # in which time runs; "auto" is "right" unless only "down" fits `size`
    size: str | Sequence[float] | None  # to fit: "slide", "page", "column", "16x9cm", or points
    effects: bool  # give each effect a row as well
    initial: bool  # list the initial state on Start
    levels: bool  # show each resource's worst and best level
    static: bool | None  # list static preconditions, or count them; by default size decides
    color_by: str | Sequence[str]  # objects or types, whose steps are coloured
    title: str
    legend: bool


class DrawOptions(LookOptions, total=False):
    """What can be asked of the picture of one plan."""

    highlight: PartialPlan | None  # an earlier plan: mark what is new
    now: Number | float | None  # of a timed plan that is running: mark this time, and what is over
    remarks: Sequence[RemarkLike]  # numbered under the picture, and on the parts that they name
