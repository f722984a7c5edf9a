"""The course of the forward engine where there are numbers."""

from collections.abc import Generator, Sequence
from functools import partial

from pop.forward import engine
from pop.forward.agenda import Agenda
from pop.forward.engine import Forward
from pop.forward.greedy import Greedy
from pop.forward.improvement import Move, neighbourhood, restart, rework, tail
from pop.forward.numeric.earning import earn
from pop.forward.numeric.optimal import cheapest
from pop.forward.numeric.space import NumericSpace
from pop.forward.numeric.width import Width
from pop.forward.portfolio import Maker, restarts
from pop.forward.space import GAVE_UP, Space
from pop.grounding.task import NUMERIC, GroundTask
from pop.search.abilities import Abilities
from pop.search.run import Run, Search, take_turns, within

ABILITIES = Abilities(
    features=(*engine.ABILITIES.features, *NUMERIC),
    options=engine.ABILITIES.options,
)

_MOST_EARNING = 1_500_000  # work to improve a plan whose steps can pay


def _following(space: Space, shuffled: bool) -> Search:
    assert isinstance(space, NumericSpace)
    planner = space.plain_planner(shuffled)
    return Greedy(
        space, lookahead=True, landmarks=False, shuffled=shuffled, planner=planner
    ).search()


def _by_goals(space: Space) -> Search:
    """The goal agenda, for tasks whose trouble is the order of their literals."""
    if not (
        space.layers and all(fact in space.ground.literals for fact in space.ground.goal.facts)
    ):
        return GAVE_UP
    yield 10 * len(space.ground.operators)
    return (yield from Agenda(space).search())


SEARCHES: tuple[Maker, ...] = (
    lambda space, mix: Greedy(space, lookahead=True, landmarks=False, shuffled=mix).search(),
    lambda space, mix: Width(space, shuffled=mix).search(),
    _following,
    lambda space, mix: Greedy(space, lookahead=False, landmarks=True, shuffled=mix).search(),
)


def search(run: Run) -> Search:
    """As `pop.forward.search`, which it calls if grounding leaves no numbers."""
    return (NumericForward if run.ground.numbers else Forward)(run).search()


class NumericForward(Forward):
    space: NumericSpace

    def space_for(self, ground: GroundTask) -> Space:
        return NumericSpace(self.run, ground)

    def searches(self) -> Sequence[Maker]:
        return SEARCHES

    def portfolio(self) -> Search:
        space = self.space
        first, *others = (make(space, False) for make in SEARCHES)
        steady = zip((self._begun or first, *others), (1, 4, 1, 1), strict=True)
        return take_turns([*steady, (restarts(space, SEARCHES[::2]), 2), (_by_goals(space), 2)])

    def proofs(self) -> list[tuple[Search, float]]:
        return [(cheapest(self.space), 8)]

    def improve(self) -> Generator[int, None, None]:
        if self.space.numbers.rebates and not self.run.options.anytime:
            yield from within(super().improve(), _MOST_EARNING)  # the gains may have no end
        else:
            yield from super().improve()

    def patience(self) -> int:
        return max(super().patience(), _MOST_EARNING // 5 * self.space.numbers.rebates)

    def moves(self) -> list[Move]:
        space = self.space
        shares = zip(SEARCHES, (2, 0.5, 1, 0.5), strict=True)
        moves = [Move("restart", partial(restart, space, make), n, n / 3) for make, n in shares]
        if space.layers and any(fact in space.ground.literals for fact in space.ground.goal.facts):
            moves += [Move("rework", partial(rework, space, most), 1, 2) for most in (2, 8)]
        moves.append(Move("tail", partial(tail, space), 2, 1))
        if space.numbers.rebates:
            moves.insert(0, Move("earn", partial(earn, space), 6, 1))
        else:
            moves.append(Move("neighbourhood", partial(neighbourhood, space), 2, 1))
        return moves
