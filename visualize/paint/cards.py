"""Paint a card."""

from collections.abc import Iterator
from itertools import takewhile

from pop.plans.parts import START

from .. import style
from ..diagram.parts import Card, Flag, Mark, Tone
from ..layout.faces import BADGE, FRAME, INDENT, LINE, NUMBER, PAD, TURN, Face, Slot, indent
from ..layout.text import text_width
from ..scene import Box, Group, Path, Shape, Text, line, rounded
from ..style import Pen
from .signs import badge, numbers, row_mark

RADIUS = 7


def kind_of(kind: str, flag: Flag) -> str:
    """A group's classes."""
    return f"{kind} {flag.tone}" if flag.tone else kind


def paint_card(face: Face, x: float, y: float, width: float) -> Iterator[Group]:
    card, tone = face.card, face.card.flag.tone
    fill, _ = style.head_colors(card)
    if tone:
        halo = Box(x - 5, y - 5, width + 10, face.height + 10, RADIUS + 5, fill=style.HALOS[tone])
        yield Group("halo", (halo,))
    shapes: list[Shape] = [Box(x, y, width, face.height, RADIUS, fill=fill)]
    if face.height > face.head:
        top, right, bottom = y + face.head, x + width, y + face.height
        corners = [(x, top), (x, bottom), (right, bottom), (right, top)]
        shapes.append(Path(corners[0], rounded(corners, RADIUS), fill=style.WHITE))
    rules = [
        y + at for at in dict.fromkeys((face.inside, face.rule)) if face.head < at < face.height
    ]
    shapes += [line((x, rule), (x + width, rule), Pen(style.RULE)) for rule in rules]
    shapes.append(Box(x, y, width, face.height, RADIUS, _border(card)))
    shapes += _heading(face, x, y, width)
    kind = "step" if card.id >= 0 else "block" if card.is_block else "steps"
    own = card.id if card.id >= 0 else None
    yield Group(kind_of(kind, card.flag), tuple(shapes), str(card), own)
    for slot in face.slots.values():
        row, drawn = slot.row, tuple(_row(slot, x, y + slot.y, width, tone is Tone.GONE))
        kind = f"row {row.mark}" if tone is not Tone.GONE else "row"
        kind += " shortfall" * row.flaw.startswith("shortfall")
        if row.step:
            kind = "step listed" + " alongside" * (not row.turn)
        yield Group(kind_of(kind, row.flag), drawn, row.tip, row.step or own, row.flaw)
    yield from _nested_frames(list(face.slots.values()), x, y, width)


def _nested_frames(slots: list[Slot], x: float, y: float, width: float) -> Iterator[Group]:
    for index, first in enumerate(slots):
        if first.row.mark is Mark.BLOCK:
            depth = first.row.depth
            *_, last = takewhile(lambda slot: slot.row.depth > depth, slots[index + 1 :])  # noqa: B023
            left, top = PAD + TURN * (depth + 1) - 2, first.y - LINE / 2 - 1
            bottom = last.y + LINE * (len(last.lines) - 0.5) + FRAME * (last.row.depth - depth) - 2
            size = width - left - FRAME * (depth + 1) - 1, bottom - top
            yield Group("block", (Box(x + left, y + top, *size, 4, Pen(style.BLUE, 1.1)),))


def _border(card: Card) -> Pen:
    if tone := card.flag.tone:
        return Pen(
            style.INKS.get(tone, style.SLATE), 2.2, "dashed" if tone is Tone.GONE else "solid"
        )
    return Pen(style.BLUE, 2) if card.is_block else Pen(style.SLATE, 1.1)


def _heading(face: Face, x: float, y: float, width: float) -> Iterator[Shape]:
    card, (_, color) = face.card, style.head_colors(face.card)
    name = text_width(card.name, style.NAME_SIZE, bold=True)
    yield Text(x + PAD, y + 17, card.name, style.NAME_SIZE, color, bold=True)
    # The name may come out a little wider in a viewer's own font.
    left = x + PAD + face.inline * (name * 1.05 + 4 * card.detail.startswith(" "))
    for index, text in enumerate(face.args, start=not face.inline):
        yield Text(left, y + 17 + (LINE - 1) * index, text, style.ARGS_SIZE, color)
    if card.flag.tone is Tone.GONE:
        yield line((x + PAD - 2, y + 13), (x + PAD + name + 2, y + 13), Pen(style.SLATE, 1.4))
    right = x + width - 11
    yield from numbers(card.flag, right - NUMBER * (len(card.flag.numbers) - 1), y + 12)
    for place, index in enumerate(reversed(card.badges)):
        yield badge(index, right - NUMBER * len(card.flag.numbers) - BADGE * place, y + 12)


def _row(slot: Slot, x: float, y: float, width: float, faint: bool) -> Iterator[Shape]:
    row, mark = slot.row, Mark.LINKED if faint else slot.row.mark
    if row.flag.tone or mark in style.BOLD or row.step:
        fill = style.HALOS.get(row.flag.tone, style.WHITE if row.step else style.BLUSH)
        yield Box(x + 3, y - LINE / 2 + 0.5, width - 6, LINE * len(slot.lines) - 1, 3, fill=fill)
    yield from row_mark(mark, x + PAD + 3 + INDENT * bool(row.under), y)
    color = style.PALE if faint else style.TEXT_COLORS[mark]
    bold, italic = mark in style.BOLD, mark in style.ITALIC
    for index, text in enumerate(slot.lines):
        baseline = y + 4 + LINE * index
        yield Text(x + PAD + indent(row), baseline, text, style.ROW_SIZE, color, bold, italic)
    if row.turn:
        left = x + PAD + 5 + TURN * row.depth + 3 * bool(row.depth)
        yield Text(left, y + 4, row.turn, style.TAG_SIZE, style.GREY, True, centered=True)
    yield from numbers(row.flag, x + width + 6 - NUMBER * len(row.flag.numbers), y)
    for place, index in enumerate(reversed(row.badges)):
        yield badge(index, x + width - 11 - BADGE * place, y)


def paint_start(box: Box) -> Group:
    """Start as a bar, so that its many links can leave it side by side."""
    x, y = box.x + box.width / 2, box.y + box.height / 2 + 5
    name = Text(x, y, "Start", style.NAME_SIZE, style.WHITE, bold=True, centered=True)
    return Group("step", (box._replace(radius=RADIUS, fill=style.SLATE), name), "Start", START)
