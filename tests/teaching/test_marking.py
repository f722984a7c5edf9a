import csv
import json
import random
from itertools import permutations

import pytest
from attrs import evolve

from pop import Action, Link, Ordering, PartialPlan, Step, Task, check, domains, simulate, solve
from pop.flexibility import validate
from pop.model import Atom, Literal
from pop.plans.serialize import plan_from_json
from pop.teaching import FaultKind, check_sequence

EXERCISES = "socks-and-shoes dinner-clean-hands sussman shopping spare-tyre white-knight".split()  # noqa: SIM905


def solved(name):
    return solve(domains.load(name)).plan


def kinds(plan):
    return [fault.kind for fault in check(plan).faults]


def mutations(plan, rng):
    """The plan with a few links and orderings lost, moved or made up."""
    ids = [step.id for step in plan.steps]
    links = [link for link in plan.links if rng.random() > 0.08]
    links = [evolve(k, producer=rng.choice([0, *ids])) if rng.random() < 0.05 else k for k in links]
    orderings = [each for each in plan.orderings if rng.random() > 0.2]
    orderings += [Ordering(*rng.sample(ids, 2))] * (rng.random() < 0.3)
    return evolve(plan, links=tuple(links), orderings=tuple(orderings))


@pytest.mark.parametrize("name", [*EXERCISES, "briefcase", "logistics-fuel"])
def test_marking_agrees_with_validation_and_its_orders_fail(name):
    plan, rng = solved(name), random.Random(name)
    assert check(plan).faults == ()
    for _ in range(40):
        marking = check(draft := mutations(plan, rng))
        assert marking.right == validate(draft.task, draft).valid, marking
        for fault in marking.faults:
            if fault.order:
                steps = [draft.step(each) for each in fault.order if each != "Finish"]
                failure = simulate(draft.task, steps).failure
                assert failure.step < len(steps) or fault.order[-1] == "Finish"


def test_every_fault_is_listed_not_only_the_first():
    plan = solved("sussman")
    unstack, first, second = (step.id for step in plan.linearize())
    clear_a = Literal(Atom("clear", ("a",)))
    links = [k for k in plan.links if k.literal != clear_a and k.literal.atom.predicate != "table"]
    links += [Link(0, clear_a, second), Link(unstack, clear_a, first)]
    found = kinds(evolve(plan, links=tuple(links), orderings=()))
    assert found == ["false link", *["missing link"] * 2, "unresolved threat", "needless link"]


def test_a_cycle_hides_no_other_fault_and_makes_none():
    plan = solved("sussman")
    first, _, last = (step.id for step in plan.linearize())
    looped = evolve(plan, orderings=(*plan.orderings, Ordering(last, first)))
    assert set(kinds(looped)) == {"cycle"}
    assert set(kinds(evolve(looped, links=plan.links[1:]))) == {"cycle", "missing link"}


def test_a_cycle_through_a_block_is_a_fault():
    plan = solved("sussman")
    first, _, last = (step.id for step in plan.linearize())
    assert kinds(evolve(plan, blocks=(frozenset([first, last]),))) == ["cycle"]


def test_a_timed_plan_is_marked_by_its_first_failure():
    plan = solved("robots")
    calls = plan.schedule()
    assert check(plan).faults == check_sequence(plan.task, calls).faults == ()
    marking = check_sequence(plan.task, [*calls[:-1], calls[-1]._replace(start=5)])
    assert [(s.action, s.args) for f in marking.faults for s in f.parts] == [calls[-1].call]
    assert not check(evolve(plan, network=evolve(plan.network, constraints=()))).right


def test_needless_parts_leave_a_plan_right():
    plan = solved("socks-and-shoes")
    extra = Ordering(plan.step("left-shoe").id, plan.step("right-sock").id)
    steps = (*plan.steps, Step(9, "left-sock"))
    marking = check(evolve(plan, steps=steps, orderings=(*plan.orderings, extra)))
    assert marking.right
    assert [fault.text for fault in marking.faults] == [
        "left-shoe need not come before right-sock",
        "the plan works without left-sock #2",
    ]


def test_without_links_an_ordering_is_needless_just_if_every_order_works_without_it():
    task = domains.load("dinner-clean-hands")
    calls = [("wash-hands", ()), ("cook", ("rice",)), ("wash-hands", ()), ("lay-table", ())]
    steps = tuple(Step(number, *call) for number, call in enumerate(calls, 2))
    for order in permutations(steps):
        chain = tuple(Ordering(a.id, b.id) for a, b in zip(order, order[1:], strict=False))  # noqa: RUF007
        marking = check(PartialPlan(task, steps, chain))
        assert marking.right == simulate(task, order).valid
        for at, ordering in enumerate(chain if marking.right else ()):
            swapped = [*order[:at], order[at + 1], order[at], *order[at + 2 :]]
            flagged = any(fault.parts == (ordering,) for fault in marking.faults)
            assert flagged == simulate(task, swapped).valid


def test_a_shortfall_comes_with_the_order_that_runs_out():
    use, fill = (
        Action("use", pre="tins >= 1", eff="tins -= 1, fed"),
        Action("fill", eff="tins += 1"),
    )
    steps, fed = (Step(2, "fill"), Step(3, "use")), Link(3, Literal(Atom("fed")), 1)
    (fault,) = check(PartialPlan(Task([use, fill], "tins = 0", "fed"), steps, (), (fed,))).faults
    assert (fault.kind, fault.order) == (FaultKind.SHORTFALL, ("use",))


def test_the_diagrams_sign_for_not_is_read():
    text = solved("spare-tyre").to_json().replace('"literal": "~', '"literal": "¬')
    assert "¬" in text
    assert check(plan_from_json(text)).faults == ()


def test_arguments_in_the_wrong_order_are_one_fault():
    plan = solved("shopping")
    steps = [evolve(s, args=s.args[::-1]) if "drill" in s.args else s for s in plan.steps]
    (fault,) = check(evolve(plan, steps=tuple(steps))).faults
    assert (
        fault.text == "buy(hardware-shop, drill) is no action: 'hardware-shop' is not of type item"
    )


def test_a_folder_makes_one_table_whatever_is_in_it(run_pop, tmp_path):
    (folder := tmp_path / "class").mkdir()
    solved("sussman").save(folder / "right.json")
    (folder / "=hasty.plan").write_text("(stack b c)\n(unstack c a)\n(stack a b)")
    (folder / "broken.json").write_text('{"steps": [')
    (folder / "task.pddl").write_text(domains.source("sussman")[1])
    (folder / "steps.pddl").write_text("(unstack c a) (stack b c) (stack a b)")
    (folder / ".git").mkdir()
    (folder / ".git/HEAD").touch()
    (folder / "essay.pdf").write_bytes(b"PK\x03\x04\xff\x00")
    result = run_pop("check", "sussman", folder, "--format", "csv", "--draw-into", tmp_path / "out")
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert [row["grade"] for row in rows] == ["wrong", "unreadable", "unreadable", "right", "right"]
    assert (result.exit_code, rows[0]["unmet condition"]) == (1, "1")
    assert "clear(c)" in (tmp_path / "out/=hasty.plan.svg").read_text()
    result = run_pop("check", "sussman", folder / "right.json", "--format", "json")
    assert (result.exit_code, json.loads(result.stdout)["plans"][0]["faults"]) == (0, [])
    assert run_pop("check", "sussman", folder / "broken.json").exit_code == 2
