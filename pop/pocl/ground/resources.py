"""Numbers in flaw repair: a comparison that may fail in some order is a flaw, the shortfall.

Its repairs put a helper before the step, put a harmer after it, or add a helper. They lose no
solution: one that does none of these leaves the level at its worst case.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import lru_cache, reduce
from math import inf
from operator import or_
from typing import Any

from pop.bitset import members
from pop.grounding.states import satisfies
from pop.grounding.task import COST, GroundTask
from pop.grounding.transitions import Transitions
from pop.grounding.wording import as_written
from pop.heuristics.numeric import Subgoals
from pop.heuristics.relaxation import Relaxation
from pop.memo import Memo
from pop.model.formulas import Comparison, Number
from pop.numeric.forms import Change
from pop.numeric.ledger import Ledger, Unsettled, Writers
from pop.plans.balance import Balance
from pop.plans.parts import FINISH, Reason
from pop.pocl.ground.extension import FurtherFlaw
from pop.pocl.ground.node import GroundNode
from pop.pocl.ground.resource_flaws import Shortfall, Undecided, Unordered
from pop.pocl.ground.resource_helpers import Helpers, writers_of
from pop.pocl.threats import Protection

_SMALL_PLAN = 16  # steps


def _covered(rates: dict[Number, int], loose: int, before: list[int]) -> Number:
    """The harm that helpers make good by coming before it. Only a small plan is worth asking."""
    if len(before) > _SMALL_PLAN + 2 or len(rates) < 2:
        return 0
    amounts = {step: rate for rate, steps in rates.items() for step in members(steps & loose)}
    balance = Balance(amounts)
    return balance.total(balance.worst(loose, before)) - balance.total(loose & balance.harmers)


class Accounts:
    """What some steps do to each side, which plans with the same steps share."""

    def __init__(self, resources: "Resources", operators: tuple[int, ...]) -> None:
        self.groups: dict[int, int] = {}  # each operator's steps
        for step, number in enumerate(operators[2:], 2):
            self.groups[number] = self.groups.get(number, 0) | 1 << step
        self.rates: dict[int, dict[Number, int]] = {}  # the steps that raise a side by each amount
        self.irregular: dict[int, int] = {}  # those that change it in any other way
        for number, steps in self.groups.items():
            for side, rate in resources.rates[number].items():
                if rate is None:
                    self.irregular[side] = self.irregular.get(side, 0) | steps
                else:
                    by_rate = self.rates.setdefault(side, {})
                    by_rate[rate] = by_rate.get(rate, 0) | steps
        self.writers: Writers | None = None  # kept if no conditional effect bears on them


class Resources:
    """The extension that finds a plan's shortfalls. A *side* is a sum that tests want high."""

    def __init__(self, relaxation: Relaxation) -> None:
        self.ground: GroundTask = relaxation.ground
        assert self.ground.numbers
        self.numbers = self.ground.numbers
        self.moves = Transitions(self.ground, relaxation.budget)
        assert self.moves.store
        self.subgoals = subgoals = Subgoals(relaxation, self.moves.store)
        self._init = [side.level(subgoals.store.rows[0]) for side in subgoals.sides]
        self._writers = writers_of(self.ground, subgoals)
        self.helpers = Helpers(self.ground, subgoals, self._writers, self.moves.init)
        self.work = 0  # rough microseconds, since `effort` was asked
        self.written = Memo[tuple[int, int], Comparison](lambda key: as_written(self.ground, *key))
        self.rates, self._uses = Memo(self._rates), Memo(self._uses_of)
        self._accounts = lru_cache(64)(lambda operators: Accounts(self, operators))
        self._demands = lru_cache(64)(self._demands_of)

    def effort(self) -> int:
        work, self.work = self.work, 0
        return work

    def seen_from(self, state: int) -> "Resources":
        """The same for plans whose new steps all come after `state`."""
        other = copy(self)
        other.helpers = Helpers(self.ground, self.subgoals, self._writers, state)
        return other

    def orderings(self, node: GroundNode) -> Iterator[Protection]:
        """Enough to keep the numbers as they are when the steps run in the order of their numbers.

        Steps that only read a variable commute, and so do those that only add to it.
        """
        turns: dict[int, tuple[Reason, list[int], list[int]]] = {}  # the latest two groups of each
        for step, number in enumerate(node.steps.operators[2:], 2):
            for variable, use in self._uses[number, node.needs[step] & self.ground.compared]:
                last, earlier, latest = turns.get(variable, (use, [], []))
                if use is not last or use is Reason.UPDATE:
                    earlier, latest = latest, []
                latest.append(step)
                turns[variable] = use, earlier, latest
                for other in reversed(earlier):
                    yield Protection(other, step, use, None, None, self.numbers.fluents[variable])

    def _uses_of(self, key: tuple[int, int]) -> list[tuple[int, Reason]]:
        """The variables of an operator that needs some tests, each with why such a step waits."""
        number, tests = key
        changes = self.ground.operators[number].every_change()
        forms = [self.numbers.tests[fact].form for fact in members(tests)]
        forms += [change.amount for change in changes]
        uses = {variable: Reason.SUPPLY for form in forms for variable in form.variables()}
        for change in changes:
            only_adds = not change.assigns and uses.get(change.variable) in (None, Reason.RESERVE)
            uses[change.variable] = Reason.RESERVE if only_adds else Reason.UPDATE
        return [(variable, use) for variable, use in uses.items() if variable != COST]

    def __call__(self, node: GroundNode) -> Sequence[FurtherFlaw] | None:
        accounts = self._accounts(node.steps.operators)
        ledger: Ledger | None = None
        self.work += len(node.needs) // 4
        flaws: list[FurtherFlaw] = []
        for side, demands in self._demands(node.needs, node.order.settled).items():
            found: list[FurtherFlaw] | None
            if side in accounts.irregular:
                ledger = ledger or self._ledger(node, accounts)
                self.work += 12 * sum(map(int.bit_count, demands.values()))
                found = self._by_ledger(node, ledger, side, demands)
            else:
                found = self._by_balance(node, accounts, side, demands)
            if found is None:
                return None
            flaws += found
            self.work += 3 + 4 * len(found)
        return flaws

    def _demands_of(self, needs: tuple[int, ...], settled: int) -> dict[int, dict[int, int]]:
        """For each side, its tests that are needed, each with the steps that need it."""
        groups: dict[int, int] = {}
        compared = self.ground.compared
        for step in (FINISH, *range(settled, len(needs))):  # nothing can come before a settled step
            if facts := needs[step] & compared:
                groups[facts] = groups.get(facts, 0) | 1 << step
        demands: dict[int, dict[int, int]] = {}
        for facts, steps in groups.items():
            for fact in members(facts):
                tests = demands.setdefault(self.subgoals.side_of[fact], {})
                tests[fact] = tests.get(fact, 0) | steps
        return demands

    def _rates(self, number: int) -> dict[int, Number | None]:
        """By how much an operator raises each side that it changes; `None` if that depends."""
        operator, subgoals = self.ground.operators[number], self.subgoals
        gains = {change.variable: change.gain for change in operator.changes}
        irregular = {change.variable for change in operator.changes if not change.is_constant}
        irregular.update(c.variable for effect in operator.conditional for c in effect.changes)
        rates: dict[int, Number | None] = {}
        for variable in (*gains, *sorted(irregular)):
            for side in subgoals.readers.get(variable, ()):
                form = subgoals.sides[side].form
                if variable in irregular or not form.is_linear:
                    rates[side] = None
                elif side not in rates and (rate := form.rise(gains).constant):
                    rates[side] = rate
        return rates

    def lack(self, fact: int, level: Any) -> Any:
        """How far a level of its side is from passing a test; `None` if it passes."""
        side = self.subgoals.sides[self.subgoals.side_of[fact]]
        deficit = side.needs[fact] - level
        is_strict = not side.is_whole and self.numbers.tests[fact].strict
        return deficit if deficit > 0 or (is_strict and not deficit) else None

    def _by_balance(
        self, node: GroundNode, accounts: Accounts, side: int, demands: dict[int, int]
    ) -> list[FurtherFlaw] | None:
        """The shortfalls of a side that the plan's steps change only by constant amounts."""
        rates = accounts.rates.get(side, {})
        gains = [(rate, steps) for rate, steps in rates.items() if rate > 0]
        losses = [(rate, steps) for rate, steps in rates.items() if rate < 0]
        start, before, after = self._init[side], node.order.before, node.order.after
        lowest = start + sum([rate * steps.bit_count() for rate, steps in losses])
        needs = self.subgoals.sides[side].needs
        found = []
        for fact, needers in demands.items():
            if self.lack(fact, lowest) is None:
                continue
            users = reduce(or_, [steps for f, steps in demands.items() if needs[f] >= needs[fact]])
            for step in members(needers):
                earlier, later, worst = before[step], after[step] | 1 << step, lowest
                for rate, steps in gains:
                    worst += rate * (steps & earlier).bit_count()
                for rate, steps in losses:
                    worst -= rate * (steps & later).bit_count()
                loose = ~(earlier | later)
                if self.lack(fact, worst) is None:
                    continue
                if self.lack(fact, worst + _covered(rates, loose, before)) is not None:
                    # Harmers that need as much themselves must be provided for in any order.
                    likely = worst + sum([rate * (s & loose).bit_count() for rate, s in gains])
                    likely -= sum([rate * (s & loose & ~users).bit_count() for rate, s in losses])
                    found.append(Shortfall(self, fact, step, worst, likely, [*gains, *losses]))
        if (
            found
            and not self.helpers.any_for(side)
            and self._runs_out(node, side, rates, found, demands)
        ):
            return None
        return self._estimated(found)

    def _runs_out(
        self,
        node: GroundNode,
        side: int,
        rates: dict[Number, int],
        found: list[Shortfall],
        demands: dict[int, int],
    ) -> bool:
        """Whether no order is enough, for one step or else for whichever user comes last."""
        if any(self.lack(flaw.fact, flaw.best(node)) is not None for flaw in found):
            return True
        users = reduce(or_, demands.values())
        end = self._init[side]
        end += sum(
            r * (steps if r > 0 else steps & users).bit_count() for r, steps in rates.items()
        )
        return all(
            self.lack(fact, end - min([0, *(r for r, steps in rates.items() if steps & needers)]))
            is not None
            for fact, needers in demands.items()
        )

    def _estimated(self, found: list[Shortfall]) -> list[FurtherFlaw]:
        """The same steps would make up all shortfalls of a side, so only the deepest counts."""
        deepest = max(found, key=lambda flaw: flaw.deficit or 0, default=None)
        if deepest and deepest.deficit is not None:
            side = self.subgoals.side_of[deepest.fact]
            deepest.steps_left = max(1, self.helpers.estimate(side, deepest.deficit) - deepest.idle)
        return list(found)

    def _ledger(self, node: GroundNode, accounts: Accounts) -> Ledger:
        writers = accounts.writers
        if writers is None:
            accounts.writers = writers = Writers()
            for number, steps in accounts.groups.items():
                operator = self.ground.operators[number]
                if not any(effect.changes for effect in operator.conditional):
                    writers.add(steps, operator.changes)
                    continue
                accounts.writers = None
                for step in members(steps):
                    sure, undecided = list(operator.changes), list[Change]()
                    for index, happens in self.effects(node, step):
                        changes = operator.conditional[index].changes
                        (sure if happens else undecided).extend(changes)
                    writers.add(1 << step, sure, undecided)
        self.work += 8 * len(writers.varying)
        return Ledger(self.numbers.init, writers, node.order.before, node.order.after)

    def effects(self, node: GroundNode, step: int) -> Iterator[tuple[int, bool]]:
        """A step's conditional effects that may happen, and whether each is sure to."""
        needs = node.needs[step]
        for index, effect in enumerate(
            self.ground.operators[node.steps.operators[step]].conditional
        ):
            if (step, index) not in node.confronted and not satisfies(needs, effect.unless):
                yield index, satisfies(needs, effect.condition)

    def _by_ledger(
        self, node: GroundNode, ledger: Ledger, side: int, demands: dict[int, int]
    ) -> list[FurtherFlaw]:
        """The flaws of any other side. Some ask for what must be settled to know its level."""
        form = self.subgoals.sides[side].form
        unsettled: dict[tuple[int, int], FurtherFlaw] = {}
        found = []
        for fact, needers in demands.items():
            for step in members(needers):
                try:
                    worst, best = ledger.span(form, step)
                except Unsettled as need:
                    if need.first != need.second:
                        flaw: FurtherFlaw = Unordered(self, fact, step, need)
                    elif any(choice.step == need.first for choice in node.choices):
                        continue  # deciding that disjunction may decide the effect
                    else:
                        flaw = Undecided(self, fact, step, need, node)
                    unsettled.setdefault((need.first, need.second), flaw)
                    continue
                if worst == -inf or self.lack(fact, worst) is not None:
                    likely = None if best == inf else best
                    found.append(Shortfall(self, fact, step, worst, likely, ledger))
                    found[-1].idle = ledger.idle_writers(form, step).bit_count()
        return [*unsettled.values(), *self._estimated(found)]
