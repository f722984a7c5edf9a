"""The transitive closure of a plan's orderings, on bitsets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import heappop, heappush

from pop.bitset import lowest, members
from pop.errors import PopError
from pop.plans.parts import FINISH, START


class CycleError(PopError):
    """A plan's orderings put some step before itself."""


class Order:
    """Which steps precede which.

    Steps are known here by their *place* in one linearisation: Start has place 0 and Finish the
    last. `before[place]` is the set of all places that precede it, so it holds only smaller ones.
    """

    def __init__(self, names: Mapping[int, str], pairs: Iterable[tuple[int, int]]) -> None:
        """Close `pairs` of ids. Free steps keep the order that they have in `names`."""
        earlier: dict[int, dict[int, None]] = {step: {START: None} for step in names}
        earlier[START], earlier[FINISH] = {}, dict.fromkeys(s for s in names if s != FINISH)
        for pair in pairs:
            for step in pair:
                if step not in earlier:
                    raise PopError(f"the plan orders or links step {step}, which it does not have")
            earlier[pair[1]][pair[0]] = None

        self.ids = _sorted(earlier, names)
        self.place = {step: place for place, step in enumerate(self.ids)}
        self.before: list[int] = []
        self.predecessors: list[list[int]] = []  # the transitive reduction
        for step in self.ids:
            closure, direct = 0, []
            for place in sorted((self.place[other] for other in earlier[step]), reverse=True):
                if not closure >> place & 1:
                    closure |= self.before[place] | 1 << place
                    direct.append(place)
            self.before.append(closure)
            self.predecessors.append(direct)

    @property
    def real(self) -> int:
        """Every place but Start's and Finish's."""
        return self.before[-1] & ~1

    @cached_property
    def successors(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.ids]
        for place, direct in enumerate(self.predecessors):
            for other in direct:
                found[other].append(place)
        return found

    @cached_property
    def after(self) -> list[int]:
        found = [0] * len(self.ids)
        for place in reversed(range(len(found))):
            for other in self.successors[place]:
                found[place] |= found[other] | 1 << other
        return found

    @property
    def ordered_pairs(self) -> int:
        return sum(mask.bit_count() - 1 for mask in self.before[1:-1])

    @property
    def flex(self) -> float:
        size = len(self.ids) - 2
        return 1 - self.ordered_pairs / (size * (size - 1) / 2) if size > 1 else 0.0

    def may_intervene(self, first: int, second: int) -> int:
        """The places that the orderings do not keep out from between two ordered places."""
        return self.real & ~(self.before[first] | self.after[second] | 1 << first | 1 << second)

    def linearizations(self) -> Iterator[Sequence[int]]:
        """Every order of the real places, by backtracking. Each is valid until the next."""
        chosen: list[int] = []
        done, finish = 1, len(self.ids) - 1
        first = self._released(0, done)
        levels = [(first, first)]  # the places that are ready, and those of them yet to be tried
        while levels:
            ready, untried = levels.pop()
            if untried == 1 << finish:
                yield chosen
            elif untried:
                place = lowest(untried)
                levels.append((ready, untried ^ 1 << place))
                chosen.append(place)
                done |= 1 << place
                ready = ready ^ 1 << place | self._released(place, done)
                levels.append((ready, ready))
                continue
            if chosen:
                done ^= 1 << chosen.pop()

    def _released(self, place: int, done: int) -> int:
        return sum(1 << s for s in self.successors[place] if not self.before[s] & ~done)

    def minimal(self, places: int) -> list[int]:
        """Those of `places` that none of the others precedes."""
        found = []
        while places:
            found.append(place := lowest(places))
            places &= ~(self.after[place] | 1 << place)
        return found

    def maximal(self, places: int) -> list[int]:
        found = []
        while places:
            found.append(place := places.bit_length() - 1)
            places &= ~(self.before[place] | 1 << place)
        return found

    def ids_of(self, places: int) -> tuple[int, ...]:
        return tuple(self.ids[place] for place in members(places))


def _sorted(earlier: dict[int, dict[int, None]], names: Mapping[int, str]) -> tuple[int, ...]:
    """Kahn's topological sort, which always takes the first step that is ready."""
    steps = list(earlier)
    later: dict[int, list[int]] = {step: [] for step in steps}
    for rank, step in enumerate(steps):
        for other in earlier[step]:
            later[other].append(rank)
    waiting = [len(earlier[step]) for step in steps]
    ready = [rank for rank, count in enumerate(waiting) if not count]
    found = []
    while ready:
        found.append(step := steps[heappop(ready)])
        for rank in later[step]:
            waiting[rank] -= 1
            if not waiting[rank]:
                heappush(ready, rank)
    if len(found) < len(steps):
        cycle = _cycle(earlier, set(found))
        raise CycleError(f"the orderings have a cycle: {' before '.join(names[s] for s in cycle)}")
    return tuple(found)


def _cycle(earlier: dict[int, dict[int, None]], placed: set[int]) -> list[int]:
    """Every step that could not be placed waits for another, so walking back must loop."""
    step = next(s for s in earlier if s not in placed)
    walk: dict[int, int] = {}
    while step not in walk:
        walk[step] = len(walk)
        step = next(s for s in earlier[step] if s not in placed)
    return [step, *reversed(list(walk)[walk[step] :])]
