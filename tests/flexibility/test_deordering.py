import sys
from functools import cache
from itertools import combinations, permutations

import pytest
from attrs import evolve

from pop import (
    Action,
    Budget,
    Ordering,
    PartialPlan,
    PopError,
    Step,
    Task,
    deorder,
    domains,
    simulate,
    solve,
    verify,
)
from pop.flexibility import (
    InvalidPlanError,
    add_links,
    eog,
    tighten,
    validate,
)
from pop.flexibility.dropping import is_dearer
from pop.flexibility.elimination import Elimination
from pop.flexibility.footprints import Footprint
from pop.flexibility.rebinding import annealing
from pop.flexibility.reordering import clauses, search
from pop.model.formulas import conjuncts
from pop.plans import link_faults
from tests.plans.sample_plans import always_works, random_runs, works

KINDS = ["propositional", "strips", "costs", "adl", "counters"]
FURTHER = ["numbers", "metrics", "derived"]


def runs(kind):
    return random_runs(kind, 15 if kind in FURTHER else 60)


@cache
def strict_orders(size):
    """Every strict partial order on `range(size)`, with the fewest pairs first."""
    pairs = list(combinations(range(size), 2))
    subsets = (set(chosen) for n in range(len(pairs) + 1) for chosen in combinations(pairs, n))
    closed = [s for s in subsets if all((a, d) in s for a, b in s for c, d in s if b == c)]
    labellings = list(permutations(range(size)))
    every = {frozenset((p[a], p[b]) for a, b in s) for s in closed for p in labellings}
    return sorted(every, key=len)


def fewest_pairs(task, calls, keep_order):
    """By trying every order, for the STRIPS actions of `random_runs("propositional")`."""
    actions = [task.action(name) for name, _ in calls]
    start, finish = -1, len(calls)
    needs = [(n, k) for n, a in enumerate(actions) for k in conjuncts(a.precondition)]
    needs += [(finish, k) for k in conjuncts(task.goal)]

    def makers(literal):
        found = [n for n, a in enumerate(actions) if any(e.change == literal for e in a.effects)]
        return found + [start] * ((literal.atom in task.init) == literal.positive)

    demands = [(consumer, makers(k), makers(k.negated())) for consumer, k in needs]
    bounds = {(start, n) for n in range(finish + 1)} | {(n, finish) for n in range(finish)}
    for order in strict_orders(len(calls)):
        before = order | bounds
        if all(a < b or not keep_order for a, b in order) and all(
            any(
                (p, c) in before and all(t == c or (t, p) in before or (c, t) in before for t in ts)
                for p in ps
            )
            for c, ps, ts in demands
        ):
            return len(order)
    raise AssertionError("the given order has safe links")


def assert_sound(plan):
    assert link_faults(plan) == []
    assert not plan.shortfalls
    assert always_works(plan)
    assert verify(plan)


@pytest.mark.parametrize("kind", KINDS + FURTHER)
def test_every_method_gives_safe_links_and_orders_that_work(kind):
    for task, calls in runs(kind)[:25]:
        plans = [deorder(task, calls, method).plan for method in ("eog", "minimum", "reorder")]
        for plan in dict.fromkeys(plans):
            assert_sound(plan)
            assert sorted(plan.calls()) == sorted(calls)
        assert plans[0].calls() == calls
        assert plans[1].calls() == calls
        assert plans[0].flex <= plans[1].flex <= plans[2].flex


def test_minimum_and_reorder_are_optimal():
    gains = {"minimum": 0, "reorder": 0}
    for task, calls in random_runs("propositional", 100):
        for method in gains:
            found = deorder(task, calls, method)
            assert found.optimal
            assert found.plan.order.ordered_pairs == fewest_pairs(task, calls, method == "minimum")
            gains[method] += found.plan.flex > eog(task, calls).flex
    assert 0 < gains["minimum"] < gains["reorder"]


@pytest.mark.parametrize("kind", ["propositional", "adl", "counters"])
def test_windows_lead_to_the_same_optimum(kind, monkeypatch):
    for task, calls in random_runs(kind, 9, longest=10):
        for method in ("minimum", "reorder"):
            monkeypatch.setattr(search, "FIRST_WINDOW", 99)
            whole = deorder(task, calls, method).plan
            monkeypatch.setattr(search, "FIRST_WINDOW", 4)
            seen = []
            assert deorder(task, calls, method, on_better=seen.append).plan.flex == whole.flex
            assert all(verify(found.plan) and not link_faults(found.plan) for found in seen)


def test_a_limit_returns_the_best_so_far(monkeypatch):
    runs = random_runs("propositional", 100)
    task, calls = next(run for run in runs if deorder(*run, "reorder").plan != eog(*run))
    found = deorder(task, calls, "reorder", rebind=True, time_limit=0)
    assert (found.optimal, found.reason) == (False, "the time limit was reached")
    assert found.plan == eog(task, calls)
    monkeypatch.setattr(clauses, "CLAUSE_LIMIT", 1)
    assert "too long" in deorder(task, calls, "reorder").reason


def test_refusals(monkeypatch):
    task = domains.load("sussman-arm")
    with pytest.raises(InvalidPlanError, match=r"step 2, pickup\(a\).* does not hold"):
        deorder(task, "pickup(b), pickup(a)")
    with pytest.raises(PopError, match="did you mean 'minimum'"):
        deorder(task, [], "minimal")
    monkeypatch.setitem(sys.modules, "pysat.solvers", None)
    with pytest.raises(PopError, match=r"pocl-planner\[optimal\]"):
        deorder(task, [], "reorder")


def test_a_partial_plan_is_judged_by_the_task_that_is_given():
    task = Task([Action("a", eff="p"), Action("b", eff="q")], "", "p")
    assert not validate(evolve(task, goal="q"), evolve(eog(task, "a"), links=())).valid


def test_a_long_plan_has_few_orderings():
    task = domains.load("sussman-arm")
    calls = [("pickup", ("b",)), ("putdown", ("b",))] * 500 + solve(task).plan.calls()
    plan = eog(task, calls, Budget())
    assert len(plan.orderings) < 3 * len(calls)
    assert verify(plan)
    assert len(deorder(task, calls[800:], drop_steps=True).plan.steps) == 6


def test_a_goal_with_variables_is_not_expanded_over_all_objects():
    mark = Action("mark(?x, ?y, ?z)", eff="p(?x), q(?y), r(?z)")
    task = Task([mark], "", "p(?x), q(?y), r(?z)", objects=[f"o{n}" for n in range(300)])
    plan = eog(task, "mark(o7, o8, o9)")
    assert [str(link.literal) for link in plan.links] == ["p(o7)", "q(o8)", "r(o9)"]
    assert verify(plan)


def test_idle_conditional_threats_are_confronted_where_that_frees_steps():
    actions = [
        Action("read", pre="light", eff="wise"),
        Action("cook", eff="fed, when (faulty) (~light)"),
        Action("break", pre="fed", eff="faulty"),
    ]
    plan = eog(Task(actions, "light", "wise, faulty"), "read, cook, break")
    assert not plan.precedes("read", "cook")
    assert_sound(plan)


@pytest.mark.parametrize("kind", KINDS)
def test_tighten_keeps_only_what_links_need(kind):
    for task, calls in runs(kind):
        plan = eog(task, calls)
        chain = tuple(Ordering(a.id, b.id) for a, b in combinations(plan.steps, 2))
        links = tuple(
            k for k in plan.links if k.literal.atom.predicate not in task.static_predicates
        )
        tight = tighten(evolve(plan, orderings=chain, links=links))
        assert tight.order.before == plan.order.before
        assert all(o.subject or o.link in tight.links for o in tight.orderings)
        if kind in ("propositional", "strips", "costs"):
            assert set(tight.links) == set(plan.links)
        bare = evolve(plan, orderings=chain, links=())
        assert always_works(tighten(bare))
        assert add_links(evolve(plan, links=())).order.before == plan.order.before


@pytest.mark.parametrize("kind", KINDS + FURTHER)
def test_no_step_that_is_left_can_be_dropped_alone(kind):
    dropped = 0
    for task, calls in runs(kind):
        found = deorder(task, calls, drop_steps=True)
        steps = found.plan.steps
        assert sorted([*steps, *found.dropped], key=lambda s: s.id) == list(eog(task, calls).steps)
        assert works(task, steps)
        parts = (simulate(task, steps[:n] + steps[n + 1 :]) for n in range(len(steps)))
        assert all(is_dearer(task, run.cost, found.plan.cost) for run in parts if run.valid)
        dropped += len(found.dropped)
    assert dropped


@pytest.mark.parametrize("kind", KINDS[1:])
def test_rebinding_is_sound_and_never_worse(kind, monkeypatch):
    monkeypatch.setattr(annealing, "PATIENCE", 6)
    gains = 0
    for task, calls in runs(kind)[:25]:
        given, plan = eog(task, calls), deorder(task, calls, rebind=True).plan
        assert all(step.action == given.step(step.id).action for step in plan.steps)
        assert len(plan.steps) == len(calls)
        assert not is_dearer(task, plan.cost, given.cost)
        assert plan.flex >= given.flex
        if plan != given:
            assert_sound(plan)
            gains += 1
    assert gains


def test_rebinding_puts_an_idle_truck_to_work(monkeypatch):
    monkeypatch.setattr(annealing, "PATIENCE", 50)
    actions = [
        Action(
            "drive(?t, ?a, ?b)",
            pre="truck(?t), place(?b), at(?t, ?a)",
            eff="~at(?t, ?a), at(?t, ?b)",
        ),
        Action("serve(?t, ?a)", pre="truck(?t), at(?t, ?a)", eff="served(?a)"),
    ]
    init = "truck(red), truck(blue), at(red, home), at(blue, yard), place(x), place(y)"
    task = Task(actions, init, "served(x), served(y)")
    given = "drive(red, home, x), serve(red, x), drive(red, x, y), serve(red, y)"
    found = deorder(task, given, "reorder", rebind=True)
    assert (eog(task, given).flex, found.plan.order.ordered_pairs) == (0, 2)
    assert {new.args[0] for _, new in found.rebound} >= {"blue"}
    assert found == deorder(task, given, "reorder", rebind=True)


@pytest.mark.parametrize("method", ["eog", "minimum", "reorder"])
def test_a_plan_with_white_knights_loses_no_flex(method):
    saw, sweep = Action("saw(?x)", eff="~tidy, cut(?x)"), Action("sweep(?x)", "cut(?x)", "tidy")
    task = Task([saw, sweep], "tidy", "tidy", "a b")
    calls = [(name, (x,)) for x in "ab" for name in ("saw", "sweep")]
    steps = tuple(Step(n, *call) for n, call in enumerate(calls, 2))
    given = PartialPlan(task, steps, (Ordering(2, 3), Ordering(4, 5)))
    found = deorder(task, given, method)
    assert (found.plan.flex, found.optimal) == (given.flex, False)
    assert validate(task, found.plan).valid
    with pytest.raises(InvalidPlanError, match="does not hold"):
        deorder(task, evolve(given, orderings=given.orderings[:1]), method)


def test_elimination_does_work_in_proportion_to_a_chain():
    def work(size):
        chain = [Footprint((n,), (n + 1,), (n,)) for n in range(size)]
        idle = [Footprint((), (size + 1 + n,), ()) for n in range(size)]
        elimination = Elimination([*idle, *chain], [0], [size])
        spent = sum(elimination.run())
        assert elimination.kept == list(range(size, 2 * size))
        return spent

    assert work(500) <= 11 * work(50)
