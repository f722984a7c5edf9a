"""What a plan's links and orderings tell each step, and the effects that this leaves possible."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from pop.bitset import members
from pop.memo import Memo
from pop.model.formulas import Comparison, Literal, complement
from pop.plans.changes import Changes
from pop.plans.order import Order
from pop.plans.parts import Link, OpenCondition
from pop.plans.truth import Knowledge

if TYPE_CHECKING:
    from pop.plans.levels import Levels


class Assumptions(Knowledge):
    """What one step may take for granted: what is linked into it, and what never changes."""

    def __init__(self, support: Support, place: int) -> None:
        self.changes, self._support, self._place = support.changes, support, place
        self.granted: dict[Literal | Comparison, None] = {}

    def knows(self, literal: Literal) -> bool:
        return literal in self.granted or self.changes.knows(literal)

    def compare(self, comparison: Comparison) -> bool | None:
        if comparison in self.granted or complement(comparison) in self.granted:
            return comparison in self.granted
        if self._support.order is None:
            return self.changes.compare(comparison)
        return self._support.levels.decide(comparison, self._place)


class Support:
    """`given[place]` is a step's assumptions. With an `order`, they cover the fluents' levels."""

    def __init__(
        self,
        changes: Changes,
        links: Iterable[Link] = (),
        goals: Iterable[OpenCondition] = (),
        order: Order | None = None,
    ) -> None:
        self.changes, self.order = changes, order
        self.given = [Assumptions(self, place) for place in range(len(changes.ids))]
        for link in links:
            self.given[changes.place[link.consumer]].granted[link.literal] = None
        for goal in goals:  # a confrontation counts from the moment that its goal is posted
            if isinstance(goal.condition, Literal):
                self.given[changes.place[goal.step]].granted[goal.condition] = None
        # By literal: the places of the steps that may make it false, and that surely make it true.
        self.undoers = Memo[Literal, int](lambda k: self._causing(k.negated(), (True, None)))
        self.makers = Memo[Literal, int](lambda k: self._causing(k, (True,)))

    def threatening(self, link: Link) -> int:
        """The places of a ground link's threats. A block that gives the literal back is none."""
        order, literal = self.order, link.literal
        assert order is not None
        producer, consumer = order.place[link.producer], order.place[link.consumer]
        places = self.undoers[literal] and self.undoers[literal] & order.may_intervene(
            producer, consumer
        )
        return order.unmended(places, self.makers[literal], consumer) if order.blocks else places

    def _causing(self, literal: Literal, truths: tuple[bool | None, ...]) -> int:
        self.changes.budget.check()
        places = self.changes.sure.get(literal, 0)
        for place in members(self.changes.conditional.get(literal, 0)):
            if self.given[place].decide(self.changes.cause(place, literal)) in truths:
                places |= 1 << place
        return places

    @cached_property
    def levels(self) -> Levels:
        from pop.plans.levels import Levels

        assert self.order is not None
        self.levels = Levels(self.changes, self.order)  # conditions consult it as it settles
        self.levels.settle(lambda place, condition: self.given[place].decide(condition))
        return self.levels
