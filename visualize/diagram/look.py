"""A picture's options, checked, and the views that suit a plan."""

import re
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from attrs import evolve, field, frozen

from pop.errors import PopError
from pop.model.formulas import Number
from pop.plans.parts import START
from pop.plans.plan import PartialPlan
from pop.teaching.cycles import without_cycles

from ..options import DIRECTIONS, VIEWS, View

# The largest plans that each view is chosen for.
_FULL_STEPS, _FULL_START_LINKS = 8, 14
_STATIC_ROWS_STEPS = 12
_FOLDED_STEPS, _FOLDED_LINKS = 32, 90  # static links do not count
_FRAMED_STEPS = 12
_ORDERINGS_STEPS, _ORDERINGS_ARROWS = 120, 300

_SIZES = {"slide": "900x480", "page": "16x23cm", "column": "8.4x20cm"}
_POINTS = {"": 1, "pt": 1, "px": 0.75, "mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72}
_SIZE = re.compile(r"(\d+\.?\d*) *([a-z]{2})?? *[x×] *(\d+\.?\d*) *([a-z]{2})?")  # noqa: RUF001


class Size(NamedTuple):
    """The room for a picture, in points."""

    width: float
    height: float


def check_size(size: str | Sequence[float] | None) -> Size | None:
    """What the option `size` asks for. Raises `PopError` if that is no size."""
    if size is None:
        return None
    sides = size
    if isinstance(size, str):
        found = _SIZE.fullmatch(_SIZES.get(size.lower(), size.lower().strip()))
        width, first, height, unit = found.groups("") if found else ("0", "", "0", "")
        sides = float(width) * _POINTS.get(first or unit, 0), float(height) * _POINTS.get(unit, 0)
    if len(sides) != 2 or not all(36 <= float(side) <= 14_000 for side in sides):
        raise PopError(
            f"a picture cannot have the size '{size}'; give slide, page, column, or a width and a "
            "height of 36 to 14,000 points, as in 600x400, 16x9cm or 6x4in"
        )
    return Size(*map(float, sides))


def _names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


@frozen(kw_only=True)
class Look:
    """The options of a picture, with their defaults."""

    view: str = "auto"
    direction: str = "auto"
    size: Size | None = field(default=None, converter=check_size)
    effects: bool = False
    initial: bool = False
    static: bool | None = None
    levels: bool = True
    color_by: tuple[str, ...] = field(default=(), converter=_names)
    title: str = ""
    legend: bool = True
    now: Number | float | None = None

    def __attrs_post_init__(self) -> None:
        if self.now is not None and not 0 <= self.now < inf:
            raise PopError(f"the time `now` must be a number from 0 on, not {self.now}")
        for kind, name, known in (
            ("view", self.view, VIEWS),
            ("direction", self.direction, DIRECTIONS),
        ):
            if name not in known:
                raise PopError(f"no {kind} is called '{name}'; choose from {', '.join(known)}")

    def suited_to(self, plan: PartialPlan) -> "Look":
        """This look, with whatever it leaves open settled by the size of `plan`."""
        static = len(plan.steps) <= _STATIC_ROWS_STEPS if self.static is None else self.static
        return evolve(self, view=self.views_for(plan)[0], static=static)

    def views_for(self, plan: PartialPlan, arrows: bool = False) -> list[View]:
        """The views that this look allows and the plan is small enough for, the richest first.

        Where `arrows` are the subject, as in marks and frames, lists and layers are a last resort.
        """
        if self.now is not None and (plan.network is None or self._timed_view() is not View.GANTT):
            raise PopError("only the Gantt chart of a timed plan can show the time `now`")
        if plan.network is not None:
            return [self._timed_view()]
        if self.view == View.GANTT:
            raise PopError("a Gantt chart needs a plan with times; choose another view")
        if self.view != "auto":
            return [View(self.view)]
        steps, task = len(plan.steps), plan.task
        from_start = sum(link.producer == START for link in plan.links)
        changing = sum(k.literal.atom.predicate not in task.static_predicates for k in plan.links)
        predecessors = without_cycles(plan)[0].order.predecessors
        pairs = sum(place > 0 for direct in predecessors[:-1] for place in direct)
        few = steps <= (_FRAMED_STEPS if plan.blocks else _FOLDED_STEPS)
        sparse = steps <= _ORDERINGS_STEPS and pairs <= _ORDERINGS_ARROWS
        suits = {
            View.FULL: steps <= _FULL_STEPS
            and (from_start <= _FULL_START_LINKS or self.initial)
            and self.static is not False,
            View.FOLDED: (few and changing <= _FOLDED_LINKS) or self.effects,
            View.ORDERINGS: sparse and not (self.effects or plan.blocks),
            View.BLOCKS: (sparse or bool(plan.blocks)) and not self.effects,
            View.TIMELINE: not self.effects,
        }
        views = [view for view, suited in suits.items() if suited]
        drawn: list[View] = [v for v in views if v not in (View.BLOCKS, View.TIMELINE)]
        return drawn if arrows and drawn else views

    def _timed_view(self) -> View:
        view = View.GANTT if self.view == "auto" else View(self.view)
        if self.effects or self.initial:
            raise PopError(
                "the picture of a timed plan shows neither effects nor the initial state"
            )
        if view is View.BLOCKS:
            raise PopError("a timed plan has no blocks; choose another view")
        if view is View.GANTT and self.direction == "down":
            raise PopError("a Gantt chart runs to the right; choose another view to draw downwards")
        return view
