"""Arrange and paint the bodies of diagrams: as a graph, in layers, or as a Gantt chart."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from graphlib import CycleError
from itertools import pairwise

from attrs import evolve

from pop.errors import PopError
from pop.plans.parts import FINISH

from ..diagram.parts import Diagram, Tone, layers_of
from ..layout.bands import Bands
from ..layout.columns import Layout, lay_out
from ..layout.faces import PAD, measure
from ..layout.room import Room
from ..layout.text import text_width
from ..options import View
from ..scene import Box, Group, Path, Point, Shape
from .gantt import Gantt
from .graph import paint_graph
from .timeline import Timeline

# Graphviz takes some seconds for this many steps, and four times as long for twice as many.
_MOST_STEPS = {View.FULL: 400, View.FOLDED: 800, View.ORDERINGS: 2000, View.BLOCKS: 300}


def paint_bodies(series: Sequence[Sequence[Diagram]], room: Room) -> list[list[Group]]:
    """The shapes of each diagram of each series. Within a series, steps keep their places."""
    inners = [c.inner for diagrams in series for d in diagrams for c in d.cards if c.inner]
    insides: dict[int, list[Group]] = {}
    if inners:
        smaller = room._replace(width=room.width * 0.6, height=room.height * 0.8)
        painted = paint_bodies([[inner] for inner in inners], smaller)
        insides = {id(inner): body for inner, body in zip(inners, painted, strict=True)}
        series = [[_with_sizes(diagram, insides) for diagram in diagrams] for diagrams in series]
    runs = [
        run
        for diagrams in series
        for part in _between_retractions(diagrams)
        for run in _compatible(part)
    ]
    graphs = [run for run in runs if _needs_arrows(run[-1])]
    layouts = dict(zip(map(id, graphs), lay_out(graphs, room) if graphs else (), strict=True))
    bodies = []
    for run in runs:
        if schedule := run[-1].schedule:
            chart = Gantt(run[-1], schedule, room)
            bodies += [list(chart.paint(diagram)) for diagram in run]
            continue
        arrange = _arrangement(run, layouts.get(id(run)), room)
        for diagram in run:
            groups, boxes = arrange(diagram)
            bodies.append([*groups, *_insides(diagram, boxes, insides)])
    return bodies


def _arrangement(
    run: Sequence[Diagram], layout: Layout | None, room: Room
) -> Callable[[Diagram], tuple[list[Group], dict[int, Box]]]:
    if layout is None:
        return Timeline(run, room).paint
    bands = Bands(layout)
    # Layers order more than the plan does, which only much larger text makes up for.
    if run[-1].view is View.BLOCKS and 1.8 * bands.scale < room.enough:
        timeline = Timeline(run, room)
        if 1.8 * bands.scale < timeline.scale:
            return timeline.paint
    return partial(paint_graph, bands=bands)


def _with_sizes(diagram: Diagram, insides: dict[int, list[Group]]) -> Diagram:
    cards = []
    for card in diagram.cards:
        left, top, right, bottom = bounds(insides.get(id(card.inner), ()))
        cards.append(evolve(card, inner_size=(right - left, bottom - top)))
    return evolve(diagram, cards=tuple(cards))


def _insides(
    diagram: Diagram, boxes: dict[int, Box], insides: dict[int, list[Group]]
) -> Iterator[Group]:
    for card in diagram.cards:
        if card.inner:
            body, box = insides[id(card.inner)], boxes[card.id]
            left, top, _, _ = bounds(body)
            x = box.x + (box.width - card.inner_size[0]) / 2
            y = box.y + measure(card, diagram.view).inside + PAD
            yield from (group.moved(x - left, y - top) for group in body)


def _between_retractions(diagrams: Sequence[Diagram]) -> Iterator[Sequence[Diagram]]:
    """Once steps are taken back, the rest are laid out anew, or the page would be mostly gaps."""
    ends = [i for i, d in enumerate(diagrams, 1) if any(c.flag.tone is Tone.GONE for c in d.cards)]
    return (diagrams[a:b] for a, b in pairwise([0, *ends, len(diagrams)]) if a < b)


def _compatible(diagrams: Sequence[Diagram]) -> list[Sequence[Diagram]]:
    """A search that retracts may reverse an ordering, and then no one layout serves."""
    try:
        if len(diagrams) > 1:
            layers_of(diagrams)
    except CycleError:
        half = len(diagrams) // 2
        return _compatible(diagrams[:half]) + _compatible(diagrams[half:])
    return [diagrams]


def _needs_arrows(diagram: Diagram) -> bool:
    """Blocks need none if their layers say all, and some layer is too full to read as a column."""
    if (most := _MOST_STEPS.get(diagram.view)) is None:
        return False
    if diagram.view is not View.BLOCKS:
        if sum(card.id > FINISH for card in diagram.cards) > most:
            raise PopError(
                f"the view '{diagram.view}' is for at most {most:,} steps; "
                "a timeline or a Gantt chart takes any number, and so does a .dot file"
            )
        return True
    layers = Counter(layers_of([diagram]).values())
    sizes = [layers[layer] for layer in range(len(layers))]
    layered = len(diagram.wires) == sum(a * b for a, b in pairwise(sizes))
    return len(diagram.cards) <= most and not (layered and max(sizes) > 2)


def bounds(groups: Sequence[Group]) -> tuple[float, float, float, float]:
    """The left, top, right and bottom of some shapes."""
    points = [point for group in groups for shape in group.shapes for point in _corners(shape)]
    xs, ys = [x for x, _ in points] or [0], [y for _, y in points] or [0]
    return min(xs), min(ys), max(xs), max(ys)


def _corners(shape: Shape) -> Sequence[Point]:
    if isinstance(shape, Path):
        return [shape.start, *[segment[-1] for segment in shape.segments]]
    if isinstance(shape, Box):
        return (shape.x, shape.y), (shape.x + shape.width, shape.y + shape.height)
    width = text_width(shape.text, shape.size, shape.bold)
    left = shape.x - width / 2 * shape.centered
    return (left, shape.y - shape.size), (left + width, shape.y + 3)
