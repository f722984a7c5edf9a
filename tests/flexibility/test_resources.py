from fractions import Fraction
from functools import cache
from random import Random

import pytest
from attrs import evolve

from pop import Action, Ordering, PartialPlan, Step, Task, deorder, simulate, verify
from pop.bitset import members
from pop.flexibility import eog, validate, verification
from pop.model.formulas import Fluent
from pop.model.rules import Rule
from pop.plans import describe, purpose
from pop.plans.balance import Balance
from pop.plans.parts import FINISH, Reason
from pop.plans.serialize import plan_from_json
from pop.simulator import initial_state, successors
from tests.plans.sample_plans import all_orders, loosened_at_random, random_shape, works

TAKE = Action("take(?p)", pre="tins >= 1", eff="tins -= 1, fed(?p)")
BUY = Action("buy", eff="tins += 1")
TINS = Fluent("tins")


def pantry(tins):
    return Task([TAKE, BUY], f"tins = {tins}", "fed(a), fed(b)")


@cache
def stock_runs(count, resets):
    """Walks among steps that add to two stocks and take from them, under linear conditions."""
    rng, found = Random(resets), []
    while len(found) < count:
        actions = []
        for n in range(6):
            left = rng.choice(["x", "x", "y", "x + y", "x - 2 * y", *["x * y"] * resets])
            pre = f"{left} {rng.choice(['>=', '>=', '>', '<=', '<'])} {rng.randint(0, 4)}"
            signs = ["+=", "-=", "+=", "-=", *[":=", "*="] * resets]
            amounts = ["1", "1", "2", "0.5", *["y"] * resets]
            changed = rng.sample("xy", rng.choice([1, 1, 2]))
            eff = [f"{f} {rng.choice(signs)} {rng.choice(amounts)}" for f in changed]
            actions.append(Action(f"a{n}", pre=pre * (rng.random() < 0.8), eff=eff))
        task = Task(actions, f"x = {rng.randint(0, 3)}, y = {rng.randint(0, 2)}", "")
        state, calls = initial_state(task), []
        while len(calls) < 5 and (moves := list(successors(task, state))):
            call, _, state = rng.choice(moves)
            calls.append(call)
        found += [(task, calls)] * (len(calls) == 5)
    return found


def test_steps_stay_unordered_while_there_is_enough():
    plan = eog(pantry(5), "take(a), take(b)")
    assert plan.flex == 1
    assert plan.levels() == {TINS: {2: (4, 5), 3: (4, 5), FINISH: (3, 3)}}
    assert plan.conflicts() == {2: {3}, 3: {2}}  # each changes what the other reads


def test_each_taker_waits_for_one_giver():
    plan = eog(pantry(0), "buy, buy, take(a), take(b)")
    assert [(o.before, o.after, o.reason) for o in plan.orderings] == [
        (2, 4, Reason.SUPPLY),
        (3, 5, Reason.SUPPLY),
    ]
    assert plan.levels()[TINS][4] == (1, 2)  # which only the minimum cut shows
    assert "which the first helps to meet" in describe(plan, plan.orderings[0])
    assert "buy helps take(a) with tins >= 1" in plan.explain("buy")
    assert [type(part).__name__ for part in purpose(plan, "buy")] == ["Ordering", "Link"]
    assert plan_from_json(plan.to_json()) == plan


def test_a_shortfall_has_the_worst_and_the_best_case():
    steps = Step(2, "buy"), Step(3, "take", ("a",)), Step(4, "take", ("b",))
    plan = PartialPlan(pantry(1), steps, (Ordering(2, 4),))
    assert not plan.shortfalls
    loose = evolve(plan, orderings=())
    text = "take(a) needs tins >= 1, but tins is 0 at worst and 2 at best"
    assert describe(loose, loose.shortfalls[0]) == text
    assert f"shortfall: {text}" in str(validate(loose.task, loose))


def test_a_tally_orders_nothing_and_a_cost_stays_as_it_was():
    actions = [Action("a", eff="p, spent += 1"), Action("b", eff="q, spent += 2")]
    assert eog(Task(actions, "spent = 0", "p, q, spent < 9"), "a, b").flex == 1
    actions[1] = Action("b", eff="q", cost="spent")
    plan = eog(Task(actions, "spent = 0.5", "p, q"), "a, b")
    assert (plan.flex, plan.cost) == (0, Fraction(5, 2))


@pytest.mark.parametrize("resets", [False, True])
def test_deordered_stocks_suffice_in_every_order(resets):
    for task, calls in stock_runs(20, resets):
        for method in ("eog", "block")[: 1 + (calls[0] == calls[1])]:
            plan = deorder(task, calls, method).plan
            assert all(works(task, order) for order in all_orders(plan))
            assert not plan.shortfalls
        if not resets and all(works(task, o) for o in all_orders(PartialPlan(task, plan.steps))):
            assert plan.flex == 1


@pytest.mark.parametrize("resets", [False, True])
def test_levels_and_verdicts_agree_with_brute_force(resets, monkeypatch):
    monkeypatch.setattr(verification, "STATE_LIMIT", 999 if resets else -1)
    rng, exact = Random(1), 0
    for task, calls in stock_runs(20, resets):
        plan = loosened_at_random(rng, task, calls)
        runs = [(order, simulate(task, order)) for order in all_orders(plan)]
        verdict = verify(plan)
        assert (verdict.valid, verdict.exact) == (all(run.valid for _, run in runs), True)
        assert bool(plan.shortfalls) != verdict.valid or (resets and plan.shortfalls)
        for fluent, spans in plan.levels().items() if verdict.valid else ():
            for step in plan.steps:
                seen = [run.states[order.index(step)].values[fluent] for order, run in runs]
                low, high = spans[step.id]
                assert low <= min(seen) <= max(seen) <= high
                assert resets or (low, high) == (min(seen), max(seen))
                exact += low < high
    assert exact > 10


def test_the_worst_case_of_a_sum_is_that_of_the_worst_prefix():
    for rng in map(Random, range(150)):
        order = random_shape(rng, 7, 0.3).order
        balance = Balance({p: rng.randint(-5, 5) + 4 - p for p in members(order.real)})
        sets = range(1, order.real + 2, 2)  # each has Start
        prefixes = (s for s in sets if not any(order.before[p] & ~s for p in members(s)))
        worst = balance.worst(order.real, order.before)
        assert balance.total(worst) == min(map(balance.total, prefixes))


def test_a_derived_goal_rests_on_one_derivation_and_names_its_rule():
    rules = [Rule("lit(?x)", "source(?x)"), Rule("lit(?y)", "lit(?x), wire(?x, ?y)")]
    actions = [
        Action("join(?x, ?y)", eff="wire(?x, ?y)"),
        Action("cut(?x, ?y)", eff="~wire(?x, ?y)"),
    ]
    task = Task(actions, "source(a), wire(a, d)", "lit(c), ~lit(d)", "a b c d", rules=rules)
    plan = eog(task, "join(c, b), join(a, b), join(b, c), cut(a, d)")
    assert plan.flex == 1
    assert {str(k.literal) for k in plan.links if k.producer} == {
        "wire(a, b)",
        "wire(b, c)",
        "~wire(a, d)",
    }
    assert f"the rule '{rules[1]}' derives lit(b), and so lit(c) holds" in plan.explain(
        "join(a, b)"
    )
    assert "no rule then derives lit(d)" in plan.explain("cut(a, d)")
    assert "No chain" in plan.explain("join(c, b)")
    assert [s.args for s in deorder(task, plan, drop_steps=True).dropped] == [("c", "b")]
