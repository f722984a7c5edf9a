"""The new steps that may make up a shortfall, and a guess at how many it takes."""

from typing import Any, NamedTuple

from pop.grounding.task import GroundTask
from pop.heuristics.numeric import Subgoals, repeats
from pop.model.formulas import Number
from pop.numeric.forms import Change, Form
from pop.plans.parts import RepairKind
from pop.pocl.ground.node import ALWAYS, Repair

_MOST_COPIES = 500


class Writer(NamedTuple):
    """An operator, or one of its conditional effects, that changes variables."""

    rule: int
    operator: int
    effect: int
    changes: tuple[Change, ...]


class _Helper(NamedTuple):
    repair: Repair
    preparation: float  # the steps that its conditions take
    rate: Number  # by how much it would raise the side, as things stand or once it has been fed
    is_idle: bool  # it must be fed first
    assigns: bool
    most: int  # copies to add at once

    def count(self, deficit: Any) -> int:
        return repeats(deficit, self.rate) if not self.assigns else 1 + (self.rate < deficit)

    def price(self, deficit: Any) -> float:
        return self.count(deficit) + self.preparation + self.is_idle


def writers_of(ground: GroundTask, subgoals: Subgoals) -> dict[int, list[Writer]]:
    """Those of each variable."""
    found: dict[int, list[Writer]] = {}
    for rule, effect in subgoals.effects:
        number = subgoals.owner[rule]
        effects = enumerate(ground.operators[number].conditional)
        index = next((i for i, each in effects if each is effect), ALWAYS)
        for variable in dict.fromkeys(change.variable for change in effect.changes):
            found.setdefault(variable, []).append(Writer(rule, number, index, effect.changes))
    return found


class Helpers:
    """The guesses are for `state`. No step that may follow it is left out."""

    def __init__(
        self, ground: GroundTask, subgoals: Subgoals, writers: dict[int, list[Writer]], state: int
    ) -> None:
        self._ground, self._subgoals, self._writers = ground, subgoals, writers
        self._row = subgoals.store.rows[state >> subgoals.store.shift]
        self.costs = subgoals.explore(state, None, subgoals.unit_costs)
        self._direct: dict[int, list[_Helper]] = {}

    def any_for(self, side: int) -> bool:
        return bool(self._of(side))

    def estimate(self, side: int, deficit: Any) -> float:
        return min(((h.is_idle, h.price(deficit)) for h in self._of(side)), default=(0, 1))[1]

    def new_steps(self, side: int, deficit: Any) -> list[Repair]:
        """Steps that change the side, cheapest first. Enough copies go before a single one."""
        rated = []
        for helper in self._of(side):
            price, count = helper.price(deficit), min(helper.count(deficit), helper.most)
            if count > 1:
                rated.append(((helper.is_idle, price), helper.repair._replace(times=count)))
                price *= 1.5
            rated.append(((helper.is_idle, price), helper.repair))
        return [repair for _, repair in sorted(rated, key=lambda each: each[0])]

    def for_test(self, node: int) -> list[Repair]:
        """Those for a test that fails in the state."""
        subgoals = self._subgoals
        return self.new_steps(subgoals.side_of[node], subgoals.deficit(node, self._row))

    def feeders(self, variables: list[int]) -> list[Repair]:
        """Steps that change any of these variables, those that are easiest to take first."""
        writers = sorted(self._reachable(variables), key=lambda w: self.costs.totals[w.rule])
        return [Repair(RepairKind.NEW_STEP, each.operator, each.effect) for each in writers]

    def _reachable(self, variables: list[int]) -> list[Writer]:
        writers = {w.rule: w for variable in variables for w in self._writers.get(variable, ())}
        return [writer for rule, writer in writers.items() if not self.costs.missing[rule]]

    def _of(self, side: int) -> list[_Helper]:
        if side not in self._direct:
            form = self._subgoals.sides[side].form
            found = (self._helper(form, each) for each in self._reachable(list(form.variables())))
            self._direct[side] = [helper for helper in found if helper]
        return self._direct[side]

    def _helper(self, form: Form, writer: Writer) -> _Helper | None:
        own, operator = set(form.variables()), self._ground.operators[writer.operator]
        changes = [change for change in writer.changes if change.variable in own]
        rise = form.rise({change.variable: change.gain for change in changes})
        if not rise.terms and rise.constant <= 0:
            return None
        rate = self._subgoals.store.reader[rise](self._row)
        assigns = any(change.assigns for change in changes)
        return _Helper(
            Repair(RepairKind.NEW_STEP, writer.operator, writer.effect),
            self.costs.totals[writer.rule],
            rate if rate > 0 else max([0, *(weight for _, weight in rise.terms)]),
            rate <= 0 and not assigns,
            assigns,
            1
            if assigns or not set(operator.pre).isdisjoint(operator.delete)
            else self._most(writer),
        )

    def _most(self, writer: Writer) -> int:
        """How often it can be taken on the stocks that nothing replenishes."""
        subgoals, most = self._subgoals, _MOST_COPIES
        for node in subgoals.worn[writer.rule]:
            side = subgoals.side_of[node]
            if not (subgoals.boosters[side] or subgoals.adders[node]):
                gains = {change.variable: change.gain for change in writer.changes}
                use = -subgoals.sides[side].form.rise(gains).constant
                most = min(most, 1 + -subgoals.deficit(node, self._row) // use)
        return most
