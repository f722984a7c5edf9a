"""One run of a sequence of steps, kept without a copy of the state for each."""

from collections import defaultdict

from pop.model.formulas import Fluent, Formula, Literal
from pop.plans.changes import Changes
from pop.plans.knowledge import UNDEFINED, Knowledge
from pop.simulator import Simulation


class History:
    """What happened at each place. Start has place 0, and the first step place 1."""

    def __init__(self, changes: Changes, simulation: Simulation) -> None:
        self.changes, self._record = changes, simulation.changes
        self.fired: dict[Literal | Fluent, int] = defaultdict(int, changes.sure)  # by target
        for place, change in enumerate(simulation.changes if changes.conditional else (), 1):
            added = set(change.added)
            for atom in (*change.added, *change.deleted):
                self.fired[Literal(atom, atom in added)] |= 1 << place
            for fluent in change.values:
                self.fired[fluent] |= 1 << place

    def last(self, changed: Literal | Fluent, place: int) -> int:
        """The latest step before `place` that had this effect, or else Start."""
        return max((self.fired[changed] & (1 << place) - 1).bit_length() - 1, 0)

    def value(self, fluent: Fluent, place: int) -> str:
        """A fluent's value just before `place`, as a link carries it."""
        last = self.last(fluent, place)
        values = self._record[last - 1].values if last else self.changes.task.values
        return str(values.get(fluent, UNDEFINED))

    def holds(self, formula: Formula, place: int) -> bool:
        """Whether a quantifier-free formula was true just before `place`."""
        return bool(_Moment(self, place).decide(formula))


class _Moment(Knowledge):
    def __init__(self, history: History, place: int) -> None:
        self.history, self.place = history, place

    def knows(self, literal: Literal) -> bool:
        if counter := literal.atom.counter:
            return (self.value(counter) == literal.atom.args[-1]) == literal.positive
        made = self.history.last(literal, self.place)
        undone = self.history.last(literal.negated(), self.place)
        return made > undone if made or undone else self.history.changes.initially(literal)

    def value(self, fluent: Fluent) -> str:
        return self.history.value(fluent, self.place)
