"""The values that fluents may have before each step, over all of a plan's linearisations.

A step *shifts* a fluent if it only adds to it, and otherwise *resets* it. Where the order settles
which reset comes last, the bounds on a linear expression are exact.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import reduce
from math import inf

from pop.bitset import members
from pop.model.effects import Update
from pop.model.formulas import (
    TRUE,
    Arithmetic,
    Comparison,
    Expression,
    Fluent,
    Formula,
    Number,
    fluents_in,
)
from pop.model.numbers import COMPARE, compare, exact
from pop.numeric import Interval, Linear, inequalities, linear
from pop.numeric.intervals import Bound
from pop.plans.balance import Balance
from pop.plans.changes import Changes, compared
from pop.plans.order import Order

_ZERO = Interval(0, 0)


class Levels:
    """A range is None where a fluent may have no value. Call `settle` before all else."""

    def __init__(self, changes: Changes, order: Order) -> None:
        self.changes, self.order = changes, order
        self.failing = 0  # the places whose updates or cost may have no value
        self._shifts: dict[Fluent, dict[int, Interval]] = defaultdict(dict)
        self._resets: dict[Fluent, dict[int, Interval | None]] = defaultdict(dict)
        self._writers: dict[Fluent, int] = defaultdict(int)
        self._resetters: dict[Fluent, int] = defaultdict(int)
        # What a fluent is after each writer, in the order of places.
        self._trace: dict[Fluent, dict[int, Interval | None]] = defaultdict(dict)
        self._balances: dict[tuple[tuple[Fluent, Number], ...], Balance] = {}
        self._worst: dict[object, Number] = {}
        for place in range(len(changes.ids)):
            self._record(place, lambda _, condition: condition == TRUE or None, settled=False)

    def settle(self, fires: Callable[[int, Formula], bool | None]) -> None:
        """Work out each step's updates in turn, given whether their conditions hold."""
        for place in range(len(self.changes.ids)):
            self.changes.budget.check()
            self._record(place, fires, settled=True)

    def _record(
        self, place: int, fires: Callable[[int, Formula], bool | None], settled: bool
    ) -> None:
        def value(expression: Expression) -> Interval | None:
            if settled or not any(fluents_in(expression)):
                return self.span(expression, place)
            return Interval()

        by_fluent: dict[Fluent, list[tuple[Update, Interval, bool]]] = {}
        for update, condition in self.changes.updates[place]:
            found = by_fluent.setdefault(update.fluent, [])
            if (truth := condition == TRUE or fires(place, condition)) is not False:
                amount = value(update.amount)
                found.append((update, amount or Interval(), bool(truth)))
                if settled and not (amount and self._can_apply(update, amount, place)):
                    self.failing |= 1 << place
        if settled and value(self.changes.instances[place].cost) is None:
            self.failing |= 1 << place
        outcomes = {f: self._outcome(f, updates, value) for f, updates in by_fluent.items()}
        for fluent, (shift, result) in outcomes.items():  # all was read in the state before
            if self._shifts[fluent].get(place) != shift:
                self._balances.clear()
                self._worst.clear()
            self._write(fluent, place, shift, result, settled)

    def _can_apply(self, update: Update, amount: Interval, place: int) -> bool:
        if update.operator == "/=" and amount.meet(_ZERO):
            return False
        is_set = update.operator == ":=" or update.fluent in self.changes.task.values
        return is_set or self.range(update.fluent, place) is not None

    @staticmethod
    def _outcome(
        fluent: Fluent,
        updates: list[tuple[Update, Interval, bool]],
        value: Callable[[Expression], Interval | None],
    ) -> tuple[Interval | None, Interval | None]:
        """A shift, or else None and the result. No other update can happen beside a reset."""
        shift, results = _ZERO, []
        for update, amount, is_sure in updates:
            sign = update.operator[0]
            if sign in "+-":
                shift = shift.combined(sign, amount if is_sure else amount.hull(_ZERO))
                continue
            results.append(
                amount if sign == ":" else (value(fluent) or _ZERO).combined(sign, amount)
            )
            if is_sure:
                return None, results[-1]
        if not results and -inf < shift.low and shift.high < inf:
            return shift, None
        old = value(fluent)
        return None, old and reduce(Interval.hull, results, old.combined("+", shift))

    def _write(
        self,
        fluent: Fluent,
        place: int,
        shift: Interval | None,
        result: Interval | None,
        settled: bool,
    ) -> None:
        bit = 1 << place
        self._shifts[fluent].pop(place, None)
        self._resetters[fluent] &= ~bit
        self._writers[fluent] &= ~bit
        if shift == _ZERO:
            return
        if shift is None:
            self._resets[fluent][place] = result
            self._resetters[fluent] |= bit
        else:
            self._shifts[fluent][place] = shift
            old = self._traced(fluent, place) if settled else None
            result = old and old.combined("+", shift)
        self._trace[fluent][place] = result
        self._writers[fluent] |= bit

    def _traced(self, fluent: Fluent, place: int) -> Interval | None:
        """The value before `place` when the steps are taken in the order of places."""
        if earlier := self._writers[fluent] & (1 << place) - 1:
            return self._trace[fluent][earlier.bit_length() - 1]
        value = self.changes.task.values.get(fluent)
        return None if value is None else Interval(value, value)

    def _is_settled(self, fluent: Fluent, place: int) -> bool:
        """Whether the same reset, or Start, is the last before `place` in every order."""
        order = self.order
        near = self._writers[fluent] & ~(order.after[place] | 1 << place)
        if not (resetters := near & self._resetters[fluent]):
            return True
        last = resetters.bit_length() - 1
        is_ordered = not near & self.order.unordered(last)
        return is_ordered and bool(order.before[place] >> last & 1)

    def range(self, fluent: Fluent, place: int) -> Interval | None:
        """Bounds that are quick to find. `span` may give narrower ones."""
        if not self._is_settled(fluent, place):
            return self._hull(fluent, place)
        traced = self._traced(fluent, place)
        if traced is None or not self._writers[fluent] & self.order.unordered(place):
            return traced
        forms = Linear({fluent: 1}), Linear({fluent: -1})
        low, high = (self._least(form, place, -inf) for form in forms)
        return Interval(low, -high)

    def _hull(self, fluent: Fluent, place: int) -> Interval | None:
        """Over each reset that may be the last, with the shifts that may then follow it."""
        order, found = self.order, []
        near = self._writers[fluent] & ~(order.after[place] | 1 << place)
        resetters = near & self._resetters[fluent]
        earlier = order.before[place]
        for last in (*order.maximal((resetters | 1) & earlier), *members(resetters & ~earlier)):
            value = self._resets[fluent][last] if last else self._traced(fluent, 0)
            if value is None:
                return None
            sure = order.after[last] & earlier
            for other in members(near & ~resetters & ~order.before[last]):
                shift = self._shifts[fluent][other]
                value = value.combined("+", shift if sure >> other & 1 else shift.hull(_ZERO))
            found.append(value)
        return reduce(Interval.hull, found)

    def _balance(self, form: Linear, place: int) -> tuple[Balance, int]:
        """What steps add to `form` at least, and those of them that are unordered with `place`.

        A block that `place` is not in comes wholly before it or after it, and counts as one step.
        """
        key = tuple(form.terms.items())
        if key not in self._balances:
            amounts: dict[int, Number] = defaultdict(int)
            for fluent, weight in key:
                for other, shift in self._shifts[fluent].items():
                    amounts[other] += weight * shift[weight < 0]  # type: ignore[assignment]
            self._balances[key] = Balance(amounts)
        balance = self._balances[key]
        loose = self.order.unordered(place) & (balance.helpers | balance.harmers)
        if not (self.order.blocks and loose):
            return balance, loose
        amounts = {}
        while loose:
            unit = self.order.widest(last := loose.bit_length() - 1, place)
            amounts[last] = balance.total(unit)
            loose &= ~unit
        balance = Balance(amounts)
        return balance, balance.helpers | balance.harmers

    def _least(self, form: Linear, place: int, enough: Bound = inf) -> Bound:
        """A lower bound on a form whose fluents have values; exact unless it exceeds `enough`."""
        total = Interval(form.constant, form.constant)
        settled = {}
        for fluent, weight in form.terms.items():
            if self._is_settled(fluent, place):
                settled[fluent] = weight
            value = (self._traced if fluent in settled else self._hull)(fluent, place)
            total = total.combined("+", Interval(weight, weight).combined("*", value or Interval()))
        is_loose = any(self._writers[fluent] & self.order.unordered(place) for fluent in settled)
        if not is_loose or isinstance(total.low, float):
            return total.low
        balance, loose = self._balance(Linear(settled), place)
        forced = total.low - balance.total(loose & (1 << place) - 1)
        least = forced + balance.total(loose & balance.harmers)
        if least > enough:
            return least
        key = tuple(settled.items()), loose, tuple(self.order.holders[place])
        if key not in self._worst:  # neighbours often have the same steps loose
            self._worst[key] = balance.total(balance.worst(loose, self.order.before))
        return forced + self._worst[key]

    def span(self, expression: Expression, place: int) -> Interval | None:
        """The least and the greatest value that an expression may have."""
        if not isinstance(expression, Fluent | Arithmetic):
            return Interval(expression, expression)
        rough = self._bounds(expression, place)
        if rough is None or rough.low == rough.high:
            return rough
        if (form := linear(expression, self._constants(expression, place))) is None:
            return rough
        return Interval(self._least(form, place), -self._least(form.times(-1), place))

    def _bounds(self, expression: Expression, place: int) -> Interval | None:
        if isinstance(expression, Fluent):
            return self.range(expression, place)
        if not isinstance(expression, Arithmetic):
            return Interval(expression, expression)
        left, right = (self._bounds(side, place) for side in (expression.left, expression.right))
        if left is None or right is None or (expression.operator == "/" and right.meet(_ZERO)):
            return None
        return left.combined(expression.operator, right)

    def _constants(self, expression: Expression, place: int) -> dict[Fluent, Number]:
        ranges = ((fluent, self.range(fluent, place)) for fluent in fluents_in(expression))
        return {
            f: n for f, r in ranges if r and r.low == r.high and (n := finite(r.low)) is not None
        }

    def decide(self, comparison: Comparison, place: int) -> bool | None:
        """The truth of a comparison before `place`, if it is the same in every order."""
        difference = Arithmetic("-", comparison.left, comparison.right)
        constants = self._constants(difference, place)
        if len(constants) == len(fluents := compared(comparison)):
            return compare(comparison, constants)
        if any(self._is_unset(fluent, place) for fluent in fluents):
            return comparison.or_undefined
        if (rough := self._bounds(difference, place)) is None:
            return None
        if comparison.operator == "!=":
            truth = self.decide(comparison.negated(), place)
            return None if truth is None else not truth
        if (parts := inequalities(comparison, constants)) is None:
            if comparison.operator == "=":
                return None if rough.meet(_ZERO) else False
            ends = {COMPARE[comparison.operator](end, 0) for end in rough}  # type: ignore[arg-type]
            return ends.pop() if len(ends) == 1 else None
        if all(part.admits(self._least(part.form, place, 0)) for part in parts):
            return True
        may_hold = (part.admits(-self._least(part.form.times(-1), place, 0)) for part in parts)
        return None if all(may_hold) else False

    def _is_unset(self, fluent: Fluent, place: int) -> bool:
        near = self._writers[fluent] & ~(self.order.after[place] | 1 << place)
        return not near and fluent not in self.changes.task.values

    def spoilers(self, comparison: Comparison, place: int) -> Iterator[int]:
        """Sets of steps that may make a comparison false by coming before `place`."""
        for part in inequalities(comparison, {}) or ():
            balance, loose = self._balance(part.form, place)
            yield balance.worst(loose, self.order.before)
        for fluent in compared(comparison):
            yield from (
                1 << other for other in members(self._writers[fluent] & self.order.unordered(place))
            )
        yield 0


def finite(bound: Bound) -> Number | None:
    return None if isinstance(bound, float) else exact(bound)
