from fractions import Fraction
from itertools import repeat

import pytest

from pop import Action, DurativeAction, Status, Task, solve
from pop.errors import UnsupportedError
from pop.flexibility.timed import deorder_timed, verify_timed
from pop.forward.temporal.annealing import Annealing
from pop.forward.temporal.engine import timed_forward
from pop.forward.temporal.search import TimedSearch
from pop.limits import Budget
from pop.model import TimedCall
from pop.search.run import Run, finish
from pop.simulator import simulate
from pop.temporal.compilation import Compilation

ENGINES = ("auto", "pocl", "forward")


def hold(name, duration, fact, **more):
    """An action that can run once, and keeps a fact true while it does."""
    start, end = f"~fresh-{name}, {fact}", f"~{fact}, {name}-over"
    return DurativeAction(name, duration, f"fresh-{name}", end, eff_start=start, **more)


def job(name, duration, **more):
    """An action that takes the one pair of hands."""
    return DurativeAction(
        name, duration, "hands", f"hands, {name}-done", eff_start="~hands", **more
    )


# Each with its least makespan, less the separations.
TASKS = {
    "two jobs need two candles": (
        Task(
            [
                hold("red", 5, "red-light"),
                hold("white", 5, "white-light"),
                job("tap", 4, during="red-light"),
                job("drain", 4, during="white-light"),
            ],
            "fresh-red, fresh-white, hands",
            "tap-done, drain-done",
        ),
        8,
    ),
    "a step fits exactly inside another": (
        Task(
            [hold("fire", 5, "hot"), job("bake", 5, during="hot")], "fresh-fire, hands", "bake-done"
        ),
        5,
    ),
    "a step stretches": (
        Task(
            [hold("door", (2, 10), "open"), job("carry", Fraction(20, 3), during="open")],
            "fresh-door, hands",
            "carry-done",
        ),
        7,
    ),
    "an end waits for what its start allows": (
        Task(
            [
                DurativeAction("boil", 6, "raw", "done", eff_start="~raw, pot", pre_end="sieve"),
                DurativeAction("clear", 7, eff="sink"),
                DurativeAction("place", 2, "pot, sink", "sieve"),
            ],
            "raw",
            "done",
        ),
        9,
    ),
    "the first window is too short": (
        Task(
            [job("buy", 4, during="open")],
            "hands",
            "buy-done",
            timed_literals={3: "open", 5: "~open", 8: "open", 13: "~open"},
        ),
        12,
    ),
    "deadlines order the jobs": (
        Task(
            [job("a", 3, pre_end="late"), job("b", 3, pre_end="soon"), job("c", 3)],
            "hands, soon, late",
            "a-done, b-done, c-done",
            timed_literals={4: "~soon", 7: "~late"},
        ),
        9,
    ),
    "a timed literal undoes a goal": (
        Task([job("sweep", 2)], "hands", "sweep-done", timed_literals={5: "~sweep-done"}),
        5,
    ),
    "steps share an amount": (
        Task(
            [
                DurativeAction(
                    "cook(?x)", 4, "free >= 1", "free += 1, done(?x)", eff_start="free -= 1"
                )
            ],
            "free = 2",
            "done(a), done(b), done(c)",
        ),
        8,
    ),
    "a duration depends on the state": (
        Task(
            [
                DurativeAction(
                    "charge", "(10 - level) / 2", "level < 10", "level += 2 * ?duration"
                ),
                DurativeAction("drive", 1, "level >= 9", "there", eff_start="level -= 9"),
            ],
            "level = 4",
            "there",
        ),
        4,
    ),
    "the start's effects are quantified": (
        Task(
            [
                DurativeAction(
                    "pick(?x)",
                    2,
                    eff_start="forall ?y (~lit(?y)), lit(?x)",
                    pre_end="lit(?x)",
                    eff="seen(?x)",
                ),
                Action("note(?x)", "seen(?x)", "noted(?x)"),
            ],
            "",
            "noted(a), noted(b)",
        ),
        4,
    ),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", TASKS)
def test_plans_are_short_and_allow_only_valid_schedules(name, engine):
    task, makespan = TASKS[name]
    plan = solve(task, engine, node_limit=300).plan
    assert round(plan.network.makespan) == makespan
    assert verify_timed(plan) is None


OVEN = Task(
    [
        hold("fire", 8, "hot"),
        DurativeAction("bake", 5, during="hot", eff="loaf"),
        DurativeAction("pack(?bag)", 1, "loaf", "packed(?bag)", eff_start="~loaf"),
    ],
    "fresh-fire",
    "packed(a), packed(b)",
)


@pytest.mark.parametrize("engine", ENGINES)
def test_an_action_may_overlap_itself(engine):
    assert solve(OVEN, engine).plan.cost == 8


@pytest.mark.parametrize("engine", ["auto", "pocl"])
def test_a_deadline_that_cannot_be_met_is_proved_so(engine):
    parcel = DurativeAction(
        "take(?p)",
        4,
        "free, due(?p)",
        "free, sent(?p)",
        eff_start="~free, ~due(?p)",
        pre_end="open",
    )
    task = Task(
        [parcel], "free, open, due(a), due(b)", "sent(a), sent(b)", timed_literals={7: "~open"}
    )
    assert solve(task, engine).status is Status.UNSOLVABLE


def test_goals_that_no_order_reaches_are_proved_so():
    go = DurativeAction("go(?a, ?b)", 1, "at(?a)", "at(?b)", eff_start="~at(?a)")
    assert solve(Task([go], "at(x)", "at(x), at(y)")).status is Status.UNSOLVABLE


@pytest.mark.parametrize("engine", ENGINES)
def test_steps_that_must_start_together_are_not_said_to_have_no_plan(engine):
    left = DurativeAction("left", 1, during="r", eff_start="l", eff="up")
    right = DurativeAction("right", 1, during="l", eff_start="r")
    task = Task([left, right], "", "up")
    assert (
        deorder_timed(task, [TimedCall(0, "left", (), 1), TimedCall(0, "right", (), 1)]).cost == 1
    )
    assert solve(task, engine).status is Status.GAVE_UP
    with pytest.raises(UnsupportedError, match="start at one instant"):
        solve(task, optimal=True)


def fleet(fuel, parcels=4):
    """Two vans on a ring of places, with one pump."""
    drive = DurativeAction(
        "drive(?v, ?a, ?b)",
        3,
        "at(?v, ?a), road(?a, ?b), fuel(?v) >= 1",
        "at(?v, ?b)",
        eff_start="~at(?v, ?a), fuel(?v) -= 1",
    )
    serve = DurativeAction("serve(?v, ?a)", 2, during="at(?v, ?a)", eff="served(?a)")
    fill = DurativeAction("fill(?v)", 1, during="at(?v, p0)", eff=f"fuel(?v) := {fuel}")
    ring = [(f"p{n}", f"p{(n + 1) % (parcels + 1)}") for n in range(parcels + 1)]
    init = [f"road({a}, {b}), road({b}, {a})" for a, b in ring]
    init += [f"at({van}, p0), fuel({van}) = 0" for van in ("u", "v")]
    return Task([drive, serve, fill], init, [f"served({a})" for a, _ in ring[1:]])


def test_improvement_shares_the_work():
    assert round(solve(fleet(4), "forward", node_limit=3000).plan.cost) == 11


def test_a_given_timed_plan_is_improved():
    task, _ = TASKS["the first window is too short"]
    result = solve(task, improve=[TimedCall(9, "buy", (), 4)])
    assert result.plan.cost == 12


def test_the_metric_may_prefer_a_slower_plan():
    ways = [DurativeAction("fly", 1, eff="there", cost=9), DurativeAction("walk", 5, eff="there")]
    task = Task(ways, "", "there", metric="minimize total-time + total-cost")
    assert [solve(task, engine).plan.cost for engine in ENGINES] == [6, 6, 6]
    assert solve(task, objective="makespan").plan.network.makespan == 1
    with pytest.raises(UnsupportedError, match="flex"):
        solve(task, objective="flex")


def test_an_unreachable_goal_is_explained_in_the_task_s_own_names():
    task = Task([job("paint", 2, during="dry"), hold("heat", 3, "dry")], "hands", "paint-done")
    assert solve(task).reason == (
        "the goal paint-done is unreachable: the start of paint needs dry; the start of heat needs "
        "fresh-heat, which is not true initially and can never become so"
    )


@pytest.mark.parametrize("task", [fleet(4), TASKS["deadlines order the jobs"][0]])
def test_a_plan_can_be_built_goal_by_goal(task):
    run = Run(task, budget=Budget(nodes=2000))
    finish(Annealing(timed_forward(run, Compilation(task, ())).space).construct())
    assert verify_timed(run.best.leader.plan) is None


def test_a_late_plan_is_mended(monkeypatch):
    monkeypatch.setattr(TimedSearch, "search", lambda *_: repeat(100_000))
    task, _ = TASKS["deadlines order the jobs"]
    assert round(solve(task, "forward", node_limit=2000).plan.cost) == 9


def test_times_are_exact_up_to_the_limit():
    epoch = 1_800_000_000
    task = Task(
        [job("buy", Fraction(1, 3), pre_end="open")],
        "hands",
        "buy-done",
        timed_literals={epoch: "open"},
    )
    assert solve(task).plan.cost == epoch + Fraction("0.001")
    assert solve(Task([job("nap", (1, 10**400))], "hands", "nap-done")).plan.cost == 1
    with pytest.raises(UnsupportedError, match="limit on time"):
        solve(Task([job("age", 10**400)], "hands", "age-done"))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_step_whose_cost_has_no_value_is_not_taken(engine):
    go = DurativeAction("go(?way)", "length(?way)", eff="there", cost="toll(?way)")
    task = Task(
        [go], "length(a) = 1, length(b) = 2, toll(b) = 1", "there", metric="minimize total-cost"
    )
    assert solve(task, engine).plan.cost == 1


@pytest.mark.parametrize("times", [(Fraction(1, 3), Fraction("0.3333333")), (1 + 2e-7, 1 + 1e-7)])
@pytest.mark.parametrize("order", [1, -1])
def test_the_optimum_is_exact_below_the_printed_decimals(times, order):
    ways = [DurativeAction(f"way{n}", time, eff="there") for n, time in enumerate(times)]
    for options in ({}, {"optimal": True}):
        result = solve(Task(ways[::order], "", "there"), **options)
        assert (result.plan.calls(), result.optimal) == ([("way1", ())], True)


def test_separations_survive_in_a_very_long_plan():
    task = Task([job("era", 10**10)], "hands", "era-done")
    scheduler = timed_forward(Run(task), Compilation(task, ())).space.scheduler
    end = scheduler.table.ticks.time(scheduler.schedule([0] * 3000).makespan)
    assert end == 3000 * 10**10 + Fraction("2.999")


def shop(closing, *jobs, goal=()):
    actions = [job(name, 4, during="open") for name in jobs]
    goal = [*goal, *(f"{name}-done" for name in jobs)]
    late = DurativeAction("pay", 1, pre=f"{jobs[0]}-done, open", eff="paid")
    return Task([*actions, late], "hands, open", goal, timed_literals={closing: "~open"})


@pytest.mark.parametrize("engine", ["auto", "pocl"])
def test_a_deadline_that_no_step_can_meet_is_named(engine):
    results = solve(shop(3, "buy"), engine), solve(shop(4, "buy", goal=["paid"]), engine)
    assert {result.status for result in results} == {Status.UNSOLVABLE}
    assert "in time: buy needs open, which never holds for long enough" in results[0].reason
    assert "pay needs open, so it must start by 3.999, but at the earliest it starts at 4" in (
        results[1].reason
    )


@pytest.mark.parametrize("engine", ["auto", "forward"])
def test_a_deadline_that_the_steps_miss_together_is_named(engine):
    result = solve(shop(7, "buy", "sell"), engine, node_limit=3000)
    assert result.plan is None
    assert "must start by 3, but in the nearest plan found it starts at 4.001" in result.reason


@pytest.mark.parametrize("engine", ["auto", "forward"])
def test_steps_may_change_what_a_running_step_compares(engine):
    draw = DurativeAction("draw", 1, "lit", "drawn += 1", eff_start="water -= 3", during="lit")
    pump = DurativeAction("pump", 1, "lit", "water += 2", during="lit")
    boiler = hold("boil", 9, "lit", during="water > 0, water < 6")
    task = Task([boiler, draw, pump], "fresh-boil, water = 4, drawn = 0", "drawn >= 3")
    plan = solve(task, engine, first=True, node_limit=5000).plan
    assert verify_timed(plan) is None
    assert sum(name == "pump" for name, _ in plan.calls()) >= 3


def test_a_step_that_shares_a_level_still_holds_its_literals():
    stir = DurativeAction("stir", 3, "lit", "stirred", during="lit, water > 0")
    pump = DurativeAction("pump", 2, "lit", "water += 2", during="lit")
    task = Task([hold("boil", 4, "lit"), stir, pump], "fresh-boil, water = 0", "stirred")
    engine = timed_forward(Run(task), Compilation(task, ["boil", "stir", "pump"]))
    numbers = {each.name: n for n, each in enumerate(engine.space.ground.operators)}
    names = ["start of boil", "start of pump", "end of pump", "start of stir", "end of boil"]
    assert engine.space.scheduler.schedule(map(numbers.get, names)) is None


def test_a_step_that_could_never_end_gives_nothing():
    forever = DurativeAction("wait", 1, eff_start="begun", pre_end="~stuck")
    task = Task([forever, Action("jam", eff="stuck")], "stuck", "begun")
    result = solve(task, optimal=True)
    assert (result.status, "could never end" in result.reason) == (Status.UNSOLVABLE, True)


def test_steps_that_spare_each_other_only_by_ending_together_void_a_proof():
    dig = DurativeAction("dig", (1, 2), during="firm", eff="~firm, holes += 1")
    task = Task([dig], "firm, holes = 0", "holes >= 2")
    assert simulate(task, [TimedCall(0, "dig", (), 1)] * 2).valid
    with pytest.raises(UnsupportedError, match="end at one instant"):
        solve(task, optimal=True)


def test_the_portfolio_for_time_and_numbers_finds_a_plan():
    fill = DurativeAction("fill", 2, eff="fuel += 3")
    task = Task([fill, job("fly", 5, pre_end="fuel >= 5")], "hands, fuel = 0", "fly-done")
    run = Run(task, budget=Budget(nodes=2000))
    finish(timed_forward(run, Compilation(task, ())).portfolio())
    assert verify_timed(run.best.leader.plan) is None


@pytest.mark.parametrize("engine", ["auto", "pocl"])
def test_a_lack_of_atoms_is_a_proof_whatever_the_durations(engine):
    go = DurativeAction("go", "load", "here", "there, load += ?duration", eff_start="~here")
    result = solve(Task([go], "load = 1", "there"), engine)
    assert (result.status, "needs here" in result.reason) == (Status.UNSOLVABLE, True)
