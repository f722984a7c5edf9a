"""A stretch of a plan's steps, and the orderings that every safe arrangement of it has."""

from collections.abc import Iterator

from pop.bitset import members
from pop.flexibility.history import History
from pop.model.formulas import Fluent, Formula, Literal, conjunction, conjuncts
from pop.plans.plan import PartialPlan


class Window:
    """The places from `entry` to `exit` of a run.

    The two ends stand for everything before and after the steps between them. `exit` needs the
    literals of the links that pass it. With `keep_order`, no step may overtake another.
    """

    def __init__(self, history: History, plan: PartialPlan, span: range, keep_order: bool) -> None:
        self.history, self.changes, self.keep_order = history, history.changes, keep_order
        self.span, self.entry, self.exit = span, span.start - 1, span.stop
        self.inside = (1 << self.exit) - (1 << span.start)
        place = self.changes.place
        self.passing = [k for k in plan.links if place[k.producer] < self.exit <= place[k.consumer]]
        self.needs: dict[int, Formula] = {place: self.changes.needs[place] for place in span}
        self.is_whole = len(span) == len(self.changes.steps)
        passed = conjunction(link.literal for link in self.passing)
        self.needs[self.exit] = self.changes.needs[-1] if self.is_whole else passed

        self.before = dict.fromkeys(span, 1 << self.entry)
        self.before |= {self.entry: 0, self.exit: self.inside | 1 << self.entry}
        self.after = dict.fromkeys(self.before, 0)
        self._keep_numbers(plan)
        self._close()
        while self._propagate():
            self._close()

    def _keep_numbers(self, plan: PartialPlan) -> None:
        """Steps that touch one fluent stay in the order that the plan has them in."""
        changes, touchers = self.changes, dict.fromkeys(self.changes.watched, 0)
        for place in self.span if touchers else ():
            for thing in (*changes.reads[place], *(u.fluent for u, _ in changes.updates[place])):
                if isinstance(thing, Fluent) and thing in touchers:
                    self.before[place] |= touchers[thing] & plan.order.before[place]
                    touchers[thing] |= 1 << place

    def sure_undoers(self, literal: Literal) -> int:
        return self.changes.sure.get(literal.negated(), 0) & self.inside

    def may_precede(self, first: int, second: int) -> bool:
        if self.keep_order or first == second:
            return first < second
        return not self.before[first] >> second & 1

    def producers(self, literal: Literal, consumer: int) -> list[int]:
        """The places that might give `literal` safely, the entry among them."""
        history, changes = self.history, self.changes
        makers = changes.sure.get(literal, 0) | changes.conditional.get(literal, 0)
        makers = makers & self.inside | history.holds(literal, self.span.start) << self.entry
        earlier = (1 << consumer) - 1 if self.keep_order else self.before[consumer]
        blockers = self.sure_undoers(literal) & earlier
        if self.keep_order:
            return members(makers & (1 << consumer) - (1 << max(blockers.bit_length() - 1, 0)))
        makers &= ~(self.after[consumer] | 1 << consumer)
        return [place for place in members(makers) if not self.after[place] & blockers]

    def demands(self) -> Iterator[tuple[int, Literal]]:
        """The literals that are needed whatever else is chosen, and that something can change."""
        for place, needed in self.needs.items():
            for part in (part for part in conjuncts(needed) if isinstance(part, Literal)):
                if not (self.changes.knows(part) or self.changes.is_derived(part)):
                    self.changes.budget.check()
                    yield place, part

    def _propagate(self) -> bool:
        """What is forced holds in the present order too, so it only ever points forward."""
        before, old = self.before, dict(self.before)
        for consumer, literal in self.demands():
            producers = self.producers(literal, consumer)
            above = below = -1
            for producer in producers:
                above &= before[producer] | 1 << producer
                below &= self.after[producer]
            threats = self.sure_undoers(literal) & ~(1 << consumer)
            earlier = (1 << consumer) - 1 if self.keep_order else before[consumer]
            before[consumer] |= above | threats & earlier
            if len(producers) == 1:
                before[producers[0]] |= threats & earlier & ~(1 << producers[0])
            for threat in members(threats & (~earlier if self.keep_order else below)):
                before[threat] |= 1 << consumer
        return before != old

    def _close(self) -> None:
        self.direct: list[tuple[int, int]] = []  # the transitive reduction
        for place in range(self.span.start, self.exit + 1):
            rest = self.before[place]
            while rest:
                other = rest.bit_length() - 1
                self.direct.append((other, place))
                self.before[place] |= self.before[other]
                rest &= ~(self.before[other] | 1 << other)
        for earlier, later in reversed(self.direct):
            self.after[earlier] |= self.after[later] | 1 << later

    def pairs(self, before: list[int] | dict[int, int]) -> int:
        """How many pairs of the steps inside are ordered by this closure."""
        return sum((before[place] & self.inside).bit_count() for place in self.span)
