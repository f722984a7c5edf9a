"""Chart a resource's level before each step that reads or changes it."""

from collections.abc import Iterator, Sequence

from .. import style
from ..diagram.parts import Reading
from ..layout.text import clipped, text_width, wrap
from ..scene import Box, Group, Shape, Text, line
from ..style import Pen
from ..wording import rounded_text

NEED_PEN = Pen(style.RED, 1.8)
_HEIGHT = 56
_WIDEST, _NAMED = 112, 64  # a reading's room, and how much of it a step's name takes
_AXIS = 34
_NAME_LINES = 3
CHART_HEIGHT = 50 + _HEIGHT + 12 * _NAME_LINES


def paint_levels(
    charts: Sequence[tuple[str, Sequence[Reading]]], top: float, width: float
) -> tuple[list[Group], float]:
    """The charts, side by side where they fit, and where they end."""
    groups: list[Group] = []
    x, bottom = 0.0, top
    for name, readings in charts:
        words = (word for reading in readings for word in reading.step.replace("(", " (").split())
        wanted = max(_NAMED, *(text_width(word, 10) * 1.6 for word in words))
        pitch = min(_WIDEST, wanted, (width - _AXIS) / len(readings))
        title = f"{name} before each step"
        length = max(_AXIS + pitch * len(readings), text_width(title, style.ROW_SIZE, bold=True))
        if x + length > width + 1:
            x, top = 0, bottom
        groups += (group.moved(x, top + 30) for group in _chart(title, readings, pitch))
        bottom = max(bottom, top + CHART_HEIGHT - 12 * _NAME_LINES * (pitch < _NAMED))
        x += length + 30
    return groups, bottom


def _chart(title: str, readings: Sequence[Reading], pitch: float) -> Iterator[Group]:
    values = [0, *(v for reading in readings for v in (reading.low, reading.high, *reading.needs))]
    low, high = min(values), max(values)

    def y(value: float) -> float:
        return 20 + _HEIGHT * (high - value) / (high - low or 1)

    axis: list[Shape] = [Text(0, 0, title, style.ROW_SIZE, bold=True)]
    for value in dict.fromkeys((low, high, 0 if min(-low, high) > (high - low) / 5 else low)):
        axis.append(
            line((_AXIS, y(value)), (_AXIS + pitch * len(readings), y(value)), Pen(style.RULE))
        )
        axis.append(Text(0, y(value) + 3, clipped(rounded_text(value), _AXIS, 10), 10, style.GREY))
    yield Group("axis", tuple(axis))
    for index, reading in enumerate(readings):
        x, half = _AXIS + pitch * (index + 0.5), min(pitch * 0.35, 14)
        sure = max(reading.low, 0) + min(reading.high, 0)  # the part that every order has
        shapes: list[Shape] = []
        for ends, fill in ((0, reading.low, reading.high), style.BARS[1]), ((0, sure), style.BLUE):
            top = y(max(ends))
            shapes.append(Box(x - half, top, 2 * half, y(min(ends)) - top, fill=fill))
        shapes += [
            line((x - half * 1.4, y(n)), (x + half * 1.4, y(n)), NEED_PEN) for n in reading.needs
        ]
        if pitch >= _NAMED:
            shapes += _words(reading, x, y(max(0, reading.high, *reading.needs)) - 4, pitch)
        yield Group("level", tuple(shapes), reading.tip)


def _words(reading: Reading, x: float, top: float, pitch: float) -> Iterator[Text]:
    color = style.RED if reading.short else style.INK
    level = " to ".join(dict.fromkeys(map(rounded_text, (reading.low, reading.high))))
    yield Text(x, top, clipped(level, pitch - 4, 10), 10, color, reading.short, centered=True)
    name, bracket, args = reading.step.partition("(")
    for index, text in enumerate([name, *wrap(bracket + args, pitch - 6, 10)][:_NAME_LINES]):
        yield Text(
            x, _HEIGHT + 33 + 12 * index, clipped(text, pitch - 4, 10), 10, color, centered=True
        )
