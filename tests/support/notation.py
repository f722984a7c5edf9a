"""Literals written as text, for tests that build plans."""

from pop.model.formulas import Comparison, Literal
from pop.model.notation import parse_formula


def parse_literal(text):
    """One literal, such as `~clear(b)`, or a counter's value, such as `fuel(truck) = 60`."""
    formula = parse_formula(text)
    if isinstance(formula, Comparison):
        return Literal(formula.left.equals(formula.right), formula.operator == "=")
    return formula
