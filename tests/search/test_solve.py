import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from attrs import evolve

from pop import Action, Interrupted, Ordering, PartialPlan, PopError, Step, Task, domains, solve
from pop.search.events import StopListening
from pop.search.options import PLAIN
from pop.search.result import Status

SUSSMAN = domains.load("sussman")

# Two coins are turned at a time, so three heads are out of reach; no pair of facts shows it.
TURNS = [
    Action("up(?a, ?b)", pre="~heads(?a), ~heads(?b), ?a != ?b", eff="heads(?a), heads(?b)"),
    Action("swap(?a, ?b)", pre="heads(?a), ~heads(?b)", eff="~heads(?a), heads(?b)"),
]
PARITY = Task(TURNS, init="", goal="heads(x), heads(y), heads(z)")


@pytest.mark.parametrize(
    ("limit", "reason"),
    [({"node_limit": 50}, "50 nodes"), ({"time_limit": 0.05}, "time limit")],
)
def test_flaw_repair_ends_at_a_limit_where_plan_space_is_infinite(limit, reason):
    result = solve(PARITY, "pocl", **limit)
    assert (result.status, result.plan) == (Status.LIMIT, None)
    assert reason in result.reason


def test_the_default_finishes_that_proof_over_states():
    result = solve(PARITY)
    assert (result.status, result.engine) == (Status.UNSOLVABLE, "forward")


def test_a_proof_names_the_goals_that_exclude_each_other():
    on, off = Action("on", eff="lit, ~dark"), Action("off", eff="dark, ~lit")
    result = solve(Task([on, off], init="dark", goal="lit, dark"), "pocl")
    assert result.status is Status.UNSOLVABLE
    assert all(word in result.reason for word in ("lit", "dark", "exclude"))


def test_a_complete_search_that_runs_out_is_a_proof():
    buy = Action("buy(?x)", pre="coin", eff="have(?x), ~coin")
    result = solve(Task([buy], init="coin", goal="have(tea), have(cake)"), inference=PLAIN)
    assert result.status is Status.UNSOLVABLE
    assert "empty plan" in result.reason


def test_a_given_plan_that_cannot_be_completed_proves_nothing():
    buy = Action("buy(?x)", pre="coin", eff="have(?x), ~coin")
    task = Task([buy], init="coin", goal="have(tea)")
    plan = solve(task).plan
    wasteful = evolve(plan, steps=(*plan.steps, evolve(plan.steps[0], id=9)))
    assert solve(task, start=wasteful).status is Status.GAVE_UP


@pytest.mark.parametrize("lifted", [False, True])
def test_a_given_plan_keeps_the_orderings_of_its_author(lifted):
    task = domains.load("socks-and-shoes")
    socks = Step(2, "left-sock"), Step(3, "right-sock")
    plan = solve(task, start=PartialPlan(task, socks, (Ordering(3, 2),)), lifted=lifted).plan
    assert len(plan.steps) == 4
    assert plan.precedes("right-sock", "left-sock")


@pytest.mark.parametrize(
    ("engine", "options", "message"),
    [
        ("pocll", {}, "did you mean 'pocl'"),
        ("auto", {"optimall": True}, "did you mean 'optimal'"),
        ("forward", {"flaws": "LCFR"}, "not for engine forward"),
        ("auto", {"heuristic": "hff"}, "it is for progression"),
    ],
)
def test_no_option_is_ignored(engine, options, message):
    with pytest.raises(PopError, match=message):
        solve(SUSSMAN, engine, **options)


def test_a_listener_may_stop_listening():
    heard = []

    def listener(event):
        heard.append(event)
        if len(heard) == 3:
            raise StopListening

    assert solve(SUSSMAN, listener=listener).plan == solve(SUSSMAN).plan
    assert len(heard) == 3


def test_an_interruption_keeps_the_statistics():
    def impatient(plan):
        if plan.step_count == 2:
            raise KeyboardInterrupt
        return plan.flaws[0]

    with pytest.raises(Interrupted) as caught:
        solve(SUSSMAN, flaws=impatient)
    assert caught.value.result.statistics.visited > 1


def test_solves_in_threads_do_not_affect_each_other():
    jobs = [(domains.blocks(5, seed), engine) for seed in (1, 2) for engine in ("pocl", "forward")]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda job: solve(*job), jobs))
    assert together == [solve(*job) for job in jobs]


def test_the_answer_does_not_depend_on_the_hash_seed():
    program = (
        "from pop import domains, solve\n"
        "for options in {'engine': 'pocl'}, {'engine': 'forward'}, {'lifted': True}:\n"
        "    print(solve(domains.logistics(3, 1), **options).plan.to_json())"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in ("1", "2")
    }
    assert len(outputs) == 1


def test_a_given_plan_with_variables_is_refined_by_lifted_search():
    burn = Action("burn(?x)", eff="warm, ~whole(?x)")
    task = Task([burn], init="whole(chair), whole(log)", goal="warm, whole(chair)")
    begun = PartialPlan(task, (Step(2, "burn", ("?x#2",)),))
    assert ("burn", ("log",)) in solve(task, start=begun).plan.calls()


def test_a_repeated_action_is_numbered_in_the_order_of_the_listing():
    plan = solve(domains.load("dinner-clean-hands")).plan
    names = [plan.name(step) for step in plan.linearize()]
    (second,) = (name for name in names if name.endswith(" #2"))
    assert names.index(second.removesuffix(" #2")) < names.index(second)


def test_lifted_search_is_not_advised_for_a_large_task_that_it_would_refuse(monkeypatch):
    from pop.grounding.size import LIMITS

    monkeypatch.setitem(LIMITS, "ground actions", 0)
    with pytest.raises(PopError, match=r"too large to ground: it has more than 0 ground actions$"):
        solve(domains.load("blackout"))
