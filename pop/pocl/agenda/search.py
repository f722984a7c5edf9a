"""The agenda: which goal or subgoal to take up next, and what to retract when that fails.

Every step is found by a round of flaw repair. States only inform the choices: they give the
estimates, and show when a plan has come back to where it was. This search ends in no proof.
"""

from collections import Counter, deque
from collections.abc import Generator, Hashable, Sequence
from math import inf
from typing import Generic

from attrs import define

from pop.bitset import mask_of, members
from pop.pocl.agenda.rounds import MOST_UNSETTLED, Outlook, P, Point, Rounds, Target, Taste

NAME = "agenda"

_PATIENCE = 30  # rounds for one goal that bring it no nearer
_TABU = 3  # how many things that retracted steps did are avoided
_OTHER_GOALS = 0.3  # their weight, in how promising a plan is

# Chances, once a greedy choice has failed.
_NOVEL = 0.4  # of a subgoal that has not held yet, in place of one on the way
_AT_ONCE = 0.3  # of working for all goals at once
_CULPRIT = 0.3  # of keeping the later steps that do not depend on a retracted one


@define(eq=False)
class _Stop(Generic[P]):
    """A plan on the way to an aim."""

    point: Point[P]
    distance: float
    outlook: Outlook[P] | None
    tries: int = 0


class Agenda(Generic[P]):
    """The first try is greedy. Each setback gives chance more say, so that no try repeats.

    An `interleaved` agenda works for all goals at once, for as long as that brings them nearer. Its
    plans are often shorter, but it takes more estimates and runs into more dead ends.
    """

    def __init__(
        self,
        rounds: Rounds[P],
        start: Point[P],
        taste: Taste,
        interleaved: bool = False,
        blur: float = 0.01,
        tabu: Sequence[int] = (),
    ) -> None:
        self._rounds, self._goals, self._random = rounds, rounds.shop.goals, rounds.shop.random
        self._taste, self._interleaved, self._least_blur = taste, interleaved, blur
        self._points = [start]  # the plan as it was after each goal
        self._given = list(tabu)
        self._tabu: deque[int] = deque(maxlen=_TABU)
        self._urgency: Counter[int] = Counter()  # how often each goal was missed
        self._misses: Counter[Target] = Counter()  # the failed rounds for each, in this pursuit
        self._setbacks = 0  # since more goals held than ever before

    def search(
        self, setbacks: float = inf, most_steps: float = inf
    ) -> Generator[int, None, Point[P] | None]:
        """A plan for the whole goal, or `None` after so many setbacks or steps."""
        most_goals = -1
        while not self._points[-1].milestone.is_done:
            self._rounds.log.run.budget.count_node()
            if point := (yield from self._next_goal(self._points[-1])):
                if point.milestone.size > most_steps:
                    return None
                self._points.append(point)
                if (goals := self._goals.kept(point.milestone.true).bit_count()) > most_goals:
                    most_goals, self._setbacks = goals, 0
            elif (setbacks := setbacks - 1) < 0:
                return None
            else:
                self._set_back()
                yield 5 * self._points[-1].milestone.size + 20
        return self._points[-1]

    def _set_back(self) -> None:
        """Retract the steps for the latest goals, or one of them with all that comes after it."""
        points, random = self._points, self._random
        self._setbacks += 1
        keep = max(1, len(points) - 1 - int(1.5 * self._setbacks * random.random() ** 2))
        last, first = points[-1], points[keep - 1].milestone.size + 2
        if keep == len(points) or first == points[keep].milestone.size + 2:
            del points[keep:]
            return
        culprit = random.randrange(first, points[keep].milestone.size + 2)
        if avoidable := last.milestone.avoidable(culprit):
            self._tabu.append(random.choice(avoidable))
        del points[keep:]
        if random.random() < _CULPRIT:
            later = last.milestone.linked(0).order.after[culprit] | 1 << culprit
            kept = [step for step in range(2, last.milestone.size + 2) if not later >> step & 1]
            if len(kept) > first - 2 and (
                rest := self._rounds.retract(last, kept, "to try another way")
            ):
                points.append(rest)

    def _next_goal(self, start: Point[P]) -> Generator[int, None, Point[P] | None]:
        """Choose a goal and what to spare on the way, and refine the plan until it holds."""
        milestone, goals = start.milestone, self._goals
        due = goals.due(milestone.true)
        held = 0 if not due or self._after_setback(0.4) else goals.kept(milestone.true)
        tabu = self._given + (list(self._tabu) if self._after_setback(0.5) else [])
        self._given = []
        outlook = free = milestone.outlook(held, tabu, self._taste)
        yield outlook.work
        if (tabu or held) and outlook.cost(None) == inf:
            free = milestone.outlook(0, (), self._taste)
            yield free.work
        if free.cost(None) == inf:
            return (yield from self._missed(start, [g for g in due if free.cost(g) == inf][:1]))
        at_once = len(due) > 1 and outlook is free and self._is_interleaved()
        if at_once and (point := (yield from self._pursue(start, due, held, tabu, outlook, 2))):
            return point
        fragile = 0 if self._setbacks % 2 else goals.fragile

        def urgency(goal: int) -> tuple[float, ...]:
            cost, chance = outlook.cost(goal), 1 + 2 * self._blur() * self._random.random()
            return -self._urgency[goal], cost == inf, fragile >> goal & 1, cost * chance

        aim = [min(due, key=urgency)] if due else []
        if outlook.distance(aim) == inf:
            held, tabu, outlook = 0, [], free
        patience = _PATIENCE * (1 + min(self._setbacks, 10) * self._random.random() ** 2)
        point = yield from self._pursue(start, aim, held, tabu, outlook, patience)
        return point or (yield from self._missed(start, aim))

    def _missed(self, start: Point[P], aim: Sequence[int]) -> Generator[int, None, Point[P] | None]:
        """A goal that cannot follow the plan's steps may yet be reached among them."""
        self._urgency.update(aim)
        milestone = start.milestone
        if not (aim and milestone.size) or self._urgency[aim[0]].bit_count() > 1:  # ever less often
            return None
        round_ = milestone.insert(aim[0], max(2, milestone.size + 2 - MOST_UNSETTLED))
        note = "take up a goal that was missed, among the earlier steps"
        return (yield from self._rounds.play(start, round_, lambda: note))

    def _pursue(
        self,
        start: Point[P],
        aim: Sequence[int],
        held: int,
        tabu: Sequence[int],
        outlook: Outlook[P],
        patience: float,
    ) -> Generator[int, None, Point[P] | None]:
        """Add subgoals until a goal of the aim holds. Go back a little when one leads nowhere."""
        stop = best = _Stop(start, self._distance(start, outlook, aim), outlook)
        way, wanted = [stop], mask_of(aim)
        seen: set[Hashable] = {point.milestone.state for point in self._points}
        reached: set[Target] = set()
        self._misses.clear()
        while (patience := patience - 1) >= 0:
            if stop.outlook is None:
                stop.outlook = stop.point.milestone.outlook(held, tabu, self._taste)
                yield stop.outlook.work
            point = yield from self._advance(stop, stop.outlook, aim, reached)
            if point and (milestone := point.milestone).state not in seen:
                if milestone.is_done or milestone.true & wanted:
                    return point
                seen.add(milestone.state)
                reached.update(milestone.gained(stop.point.milestone.size + 2))
                outlook = milestone.outlook(held, tabu, self._taste)
                yield outlook.work
                distance = self._distance(point, outlook, aim)
                if distance < inf and (held or tabu or outlook.cost(None) < inf):
                    stop.outlook = stop.outlook if stop is best else None  # they are large
                    way.append(stop := _Stop(point, distance, outlook))
                    if distance < best.distance:
                        best.outlook, best, patience = None, stop, patience + 2
                    continue
            promising = min(way, key=lambda each: each.distance + each.tries)
            if promising is not stop and stop is not best:
                stop.outlook = None
            stop = promising
            del way[way.index(stop) + 1 :]
        return None

    def _advance(
        self, stop: _Stop[P], outlook: Outlook[P], aim: Sequence[int], reached: set[Target]
    ) -> Generator[int, None, Point[P] | None]:
        """One more round: for the farthest subgoal within reach, or for something new."""
        random, tries = self._random, stop.tries
        stop.tries += 1
        tasks: list[tuple[Target | None, int]]
        if tries and random.random() < _NOVEL:
            nearby = outlook.nearby(1 + tries)
            novel = [each for each in nearby if each not in reached] or nearby
            tasks = [(random.choice(novel), 0)] if novel else []
        else:
            tasks = [(each, 0) for each in outlook.subgoals(aim, self._blur() + tries / 2)]
            if not aim and (not tasks or not tries):
                tasks.insert(0, (None, 10_000 * (1 + self._setbacks)))
        for target, thorough in tasks:
            misses = self._misses[target]
            if misses > 1 and target != tasks[-1][0] and random.random() * misses**2 > 1:
                continue
            self._misses[target] += outlook.is_rash
            if point := (yield from self._rounds.take_up(stop.point, outlook, target, thorough)):
                del self._misses[target]
                return point
        return None

    def _distance(self, point: Point[P], outlook: Outlook[P], aim: Sequence[int]) -> float:
        if len(aim) != 1:
            return outlook.distance(aim)
        others = members(self._goals.goals & ~point.milestone.true)
        return outlook.distance(aim) + _OTHER_GOALS * sum(min(outlook.cost(g), 50) for g in others)

    def _is_interleaved(self) -> bool:
        return self._random.random() < _AT_ONCE if self._setbacks else self._interleaved

    def _blur(self) -> float:
        return self._least_blur + 0.1 * min(self._setbacks, 5)

    def _after_setback(self, chance: float) -> bool:
        return self._setbacks > 0 and self._random.random() < chance
