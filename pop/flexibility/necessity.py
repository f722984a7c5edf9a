"""What holds before a step in every linearisation: the modal truth criterion, with white knights.

With unconditional effects and conjunctive conditions the test is exact (Chapman 1987; Nebel and
Bäckström 1994). Beyond those it assumes that every conditional effect and update behaves as in one
reference run, and withdraws each assumption that it cannot confirm. What survives holds in every
order, by induction over the order's prefixes; what does not survive is merely in doubt.
"""

from collections import defaultdict
from collections.abc import Sequence

from pop.flexibility.history import History
from pop.model.effects import Update
from pop.model.formulas import TRUE, Fluent, Formula, Literal, conjuncts, fluents_in
from pop.plans.knowledge import Knowledge, mentioned, operands, target
from pop.plans.order import Order


class Necessity(Knowledge):
    """Knowledge of the state before the step at `place`, which moves as the proof goes on."""

    def __init__(self, history: History, order: Order) -> None:
        self.history, self.changes, self.order = history, history.changes, order
        self.place = 0
        self.doubts: dict[tuple[int, int], None] = {}  # a step that may spoil things, and for whom
        self._fires: dict[tuple[int, Formula], bool | None] = {
            (place, condition): history.holds(condition, place)
            for effects in self.changes.conditional.values()
            for place, condition in effects
        }
        self._unknown_results: set[tuple[int, Fluent]] = set()
        self._sure: dict[Literal | Fluent, int] = {}
        self._may: dict[Literal | Fluent, int] = {}
        self._results: dict[tuple[Fluent, str], int] = {}

    def prove(self) -> bool:
        """Whether every order surely works. If not, `doubts` says where to look for a failure."""
        self._tabulate()
        while self._withdraw_assumptions():
            self._tabulate()
        proved = True
        for place, needed in enumerate(self.changes.needs):
            self._move(place)
            for part in conjuncts(needed):
                proved &= self._confirm(part, True)
            proved &= self._updates_are_defined()
        return proved

    def knows(self, literal: Literal) -> bool:
        return self._literal_spoiler(literal) is None

    def value(self, fluent: Fluent) -> str | None:
        sure = self._value_spoiler(fluent) is None
        return self.history.value(fluent, self.place) if sure else None

    def _move(self, place: int) -> None:
        self.changes.budget.check()
        self.place = place

    def _tabulate(self) -> None:
        self._sure = defaultdict(int, self.changes.sure)
        self._may = defaultdict(int, self.changes.sure)
        for changed, effects in self.changes.conditional.items():
            for place, condition in effects:
                fires = self._fires[place, condition]
                self._sure[changed] |= (fires is True) << place
                self._may[changed] |= (fires is not False) << place
        self._results = defaultdict(int)
        for place, effects_here in enumerate(self.changes.effects):
            for fluent in map(target, effects_here):
                if isinstance(fluent, Fluent) and (place, fluent) not in self._unknown_results:
                    result = fluent, self.history.value(fluent, place + 1)
                    self._results[result] |= self._sure[fluent] & 1 << place

    def _withdraw_assumptions(self) -> bool:
        withdrawn = False
        for (place, condition), fires in self._fires.items():
            self._move(place)
            if fires is not None and not self._confirm(condition, fires):
                self._fires[place, condition], withdrawn = None, True
        for place in range(len(self.changes.effects)):
            self._move(place)
            for update, fires in self._updates():
                if (place, update.fluent) not in self._unknown_results and (
                    fires is None or not self._all_known(operands(update))
                ):
                    self._unknown_results.add((place, update.fluent))
                    withdrawn = True
        return withdrawn

    def _updates(self) -> list[tuple[Update, bool | None]]:
        """Those that may happen here, and whether they surely do."""
        found = [
            (e.change, e.condition == TRUE or self._fires.get((self.place, e.condition), False))
            for e in self.changes.effects[self.place]
            if isinstance(e.change, Update)
        ]
        return [(update, fires) for update, fires in found if fires is not False]

    def _updates_are_defined(self) -> bool:
        """An update can fail. One by a known amount, of a counter with a value, cannot."""
        return all(
            (self.place, update.fluent) not in self._unknown_results
            or (
                fires is True
                and update.fluent in self.changes.task.values
                and self._all_known(list(fluents_in(update.amount)))
            )
            for update, fires in self._updates()
        )

    def _all_known(self, fluents: Sequence[Fluent]) -> bool:
        spoilers = [s for s in map(self._value_spoiler, fluents) if s is not None]
        self.doubts.update({(spoiler, self.place): None for spoiler in spoilers})
        return not spoilers

    def _confirm(self, formula: Formula, truth: bool) -> bool:
        if self.decide(formula) is truth:
            return True
        for part in mentioned(formula):
            if isinstance(part, Fluent):
                self._all_known([part])
            elif (spoiler := self._literal_spoiler(part if truth else part.negated())) is not None:
                self.doubts[spoiler, self.place] = None
        return False

    def _literal_spoiler(self, literal: Literal) -> int | None:
        initially = self.changes.initially(literal)
        makers = self._sure.get(literal, 0) | initially
        return self._spoiler(makers, self._may.get(literal.negated(), 0) | (not initially))

    def _value_spoiler(self, fluent: Fluent) -> int | None:
        expected = self.history.value(fluent, self.place)
        initially = self.history.value(fluent, 0) == expected
        makers = self._results.get((fluent, expected), 0) | initially
        return self._spoiler(makers, self._may.get(fluent, 0) | 1)

    def _spoiler(self, makers: int, undoers: int) -> int | None:
        """An undoer that may come earlier with no maker forced in between. Start is either."""
        order, place = self.order, self.place
        undoers &= ~(makers | order.after[place] | 1 << place)
        if undoers:
            for knight in order.maximal(makers & order.before[place]):
                undoers &= ~order.before[knight]
        return undoers.bit_length() - 1 if undoers else None
