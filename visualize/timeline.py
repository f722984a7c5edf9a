"""A plan as numbered layers. No two steps of a layer are ordered, so no arrows are needed."""

from collections.abc import Iterator, Sequence
from math import ceil

from . import style
from .bands import breaks, fit, is_worth_breaking
from .cards import paint_card
from .diagram import Diagram, View, layers_of
from .faces import measure
from .scene import Box, Group, Point, Text, polygon

_SPACE = 6
_GAP = 14
_HEADER = 26


class Timeline:
    """The place of each card, in diagrams of which each refines the one before."""

    def __init__(self, diagrams: Sequence[Diagram]) -> None:
        self._sizes: dict[int, Point] = {}
        for diagram in diagrams:
            for card in diagram.cards:
                face, (w, h) = (
                    measure(card, View.TIMELINE, (), {}),
                    self._sizes.get(card.id, (0, 0)),
                )
                self._sizes[card.id] = max(w, face.width), max(h, face.height)
        layers = layers_of(diagrams)
        self._layers: list[list[int]] = [[] for _ in range(max(layers.values()) + 1)]
        cards = {card.id: card for diagram in diagrams for card in diagram.cards}
        for card in sorted(cards.values(), key=lambda c: (not c.badges, c.badges, str(c))):
            self._layers[layers[card.id]].append(card.id)
        self._choose_shape()

    def _choose_shape(self) -> None:
        """Break a long timeline into bands, and a tall layer into several stacks."""
        tallest = max(map(len, self._layers))
        depths = [tallest, *(depth for depth in (32, 20, 12, 8, 5, 3) if depth < tallest)]
        counts = range(1, min(len(self._layers), 40) + 1)
        scales = {
            (bands, depth): self._arrange(bands, depth) for bands in counts for depth in depths
        }
        best = max(scales, key=scales.__getitem__)
        self._arrange(
            *(best if is_worth_breaking(scales[1, tallest], scales[best]) else (1, tallest))
        )

    def _arrange(self, bands: int, depth: int) -> float:
        self._frames: dict[int, tuple[float, float, float]] = {}
        self._panels: list[Box] = []
        stacks = [_stacks(layer, depth) for layer in self._layers]
        widths = [sum(self._width(stack) + _SPACE for stack in layer) + _SPACE for layer in stacks]
        self.width = top = 0.0
        for band in breaks([width + _GAP for width in widths], bands):
            height = _HEADER + max(self._height(stack) for layer in band for stack in stacks[layer])
            x = 0.0
            for layer in band:
                self._panels.append(Box(x, top, widths[layer], height, 9, fill=style.SHADE))
                self._fill(stacks[layer], x + _SPACE, top + _HEADER)
                x += widths[layer] + _GAP
            self.width, top = max(self.width, x - _GAP), top + height + _GAP
        self.height = top - _GAP
        return fit(self.width, self.height)

    def _fill(self, stacks: list[list[int]], x: float, top: float) -> None:
        for stack in stacks:
            y, width = top, self._width(stack)
            for step in stack:
                self._frames[step] = x, y, width
                y += self._sizes[step][1] + _SPACE
            x += width + _SPACE

    def _width(self, stack: list[int]) -> float:
        return max(self._sizes[step][0] for step in stack)

    def _height(self, stack: list[int]) -> float:
        return sum(self._sizes[step][1] + _SPACE for step in stack)

    def paint(self, diagram: Diagram) -> Iterator[Group]:
        for number, panel in enumerate(self._panels, start=1):
            x, y = panel.x + panel.width, panel.y + 13
            text = Text(panel.x + 10, y + 5, str(number), style.NAME_SIZE, style.SLATE, bold=True)
            onward = [polygon([(x + 3, y - 5), (x + 11, y), (x + 3, y + 5)], style.PALE)]
            yield Group("layer", (panel, text, *(onward if number < len(self._panels) else ())))
        for card in diagram.cards:
            yield from paint_card(measure(card, View.TIMELINE, (), {}), *self._frames[card.id])


def _stacks(layer: list[int], depth: int) -> list[list[int]]:
    size = ceil(len(layer) / ceil(len(layer) / depth))
    return [layer[start : start + size] for start in range(0, len(layer), size)]
