"""Executing a sequence of steps."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias, runtime_checkable

from attrs import field, frozen

from pop.errors import PopError
from pop.model.action import Call
from pop.model.formulas import Formula, Literal, Number, call_text
from pop.model.numbers import exact, number_text
from pop.simulator.conditions import State, World, initial_state
from pop.simulator.steps import Change, NotApplicableError, describe_false, take_step

if TYPE_CHECKING:
    from pop.limits import Budget
    from pop.model.task import Task


@runtime_checkable
class _Step(Protocol):
    """A step of a partial plan."""

    @property
    def action(self) -> str: ...
    @property
    def args(self) -> tuple[str, ...]: ...


StepLike: TypeAlias = tuple[str, Sequence[str]] | str | _Step


class Failure(NamedTuple):
    """Why a sequence is no plan."""

    step: int  # an index into the calls; their number if it is the goal that fails
    literal: Formula | None  # what is false, if that is the cause
    message: str

    def __str__(self) -> str:
        return self.message


@frozen
class Simulation:
    """What happened when `calls` were executed, up to the first that failed."""

    calls: tuple[Call, ...]
    failure: Failure | None
    start: State = field(repr=False)
    changes: tuple[Change, ...] = field(repr=False, hash=False)  # of each step that was taken

    @property
    def valid(self) -> bool:
        """Whether every step could be taken and the goal holds at the end."""
        return self.failure is None

    @property
    def cost(self) -> Number:
        """The cost of the steps that were taken."""
        return exact(sum(change.cost for change in self.changes))

    @cached_property
    def states(self) -> tuple[State, ...]:
        """The first state, and the state after each step that was taken."""
        states = [self.start]
        for change in self.changes:
            states.append(change.after(states[-1]))
        return tuple(states)

    def __str__(self) -> str:
        if self.failure:
            return f"invalid: {self.failure}"
        steps = f"{len(self.calls)} step{'' if len(self.calls) == 1 else 's'}"
        return f"valid: {steps}, cost {number_text(self.cost)}"


def simulate(
    task: Task,
    calls: Iterable[StepLike],
    budget: Budget | None = None,
    *,
    start: State | None = None,
) -> Simulation:
    """Execute steps and then test the goal.

    A step is `("stack", ("a", "b"))`, `"stack(a, b)"` or a step of a partial plan.
    """
    steps = tuple(_calls(calls))
    start = start or initial_state(task)
    # One state is changed in place, so that a step's time does not grow with the state's size.
    atoms, values = set(start.atoms), dict(start.values)
    world = World(task, atoms, values, budget)
    changes: list[Change] = []
    for index, call in enumerate(steps):
        if budget:
            budget.check()
        try:
            change = take_step(world, call)
        except NotApplicableError as error:
            message = f"step {index + 1}, {call_text(*call)}, cannot be taken: {error}"
            message += _undoer(error.literal, steps, changes)
            return Simulation(steps, Failure(index, error.literal, message), start, tuple(changes))
        atoms.difference_update(change.deleted)
        atoms.update(change.added)
        values.update(change.values)
        changes.append(change)
    return Simulation(steps, _unmet_goal(world, steps, changes), start, tuple(changes))


def _calls(given: Iterable[StepLike]) -> Iterable[Call]:
    if not isinstance(given, Iterable):
        raise PopError("expected a sequence of steps; of a partial plan, give plan.linearize()")
    for step in [given] if isinstance(given, str) else given:
        if isinstance(step, str):
            from pop.model.notation import parse_calls

            yield from parse_calls(step)
        elif isinstance(step, Sequence) and len(step) == 2 and not isinstance(step[1], str):
            yield step[0], tuple(step[1])
        elif isinstance(step, _Step):
            yield step.action, step.args
        else:
            raise PopError(f"expected a step such as ('stack', ('a', 'b')), but got {step!r}")


def _unmet_goal(world: World, steps: Sequence[Call], changes: list[Change]) -> Failure | None:
    if world.holds(world.task.goal, {}):
        return None
    literal = world.culprit(world.task.goal, {})
    moment = "after the last step," if steps else "the plan is empty, and"
    message = f"{moment} the goal {describe_false(world, literal)}"
    return Failure(len(steps), literal, message + _undoer(literal, steps, changes))


def _undoer(literal: Formula | None, steps: Sequence[Call], changes: list[Change]) -> str:
    """An ending for a message, naming the last step whose effect makes the literal false."""
    if not isinstance(literal, Literal):
        return ""
    for index in reversed(range(len(changes))):
        if literal.atom in (changes[index].deleted if literal.positive else changes[index].added):
            return f"; step {index + 1}, {call_text(*steps[index])}, made it false"
    return ""
