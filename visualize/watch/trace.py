"""Tell a search in a textbook's words."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from pop.plans import describe
from pop.plans.plan import PartialPlan
from pop.search.events import DeadEnd, Event, Generated, Note, Solved, StopListening, Visited

from ..wording import flaw_text, new_bindings, repair_text
from .derivation import caption_of, opening_of
from .recording import Node, Recording

_MOST_CHOICES = 8


def consequences(node: Node, parent: Node | None) -> Iterator[str]:
    """What came with a node's repair."""
    if parent and (bindings := new_bindings(node.plan, parent.plan)):
        yield f"Bindings: {'; '.join(bindings)}"
    for ordering in node.forced:
        yield f"Forced: {describe(node.plan, ordering)}"


def origin(node: Node) -> str:
    """Why a plan that no repair made is there."""
    if node.parent is not None:
        return node.note
    return opening_of(node.plan) + f" ({node.note})" * bool(node.note)


class Narrator:
    """A listener that hands `write` the story of a search, a line at a time.

    It tells of `limit` plans or notes at most. Where several searches take turns, or the story has
    stopped, it also sums up the way to each solution that comes within five times as many plans.
    Then it lets the search go on in silence.
    """

    def __init__(self, write: Callable[[str], object] = print, limit: int = 1000) -> None:
        self._write = write
        self._limit = limit
        self._recording = Recording(limit=50 * limit)
        self._turns = self._roots = 0
        self._told: set[int] = set()
        self._summed_up: set[int] = set()
        self._current: int | None = None
        self._stopped = False

    def __call__(self, event: Event) -> None:
        try:
            self._recording(event)
            for line in () if self._stopped else self._lines(event):
                self._write(line)
        except StopListening:
            if not self._stopped:
                self._write(
                    f"\nThe story stops here, after {self._turns:,} turns. The search goes on."
                )
            self._stopped = True
        if isinstance(event, Solved) and (self._stopped or self._roots > 1):
            for line in self._summary():
                self._write(line)
        if self._stopped and (
            isinstance(event, Note) or len(self._recording.nodes) >= 5 * self._limit
        ):
            raise StopListening

    def _lines(self, event: Event) -> Iterator[str]:
        if isinstance(event, Note):
            self._count()
            yield event.text
            return
        node = self._recording.nodes[event.node]
        if isinstance(event, Generated):
            self._roots += node.parent is None
            if node.repair or node.parent is None:
                return  # it is told when it is visited
            if node.parent not in self._told:  # the agenda goes on from a plan that had no flaw
                yield from self._introduce(self._recording.nodes[node.parent])
        if isinstance(event, DeadEnd) and node.repair and node.parent == self._current:
            yield f"  {self._choice(node).capitalize()} is a dead end: {event.reason}"
            return
        if node.number != self._current:
            yield from self._introduce(node)
        if isinstance(event, Visited):
            yield from _selection(node.plan, event)
        elif isinstance(event, DeadEnd):
            yield f"  Dead end: {event.reason}"
        elif isinstance(event, Solved):
            yield "  No flaw is left, so this plan is a solution."

    def _summary(self) -> Iterator[str]:
        """The way to the latest solution, from where it leaves those that were summed up."""
        way = self._recording.path()
        first = max((i for i, node in enumerate(way) if node.number in self._summed_up), default=0)
        self._summed_up.update(node.number for node in way)
        start = f"plan {way[first].number}" if first or way[0].plan.steps else "the empty plan"
        yield f"\nThe way from {start} to the solution, plan {way[-1].number}:"
        for parent, node in pairwise(way[first:]):
            yield f"  {node.number}. {caption_of(node, parent)}"

    def _count(self) -> None:
        if self._turns >= self._limit:
            raise StopListening
        self._turns += 1

    def _choice(self, node: Node) -> str:
        return "a choice" if node.choice is None else f"choice {node.choice + 1}"

    def _introduce(self, node: Node) -> Iterator[str]:
        self._count()
        self._told.add(node.number)
        parent = self._recording.parent(node)
        if self._current is not None:
            yield ""
        moved = parent and parent.number != self._current
        if node.repair:
            back = f"goes back to plan {node.parent} and " if moved else ""
            yield f"Plan {node.number} {back}takes {self._choice(node)}: {repair_text(node.repair)}"
        else:
            back = f" goes back to plan {node.parent}" if moved else ""
            if parent is None and self._current is not None:
                back = " starts another search"
            yield f"Plan {node.number}{back}: {origin(node)}"
        yield from (f"  {line}" for line in consequences(node, parent))
        self._current = node.number


def _selection(plan: PartialPlan, visit: Visited) -> Iterator[str]:
    text, count = flaw_text(plan, visit.flaw), len(visit.flaws)
    among = "the only flaw" if count == 1 else f"one of {count} flaws"
    yield f"  {text[0].upper()}{text[1:]} ({among})"
    if visit.choices:
        yield "  Choices:"
    for number, choice in enumerate(visit.choices[:_MOST_CHOICES], start=1):
        yield f"    {number}. {repair_text(choice)}"
    if len(visit.choices) > _MOST_CHOICES:
        yield f"    and {len(visit.choices) - _MOST_CHOICES:,} more"
