"""The room that a picture should fit, and breaking a long one into bands to that end."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..scene import Point


class Room(NamedTuple):
    """A page on which a picture is shown at some scale. At the scale `enough` it reads well.

    Layouts are worked out *along* the way that time runs and *across* it. On the page those are x
    and y, unless time runs `down`.
    """

    width: float = 1600
    height: float = 900
    enough: float = 0.8
    down: bool = False
    strict: bool = False  # whether `enough` was asked for, so that any gain that reaches it counts

    def turned(self, point: Point) -> Point:
        """From along and across to x and y, or back."""
        return (point[1], point[0]) if self.down else point

    def fit(self, along: float, across: float) -> float:
        width, height = self.turned((along, across))
        return min(self.width / max(width, 1), self.height / max(height, 1))

    def best(self, scales: Sequence[float]) -> int:
        """Which of several arrangements to take. The first reads best, if its text is as large."""
        least = min(max(scales), self.enough * 1.25)
        best = next(index for index, scale in enumerate(scales) if scale >= least)
        gains = scales[best] > 1.2 * scales[0] or (self.strict and scales[best] >= self.enough)
        return best if scales[0] < self.enough and gains else 0


def breaks(lengths: Sequence[float]) -> Iterator[list[range]]:
    """Ways to share columns among bands of about equal length, from one band to many.

    They are few enough that trying them all stays nearly linear.
    """
    middles = [end - size / 2 for end, size in zip(accumulate(lengths), lengths, strict=True)]
    count, total = 1.0, sum(lengths)
    while count <= len(lengths):
        limit = total / count  # with a fraction, the last band is shorter
        starts = [i for i, (a, b) in enumerate(pairwise(middles), 1) if a // limit != b // limit]
        yield [range(start, end) for start, end in pairwise([0, *starts, len(lengths)])]
        count += max(0.25, count // 2 / 4)
