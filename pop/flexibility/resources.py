"""The orderings that keep a run's comparisons true in every order.

A reset of a fluent stays ordered against all that touches the fluent, and so does a step that needs
its very value. Steps that only add or take stay unordered while there is enough in every order.
Where there is not, each taker is allotted units that Start or an earlier step gives, as in the
chaining of partial-order schedules (Policella, Cesta, Oddi and Smith 2007).
"""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate
from math import lcm
from typing import NamedTuple, TypeAlias

from attrs import define, evolve

from pop.bitset import members
from pop.flexibility.linking import Linking
from pop.model.formulas import Comparison, Fluent, Number
from pop.numeric import Inequality, inequalities
from pop.plans.balance import Balance
from pop.plans.changes import compared
from pop.plans.parts import Ordering, Reason
from pop.plans.plan import PartialPlan

_Terms: TypeAlias = tuple[tuple[Fluent, Number], ...]

COVER_LIMIT = 200  # unordered steps among which harm is matched with help


class Need(NamedTuple):
    """One inequality of a comparison at a place. `slack` is its form's value in the run."""

    comparison: Comparison
    inequality: Inequality
    slack: Number


class Numbers:
    """How the steps of a run use the fluents that matter. All sets are of places."""

    def __init__(self, linking: Linking) -> None:
        self.history, self.changes = linking.history, linking.changes
        self.resetters: dict[Fluent, int] = defaultdict(int)
        self.readers: dict[Fluent, int] = defaultdict(int)
        self.pinners: dict[Fluent, int] = defaultdict(int)  # the readers that need the very value
        self.needs: dict[_Terms, dict[int, Need]] = defaultdict(dict)  # by sum, then by place
        for place, given in enumerate(linking.support.given):
            self.changes.budget.check()
            self._note(place, [leaf for leaf in given.granted if isinstance(leaf, Comparison)])

    def _note(self, place: int, comparisons: list[Comparison]) -> None:
        changes, history, bit = self.changes, self.history, 1 << place
        for update, condition in changes.updates[place]:
            if not update.additive and history.holds(condition, place):
                self.resetters[update.fluent] |= bit
        pinned = changes.operands(place)
        conditions = (effect.condition for effect in changes.effects[place] if comparisons)
        deciding = {thing for condition in conditions for thing in changes.mentioned(condition)}
        for comparison in comparisons:
            fluents = compared(comparison)
            values = history.values(fluents, place)
            parts = inequalities(
                comparison, {f: n for f, n in values.items() if not changes.affects(f)}
            )
            if parts is None or len(values) < len(fluents) or not deciding.isdisjoint(fluents):
                pinned += fluents
                continue
            for fluent in fluents:
                self.readers[fluent] |= bit
            for part in parts:
                need = Need(comparison, part, part.form.value(values))
                needs = self.needs[tuple(part.form.terms.items())]
                needs[place] = min(need, needs.get(place, need), key=_tightness)
        for fluent in pinned:
            self.readers[fluent] |= bit
            self.pinners[fluent] |= bit

    def scarce(self) -> list[Fluent]:
        """The fluents for which the order of the steps can matter at all."""
        found = {f for f in self.changes.watched if self.resetters[f] or self.pinners[f]}
        free = [0] * len(self.changes.ids)
        for terms, needs in self.needs.items():
            balance, fluents = self.balance(terms), [fluent for fluent, _ in terms]
            met = (
                is_met(need, balance, p, ~(1 << p), free)
                for p, need in needs.items()
                if p < len(free) - 1
            )
            if any(self.resetters[fluent] for fluent in fluents) or not all(met):
                found.update(fluents)
        return [fluent for fluent in self.changes.watched if fluent in found]

    def balance(self, terms: _Terms) -> Balance:
        """What each step added to a sum. A reset adds as much in every order that is allowed."""
        amounts: dict[int, Number] = defaultdict(int)
        for fluent, weight in terms:
            old = self.changes.task.values.get(fluent, 0)
            for place in members(self.history.fired[fluent]):
                new = self.history.values([fluent], place + 1)[fluent]
                amounts[place] += weight * (new - old)
                old = new
        return Balance(amounts)


def _tightness(need: Need) -> tuple[Number, bool]:
    return need.slack, not need.inequality.strict


def is_met(need: Need, balance: Balance, place: int, loose: int, before: list[int]) -> bool:
    """Whether a need is sure to be met, however the `loose` steps fall around it."""
    loose &= balance.helpers | balance.harmers
    forced = need.slack - balance.total(loose & (1 << place) - 1)
    if need.inequality.admits(forced + balance.total(loose & balance.harmers)):
        return True
    if loose.bit_count() > COVER_LIMIT:
        return False
    return need.inequality.admits(forced + balance.total(balance.worst(loose, before)))


class _Closure:
    """An order that gains orderings, place by place."""

    def __init__(self, plan: PartialPlan) -> None:
        self.order, self.orderings = plan.order, list(plan.orderings)
        self.closed = [1]  # each place so far, with all that precede it

    def advance(self) -> None:
        closure = 1 << len(self.closed)
        for other in self.order.predecessors[len(self.closed)]:
            closure |= self.closed[other]
        self.closed.append(closure)

    def require(self, places: int, reason: Reason, subject: Comparison | Fluent) -> None:
        """Put before the current place those of `places` that the run had before it."""
        here, ids = len(self.closed) - 1, self.order.ids
        while missing := places & (1 << here) - 1 & ~self.closed[here]:
            self.closed[here] |= self.closed[other := missing.bit_length() - 1]
            self.orderings.append(Ordering(ids[other], ids[here], reason, subject=subject))


def with_resource_orderings(plan: PartialPlan, linking: Linking) -> PartialPlan:
    """`plan`, which has the links of `linking` and their orderings, and those that numbers need."""
    numbers = Numbers(linking)
    plan = _with_barriers(plan, numbers)
    order, closure = plan.order, _Closure(plan)
    stocks: dict[int, list[_Stock]] = defaultdict(list)  # by the places that have a part in them
    for terms, needs in numbers.needs.items():
        balance = numbers.balance(terms)
        unmet = {}
        for place, need in needs.items():
            linking.changes.budget.check()
            if not is_met(need, balance, place, order.unordered(place), order.before):
                unmet[place] = need
        if unmet:
            stock = _Stock(balance, unmet, closure)
            for place in {*balance.amounts, *unmet}:
                stocks[place].append(stock)
    for place in members(order.real) if stocks else ():
        linking.changes.budget.check()
        closure.advance()
        for stock in stocks[place]:
            stock.serve(place)
    return evolve(plan, orderings=tuple(closure.orderings)) if stocks else plan


def _with_barriers(plan: PartialPlan, numbers: Numbers) -> PartialPlan:
    changes, closure = numbers.changes, _Closure(plan)
    for place in members(plan.order.real):
        closure.advance()
        touched = (*changes.reads[place], *(update.fluent for update, _ in changes.updates[place]))
        for fluent in dict.fromkeys(f for f in touched if isinstance(f, Fluent)):
            if fluent not in changes.watched:
                continue
            writers, resetters = numbers.history.fired[fluent], numbers.resetters[fluent]
            readers, pinners = numbers.readers[fluent], numbers.pinners[fluent]
            if readers >> place & 1:
                closure.require(
                    writers if pinners >> place & 1 else resetters, Reason.SUPPLY, fluent
                )
            if writers >> place & 1:
                resets = resetters >> place & 1
                closure.require(writers if resets else resetters, Reason.UPDATE, fluent)
                closure.require(readers if resets else pinners, Reason.RESERVE, fluent)
            elif changes.conditional.get(fluent, 0) >> place & 1:  # so that values follow in order
                closure.require(pinners | resetters, Reason.RESERVE, fluent)
    is_new = len(closure.orderings) > len(plan.orderings)
    return evolve(plan, orderings=tuple(closure.orderings)) if is_new else plan


@define
class _Lot:
    """Units of a sum above its floor. Whoever takes them follows their giver and their readers."""

    amount: Number
    giver: int
    readers: tuple[int, ...] = ()
    holders: int = 1  # the giver, the readers, and all that precede them


class _Stock:
    """The units of one sum, as the run gives and takes them."""

    def __init__(self, balance: Balance, needs: dict[int, Need], closure: _Closure) -> None:
        self._amounts, self._needs, self._closure = balance.amounts, needs, closure
        self._subject = next(iter(needs.values())).comparison
        # Levels count from the initial one. A strict need asks for the least that can be more.
        numbers = (*balance.amounts.values(), *(need.slack for need in needs.values()))
        grain = Fraction(1, lcm(*(number.denominator for number in numbers)))
        self._wanted = {
            place: balance.total((1 << place) - 1) - need.slack + (need.inequality.strict and grain)
            for place, need in needs.items()
        }
        levels = accumulate((self._amounts[place] for place in sorted(self._amounts)), initial=0)
        left = (level + min(self._amounts.get(p, 0), 0) for p, level in self._wanted.items())
        self._floor = min([*levels, *left])
        self._lots = [_Lot(-self._floor, 0)] if self._floor else []

    def serve(self, place: int) -> None:
        closure, amount = self._closure, self._amounts.get(place, 0)
        need, taken = self._needs.get(place), max(-amount, 0)
        subject = need.comparison if need else self._subject

        def burden(places: int) -> int:
            return (places & ~closure.closed[place]).bit_count()

        def price(lot: _Lot) -> tuple[int, int]:
            """Of free lots the latest, which others could least use. Of the rest, the earliest."""
            new = burden(lot.holders)
            return new, lot.holders if new else -lot.holders

        for lot in self._pick(taken, price):
            lot.amount = 0
            for reader in reversed(lot.readers):
                closure.require(1 << reader, Reason.RESERVE, self._needs[reader].comparison)
            closure.require(1 << lot.giver, Reason.SUPPLY, subject)
        self._lots = [lot for lot in self._lots if lot.amount]
        if need:
            more = self._wanted[place] - self._floor - taken
            read = self._pick(more, lambda lot: (burden(closure.closed[lot.giver]), -lot.holders))
            for lot in read:
                closure.require(1 << lot.giver, Reason.SUPPLY, subject)
            for lot in read:
                free = (other for other in lot.readers if not closure.closed[place] >> other & 1)
                lot.readers = (*free, place)
                lot.holders |= closure.closed[place]
        if amount > 0:
            self._lots.append(_Lot(amount, place, (), closure.closed[place]))

    def _pick(self, amount: Number, cost: Callable[[_Lot], tuple[int, int]]) -> list[_Lot]:
        """The cheapest lots that make up an amount, the last of them split if it is too large."""
        found = []
        for lot in sorted(self._lots, key=cost) if amount > 0 else ():
            if lot.amount > amount:
                self._lots.append(evolve(lot, amount=lot.amount - amount))
                lot.amount = amount
            found.append(lot)
            if not (amount := amount - lot.amount):
                break
        return found
