"""Grounding on tasks made to show one thing each."""

import pytest
from attrs import evolve

from pop import Action, Task
from pop.domains import blocks, load
from pop.grounding import TooLarge, Unreachable, ground, mutexes, size
from pop.limits import Budget, LimitReached
from pop.model.formulas import Variable


def names(things):
    return sorted(map(str, things))


def reason(actions, init, goal):
    with pytest.raises(Unreachable) as caught:
        ground(Task(actions, init=init, goal=goal))
    return str(caught.value)


def test_static_facts_no_ops_and_irrelevant_operators_are_left_out():
    go = Action("go(?x, ?y)", pre="at(?x), road(?x, ?y)", eff="at(?y), ~at(?x)")
    sing = Action("sing", eff="happy")
    task = Task([go, sing], init="at(a), road(a, a), road(a, b), road(c, a)", goal="at(b)")
    assert names(ground(task).operators) == ["go(a, b)"]
    assert names(ground(task).facts) == ["at(a)", "at(b)"]
    assert names(ground(task, prune=False).operators) == ["go(a, a)", "go(a, b)", "sing"]


def test_a_join_never_forms_the_product_of_the_objects():
    variables = [f"?x{i}" for i in range(8)]
    chain = ", ".join(f"next({variables[i]}, {variables[i + 1]})" for i in range(7))
    leap = Action(f"leap({', '.join(variables)})", pre=f"at(?x0), {chain}", eff="at(?x7)")
    init = ", ".join(f"next(n{i}, n{i + 1})" for i in range(70))
    assert len(ground(Task([leap], init=f"at(n0), {init}", goal="at(n70)")).operators) == 10


def test_disjunctions_and_conditional_effects_are_not_multiplied_out():
    flip = Action("flip(?x)", eff="p(?x), q(?x)")
    finish = Action(
        "finish", pre="forall ?x (p(?x) or q(?x))", eff="forall ?x (when (p(?x)) (done(?x)))"
    )
    objects = [f"o{i}" for i in range(40)]
    task = Task([flip, finish], init="", goal="forall ?x (done(?x))", objects=objects)
    (operator,) = (each for each in ground(task).operators if each.name == "finish")
    assert len(operator.disjunctions) == len(operator.conditional) == 40


def test_the_reason_follows_blocked_preconditions_to_their_cause():
    steps = [
        Action("eat(?x)", pre="cooked(?x)", eff="fed"),
        Action("cook(?x)", pre="raw(?x), stove-on", eff="cooked(?x)"),
    ]
    assert reason(steps, "raw(egg)", "fed") == (
        "the goal fed is unreachable: eat(?x) needs cooked(?x); cook(?x) needs stove-on,"
        " which is not true initially and can never become so"
    )
    assert "no action achieves it" in reason(steps, "raw(egg)", "raw(egg), stove-on")


def test_the_reason_ends_at_a_cycle_and_stays_short():
    ring = [Action(f"a{i}", pre=f"p{(i + 1) % 30}", eff=f"p{i}") for i in range(30)]
    text = reason(ring, "", "p0")
    assert text.endswith("a29 needs p0, which is not true initially and can never become so")
    assert text.count("needs") == 5


def test_the_reason_does_not_go_round_a_cycle_twice():
    steps = [
        Action("water", pre="at(garden)", eff="wet"),
        Action("go(?x, ?y)", pre="at(?x)", eff="at(?y), ~at(?x)"),
    ]
    assert reason(steps, "", "wet").count("go(") == 1


def test_the_reason_names_a_type_that_an_object_lacks():
    pour = Action("pour(?x: plant)", eff="wet(?x)")
    objects = {"rose": ("plant",), "fern": ("object",)}
    task = Task([pour], init="", goal="wet(fern)", objects=objects, types={"plant": ("object",)})
    task = evolve(task, predicates={"wet": (Variable("?x"),)})
    with pytest.raises(Unreachable, match="only for type plant, which fern is not"):
        ground(task)


def test_a_task_past_a_limit_is_refused(monkeypatch):
    monkeypatch.setitem(size.LIMITS, "ground actions", 1000)
    wide = Action("wide(?a, ?b, ?c, ?d, ?e, ?f)", eff="done")
    task = Task([wide], init="", goal="done", objects=[f"o{i}" for i in range(100)])
    with pytest.raises(TooLarge, match="more than 1,000 ground actions"):
        ground(task)


def test_grounding_heeds_the_time_limit():
    with pytest.raises(LimitReached):
        ground(blocks(5), Budget(seconds=0))


def test_mutexes_of_blocks():
    grounded = ground(load("sussman-arm"))
    number = {str(fact): n for n, fact in enumerate(grounded.facts)}
    rows = mutexes.find_mutexes(grounded)
    for other, expected in [("on(b, a)", 1), ("clear(b)", 1), ("on(c, b)", 1), ("on(b, c)", 0)]:
        assert rows[number["on(a, b)"]] >> number[other] & 1 == expected


def test_past_its_work_limit_the_analysis_reports_only_opposites(monkeypatch):
    monkeypatch.setattr(mutexes, "MOST_WORK", 0)
    steps = [Action("on", pre="~lit", eff="lit"), Action("off", pre="lit", eff="~lit, done")]
    grounded = ground(Task(steps, init="", goal="done"))
    assert names(grounded.facts) == ["done", "lit", "~lit"]
    assert mutexes.find_mutexes(grounded) == (0, 0b100, 0b010)
