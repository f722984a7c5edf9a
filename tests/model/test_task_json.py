import contextlib
import json
import random

import pytest

from pop import Action, Task
from pop.errors import PopError
from pop.model import Atom, Fluent, Variable
from pop.model.notation import parse_formula
from pop.model.serialize import formula_from_data, formula_to_data, task_from_dict, task_to_dict
from tests.support import KINDS, random_task


def stored(task):
    return task_from_dict(json.loads(json.dumps(task_to_dict(task), sort_keys=True)))


@pytest.mark.parametrize("kind", KINDS)
def test_random_tasks_are_stored_without_loss(kind):
    for seed in range(15):
        task = random_task(random.Random(seed), kind)
        assert stored(task) == task
        assert list(stored(task).objects) == list(task.objects)


def test_names_may_hold_anything():
    name = '"<b>\\ (积木)?,\n'
    variable = Variable("?" + name, (name,))
    action = Action(name, eff=Atom(name, (variable.name,)), parameters=[variable], cost="1/3")
    values = {Fluent("f" + name, (name,)): 0.25}
    task = Task([action], [], Atom(name, (name,)), {name: name}, values=values, name=name)
    assert stored(task) == task


def test_a_formula_may_have_free_variables():
    formula = parse_formula("on(?x#3, b) or exists ?y (n(?y) > 1/2)")
    assert formula_from_data(formula_to_data(formula)) == formula


@pytest.mark.parametrize("data", [None, [], ["="], [1], {"or": 1}, {"xor": []}, {"<": [1, "1/0"]}])
def test_junk_is_no_formula(data):
    with pytest.raises(PopError):
        formula_from_data(data)


def slots(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from slots(data[key])


def test_damage_anywhere_raises_only_our_own_error():
    action = Action("a(?x: t)", "p(?x) or n > 1", "forall ?y (when (p(?y)) (n += 1/2)), ~p(?x)")
    data = task_to_dict(Task([action], "p(o), n = 0", "exists ?x (~p(?x))", "o: t"))
    tried = accepted = 0
    for parent, key in list(slots(data)):
        original = parent[key]
        for parent[key] in (None, True, 1.5, "", "?z", [], [[]], {}, {"+": []}):
            tried += 1
            with contextlib.suppress(PopError):
                task_from_dict(data)
                accepted += 1
        parent[key] = original
    assert accepted < tried / 10
