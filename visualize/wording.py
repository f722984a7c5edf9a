"""Flaws, repairs and formulas in the words and signs that pictures and traces use."""

import re
from collections.abc import Iterator
from fractions import Fraction
from math import isinf

from pop.model.formulas import Number, is_variable
from pop.model.numbers import number_text
from pop.plans.parts import OpenCondition, Repair, RepairKind, Shortfall
from pop.plans.plan import PartialPlan
from pop.plans.wording import flaw_text as flaw_text  # noqa: PLC0414 - it belongs with these

_NEGATION = re.compile(r'("[^"]*")|(?<![^\s(])~')  # a name may hold a tilde too
_MOST_OBJECTS = 5


def typeset(text: str) -> str:
    """The notation's `~`, which is faint in print, as the logician's sign."""
    return _NEGATION.sub(lambda found: found[1] or "¬", text) if "~" in text else text


def rounded_text(number: Number | float) -> str:
    """A time or a level, to the three decimals that tell happenings apart."""
    if isinstance(number, float) and isinf(number):
        return "∞" if number > 0 else "-∞"
    return number_text(round(Fraction(number), 3))


def repair_text(repair: Repair) -> str:
    """A repair in words. A threat's repair is given its textbook name."""
    named = repair.kind in repair.text.lower() or isinstance(repair.flaw, OpenCondition | Shortfall)
    return repair.text if named or repair.kind is RepairKind.REMOVAL else f"{repair.kind}: {repair}"


def binding_texts(plan: PartialPlan) -> Iterator[tuple[str, str, str]]:
    """Each constraint on a variable: the variable, the constraint in short, and in full."""
    unbound = {term for step in plan.steps for term in step.args}
    for variable, objects in plan.bindings.domains:
        more = ["…"] if len(objects) > _MOST_OBJECTS else []
        text = f"{variable} ∈ {{{', '.join([*objects[:_MOST_OBJECTS], *more])}}}"
        if not plan.open_conditions and variable not in unbound:
            text = f"free: {text}"
        yield variable, text, f"{variable} may be any of {', '.join(objects)}"
    for pair in plan.bindings.inequalities:
        if variables := [term for term in pair if is_variable(term)]:
            yield variables[0], " ≠ ".join(pair), " must differ from ".join(pair)


def new_bindings(plan: PartialPlan, earlier: PartialPlan) -> list[str]:
    """The constraints on variables that `plan` has and `earlier` has not."""

    def constraints(of: PartialPlan) -> list[str]:
        equal = [" = ".join(pair) for pair in of.bindings.equalities]
        return equal + [text for _, text, _ in binding_texts(of)]

    known = set(constraints(earlier))
    return [text for text in constraints(plan) if text not in known]
