"""The values of a diagram: cards with rows, wires between them, and threats."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from graphlib import TopologicalSorter
from typing import NamedTuple, TypeAlias

from attrs import frozen

from ..options import View


class Tone(StrEnum):
    """Why a part stands out."""

    PLAIN = ""
    NEW = "new"  # the last refinement added it
    GONE = "gone"  # the last refinement took it back
    WRONG = "wrong"
    NEEDLESS = "needless"


class Flag(NamedTuple):
    """How a part stands out, and the numbers of the remarks on it."""

    tone: Tone = Tone.PLAIN
    numbers: tuple[int, ...] = ()

    @property
    def text(self) -> str:
        """The numbers, to follow a part's words in formats that have only text."""
        return "".join(f" ({number})" for number in self.numbers)


PLAIN = Flag()


class Mark(StrEnum):
    """What kind of row a row is."""

    LINKED = "linked"  # a condition at which a causal link ends
    INITIAL = "initial"  # a condition that Start supports; the link is folded into the row
    STATIC = "static"  # the same, and no action changes it
    OUTER = "outer"  # a condition whose link ends at the frame of the step's block
    OPEN = "open"
    CAPTION = "caption"  # a compound condition, or the reason for the rows under it
    EFFECT = "effect"
    THREAT = "threat"  # what endangers a link
    NOTE = "note"  # a level, a time, or what a block borrows
    BINDING = "binding"
    STEP = "member"  # a step in a list of steps
    BLOCK = "nested"  # a block in such a list; its own steps follow, one level deeper


# What stands before a row in formats that have only text.
SIGNS = {
    Mark.INITIAL: "• ",
    Mark.STATIC: "• ",
    Mark.OUTER: "» ",
    Mark.OPEN: "○ ",
    Mark.EFFECT: "→ ",
    Mark.THREAT: "→ ",
}


@frozen
class Row:
    """A line of a card. `key` stays the same while the plan is refined and variables are bound."""

    key: str
    text: str
    mark: Mark
    under: str = ""  # the key of its caption
    tip: str = ""
    flag: Flag = PLAIN
    flaw: str = ""  # in the words of `flaw_text`, by which a page knows it
    step: int | None = None  # in a list of steps: which it is,
    turn: str = ""  # the number of the turn that it opens,
    badges: tuple[int, ...] = ()  # its objects,
    depth: int = 0  # and how many of the list's blocks hold it


@frozen
class Card:
    """A step: its conditions, and then `notes` on its effects and bindings.

    A card for several steps has a negative id. They are its rows, or else its `inner` diagram.
    """

    id: int
    name: str
    detail: str = ""  # its arguments in brackets, and a number if the action occurs again
    rows: tuple[Row, ...] = ()
    notes: tuple[Row, ...] = ()
    badges: tuple[int, ...] = ()  # indices into the diagram's objects
    flag: Flag = PLAIN
    is_block: bool = False
    inner: Diagram | None = None
    inner_size: tuple[float, float] = (0, 0)  # known once that is painted

    def __str__(self) -> str:
        return self.name + self.detail

    @property
    def node(self) -> str:
        """Its name in DOT and Mermaid."""
        return f"s{self.id}" if self.id >= 0 else f"b{-self.id}"


class Line(StrEnum):
    """What kind of wire a wire is."""

    LINK = "link"
    ORDERING = "ordering"  # protects a link, or was given
    BOUND = "bound"  # only says that Start comes first and Finish last


WireKey: TypeAlias = tuple[int, int, str]


@frozen
class Wire:
    """An arrow from one card to another, which ends at the row `port` if it has one."""

    line: Line
    source: int
    target: int
    port: str = ""
    source_port: str = ""
    label: str = ""
    tip: str = ""
    flag: Flag = PLAIN

    @property
    def key(self) -> WireKey:
        return self.source, self.target, self.port


@frozen
class Attack:
    """A threat: from the row `port` of `step` to a link, whose wire may be folded away."""

    step: int
    port: str
    link: WireKey
    label: str
    certain: bool = True  # or only under some bindings
    tip: str = ""
    flag: Flag = PLAIN
    flaw: str = ""


class Reading(NamedTuple):
    """A fluent's least and greatest value before a step, and what the step needs of it."""

    step: str
    low: float
    high: float
    needs: tuple[float, ...]
    short: bool  # whether some order leaves it without
    tip: str


class Bar(NamedTuple):
    """When a step runs at the earliest, and how long it may be put off."""

    start: float
    end: float
    slack: float
    critical: bool
    tip: str


class Moment(NamedTuple):
    """A time on the bar of a step, or on a window, which is known by its name."""

    owner: int | str
    time: float


class Tie(NamedTuple):
    """A link or an ordering between two moments."""

    line: Line
    source: Moment
    target: Moment
    label: str
    tip: str


@frozen
class Schedule:
    """What a Gantt chart shows. A window is the times during which a timed fact holds."""

    bars: Mapping[int, Bar]
    ties: tuple[Tie, ...]
    windows: Mapping[str, tuple[tuple[float, float], ...]]
    deadlines: Mapping[int, float]  # by when each step that has one must end
    makespan: str
    now: float | None = None


@frozen
class Diagram:
    """The cards come in an order in which the steps could run, and `wires` go with that order."""

    view: View
    cards: tuple[Card, ...]
    wires: tuple[Wire, ...] = ()
    loops: tuple[Wire, ...] = ()  # the wires that run against it
    attacks: tuple[Attack, ...] = ()
    objects: tuple[str, ...] = ()  # those that colour the cards
    title: str = ""
    remarks: tuple[tuple[Flag, str], ...] = ()
    levels: tuple[tuple[str, tuple[Reading, ...]], ...] = ()  # by fluent
    schedule: Schedule | None = None

    def nested(self) -> Iterator[Diagram]:
        """This diagram, and all those in its blocks."""
        yield self
        for card in self.cards:
            if card.inner:
                yield from card.inner.nested()


def layers_of(diagrams: Sequence[Diagram]) -> dict[int, int]:
    """Each card's layer: the length of the longest chain of wires that leads to it."""
    earlier: dict[int, list[int]] = {card.id: [] for diagram in diagrams for card in diagram.cards}
    for diagram in diagrams:
        for wire in diagram.wires:
            earlier[wire.target].append(wire.source)
    layers: dict[int, int] = {}
    for step in TopologicalSorter(earlier).static_order():
        layers[step] = max((layers[source] + 1 for source in earlier[step]), default=0)
    return layers
