"""What one step needs, and what it does."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pop.errors import PopError, arity_message, did_you_mean
from pop.model.action import Action, Call
from pop.model.effects import Update
from pop.model.formulas import (
    Atom,
    Comparison,
    Expression,
    Fluent,
    Formula,
    Number,
    Substitution,
    conjuncts,
    fluents_in,
    leaves,
    substitute_expression,
)
from pop.model.numbers import calculate, number_text
from pop.model.task import Task
from pop.simulator.conditions import State, World


class NotApplicableError(PopError):
    """A step cannot be taken. `literal` is the part of its precondition that is false, if any."""

    literal: Formula | None = None


class Change(NamedTuple):
    """What a step did. Deletes come first, so an atom in both lists ends up true."""

    deleted: list[Atom]
    added: list[Atom]
    values: dict[Fluent, Number]
    cost: Number

    def after(self, state: State) -> State:
        values = {**state.values, **self.values} if self.values else state.values
        return State(state.atoms.difference(self.deleted).union(self.added), values)


def apply(task: Task, state: State, call: tuple[str, Sequence[str]]) -> State:
    """The state after one step. Raises `NotApplicableError` if the step cannot be taken."""
    return take_step(World(task, state.atoms, state.values), call).after(state)


def successors(task: Task, state: State) -> Iterator[tuple[Call, Number, State]]:
    """Every step that can be taken in `state`, with its cost and the state after it."""
    world = World(task, state.atoms, state.values)
    for action in task.actions:
        for binding in world.bindings(action.parameters, {}, conjuncts(action.precondition)):
            try:
                change = _change(world, action, binding)
            except NotApplicableError:
                continue
            args = tuple(binding[parameter.name] for parameter in action.parameters)
            yield (action.name, args), change.cost, change.after(state)


def take_step(world: World, call: tuple[str, Sequence[str]]) -> Change:
    """What the step would change, which is all read from the state before it."""
    name, args = call
    try:
        action = world.task.action(name)
    except PopError as error:
        raise NotApplicableError(error.message) from None
    binding = _binding(world.task, action, args)
    if not world.holds(action.precondition, binding):
        literal = world.culprit(action.precondition, binding)
        failure = NotApplicableError(f"its precondition {describe_false(world, literal)}")
        failure.literal = literal
        raise failure
    return _change(world, action, binding)


def describe_false(world: World, formula: Formula) -> str:
    """Say that a formula is false, with the values that make a comparison so."""
    comparisons = [leaf for leaf in leaves(formula) if isinstance(leaf, Comparison)]
    fluents = (f for c in comparisons for side in (c.left, c.right) for f in fluents_in(side))
    values = [
        f"{fluent} is {number_text(world.values[fluent])}"
        if fluent in world.values
        else f"{fluent} has no value"
        for fluent in dict.fromkeys(fluents)
        if all(arg in world.task.objects for arg in fluent.args)
    ]
    return f"{formula} does not hold" + (f", as {' and '.join(values)}" if values else "")


def _binding(task: Task, action: Action, args: Sequence[str]) -> Substitution:
    if len(args) != len(action.parameters):
        raise NotApplicableError(arity_message(action.name, len(action.parameters), len(args)))
    for parameter, arg in zip(action.parameters, args, strict=True):
        if arg not in task.objects:
            raise NotApplicableError(f"there is no object '{arg}'{did_you_mean(arg, task.objects)}")
        if not task.is_instance(arg, parameter.types):
            raise NotApplicableError(f"'{arg}' is not of type {' or '.join(parameter.types)}")
    return {parameter.name: arg for parameter, arg in zip(action.parameters, args, strict=True)}


def _change(world: World, action: Action, binding: Substitution) -> Change:
    change = Change([], [], {}, _defined(world, action.cost, binding))
    updates: dict[Fluent, list[tuple[str, Number]]] = {}
    for effect in action.effects:
        what = effect.change
        for inner in world.bindings(effect.variables, binding, conjuncts(effect.condition)):
            if isinstance(what, Update):
                amount = _defined(world, what.amount, inner)
                updates.setdefault(what.fluent.substitute(inner), []).append(
                    (what.operator, amount)
                )
            else:
                (change.added if what.positive else change.deleted).append(
                    what.atom.substitute(inner)
                )
    for fluent, listed in updates.items():
        change.values[fluent] = _updated(world, fluent, listed)
    return change


def _defined(world: World, expression: Expression, binding: Substitution) -> Number:
    value = world.value(expression, binding)
    if value is None:
        ground = substitute_expression(expression, binding)
        raise NotApplicableError(f"it reads {ground}, which has no value")
    return value


def _updated(world: World, fluent: Fluent, updates: list[tuple[str, Number]]) -> Number:
    """A counter's next value. Updates may share a counter only if their order cannot matter."""
    signs = {sign for sign, _ in updates}
    if signs == {":="} and len(set(updates)) == 1:
        return updates[0][1]
    if not (signs <= {"+=", "-="} or signs <= {"*=", "/="}):
        raise NotApplicableError(f"it changes {fluent} in two ways that conflict")
    value = _defined(world, fluent, {})
    for sign, amount in updates:
        result = calculate(sign[0], value, amount)
        if result is None:
            raise NotApplicableError(f"it divides {fluent} by zero")
        value = result
    return value
