"""Following a relaxed plan in the real state space for as long as it works (Vidal 2004)."""

from typing import NamedTuple

from pop.bitset import mask_of
from pop.forward.space import RelaxedPlan, Space
from pop.forward.transitions import Path
from pop.grounding.memo import Memo
from pop.heuristics.relaxation import NO_OPERATOR


class _Step(NamedTuple):
    needs: int
    purpose: int  # the fact that it is in the relaxed plan for, as a mask
    destroys: int
    operator: int


class Lookahead:
    """Applies harmless steps first, and replaces a step that is stuck by one with its purpose."""

    def __init__(self, space: Space) -> None:
        self._moves = moves = space.moves
        self._owner = owner = space.relaxation.owner
        self.work = 0  # rough microseconds so far
        pre, facts = space.relaxation.pre, (1 << len(space.ground.facts)) - 1
        self._steps = Memo[tuple[int, int], _Step](
            lambda entry: _Step(
                mask_of(pre[entry[0]]) & facts,
                1 << entry[1],
                ~moves.changes[owner[entry[0]]][0],
                owner[entry[0]],
            )
        )
        self._budget = space.run.budget

    def follow(self, state: int, plan: RelaxedPlan) -> tuple[Path, int, int]:
        """The steps taken, the state that they lead to, and the union of the states on the way."""
        moves = self._moves
        steps = [self._steps[entry] for entry in plan if self._owner[entry[0]] != NO_OPERATOR]
        path, seen = [], state
        while steps:
            self._budget.check()
            self.work += 3 + int(len(steps) * moves.step_work) // 4
            length = len(path)
            for operator, purpose in self._next(state, steps):
                if not state & purpose and moves.allows(state, operator):
                    state = moves.apply(state, operator)
                    seen |= state
                    path.append(operator)
            left = [step for step in steps if not state & step.purpose]
            if len(path) == length or len(left) == len(steps) or moves.is_goal(state):
                break
            steps = left
        return path, state, seen

    def _next(self, state: int, steps: list[_Step]) -> list[tuple[int, int]]:
        """Operators to apply now, each with its purpose."""
        moves = self._moves
        ready = [step for step in steps if state & step.needs == step.needs]
        if not moves.is_strips:
            ready = [step for step in ready if moves.allows(state, step.operator)]
        if not ready:
            return self._replacement(state, steps)
        once = twice = 0
        for step in ready:
            twice |= once & step.needs
            once |= step.needs
        once |= moves.goal
        harmless = [s for s in ready if not s.destroys & (twice | once & ~s.needs)]
        return [(step.operator, step.purpose) for step in harmless or ready[:1]]

    def _replacement(self, state: int, steps: list[_Step]) -> list[tuple[int, int]]:
        moves = self._moves
        wanted, purposes = moves.goal, 0
        for step in steps:
            wanted |= step.needs
            purposes |= step.purpose
        purposes &= wanted & ~state
        changes, operators = moves.changes, moves.applicable(state)
        self.work += moves.listing_work + len(operators) // 5
        useful = [number for number in operators if changes[number][1] & purposes]
        given = 0
        for number in useful:
            given |= changes[number][1]
        for step in steps:
            if step.purpose & given & purposes:
                able = (number for number in useful if changes[number][1] & step.purpose)
                best = min(able, key=lambda n: (wanted & ~changes[n][0]).bit_count())
                return [(best, step.purpose)]
        return []
