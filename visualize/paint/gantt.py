"""A timed plan as a Gantt chart: bars with their slack, links, windows and deadlines."""

from collections import defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush
from math import floor, inf, log10, sqrt

from .. import style
from ..diagram.parts import Card, Diagram, Line, Moment, Schedule, Tie
from ..layout.faces import BADGE, NUMBER
from ..layout.room import Room
from ..layout.text import clipped, text_width
from ..scene import Box, Group, Point, Shape, Text, arrow, circle, line
from ..style import Pen
from ..wording import rounded_text
from .cards import kind_of
from .signs import badge, deadline_sign, numbers, slack_sign, span

_LEAST_PITCH = 19
_MOST_NEEDS = 20  # steps under whose names the linked conditions are listed
_HALF = 7  # of a bar's thickness
_TRACKS = (0, 13, 19, 25, 31)
_NAME_WIDTH = 330
_EDGE = Pen(style.GREEN, 1.4, "dotted")
OVER = Pen(style.PALE), style.RULE  # the outline and fill of a step that has ended


class Gantt:
    def __init__(self, diagram: Diagram, schedule: Schedule, room: Room) -> None:
        self._cards, self._schedule = diagram.cards, schedule
        wide, high = room.width / room.enough, room.height / room.enough
        count = len(diagram.cards) + len(schedule.windows)
        self._named = count * _LEAST_PITCH <= high  # or else steps share lines
        self._needs: defaultdict[int | str, dict[str, None]] = defaultdict(dict)
        for tie in schedule.ties if count <= min(_MOST_NEEDS, high / 36) else ():
            if tie.line is Line.LINK:
                self._needs[tie.target.owner][tie.label] = None
        self._pitch = 36 if self._needs else min(26, high / count) if self._named and count else 30
        self._end = max((bar.end for bar in schedule.bars.values()), default=0)
        later = [
            *schedule.deadlines.values(),
            *(t for w in schedule.windows.values() for s in w for t in s),
        ]
        near = (time for time in later if time <= 1.6 * self._end)
        self._horizon = max([self._end, schedule.now or 0, *near]) or 1
        names = [text_width(name, style.ROW_SIZE) for name in schedule.windows]
        names += map(self._name_width, diagram.cards) if self._named else ()
        self._left = max(names, default=0) + 14
        if self._named:  # as wide as the page's shape suggests
            fitting = min(self._pitch * count * wide / high - self._left, 1100)
            self._width = max(fitting, min(560, wide - self._left - 30), 200)
        else:
            inked = sum(text_width(str(card), style.ROW_SIZE) for card in diagram.cards)
            self._width = max(wide * 0.7 - self._left, sqrt(2 * inked * self._pitch * wide / high))
        lines = self._lines()
        self._height = self._pitch * (max(lines.values(), default=0) + 1)
        self._y = {owner: self._pitch * (number + 0.5) for owner, number in lines.items()}

    def _lines(self) -> dict[int | str, int]:
        """A line for each window and step, by colours. In a long plan, steps share lines."""
        lines: dict[int | str, int] = {name: i for i, name in enumerate(self._schedule.windows)}
        groups: defaultdict[tuple[int, ...], list[Card]] = defaultdict(list)
        for card in self._cards:
            groups[card.badges[:1]].append(card)
        count = len(lines)
        for _, cards in sorted(groups.items()):
            busy: list[tuple[float, int]] = []
            for card in cards:
                bar = self._schedule.bars[card.id]
                if busy and busy[0][0] <= self._x(bar.start) and not self._named:
                    lines[card.id] = heappop(busy)[1]
                else:
                    lines[card.id], count = count, count + 1
                name = self._x(bar.start) + text_width(str(card), style.ROW_SIZE) + 10
                heappush(busy, (max(self._x(bar.end), name), lines[card.id]))
        return lines

    def _x(self, time: float) -> float:
        return self._left + self._width * min(time / self._horizon, 1.02)

    def _name_width(self, card: Card) -> float:
        name = text_width(card.name, style.ARGS_SIZE, bold=True) + text_width(
            card.detail, style.ROW_SIZE
        )
        needs = text_width(self._needs_text(card), style.TAG_SIZE)
        return max(name + self._signs_width(card) + 2, needs)

    def _signs_width(self, card: Card) -> float:
        return BADGE * len(card.badges) + NUMBER * len(card.flag.numbers)

    def _needs_text(self, card: Card) -> str:
        needs = self._needs.get(card.id)
        return clipped(f"needs {', '.join(needs)}", _NAME_WIDTH, style.TAG_SIZE) if needs else ""

    def paint(self, diagram: Diagram) -> Iterator[Group]:
        """The chart, with only the steps of `diagram`."""
        shown = {*self._schedule.windows, *(card.id for card in diagram.cards)}
        yield self._axis()
        yield from self._windows()
        if self._named:
            tracks = self._tracks()
            for tie in sorted(self._schedule.ties, key=lambda tie: tie.line is Line.LINK):
                if {tie.source.owner, tie.target.owner} <= shown:
                    yield self._tie(tie, tracks[tie.source, tie.line])
        yield from map(self._step, diagram.cards)
        if (now := self._schedule.now) is not None:
            x, text = self._x(now), f"now: {rounded_text(now)}"
            rule = line((x, -4), (x, self._height), Pen(style.PURPLE, 2))
            name = Text(x, -22, text, style.ROW_SIZE, style.PURPLE, bold=True, centered=True)
            yield Group("now", (rule, name))

    def _axis(self) -> Group:
        unit = 10.0 ** floor(log10(self._horizon * 60 / self._width))
        tick = next(k * unit for k in (1, 2, 5, 10) if k * unit * self._width >= 60 * self._horizon)
        right = self._x(inf)
        stripes = sorted(set(self._y.values()))[::2]
        shapes: list[Shape] = [
            Box(-4, y - self._pitch / 2, right + 4, self._pitch, fill=style.SHADE) for y in stripes
        ]
        for index in range(int(self._horizon / tick + 1e-9) + 1):
            x, text = self._x(index * tick), rounded_text(index * tick)
            shapes.append(line((x, -4), (x, self._height), Pen(style.RULE, 0.8)))
            shapes.append(Text(x, -8, text, style.TAG_SIZE, style.GREY, centered=True))
        x, text = self._x(self._end), f"makespan {self._schedule.makespan}"
        shapes.append(line((x, -4), (x, self._height + 4), Pen(style.PALE)))
        middle = min(x, right - text_width(text, style.TAG_SIZE, bold=True) / 2)
        shapes.append(
            Text(middle, self._height + 16, text, style.TAG_SIZE, bold=True, centered=True)
        )
        return Group("axis", tuple(shapes))

    def _windows(self) -> Iterator[Group]:
        for name, spans in self._schedule.windows.items():
            y = self._y[name]
            shapes: list[Shape] = [Text(0, y + 4, name, style.ROW_SIZE, style.GREEN, italic=True)]
            for start, end in spans:
                if start < self._horizon:
                    shapes.append(
                        span(self._x(start), self._x(end), y, style.MINT, style.WINDOW_PEN)
                    )
                if start < self._horizon < end < inf:  # the chart ends before the window does
                    until = f"open until {rounded_text(end)} …"
                    left = self._x(end) - text_width(until, style.ROW_SIZE) - 4
                    shapes.append(Text(left, y + 4, until, style.ROW_SIZE, style.GREEN))
                edges = [self._x(time) for time in (start, end) if 0 < time <= self._horizon]
                shapes += [line((x, y), (x, self._height), _EDGE) for x in edges]
            times = (f"{rounded_text(start)} to {rounded_text(end)}" for start, end in spans)
            yield Group("window", tuple(shapes), f"{name} holds from {', and from '.join(times)}")

    def _step(self, card: Card) -> Group:
        bar, y = self._schedule.bars[card.id], self._y[card.id]
        left, right = self._x(bar.start), self._x(bar.end)
        now = self._schedule.now
        if now is not None and bar.end <= now and bar.start < now:
            kind, pen, fill = "over", *OVER
        else:
            kind = "critical" if bar.critical else "loose"
            pen = Pen(style.INK, 2) if bar.critical else Pen(style.SLATE, 0.9)
            fill = style.head_colors(card)[0] if card.badges else style.BARS[bar.critical]
        fill = style.HALOS.get(card.flag.tone, fill)
        if self._named:
            shapes = [span(left, right, y, fill, pen), *self._name(card, y)]
            if bar.slack and kind != "over":
                kind += " slack"
                shapes[:0] = slack_sign(right, self._x(bar.end + bar.slack), y)
            if (deadline := self._schedule.deadlines.get(card.id, inf)) <= self._horizon:
                kind += " due"
                shapes += deadline_sign(self._x(deadline), y)
        else:
            kind += " packed"
            name = Text(left, y - 3, str(card), style.ROW_SIZE)
            shapes = [span(left, right, y + 7, fill, pen, 4), name]
        return Group(kind_of(f"step timed {kind}", card.flag), tuple(shapes), bar.tip, card.id)

    def _name(self, card: Card, y: float) -> Iterator[Shape]:
        if needs := self._needs_text(card):
            y -= 7
            yield Text(0, y + 18, needs, style.TAG_SIZE, style.GREY)
        yield Text(0, y + 4.5, card.name, style.ARGS_SIZE, bold=True)
        x = text_width(card.name, style.ARGS_SIZE, bold=True) + 1
        if card.detail:
            yield Text(x, y + 4.5, card.detail, style.ROW_SIZE)
        x += text_width(card.detail, style.ROW_SIZE) + 10
        for place, index in enumerate(card.badges):
            yield badge(index, x + BADGE * place, y)
        yield from numbers(card.flag, x + BADGE * len(card.badges), y)

    def _tracks(self) -> dict[tuple[Moment, Line], float]:
        """Where the arrows from each moment go up or down: a little inside its bar, if need be."""
        reach: defaultdict[tuple[Moment, Line], list[float]] = defaultdict(list)
        for tie in self._schedule.ties:
            reach[tie.source, tie.line] += self._y[tie.source.owner], self._y[tie.target.owner]
        tracks: dict[tuple[Moment, Line], float] = {}
        for key in sorted(reach, key=lambda key: max(reach[key]) - min(reach[key])):
            (owner, time), top, bottom = key[0], min(reach[key]), max(reach[key])
            bar = self._schedule.bars[owner] if isinstance(owner, int) else None
            room = self._x(bar.end) - self._x(bar.start) if bar else 0
            inwards = -1 if bar and time > bar.start else 1
            taken = [x for k, x in tracks.items() if min(reach[k]) < bottom and top < max(reach[k])]
            places = [self._x(time) + inwards * step for step in _TRACKS if step <= room]
            free = (x for x in places if all(abs(x - other) >= 5 for other in taken))
            tracks[key] = next(free, places[0])
        return tracks

    def _tie(self, tie: Tie, x: float) -> Group:
        """Up or down from the source, and then along the target's line, where nothing else is."""
        top, y, goal = (
            self._y[tie.source.owner],
            self._y[tie.target.owner],
            self._x(tie.target.time),
        )
        sign = 1 if y > top else -1
        edge = y - sign * _HALF
        start = self._x(self._schedule.bars[int(tie.target.owner)].start)
        course: list[Point] = [(x, top + sign * _HALF)]
        if goal - x < (4 if goal == start else 10):
            course += [(x, edge)]
        elif goal == start:
            course += [(x, y), (goal, y)]
        else:
            course += [(x, edge - sign * 10), (goal, edge - sign * 10), (goal, edge)]
        pen = style.PENS[tie.line]._replace(width=1.2)
        return Group(
            f"wire {tie.line}",
            (*arrow(course, pen, 5), circle(x, top + sign * (_HALF + 2), 2.3, fill=pen.color)),
            tie.tip,
        )
