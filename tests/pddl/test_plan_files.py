from fractions import Fraction

import pytest

from pop.errors import PopError
from pop.pddl import parse_plan, read_plan, write_plan
from tests.support.library import DOMAIN, PLAN, library, pointed_at


@pytest.mark.parametrize(
    "text",
    [
        "(take atlas top)\n(shelve atlas bottom)\n; cost = 2 (unit cost)\n",  # Fast Downward
        ";move\n1:(take atlas top)\n2:(shelve atlas bottom)\nTime: 0\n",  # VHPOP
        "; Version LPG-td\n\n0:   (TAKE ATLAS TOP) [1]\n1:   (SHELVE ATLAS BOTTOM) [1]\n",
        "0.0003: (TAKE ATLAS TOP) [D:1.00; C:0.10]\n1.0005: (SHELVE ATLAS BOTTOM) [D:1.00; C:0.10]",
        "10: (shelve atlas bottom)\r9.5: (take atlas top)\r",
        "\ufeff( take\tatlas  top )(shelve atlas\r\nbottom)",
        "1. take(atlas, top)\n2. shelve(atlas, bottom)",
    ],
)
def test_plans_as_planners_and_people_write_them(text):
    assert parse_plan(text, library()) == PLAN


def test_a_written_plan_is_read_back(tmp_path):
    text = write_plan(PLAN, Fraction(5, 2))
    assert text == "(take atlas top)\n(shelve atlas bottom)\n; cost = 2.5\n"
    (tmp_path / "plan").write_text(text, encoding="utf-16")
    assert read_plan(tmp_path / "plan", library()) == PLAN
    assert parse_plan(write_plan([], 0), library()) == []


@pytest.mark.parametrize(
    ("text", "message", "place"),
    [
        ("(take atlas top)\n(shelv atlas top)", "did you mean 'shelve'?", "shelv "),
        ("(take atlas topp)", "did you mean 'top'?", "topp"),
        ("(take atlas)", "takes 2 arguments, but is given 1", "take"),
        ("(take atlas top\n(shelve atlas top)", "never closed", "(take"),
        ("first take atlas", "expected a step", "first"),
        ("()", "names no action", "()"),
        ("2: (take atlas top)\n(shelve atlas top)", "time stamp", "(shelve"),
        (DOMAIN, "this is a PDDL domain or problem", "(define"),
    ],
)
def test_mistakes_in_plans(text, message, place):
    with pytest.raises(PopError) as caught:
        parse_plan(text, library())
    assert message in caught.value.message
    assert pointed_at(caught.value).startswith(place)


FF_LOG = """ff: parsing domain file

ff: found legal plan as follows

step    0: TAKE ATLAS TOP
        1: SHELVE ATLAS BOTTOM

plan cost: 2.000000

time spent:    0.00 seconds instantiating 8 easy, 0 hard action templates
               0.00 seconds total time
"""
MADAGASCAR_LOG = """Madagascar
PLAN FOUND: 5 steps
STEP 0: take(atlas,top)
STEP 1: shelve(atlas,bottom)
2 actions in the plan.
total time 0.00
"""


@pytest.mark.parametrize(
    "text",
    [
        "step    0: TAKE ATLAS TOP\n        1: SHELVE ATLAS BOTTOM\n        2: REACH-GOAL\n",
        FF_LOG,
        MADAGASCAR_LOG,
        "STEP 0.0: take(atlas,top)\nSTEP 0.1: shelve(atlas,bottom)",
    ],
)
def test_plans_as_ff_and_madagascar_print_them(text):
    assert parse_plan(text, library()) == PLAN
