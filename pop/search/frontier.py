"""The orders in which a search takes up the nodes that it has generated."""

from heapq import heappop, heappush
from math import inf
from typing import Generic, Protocol, TypeAlias, TypeVar

T = TypeVar("T")

Rank: TypeAlias = tuple[float, ...]  # lower is better; later numbers break ties


class Frontier(Protocol[T]):
    def push(self, rank: Rank, item: T) -> None: ...

    def pop(self) -> T | None:
        """The next item, or `None` when the search has run out."""


class BestFirst(Generic[T]):
    """Lowest rank first, and the newest among equals: A* or greedy search, as the rank has it."""

    def __init__(self) -> None:
        self._heap: list[tuple[Rank, int, T]] = []
        self._age = 0

    def push(self, rank: Rank, item: T) -> None:
        self._age -= 1
        heappush(self._heap, (rank, self._age, item))

    def pop(self) -> T | None:
        return heappop(self._heap)[2] if self._heap else None


class DepthFirst(Generic[T]):
    """The children of the latest node first, the best ranked among them first."""

    def __init__(self) -> None:
        self._stack: list[T] = []
        self._children: list[tuple[Rank, T]] = []

    def push(self, rank: Rank, item: T) -> None:
        self._children.append((rank, item))

    def pop(self) -> T | None:
        self._children.sort(key=lambda child: child[0])
        self._stack.extend(item for _, item in reversed(self._children))
        self._children.clear()
        return self._stack.pop() if self._stack else None


class IterativeDeepening(DepthFirst[T]):
    """IDA*: depth first within a bound on the rank, then again within the least bound exceeded."""

    def __init__(self) -> None:
        super().__init__()
        self._root: T | None = None
        self._bound = -inf
        self._exceeded: float | None = None

    def push(self, rank: Rank, item: T) -> None:
        if self._root is None:
            self._root, self._bound = item, rank[0]
        if rank[0] <= self._bound:
            super().push(rank, item)
        elif self._exceeded is None or rank[0] < self._exceeded:
            self._exceeded = rank[0]

    def pop(self) -> T | None:
        item = super().pop()
        if item is None and self._exceeded is not None:
            self._bound, self._exceeded = self._exceeded, None
            return self._root
        return item
