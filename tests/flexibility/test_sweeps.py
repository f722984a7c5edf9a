"""Effects under `forall`, which the tools keep once for all the steps that have them."""

from functools import cache
from random import Random

import pytest
from attrs import evolve

from pop import Action, Budget, Task, deorder, verify
from pop.flexibility import validate
from pop.model.formulas import Atom, Literal
from pop.simulator import initial_state, successors
from tests.plans.sample_plans import always_works, loosened_at_random

RUNS = 40
EFFECTS = [
    *("p(?x)", "~p(?x)", "q(?x)", "~q(?x)", "when (q(?x)) (p(?x))", "when (p(a)) (~q(?x))"),
    *("forall ?y (~p(?y))", "forall ?y (q(?y))", "forall ?y (when (p(?y)) (~p(?y)))"),
    *("forall ?y (when (p(?y)) (q(?y), ~p(?y)))", "forall ?y (when (~p(?y)) (p(?y)))"),
    *("forall ?y (when (q(?y), p(?y)) (~p(?y)))", "forall ?y (when (?y != ?x) (~q(?y)))"),
    "forall ?y (when (q(?x)) (p(?y)))",
]


@cache
def sweeping_runs(count):
    rng, found = Random(1), []
    while len(found) < count:
        needs = ["", "", "p(?x)", "q(?x)", "~p(?x)", "~q(a)"]
        actions = [
            Action(f"act{n}(?x)", rng.choice(needs), rng.sample(EFFECTS, rng.randint(1, 3)))
            for n in range(4)
        ]
        base = Task(actions, "p(a), q(b)", "")
        state, calls = initial_state(base), []
        while len(calls) < 4 and (moves := list(successors(base, state))):
            call, _, state = rng.choice(moves)
            calls.append(call)
        atoms = rng.sample([Atom(name, (x,)) for name in "pq" for x in "ab"], 2)
        found.append((evolve(base, goal=[Literal(a, a in state.atoms) for a in atoms]), calls))
    return found


def test_tools_agree_with_brute_force():
    rng = Random(2)
    for task, calls in sweeping_runs(RUNS):
        for options in {}, {"method": "reorder"}, {"drop_steps": True}:
            plan = deorder(task, calls, **options).plan
            assert always_works(plan)
            assert validate(task, plan).valid
        plan = loosened_at_random(rng, task, calls)
        assert verify(plan).valid == always_works(plan)


class Counting(Budget):
    checks = 0

    def check(self):
        self.checks += 1


@pytest.mark.parametrize(
    "sweep", ["forall ?y (~at(?y))", "forall ?y (when (at(?y)) (~at(?y), left(?y)))"]
)
def test_work_grows_with_the_plan_and_not_with_its_square(sweep):
    def work(size):
        places = [f"p{n}" for n in range(size)]
        actions = [Action("go(?x)", eff=f"{sweep}, at(?x)"), Action("see(?x)", "at(?x)", "v(?x)")]
        task, budget = Task(actions, "at(p0)", [f"v({p})" for p in places]), Counting()
        calls = [(name, (place,)) for place in places for name in ("go", "see")]
        plan = deorder(task, calls, drop_steps=True, budget=budget).plan
        assert validate(task, plan, budget).valid
        return budget.checks

    assert work(100) <= 11 * work(10)
