"""Counting linearisations, which is #P-complete.

The order is split into parts that are independent or in series. Where it will not split, the count
is the sum over the possible first (or last) steps, and a table keeps the count of each set of steps
that remains (Kangas, Hankala, Niinimäki and Koivisto 2016).
"""

from collections.abc import Iterator
from decimal import Decimal
from enum import Enum, auto
from fractions import Fraction
from math import comb, prod
from random import Random
from typing import Self

from pop.bitset import members
from pop.limits import Budget, LimitReached
from pop.plans.order import Order

EFFORT = 1_000_000  # steps looked at while filling the table, in all
ESTIMATE_EFFORT = 60_000  # steps placed while estimating one part


class Count(int):
    """A number of linearisations. An estimate has `exact` false, and prints as one."""

    exact: bool

    def __new__(cls, value: int, exact: bool = True) -> Self:
        made = super().__new__(cls, value)
        made.exact = exact
        return made

    def __repr__(self) -> str:
        return str(Decimal(self)) if self.exact else f"about {Decimal(self):.1e} (an estimate)"

    def __format__(self, spec: str) -> str:
        return format(Decimal(self), spec) if self.exact else repr(self)


class Split(Enum):
    INDEPENDENT = auto()  # the parts interleave freely
    SERIES = auto()  # each part precedes the next
    FIRST = auto()  # each part is the whole less one possible first step
    LAST = auto()


class Table:
    """The exact counts of sets of places."""

    def __init__(self, order: Order, budget: Budget | None) -> None:
        self.order, self.budget = order, budget or Budget()
        self.counts: dict[int, int] = {0: 1}
        self._effort = EFFORT
        self._related = [b | a for b, a in zip(order.before, order.after, strict=True)]

    def split(self, places: int) -> tuple[Split, list[int]]:
        if len(parts := self._components(places, 0)) > 1:
            return Split.INDEPENDENT, parts
        if len(parts := self._components(places, -1)) > 1:
            return Split.SERIES, parts
        first, last = self.order.minimal(places), self.order.maximal(places)
        kind, ends = (Split.FIRST, first) if len(first) <= len(last) else (Split.LAST, last)
        return kind, [places ^ 1 << end for end in ends]

    def _components(self, places: int, flip: int) -> list[int]:
        """Connected by being ordered, or with `flip` -1 by being unordered; earliest first."""
        found = []
        while places:
            whole = places
            frontier = places & -places
            places ^= frontier
            while frontier and places:
                self._effort -= 1
                place = frontier.bit_length() - 1
                reached = (self._related[place] ^ flip) & places
                frontier ^= reached | 1 << place
                places ^= reached
            found.append(whole ^ places)
        return found

    def pieces(self, places: int) -> Iterator[tuple[Split, list[int]]]:
        """Split as far as independence and series go, the whole before its parts."""
        stack = [places]
        while stack:
            if places := stack.pop():
                kind, parts = self.split(places)
                if kind in (Split.FIRST, Split.LAST):
                    yield kind, [places]
                else:
                    yield kind, parts
                    stack += parts

    def count(self, places: int) -> int | None:
        """None where the exact count is out of reach."""
        counts, stack = self.counts, [places]
        splits: dict[int, tuple[Split, list[int]]] = {}
        while stack:
            top = stack[-1]
            if top in counts:
                stack.pop()
            elif top in splits:
                kind, parts = splits.pop(top)
                found = [counts[part] for part in parts]
                if kind in (Split.FIRST, Split.LAST):
                    counts[top] = sum(found)
                else:
                    counts[top] = prod(found) * (
                        shuffles(parts) if kind is Split.INDEPENDENT else 1
                    )
            elif top.bit_count() == 1:
                counts[top] = 1
            elif self._effort > 0 and self.has_time():
                splits[top] = self.split(top)
                stack += splits[top][1]
            else:
                return None
        return counts[places]

    def has_time(self) -> bool:
        try:
            self.budget.check()
        except LimitReached:
            self._effort = 0
            return False
        return True


def shuffles(parts: list[int]) -> int:
    """The ways to interleave sequences of these sizes."""
    ways, total = 1, 0
    for part in parts:
        total += part.bit_count()
        ways *= comb(total, part.bit_count())
    return ways


def count(order: Order, budget: Budget | None = None) -> Count:
    """Exact for each piece that the table can hold in time, and estimated for the others."""
    table, total, exact, knots = Table(order, budget), 1, True, []
    for kind, parts in table.pieces(order.real):
        if kind is Split.INDEPENDENT:
            total *= shuffles(parts)
        elif kind is not Split.SERIES:
            knots += parts
    for knot in sorted(knots, key=int.bit_count):
        found = table.count(knot)
        exact &= found is not None
        total *= found or _estimate(table, knot)
    return Count(total, exact)


def _estimate(table: Table, places: int) -> int:
    """Sequential importance sampling, which is unbiased (Jensen and Beichl 2020).

    A ready step goes next with a chance in proportion to the steps that it leads, itself included.
    That is exactly uniform on a forest.
    """
    order, rng = table.order, Random(0)
    weights = {place: (order.after[place] & places).bit_count() + 1 for place in members(places)}
    first, total, runs = order.minimal(places), 0, 0
    while not runs or (runs * len(weights) < ESTIMATE_EFFORT and table.has_time()):
        ready, left, ways = list(first), places, 1
        while ready:
            chances = [weights[place] for place in ready]
            place = ready.pop(rng.choices(range(len(ready)), chances)[0])
            ways *= sum(chances)
            left ^= 1 << place
            ready += [
                s for s in order.successors[place] if s in weights and not order.before[s] & left
            ]
        total, runs = total + ways, runs + 1
    return max(round(Fraction(total, runs * prod(weights.values()))), 1)
