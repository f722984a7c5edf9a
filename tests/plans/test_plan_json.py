import json

import pytest
from attrs import evolve

from pop import (
    Action,
    Link,
    OpenCondition,
    PartialPlan,
    PopError,
    Step,
    Task,
    domains,
    load_plan,
    solve,
)
from pop.flexibility import eog, verify
from pop.model.formulas import Atom, Literal
from pop.model.notation import parse_formula
from pop.plans.bindings import Bindings
from pop.plans.serialize import plan_from_dict, plan_from_json, plan_to_dict
from tests.plans.sample_plans import random_runs

TASK = Task(
    [Action("put(?x)", pre="~in(?x)", eff="in(?x)"), Action("shut", pre="in(a)", eff="closed")],
    "",
    "closed",
    objects="a, b",
)
STEPS = [{"id": 2, "action": "put", "args": ["a"]}, {"id": 3, "action": "shut"}]


@pytest.mark.parametrize("kind", ["strips", "costs", "adl", "counters"])
def test_nothing_is_lost(kind):
    for task, calls in random_runs(kind, 60)[:15]:
        plan = eog(task, calls)
        assert plan_from_json(plan.to_json()) == plan


def test_an_unfinished_lifted_plan_survives(tmp_path):
    plan = PartialPlan(
        TASK,
        (Step(2, "put", ("?x#2",)),),
        links=(Link(0, Literal(Atom("in", ("?x#2",)), False), 2),),
        open_conditions=(OpenCondition(parse_formula("closed or in(b)"), 1),),
        bindings=Bindings((("?x#2", ("a", "b")),), (("?y#2", "a"),), (("?x#2", "b"),)),
    )
    plan.save(tmp_path / "plan.json")
    assert load_plan(tmp_path / "plan.json") == plan


@pytest.mark.parametrize("name", ["not", "2nd", "two words", "a,b", 'quo"te', "~tilde", "ü", "Big"])
def test_odd_names_survive(name):
    fact, flag = Atom(name, (name,)), Atom(name + "?")
    action = Action(name, parameters=(), pre=[Literal(fact, False), flag], add=[fact])
    plan = eog(Task([action], [flag], [fact]), [(name, ())])
    assert plan_from_json(plan.to_json()) == plan


def test_the_commands_contract():
    data = plan_to_dict(eog(TASK, "put(a), shut"))
    assert data["format"] == 2
    assert data["steps"][0] == STEPS[0]
    assert data["orderings"] == [[2, 3]]
    assert {"from": 0, "to": 2, "literal": "~in(a)"} in data["links"]
    assert plan_from_dict({"format": 1, "status": "solved", "plan": data}).steps[1].action == "shut"


@pytest.mark.parametrize("ids", [(0, 1), (1, 2), (1, 0), ("first", "second"), ("7", 5), (-1, 9)])
def test_a_plan_by_hand_may_use_any_ids(ids):
    steps = [{"id": ids[1], "action": "SHUT"}, {"id": ids[0], "action": "put(A)"}]
    links = [{"from": "Start", "to": ids[0], "literal": "(not (in a))"}]
    plan = plan_from_dict({"steps": steps, "orderings": [list(ids)], "links": links}, TASK)
    assert plan.calls() == [("put", ("a",)), ("shut", ())]
    assert str(plan.links[0].literal) == "~in(a)"
    assert verify(plan)


def test_orderings_can_be_edited_without_their_reasons():
    plan = solve(domains.load("socks-and-shoes")).plan
    data = plan_to_dict(plan)
    del data["orderings"][0]
    assert plan_from_dict(data) == evolve(plan, orderings=plan.orderings[1:])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "a plan is a JSON object"),
        ({"format": 3, "steps": []}, "format 3"),
        ({"status": "limit"}, "ended as 'limit'"),
        ({"steps": 3}, "steps should be a list"),
        ({"steps": [{"action": "shut"}]}, r'steps\[0\] lacks "id"'),
        ({"steps": [{"id": 2.5, "action": "shut"}]}, "an id is a whole number"),
        ({"steps": [STEPS[0], STEPS[0]]}, "already has the id 2"),
        ({"steps": [{"id": 2, "action": "shutt"}]}, "did you mean 'shut'"),
        ({"steps": [{"id": 2, "action": "put"}]}, "put"),
        ({"steps": [{"id": 2, "action": "put", "args": ["c"]}]}, "no object 'c'"),
        ({"steps": STEPS, "ordering": [[2, 3]]}, "did you mean 'orderings'"),
        ({"steps": STEPS, "constraints": [[2, 3]]}, "the task has no time"),
        ({"steps": STEPS, "blocks": [[2, 4]]}, r"blocks\[0\]: no step has the id 4"),
        ({"steps": STEPS, "orderings": [[2, 4]]}, r"orderings\[0\]: no step has the id 4"),
        ({"steps": STEPS, "orderings": [[2, 3, 1]]}, "should be a pair"),
        ({"steps": STEPS, "links": [{"from": 0, "to": 2, "literal": ""}]}, "not a literal"),
    ],
)
def test_mistakes_are_named(data, message):
    with pytest.raises(PopError, match=f"^p.json: .*{message}"):
        plan_from_json(json.dumps(data), TASK, "p.json")


def test_a_step_may_be_just_its_name():
    names = ["left-sock", "left-shoe", "right-sock"]
    plan = plan_from_dict(
        {"steps": names, "orderings": [names[:2]]}, domains.load("socks-and-shoes")
    )
    assert [plan.precedes("left-sock", name) for name in names] == [False, True, False]


def test_text_that_is_not_a_plan():
    with pytest.raises(PopError, match=r"^p.json:2:12: this is not JSON"):
        plan_from_json('{\n "steps": [,]}', TASK, "p.json")
    with pytest.raises(PopError, match="nested too deeply"):
        plan_from_json("[" * 100_000, TASK)
    with pytest.raises(PopError, match="task must be given"):
        plan_from_json('{"steps": []}')
