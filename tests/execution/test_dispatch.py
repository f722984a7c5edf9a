import json
from fractions import Fraction
from random import Random

import pytest
from attrs import evolve
from click.testing import CliRunner

from pop import DurativeAction, PopError, Status, Task, domains, monitor, repair, simulate, verify
from pop.cli.execute import command
from pop.execution import dispatch
from pop.flexibility.timed import deorder_timed
from pop.pddl import parse_timed_plan
from pop.plans.serialize import plan_from_json
from tests.support.random_time import random_temporal_task, random_timed_plan


def timed(name, text):
    task = domains.load(name)
    return deorder_timed(task, parse_timed_plan(text, task))


ROBOTS = timed(
    "robots",
    """0: (pick ada sample store) [1]  1: (move ada store lab) [5]  6: (drop ada sample lab) [1]
    0: (pick bob letter store) [1]  0: (charge bob store) [4]
    4.001: (move bob store office) [8]  12.001: (drop bob letter office) [1]""",
)
KITCHEN = timed(
    "kitchen",
    """0: (chop) [4]  4.001: (simmer) [12]  4.001: (stir) [3]
    0: (heat-water) [5]  5: (cook-pasta) [8]  16.002: (serve) [2]""",
)
PICK, MOVE = "pick(ada, sample, store)", "move(ada, store, lab)"


def names(steps):
    return sorted(map(str, steps))


def test_a_robot_in_transit_is_no_failure():
    run = dispatch(ROBOTS).as_planned(3)
    assert names(run.running) == ["charge(bob, store)", MOVE]
    assert (run.ready, run.broken, run.reaches_goal, run.finished) == ((), (), True, False)
    assert run.as_planned(99).finished


def test_windows_come_from_deadlines():
    run = dispatch(ROBOTS)
    assert len(run.ready) == 3
    assert run.windows[ROBOTS.step(PICK)] == (0, 2)
    assert run.windows[ROBOTS.step("charge(bob, store)")] == (0, None)
    late = {**ROBOTS.network.earliest, ROBOTS.step("drop(ada, sample, lab)").id: 9}
    assert [each.max for each in ROBOTS.network.broken_by(late)] == [9]
    assert run.wait(2).reaches_goal
    assert "open(lab) holds only until then" in run.wait(2.5).lost


def test_what_follows_a_step_waits_for_the_report_of_its_end():
    run = dispatch(ROBOTS).start(PICK).wait(1.5)
    assert MOVE not in names(run.ready)
    assert MOVE in names(run.end(PICK).ready)


def test_a_delay_loses_a_deadline_at_once():
    run = dispatch(ROBOTS).as_planned(3)
    assert run.delay(MOVE, until=8).lost is None
    late = run.delay(MOVE, until=8.5)
    assert "the end of drop(ada, sample, lab) by 9" in late.lost
    assert repair(late, time_limit=1).plan is None


def test_a_running_step_sets_a_deadline_for_what_must_overlap_it():
    run = dispatch(KITCHEN).as_planned(0).end("chop", 4).start("simmer")
    assert run.windows[KITCHEN.step("stir")] == (4, 13 - Fraction(1, 1000))
    assert "the end of simmer" in run.wait(14).lost


def test_a_reading_that_is_a_little_off_does_no_harm():
    run = dispatch(ROBOTS).start(PICK)
    assert run.observe("battery(ada) = 6").reaches_goal
    assert "at 1, the start of move(ada" in run.observe("battery(ada) = 4").trouble


def test_a_repair_goes_around_the_running_steps_and_takes_new_goals():
    run = dispatch(ROBOTS).as_planned(3).add_objects("cake: parcel").observe("at(cake, office)")
    run = run.add_goal("at(cake, store)").delay("move(bob, store, office)", until=6)
    assert not run.reaches_goal
    recovery = repair(run)
    mended = recovery.dispatcher
    assert (mended.running, mended.now, mended.reaches_goal) == (run.running, 3, True)
    assert "drop(ada, sample, lab)" in names(recovery.kept)
    assert mended.windows[mended.plan.step("move(bob, store, office)")].earliest >= 6
    assert mended.as_planned(99).finished
    assert verify(plan_from_json(recovery.plan.to_json()))
    assert recovery.plan.cost == pytest.approx(mended.forecast.network.makespan - 3, abs=0.01)


def test_a_step_that_is_aborted_is_done_again():
    run = dispatch(ROBOTS).as_planned(2).abort("charge(bob, store)")
    assert not run.reaches_goal
    assert "charge(bob, store)" in names(repair(run).added)
    assert repair(dispatch(ROBOTS)).result.status is Status.SOLVED


@pytest.mark.parametrize("report", ["wait", "delay"])
@pytest.mark.parametrize("baking", [3, 9])
def test_a_repair_finds_the_step_that_has_to_start_this_instant(report, baking):
    actions = [
        DurativeAction("bake", baking, eff="bread"),
        DurativeAction("shop", 2, during="open", eff="milk"),
        DurativeAction("call", 1, eff="called"),
    ]
    task = Task(actions, "open", "bread, milk", timed_literals={5: "~open"})
    plan = deorder_timed(task, parse_timed_plan(f"0: (bake) [{baking}] 0: (shop) [2]", task))
    run = dispatch(plan).start("bake").add_goal("called")
    run = run.wait(3) if report == "wait" else run.delay("shop", 3)
    mended = repair(run).dispatcher
    assert mended.windows[plan.step("shop")] == (3, 3)
    assert mended.as_planned(99).finished
    assert repair(run.wait(3.001)).result.status is Status.UNSOLVABLE


def test_a_step_that_cannot_go_on_must_be_aborted():
    run = dispatch(KITCHEN).as_planned(6).observe("~boiling")
    assert "throughout, so abort it first" in repair(run).result.reason


def test_a_step_whose_over_all_condition_is_false_is_not_offered():
    run = dispatch(ROBOTS).as_planned(3).abort(MOVE)
    assert (run.ready, names(run.blocked)) == ((), ["drop(ada, sample, lab)"])


def test_the_cost_follows_the_reports():
    run = dispatch(ROBOTS).as_planned(5).delay("move(bob, store, office)", until=20)
    assert run.cost == run.forecast.cost == 21
    task = evolve(ROBOTS.task, metric="maximize battery(ada)")
    run = dispatch(evolve(ROBOTS, task=task)).as_planned(2)
    assert run.observe("battery(ada) = 77").cost == 77
    with pytest.raises(PopError, match="has no cost"):
        _ = run.delay(MOVE, until=7).forecast.cost


@pytest.mark.parametrize(
    ("report", "message"),
    [
        (lambda run: run.end(MOVE), "is not running"),
        (lambda run: run.start(PICK).start(PICK), "started already"),
        (lambda run: run.wait(2).wait(1), "it is 2 already"),
        (lambda run: run.start("move(bob, store, office)"), "cannot have started at 0"),
        (lambda run: run.add_objects("cake: parcle"), "did you mean 'parcel'"),
        (lambda run: run.add_goal("at(cake, lab)"), "unknown object 'cake'"),
        (lambda run: monitor(run.plan), "dispatch"),
    ],
)
def test_mistakes_are_named(report, message):
    with pytest.raises(PopError, match=message):
        report(dispatch(ROBOTS))


def test_whoever_keeps_within_the_windows_succeeds():
    tried = 0
    for rng in map(Random, range(250)):
        task = random_temporal_task(rng)
        steps = random_timed_plan(rng, task)
        if not simulate(task, steps).valid:
            continue
        tried += 1
        run = dispatch(deorder_timed(task, steps))
        for step in rng.sample(run.pending, len(run.pending)):
            earliest, latest = run.windows[step]
            room = 2 if latest is None else latest - earliest
            run = run.delay(step, earliest + room * rng.choice([0, Fraction(1, 3), 1]))
        assert simulate(task, run.forecast.schedule()).valid
        while not run.finished:
            assert run.reaches_goal, run.trouble
            due = [step for step in run.running if run.expected[step.id] == run.now]
            if due or run.ready:
                step = rng.choice([*run.ready, *due]) if not due else due[0]
                run = run.end(step) if due else run.start(step)
            else:
                times = [*run.expected.values(), *(w.earliest for w in run.windows.values())]
                run = run.wait(min(time for time in times if time > run.now))
    assert tried > 50


def test_the_command(tmp_path):
    ROBOTS.save(path := tmp_path / "plan.json")
    words = [str(path), "--started", f"{PICK}@0", "--done", f"{PICK}@1.5", "--format", "json"]
    answer = CliRunner().invoke(command, words)
    assert (answer.exit_code, json.loads(answer.stdout)["now"]) == (0, 1.5)
    assert ROBOTS.step(MOVE).id in json.loads(answer.stdout)["ready"]
    assert CliRunner().invoke(command, [*words, "--now", "4"]).exit_code == 1
    words = [str(path), "--as-planned", "2", "--aborted", "charge(bob, store)@2", "--draw"]
    answer = CliRunner().invoke(command, [*words, str(tmp_path / "now.svg")])
    assert (answer.exit_code, "charge" in (tmp_path / "now.svg").read_text()) == (1, True)


def test_nothing_is_offered_that_could_spoil_a_repair():
    run = dispatch(KITCHEN).start("chop").start("heat-water").end("chop", at=4)
    assert names(run.ready) == ["simmer", "stir"]
    failed = run.abort("heat-water").observe("water")
    assert (failed.ready, names(failed.blocked)) == ((), ["cook-pasta"])
    assert "Due, but waiting for a repair:\n  simmer" in str(failed)
    assert "simmer" in names(repair(failed).dispatcher.ready)
