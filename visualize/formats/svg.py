"""Write a scene as SVG. Text stays text, and each part has a tooltip that explains it."""

from html import escape

from ..layout.text import is_measured, text_width
from ..scene import Box, Group, Path, Scene, Shape, Text, number
from ..style import FONTS, WHITE, Pen

_DASHES = {
    "solid": "",
    "dashed": ' stroke-dasharray="6 4"',
    "dotted": ' stroke-dasharray="0.1 4.5" stroke-linecap="round"',
}


def to_svg(scene: Scene) -> str:
    width, height = number(scene.width), number(scene.height)
    size = f'width="{width}" height="{height}"'
    if scale := scene.scale:
        size = f'width="{number(scene.width * scale)}pt" height="{number(scene.height * scale)}pt"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size}'
        f' viewBox="0 0 {width} {height}" role="img" aria-label="{escape(scene.description)}"'
        f' font-family="{", ".join(FONTS)}, sans-serif">'
    )
    page = f'<rect width="{width}" height="{height}" fill="{WHITE}"/>'
    return "\n".join([opening, page, *map(_group, scene.groups), "</svg>\n"])


def _group(group: Group) -> str:
    step = "" if group.step is None else f' data-step="{group.step}"'
    step += f' data-flaw="{escape(group.flaw)}"' if group.flaw else ""
    title = f"<title>{escape(group.tip)}</title>" if group.tip else ""
    return f'<g class="{group.kind}"{step}>{title}{"".join(map(_shape, group.shapes))}</g>'


def _shape(shape: Shape) -> str:
    if isinstance(shape, Text):
        return _text(shape)
    paint = f'fill="{shape.fill or "none"}"{_stroke(shape.pen)}'
    if isinstance(shape, Box):
        corner = f'x="{number(shape.x)}" y="{number(shape.y)}" rx="{number(shape.radius)}"'
        size = f'width="{number(shape.width)}" height="{number(shape.height)}"'
        return f"<rect {corner} {size} {paint}/>"
    return f'<path d="{_course(shape)}" {paint}/>'


def _course(path: Path) -> str:
    moves = [("M", (path.start,)), *(("L" if len(s) == 1 else "C", s) for s in path.segments)]
    return "".join(
        letter + " ".join(f"{number(x)} {number(y)}" for x, y in points) for letter, points in moves
    )


def _stroke(pen: Pen | None) -> str:
    return f' stroke="{pen.color}" stroke-width="{pen.width}"{_DASHES[pen.dash]}' if pen else ""


def _text(text: Text) -> str:
    font = f'font-size="{text.size}" fill="{text.color}"'
    font += ' font-weight="bold"' * text.bold + ' font-style="italic"' * text.italic
    font += ' text-anchor="middle"' * text.centered
    if is_measured(text.text):  # a reader's stand-in font may be wider
        width = number(text_width(text.text, text.size, text.bold))
        font += f' textLength="{width}" lengthAdjust="spacingAndGlyphs"'
    return f'<text x="{number(text.x)}" y="{number(text.y)}" {font}>{escape(text.text)}</text>'
