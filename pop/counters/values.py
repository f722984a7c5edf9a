"""Values that may be undefined, and conditions on them."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import TypeAlias

from pop.model.formulas import (
    Comparison,
    Expression,
    Fluent,
    Formula,
    Number,
    fluents_in,
    leaves,
)
from pop.model.numbers import exact

Value: TypeAlias = Number | None  # `None` is undefined
Reading: TypeAlias = Mapping[Fluent, Number]  # the values of those fluents that have one


def reading_of(pairs: Iterable[tuple[Fluent, Value]]) -> Reading:
    return {fluent: value for fluent, value in pairs if value is not None}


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


def named_value(name: str) -> Value:
    return None if name == value_name(None) else exact(Fraction(name))
