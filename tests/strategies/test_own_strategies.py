"""Set-up, pruning, the choice of repairs, and the views that they get."""

from itertools import combinations
from math import inf
from random import Random

import pytest

from pop import Action, PopError, Task, domains, solve
from pop.pocl.views import per_task
from pop.search.options import PLAIN
from tests.support import random_task, reachable_states

SUSSMAN = domains.load("sussman")
ROADS = Task([Action(name, eff="there") for name in ("walk", "ride", "fly")], init="", goal="there")


def task_view(task, **options):
    seen = []

    @per_task
    def keep(view):
        seen.append(view)
        return lambda plan: plan.step_count

    solve(task, ranking=keep, node_limit=3, **options)
    return seen


def test_set_up_runs_once_and_shows_the_ground_task():
    [task] = task_view(domains.load("sussman-arm"))
    [stack] = task.achievers("on(a, b)")
    assert repr(stack) == "stack(a, b)"
    assert set(map(str, stack.pre)) == {"holding(a)", "clear(b)"}
    assert (task.cost("on(b, c)"), task.cost("on(a, b)"), task.depth("on(a, b)")) == (2, 3, 3)
    assert task.cost("on(a, b)", stack.pre) == 1
    assert task.cost("on(a, b)", []) == inf
    assert task.mutex("holding(a)", "holding(b)")
    assert not task.mutex(*task.goals)
    with pytest.raises(PopError, match=r"did you mean 'on\(a, b\)'"):
        task.cost("on(a,b)")


@pytest.mark.parametrize("seed", range(12))
def test_the_views_mutexes_hold_in_every_reachable_state(seed):
    source = random_task(Random(seed))
    for task in task_view(source, inference=PLAIN):
        for _, _, state in reachable_states(source):
            true = [fact for fact in task.facts if (fact.atom in state.atoms) is fact.positive]
            assert not any(task.mutex(*pair) for pair in combinations(true, 2))
            assert all(task.cost(fact) < inf for fact in true)


@pytest.mark.parametrize("lifted", [False, True])
def test_what_gives_plans_up_proves_nothing(lifted):
    for options in {"prune": lambda plan: plan.step_count > 2}, {"repairs": lambda *_: []}:
        result = solve(SUSSMAN, lifted=lifted, **options)
        assert (result.status, result.optimal) == ("gave-up", False)
        with pytest.raises(PopError):
            solve(SUSSMAN, lifted=lifted, optimal=True, **options)
    assert len(solve(SUSSMAN, lifted=lifted, prune=lambda p: p.step_count > 3).plan.steps) == 3


@pytest.mark.parametrize("lifted", [False, True])
def test_optimal_search_takes_the_users_flaw_selection(lifted):
    def newest(plan):
        assert (plan.task.source, plan.task.goals[0] in plan.task.init) == (SUSSMAN, False)
        assert not any(flaw.is_static for flaw in plan.flaws)
        return max(reversed(plan.flaws), key=lambda flaw: flaw.is_unsafe)

    result = solve(SUSSMAN, "pocl", lifted=lifted, optimal=True, flaws=newest)
    assert (result.optimal, result.plan.cost) == (True, 3)


def test_a_search_that_gave_nothing_up_still_proves():
    spend = [Action(f"buy-{x}", pre="coin", eff=f"{x}, ~coin") for x in "ab"]
    task = Task(spend, init="coin", goal="a, b")
    options = {"prune": lambda plan: False, "repairs": lambda plan, flaw, repairs: repairs[::-1]}
    assert solve(task, inference=PLAIN, **options).status == "unsolvable"


@pytest.mark.parametrize("search", ["astar", "dfs", "idastar", "greedy"])
@pytest.mark.parametrize("liked", ["walk", "ride", "fly"])
def test_the_first_repair_is_tried_first_among_equals(liked, search):
    def order(plan, flaw, repairs):
        return sorted(repairs, key=lambda repair: repair.action.name != liked)

    for ranking in "ADDR/LIFO", "S+OC":
        [step] = solve(ROADS, repairs=order, search=search, ranking=ranking).plan.steps
        assert step.action == liked


def test_views_agree_with_the_named_plan_and_print_readably():
    printed = []

    def look(plan, flaw, repairs):
        named = plan.plan
        assert {n: str(x) for n, x in plan.steps.items()} == {s.id: str(s) for s in named.steps}
        assert all(
            plan.precedes(a, b) == named.precedes(a, b) for a in plan.steps for b in plan.steps
        )
        for repair in repairs:
            if repair.child and not flaw.is_threat:
                producer = max(repair.child.steps) if repair.action else repair.step
                link = repair.child.plan.links
                assert (producer, flaw.condition, flaw.step) in [
                    (each.producer, each.literal, each.consumer) for each in link
                ]
        printed.append(f"{plan} {flaw} {repairs}")
        return repairs

    assert solve(SUSSMAN, repairs=look, inference=PLAIN).plan
    assert printed[0].startswith("<plan: no steps; open: 2; threats: 0> <open condition: ")
    assert "<add the step " in printed[0]
    assert not any("object at" in text for text in printed)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repairs": lambda plan, flaw, repairs: None}, "must return some of its repairs"),
        ({"repairs": lambda plan, flaw, repairs: flaw.repairs}, "must return some of its repairs"),
        ({"ranking": lambda plan: plan.stpes}, r"strategies.py:\d+:35: .* raised AttributeError"),
        ({"prune": "mine"}, "file.py:name"),
        ({"ranking": per_task(lambda task: 3)}, "to give a function"),
        ({"ranking": lambda plan: len(plan.steps), "lifted": True}, "needs ground steps"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(PopError, match=message):
        solve(SUSSMAN, **options)
