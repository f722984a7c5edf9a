"""Reaching the goals one after another (Koehler and Hoffmann 2000), in an order that learns."""

from collections.abc import Generator
from functools import partial
from itertools import count

from pop.bitset import mask_of
from pop.forward.greedy import Greedy
from pop.forward.space import GAVE_UP, Node, Space
from pop.search.run import Search, within

NAME = "goal agenda"

_STAGE = 60  # relaxed plans for one goal, in the first round
_MOST_GOALS = 2000  # for comparing every two


class Agenda:
    """A goal at which a round gets stuck moves up the order for the next. It is incomplete."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._order = list(space.ground.goal.facts)
        depths = _depths(space) if len(self._order) <= _MOST_GOALS else {}
        self._order.sort(key=lambda goal: depths.get(goal, 0))
        self.is_ordered = max(depths.values(), default=0) > 1

    def search(self) -> Search:
        space, order = self._space, self._order
        if len(order) < 2:
            return GAVE_UP
        init = space.ground.init
        reached = [Node(init, None, (), init)]  # after each goal of the order
        for failures in count():
            allowance = (_STAGE + 2 * failures) * (space.planner_work + 100)
            while node := (yield from within(self._stage(reached[-1], len(reached)), allowance)):
                if space.moves.is_goal(node.state):
                    return space.offer(node.path(), NAME)
                reached.append(node)
            stuck = min(len(reached), len(order)) - 1
            place = space.random.randrange(max(stuck, 1))
            order.insert(place, order.pop(stuck))
            del reached[place + 1 :]
        raise AssertionError

    def _stage(self, start: Node, number: int) -> Generator[int, None, Node | None]:
        """Reach the first `number` goals together; past the last, the whole goal."""
        space = self._space
        search = Greedy(
            space,
            lookahead=space.random.random() < 0.5 or not space.layers,
            landmarks=False,
            shuffled=True,
        )
        yield 10 + len(space.ground.operators) // 10
        if number > len(self._order):
            return (yield from search.reach(start, space.relaxation.goal, space.moves.is_goal))
        goals = self._order[:number]
        node = yield from search.reach(start, goals, partial(_holds, mask_of(goals)))
        if node and node is not start and space.layers:
            planner = space.planner(False)
            yield space.planner_work
            if planner(node.state, space.relaxation.goal) is not None:
                return node
            for place in range(number, len(self._order)):  # blame a goal that is now out of reach
                yield space.planner_work
                space.run.budget.check()
                if planner(node.state, self._order[place : place + 1]) is None:
                    self._order.insert(number - 1, self._order.pop(place))
                    break
            return None
        return node


def _holds(facts: int, state: int) -> bool:
    return state & facts == facts


def _depths(space: Space) -> dict[int, int]:
    """For each goal, the longest chain of goals that it would have to be undone for."""
    ground, budget = space.ground, space.run.budget
    needs: dict[int, set[int]] = {}  # by all the adders of a fact
    costs: dict[int, set[int]] = {}  # facts that all the adders of a goal delete
    goals = set(ground.goal.facts)
    for operator in ground.operators:
        budget.check()
        for fact in operator.add:
            if needs.get(fact, True):
                needs.setdefault(fact, set(operator.pre)).intersection_update(operator.pre)
            if fact in goals:
                costs.setdefault(fact, set(operator.delete)).intersection_update(operator.delete)
    needed = {}
    for goal in goals:
        direct = needs.get(goal, set())
        needed[goal] = direct.union(*(needs.get(fact, ()) for fact in direct))
    earlier: dict[int, set[int]] = {}
    for goal in goals:
        budget.check()
        lost = costs.get(goal, set())
        earlier[goal] = {other for other in goals - {goal} if not lost.isdisjoint(needed[other])}
    # Two goals that each seem to come first say nothing. Any on a longer cycle go last.
    waiting = {goal: {g for g in earlier[goal] if goal not in earlier[g]} for goal in goals}
    depths: dict[int, int] = {}
    for depth in count():
        budget.check()
        free = [goal for goal, others in waiting.items() if others <= depths.keys()]
        for goal in free or list(waiting):
            depths[goal] = depth
            del waiting[goal]
        if not waiting:
            break
    return depths
