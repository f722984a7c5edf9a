"""Plans as people type them, and what durative actions keep on their way through files."""

import pytest

from pop import Action, DurativeAction, Rule, Task
from pop.model import TimedCall
from pop.pddl import parse_plan, parse_task, read_timed_plan

TASK = Task([Action("go(?x)", eff="at(?x)"), Action("rest", eff="fresh")], "", "at(a), at(b)")
GO_A, GO_B, REST = ("go", ("a",)), ("go", ("b",)), ("rest", ())


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("go(a); go(b);go(a) ; rest", [GO_A, GO_B, GO_A, REST]),
        ("go(a), go(b) -> go(a)", [GO_A, GO_B, GO_A]),
        ("- go a\n- rest", [GO_A, REST]),
        ("(go a) ; go(b)", [GO_A]),
        ("go(a) ; rest later\n; go(a); go(b)", [GO_A]),
        ("go(a); cost(3)", [GO_A]),
    ],
)
def test_separators_are_told_from_comments(text, calls):
    assert parse_plan(text, TASK) == calls


def test_a_durative_action_keeps_its_cost_through_pddl(tmp_path):
    boil = DurativeAction("boil", 5, eff="hot", cost=3)
    task = parse_task(*Task([boil], "", "hot", metric="minimize total-cost").to_pddl())
    assert (task.durative_actions, task.functions) == ((boil,), {})
    (file := tmp_path / "plan").write_text("0.5: (boil) [5]")
    assert read_timed_plan(file, task) == [TimedCall(0.5, "boil", (), 5)]


def test_values_print_as_they_are_written():
    boil = DurativeAction("boil", 5, during="lit", eff="hot")
    assert repr(boil) == "DurativeAction('boil', '5', during='lit', eff='hot')"
    assert repr(Rule("safe(?x)", "~hot(?x)")) == "Rule('safe(?x)', '~hot(?x)')"
