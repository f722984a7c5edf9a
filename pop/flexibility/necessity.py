"""What holds before a step in every linearisation: the modal truth criterion, with white knights.

With unconditional effects and conjunctive conditions the test is exact (Chapman 1987; Nebel and
Bäckström 1994). Beyond those it assumes that the conditional effects that matter behave as in one
reference run, and withdraws each assumption that it cannot confirm. What survives holds in every
order, by induction over the order's prefixes; what does not survive is merely in doubt.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from pop.bitset import members
from pop.flexibility.history import History
from pop.model.formulas import (
    TRUE,
    Atom,
    Comparison,
    Formula,
    Literal,
    complement,
    conjuncts,
    leaves,
)
from pop.plans.bundles import Target
from pop.plans.order import Order
from pop.plans.truth import Knowledge

if TYPE_CHECKING:
    from pop.plans.levels import Levels


class Doubt(NamedTuple):
    """The step at `victim` may fail just after `spoiler`, or after all the places `harmers`."""

    victim: int
    spoiler: int = 0
    harmers: int = 0


class Necessity(Knowledge):
    """Knowledge of the state before the step at `place`, which moves as the proof goes on."""

    def __init__(self, history: History, order: Order) -> None:
        self.history, self.changes, self.order = history, history.changes, order
        self.place = 0
        self._unconfirmed: list[tuple[int, Formula]] = []
        self._fires: dict[tuple[int, Formula], bool | None] = {}
        self._assumed: dict[tuple[Target, int], list[Formula]] = {}  # conditions, by their effect
        self._sure: dict[Target, int] = {}
        self._may: dict[Target, int] = {}
        if self.changes.conditional:
            self._assume()

    def _assume(self) -> None:
        """A wanted literal depends on the makers that fired, and the undoers that did not."""
        changes, history = self.changes, self.history
        wanted, seen = list(changes.needs), set[Literal]()

        def assume(place: int, condition: Formula) -> None:
            changes.budget.check()
            if (place, condition) not in self._fires:
                self._fires[place, condition] = fires = history.holds(condition, place)
                wanted.append(condition if fires else complement(condition))

        for place, updates in enumerate(changes.updates):
            for _, condition in updates:
                if condition != TRUE:
                    assume(place, condition)
        for literal in (k for each in wanted for k in leaves(each) if isinstance(k, Literal)):
            if literal in seen:
                continue
            seen.add(literal)
            if changes.is_derived(literal):
                atoms = (a for a in changes.mentioned(literal) if isinstance(a, Atom))
                wanted += [Literal(atom, sign) for atom in atoms for sign in (True, False)]
            undo = literal.negated()
            for changed, places in (literal, history.fired[literal]), (undo, ~history.fired[undo]):
                for place in members(changes.conditional.get(changed, 0) & places):
                    self._assumed[changed, place] = list(changes.conditions(place, changed))
                    for condition in self._assumed[changed, place]:
                        assume(place, condition)

    def prove(self) -> bool:
        """Whether every order surely works. If not, `doubts` says where to look for a failure."""
        self._tabulate()
        while self._withdraw_assumptions():
            self._tabulate()
        withdrawn, self._unconfirmed = self._unconfirmed, []
        for place, needed in enumerate(self.changes.needs):
            for part in conjuncts(needed):
                self._confirm(place, part, True)
        proved = not (self._unconfirmed or (any(self.changes.updates) and self._levels.failing))
        self._unconfirmed += withdrawn
        return proved

    def knows(self, literal: Literal) -> bool:
        return self._spoiler(literal) is None

    def compare(self, comparison: Comparison) -> bool | None:
        return self._levels.decide(comparison, self.place)

    @cached_property
    def _levels(self) -> Levels:
        from pop.plans.levels import Levels

        levels = Levels(self.changes, self.order)
        levels.settle(lambda place, condition: self._fires.get((place, condition), False))
        return levels

    def _tabulate(self) -> None:
        self.__dict__.pop("_levels", None)
        self._sure = defaultdict(int, self.changes.sure)
        self._may = defaultdict(int, self.changes.conditional)
        for (changed, place), conditions in self._assumed.items():
            fires = [self._fires[place, condition] for condition in conditions]
            self._sure[changed] |= (True in fires) << place
            self._may[changed] ^= all(each is False for each in fires) << place
        for changed, places in self.changes.sure.items():
            self._may[changed] |= places

    def _withdraw_assumptions(self) -> bool:
        assumed = ((key, fires) for key, fires in self._fires.items() if fires is not None)
        doubtful = [key for key, fires in assumed if not self._confirm(*key, fires)]
        self._fires |= dict.fromkeys(doubtful)
        return bool(doubtful)

    def _confirm(self, place: int, formula: Formula, truth: bool) -> bool:
        self.changes.budget.check()
        self.place = place
        if self.decide(formula) is truth:
            return True
        self._unconfirmed.append((place, formula if truth else complement(formula)))
        return False

    def doubts(self) -> Iterator[Doubt]:
        for place, formula in self._unconfirmed:
            self.place = place
            for leaf in leaves(formula):
                if isinstance(leaf, Comparison):
                    found = self._levels.spoilers(leaf, self.place)
                    yield from (Doubt(self.place, harmers=harmers) for harmers in found)
                    continue
                basis = [leaf]
                if self.changes.is_derived(leaf):
                    atoms = (a for a in self.changes.mentioned(leaf) if isinstance(a, Atom))
                    basis = [Literal(a, self.history.holds(Literal(a), self.place)) for a in atoms]
                spoilers = (spoiler for spoiler in map(self._spoiler, basis) if spoiler is not None)
                yield from (Doubt(self.place, spoiler) for spoiler in spoilers)

    def _spoiler(self, literal: Literal) -> int | None:
        """An undoer that may come earlier with no maker forced in between. Start is either."""
        order, place, initially = self.order, self.place, self.changes.initially(literal)
        makers = self._sure.get(literal, 0) | initially
        undoers = self._may.get(literal.negated(), 0) | (not initially)
        undoers &= ~(makers | order.after[place] | 1 << place)
        if undoers:
            for knight in order.maximal(makers & order.before[place]):
                undoers &= ~order.before[knight] & order.narrowest(knight, place)
        if undoers and order.blocks:
            undoers = order.unmended(undoers, makers, place)
        return undoers.bit_length() - 1 if undoers else None
