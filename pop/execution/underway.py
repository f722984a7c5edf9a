"""The task that is left in the middle of a timed plan, while steps are still running.

The rest of a running step becomes an action of its own, with the step's invariant and its end. So
the simulator and every temporal engine deal with running steps without knowing of them.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from pop.execution.observation import starting_from
from pop.model.action import Action, Call
from pop.model.durative import (
    SEPARATION,
    Duration,
    DurativeAction,
    Schema,
    TimedCall,
    TimedLiteral,
)
from pop.model.effects import Effect, Update
from pop.model.formulas import (
    DURATION,
    TRUE,
    Atom,
    Formula,
    Literal,
    Number,
    conjunction,
    replace_fluents,
)
from pop.model.metric import TOTAL_COST
from pop.model.names import fresh_name
from pop.model.task import Task
from pop.simulator import State


class Running(NamedTuple):
    call: Call
    duration: Number  # the whole of it
    end: Number


def task_from_here(
    task: Task, state: State, now: Number, running: Mapping[int, Running]
) -> tuple[Task, dict[int, TimedCall]]:
    """The task that starts in `state` with `now` as its time 0, and each running step's rest."""
    taken = {action.name for action in task.schemas}
    calls, rests = {}, []
    for step, (call, duration, end) in running.items():
        taken.add(name := fresh_name("-".join(["finish", call[0], *call[1]]), taken))
        calls[step] = TimedCall(0, name, (), end - now)
        rests.append(_rest(task, call, duration, calls[step]))
    later = (TimedLiteral(time - now, what) for time, what in task.timed_literals if time > now)
    here = _with_actions(starting_from(task, state), [*task.schemas, *rests])
    return here.replace(timed_literals=tuple(later)), calls


def for_planning(
    task: Task, calls: Collection[TimedCall], held: Mapping[Call, Number]
) -> tuple[Task, Number]:
    """The same task, in which a plan must take each rest at once, and no held call too early.

    Every other action waits for the rests to begin, which leads a search to take them first. So
    that it may still start now, the rests begin a moment sooner. The number is now on that clock.
    """
    now = SEPARATION if calls else 0
    predicates, init = dict(task.predicates), list(task.init)
    timed = [TimedLiteral(time + now, literal) for time, literal in task.timed_literals]

    def flag(name: str, true: bool, args: tuple[str, ...] = ()) -> Literal:
        atom = Atom(fresh_name(name, predicates), args)
        predicates[atom.predicate] = ()
        init.extend([atom] * true)
        return Literal(atom)

    rests = {call.name for call in calls}
    schemas = {action.name: action for action in task.schemas}
    begun = []
    if rests:
        at_once = flag("at-once", True)
        timed.append(TimedLiteral(SEPARATION, at_once.negated()))
    for call in calls:
        unused, mark = flag("not-begun", True), flag("begun", False)
        effects = Effect(unused.negated()), Effect(mark)
        sooner = _begun_sooner(schemas[call.name], call.duration + now)
        schemas[call.name] = _guarded(sooner, conjunction([at_once, unused]), effects)
        begun.append(mark)
    for name in schemas.keys() - rests:
        schemas[name] = _guarded(schemas[name], conjunction(begun))
    for (name, args), time in held.items():
        hold, parameters = flag("held", True, args), schemas[name].parameters
        predicates[hold.atom.predicate] = parameters
        release: Number = max(time + now, SEPARATION) - SEPARATION  # a step follows it by that much
        timed.append(TimedLiteral(release, hold.negated()))
        free = Literal(Atom(hold.atom.predicate, tuple(p.name for p in parameters)), False)
        schemas[name] = _guarded(schemas[name], free)
    return _with_actions(task, list(schemas.values())).replace(
        init=tuple(init),
        goal=conjunction([*begun, task.goal]),
        predicates=predicates,
        timed_literals=tuple(sorted(timed, key=lambda literal: literal.time)),
    ), now


def _begun_sooner(rest: Schema, length: Number) -> DurativeAction:
    duration = Duration((length,), (length,))
    if isinstance(rest, DurativeAction):
        return DurativeAction.unchecked(duration, rest.start, rest.invariant, rest.end)
    start = Action.unchecked(rest.name, (), TRUE, (), rest.cost)
    end = Action.unchecked(rest.name, (), rest.precondition, rest.effects, 0)
    return DurativeAction.unchecked(duration, start, TRUE, end)


def _rest(task: Task, call: Call, duration: Number, rest: TimedCall) -> Schema:
    action = task.schema(call[0])
    assert isinstance(action, DurativeAction)
    values = {p.name: arg for p, arg in zip(action.parameters, call[1], strict=True)}
    effects = []
    for effect in (each.substitute(values) for each in action.end.effects):
        if isinstance(change := effect.change, Update):
            amount = replace_fluents(change.amount, {DURATION: duration})
            change = Update(change.operator, change.fluent, amount)
        effects.append(Effect(change, effect.condition, effect.variables))
    needs = action.end.precondition.substitute(values)
    cost = 0 if task.metric.reads(TOTAL_COST) else 1  # it has been paid, if it counts at all
    if not rest.duration:
        return Action.unchecked(rest.name, (), needs, tuple(effects), cost)
    length, start = (rest.duration,), Action.unchecked(rest.name, (), TRUE, (), cost)
    end = Action.unchecked(rest.name, (), needs, tuple(effects), 0)
    invariant = action.invariant.substitute(values)
    return DurativeAction.unchecked(Duration(length, length), start, invariant, end)


def _guarded(action: Schema, needs: Formula, effects: tuple[Effect, ...] = ()) -> Schema:
    """The action with more to need and to do at its start."""
    if isinstance(action, DurativeAction):
        start = _guarded(action.start, needs, effects)
        assert isinstance(start, Action)
        return DurativeAction.unchecked(action.duration, start, action.invariant, action.end)
    precondition, effects = conjunction([action.precondition, needs]), action.effects + effects
    return Action.unchecked(action.name, action.parameters, precondition, effects, action.cost)


def _with_actions(task: Task, actions: list[Schema]) -> Task:
    return task.replace(
        actions=tuple(action for action in actions if isinstance(action, Action)),
        durative_actions=tuple(a for a in actions if isinstance(a, DurativeAction)),
    )
