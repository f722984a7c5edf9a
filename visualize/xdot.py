"""Have Graphviz render a scene as PNG or PDF, by handing it the shapes as xdot operations."""

from collections.abc import Iterator, Sequence
from functools import cache
from math import sqrt

from .metrics import text_width
from .renderer import place, render
from .scene import Box, Path, Point, Scene, Text, number
from .style import Pen

_DPI = 144
_MOST_PIXELS = 40_000_000
_LONGEST_SIDE = 30_000  # Cairo's limit is a little more


def to_png(scene: Scene) -> bytes:
    by_area = sqrt(_MOST_PIXELS / (scene.width * scene.height))
    scale = min(_DPI / 72, by_area, _LONGEST_SIDE / max(scene.width, scene.height))
    return render(_graph(scene, 72 * scale), "png")


def to_pdf(scene: Scene) -> bytes:
    return render(_graph(scene, 72), "pdf")


def _graph(scene: Scene, dpi: float) -> str:
    operations: list[str] = []
    for group in scene.groups:
        for shape in group.shapes:
            if isinstance(shape, Text):
                operations += _text(shape, scene.height)
            else:
                operations += _path(
                    shape.outline() if isinstance(shape, Box) else shape, scene.height
                )
    # A string may be only so long, but strings can be joined.
    background = " +\n".join('"' + operation.replace('"', '\\"') + ' "' for operation in operations)
    corners = (f'n{i} [pos="{i * scene.width},{i * scene.height}"]' for i in (0, 1))
    return (
        f"graph {{ graph [pad=0 margin=0 dpi={dpi:.2f} _background={background}]\n"
        f"node [shape=point style=invis width=0.01] {' '.join(corners)} }}"
    )


def _string(text: str) -> str:
    return f"{len(text.encode())} -{text}"


def _points(points: Sequence[Point], height: float) -> str:
    return " ".join([str(len(points)), *(f"{number(x)} {number(height - y)}" for x, y in points)])


def _path(path: Path, height: float) -> Iterator[str]:
    points = [path.start]
    for segment in path.segments:
        points += segment if len(segment) == 3 else (points[-1], *segment, *segment)
    pen = path.pen or Pen("#FFFFFF00")  # transparent
    yield f"S {_string(f'setlinewidth({pen.width})')} S {_string(pen.dash)} c {_string(pen.color)}"
    yield f"C {_string(path.fill)} b" if path.fill else "B"
    yield from _points(points, height).split(" ", 1)


def _font(text: Text) -> str:
    return "Helvetica,Arial,Liberation Sans" + " Bold" * text.bold + " Italic" * text.italic


@cache
def _font_scale() -> float:
    """Where none of our fonts is installed, text must shrink to fit, as its stand-in is wider."""
    sample = Text(0, 0, "load-truck(package1, depot) protects clear(b)", 100)
    node = f'n [shape=plain fontname="{_font(sample)}" fontsize=100 label="{sample.text}"]'
    half = place([f"graph {{ {node} }}"])[0]["n"]
    return min(1, 1.02 * text_width(sample.text, sample.size) / (2 * half))


def _text(text: Text, height: float) -> Iterator[str]:
    yield f"F {number(text.size * _font_scale())} {_string(_font(text))} c {_string(text.color)}"
    # DOT cannot quote a backslash that stands before a quote, so something invisible parts them.
    words = text.text.replace('\\"', '\\\N{ZERO WIDTH SPACE}"')
    y = height - text.y - text.size / 8  # Graphviz sets text this much above its baseline
    anchor = f"{number(text.x)} {number(y)} {0 if text.centered else -1}"
    yield f"T {anchor} {number(text_width(words, text.size, text.bold))} {_string(words)}"
