"""Flaw repair against brute-force state search, on seeded random tasks."""

from itertools import islice, product
from random import Random

import pytest

from pop import solve
from pop.search.options import PLAIN, Inference
from pop.search.result import Status
from pop.simulator import simulate
from tests.support import least_cost, random_task

SWITCHES = [Inference(*values) for values in product([False, True], repeat=3)]


def check(task, result, best):
    """The verdict is right, or is a limit; every order of the plan works."""
    if result.status is Status.LIMIT:
        return
    assert result.status is (Status.UNSOLVABLE if best is None else Status.SOLVED)
    if result.plan is None:
        assert result.reason
        return
    assert not result.plan.open_conditions
    assert not result.plan.threats
    for order in islice(result.plan.linearizations(), 60):
        assert simulate(task, [(step.action, step.args) for step in order]).valid


def tasks(kind, count):
    for seed in range(count):
        task = random_task(Random(seed), kind)
        yield seed, task, least_cost(task)


@pytest.mark.parametrize("kind", ["strips", "costs", "adl", "counters"])
def test_the_portfolio_solves_all_that_has_a_plan(kind):
    for _, task, best in tasks(kind, 30):
        result = solve(task, "pocl", node_limit=200 if best is None else 50_000)
        check(task, result, best)
        assert result.engine == "pocl"
        assert best is None or result.status is Status.SOLVED


@pytest.mark.parametrize("kind", ["strips", "costs", "adl"])
def test_optimal_plans_cost_least_under_every_switch(kind):
    solved = 0
    for seed, task, best in tasks(kind, 40):
        result = solve(task, "pocl", optimal=True, inference=SWITCHES[seed % 8], node_limit=300)
        check(task, result, best)
        if result.plan:
            solved += 1
            assert result.optimal
            assert result.plan.cost == best
    assert solved >= 16


@pytest.mark.parametrize("kind", ["strips", "adl"])
@pytest.mark.parametrize(
    "options",
    [
        {"flaws": "UCPOP", "ranking": "UCPOP", "inference": PLAIN},
        {"flaws": "ZLIFO", "search": "idastar"},
        {"flaws": "{n,s,o}R", "search": "greedy"},
        {"flaws": "DUnf-LC", "systematic": True},
        {"flaws": "MW-Loc-Conf", "systematic": True, "inference": PLAIN},
    ],
    ids=lambda options: options["flaws"],
)
def test_named_strategies_agree_with_brute_force(kind, options):
    solved = 0
    for _, task, best in tasks(kind, 22):
        result = solve(task, "pocl", node_limit=150, **options)
        check(task, result, best)
        assert not result.optimal
        solved += result.status is Status.SOLVED
    assert solved >= 8
