"""When the failure of a search over snap actions is a proof.

Such a search takes happenings one at a time, keeps one reason for each invariant, and knows each
duration beforehand. The few tasks that need more than that are told apart here.
"""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import TypeVar

from pop.model.durative import SEPARATION, DurativeAction, snaps_of
from pop.model.formulas import TRUE, Arithmetic, Expression, Fluent, Literal, conjuncts, leaves
from pop.model.task import Task
from pop.temporal.compilation import Compilation, Part
from pop.temporal.snaps import INCREASE, commute
from pop.temporal.timing import Timetable

T = TypeVar("T")


def compilation_doubt(compilation: Compilation) -> str | None:
    """Why the compiled task may lack a plan that the task has, if all its actions are split."""
    task = compilation.source
    if compilation.is_hopeless:
        return None
    if not compilation.is_exact:
        return "a duration depends on the state, or an effect on a duration that is free"
    for first, second in pairwise(
        sorted(task.timed_literals, key=lambda timed: timed.literal.atom)
    ):
        if second.literal == first.literal.negated() and second.time - first.time < SEPARATION:
            return f"timed literals give and undo {first.literal.atom} at almost one instant"
    held = {action.name: _held(task, action) for action in task.durative_actions}
    for action in task.durative_actions:
        if held[action.name] and not any(_is_positive(task, e) for e in action.duration.at_least):
            return f"{action.name} may take no time, and would then need no over-all condition"
    gives = {
        action.name: {
            (effect.change.atom.predicate, effect.change.positive)
            if isinstance(effect.change, Literal)
            else (effect.change.fluent.name, True)
            for effect in action.start.effects
        }
        for action in task.durative_actions
    }
    if _has_cycle({a: [b for b in gives if gives[b] & held[a]] for a in held}):
        return "steps that start at one instant may give each other their over-all conditions"
    return None


def search_doubt(table: Timetable) -> str | None:
    """Why flaw repair over the ground snap actions may miss a plan, beyond `compilation_doubt`."""
    task = table.source
    if not table.ticks.is_exact:
        return "the durations have no common denominator within 100 digits"
    if any(e.condition != TRUE for snap in snaps_of(task.schemas) for e in snap.effects):
        return "happenings are kept apart even where a conditional effect does not happen"
    roles = table.compilation.roles
    calls = [
        (roles[operator.name].schema.name, operator.args)
        for operator in table.ground.operators
        if operator.name in roles and roles[operator.name].part is Part.END
    ]
    undoers: dict[object, list[int]] = {}
    activities = [table.activities[call] for call in calls]
    for number, activity in enumerate(activities):
        if activity.watched:
            return f"the over-all condition of {calls[number][0]} is not a conjunction of literals"
        assert activity.end
        for effect in activity.end.instance.effects:
            undoers.setdefault(effect.change, []).append(number)

    def may_have_twin(number: int) -> bool:
        """Whether it helps to end two steps of this action at one instant."""
        start, end, duration, *_ = activities[number]
        assert end
        uses = [*start.uses.values(), *end.uses.values()]
        together = INCREASE in uses and all(commute(use, use) for use in uses)
        return duration.fixed is None or together

    breaks = {
        number: [
            other
            for literal in activity.held
            for other in undoers.get(literal.negated(), ())
            if other != number or may_have_twin(number)
        ]
        for number, activity in enumerate(activities)
    }
    if _has_cycle(breaks):
        return "steps that end at one instant may undo each other's over-all conditions"
    return None


def _held(task: Task, action: DurativeAction) -> set[tuple[str, bool]]:
    """The names, with their signs, that the invariant needs and the start does not see to."""
    own = {effect.change for effect in action.start.effects if effect.condition == TRUE}
    found = set()
    for part in conjuncts(action.invariant):
        if part in own or (
            isinstance(part, Literal) and part in conjuncts(action.start.precondition)
        ):
            continue
        for leaf in leaves(part):
            if isinstance(leaf, Literal):
                found.add((leaf.atom.predicate, leaf.positive))
            else:
                found |= {(name, True) for name in ("", *task.counters)}
    return found


def _is_positive(task: Task, bound: Expression) -> bool:
    if isinstance(bound, Arithmetic):
        sides = bound.left, bound.right
        return bound.operator != "-" and all(_is_positive(task, side) for side in sides)
    if isinstance(bound, Fluent):
        return all(value > 0 for fluent, value in task.values.items() if fluent.name == bound.name)
    return bound > 0


def _has_cycle(graph: Mapping[T, Iterable[T]]) -> bool:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError:
        return True
    return False
