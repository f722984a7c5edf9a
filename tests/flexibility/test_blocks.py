from collections import Counter
from functools import cache
from itertools import combinations, islice, pairwise
from random import Random

import pytest
from attrs import evolve

from pop import Action, Ordering, PartialPlan, PopError, Step, Task, deorder, simulate, verify
from pop.flexibility import add_links, eog, validate, verification
from pop.flexibility.blocks import search
from pop.flexibility.rebinding import annealing
from pop.plans import link_faults
from pop.plans.blocks import account
from pop.plans.order import CycleError
from pop.plans.serialize import plan_from_json
from pop.simulator import initial_state, successors
from tests.plans.sample_plans import all_orders, loosened_at_random, random_runs, works

CARRY = [
    Action("go(?a, ?b)", pre="at(?a), road(?a, ?b)", eff="~at(?a), at(?b)"),
    Action("serve(?a)", pre="at(?a)", eff="served(?a)"),
]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(search, "PATIENCE", 300)
    monkeypatch.setattr(annealing, "PATIENCE", 3)


def trips(count):
    places = [f"p{n}" for n in range(count)]
    roads = [f"road(hub, {p}), road({p}, hub)" for p in places]
    task = Task(CARRY, ["at(hub)", *roads], ["at(hub)", *(f"served({p})" for p in places)])
    return task, ", ".join(f"go(hub, {p}), serve({p}), go({p}, hub)" for p in places)


@cache
def borrowing_runs(count):
    """Walks among actions that take and return two tools and some tins, as blocks need."""
    rng, found = Random(7), []
    while len(found) < count:
        actions = []
        for n, tool in enumerate("xxyy"):
            extra = rng.choice(["", "", ", p", ", ~p", ", q", ", when (p) (q)", ", when (q) (~p)"])
            tins = rng.random() < 0.3
            take = rng.choice([tool, tool, f"{tool}, p", f"{tool}, ~q", f"{tool}, (p or q)"])
            lend = f"~{tool}, has{n}{', tins -= 1' * tins}"
            actions.append(Action(f"take{n}", pre=take + ", tins >= 1" * tins, eff=lend))
            back = f"{tool}, ~has{n}, done{n}{extra}{', tins += 1' * tins}"
            actions.append(Action(f"give{n}", pre=f"has{n}", eff=back))
        base = Task(actions, "x, y, p, tins = 1", "")
        state, calls = initial_state(base), []
        while len(calls) < 6 and (moves := list(successors(base, state))):
            call, _, state = rng.choice(moves + [m for m in moves if "give" in m[0][0]] * 3)
            calls.append(call)
        goal = [atom for atom in sorted(state.atoms) if rng.random() < 0.8]
        found.append((evolve(base, goal=goal), calls))
    return found


def assert_sound(plan):
    orders = set(all_orders(plan))
    assert all(works(plan.task, order) for order in orders)
    assert set(plan.linearizations()) == orders
    assert validate(plan.task, plan).valid
    assert not plan.shortfalls
    flat = plan.without_blocks()
    assert all(works(plan.task, order) for order in all_orders(flat))


def test_round_trips_go_in_any_order():
    task, calls = trips(3)
    plan = deorder(task, calls, "block").plan
    assert sorted(map(sorted, plan.blocks)) == [[2, 3, 4], [5, 6, 7], [8, 9, 10]]
    assert (eog(task, calls).flex, plan.flex, plan.count_linearizations()) == (0, 0.75, 6)
    assert str(account(plan, (2, 3, 4))) == "borrows at(hub); gives served(p0)"
    assert "which borrows at(hub)" in plan.explain("serve(p0)", "serve(p1)")
    assert plan_from_json(plan.to_json()) == plan
    assert plan.conflicts()[3] == {5, 6, 7, 8, 9, 10}
    assert plan.without_blocks().count_linearizations() == 1
    measures = plan.analyze()
    assert (len(measures.layers), len(measures.critical_path), measures.width) == (9, 9, 1)
    assert not verify(evolve(plan, blocks=plan.blocks[1:]))
    assert validate(task, add_links(evolve(plan, links=()))).valid
    assert deorder(task, plan).plan.flex == plan.flex


def test_blocks_nest():
    roads = [f"road({a}, {b}), road({b}, {a})" for a, b in ("ha", "ab", "ac", "hd")]
    task = Task(CARRY, ["at(h)", *roads], "served(b), served(c), served(d), at(h)")
    walk = "habacahdh"
    calls = [
        call
        for a, b in pairwise(walk)
        for call in [("go", (a, b)), *[("serve", (b,))] * (b in "bcd")]
    ]
    plan = deorder(task, calls, "block").plan
    assert sorted(map(len, plan.blocks)) == [3, 3, 3, 8]
    assert plan.count_linearizations() == 4
    assert all(works(task, order) for order in plan.linearizations())


@pytest.mark.parametrize("kind", ["borrowing", "propositional", "adl", "numbers", "derived"])
def test_every_order_of_a_block_deordering_works(kind):
    runs = borrowing_runs(40) if kind == "borrowing" else random_runs(kind, 15)
    gains = 0
    for task, calls in runs:
        plan, plain = deorder(task, calls, "block").plan, eog(task, calls)
        assert sorted(plan.calls()) == sorted(calls)
        assert plan.flex > plain.flex if plan.blocks else plan.flex >= plain.flex
        if plan != plain:
            assert_sound(plan)
        gains += bool(plan.blocks)
    assert gains > 15 or kind != "borrowing"


@pytest.mark.parametrize("kind", ["propositional", "strips", "costs"])
def test_blocks_planned_anew_work_and_cost_no_more(kind):
    for task, calls in random_runs(kind, 60)[:5]:
        found = deorder(task, calls, "block", rebind=True)
        assert_sound(found.plan)
        assert found.plan.cost <= simulate(task, calls).cost
        assert len(found.plan.steps) == len(calls) - len(found.dropped) + len(found.added)
        assert found.plan.flex >= eog(task, calls).flex


def test_a_block_is_planned_anew_with_other_steps(monkeypatch):
    monkeypatch.setattr(search, "PATIENCE", 3000)
    actions = [
        Action("heat", pre="cold", eff="~cold, hot"),
        Action("bake", pre="hot", eff="bread"),
        Action("cool", pre="hot", eff="~hot, cold"),
        Action("chill", pre="bread, cold", eff="pudding"),
        Action("roast", pre="hot", eff="potatoes"),
        Action("fry", eff="potatoes"),
    ]
    task = Task(actions, "cold", "pudding, potatoes")
    found = deorder(task, "heat, bake, roast, cool, chill", "block", rebind=True)
    assert [[s.action for s in part] for part in (found.dropped, found.added)] == [
        ["roast"],
        ["fry"],
    ]
    assert_sound(found.plan)


def with_random_blocks(rng, plan):
    """Nested runs of the first linearisation, which its orderings therefore allow."""
    ids, spans = [step.id for step in plan.linearize()], []
    for _ in range(3):
        first, last = sorted(rng.sample(range(len(ids)), 2))
        new = set(ids[first : last + 1])
        if all(new <= old or old <= new or not new & old for old in spans):
            spans.append(new)
    return evolve(plan, blocks=tuple(tuple(sorted(span)) for span in spans))


def test_tools_agree_with_brute_force_on_random_blocks(monkeypatch):
    rng, truths = Random(3), []
    for task, calls in random_runs("propositional", 100) + borrowing_runs(40):
        plan = with_random_blocks(rng, loosened_at_random(rng, task, calls))
        orders = list(all_orders(plan))
        assert set(plan.linearizations()) == set(orders)
        assert plan.count_linearizations() == len(orders)
        assert set(islice(plan.sample_linearizations(), 3)) <= set(orders)
        for a, b in combinations(plan.steps, 2):
            assert plan.precedes(a, b) == all(o.index(a) < o.index(b) for o in orders)
        is_strips = len(task.actions) == 7  # where the first suspect order must fail
        monkeypatch.setattr(verification, "TRIAL_ORDERS", int(is_strips))
        monkeypatch.setattr(verification, "STATE_LIMIT", -1 if is_strips else 999)
        verdict = verify(plan)
        truths.append(all(works(task, order) for order in orders))
        assert (verdict.valid, verdict.exact) == (truths[-1], True)
        assert verdict.valid or verdict.order in orders
    assert 20 < sum(truths) < len(truths) - 20


def test_links_that_are_added_are_safe_where_safe_ones_exist():
    rng = Random(1)
    for task, calls in borrowing_runs(40):
        for plan in eog(task, calls), with_random_blocks(rng, eog(task, calls)):
            assert link_faults(add_links(evolve(plan, links=()))) == []


def test_samples_with_blocks_are_uniform():
    plan = deorder(*trips(3), "block").plan
    seen = Counter(islice(plan.sample_linearizations(), 600))
    assert len(seen) == 6
    assert all(70 < count < 130 for count in seen.values())


def test_blocks_that_cannot_be_are_refused():
    task = Task([Action("a")], "", "")
    plan = PartialPlan(task, tuple(Step(n, "a") for n in range(2, 6)))
    with pytest.raises(PopError, match="overlaps another"):
        evolve(plan, blocks=((2, 3), (3, 4))).linearize()
    split = evolve(plan, orderings=(Ordering(2, 3), Ordering(3, 4)), blocks=((2, 4),))
    with pytest.raises(CycleError, match="the block of a"):
        split.linearize()
    assert "cycle" in link_faults(split)[0]
