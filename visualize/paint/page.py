"""Put a diagram on a page: under its title, and over its charts, legend and remarks."""

from collections.abc import Sequence

from .. import style
from ..diagram.look import Look
from ..diagram.parts import Diagram
from ..layout.room import Room
from ..layout.text import wrap
from ..scene import Group, Scene, Text
from .bodies import bounds, paint_bodies
from .legend import paint_legend, paint_remarks
from .levels import CHART_HEIGHT, paint_levels

_MARGIN = 16
_LEAST_TEXT_WIDTH = 560  # a title or legend is wrapped to less only on a narrow page
_TITLE_LINE = 22
_LARGEST_SCALE = 1.75


def room_of(look: Look) -> Room:
    """Text reads well at 7 points on paper, and at a 75th of the width on a screen or a wall."""
    room = Room(down=look.direction == "down")
    if look.size is None:
        return room
    width, height = look.size
    enough = max(7, width / 75) / style.ROW_SIZE
    spare = 2 * _MARGIN + 40 * look.legend + 34 * bool(look.title)
    inner = width - 2 * _MARGIN * enough, max(height - spare * enough, height / 2)
    return Room(*inner, enough, room.down, strict=True)


def paint(series: Sequence[Sequence[Diagram]], look: Look) -> list[Scene]:
    """A scene for each diagram. Within a series, all have one size and steps keep their places."""
    room = room_of(look)
    bodies = iter(paint_bodies(series, room))
    return [
        scene
        for diagrams in series
        for scene in _pages(diagrams, [next(bodies) for _ in diagrams], look, room)
    ]


def _pages(
    diagrams: Sequence[Diagram], bodies: list[list[Group]], look: Look, room: Room
) -> list[Scene]:
    left, top, right, bottom = bounds([group for body in bodies for group in body])
    wanted = _LEAST_TEXT_WIDTH
    if look.size:  # where height runs out first, longer lines make the text larger
        height = bottom - top + CHART_HEIGHT * any(diagram.levels for diagram in diagrams)
        wanted = max(wanted, round(height * room.width / room.height))
    width = max(right - left, min(wanted, room.width / room.enough))
    charts = [paint_levels(diagram.levels, bottom, width) for diagram in diagrams]
    bottom = max(end for _, end in charts)
    key = Group("legend", ())
    if look.legend:
        kinds = {g.kind for groups in (*bodies, *(each for each, _ in charts)) for g in groups}
        key, bottom = paint_legend(diagrams, {*" ".join(kinds).split()}, bottom, width)
    remarks, bottom = paint_remarks(diagrams[-1].remarks, bottom, width)
    titles = [wrap(diagram.title, width, style.TITLE_SIZE, bold=True) for diagram in diagrams]
    if lines := max(map(len, titles)):
        top -= _TITLE_LINE * lines + 12
    around = [
        [_title(title, top), *chart, key, *remarks]
        for title, (chart, _) in zip(titles, charts, strict=True)
    ]
    width = round(max(right - left, bounds([g for each in around for g in each])[2]) + 2 * _MARGIN)
    height = round(bottom - top + 2 * _MARGIN)
    scale = look.size and min(
        look.size.width / width, look.size.height / height, _LARGEST_SCALE * max(room.enough, 0.6)
    )
    return [
        Scene(
            width,
            height,
            (
                *(group.moved(_MARGIN - left, _MARGIN - top) for group in body if group.shapes),
                *(group.moved(_MARGIN, _MARGIN - top) for group in words if group.shapes),
            ),
            diagram.title or _description(diagram),
            scale,
        )
        for diagram, body, words in zip(diagrams, bodies, around, strict=True)
    ]


def _title(lines: Sequence[str], top: float) -> Group:
    texts = (
        Text(0, top + 15 + _TITLE_LINE * index, line, style.TITLE_SIZE, bold=True)
        for index, line in enumerate(lines)
    )
    return Group("title", tuple(texts))


def _description(diagram: Diagram) -> str:
    names = [str(card) for card in diagram.cards[:12]]
    return "A partial-order plan: " + ", ".join(names) + ", …" * (len(diagram.cards) > 12)
