"""Have Graphviz render a scene as PNG or PDF. Shapes are its background, and texts pinned nodes."""

from collections.abc import Iterator
from functools import cache
from math import sqrt

from ..layout.text import text_width
from ..renderer import place, render
from ..scene import Box, Path, Scene, Text, number
from ..style import FONTS, Pen

_ZOOM = 2
_MOST_PIXELS = 40_000_000
_LONGEST_SIDE = 30_000  # Cairo's limit is a little more
_NO_PEN = Pen("#FFFFFF00")


def to_png(scene: Scene) -> bytes:
    by_area = sqrt(_MOST_PIXELS / (scene.width * scene.height))
    zoom = min(_ZOOM * (scene.scale or 1), by_area, _LONGEST_SIDE / max(scene.width, scene.height))
    return render(_graph(scene, 72 * zoom), "png")


def to_pdf(scene: Scene) -> bytes:
    return render(_graph(scene, 72 * (scene.scale or 1)), "pdf")


def _graph(scene: Scene, dpi: float) -> str:
    shapes = [shape for group in scene.groups for shape in group.shapes]
    paths = [s.outline() if isinstance(s, Box) else s for s in shapes if not isinstance(s, Text)]
    # A DOT string may be only so long, but strings can be joined.
    drawing = " ".join(part for path in paths for part in _xdot(path, scene.height))
    background = " +\n".join(f'"{drawing[i : i + 8000]}"' for i in range(0, len(drawing), 8000))
    nodes = [f'pos="{i * scene.width},{i * scene.height}" shape=point style=invis' for i in (0, 1)]
    nodes += [_node(shape, scene) for shape in shapes if isinstance(shape, Text)]
    return "\n".join(
        [
            f"graph {{ graph [pad=0 margin=0 splines=none dpi={dpi:.2f} _background={background}]",
            "node [shape=plaintext margin=0 width=0.01 height=0.01]",
            *(f"n{index} [{attributes}]" for index, attributes in enumerate(nodes)),
            "}",
        ]
    )


def _xdot(path: Path, height: float) -> Iterator[str]:
    """The drawing operations of https://graphviz.org/docs/outputs/canon/#xdot for a path."""
    points = [path.start]
    for segment in path.segments:
        points += segment if len(segment) == 3 else (points[-1], *segment, *segment)
    pen = path.pen or _NO_PEN
    for letter, word in (("S", f"setlinewidth({pen.width})"), ("S", pen.dash), ("c", pen.color)):
        yield f"{letter} {len(word)} -{word}"
    yield f"C {len(path.fill)} -{path.fill} b {len(points)}" if path.fill else f"B {len(points)}"
    yield from (f"{number(x)} {number(height - y)}" for x, y in points)


def _font(text: Text) -> str:
    return ",".join(FONTS) + ", " + " Bold" * text.bold + " Italic" * text.italic


@cache
def _font_scale(bold: bool) -> float:
    """Where none of our fonts is installed, text must shrink to fit, as its stand-in is wider."""
    samples = (
        "load-truck(package1, depot) protects clear(b)",
        "it fails if the first is left till last",
    )
    font = _font(Text(0, 0, "", 0, bold=bold))
    nodes = (f'n [shape=plain fontname="{font}" fontsize=100 label="{text}"]' for text in samples)
    halves = [found["n"] for found in place([f"graph {{ {node} }}" for node in nodes])]
    scale = min(
        text_width(t, 100, bold) / (2 * half) for t, half in zip(samples, halves, strict=True)
    )
    return 1 if scale > 0.95 else scale


def _node(text: Text, scene: Scene) -> str:
    """A node with room to spare, in which the text keeps to the left unless it is centred."""
    width = min(text_width(text.text, text.size, text.bold) * 1.2 + 4, scene.width - text.x)
    x, y = text.x + width / 2 * (not text.centered), scene.height - text.y + 0.3 * text.size
    label = text.text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    end = "" if text.centered else "\\l"
    return (
        f'pos="{number(x)},{number(y)}" width={width / 72:.3f} label="{label}{end}"'
        f' fontname="{_font(text)}" fontsize={number(text.size * _font_scale(text.bold))}'
        f' fontcolor="{text.color}"'
    )
