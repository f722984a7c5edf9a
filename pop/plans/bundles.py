"""The ground effects of a plan's steps, kept once for all the steps that share them.

A *sweep* is an effect under `forall` that sets atoms, and that reads no number and no derived fact.
It is expanded once for each value of the parameters that it mentions. So `forall ?y (~at(?y))`
costs as much in a thousand steps as in one.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import TypeAlias

from pop.limits import Budget
from pop.memo import Memo
from pop.model.action import Action
from pop.model.effects import Effect
from pop.model.formulas import TRUE, Fluent, Formula, Literal, leaves
from pop.model.instances import Expansion, Instance
from pop.model.task import Task
from pop.plans.parts import Step

Target: TypeAlias = Literal | Fluent


def target(effect: Effect) -> Target:
    """The literal that an effect makes true, or the fluent that it updates."""
    return effect.change if isinstance(effect.change, Literal) else effect.change.fluent


class Bundle:
    """One sweep, or all of a step but its sweeps. `places` are the steps that have it."""

    def __init__(self, action: Action, args: tuple[str, ...], instance: Instance) -> None:
        self.action, self.args, self.instance, self.places = action, args, instance, 0
        self.effects = instance.effects

    @cached_property
    def conditions(self) -> dict[Target, list[Formula]]:
        found = defaultdict(list)
        for effect in self.effects:
            found[target(effect)].append(effect.condition)
        return found

    @cached_property
    def hinges(self) -> dict[object, list[Target]]:
        """For each leaf of an effect's condition, the targets that turn on it."""
        found: dict[object, list[Target]] = defaultdict(list)
        for effect in self.instance.effects:
            for leaf in leaves(effect.condition):
                found[leaf].append(target(effect))
        return found


def bundled(task: Task, steps: Iterable[Step], budget: Budget) -> list[list[Bundle]]:
    """Each step's own bundle, and then its sweeps. The first step has place 1."""
    pieces = Memo[str, list[Action]](lambda name: _pieces(task, task.action(name)))
    made: dict[tuple[str, int, tuple[str, ...]], Bundle] = {}
    found: list[list[Bundle]] = []
    for place, step in enumerate(steps, 1):
        budget.check()
        own, *sweeps = actions = pieces[step.action]
        values = dict(zip(own.parameters, step.args, strict=True)) if sweeps else {}
        found.append([])
        for number, action in enumerate(actions):
            args = tuple(map(values.__getitem__, action.parameters)) if number else step.args
            if (bundle := made.get(key := (step.action, number, args))) is None:
                if sweeps:
                    instance = Expansion(task, budget).instance(action, args)
                else:
                    instance = task.instantiate(step.action, args, budget)
                bundle = made[key] = Bundle(action, args, instance)
                if number:
                    bundle.effects = tuple(map(_plainly, bundle.effects))
            bundle.places |= 1 << place
            found[-1].append(bundle)
    return found


def _pieces(task: Task, action: Action) -> list[Action]:
    """The action without its sweeps, and an action for each of those."""
    own, sweeps = [], []
    for effect in action.effects:
        if effect.variables and all(
            isinstance(leaf, Literal) and leaf.atom.predicate not in task.derived_predicates
            for leaf in (effect.change, *leaves(effect.condition))
        ):
            used = tuple(p for p in action.parameters if p.name in effect.free_variables())
            sweeps.append(Action.unchecked(action.name, used, TRUE, (effect,), 0))
        else:
            own.append(effect)
    rest = action.parameters, action.precondition, tuple(own), action.cost
    return [Action.unchecked(action.name, *rest), *sweeps]


def _plainly(effect: Effect) -> Effect:
    """To delete an atom where it is true is to delete it."""
    change = effect.change
    assert isinstance(change, Literal)
    is_needless = not change.positive and effect.condition == change.negated()
    return Effect(change) if is_needless else effect
