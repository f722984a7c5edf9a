"""Planning with numbers, on small tasks whose answers are plain."""

import pytest
from attrs import evolve

from pop import Action, Draft, Status, Task, deorder, domains, solve, verify
from pop.errors import PopError, UnsupportedError
from pop.model.formulas import Comparison
from pop.plans.parts import Shortfall
from pop.simulator import simulate
from pop.solve import solutions
from pop.visualize import Narrator

ENGINES = pytest.mark.parametrize(
    "how",
    [{"engine": "pocl"}, {"engine": "pocl", "lifted": True}, {"engine": "forward", "first": True}],
    ids=["ground", "lifted", "forward"],
)
BOTH = pytest.mark.parametrize("lifted", [False, True])

DRIVE = Action(
    "drive(?a, ?b)", pre="at(?a), road(?a, ?b), fuel >= 10", eff="~at(?a), at(?b), fuel -= 10"
)
TRIP = Task([DRIVE], "at(a), road(a, b), road(b, c), fuel = 30", "at(c), fuel > 5")
FILL = Action("fill", pre="tap", eff="water := 2")
POUR = Action("pour", pre="water >= 1", eff="wet, water -= 1")
PAINT = Action("paint(?w)", pre="tins >= 1", eff="painted(?w), tins -= 1")
BUY = Action("buy", eff="tins += 1")


@ENGINES
def test_a_counter_needs_no_bound(how):
    task = Task([Action("tick", eff="count += 0.1")], "count = 0", "count = 0.3")
    assert solve(task, **how).plan.calls() == [("tick", ())] * 3


@ENGINES
def test_steps_stay_unordered_while_there_is_enough_in_every_order(how):
    plenty = Task([PAINT, BUY], "tins = 5", "painted(north), painted(south)")
    assert solve(plenty, **how).plan.flex == 1
    plan = solve(evolve(plenty, values={next(iter(plenty.values)): 1}), **how).plan
    assert (len(plan.steps), verify(plan).valid) == (3, True)
    assert plan.flex > 0


@ENGINES
@pytest.mark.parametrize("init", ["tap, water = 0", "tap"])
def test_an_assignment_comes_before_its_reader(how, init):
    plan = solve(Task([FILL, POUR], init, "wet"), **how).plan
    assert (plan.calls(), plan.flex) == ([("fill", ()), ("pour", ())], 0)


@ENGINES
def test_no_step_is_taken_that_validators_reject(how):
    twice = Action("twice", eff="done, n *= 2, n *= 3")
    blind = Action("blind", eff="done, when (m > 0) (n += 1)")
    slow = [Action("measure", pre="ready", eff="m := 0"), Action("prepare", eff="ready")]
    plan = solve(Task([twice, blind, *slow], "n = 1", "done"), **how).plan
    assert [name for name, _ in plan.calls()] == ["prepare", "measure", "blind"]


@ENGINES
def test_the_bundled_task_refuels(how):
    plan = solve(domains.load("logistics-fuel"), **how).plan
    assert verify(plan).valid
    assert "refuel" in [name for name, _ in plan.calls()]


@pytest.mark.parametrize("engine", ["auto", "pocl", "forward"])
def test_a_search_over_endless_values_ends_at_its_limit(engine):
    steps = [Action("up", eff="x += 1, y += 1"), Action("down", eff="x -= 1, y -= 1")]
    task = Task(steps, "x = 0, y = 0", "x >= 1, y <= 0")
    assert solve(task, engine, node_limit=100).status is Status.LIMIT


def test_numbers_that_outgrow_the_limit_on_digits_prove_nothing():
    steps = [Action("square", eff="x *= x"), Action("check", pre="x = 3", eff="done")]
    result = solve(Task(steps, "x = 2", "done"), "forward")
    assert (result.status, "digits" in result.reason) == (Status.LIMIT, True)


def test_flaw_repair_sees_that_no_order_has_enough():
    walls = ", ".join(f"painted(w{number})" for number in range(12))
    result = solve(Task([PAINT], "tins = 11", walls), "pocl", node_limit=100)
    assert result.status is Status.UNSOLVABLE


def test_a_shortfall_has_three_kinds_of_repair():
    task = Task(
        [PAINT, BUY, Action("find", eff="found, tins += 1")],
        "tins = 1",
        "painted(a), painted(b), found",
    )
    draft = Draft.empty(task)
    while not isinstance(draft.flaws[0], Shortfall):
        draft = draft.apply(draft.repairs(draft.flaws[0])[0])
    flaw = draft.flaws[0]
    assert (str(flaw.condition), flaw.worst, flaw.best) == ("tins >= 1", 0, 2)
    assert [repair.text for repair in draft.repairs(flaw)] == [
        "put find before paint(a)",
        "put paint(b) after paint(a)",
        "add the step buy",
        "add the step find",
    ]


@BOTH
def test_a_trace_speaks_of_comparisons_as_the_task_wrote_them(lifted):
    lines = []
    task = Task([Action("tick", eff="count += 2")], "count = 0", "10 <= 2 * count + 3")
    solve(task, "pocl", lifted=lifted, listener=Narrator(lines.append))
    assert isinstance(task.goal, Comparison)
    assert str(task.goal) in "\n".join(lines)


@BOTH
def test_a_given_plan_is_completed(lifted):
    draft = Draft.empty(TRIP, lifted=True)
    begun = draft.apply(draft.repairs(draft.flaws[0])[0]).plan
    assert simulate(TRIP, solve(TRIP, lifted=lifted, start=begun).plan.calls()).valid
    whole = deorder(TRIP, "drive(a, b), drive(b, c)").plan
    assert solve(TRIP, lifted=lifted, start=whole).plan.calls() == whole.calls()


def test_a_forgotten_fact_is_named():
    task = Task([FILL, POUR], "water = 0", "wet")
    chain = "pour needs water >= 1; fill needs tap, which is not true initially"
    assert chain in solve(task).reason
    with pytest.raises(PopError, match=chain):
        Draft.empty(task)


def test_flaw_repair_claims_no_optimum_where_prices_vary():
    steps = [
        Action("shed", pre="load >= 2", eff="load -= 2"),
        Action("climb", eff="top", cost="load"),
    ]
    task = Task(steps, "load = 5", "top")
    assert not solve(task, "pocl").optimal
    with pytest.raises(UnsupportedError, match="depends on the state"):
        solve(task, "pocl", optimal=True)
    best = solve(task, optimal=True)
    assert (best.plan.cost, best.optimal) == (3, True)


def test_a_nonlinear_goal_is_met_among_endless_states():
    steps = [Action("east", eff="x += 1"), Action("north", eff="y += 1")]
    plan = solve(Task(steps, "x = 1, y = 1", "x * x + y * y = 169"), "forward", first=True).plan
    assert len(plan.steps) == 15


def test_steps_that_pay_are_added_to_a_plan_that_does_not_need_them():
    go = Action("go(?a, ?b)", pre="at(?a), fuel >= 1", eff="~at(?a), at(?b), fuel -= 1")
    pick = Action("pick(?a)", pre="at(?a), ripe(?a)", eff="~ripe(?a), fruit += crop(?a)")
    trees = ", ".join(f"ripe(t{n}), crop(t{n}) = {n}" for n in range(1, 13))
    task = Task(
        [go, pick], f"at(home), fuel = 6, fruit = 0, {trees}", "at(home)", metric="maximize fruit"
    )
    found = (each.plan.cost for each in solutions(task, "forward"))
    assert 12 + 11 + 10 + 9 + 8 in found


def test_no_plan_is_best_where_a_cycle_pays():
    task = Task([Action("earn", eff="rich, cash += 2")], "cash = 0", "rich", metric="maximize cash")
    assert not solve(task, optimal=True, node_limit=50).optimal


def test_flaw_repair_takes_many_goals_one_at_a_time():
    moves = [Action("east", eff="x += 1"), Action("west", eff="x -= 1")]
    visit = Action("visit(?p)", pre="x = place(?p)", eff="seen(?p)")
    places = {f"p{n}": n * 7 % 31 - 15 for n in range(12)}
    init = ["x = 0", *(f"place({name}) = {x}" for name, x in places.items())]
    result = solve(
        Task([*moves, visit], init, [f"seen({name})" for name in places]), "pocl", first=True
    )
    assert (result.strategy, verify(result.plan).valid) == ("agenda", True)


def test_a_harmer_that_must_follow_a_helper_makes_no_shortfall():
    task = Task([PAINT, BUY], "tins = 1", "painted(a), painted(b)")
    draft = Draft.empty(task).mend("painted(a)").mend("painted(b)")
    draft = draft.apply(draft.repairs(draft.flaws[0])[0])
    assert (len(draft.plan.steps), list(draft.flaws), verify(draft.plan).valid) == (3, [], True)


@pytest.mark.parametrize("condition", ["weight > 1 or light", "exists ?x (size(?x) > 1)"])
def test_a_comparison_without_a_value_leaves_the_other_ways_open(condition):
    actions = [Action("weigh", "scales", "weight := 0"), Action("send", condition, "sent")]
    task = Task(actions, "light, size(b) = 2", "sent", objects="a, b")
    assert solve(task).plan.calls() == [("send", ())]
