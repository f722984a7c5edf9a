"""From a metric to action costs."""

from collections.abc import Iterator, Mapping

from pop.model.action import Action, counters_of
from pop.model.costs import CostRules
from pop.model.effects import Effect, Update
from pop.model.formulas import (
    TRUE,
    Comparison,
    Expression,
    Fluent,
    Formula,
    Number,
    conjunction,
    fluents_in,
    leaves,
)
from pop.model.numbers import evaluate, folded, parse_number
from pop.pddl.syntax import Mistake, Node, Refusal, check_length, show, word_at
from pop.pddl.vocabulary import TOTAL_COST, Vocabulary


class Metric:
    """Takes the counter that a metric minimises out of the actions, and makes it their cost.

    `counter` is the function that has gone, if any. Without a metric every action costs 1, and a
    `total-cost` that nothing reads goes as well.
    """

    def __init__(
        self, section: Node | None, vocabulary: Vocabulary, actions: list[Action], goal: Formula
    ) -> None:
        self._section = section
        self._actions = actions
        self.counter = self._minimised(section, vocabulary) if section else None
        self._counts = self.counter is not None
        if section and self.counter and self._is_read(self.counter, goal):
            message = f"this metric is not supported: '{self.counter}' is also read by the task"
            raise Refusal(message, section, 2)
        if self.counter is None and TOTAL_COST in vocabulary.functions:
            plain = all(map(_is_plain_increase, self._effects_on(TOTAL_COST)))
            if plain and not self._is_read(TOTAL_COST, goal):
                self.counter = TOTAL_COST

    def _minimised(self, section: Node, vocabulary: Vocabulary) -> str | None:
        direction = word_at(section, 1, "'minimize'")
        if direction == "maximize":
            raise Refusal("a metric to maximize is not supported", section, 1)
        if direction != "minimize":
            raise Mistake(f"expected 'minimize', but found {show(direction)}", section, 1)
        check_length(section, 3, "(:metric minimize (total-cost))")
        item = section[2]
        if item in ("total-time", ["total-time"]) and not any(self._effects_on("total-time")):
            return None  # each step takes one unit of time
        if len(item) > 1 if isinstance(item, list) else parse_number(item) is not None:
            raise Refusal(
                f"the metric {show(item)} is not supported; minimize total-time, or one function"
                " without arguments such as (total-cost)",
                section,
                2,
            )
        return vocabulary.fluent(section, 2, {}).name

    def _effects_on(self, counter: str) -> Iterator[Effect]:
        for action in self._actions:
            for effect in action.effects:
                if isinstance(effect.change, Update) and effect.change.fluent.name == counter:
                    yield effect

    def _is_read(self, counter: str, goal: Formula) -> bool:
        conditions, amounts = [goal], []
        for action in self._actions:
            conditions.append(action.precondition)
            conditions += [e.condition for e in action.effects if e.condition is not TRUE]
            amounts += [e.change.amount for e in action.effects if isinstance(e.change, Update)]
        for condition in conditions:
            for leaf in leaves(condition):
                if isinstance(leaf, Comparison):
                    amounts += (leaf.left, leaf.right)
        return any(fluent.name == counter for amount in amounts for fluent in fluents_in(amount))

    def priced(self, values: Mapping[Fluent, Number], updates: list[Node]) -> list[Action]:
        """The actions with their costs, and without the counter. `updates` are their sources."""
        if self.counter is None:
            return self._actions
        # Competition files leave out the first value of total-cost, and mean zero.
        if self._section and self.counter != TOTAL_COST and Fluent(self.counter) not in values:
            raise Mistake(f"the metric's '{self.counter}' has no value in :init", self._section, 2)
        rules = CostRules(values, counters_of(self._actions))
        origins = iter(updates)
        return [self._priced(action, rules, origins) for action in self._actions]

    def _priced(self, action: Action, rules: CostRules, origins: Iterator[Node]) -> Action:
        effects, amounts = [], []
        for effect in action.effects:
            update = effect.change
            origin = next(origins) if isinstance(update, Update) else []
            if not isinstance(update, Update) or update.fluent.name != self.counter:
                effects.append(effect)
                continue
            if self._counts and (why := _objection(effect, update, rules)):
                raise Refusal(why, origin)
            amounts.append(update.amount)
        precondition = action.precondition
        cost: Expression = _sum(amounts) if self._counts else 1
        if not self._counts:
            # An amount that has no value still bars the step, and such a one is unequal to itself.
            defined = [Comparison("=", a, a) for a in amounts if any(fluents_in(a))]
            precondition = conjunction([precondition, *defined])
        return Action.unchecked(action.name, action.parameters, precondition, tuple(effects), cost)


def _is_plain_increase(effect: Effect) -> bool:
    """Whether the effect can go with no trace but a precondition."""
    update = effect.change
    assert isinstance(update, Update)
    unconditional = effect.condition == TRUE and not effect.variables
    return update.operator == "+=" and (unconditional or not any(fluents_in(update.amount)))


def _objection(effect: Effect, update: Update, rules: CostRules) -> str | None:
    name = update.fluent.name
    if update.operator == "-=":
        return f"negative costs are not supported: the metric's '{name}' is decreased"
    if update.operator != "+=":
        return f"this cost is not supported: the metric's '{name}' may only be increased"
    if effect.condition != TRUE or effect.variables:
        return (
            f"conditional costs are not supported: '{name}' is increased under 'when' or 'forall'"
        )
    return rules.objection(update.amount)


def _sum(amounts: list[Expression]) -> Expression:
    """The total of `amounts`, as a number if it reads no fluent."""
    total = folded("+", amounts or [0])
    value = evaluate(total, {})
    return total if value is None else value
