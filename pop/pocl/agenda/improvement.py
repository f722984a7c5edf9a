"""Improving a finished plan: retract a part of it, and repair the flaws that this leaves."""

from collections.abc import Callable, Generator, Sequence
from functools import partial
from math import inf
from typing import Generic, TypeAlias

from pop.bitset import mask_of, members
from pop.flexibility.footprints import ordered_pairs, shuffled
from pop.plans.parts import FINISH
from pop.plans.plan import PartialPlan
from pop.pocl.agenda.rounds import MOST_UNSETTLED, P, Point, Rounds, Taste, Workshop, listed
from pop.pocl.agenda.search import Agenda
from pop.pocl.log import Log
from pop.pocl.outcome import ENGINE
from pop.search.best import Candidate, Score
from pop.search.paths import makespan
from pop.search.result import Result, Status
from pop.search.run import Run, Search

NAME = "retraction"

_Attempt: TypeAlias = Generator[int, None, Point[P] | None]

_MOST_GONE = 14  # steps at once
_MOST_EARNING = 1_500_000  # work
_SIDEWAYS = 0.4  # the chance of going on from a plan that only ties by the objective
_BONUS = 3  # times its share, that a way to retract gets more after a gain


class Improvement(Generic[P]):
    """Holds the plan in hand, and offers the run's keeper every plan that comes of it.

    With `by_export`, a plan is measured only once it is exported, which is slow.
    """

    def __init__(
        self, run: Run, shop: Workshop[P], export: Callable[[P], PartialPlan], by_export: bool
    ) -> None:
        self._run, self._shop, self._random, self._export = run, shop, shop.random, export
        self._by_export = by_export
        self.score: Score | None = None
        self._known: Candidate | None = None  # the leader when last seen
        self._has_restarted = False

    def follow(self) -> Generator[int, None, None]:
        """Take up the run's best plan, if another search has found it."""
        shop, best = self._shop, self._run.best
        if (leader := best.leader) is None or leader is self._known:
            return
        self._known = leader
        if (milestone := shop.adopt(leader)) and milestone.is_done:
            node = milestone.linked(0)
            log = Log(shop.space, self._run, node, "the plan to improve")
            start = Point(milestone, node)
            yield from self.take(Rounds(shop, log), start, leader.strategy, leader.engine)

    def take(
        self, rounds: Rounds[P], point: Point[P], strategy: str, engine: str = ENGINE
    ) -> Generator[int, None, bool]:
        """Retract what a finished plan can do without, and offer it. Say if it was a solution."""
        best = self._run.best
        needed = yield from point.milestone.needed(None)
        if len(needed) < point.milestone.size:
            shorter = rounds.retract(point, needed, "which the plan can do without")
            point = shorter if shorter and shorter.milestone.cost <= point.milestone.cost else point
        milestone, node = point.milestone, point.milestone.solution()
        yield 50 + 15 * milestone.size
        if node is None:
            return False
        if self._by_export:
            found = Candidate.of(self._export(node), engine, strategy)
            yield 500 * milestone.size
        else:
            before = _steps_before(node)
            score = Score(milestone.cost, len(before), ordered_pairs(before), makespan(before))
            found = Candidate(
                score, milestone.calls(), partial(self._export, node), engine, strategy
            )
        if best.offer(found):
            self._known = best.leader
            note = "keep only the orderings that links and threats need"
            rounds.log.revised(point.shown, node, note)
            rounds.log.solved(node)
            point = Point(milestone, node)
        if self.score is None or self._is_no_worse(found.score, self.score):
            self._rounds, self._point, self._node, self.score = rounds, point, node, found.score
        yield 1
        return True

    def _is_no_worse(self, new: Score, old: Score) -> bool:
        rank = self._run.best.rank
        ties = rank(new)[:2] == rank(old)[:2]
        return rank(new) <= rank(old) or (ties and self._random.random() < _SIDEWAYS)

    def search(self) -> Search:
        """The ways to retract take turns, and one that has just gained gets more.

        It ends only if it cannot take up any plan, or where steps pay, so that gains may not end.
        """
        moves = self._moves()
        spent, bonus = [0.0] * len(moves), [0.0] * len(moves)
        left = _MOST_EARNING if self._shop.steps_pay and not self._run.options.anytime else inf
        yield from self.follow()
        while self.score and left > 0:
            turn, work = spent.index(min(spent)), 0
            move, share = moves[turn]
            changes = self._run.best.changes
            for each in self._attempt(move):
                self._run.budget.check()
                work += each
                yield each
            spent[turn] += work / (share * (1 + bonus[turn]))
            bonus[turn] = _BONUS if self._run.best.changes > changes else bonus[turn] * 0.85
            left -= work
            yield from self.follow()
        return Result(Status.SOLVED, ENGINE)

    def _moves(self) -> list[tuple[Callable[[], _Attempt[P]], float]]:
        return [
            (self._tail, 3),
            (self._goals_again, 1.5),
            (self._goals_among, 0.5),
            (self._rivals, 1.5),
            (self._linked, 0.5),
            *[(self._windfall, 6)] * self._shop.steps_pay,
        ]

    def _attempt(self, move: Callable[[], _Attempt[P]]) -> Generator[int, None, None]:
        yield 20
        if self._random.random() < 0.25:  # another order brings other steps together
            order = shuffled(_steps_before(self._node), self._random)
            if point := self._rounds.retract(self._point, [step + 2 for step in order], ""):
                self._point, self._node = point, point.milestone.linked(0)
            yield 20 * len(order)
        has_steps = self._point.milestone.size or move == self._windfall
        point = (yield from move()) if has_steps else None
        if point and point.milestone.is_done:
            yield from self.take(self._rounds, point, NAME)

    # The ways to retract.

    def _tail(self) -> _Attempt[P]:
        """All steps from some point on, for the agenda to do their work again; at first, all."""
        size, random = self._point.milestone.size, self._random
        keep = max(0, size - int(9 * (size / 6) ** random.random())) if self._has_restarted else 0
        self._has_restarted = True
        tabu = self._point.milestone.avoidable(random.randrange(keep, size) + 2)
        start = self._rounds.retract(self._point, range(2, keep + 2), "to finish in another way")
        return self._again(start, tabu if random.random() < 0.3 else ())

    def _goals_again(self) -> _Attempt[P]:
        """The steps for a few goals, for the agenda to reach those last."""
        start = yield from self._without_goals(4)
        return (yield from self._again(start, ()))

    def _goals_among(self) -> _Attempt[P]:
        """The steps for a goal or two, to put new ones among those that stay."""
        start = yield from self._without_goals(2)
        if start is None:
            return None
        first = self._random.randrange(2, max(3, start.milestone.size + 2 - MOST_UNSETTLED))
        return (yield from self._refill(start, (), first))

    def _rivals(self) -> _Attempt[P]:
        """Steps that change one thing, such as some moves of one truck."""
        step = self._any_step()
        rivals = sorted(
            self._point.milestone.rivals(step, self._random), key=lambda s: abs(s - step)
        )
        gone = sorted(rivals[: self._how_many()] or [step])
        return self._refill(self._point, gone, gone[0])

    def _linked(self) -> _Attempt[P]:
        """Steps that are linked to each other."""
        neighbours: dict[int, list[int]] = {}
        for producer, _, consumer in self._node.links:
            if producer > FINISH < consumer:
                neighbours.setdefault(producer, []).append(consumer)
                neighbours.setdefault(consumer, []).append(producer)
        gone, random = [self._any_step()], self._random
        for _ in range(self._how_many()):
            step = random.choice(gone)
            gone.append(random.choice(neighbours.get(step, [step])))
        return self._refill(self._point, sorted(set(gone)), max(2, min(gone) - 8))

    def _windfall(self) -> _Attempt[P]:
        """None, or some last ones, to make room for a step that pays."""
        size, random = self._point.milestone.size, self._random
        keep = random.choice((size, size, random.randint(0, size)))
        point = self._rounds.retract(self._point, range(2, keep + 2), "to earn more")
        for _ in range(random.randint(1, 3)):
            if point is None:
                return None
            outlook = point.milestone.outlook(0, (), Taste(thrift=True))
            yield 2 * outlook.work
            if targets := outlook.windfalls():
                point = yield from self._rounds.take_up(point, outlook, random.choice(targets))
        return (yield from self._again(point, ()))

    def _without_goals(self, most: int) -> _Attempt[P]:
        milestone, random = self._point.milestone, self._random
        goals = members(self._shop.goals.goals)
        dropped = mask_of(random.sample(goals, min(len(goals), random.randint(1, most))))
        needed = yield from milestone.needed(self._shop.goals.goals & ~dropped)
        if len(needed) == milestone.size:
            return None
        return self._rounds.retract(self._point, needed, "which the other goals do not need")

    def _again(self, start: Point[P] | None, tabu: Sequence[int]) -> _Attempt[P]:
        if start is None:
            return None
        blur, interleaved = self._random.choice((0.03, 0.1, 0.3, 0.3)), self._random.random() < 0.85
        agenda = Agenda(self._rounds, start, self._taste(), interleaved, blur, tabu)
        size = max(start.milestone.size, self._point.milestone.size)
        return (yield from agenda.search(setbacks=0, most_steps=size * 1.3 + 3))

    def _refill(self, start: Point[P], gone: Sequence[int], first: int) -> _Attempt[P]:
        milestone = start.milestone
        round_ = milestone.refill(gone, first, self._point.milestone, self._taste())

        def note() -> str:
            return f"retract {listed(milestone, gone)}" if gone else "take up the open goals"

        return (yield from self._rounds.play(start, round_, note))

    def _taste(self) -> Taste:
        thrift = self._run.options.objective == "cost" or not self._run.best.answers
        return Taste(thrift, haste=self._random.choice((1, 2, 3, 3)))

    def _any_step(self) -> int:
        return self._random.randrange(2, self._point.milestone.size + 2)

    def _how_many(self) -> int:
        return int(3 * (_MOST_GONE / 3) ** self._random.random())


def _steps_before(node: P) -> list[int]:
    """The order without Start and Finish."""
    return [mask >> 2 for mask in node.order.before[2:]]
