"""Fit a layout to its room. A long plan is broken into bands, as a paragraph is into lines."""

from collections import Counter, defaultdict
from itertools import pairwise

from ..diagram.parts import Wire
from ..scene import Box, Point
from .columns import Hop, Item, Layout, card_item
from .ports import Ports
from .room import breaks

TRACK = 20  # between the crosses of threats before one card
_PITCH = 6  # between wires that run side by side from one band to the next
_CLEARANCE = 14
_RUN_IN = 11
_MOST_TRACKS = 5
_MOST_STRETCH = 100  # of a card beside a block, so as to fill its column
_WIDEST_VOID = 24


class Bands:
    """The final position of every column, and the way from the end of one band to the next.

    Only `box` speaks of the page. All else is measured along the time and across it.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout, self.room = layout, layout.room
        count = max(layout.column.values()) + 1
        self._spans: list[list[tuple[float, float, Item]]] = [[] for _ in range(count)]
        for item, (low, high) in layout.extent.items():
            top = layout.top[item]
            self._spans[layout.column[item]].append((top + low, top + high, item))
        self._leaving: list[dict[object, float]] = [{} for _ in range(count)]
        climbs = [0.0] * count
        for wire in layout.wires.values():
            for a, b in pairwise(layout.hops(wire, layout.latest)):
                column, y = layout.column[a[0]], layout.top[a[0]] + a[1]
                self._leaving[column][_strand(wire, a)] = y
                climbs[column] = max(climbs[column], abs(layout.top[b[0]] + b[1] - y))
        least, most = (26, 64) if self.room.down else (38, 90)
        self.gaps = [round(min(least + climb / 7, most)) for climb in climbs]
        self._stretches = self._marked_stretches()
        for column, stretch in self._stretches.items():
            self.gaps[column - 1] += stretch * bool(column)
        lengths = [layout.length(column) + gap for column, gap in enumerate(self.gaps)]
        options = list(breaks(lengths))
        self.scale = self._arrange(options[self.room.best([self._arrange(o) for o in options])])

    def _marked_stretches(self) -> dict[int, int]:
        """Before some columns, wires run straight for longer, to carry crosses and numbers."""
        most: Counter[int] = Counter()
        for diagram in self.layout.diagrams:
            steps = [attack.link[1] for attack in diagram.attacks]
            steps += {wire.target for wire in diagram.wires if wire.flag.numbers}
            most |= Counter(self.layout.column[card_item(step)] for step in steps)
        return {column: TRACK * min(count + 1, _MOST_TRACKS) for column, count in most.items()}

    def _arrange(self, bands: list[range]) -> float:
        self.left: dict[int, float] = {}
        self._top: dict[Item, float] = {}
        self._turns: defaultdict[int, dict[object, tuple[float, float, float]]] = defaultdict(dict)
        channels = [_PITCH * len(self._leaving[band[-1]]) + _CLEARANCE for band in bands[:-1]]
        margin = max(channels, default=-_CLEARANCE) + _CLEARANCE
        along = self._across = 0.0
        for band, channel in zip(bands, [*channels, 0], strict=True):
            x = float(margin + (self._stretches.get(band[0], 0) if band[0] else 0))
            for column in band:
                self.left[column] = x
                x += self.layout.length(column) + self.gaps[column]
            x -= self.gaps[band[-1]]
            self._stack(band)
            leaving = self._leaving[band[-1]]
            # The lowest wire takes the inside of the first turn and the outside of the second.
            for index, strand in enumerate(sorted(leaving, key=leaving.__getitem__, reverse=True)):
                out = _CLEARANCE + _PITCH * index
                self._turns[band[-1]][strand] = x + out, self._across + out, _PITCH * index
            along = max(along, x + channel)
            self._across += channel + (_CLEARANCE if channel else 0)
        return self.room.fit(along, self._across)

    def _stack(self, band: range) -> None:
        """Put a band under the last, without the heights that only other bands use."""
        spans = sorted(span for column in band for span in self._spans[column])
        reached = spans[0][0] if spans else 0
        shift = self._across - reached
        for low, high, item in spans:
            shift -= max(low - reached - _WIDEST_VOID, 0)
            self._top[item], reached = self.layout.top[item] + shift, max(reached, high)
        self._across = reached + shift

    def corner(self, item: Item) -> Point:
        """Where an item's column begins, and where a card begins across it or a lane runs."""
        return self.left[self.layout.column[item]], self._top[item]

    def length(self, item: Item) -> float:
        return self.layout.length(self.layout.column[item])

    def run_in(self, item: Item) -> float:
        """For how long a wire is straight before it reaches a card or a lane."""
        column = self.layout.column[item]
        return _RUN_IN + self._stretches.get(column, 0)

    def box(self, ports: Ports) -> Box:
        """Where a card lies on the page."""
        item, face = card_item(ports.face.card.id), ports.face
        along, across = self.corner(item)
        x, y = self.room.turned((along + self.layout.leads[self.layout.column[item]], across))
        if self.room.down:
            return Box(x, y, face.width, face.height)
        fills = self.length(item) - ports.length < _MOST_STRETCH or not self.layout.has_frames
        return Box(x, y, self.length(item) if fills else ports.length, face.height)

    def bar(self, step: int) -> Box:
        """Where Start lies on the page, if it is a bar from which wires leave side by side."""
        layout = self.layout
        lanes = [self.corner(each[0])[1] for key, each in layout.lanes.items() if key[0] == step]
        spare = 30 if self.room.down else 14
        corner = self.left[0], min(lanes) - spare
        size = layout.length(0), max(lanes) - min(lanes) + 2 * spare
        return Box(*self.room.turned(corner), *self.room.turned(size))

    def turn(self, wire: Wire, hop: Hop) -> tuple[float, float, float] | None:
        """If a wire leaves its band after `hop`: where it goes across, back, and across again."""
        laid_out = self.layout.wires[wire.key]  # in a later frame, an ordering may be a link
        return self._turns[self.layout.column[hop[0]]].get(_strand(laid_out, hop))


def _strand(wire: Wire, hop: Hop) -> object:
    """What the wires that run together out of a hop have in common."""
    return hop[0], wire.line, wire.source_port if hop[0] == card_item(wire.source) else ""
