"""Each resource's worst and best level along a plan."""

from collections.abc import Iterator, Sequence

from pop.model.effects import Update
from pop.model.formulas import Comparison, Fluent, Formula, Number, conjuncts, fluents_in, leaves
from pop.numeric.intervals import Interval
from pop.plans.parts import FINISH, START, Flaw, Shortfall
from pop.plans.plan import PartialPlan

from ..wording import rounded_text
from .parts import Mark, Reading, Row
from .rows import row

_MOST_CHARTS = 6


class Levels:
    """The range of each fluent just before each step, over all the orders that a plan allows."""

    def __init__(self, plan: PartialPlan, flaws: Sequence[Flaw]) -> None:
        self._plan = plan
        is_numeric = plan.task.has_counters and not plan.has_variables
        self._fluents = dict.fromkeys(plan.support.changes.watched if is_numeric else ())
        self._short = {
            (flaw.step, fluent)
            for flaw in flaws
            if isinstance(flaw, Shortfall)
            for fluent in _read_by(flaw.condition)
        }

    def rows(self, step: int) -> Iterator[Row]:
        """A row for each fluent that a step's conditions read."""
        for fluent in self._reads(step) if self._fluents and step != START else ():
            if level := self._level(fluent, step):
                text = f"{fluent}: {_range(level)}"
                yield row(str(fluent), text, Mark.NOTE, self._tip(fluent, step, level))

    def readings(self) -> tuple[tuple[str, tuple[Reading, ...]], ...]:
        """The fluents that conditions read most, at each step that reads or changes them."""
        readings: dict[Fluent, list[Reading]] = {fluent: [] for fluent in self._fluents}
        read: set[Fluent] = set()
        for step in self._plan.order.ids[1:] if readings else ():
            reads = self._reads(step)
            read.update(reads)
            for fluent in (
                readings if step == FINISH else dict.fromkeys([*reads, *self._writes(step)])
            ):
                if level := self._level(fluent, step):
                    readings[fluent] += self._reading(fluent, step, level)
        charts = [(str(f), tuple(each)) for f, each in readings.items() if f in read and each[1:]]
        charts.sort(key=lambda chart: (-any(r.short for r in chart[1]), -len(chart[1])))
        return tuple(charts[:_MOST_CHARTS])

    def _level(self, fluent: Fluent, step: int) -> Interval | None:
        """`plan.levels()` has every fluent at every step, and a picture needs few of those."""
        if fluent not in self._fluents:
            return None
        return self._plan.support.levels.span(fluent, self._plan.order.place[step])

    def _reading(self, fluent: Fluent, step: int, level: Interval) -> list[Reading]:
        low, high = level
        needs = [
            right
            for part in conjuncts(self._precondition(step))
            if isinstance(part, Comparison)
            for left, right in ((part.left, part.right), (part.right, part.left))
            if left == fluent and isinstance(right, Number)
        ]
        if not all(-1e15 < value < 1e15 for value in (low, high, *needs)):  # no scale could show it
            return []
        name, short = self._plan.name(step), (step, fluent) in self._short
        tip = self._tip(fluent, step, level)
        return [Reading(name, float(low), float(high), tuple(map(float, needs)), short, tip)]

    def _tip(self, fluent: Fluent, step: int, level: Interval) -> str:
        return f"the level of {fluent} before {self._plan.name(step)} is {_range(level)}"

    def _precondition(self, key: int) -> Formula:
        task, step = self._plan.task, self._plan.step(key)
        if key == FINISH:
            return task.expand(task.goal)
        return task.instantiate(step.action, step.args).precondition

    def _reads(self, step: int) -> dict[Fluent, None]:
        parts = (leaf for leaf in leaves(self._precondition(step)) if isinstance(leaf, Comparison))
        return {fluent: None for part in parts for fluent in _read_by(part)}

    def _writes(self, key: int) -> Iterator[Fluent]:
        step = self._plan.step(key)
        effects = self._plan.task.instantiate(step.action, step.args).effects
        return (effect.change.fluent for effect in effects if isinstance(effect.change, Update))


def _range(level: Interval) -> str:
    return " to ".join(dict.fromkeys(map(rounded_text, level)))


def _read_by(comparison: Comparison) -> list[Fluent]:
    return [*fluents_in(comparison.left), *fluents_in(comparison.right)]
