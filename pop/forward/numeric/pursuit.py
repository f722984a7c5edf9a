"""Lookahead for numbers: means-ends analysis in the real state space, guided by h_add.

A relaxed plan says little about order where one stock feeds another, or where a position is a pair
of numbers. So this pursues one subgoal at a time, as STRIPS did, and estimates anew after each run
of steps. It goes back only to restock what has run out; other backtracking is left to the search.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from heapq import nsmallest
from math import inf
from operator import or_
from typing import Any, NamedTuple

from attrs import Factory, define

from pop.forward.lookahead import Lookahead
from pop.grounding.transitions import Path, Transitions
from pop.grounding.values import Row
from pop.heuristics.numeric import Costs, RepeatedPlan, Subgoals, repeats
from pop.heuristics.relaxation import NO_OPERATOR, RelaxedPlan

_PATIENCE = 300  # choices without coming nearer to the goal
_MOST_CANDIDATES = 6
_REFILL = 20  # the most steps that fill up a stock at one time
_MOST_STEPS = 50_000  # before other searches get their turn
_LARGE = 2000  # work of an estimate, past which only the goals that seemed nearest are compared


@define
class _Aim:
    """Apply `rule` up to `count` times for the sake of `purpose`, once all of `needs` hold."""

    needs: Sequence[int]
    rule: int = -1
    purpose: int = -1  # none, if the rule is to be applied whatever holds
    count: int = 1
    focus: int = -1  # the need that is being worked on
    pursued: Counter[int] = Factory(Counter)  # how often each need has been the focus


class _Option(NamedTuple):
    price: Any
    rule: int
    times: int
    is_cut_short: bool = False


class Style(NamedTuple):
    costs: Sequence[int]  # what each rule is taken to cost
    invests: bool  # whether to raise a rate of progress first, where that seems to pay


class StyledPlan(RepeatedPlan):
    """A relaxed plan that asks to be pursued in this style. Finding it took `work`."""

    style: Style
    work: int


def styled_plan(
    subgoals: Subgoals, style: Style, state: int, goal: Sequence[int]
) -> StyledPlan | None:
    if (plan := subgoals.relaxed_plan(state, goal, style.costs)) is None:
        return None
    styled = StyledPlan(plan)
    styled.length, styled.style, styled.work = plan.length, style, subgoals.work
    return styled


class Pursuit:
    """One attempt to pass `is_goal`, which needs the nodes of `goal`."""

    def __init__(
        self,
        moves: Transitions,
        subgoals: Subgoals,
        goal: Sequence[int],
        is_goal: Callable[[int], bool],
        style: Style,
    ) -> None:
        self.moves, self._store, self._subgoals = moves, subgoals.store, subgoals
        self._goal, self._is_goal, self._budget = goal, is_goal, subgoals.budget
        self._costs, self._invests = style.costs, style.invests
        self._step_cost = min(filter(None, style.costs), default=1)
        self._holds = subgoals.holds
        self._seemed: dict[int, Any] = {}  # what each goal cost when that was last found out
        self._failed: set[int] = set()  # rules whose needs could not be met
        self._latest = -1  # the rule that was applied last
        self._tried: set[tuple[int, int]] = set()
        self._explored: tuple[int, Costs] | None = None
        self.work = 0  # rough microseconds so far

    def run(self, state: int) -> Path:
        """Steps from `state` to the goal, or else to where they came nearest to it."""
        path: Path = []
        stack = [_Aim(self._goal)]
        best, nearest, idle = self._remoteness(state), list[int](), 0
        resting = [(state, 0)]  # where no aim was under way, since the last restocking
        restock: _Aim | None = None
        while idle < _PATIENCE + len(self._goal) ** 2 // 2 and len(nearest) < _MOST_STEPS:
            self._budget.check()
            aim = stack[-1]
            missing = [node for node in aim.needs if not self._holds(node, state)]
            self.work += 5 + len(aim.needs) // 2
            if len(stack) == 1:
                if not missing:
                    return path if self._is_goal(state) else nearest
                if (now := self._remoteness(state)) < best:
                    best, nearest, idle = now, path.copy(), 0
                    self._failed.clear()
                if restock:
                    resting, restock = [], None
                elif resting[-1:] != [(state, len(path))]:
                    resting.append((state, len(path)))
            elif aim.purpose >= 0 and self._holds(aim.purpose, state):
                stack.pop()
                continue
            if not missing:
                state = self._apply(state, stack.pop(), path)
                continue
            idle += 1
            if inner := self._next_aim(state, stack, missing):
                stack.append(inner)
            elif resting and (restock := restock or self._restocking(state)):
                state, length = resting.pop()
                del path[length:]
                stack = [_Aim(self._goal), _Aim(restock.needs, restock.rule, count=restock.count)]
                self._tried.clear()
            elif len(stack) > 1:
                self._failed.add(stack.pop().rule)
                idle += _PATIENCE // 20
            else:
                break
        return nearest

    def _row(self, state: int) -> Row:
        return self._store.rows[state >> self._store.shift]

    def _remoteness(self, state: int) -> tuple[int, Any]:
        subgoals, row = self._subgoals, self._row(state)
        missing = [node for node in self._goal if not self._holds(node, state)]
        return len(missing), sum(subgoals.deficit(n, row) for n in missing if n in subgoals.side_of)

    def _apply(self, state: int, aim: _Aim, path: Path) -> int:
        """The state after the aim's steps. At a rate that varies, they end when they do no good."""
        moves, subgoals, purpose = self.moves, self._subgoals, aim.purpose
        number = subgoals.owner[aim.rule]
        varies = purpose in subgoals.side_of and any(b.read for b in subgoals.boosts[aim.rule])
        for _ in range(min(aim.count, _MOST_STEPS) if number != NO_OPERATOR else 0):
            self._budget.check()
            if not moves.allows(state, number) or (after := moves.apply(state, number)) == state:
                break
            before, state, self._latest = state, after, aim.rule
            path.append(number)
            self.work += 1 + int(moves.step_work)
            if varies:
                lacked, lacks = (subgoals.deficit(purpose, self._row(s)) for s in (before, state))
                if lacks >= lacked or self._holds(purpose, state):
                    break
        return state

    def _restocking(self, state: int) -> _Aim | None:
        """An aim to reset or to fill up a stock that the latest steps have used up, if any."""
        subgoals = self._subgoals
        for node in subgoals.worn[self._latest] if self._latest >= 0 else ():
            resets = subgoals.adders[node]
            rules = resets or [rule for rule, _ in subgoals.boosters[subgoals.side_of[node]]]
            if rules and not self._holds(node, state):
                rule = min(rules, key=self._costs.__getitem__)
                return _Aim(subgoals.pre[rule], rule, count=1 if resets else _REFILL)
        return None

    def _next_aim(self, state: int, stack: list[_Aim], missing: list[int]) -> _Aim | None:
        aim, subgoals, row = stack[-1], self._subgoals, self._row(state)
        wanted = [aim.focus] if aim.focus in missing else missing
        if len(stack) == 1 and subgoals.work > _LARGE and self._seemed:
            wanted = nsmallest(_MOST_CANDIDATES, wanted, key=lambda node: self._seemed.get(node, 0))
        values, via, totals, unmet = self._explore(state, wanted)
        self._seemed.update((node, values[node]) for node in wanted)
        if any(values[node] == inf for node in wanted):
            return None
        if aim.focus not in missing:
            if len(stack) == 1:
                aim.focus = min(wanted, key=lambda n: values[n] + aim.pursued[n] * self._step_cost)
            else:  # what takes preparation comes first, since that may undo the rest
                aim.focus = max(wanted, key=lambda n: (totals[via[n]], values[n]))
            aim.pursued[aim.focus] += 1
        above = {each.focus for each in stack}
        stocks = {subgoals.side_of.get(node) for node in above}
        options = sorted(
            _Option(
                totals[rule] + self._costs[rule] + (times - 1) * self._again(rule, values),
                rule,
                times,
            )
            for rule, times in self._achievers(aim.focus, row, 0)
            if not unmet[rule]
            and (state, rule) not in self._tried
            and above.isdisjoint(subgoals.pre[rule])
            and stocks.isdisjoint(map(subgoals.side_of.get, subgoals.worn[rule]))
            and rule not in self._failed
        )
        if not options:
            return None
        _, rule, times, is_cut_short = min(
            self._rated(state, aim, o) for o in options[:_MOST_CANDIDATES]
        )
        if self._invests and (investment := self._investment(state, aim.focus)):
            return investment
        if not is_cut_short and (surplus := self._surplus(aim, row)):
            times = dict(self._achievers(aim.focus, row, surplus))[rule]
        self._tried.add((state, rule))
        return _Aim(subgoals.pre[rule], rule, aim.focus, times)

    def _again(self, rule: int, values: list[Any]) -> Any:
        return self._costs[rule] + sum([values[node] for node in self._subgoals.worn[rule]])

    def _investment(self, state: int, node: int) -> _Aim | None:
        """A step that speeds up the approach to a test by enough to pay for itself."""
        subgoals, row = self._subgoals, self._row(state)
        boosters = subgoals.boosters[subgoals.side_of[node]] if node in subgoals.side_of else []
        if not any(boost.read for _, boost in boosters):
            return None

        def steps(row: Row) -> int:
            return repeats(subgoals.deficit(node, row), max(b.at(row) for _, b in boosters))

        numbers, now = self.moves.applicable(state), steps(row)
        self.work += len(numbers) * (3 + len(boosters) // 4)
        count, number = min(((steps(self._after(n, row)), n) for n in numbers), default=(now, -1))
        return _Aim((), number, node) if count + 1 < now else None

    def _explore(self, state: int, nodes: list[int]) -> Costs:
        """Costs from `state`. The last ones serve for a node that a rule reached there needs."""
        known = self._explored
        if not (known and known[0] == state and all(0 < known[1].values[n] < inf for n in nodes)):
            costs, work = self._subgoals.explore_toward(state, nodes, self._costs)
            known = self._explored = state, costs
            self.work += work
        return known[1]

    def _achievers(self, node: int, row: Row, surplus: Any) -> list[tuple[int, int]]:
        """The rules that work toward a node, each with how often it must be applied."""
        subgoals = self._subgoals
        found = [(rule, 1) for rule in subgoals.adders[node]]
        if node in subgoals.side_of:
            deficit = subgoals.deficit(node, row) + surplus
            boosters = subgoals.boosters[subgoals.side_of[node]]
            found += [(rule, repeats(deficit, boost.at(row))) for rule, boost in boosters]
        self.work += len(found)
        return found

    def _after(self, rule: int, row: Row) -> Row:
        number = self._subgoals.owner[rule]
        step = None if number == NO_OPERATOR else self._store.steps[number]
        return (self._store.changed(row, step) if step else None) or row

    def _surplus(self, aim: _Aim, row: Row) -> Any:
        """How much of the need in focus the aim's further repetitions will use up."""
        if aim.count == 1 or aim.focus not in self._subgoals.side_of:
            return 0
        deficit = self._subgoals.deficit
        used = deficit(aim.focus, self._after(aim.rule, row)) - deficit(aim.focus, row)
        return max(used, 0) * (aim.count - 1)

    def _rated(self, state: int, aim: _Aim, option: _Option) -> _Option:
        """The option with its harm or help to the aim's other needs, and how far to take it.

        It is cut short where it has met another need, since another rule may be best from there.
        A need counts for more each time it has been pursued, so that two do not undo each other.
        """
        subgoals, row, rule = self._subgoals, self._row(state), option.rule
        after, number = self._after(rule, row), subgoals.owner[rule]
        lost = 0 if number == NO_OPERATOR else state & ~self.moves.changes[number][0]
        price, times, moved = option.price, option.times, []
        for node in aim.needs:
            if node not in subgoals.side_of:
                price += (lost >> node & 1) * self._step_cost * (1 + aim.pursued[node])
            elif node != aim.focus:
                deficit = subgoals.deficit(node, row)
                if gain := deficit - subgoals.deficit(node, after):
                    moved.append((node, deficit, gain))
                    if deficit > 0 < gain:
                        times = min(times, repeats(deficit, gain))
        for node, deficit, gain in moved:
            boosters = subgoals.boosters[subgoals.side_of[node]]
            pace = max([abs(gain), *(boost.at(row) for _, boost in boosters)])
            harm = (max(deficit - times * gain, 0) - max(deficit, 0)) * self._step_cost // pace
            price += harm * (1 + aim.pursued[node]) if harm > 0 else harm
            self.work += len(boosters) // 4
        self.work += 5 + len(aim.needs) // 2
        return _Option(price, rule, times, times < option.times)


class Pursuer:
    """The lookahead of a search: pursuit for a styled plan, and for any other the `plain` one.

    After a pursuit has failed, the next waits until the search has worked for as long.
    """

    def __init__(self, plain: Lookahead, attempt: Callable[[Style], Pursuit]) -> None:
        self._plain, self._attempt = plain, attempt
        self._pause = 0
        self.work = 0  # rough microseconds so far

    def follow(self, state: int, plan: RelaxedPlan) -> tuple[Path, int, int]:
        if not isinstance(plan, StyledPlan):
            found = self._plain.follow(state, plan)
            self.work, self._plain.work = self.work + self._plain.work, 0
            return found
        self._pause -= plan.work
        if self._pause > 0:
            return [], state, state
        pursuit = self._attempt(plan.style)
        path = pursuit.run(state)
        self.work += pursuit.work
        self._pause = 0 if path else pursuit.work
        states = pursuit.moves.states(path, state)
        return path, states[-1], reduce(or_, states) & pursuit.moves.fact_mask
