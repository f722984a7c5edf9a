"""What stands under a picture: a key to the signs that occur in it, and the remarks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from .. import style
from ..diagram.parts import Diagram, Flag, Line, Mark, Tone
from ..layout.text import text_width, wrap
from ..scene import Box, Group, Shape, Text, arrow, line
from ..style import Pen
from .detours import MOST_THREATS
from .gantt import OVER
from .levels import NEED_PEN
from .signs import badge, cross, deadline_sign, numbers, row_mark, slack_sign, span

_Sign = Callable[[float, float], Sequence[Shape]]  # painted so that it ends at this point
_Entry = tuple[_Sign, float, str]  # a sign, its width and its meaning
_LINES = {
    Line.LINK: "causal link",
    Line.ORDERING: "ordering",
    Line.BOUND: "after Start, before Finish",
}
_MARKS = {
    Mark.INITIAL: "linked from Start",
    Mark.OUTER: "linked from outside the block",
    Mark.OPEN: "open condition",
    Mark.EFFECT: "effect",
}
_RULES = {
    "layer": "What stands in one layer runs in any order.",
    "block": "No other step comes between those of a block.",
    "alongside": "Steps under one number run in any order.",
}
_LINE = 20
_WIDE, _NARROW = 30, 12


def paint_legend(
    diagrams: Sequence[Diagram], kinds: set[str], top: float, width: float
) -> tuple[Group, float]:
    """The legend for `diagrams`, whose groups have these `kinds`, and where it ends."""
    shapes: list[Shape] = []
    x, y = 0.0, top + _LINE + 6
    for sign, size, text in _entries(diagrams, kinds):
        length = size + 6 + text_width(text, style.ROW_SIZE)
        if x and x + length > width:
            x, y = 0, y + _LINE
        shapes += sign(x + size, y)
        shapes.append(Text(x + size + 6, y + 4, text, style.ROW_SIZE, style.SLATE))
        x += length + 20
    return Group("legend", tuple(shapes)), y + 6 if shapes else top


def paint_remarks(
    remarks: Sequence[tuple[Flag, str]], top: float, width: float
) -> tuple[list[Group], float]:
    groups, y = [], top + 6
    for flag, text in remarks:
        shapes, y = numbers(flag, 8, y + 19), y + 4
        for words in (
            w for part in text.split("\n") for w in wrap(part, width - 22, style.ROW_SIZE)
        ):
            y += 15
            shapes.append(Text(22, y + 4, words, style.ROW_SIZE))
        groups.append(Group(f"remark {flag.tone}", tuple(shapes)))
    return groups, y + 8 if remarks else top


def _entries(diagrams: Sequence[Diagram], kinds: set[str]) -> Iterator[_Entry]:
    yield from (_words(text) for kind, text in _RULES.items() if kind in kinds)
    yield from (entry for kind, entry in _timed_entries().items() if kind in kinds)
    for kind, text in _LINES.items():
        if kind in kinds:
            yield partial(_arrow, style.PENS[kind]), _WIDE, text
    if any(wire.flag.tone for diagram in diagrams for wire in diagram.loops):
        yield partial(_arrow, Pen(style.RED, 2.3, "dashed")), _WIDE, "closes a cycle"
    if "threat" in kinds:
        yield from _threat_entries(diagrams, "layer" not in kinds)
    for mark, text in _MARKS.items():
        if mark in kinds or (mark is Mark.INITIAL and Mark.STATIC in kinds):
            short = mark is Mark.OPEN and "shortfall" in kinds
            yield partial(_mark, mark), _NARROW, text + " or shortfall" * short
    for tone, text in ((Tone.NEW, "just added"), (Tone.GONE, "just taken back")):
        if tone in kinds:
            yield partial(_swatch, style.HALOS[tone]), 20, text
    for index, name in enumerate(diagrams[-1].objects):
        yield partial(_badge, index), _NARROW, name
    if "level" in kinds:
        yield partial(_swatch, style.BLUE), 20, "level in every order"
        if any(r.low < r.high for d in diagrams for _, readings in d.levels for r in readings):
            yield partial(_swatch, style.BARS[1]), 20, "in some orders"
        yield (lambda x, y: [line((x - 20, y), (x, y), NEED_PEN)]), 20, "the step's limit"


def _threat_entries(diagrams: Sequence[Diagram], arrows: bool) -> Iterator[_Entry]:
    if not arrows:
        yield partial(_mark, Mark.THREAT), _NARROW, "threatens a link"
        return
    for certain in sorted({a.certain for d in diagrams for a in d.attacks}, reverse=True):
        yield partial(_threat, certain), _WIDE, "threat" if certain else "possible threat"
    if (most := max(len(diagram.attacks) for diagram in diagrams)) > MOST_THREATS:
        yield _words(f"Only {MOST_THREATS} of the {most:,} threats have arrows.")


def _timed_entries() -> dict[str, _Entry]:
    return {
        "over": (partial(_span, OVER[1], OVER[0]), _WIDE, "over"),
        "critical": (partial(_span, style.BARS[1], Pen(style.INK, 2)), _WIDE, "critical: no slack"),
        "slack": (lambda x, y: slack_sign(x - _WIDE, x, y), _WIDE, "slack"),
        "window": (partial(_span, style.MINT, style.WINDOW_PEN), _WIDE, "window"),
        "due": (lambda x, y: deadline_sign(x - 8, y), _NARROW, "must end by"),
    }


def _words(text: str) -> _Entry:
    return (lambda x, y: ()), -6, text


def _arrow(pen: Pen, x: float, y: float) -> Sequence[Shape]:
    return arrow([(x - _WIDE, y), (x, y)], pen)


def _threat(certain: bool, x: float, y: float) -> list[Shape]:
    return [line((x - _WIDE, y), (x - 12, y), style.THREAT_PEN), *cross(x - 6, y, certain)]


def _mark(mark: Mark, x: float, y: float) -> list[Shape]:
    return row_mark(mark, x - 4, y)


def _swatch(fill: str, x: float, y: float) -> list[Shape]:
    return [Box(x - 20, y - 5, 20, 10, 3, fill=fill)]


def _span(fill: str, pen: Pen, x: float, y: float) -> list[Shape]:
    return [span(x - _WIDE, x, y, fill, pen)]


def _badge(index: int, x: float, y: float) -> list[Shape]:
    return [badge(index, x - 5, y)]
