"""Proofs from the amounts by which operators change a sum, which intervals for its parts miss."""

from fractions import Fraction
from math import ceil, floor, gcd, inf, lcm

from pop.grounding.numbers import Numbers
from pop.grounding.task import GroundTask
from pop.model.formulas import Number
from pop.model.numbers import exact, number_text
from pop.numeric.forms import Form, Test


def unbalanced_goal(ground: GroundTask, numbers: Numbers) -> str | None:
    """Why the goal's comparisons of some sum can never hold together, if that can be seen."""
    sums: dict[Form, list[int]] = {}
    for fact in ground.goal.facts:
        if (test := numbers.tests.get(fact)) and test.form.is_linear:
            terms = Form(test.form.terms)
            sums.setdefault(terms.times(1 if terms.terms[0][1] > 0 else -1), []).append(fact)
    writers: dict[int, list[int]] = {}
    for number, operator in enumerate(ground.operators if sums else ()):
        for change in operator.every_change():
            writers.setdefault(change.variable, []).append(number)
    for form, facts in sums.items():
        rates = _rates(ground, form, {n for v in form.variables() for n in writers.get(v, ())})
        if rates is None:
            continue
        start = form.value(numbers.init)
        scale = lcm(*(rate.denominator for rate in rates))
        grain = exact(Fraction(gcd(*(int(rate * scale) for rate in rates)), scale))
        if not _can_meet([numbers.tests[fact] for fact in facts], start, grain or 1, rates):
            changes = " or ".join(map(number_text, sorted(rates)))
            how = f"moves in steps of {changes}" if rates else "no step brings it nearer"
            goal = ", ".join(str(ground.facts[fact]) for fact in facts)
            return (
                f"the goal {goal} can never hold, as "
                f"{form.expression(numbers.fluents)} starts at {number_text(start)} and {how}"
            )
    return None


def _rates(ground: GroundTask, form: Form, operators: set[int]) -> set[Number] | None:
    """The amounts by which their effects change the sum; `None` unless all are constant."""
    rates = set()
    for operator in map(ground.operators.__getitem__, operators):
        for changes in (operator.changes, *(effect.changes for effect in operator.conditional)):
            rise = form.rise({change.variable: change.gain for change in changes})
            if rise.terms:
                return None
            rates.add(rise.constant)
    return rates - {0}


def _can_meet(tests: list[Test], start: Number, grain: Number, rates: set[Number]) -> bool:
    """Whether all the tests pass at `start` plus some number of grains, of a sign in `rates`."""
    least = -inf if any(rate < 0 for rate in rates) else 0
    most = inf if any(rate > 0 for rate in rates) else 0
    for (terms, constant), strict in tests:
        if terms[0][1] > 0:
            grains = Fraction(-constant - start, grain)
            least = max(least, floor(grains) + 1 if strict else ceil(grains))
        else:
            grains = Fraction(constant - start, grain)
            most = min(most, ceil(grains) - 1 if strict else floor(grains))
    return least <= most
