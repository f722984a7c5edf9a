"""Planning with counters, and the limits on their values."""

from random import Random

import pytest

from pop import Action, Draft, Task, deorder, domains, solve
from pop.counters import encode, exploration
from pop.errors import UnsupportedError
from pop.flexibility import verify
from pop.search.events import Visited
from pop.simulator import simulate
from tests.support import least_cost, random_task

ENGINES = {
    "ground": {"engine": "pocl"},
    "lifted": {"engine": "pocl", "lifted": True},
    "forward": {"engine": "forward"},
}
DRIVE = Action(
    "drive(?a, ?b)", pre="at(?a), road(?a, ?b), fuel >= 10", eff="~at(?a), at(?b), fuel -= 10"
)
TRIP = Task([DRIVE], "at(a), road(a, b), road(b, c), fuel = 30", "at(c), fuel > 5")


def values_of(task):
    return set(encode(task).task.objects) - set(task.objects)


@pytest.mark.parametrize("engine", ENGINES)
def test_every_engine_agrees_with_brute_force(engine):
    for seed in range(10):
        task = random_task(Random(seed), "counters")
        cost = least_cost(task)
        limit = 50 if cost is None else 20_000
        result = solve(task, optimal=True, node_limit=limit, **ENGINES[engine])
        if cost is None:
            assert result.plan is None
        else:
            assert result.plan.cost == cost
            assert verify(result.plan)
            assert not result.plan.threats


@pytest.mark.parametrize("engine", ENGINES)
def test_plans_pass_the_validator_of_unified_planning(engine):
    pytest.importorskip("unified_planning")
    from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus
    from unified_planning.io import PDDLReader

    task = domains.load("logistics-fuel")
    reader = PDDLReader()
    problem = reader.parse_problem_string(*domains.source("logistics-fuel"))
    lines = [
        f"({' '.join((name, *args))})" for name, args in solve(task, **ENGINES[engine]).plan.calls()
    ]

    def status(lines):
        plan = reader.parse_plan_string(problem, "\n".join(lines))
        return SequentialPlanValidator().validate(problem, plan).status

    assert status(lines) is ValidationResultStatus.VALID
    assert (
        status([each for each in lines if "refuel" not in each]) is ValidationResultStatus.INVALID
    )


@pytest.mark.parametrize("engine", ENGINES)
def test_links_carry_values_and_steps_hide_them(engine):
    plan = solve(TRIP, **ENGINES[engine]).plan
    assert plan.task is TRIP
    assert plan.calls() == [("drive", ("a", "b")), ("drive", ("b", "c"))]
    carried = {str(link.literal) for link in plan.links if link.literal.atom.counter}
    assert carried == {"fuel = 30", "fuel = 20", "fuel = 10"}
    assert not plan.bindings.domains


@pytest.mark.parametrize("lifted", [False, True])
def test_traces_speak_of_the_task_with_counters(lifted):
    events = []
    solve(TRIP, "pocl", lifted=lifted, listener=events.append)
    visits = [event for event in events if isinstance(event, Visited)]
    texts = [repair.text for visit in visits for repair in visit.choices]
    assert any(
        text.startswith(("add the step drive(b, c)", "add the step drive(?a#2, c)"))
        for text in texts
    )
    assert not any("table" in repr(visit) or "-value" in repr(visit) for visit in visits)


@pytest.mark.parametrize("lifted", [False, True])
def test_a_plan_with_counters_can_be_refined(lifted):
    plan = solve(TRIP).plan
    assert solve(TRIP, lifted=lifted, start=plan).plan.calls() == plan.calls()


def test_a_given_plan_need_not_say_which_values_its_steps_read():
    read, lower = Action("read", pre="n >= 0", eff="p"), Action("lower", pre="n > 0", eff="n -= 1")
    task = Task([read, lower], "n = 1", "p")
    assert solve(task, start=deorder(task, "read").plan).plan.calls() == [("read", ())]


def test_a_deordering_that_keeps_the_values_claims_no_optimum():
    use = Action("use(?x)", pre="fuel >= 1", eff="fuel -= 1, done(?x)")
    task = Task([use], "fuel = 5", "done(a), done(b)")
    assert not deorder(task, "use(a), use(b)", "minimum").optimal


@pytest.mark.parametrize("lifted", [False, True])
def test_a_lifted_draft_with_counters_can_be_completed(lifted):
    draft = Draft.empty(TRIP, lifted=True)
    plan = draft.apply(draft.repairs(draft.flaws[0])[0]).plan
    assert simulate(TRIP, solve(TRIP, lifted=lifted, start=plan).plan.calls()).valid


def test_a_guard_bounds_the_range():
    assert values_of(TRIP) == {"0", "10", "20", "30"}


def test_actions_that_use_up_a_fact_bound_the_range():
    collect = Action("collect(?x)", pre="coin(?x)", eff="~coin(?x), score += 1")
    coins = ", ".join(f"coin(c{number})" for number in range(40))
    assert values_of(Task([collect], f"{coins}, score = 0", "score >= 3")) == set(
        map(str, range(41))
    )


LOAD = Action("load(?p)", pre="out(?p)", eff="~out(?p), in(?p), weight += size(?p)")
UNLOAD = Action("unload(?p)", pre="in(?p)", eff="out(?p), ~in(?p), weight -= size(?p)")
PARCELS = "in(a), out(b), out(c), size(a) = 1, size(b) = 2, size(c) = 4, weight = 10"


def test_updates_that_take_each_other_back_bound_the_range(monkeypatch):
    monkeypatch.setattr(exploration, "MAX_WORK", 0)
    assert values_of(Task([LOAD, UNLOAD], PARCELS, "weight = 16")) >= set(map(str, range(9, 17)))


def test_an_atom_that_comes_for_free_voids_that_bound(monkeypatch):
    monkeypatch.setattr(exploration, "MAX_WORK", 0)
    with pytest.raises(UnsupportedError, match="'weight'"):
        encode(Task([LOAD, UNLOAD, Action("conjure(?p)", eff="in(?p)")], PARCELS, "weight = 0"))


def test_exploration_finds_a_range_that_another_counter_bounds():
    pour = Action("pour", pre="jug >= 1", eff="jug -= 1, cup += 1")
    task = Task([pour], "jug = 3, cup = 0", "cup = 4")
    assert values_of(task) == {"0", "1", "2", "3"}
    assert solve(task).status == "unsolvable"


def test_a_counter_that_nothing_reads_has_no_limit():
    flip = Action("flip(?x)", eff="on(?x), clicks += 1")
    plan = solve(Task([flip], "clicks = 0", "on(a), on(b)")).plan
    assert plan.count_linearizations() == 2


@pytest.mark.parametrize(
    ("effect", "words"), [("count += 1", "5,000 values"), ("count *= count", "60 digits")]
)
def test_an_unbounded_counter_is_refused_by_name(effect, words, monkeypatch):
    monkeypatch.setattr(exploration, "MAX_WORK", 100)
    with pytest.raises(UnsupportedError, match=f"'count'.*{words}"):
        solve(Task([Action("tick", eff=effect)], "count = 2", "count < 0"))


def test_too_many_updates_of_one_counter_are_refused_by_name():
    weigh = Action("weigh", pre="ready", eff="~ready, forall ?x (when (on(?x)) (total += 1))")
    init = ", ".join(f"on(o{number})" for number in range(30))
    with pytest.raises(UnsupportedError, match=r"'total'.*'weigh'"):
        encode(
            Task(
                [weigh, Action("drop(?x)", eff="~on(?x)")], f"{init}, ready, total = 0", "total = 3"
            )
        )
