"""Time windows: when a fact holds that only timed literals change (Gerevini and others 2006).

A search need not order its steps against such literals. Each step waits for a window that fits it.
"""

from bisect import bisect, bisect_left
from collections.abc import Iterable
from itertools import groupby
from math import inf
from operator import itemgetter
from typing import TypeAlias

from pop.model.durative import snaps_of
from pop.model.formulas import And, Atom, Formula, Literal, conjuncts, leaves
from pop.model.task import Task
from pop.temporal.ticks import Ticks, Time

Spans: TypeAlias = tuple[tuple[Time, Time], ...]  # closed intervals, in order
ALWAYS: Spans = ((0, inf),)
_END = itemgetter(1)


def window_predicates(task: Task) -> frozenset[str]:
    """Those that only timed literals change, and that are only plain conditions of actions."""
    timed = {each.literal.atom.predicate for each in task.timed_literals}
    plain: list[Formula] = [action.precondition for action in snaps_of(task.schemas)]
    other: list[Formula] = [task.goal]
    for action in task.durative_actions:  # a step that stretches could outgrow its window
        (other if action.duration.fixed is None else plain).append(action.invariant)
    other += [part for each in plain for part in conjuncts(each) if not isinstance(part, Literal)]
    for effect in (effect for action in snaps_of(task.schemas) for effect in action.effects):
        other.append(effect.condition)
        if isinstance(effect.change, Literal):
            other.append(effect.change)
    used = (leaf.atom.predicate for leaf in leaves(And(tuple(other))) if isinstance(leaf, Literal))
    return frozenset(timed.difference(used))


class Windows:
    def __init__(self, task: Task, ticks: Ticks) -> None:
        self._initial, self._gap = task.initial_atoms, ticks.gap
        self._changes: dict[Atom, list[tuple[Time, bool]]] = {}
        for time, (atom, positive) in task.timed_literals:
            self._changes.setdefault(atom, []).append((ticks.of(time), positive))

    def at(self, literal: Literal, offset: Time) -> Spans:
        """When a step may start that reads `literal` so long after its start."""
        spans = ((low + self._gap, high - self._gap) for low, high in self._pieces(literal))
        return _valid((low - offset, high - offset) for low, high in spans)

    def throughout(self, literal: Literal, length: Time) -> Spans:
        """When a step may start that needs `literal` for so long."""
        merged: list[tuple[Time, Time]] = []
        for low, high in self._pieces(literal):
            merged.append((merged.pop()[0] if merged and merged[-1][1] == low else low, high))
        return _valid((low, high - length) for low, high in merged)

    def _pieces(self, literal: Literal) -> Iterable[tuple[Time, Time]]:
        """The times from one timed literal on the atom to the next, where `literal` holds."""
        since, true = -inf, literal.atom in self._initial
        for time, signs in groupby(self._changes.get(literal.atom, ()), key=lambda pair: pair[0]):
            if true == literal.positive:
                yield since, time
            since, true = time, any(positive for _, positive in signs)
        if true == literal.positive:
            yield since, inf


def _valid(spans: Iterable[tuple[Time, Time]]) -> Spans:
    return tuple((max(low, 0), high) for low, high in spans if max(low, 0) <= high)


def overlap(first: Spans, second: Spans) -> Spans:
    return tuple(
        (max(low, start), min(high, end))
        for low, high in first
        for start, end in second[bisect_left(second, low, key=_END) : bisect(second, (high, inf))]
    )


def fit(spans: Spans, time: Time) -> Time:
    """The first moment of `spans` from `time` on, or `inf`."""
    place = bisect_left(spans, time, key=_END)
    return max(spans[place][0], time) if place < len(spans) else inf
