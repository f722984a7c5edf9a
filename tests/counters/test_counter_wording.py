"""What people are told about a task with counters is in that task's own words."""

import pytest
from attrs import evolve

from pop import Action, Task, solve
from pop.byhand import Draft
from pop.errors import PopError
from pop.flexibility import verify
from pop.visualize import Narrator

FILL = Action("fill", pre="tap", eff="water := 2")
POUR = Action("pour", pre="water >= 1", eff="wet, water -= 1")
GARDEN = Task([FILL, POUR], "tap, water = 0", "wet")
BOTH = pytest.mark.parametrize("lifted", [False, True])


def story(task, lifted):
    lines = []
    result = solve(task, "pocl", lifted=lifted, listener=Narrator(lines.append), node_limit=200)
    return "\n".join([*lines, result.reason])


@BOTH
def test_a_forgotten_fact_is_named(lifted):
    task = Task([FILL, POUR], "water = 0", "wet")
    chain = "pour needs water >= 1; fill needs tap, which is not true initially"
    assert chain in solve(task, lifted=lifted).reason
    with pytest.raises(PopError, match=chain):
        Draft.empty(task, lifted=lifted)


def test_a_negative_goal_is_followed_back_to_a_comparison():
    flush = Action("flush", pre="water > 5", eff="~dirty")
    reason = solve(Task([FILL, flush], "tap, dirty, water = 0", "~dirty")).reason
    assert reason.endswith("flush needs water > 5, which can never hold: water takes only 0, 2")


@BOTH
def test_a_goal_outside_the_range_says_what_the_range_is(lifted):
    reason = solve(evolve(GARDEN, goal="wet, water > 2"), lifted=lifted).reason
    assert reason == "the goal water > 2 can never hold: water takes only 0, 1, 2"


@BOTH
@pytest.mark.parametrize("goal", ["wet, ~spilt, water = 0", "water = 1, water = 2"])
def test_no_compiled_name_shows(goal, lifted):
    pour = Action("pour", pre="water >= 1", eff="wet, water -= 1, when (water > 1, wet) (spilt)")
    text = story(Task([FILL, pour], "tap, water = 0", goal), lifted)
    assert "water" in text or "the goal" in text
    assert not any(word in text for word in ("-value", "table", "pour(", "fill("))


def test_repairs_that_differ_in_a_value_say_so():
    draft = Draft.empty(GARDEN)
    texts = sorted(repair.text for repair in draft.repairs(draft.flaws[0]))
    assert texts == [f"add the step pour with water = {value}" for value in (1, 2)]


@BOTH
@pytest.mark.parametrize("init", ["tap, water = 0", "tap"])
def test_a_step_that_only_assigns_has_no_link_for_the_old_value(init, lifted):
    plan = solve(Task([FILL, POUR], init, "wet"), "pocl", lifted=lifted).plan
    into_fill = [link for link in plan.links if plan.name(link.consumer) == "fill"]
    assert [str(link.literal) for link in into_fill] == ["tap"]
    assert verify(plan)
    assert solve(plan.task, lifted=lifted, start=plan).plan.calls() == plan.calls()


@pytest.mark.parametrize(("sign", "trend"), [("+=", "raising"), ("-=", "lowering")])
def test_a_refusal_names_the_action_and_the_direction(sign, trend, monkeypatch):
    monkeypatch.setattr("pop.counters.ranges.MAX_VALUES", 50)
    with pytest.raises(PopError, match=f"'tick' keeps {trend} it"):
        solve(Task([Action("tick", eff=f"count {sign} 1")], "count = 0", "count = 1/2"))


def test_a_step_that_needs_another_place_is_not_said_to_undo_one():
    go = Action("go(?a, ?b)", pre="at(?a), door(?a, ?b)", eff="~at(?a), at(?b)")
    sweep = Action("sweep", pre="at(hall)", eff="clean")
    dust = Action("dust(?x)", pre="at(hall)", eff="dusted(?x)")
    init = "at(shed), door(shed, hall), door(hall, shed)"
    text = story(Task([go, sweep, dust], init, "clean, dusted(shed), dusted(hall), at(shed)"), True)
    assert "cannot run beside at(shed)" in text
