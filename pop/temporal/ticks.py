"""Searches reckon time in whole ticks, since integers add exactly and far faster than fractions."""

from collections.abc import Iterable
from fractions import Fraction
from math import lcm
from typing import TypeAlias

from pop.errors import UnsupportedError
from pop.model.durative import SEPARATION, TIME_PLACES
from pop.model.formulas import Number
from pop.model.numbers import exact

Time: TypeAlias = int | float  # in ticks; the only floats are the two infinities

MAX_TIME = 10**10  # of a duration or a timed literal
_MOST_TICKS = 10**100  # in a unit, so that estimates can still be floats


class Ticks:
    """A scale on which the given times are whole, if it `is_exact`. Others are rounded down."""

    def __init__(self, times: Iterable[Number]) -> None:
        self.per_unit: int = 10**TIME_PLACES
        self.is_exact = True
        for denominator in sorted({time.denominator for time in times}):
            if (finer := lcm(self.per_unit, denominator)) <= _MOST_TICKS:
                self.per_unit = finer
            else:
                self.is_exact = False
        self.gap = self.of(SEPARATION)

    def of(self, time: Number) -> int:
        return time.numerator * self.per_unit // time.denominator

    def time(self, ticks: Time) -> Number:
        return exact(Fraction(int(ticks), self.per_unit))


def check_time(time: Number, what: object) -> None:
    if time > MAX_TIME:
        raise UnsupportedError(
            f"{what} is past the limit on time, of {MAX_TIME:,}; use a larger unit"
        )
