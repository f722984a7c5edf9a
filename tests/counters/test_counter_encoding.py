"""The compiled task has exactly the transitions of the task with counters."""

from fractions import Fraction
from itertools import islice
from random import Random

import pytest

from pop.counters import encode
from pop.counters.assignments import find_tallies
from pop.model.action import Action
from pop.model.effects import Effect, Update
from pop.model.formulas import (
    TRUE,
    Arithmetic,
    Atom,
    Comparison,
    Exists,
    Fluent,
    Forall,
    Literal,
    Variable,
    conjunction,
    disjunction,
)
from pop.model.task import Task
from pop.simulator import holds, initial_state, successors
from tests.support import random_task


def assert_same_transitions(task, most_states=60, lifted=False):
    """Walk both state spaces in step."""
    plain, tallies = encode(task, lifted=lifted).task, find_tallies(task)
    assert not plain.has_counters
    pairs = [(initial_state(task), initial_state(plain))]
    seen = {pairs[0][1]}
    for state, twin in islice(pairs, most_states):
        assert holds(task, task.goal, state) == holds(plain, plain.goal, twin)
        stated = {a.args for a in twin.atoms if a.predicate == "n-value" and a.args[-1][0] != "u"}
        if "n" in task.counters - tallies:
            assert stated == {(*f.args, str(v)) for f, v in state.values.items() if f.name == "n"}
        expected = {call: (cost, after) for call, cost, after in successors(task, state)}
        found = [
            ((name, args[: len(task.action(name).parameters)]), cost, after)
            for (name, args), cost, after in successors(plain, twin)
        ]
        assert sorted(call for call, _, _ in found) == sorted(expected)
        for call, cost, after in found:
            assert cost == expected[call][0]
            if after not in seen:
                seen.add(after)
                pairs.append((expected[call][1], after))


def awkward_task(rng):
    """Two one-shot actions with aliased, conditional and quantified updates, and gaps."""

    def fluent(scope, names="nnnw"):
        return Fluent(rng.choice(names), (rng.choice([*scope, *scope, "a"]),))

    def expression(scope):
        simple = rng.choice([0, 1, 2, Fraction(1, 2), fluent(scope), fluent(scope)])
        if rng.random() < 0.25:
            return Arithmetic(rng.choice("+-/"), rng.choice([1, 2]), fluent(scope))
        return simple

    def condition(scope, depth=1):
        draw = rng.random()
        if depth and draw < 0.15:
            return rng.choice([Exists, Forall])((Variable("?q"),), condition([*scope, "?q"], 0))
        if depth and draw < 0.3:
            return disjunction([condition(scope, 0), condition(scope, 0)])
        if draw < 0.5:
            return Literal(Atom("p", fluent(scope).args), rng.random() < 0.7)
        return Comparison(rng.choice(["<", "=", "!=", ">="]), fluent(scope), rng.randint(0, 2))

    def update():
        bound = (Variable("?z"),) * (rng.random() < 0.25)
        scope = ["?x", "?y", *["?z"] * 2 * len(bound)]
        sign = rng.choice(["+=", "+=", "-=", ":=", ":=", "*=", "/="])
        change = Update(sign, fluent(scope, "n"), expression(scope))
        return Effect(change, condition(scope) if rng.random() < 0.4 else TRUE, bound)

    def action(name):
        ready = Literal(Atom(f"{name}-ready"))
        pre = conjunction([ready, *[condition(["?x", "?y"])] * (rng.random() < 0.4)])
        effects = (Effect(ready.negated()), *(update() for _ in range(rng.randint(1, 2))))
        return Action(name, parameters=(Variable("?x"), Variable("?y")), pre=pre, eff=effects)

    one = (Variable("?x"),)
    return Task(
        (action("first"), action("second")),
        (Atom("first-ready"), Atom("second-ready"), Atom("p", (rng.choice("ab"),))),
        condition([]),
        objects={"a": ("object",), "b": ("object",)},
        values={
            Fluent(f, (x,)): rng.randint(0, 2) for f in "nw" for x in "ab" if rng.random() < 0.85
        },
        predicates={"p": one, "first-ready": (), "second-ready": ()},
        functions={"n": one, "w": one},
    )


@pytest.mark.parametrize("seed", range(15))
def test_random_tasks_keep_their_transitions(seed):
    assert_same_transitions(random_task(Random(seed), "counters"))


@pytest.mark.parametrize("seed", range(12))
def test_awkward_updates_keep_their_transitions(seed):
    assert_same_transitions(awkward_task(Random(seed)), most_states=5, lifted=seed % 2)
