"""Values that may be undefined, and conditions on them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from pop.model.formulas import (
    And,
    Comparison,
    Exists,
    Expression,
    Fluent,
    Forall,
    Formula,
    Literal,
    Number,
    conjunction,
    disjunction,
    fluents_in,
    leaves,
)
from pop.model.numbers import COMPARE, evaluate

Value: TypeAlias = Number | None  # `None` is undefined
Reading: TypeAlias = Mapping[Fluent, Number]  # the values of those fluents that have one

_DENIED = "not "


def reading_of(pairs: Iterable[tuple[Fluent, Value]]) -> Reading:
    return {fluent: value for fluent, value in pairs if value is not None}


def compare(comparison: Comparison, reading: Reading) -> bool:
    """The truth of a comparison, which may be one that `deny` made."""
    left, right = evaluate(comparison.left, reading), evaluate(comparison.right, reading)
    relation = COMPARE[comparison.operator.removeprefix(_DENIED)]
    holds = left is not None and right is not None and relation(left, right)
    return holds != is_denied(comparison)


def is_denied(comparison: Comparison) -> bool:
    return comparison.operator.startswith(_DENIED)


def deny(formula: Formula) -> Formula:
    """The exact complement. `negated` is not: `x < 1` and `x >= 1` both fail if x is undefined."""
    if isinstance(formula, Literal):
        return formula.negated()
    if isinstance(formula, Comparison):
        plain = formula.operator.removeprefix(_DENIED)
        flipped = plain if is_denied(formula) else _DENIED + plain
        return Comparison(flipped, formula.left, formula.right)
    if isinstance(formula, Exists | Forall):
        dual = Forall if isinstance(formula, Exists) else Exists
        return dual(formula.variables, deny(formula.body))
    return (disjunction if isinstance(formula, And) else conjunction)(map(deny, formula.parts))


def defined(expression: Expression) -> Comparison:
    """The condition that an expression has a value."""
    return Comparison("=", expression, expression)


def fluents_compared(formula: Formula) -> Iterator[Fluent]:
    for leaf in leaves(formula):
        if isinstance(leaf, Comparison):
            yield from fluents_in(leaf.left)
            yield from fluents_in(leaf.right)


def value_name(value: Value) -> str:
    """The name of the object that stands for a value."""
    return "undefined" if value is None else str(value)
