"""The agenda and improvement by retraction, against brute force and against their own promises."""

import gc
from itertools import islice, pairwise
from random import Random

import pytest

from pop import Action, PopError, Task, deorder, domains, solutions, solve
from pop.flexibility import verify
from pop.plans import link_faults
from pop.plans.parts import Reason, RepairKind
from pop.pocl.agenda import improvement
from pop.pocl.ground.estimates import Estimates
from pop.pocl.portfolio import base
from pop.pocl.portfolio.ground import GroundPortfolio
from pop.pocl.portfolio.lifted import LiftedPortfolio
from pop.pocl.temporal import engine as timed
from pop.search.best import Candidate
from pop.search.events import Generated, Solved
from pop.search.run import Run, finish, within
from pop.simulator import simulate
from tests.numeric.random_numbers import best_value, numeric_tasks
from tests.support import least_cost, random_task

both_spaces = pytest.mark.parametrize("lifted", [False, True], ids=["ground", "lifted"])


@pytest.fixture(autouse=True)
def _agenda_alone(monkeypatch):
    for portfolio in GroundPortfolio, LiftedPortfolio:
        monkeypatch.setattr(portfolio, "distance", lambda _: None)
        monkeypatch.setattr(portfolio, "head_start", 0)
    monkeypatch.setattr(base, "_SHARE_OF_AGENDA", 50)
    monkeypatch.setattr(base, "_PATIENCE_PER_STEP", 3000)


def derivation(events):
    """The events on the way from a root to the last solution."""
    made = {event.node: event for event in events if isinstance(event, Generated)}
    way = [made[[event for event in events if isinstance(event, Solved)][-1].node]]
    while way[-1].parent is not None:
        way.append(made[way[-1].parent])
    return way[::-1]


@both_spaces
@pytest.mark.parametrize("kind", ["strips", "costs", "adl"])
def test_every_plan_in_the_stream_works_in_every_order(kind, lifted):
    by_agenda = 0
    for seed in range(12 if lifted else 25):
        task = random_task(Random(seed), kind)
        if (best := least_cost(task)) is None:
            continue
        objective = ("cost", "flex", "makespan")[seed % 3]
        results = list(solutions(task, "pocl", lifted=lifted, objective=objective))
        by_agenda += results[0].strategy == "agenda"
        for result in results:
            assert result.plan.cost >= best
            assert not link_faults(result.plan)
            for order in islice(result.plan.linearizations(), 30):
                assert simulate(task, order).valid
    assert by_agenda >= 4


@pytest.mark.parametrize("costs", [None, "state", "metric"])
def test_plans_with_numbers_work_in_every_order(costs, monkeypatch):
    monkeypatch.setattr(improvement, "_MOST_EARNING", 20_000)
    by_agenda = 0
    for task in islice(numeric_tasks(True, costs), 6):
        if (best := best_value(task)) is None:
            continue
        results = list(solutions(task, "pocl", node_limit=400, listener=lambda _: None))
        by_agenda += results[0].strategy == "agenda"
        for plan in (result.plan for result in results if result.plan):
            assert plan.cost <= best if task.metric.maximize else plan.cost >= best
            assert verify(plan).valid
    assert by_agenda


@both_spaces
def test_a_trace_is_one_derivation_from_the_empty_plan(lifted):
    task, events = domains.logistics(3, 2), []
    result = solve(task, "pocl", lifted=lifted, listener=events.append)
    way = derivation(events)
    assert (way[0].plan.steps, way[0].plan.links) == ((), ())
    assert set(way[-1].plan.steps) == set(result.plan.steps)
    assert any(event.note.startswith("take up the goal") for event in way)
    for parent, child in pairwise(way):
        assert child.plan.task.init == task.init
        old = {step.id: step.action for step in parent.plan.steps}
        new = [step for step in child.plan.steps if step.id not in old]
        assert all(old.get(step.id, step.action) == step.action for step in child.plan.steps)
        assert len(new) == (child.repair is not None and child.repair.kind is RepairKind.NEW_STEP)
        assert all(each.reason is not Reason.GIVEN for each in child.plan.orderings)
    assert result.plan == solve(task, "pocl", lifted=lifted).plan


DELIVERY = Task(
    [
        Action("drive(?t, ?a, ?b)", pre="at(?t, ?a), road(?a, ?b)", eff="~at(?t, ?a), at(?t, ?b)"),
        Action("load(?p, ?t, ?a)", pre="at(?t, ?a), lies(?p, ?a)", eff="~lies(?p, ?a), in(?p, ?t)"),
        Action("drop(?p, ?t, ?a)", pre="at(?t, ?a), in(?p, ?t)", eff="~in(?p, ?t), lies(?p, ?a)"),
    ],
    "at(van, x), at(bus, x), lies(p, x), lies(q, x), road(x, y), road(y, x)",
    "lies(p, y), lies(q, y)",
)
TWO_TRIPS = [
    *("load(p, van, x)", "drive(van, x, y)", "drop(p, van, y)", "drive(van, y, x)"),
    *("load(q, van, x)", "drive(van, x, y)", "drop(q, van, y)"),
]


@both_spaces
def test_retraction_puts_steps_among_the_earlier_ones(lifted):
    result = solve(DELIVERY, "pocl", lifted=lifted, improve=TWO_TRIPS)
    assert (result.plan.cost, result.strategy) == (5, "retraction")


def test_retraction_takes_up_the_plan_of_another_engine():
    run = Run(DELIVERY)
    run.best.offer(Candidate.of(deorder(DELIVERY, TWO_TRIPS).plan, "forward"))
    finish(within(GroundPortfolio(run).improvements(), 100_000))
    assert (run.best.leader.plan.cost, run.best.leader.engine) == (5, "pocl")


def test_flex_is_bought_with_a_second_vehicle():
    plan = solve(DELIVERY, "pocl", improve=TWO_TRIPS, objective="flex").plan
    assert (len(plan.steps), plan.flex) == (6, pytest.approx(0.6))


def test_improving_without_end_stops_at_a_proof():
    result = solve(DELIVERY, "pocl", anytime=True, node_limit=10_000)
    assert (result.optimal, result.plan.cost) == (True, 5)
    assert solve(DELIVERY, "pocl", max_cost=4, node_limit=10_000).status == "unsolvable"


@both_spaces
def test_a_goal_that_was_missed_is_taken_up_first(lifted):
    """Any key opens a plain door, and the greedy choice uses up the one that the safe needs."""
    doors = [f"d{n}" for n in range(4)]
    task = Task(
        [
            Action("open(?d, ?k)", pre="fits(?k, ?d), near(?d), new(?k)", eff="~new(?k), open(?d)"),
            Action("walk(?d)", pre="far(?d)", eff="near(?d)"),
        ],
        [
            *(f"new(k{n})" for n in range(5)),
            *(f"near({door})" for door in doors),
            *(f"fits(k{n}, {door})" for n in range(5) for door in doors),
            *("far(safe)", "fits(k0, safe)"),
        ],
        ", ".join(f"open({door})" for door in (*doors, "safe")),
    )
    result = solve(task, "pocl", lifted=lifted, first=True, node_limit=2000)
    assert (result.strategy, len(result.plan.steps)) == ("agenda", 6)
    assert verify(result.plan)


@both_spaces
def test_the_first_plan_puts_a_later_goals_steps_among_the_earlier_ones(lifted):
    """The road is one-way, so `q` must be loaded before the drive that `p` has called for."""
    task = Task(
        [*DELIVERY.actions, Action("pack(?p)", pre="loose(?p)", eff="lies(?p, x)")],
        "at(van, x), lies(p, x), loose(q), road(x, y)",
        DELIVERY.goal,
    )
    events = []
    result = solve(task, "pocl", lifted=lifted, first=True, listener=events.append)
    notes = [event.note for event in derivation(events)]
    assert any("among the earlier steps" in note for note in notes)
    assert not any(note.startswith("retract") for note in notes)
    assert (len(result.plan.steps), verify(result.plan).valid) == (6, True)


@both_spaces
def test_retraction_takes_more_steps_if_they_cost_less(lifted):
    hops = [Action(f"hop{n}", pre=f"at{n}", eff=f"~at{n}, at{n + 1}") for n in range(6)]
    task = Task([*hops, Action("fly", pre="at0", eff="~at0, at6", cost=50)], "at0", "at6")
    assert solve(task, "pocl", lifted=lifted, improve=["fly"]).plan.cost == 6


def test_retraction_adds_steps_that_pay():
    sell = Action("sell", pre="stock >= 1", eff="stock -= 1, cash += 3")
    task = Task([sell], "stock = 5, cash = 0", "cash >= 0", metric="maximize cash")
    assert solve(task, "pocl").plan.cost == 15


def test_a_disjunctive_goal_waits_for_the_last_round():
    task = Task(DELIVERY.actions, DELIVERY.init, "lies(p, y), (in(q, van) | in(q, bus))")
    result = solve(task, "pocl", first=True)
    assert (result.strategy, verify(result.plan).valid) == ("agenda", True)


@pytest.mark.parametrize("name", ["kitchen", "robots"])
def test_the_agenda_runs_on_squeezed_actions(name, monkeypatch):
    monkeypatch.setattr(timed, "SMALL_TASK", 0)
    monkeypatch.setattr(timed, "lead", lambda _: 10**6)
    result = solve(domains.load(name), "pocl")
    assert result.strategy.endswith("on squeezed actions")
    assert verify(result.plan).valid


@pytest.mark.parametrize("option", [{"agenda": False}, {"flaws": "LCFR"}])
def test_an_objective_needs_the_agenda(option):
    with pytest.raises(PopError, match="'objective' needs the agenda"):
        solve(DELIVERY, "pocl", objective="flex", **option)


def test_without_the_agenda_only_complete_searches_run():
    events = []
    solve(domains.logistics(3, 2), "pocl", agenda=False, listener=events.append)
    assert all(event.repair for event in derivation(events)[1:])


def test_rounds_leave_no_cycle_that_holds_their_tables():
    gc.collect()
    gc.disable()  # as the command does
    try:
        assert solve(domains.blocks(10), "pocl").plan
        assert sum(isinstance(each, Estimates) for each in gc.get_objects()) <= 2
    finally:
        gc.enable()
