"""Colours and sizes. No meaning rests on colour alone: each has a dash pattern or a shape too."""

from typing import NamedTuple

from pop.plans.parts import FINISH, START

from .diagram.parts import Card, Line, Mark, Tone, Wire

INK = "#1F2933"
SLATE = "#3E4C59"
GREY = "#66727F"
PALE = "#9AA5B1"
RULE = "#D5DBE1"
SHADE = "#F1F4F7"
WHITE = "#FFFFFF"
HEAD = "#DFEAF5"
# Okabe and Ito's blue and vermilion, which colour-blind readers tell apart, darkened for text.
BLUE = "#0068A5"
RED = "#C24A00"
BLUSH = "#FDEBDD"
GLOW = "#FFDE59"
PURPLE = "#7A4FA3"
GREEN, MINT = "#00704F", "#EAF7F1"
BARS = (HEAD, "#8DBDE3")  # with slack, and without

# What lies behind a part that stands out, and the colour of a remark.
HALOS = {Tone.NEW: GLOW, Tone.GONE: "#DDE2E7", Tone.WRONG: "#FFC9A8", Tone.NEEDLESS: "#E6D8F5"}
INKS = {Tone.GONE: PALE, Tone.WRONG: RED, Tone.NEEDLESS: PURPLE}

# The rest of their palette, each with a tint on which dark text stays legible.
OBJECT_COLORS = (
    ("#B87A00", "#FBE2AE"),
    ("#00855F", "#BDE8D7"),
    ("#B85C90", "#F2D3E5"),
    ("#0072B2", "#9FD2F3"),
    ("#8A8200", "#F6F2A0"),
    ("#D55E00", "#F9C3A0"),
    ("#444444", "#C8C8C8"),
)

# The first three have the same widths. The last comes close, where a bare Linux has none of them.
FONTS = ("Helvetica", "Arial", "Liberation Sans", "DejaVu Sans Condensed")
NAME_SIZE = 14
ARGS_SIZE = 13
ROW_SIZE = 12
TAG_SIZE = 11
TITLE_SIZE = 17

TEXT_COLORS = {
    Mark.LINKED: INK,
    Mark.INITIAL: SLATE,
    Mark.STATIC: GREY,
    Mark.OUTER: SLATE,
    Mark.NOTE: BLUE,
    Mark.STEP: INK,
    Mark.BLOCK: BLUE,
    Mark.OPEN: RED,
    Mark.CAPTION: SLATE,
    Mark.EFFECT: INK,
    Mark.BINDING: SLATE,
    Mark.THREAT: RED,
}
BOLD = (Mark.OPEN, Mark.THREAT)
ITALIC = (Mark.STATIC, Mark.CAPTION, Mark.BINDING)


class Pen(NamedTuple):
    color: str
    width: float = 1
    dash: str = "solid"  # or "dashed", or "dotted"


THREAT_PEN = Pen(RED, 2.2, "dotted")
WINDOW_PEN = Pen(GREEN, 1.2, "dashed")
START_PEN = Pen(PALE, 1.2)
PENS = {
    Line.LINK: Pen(SLATE, 1.5),
    Line.ORDERING: Pen(BLUE, 1.5, "dashed"),
    Line.BOUND: Pen(PALE, 1, "dashed"),
}


def pen_of(wire: Wire) -> Pen:
    """Links from Start are many and tell least, so they recede."""
    pen = START_PEN if wire.line is Line.LINK and wire.source == START else PENS[wire.line]
    tone = wire.flag.tone
    if tone is Tone.GONE:
        return Pen(RULE, 1.5, pen.dash)
    return Pen(INKS.get(tone, pen.color), 2.3, pen.dash) if tone else pen


def head_colors(card: Card) -> tuple[str, str]:
    """The background and text colour of a card's heading."""
    if card.id in (START, FINISH):
        return SLATE, WHITE
    if card.flag.tone is Tone.GONE:
        return SHADE, GREY
    if card.is_block:
        return BLUE, WHITE
    return (OBJECT_COLORS[card.badges[0] % len(OBJECT_COLORS)][1] if card.badges else HEAD), INK
