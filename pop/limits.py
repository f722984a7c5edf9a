"""Time, node and memory budgets."""

import sys
from collections.abc import Callable
from math import inf
from time import monotonic
from typing import NoReturn

DEFAULT_MEMORY_LIMIT = 2048  # megabytes

# Seconds between the checks that cost more than reading the clock.
_INTERVAL = 0.1
# Megabytes a second, far above any search. Memory is watched from when that would reach the limit.
_FASTEST_GROWTH = 4000


class LimitReached(Exception):  # noqa: N818 - an outcome, not a mistake
    """A budget ran out. The message says which."""


class Budget:
    """What one job may spend. Every loop that can run long calls `check` or `count_node`.

    `seconds` counts from now, and `megabytes` bounds how much the process grows during the job.
    `on_tick` is called a few times a second, to show progress.
    """

    def __init__(
        self,
        seconds: float | None = None,
        nodes: int | None = None,
        megabytes: float | None = DEFAULT_MEMORY_LIMIT,
        on_tick: Callable[[], None] | None = None,
    ) -> None:
        self.nodes = 0
        self.on_tick = on_tick
        self._reached: LimitReached | None = None
        self._started = monotonic()
        self._deadline = inf if seconds is None else self._started + seconds
        self._node_limit = inf if nodes is None else nodes
        self._megabytes = inf if megabytes is None else megabytes
        self._least_resident = inf
        self._next_check = min(self._started + _INTERVAL, self._deadline)

    @property
    def elapsed(self) -> float:
        return monotonic() - self._started

    @property
    def remaining(self) -> float:
        """Seconds left; infinite without a time limit."""
        return self._deadline - monotonic()

    def count_node(self) -> None:
        """Pay for visiting one search node."""
        if self.nodes >= self._node_limit:
            self._stop(f"the limit of {self._node_limit} nodes was reached")
        self.nodes += 1
        self.check()

    def check(self) -> None:
        """Raise `LimitReached` if time or memory has run out."""
        now = monotonic()
        if now < self._next_check:
            return
        if now >= self._deadline:
            self._stop("the time limit was reached")
        self._next_check = min(now + _INTERVAL, self._deadline)
        self._check_memory()
        if self.on_tick:
            self.on_tick()

    def _check_memory(self) -> None:
        if sys.platform == "emscripten":  # a browser has no processes to ask about
            return
        if self.elapsed < self._megabytes / _FASTEST_GROWTH:
            return
        import psutil  # it is slow to load, and a short job ends before this

        resident = psutil.Process().memory_info().rss / 2**20
        self._least_resident = min(self._least_resident, resident)
        if resident - self._least_resident > self._megabytes:
            self._stop(f"the memory limit of {self._megabytes:g} MB was reached")

    def _stop(self, reason: str) -> NoReturn:
        # The traceback holds the search's memory. Keeping it lets whoever holds the budget answer
        # first, since freeing a large frontier takes seconds.
        self._reached = LimitReached(reason)
        raise self._reached
