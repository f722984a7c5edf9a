"""What one step needs, and what it does."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pop.errors import PopError, arity_message, did_you_mean
from pop.model.action import Action, Call
from pop.model.durative import Schema
from pop.model.effects import Update
from pop.model.features import TEMPORAL, Feature
from pop.model.formulas import (
    DURATION,
    TRUE,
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
    replace_fluents,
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
    additive: frozenset[Fluent] = (
        frozenset()
    )  # those of `values` that it only added to or took from

    def after(self, state: State) -> State:
        values = {**state.values, **self.values} if self.values else state.values
        return State(state.atoms.difference(self.deleted).union(self.added), values)


def apply(task: Task, state: State, call: tuple[str, Sequence[str]]) -> State:
    """The state after one step. Raises `NotApplicableError` if the step cannot be taken."""
    return take_step(World(task, state.atoms, state.values), call).after(state)


def successors(task: Task, state: State) -> Iterator[tuple[Call, Number, State]]:
    """Every step that can be taken in `state`, with its cost and the state after it."""
    task.check_supported("a search over sequences", frozenset(Feature) - TEMPORAL)
    world = World(task, state.atoms, state.values)
    for action in task.actions:
        for binding in world.bindings(action.parameters, {}, conjuncts(action.precondition)):
            try:
                change = outcome(world, action, binding)
            except NotApplicableError:
                continue
            args = tuple(binding[parameter.name] for parameter in action.parameters)
            yield (action.name, args), change.cost, change.after(state)


def take_step(world: World, call: tuple[str, Sequence[str]]) -> Change:
    """What the step would change, which is all read from the state before it."""
    _, binding = bind(world.task, call)
    return happen(world, world.task.action(call[0]), binding)


def happen(
    world: World, action: Action, binding: Substitution, duration: Number | None = None
) -> Change:
    """What an instantaneous action, or one end of a durative one, would change."""
    require(world, action.precondition, binding, "its precondition")
    return outcome(world, action, binding, duration)


def require(world: World, formula: Formula, binding: Substitution, role: str) -> None:
    if not world.holds(formula, binding):
        literal = world.culprit(formula, binding)
        failure = NotApplicableError(f"{role} {describe_false(world, literal)}")
        failure.literal = literal
        raise failure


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


def bind(task: Task, call: tuple[str, Sequence[str]]) -> tuple[Schema, Substitution]:
    """A step's action, and the values of its parameters."""
    name, args = call
    try:
        action = task.schema(name)
    except PopError as error:
        raise NotApplicableError(error.message) from None
    if len(args) != len(action.parameters):
        raise NotApplicableError(arity_message(action.name, len(action.parameters), len(args)))
    for parameter, arg in zip(action.parameters, args, strict=True):
        if arg not in task.objects:
            raise NotApplicableError(f"there is no object '{arg}'{did_you_mean(arg, task.objects)}")
        if not task.is_instance(arg, parameter.types):
            raise NotApplicableError(f"'{arg}' is not of type {' or '.join(parameter.types)}")
    return action, {p.name: arg for p, arg in zip(action.parameters, args, strict=True)}


def outcome(
    world: World, action: Action, binding: Substitution, duration: Number | None = None
) -> Change:
    """What the effects would change, whether or not the precondition holds."""
    if action.guard != TRUE and not world.holds(action.guard, binding):
        raise NotApplicableError(
            f"the condition of an effect {_unreadable(world, action, binding)}"
        )
    change = Change([], [], {}, defined(world, action.cost, binding))
    updates: dict[Fluent, list[tuple[Update, Number]]] = {}
    with world:
        for effect in action.effects:
            what = effect.change
            guards = conjuncts(effect.condition)
            if effect.variables and not (guards or world.lists_idle_deletes):
                # Only a true atom needs deleting, and the state can list those.
                guards = () if isinstance(what, Update) or what.positive else (what.negated(),)
            plain = not (guards or effect.variables)
            for inner in (binding,) if plain else world.bindings(effect.variables, binding, guards):
                if not isinstance(what, Update):
                    atoms = change.added if what.positive else change.deleted
                    atoms.append(what.atom.substitute(inner))
                    continue
                amount = what.amount
                if duration is not None:
                    amount = replace_fluents(amount, {DURATION: duration})
                listed = updates.setdefault(what.fluent.substitute(inner), [])
                listed.append((what, defined(world, amount, inner)))
    for fluent, listed in updates.items():
        change.values[fluent] = _updated(world, fluent, listed)
    additive = (f for f, listed in updates.items() if listed[0][0].additive)
    return change._replace(additive=frozenset(additive)) if updates else change


def _unreadable(world: World, action: Action, binding: Substitution) -> str:
    *_, last = leaves(world.culprit(action.guard, binding))
    assert isinstance(last, Comparison)
    return f"reads {last.left}, which has no value"


def defined(world: World, expression: Expression, binding: Substitution) -> Number:
    """The value of an expression that a step cannot do without."""
    value = world.value(expression, binding)
    if value is None:
        ground = substitute_expression(expression, binding)
        raise NotApplicableError(f"it reads {ground}, which has no value")
    return value


def _updated(world: World, fluent: Fluent, updates: list[tuple[Update, Number]]) -> Number:
    """A fluent's next value. Several updates may share a fluent only if all add or subtract."""
    if len(updates) > 1 and not all(update.additive for update, _ in updates):
        raise NotApplicableError(f"it changes {fluent} in two ways that conflict")
    if updates[0][0].operator == ":=":
        return updates[0][1]
    value = defined(world, fluent, {})
    for update, amount in updates:
        result = calculate(update.operator[0], value, amount)
        if result is None:
            raise NotApplicableError(f"it divides {fluent} by zero")
        value = result
    return value
