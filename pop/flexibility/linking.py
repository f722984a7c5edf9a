"""Causal links, and comparisons, that account for one successful run of a sequence of steps."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pop.bitset import lowest, members
from pop.flexibility.history import History
from pop.model.formulas import And, Comparison, Formula, Literal, Or, complement, conjuncts
from pop.plans.changes import compared, is_needed
from pop.plans.order import Order
from pop.plans.parts import Link
from pop.plans.support import Support


class Linking:
    """`support` says what each step relies on, and `links` where it gets each literal.

    Those of `wishes` that are true links of the run are kept. Otherwise the earliest producer is
    taken, from among `before[place]` if possible.
    """

    def __init__(
        self, history: History, wishes: Iterable[Link] = (), before: Sequence[int] = ()
    ) -> None:
        self.history, self.changes = history, history.changes
        self.links: list[Link] = []
        self.support = Support(self.changes)
        self._before, self._given = before, self.support.given
        self._agenda: list[tuple[int, Literal]] = []
        self._wished: list[dict[Literal, int]] = [{} for _ in self.changes.ids]
        # By literal: the places that may make it true under a condition that is not settled yet.
        self._unsettled = defaultdict(int, self.changes.conditional)
        for link in wishes:
            producer, consumer = (self.changes.place[end] for end in (link.producer, link.consumer))
            is_basic = not self.changes.is_derived(link.literal)
            if is_basic and history.holds(link.literal, consumer) and is_needed(self.changes, link):
                self._wished[consumer][link.literal] = producer

        for place, needed in enumerate(self.changes.needs):
            rest = []
            for part in (*conjuncts(needed), *self._wished[place]):
                if isinstance(part, Literal) and not self.changes.is_derived(part):
                    self._require(place, part)
                else:
                    rest.append(part)
            for part in (*rest, *(condition for _, condition in self.changes.updates[place])):
                self._settle(place, part)
            self._link_agenda()

    def confront_idle_threats(self) -> bool:
        """Disarm the conditional threats that did not fire, which orderings would keep away.

        Returns whether there was any. The new links bring orderings too, so it may not pay.
        """
        count = self._size()
        for changed in dict.fromkeys(link.literal.negated() for link in self.links):
            self._settle_causes(changed, ~self.history.fired[changed])
            self._link_agenda()
        return self._size() > count

    def confront_threats(self, order: Order) -> None:
        """Settle the conditional effects that `order` lets come between the ends of a link.

        One that did not fire is disarmed. One that did must be made good within its block.
        """
        fired, place = self.history.fired, self.changes.place
        for link in self.links:  # which grows
            undo, consumer = link.literal.negated(), place[link.consumer]
            between = order.may_intervene(place[link.producer], consumer)
            self._settle_causes(undo, between & ~fired[undo])
            for undoer in members(between & fired[undo]) if order.blocks else ():
                rest = order.widest(undoer, consumer) & order.after[undoer]
                self._settle_causes(link.literal, rest & fired[link.literal])
            self._link_agenda()

    def settle_all(self) -> None:
        """Make each step do, in every order, all and only what it did that a link could feel."""
        count = None
        while count != len(self.links):
            count = len(self.links)
            for literal in dict.fromkeys(link.literal for link in self.links):
                self._settle_causes(literal, -1)
                self._settle_causes(literal.negated(), -1)
            self._link_agenda()

    def _size(self) -> int:
        return sum(len(given.granted) for given in self._given)

    def _require(self, place: int, leaf: Literal | Comparison) -> None:
        if leaf not in self._given[place].granted:
            self._given[place].granted[leaf] = None
            if isinstance(leaf, Literal):
                self._agenda.append((place, leaf))

    def _settle(self, place: int, formula: Formula) -> None:
        """Require enough for the formula to have, in every order, the truth that it had."""
        if self._given[place].decide(formula) is None:
            for leaf in self._reasons(place, formula, self.history.holds(formula, place)):
                self._require(place, leaf)

    def _settle_causes(self, literal: Literal, places: int) -> None:
        places &= self._unsettled[literal]
        self._unsettled[literal] ^= places
        for place in members(places):
            self.changes.budget.check()
            self._settle(place, self.changes.cause(place, literal))

    def _reasons(self, place: int, formula: Formula, truth: bool) -> list[Literal | Comparison]:
        """What more to require, so that the formula surely has this truth."""
        if isinstance(formula, And | Or):
            if isinstance(formula, And) == truth:
                return [k for part in formula.parts for k in self._reasons(place, part, truth)]
            parts = [part for part in formula.parts if self.history.holds(part, place) == truth]
            choices = (self._reasons(place, part, truth) for part in parts)
            return min(choices, key=lambda leaves: self._burden(place, leaves))
        leaf = formula if truth else complement(formula)
        assert isinstance(leaf, Literal | Comparison)
        basis: Sequence[Literal | Comparison] = [leaf]
        if isinstance(leaf, Literal) and self.changes.is_derived(leaf):
            derivation = self.history.before[place].derive(leaf)
            assert derivation is not None
            basis = derivation.basis
        return [each for each in basis if not self._given[place].is_sure(each)]

    def _burden(self, place: int, leaves: list[Literal | Comparison]) -> tuple[int, int]:
        """A guess at the order that links would cost: early producers, and few, are better."""
        sources = [self._producer(place, leaf) for leaf in leaves if isinstance(leaf, Literal)]
        fluents = (f for leaf in leaves if isinstance(leaf, Comparison) for f in compared(leaf))
        return max([0, *sources, *(self.history.last(f, place) for f in fluents)]), len(leaves)

    def _producer(self, place: int, literal: Literal) -> int:
        undone = self.history.last(literal.negated(), place)
        made = self.history.fired[literal] | self.changes.initially(literal)
        makers = made & (1 << place) - (1 << undone)
        if (wished := self._wished[place].get(literal)) is not None and makers >> wished & 1:
            return wished
        return lowest((self._before and makers & self._before[place]) or makers)

    def _link_agenda(self) -> None:
        changes = self.changes
        for consumer, literal in self._agenda:  # which grows under ADL
            changes.budget.check()
            producer = self._producer(consumer, literal)
            self.links.append(Link(changes.ids[producer], literal, changes.ids[consumer]))
            if changes.conditional:
                self._settle_causes(literal, 1 << producer)
                # No ordering can keep away a threat that lies between, so it is confronted.
                self._settle_causes(literal.negated(), (1 << consumer) - (2 << producer))
        self._agenda.clear()
