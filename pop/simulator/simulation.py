"""Executing a plan: a sequence of steps, or steps with times."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias, runtime_checkable

from attrs import field, frozen

from pop.display import Displayed
from pop.errors import PopError
from pop.model.action import Action, Call
from pop.model.durative import DurativeAction, TimedCall, time_text
from pop.model.formulas import (
    Atom,
    Fluent,
    Formula,
    Literal,
    Number,
    Substitution,
    call_text,
    parts_read,
)
from pop.model.numbers import exact, exact_number, number_text
from pop.simulator.conditions import State, World, initial_state
from pop.simulator.happenings import (
    Happening,
    Kind,
    checked_duration,
    instants,
    interference,
    reads,
)
from pop.simulator.steps import Change, NotApplicableError, bind, describe_false, happen, require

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


StepLike: TypeAlias = TimedCall | tuple[str, Sequence[str]] | str | _Step


class Failure(NamedTuple):
    """Why steps are no plan."""

    step: int  # an index into the calls; their number if it is the goal that fails
    literal: Formula | None  # what is false, if that is the cause
    message: str

    def __str__(self) -> str:
        return self.message


@frozen(slots=False)
class Simulation(Displayed):
    """What happened when `calls` were executed, up to the first that failed."""

    calls: tuple[Call, ...]
    failure: Failure | None
    start: State = field(repr=False)
    changes: tuple[Change, ...] = field(repr=False, hash=False)  # of each happening that took place
    happenings: tuple[Happening, ...] = field(repr=False)  # without time, these are the steps
    task: Task = field(repr=False, eq=False)

    @property
    def valid(self) -> bool:
        """Whether every step could be taken and the goal holds at the end."""
        return self.failure is None

    @property
    def cost(self) -> Number:
        """The metric's value after the steps that were taken; by default, their cost."""
        costs = exact(sum(change.cost for change in self.changes))
        return self.task.plan_value(costs, self.makespan, self.last_state.values)

    @cached_property
    def last_state(self) -> State:
        atoms, values = set(self.start.atoms), dict(self.start.values)
        for change in self.changes:
            atoms.difference_update(change.deleted)
            atoms.update(change.added)
            values.update(change.values)
        return State(frozenset(atoms), values)

    @property
    def makespan(self) -> Number:
        """When the last step ended. In a task without time, each step takes one unit."""
        if not self.task.is_temporal:
            return len(self.changes)
        return exact(
            max((h.time for h in self.happenings if h.kind is not Kind.LITERAL), default=0)
        )

    @cached_property
    def states(self) -> tuple[State, ...]:
        """The first state, and the state after each happening."""
        states = [self.start]
        for change in self.changes:
            states.append(change.after(states[-1]))
        return tuple(states)

    def __str__(self) -> str:
        if self.failure:
            return f"invalid: {self.failure}"
        steps = f"{len(self.calls)} step{'' if len(self.calls) == 1 else 's'}"
        if self.task.is_temporal:
            steps += f", makespan {time_text(self.makespan)}"
            return f"valid: {steps}" + f", cost {time_text(self.cost)}" * (
                self.cost != self.makespan
            )
        return f"valid: {steps}, cost {number_text(self.cost)}"


def simulate(
    task: Task,
    calls: Iterable[StepLike],
    budget: Budget | None = None,
    *,
    start: State | None = None,
    names: Sequence[str] = (),
    clock: Number = 0,
) -> Simulation:
    """Execute steps and then test the goal.

    A step is `("stack", ("a", "b"))`, `"stack(a, b)"` or a step of a partial plan. A task with
    time needs `TimedCall`s, which any task takes. Those that coincide must not interfere.
    A failure calls the steps by their `names`, which are in the order of time, or else by number.
    It gives times by a `clock` that shows that much at the start.
    """
    given = list(_calls(calls))
    steps = sorted((step for step in given if isinstance(step, TimedCall)), key=lambda s: s.start)
    if len(steps) < len(given):
        if steps or task.is_temporal:
            raise PopError("each step needs a time, as in TimedCall(0, 'boil', ('pot',), 5)")
        steps = [TimedCall(number, *step[:2]) for number, step in enumerate(given)]
    start = start or initial_state(task)
    run = _Execution(task, steps, start, budget, names, clock)
    failure = run.finish()
    taken = tuple(step.call for step in steps)
    return Simulation(taken, failure, start, tuple(run.changes), tuple(run.happenings), task)


class _Execution:
    """One state is changed in place, so that a step's time does not grow with the state's size."""

    def __init__(
        self,
        task: Task,
        steps: Sequence[TimedCall],
        start: State,
        budget: Budget | None,
        names: Sequence[str],
        clock: Number,
    ) -> None:
        self._task, self._steps, self._names, self._clock = task, steps, names, clock
        self._atoms, self._values = set(start.atoms), dict(start.values)
        self._world = World(task, self._atoms, self._values, budget)
        self._running: dict[int, tuple[DurativeAction, Substitution]] = {}
        read = (part for action in task.durative_actions for part in parts_read(action.invariant))
        self._watched = {part.predicate if isinstance(part, Atom) else part.name for part in read}
        self._durations: dict[int, Number] = {}
        self.changes: list[Change] = []
        self.happenings: list[Happening] = []

    def finish(self) -> Failure | None:
        world, goal = self._world, self._task.goal
        for instant in instants(self._task, self._steps):
            if world.budget:
                world.budget.check()
            if failure := self._pass(instant) or self._broken_invariant(instant):
                return failure
        if world.holds(goal, {}):
            return None
        literal = world.culprit(goal, {})
        moment = "after the last step," if self._steps else "the plan is empty, and"
        message = f"{moment} the goal {describe_false(world, literal)}"
        return self._failure(len(self._steps), literal, message)

    def _pass(self, instant: list[Happening]) -> Failure | None:
        """All happenings of an instant read the state before it."""
        self._world.lists_idle_deletes = self._task.is_temporal or len(instant) > 1
        uses = []
        for happening in instant:
            try:
                uses.append(self._outcome(happening))
            except NotApplicableError as error:
                when = self._when(happening.time, len(instant) > 1)
                message = f"{when}{self._text(happening)} cannot be taken: {error}"
                return self._failure(happening.number, error.literal, message)
        if len(instant) > 1 and (clash := interference(uses)):
            first, second = sorted((instant[index] for index in clash[:2]), key=lambda h: h.kind)
            pair = f"{self._text(first)} and {self._text(second)}"
            message = f"{self._when(first.time, True)}{pair} interfere over {clash[2]}"
            return Failure(second.number, None, f"{message}, so they cannot happen at once")
        before = {f: self._values[f] for _, change in uses for f in change.additive}
        for happening, (_, change) in zip(instant, uses, strict=True):
            for fluent in change.additive:  # increases at one instant add up
                change.values[fluent] = exact(
                    change.values[fluent] + self._values[fluent] - before[fluent]
                )
            self._atoms.difference_update(change.deleted)
            self._atoms.update(change.added)
            self._values.update(change.values)
            self._world.changed((*change.deleted, *change.added))
            self.changes.append(change)
            self.happenings.append(happening)
        return None

    def _outcome(self, happening: Happening) -> tuple[Iterable[Atom | Fluent], Change]:
        """What a happening reads, which is worked out only on demand, and what it changes."""
        world, (time, kind, number) = self._world, happening
        if kind is Kind.LITERAL:
            atom, true = self._task.timed_literals[number].literal
            return (), Change([atom] * (not true), [atom] * true, {}, 0)
        step = self._steps[number]
        action, binding = bind(self._task, step.call)
        if time < 0 or step.duration < 0:
            raise NotApplicableError("a time cannot be negative")
        if isinstance(action, Action):
            return reads(world, action, binding), happen(world, action, binding)
        if kind is Kind.END:
            del self._running[number]
            change = happen(world, action.end, binding, self._durations[number])
            return reads(world, action.end, binding), change
        duration = self._durations[number] = checked_duration(world, action, binding, step.duration)
        self._running[number] = action, binding
        bounds = (fluent.substitute(binding) for fluent in action.duration.fluents())
        change = happen(world, action.start, binding, duration)
        return chain(bounds, reads(world, action.start, binding)), change

    def _broken_invariant(self, instant: list[Happening]) -> Failure | None:
        """Steps that ran before are looked at again only if what invariants read has changed."""
        if not self._running:
            return None
        time, changes = instant[0].time, self.changes[-len(instant) :]
        names = {atom.predicate for change in changes for atom in change.added + change.deleted}
        names.update(fluent.name for change in changes for fluent in change.values)
        suspects: Iterable[int] = self._running
        if self._watched.isdisjoint(names) and self._watched.isdisjoint(
            self._task.derived_predicates
        ):
            suspects = (
                h.number for h in instant if h.kind is Kind.START and h.number in self._running
            )
        for number in suspects:
            action, binding = self._running[number]
            try:
                require(self._world, action.invariant, binding, "its over-all condition")
            except NotApplicableError as error:
                step = self._text(Happening(time, Kind.STEP, number))
                message = f"{self._when(time, True)}{step} is running, but {error}"
                return self._failure(number, error.literal, message)
        return None

    def _when(self, time: Number, matters: bool) -> str:
        return f"at {time_text(self._clock + time)}, " if matters or self._task.is_temporal else ""

    def _text(self, happening: Happening) -> str:
        _, kind, number = happening
        if kind is Kind.LITERAL:
            return f"the timed literal {self._task.timed_literals[number].literal}"
        end = {Kind.START: "the start of ", Kind.END: "the end of "}.get(kind, "")
        if self._names:
            return end + self._names[number]
        return f"{end}step {number + 1}, {call_text(*self._steps[number].call)},"

    def _failure(self, step: int, literal: Formula | None, message: str) -> Failure:
        """The failure, naming the last happening whose effect makes the literal false."""
        if isinstance(literal, Literal):
            for happening, change in zip(self.happenings[::-1], self.changes[::-1], strict=True):
                if literal.atom in (change.deleted if literal.positive else change.added):
                    message += f"; {self._text(happening)} made it false"
                    break
        return Failure(step, literal, message)


def _calls(given: Iterable[StepLike]) -> Iterable[Call | TimedCall]:
    if not isinstance(given, Iterable):
        raise PopError("expected a sequence of steps; of a partial plan, give plan.linearize()")
    for step in [given] if isinstance(given, str) else given:
        if isinstance(step, str):
            from pop.model.notation import parse_calls

            yield from parse_calls(step)
        elif isinstance(step, TimedCall):
            start, duration = (exact_number(n) for n in (step.start, step.duration))
            yield TimedCall(start, step.name, tuple(step.args), duration)
        elif isinstance(step, Sequence) and len(step) == 2 and not isinstance(step[1], str):
            yield step[0], tuple(step[1])
        elif isinstance(step, _Step):
            yield step.action, step.args
        else:
            raise PopError(f"expected a step such as ('stack', ('a', 'b')), but got {step!r}")
