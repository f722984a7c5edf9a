"""The default engine on large tasks: forward search, which gives some turns to flaw repair."""

from collections.abc import Generator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from pop.forward.engine import Forward
from pop.forward.improvement import Attempt, Move
from pop.limits import Budget, LimitReached
from pop.search.run import Search, T, take_turns, within

if TYPE_CHECKING:
    from pop.pocl.portfolio.ground import GroundPortfolio

_ALONE = 400_000  # work for a first plan before flaw repair joins in
_MOST_FOR_AGENDA = 100_000  # operators, past which its estimates are too dear
_TABLES = 25  # work for each operator, before flaw repair can begin
_TURN = 20_000
_LONG = 1_000_000  # a patience that is stretched no further
_MOST_SHARE, _FEW = 5, 12_000  # retraction's share; that share times the operators, at most
_USUAL, _ROOMY = 1.6, 2.4  # a first plan's steps for each step of a relaxed plan
_MOST_OPERATORS, _MOST_HEAD_START = 40_000, 400_000
_MOST_REBOUND, _LEAST_FLEX = 300, 0.1  # the steps and flex of a plan whose objects are chosen again
_REBINDING, _PARTS = 6000, 15  # work for each step, in parts of which each must bring a gain


class Alliance(Forward):
    """Each engine goes on from the other's best plan, and keeps the credit for its own.

    Flaw repair's estimates cost more on large tasks, but it builds plans in another way. That pays
    most where the first plan is far longer than a relaxed one.
    """

    def portfolio(self) -> Search:
        forward = super().portfolio()
        if len(self.space.ground.operators) > _MOST_FOR_AGENDA:
            return (yield from forward)
        if result := (yield from within(forward, _ALONE + self._tables)):
            return result
        return (yield from take_turns([(forward, 2), (self._by_agenda(), 1)]))

    def moves(self) -> list[Move]:
        share = min(_MOST_SHARE, _FEW / (len(self.space.ground.operators) + 1))
        lead = self._head_start or -self._tables
        return [*super().moves(), Move("retraction", self._retraction, share, 2 * share, lead)]

    def patience(self) -> int:
        usual = super().patience()
        return min(int(usual * min(max(self._room / _USUAL, 0.8), 1.3)), max(usual, _LONG))

    def improve(self) -> Generator[int, None, None]:
        """The cheapest plan found often leans on few agents, so at last try others in its steps."""
        yield from super().improve()
        run, moves = self.run, self.space.moves
        if run.options.objective != "cost" or run.best.proof or len(run.best.answers) != 1:
            return
        (leader,) = run.best.answers
        is_plain = moves.is_strips and not moves.costs_differ
        if is_plain and leader.score.steps <= _MOST_REBOUND and leader.score.flex >= _LEAST_FLEX:
            from pop.flexibility.rebinding.annealing import Rebinding

            # It pauses seldom, so it leaves time to spare.
            share = Budget(run.budget.remaining / 2, on_tick=run.budget.check)
            rebinding, steps = Rebinding(leader.plan, True, run.options.seed, share), []
            with suppress(LimitReached):
                for found in rebinding.run(_REBINDING * leader.score.steps, _PARTS):
                    steps = found
                    yield 0
            if steps and (path := self.space.take_up((s.action, s.args) for s in steps)):
                yield from self.space.found(path, "rebinding")

    @cached_property
    def _flaw_repair(self) -> "GroundPortfolio":
        from pop.pocl.portfolio.ground import GroundPortfolio

        run, inner = self.run, self.run.derive(self.run.task)
        inner.ground, inner.best = run.ground, run.best
        inner.listener = None  # its many failed attempts would bury the story of the search
        return GroundPortfolio(inner)

    @property
    def _tables(self) -> int:
        return _TABLES * len(self.space.ground.operators)

    @cached_property
    def _room(self) -> float:
        space = self.space
        relaxed = space.planner(False)(space.moves.init, space.relaxation.goal) or []
        return len(space.best or ()) / max(len(space.planned(relaxed)), 1)

    @cached_property
    def _head_start(self) -> int:
        """About the work for flaw repair to make a whole plan, if that seems worth a try."""
        operators, steps = len(self.space.ground.operators), len(self.space.best or ())
        if self._room < _ROOMY or operators > _MOST_OPERATORS:
            return 0
        return self._tables + min(steps * (1200 + operators // 8), _MOST_HEAD_START)

    def _by_agenda(self) -> Search:
        yield self._tables
        agenda = self._flaw_repair.by_agenda()
        while True:
            if result := (yield from self._turn(agenda)):
                return result

    @cached_property
    def _retractions(self) -> Generator[int, None, None]:
        yield self._tables
        yield from self._flaw_repair.improvements()

    def _retraction(self, _attempts: int) -> Attempt:
        yield from self._turn(self._retractions)
        return None  # its plans are offered in its own name

    def _turn(self, search: Generator[int, None, T]) -> Generator[int, None, T | None]:
        """Run flaw repair for a while, and take up its plan."""
        run, inner, space = self.run, self._flaw_repair.run, self.space
        before, gains = run.best.leader, run.best.gains
        result = yield from within(search, _TURN)
        run.absorb(inner)
        leader = run.best.leader
        if leader and leader is not before and (path := space.take_up(leader.calls)) is not None:
            space.hold(path)
            if run.best.gains > gains:
                run.note(f"flaw repair found a plan of {len(path)} steps")
        return result
