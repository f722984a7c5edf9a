"""Deciding formulas from partial knowledge of a state."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from fractions import Fraction

from pop.model.effects import Effect, Update
from pop.model.formulas import (
    And,
    Comparison,
    Fluent,
    Formula,
    Literal,
    Or,
    fluents_in,
    leaves,
)
from pop.model.numbers import compare

CASE_SPLITS = 6  # the most atoms whose truth is supposed at once
UNDEFINED = "undefined"  # what a link carries for a counter that has no value


def number(text: str) -> Fraction | None:
    """The value that a link carries as text."""
    try:
        return None if "e" in text.lower() else Fraction(text)  # 1e999999999 would never end
    except (ValueError, ZeroDivisionError):
        return None


def mentioned(formula: Formula) -> Iterator[Literal | Fluent]:
    """The literals and fluents on which a formula's truth depends."""
    for leaf in leaves(formula):
        if isinstance(leaf, Literal):
            yield leaf
        else:
            yield from fluents_in(leaf.left)
            yield from fluents_in(leaf.right)


def operands(update: Update) -> list[Fluent]:
    """The fluents on which an update's result depends."""
    own = [] if update.operator == ":=" else [update.fluent]
    return [*own, *fluents_in(update.amount)]


def target(effect: Effect) -> Literal | Fluent:
    """The literal that an effect makes true, or the counter that it updates."""
    return effect.change if isinstance(effect.change, Literal) else effect.change.fluent


def undoing(literal: Literal) -> Literal | Fluent:
    """The `target` of the effects that threaten a link for `literal`."""
    return literal.atom.counter or literal.negated()


class Knowledge(ABC):
    """What is sure about the state just before a step, whichever linearisation is run."""

    @abstractmethod
    def knows(self, literal: Literal) -> bool:
        """Whether the literal surely holds."""

    @abstractmethod
    def value(self, fluent: Fluent) -> str | None:
        """The fluent's value as a link carries it, if that is sure."""

    def decide(self, formula: Formula) -> bool | None:
        """The truth of a quantifier-free formula, or None if what is known leaves it open."""
        return self._by_cases(formula, ())

    def _by_cases(self, formula: Formula, supposed: tuple[Literal, ...]) -> bool | None:
        """Kleene's logic misses only what turns on an atom with both signs, as `p, ~p` does."""
        truth = self._kleene(formula, supposed)
        if truth is not None or isinstance(formula, Literal) or len(supposed) == CASE_SPLITS:
            return truth
        literals = dict.fromkeys(leaf for leaf in leaves(formula) if isinstance(leaf, Literal))
        for literal in literals:
            if literal.negated() in literals and self._kleene(literal, supposed) is None:
                first = self._by_cases(formula, (*supposed, literal))
                if first is None or first is not self._by_cases(
                    formula, (*supposed, literal.negated())
                ):
                    return None
                return first
        return None

    def _kleene(self, formula: Formula, supposed: tuple[Literal, ...]) -> bool | None:
        if isinstance(formula, Literal):
            if formula in supposed or self.knows(formula):
                return True
            opposite = formula.negated()
            return False if opposite in supposed or self.knows(opposite) else None
        if isinstance(formula, Comparison):
            return self._compare(formula)
        if not isinstance(formula, And | Or):
            return None
        decisive = isinstance(formula, Or)
        undecided = False
        for part in formula.parts:
            truth = self._kleene(part, supposed)
            if truth is decisive:
                return decisive
            undecided |= truth is None
        return None if undecided else not decisive

    def _compare(self, comparison: Comparison) -> bool | None:
        values = {}
        for fluent in (*fluents_in(comparison.left), *fluents_in(comparison.right)):
            if (text := self.value(fluent)) is None:
                return None
            if (value := number(text)) is not None:
                values[fluent] = value
        return compare(comparison, values)
