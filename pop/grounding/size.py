"""The limits on the size of a ground task."""

from pop.errors import UnsupportedError
from pop.limits import Budget

LIMITS = {
    "ground actions": 1_200_000,
    "reachable atoms": 250_000,
    "arguments and literals": 15_000_000,
    "partial matches of preconditions": 20_000_000,
    "quantified conditions and effects": 500_000,
}
ADVICE = "; lifted search needs no ground actions"


class TooLarge(UnsupportedError):  # noqa: N818 - reads as the reason
    """The ground task would pass one of `LIMITS`. Lifted search may still solve the task."""


class Meter:
    """Counts what grounding makes, so that it stops early and in little memory."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._left = dict(LIMITS)

    def count(self, what: str, amount: int) -> None:
        self._left[what] -= amount
        if self._left[what] < 0:
            size = f"the task is too large to ground: it has more than {LIMITS[what]:,} {what}"
            raise TooLarge(size + ADVICE)
        self.budget.check()
