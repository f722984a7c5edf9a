"""Conditions that could be met only by reading past a fluent without a value.

PDDL 2.1 calls such a comparison false, and goes on to the next disjunct. VAL stops there and
rejects the plan. So a task spells out that what is read first has a value, where that is in doubt.
"""

from __future__ import annotations

from collections import Counter
from math import prod
from typing import TYPE_CHECKING, Any

from pop.model.action import Action
from pop.model.durative import DurativeAction
from pop.model.formulas import (
    TRUE,
    And,
    Exists,
    Expression,
    Forall,
    Formula,
    Or,
    conjunction,
    disjunction,
    fluents_in,
    readable,
)

if TYPE_CHECKING:
    from pop.model.task import Task


def guarded_fields(task: Task) -> dict[str, Any]:
    """The task's goal and actions, with those further conditions."""
    counts = Counter(fluent.name for fluent in task.values)
    total = {
        name
        for name, signature in task.functions.items()
        if counts[name] == prod(len(task.objects_of(each.types)) for each in signature)
    }

    def has_value(side: Expression) -> bool:
        return all(fluent.name in total or fluent in task.values for fluent in fluents_in(side))

    def guard(formula: Formula) -> Formula:
        """A part that must be true if it is read at all needs none: so the last of an `or`."""
        if isinstance(formula, And):
            return conjunction(map(guard, formula.parts))
        if isinstance(formula, Forall):
            body = guard(formula.body)
            return TRUE if body == TRUE else Forall(formula.variables, body)
        if isinstance(formula, Or) and formula.parts:
            *first, last = formula.parts
            earlier = readable(Or(tuple(first)), has_value)
            return conjunction([earlier, disjunction([*first, guard(last)])])
        return readable(formula, has_value) if isinstance(formula, Exists) else TRUE

    def condition(formula: Formula) -> Formula:
        return formula if (more := guard(formula)) == TRUE else conjunction([more, formula])

    def snap(action: Action) -> Action:
        if (needs := condition(action.precondition)) == action.precondition:
            return action
        return Action.unchecked(action.name, action.parameters, needs, action.effects, action.cost)

    def durative(action: DurativeAction) -> DurativeAction:
        parts = snap(action.start), condition(action.invariant), snap(action.end)
        if parts == (action.start, action.invariant, action.end):
            return action
        return DurativeAction.unchecked(action.duration, *parts)

    return {
        "goal": condition(task.goal),
        "actions": tuple(map(snap, task.actions)),
        "durative_actions": tuple(map(durative, task.durative_actions)),
    }
