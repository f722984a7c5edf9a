"""One run of a sequence of steps, kept without a copy of the state for each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pop.errors import PopError
from pop.memo import Memo
from pop.model.formulas import Comparison, Fluent, Formula, Literal, Number
from pop.model.numbers import compare
from pop.plans.bundles import Target
from pop.plans.changes import Changes, compared
from pop.plans.truth import Knowledge
from pop.simulator import Simulation, simulate

if TYPE_CHECKING:
    from pop.datalog.derivations import Derivation
    from pop.limits import Budget
    from pop.model.task import Task
    from pop.simulator.simulation import StepLike


class InvalidPlanError(PopError):
    """A sequence of steps does not solve its task. The message names the step and the literal."""


def valid_run(task: Task, calls: Iterable[StepLike], budget: Budget | None) -> Simulation:
    simulation = simulate(task, calls, budget)
    if simulation.failure:
        raise InvalidPlanError(f"the plan is invalid: {simulation.failure}")
    return simulation


class History:
    """What happened at each place. Start has place 0, and the first step place 1."""

    def __init__(self, changes: Changes, simulation: Simulation) -> None:
        self.changes, self._record = changes, simulation.changes
        self.fired: dict[Target, int] = defaultdict(int, changes.sure)  # the places, by target
        self.before = Memo[int, Knowledge](lambda place: _Moment(self, place))
        for place, change in enumerate(simulation.changes if changes.conditional else (), 1):
            added = set(change.added)
            for atom in (*change.added, *change.deleted):
                self.fired[Literal(atom, atom in added)] |= 1 << place
            for fluent in change.values:
                self.fired[fluent] |= 1 << place
        for delete, places in changes.unless_added.items():  # a run omits those of false atoms
            self.fired[delete] |= places & ~self.fired[delete.negated()]

    def last(self, changed: Target, place: int) -> int:
        """The latest step before `place` that had this effect, or else Start."""
        return max((self.fired[changed] & (1 << place) - 1).bit_length() - 1, 0)

    def values(self, fluents: Iterable[Fluent], place: int) -> dict[Fluent, Number]:
        """The values just before `place` of those of the fluents that had one."""
        found = {}
        for fluent in fluents:
            last = self.last(fluent, place)
            values = self._record[last - 1].values if last else self.changes.task.values
            if fluent in values:
                found[fluent] = values[fluent]
        return found

    def holds(self, formula: Formula, place: int) -> bool:
        """Whether a quantifier-free formula was true just before `place`."""
        return bool(self.before[place].decide(formula))


class _Moment(Knowledge):
    def __init__(self, history: History, place: int) -> None:
        self.history, self.changes, self.place = history, history.changes, place
        self._derived: dict[Literal, Derivation | None] = {}

    def knows(self, literal: Literal) -> bool:
        made = self.history.last(literal, self.place)
        undone = self.history.last(literal.negated(), self.place)
        return made > undone if made or undone else self.changes.initially(literal)

    def compare(self, comparison: Comparison) -> bool:
        return compare(comparison, self.history.values(compared(comparison), self.place))

    def derive(self, literal: Literal) -> Derivation | None:
        if literal not in self._derived:
            self._derived[literal] = super().derive(literal)
        return self._derived[literal]
