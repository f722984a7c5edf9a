"""Making the plan in hand better, by moves that compete for work."""

from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple, NoReturn, TypeAlias

from pop.flexibility.footprints import shuffled
from pop.forward.greedy import Greedy
from pop.forward.neighbourhood import shortcut
from pop.forward.portfolio import Maker, searches_for, until_stalled
from pop.forward.rework import Rework
from pop.forward.space import Node, Space
from pop.forward.windows import replan
from pop.grounding.transitions import Cost, Path
from pop.search.run import within

NAME = "plan improvement"

Attempt: TypeAlias = Generator[int, None, Path | None]

_WINDOWS = (14, (1, 1)), (24, (2, 3)), (14, (1, 1)), (48, (1, 3))  # steps; weights of g and h
_PROMISE = (
    "eager width",
    "blind width",
    "width",
    "agenda",
    "lookahead",
    "landmarks",
    "landmark width",
)
_GOOD_GAIN = 0.02  # which doubles a move's share
_MEMORY = 30_000  # work that halves the credit for a gain
_NEAR, _FAILURE = Fraction(5, 4), Fraction(8, 5)  # times the best cost
_TURN, _RESTART_TURN = 20_000, 100_000
_MOST_RESTART = 2_000_000
_MOST_NEIGHBOURHOOD = 250_000  # work, which bounds the states held at once


class Move(NamedTuple):
    """A way to propose a plan, with its shares of the work when cost or order is to be gained."""

    name: str
    propose: Callable[[int], Attempt]  # given the number of attempts so far
    for_cost: float
    for_order: float
    head_start: int = 0  # work that it gets before the others, or below 0 that it must wait for


class _Account:
    def __init__(self, move: Move) -> None:
        self.move = move
        self.attempts = 0
        self.job: Generator[int, None, None] | None = None  # a long attempt takes several turns
        self.spent = -move.head_start / (move.for_cost or 1)
        self.bonus = 0.0


def improvement(
    space: Space, moves: Sequence[Move], freer: bool = False
) -> Generator[int, None, NoReturn]:
    """Never ends: the caller stops it. A move that has lately gained gets more work.

    With `freer`, the work goes to the moves that change the order, whatever the objective.
    """
    run, best = space.run, space.run.best
    accounts = [_Account(move) for move in moves]
    while True:
        cheaper = not freer and (run.options.objective == "cost" or not best.answers)
        able = [
            each for each in accounts if (each.move.for_cost if cheaper else each.move.for_order)
        ]
        account = min(able or accounts, key=lambda each: each.spent)
        move = account.move
        if account.job is None:
            account.attempts += 1
            account.job = _attempt(space, move.propose(account.attempts))
        assert space.best_score
        before, work = best.rank(space.best_score), 0
        for spent in account.job:
            run.budget.check()
            work += spent
            yield spent
            if work > _TURN:
                break
        else:
            account.job = None
        share = (move.for_cost if cheaper else move.for_order) or 1
        account.spent += work / (share * (1 + account.bonus))
        gain = _gain(before, best.rank(space.best_score), cheaper)
        account.bonus = min(account.bonus * 0.5 ** (work / _MEMORY) + gain / _GOOD_GAIN, 5)


def _gain(before: Sequence[Cost], after: Sequence[Cost], cheaper: bool) -> float:
    """By what share the first measure that differs has improved. A tie-break counts for little."""
    for place, (old, new) in enumerate(zip(before, after, strict=True)):
        if old != new:
            share = float(max(old - new, 0) / max(abs(old), abs(new)))
            return share if place < 2 else 0 if cheaper else share / 4
    return 0


def _attempt(space: Space, proposal: Attempt) -> Generator[int, None, None]:
    if (path := (yield from proposal)) is not None:
        yield from space.found(path, NAME)
    yield 20


def moves_for(space: Space) -> list[Move]:
    moves = [Move("neighbourhood", partial(neighbourhood, space), 1.5, 0.3)]
    if space.layers is None:  # relaxed plans are too dear to repeat
        return moves
    return [
        *moves,
        Move("restart", Restarts(space, searches_for(space)).attempt, 6, 1),
        Move("rework", partial(rework, space, 2), 1.5, 4),
        Move("rework", partial(rework, space, 8), 1.5, 4),
        Move("window", partial(window, space), 0.6, 1),
        Move("tail", partial(tail, space), 1, 1),
    ]


def reordered(space: Space) -> Generator[int, None, Path]:
    """The plan in hand in another of its orders, which brings other steps together."""
    path = space.best
    assert path is not None
    yield 20 + int(5 * len(path) * space.moves.step_work)
    return [path[place] for place in shuffled(space.paths.order(path), space.random)]


def neighbourhood(space: Space, attempts: int) -> Attempt:
    path = yield from reordered(space)
    allowance = min(100 * len(path) * (attempts & -attempts), _MOST_NEIGHBOURHOOD)
    return (yield from shortcut(space, path, allowance))


def window(space: Space, attempts: int) -> Attempt:
    most, weights = _WINDOWS[attempts % len(_WINDOWS)]
    path = yield from reordered(space)
    size = min(len(path), space.random.randint(4, most))
    start = space.random.randint(0, len(path) - size)
    allowance = 6 * size * space.planner_work
    return (yield from replan(space, path, start, start + size, weights, allowance))


def tail(space: Space, attempts: int) -> Attempt:
    """Keep the start of the plan, and finish it by greedy search with other ties."""
    path = yield from reordered(space)
    head = path[: space.random.randint(0, len(path))]
    start = space.root
    for number, state in zip(head, space.moves.states(head)[1:], strict=True):
        start = Node(state, start, (number,), start.seen | state)
    search = Greedy(space, lookahead=attempts % 3 > 0, landmarks=attempts % 3 == 0, shuffled=True)
    allowance = 3 * (len(path) - len(head) + 2) * (space.planner_work + 100)
    job = search.reach(start, space.relaxation.goal, space.moves.is_goal)
    node = yield from within(job, min(allowance, _MOST_RESTART))
    return node.path() if node else None


def rework(space: Space, most: int, _attempts: int) -> Attempt:
    path = yield from Rework(space).goals((yield from reordered(space)), most)
    return path if path is not None and space.moves.is_goal(space.moves.states(path)[-1]) else None


def restart(space: Space, make: Maker, attempts: int) -> Attempt:
    """A whole search, which offers its own plan. Fixed ties keep to few agents, and go first."""
    assert space.best is not None
    allowance = 3 * (len(space.best) + 10) * (space.planner_work + 100) * (attempts & -attempts)
    allowance = min(allowance, _MOST_RESTART)
    yield from within(until_stalled(space, make(space, attempts > 1), allowance // 3), allowance)
    return None


class Restarts:
    """Whole searches, one after another. One whose plans come near the best runs more often."""

    def __init__(self, space: Space, makers: Mapping[str, Maker]) -> None:
        self._space, self._makers = space, makers
        self._spent = {name: float(_PROMISE.index(name)) for name in makers}
        self._runs: Counter[str] = Counter()
        self._jobs: dict[str, Attempt] = {}  # a long one waits while the others have their turn

    def attempt(self, _attempts: int) -> Attempt:
        space, name = self._space, min(self._spent, key=self._spent.__getitem__)
        if name not in self._jobs:
            self._runs[name] += 1
            self._jobs[name] = restart(space, self._makers[name], self._runs[name])
        work = _TURN // 10
        for spent in self._jobs[name]:
            work += spent
            yield spent
            space.latest = None  # other moves may have had a turn
            if work > _RESTART_TURN + 300 * len(space.best or ()):
                self._spent[name] += work
                return None
        del self._jobs[name]
        path, ratio = space.latest, _FAILURE
        if path is not None and space.bound > 0:
            ratio = min(Fraction(space.moves.cost(path)) / space.bound, ratio)
        self._spent[name] += work * float(ratio) ** 4
        if path is None or not 1 < ratio < _NEAR:
            return None
        return (yield from shortcut(space, path, 100 * len(path)))  # the best has had its polish
