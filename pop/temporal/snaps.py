"""A step as two snap actions and an invariant, and which snaps interfere (Fox and Long 2003)."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import NamedTuple, TypeAlias

from pop.memo import Memo
from pop.model.action import Action, Call
from pop.model.durative import Duration, DurativeAction
from pop.model.effects import Update
from pop.model.formulas import (
    TRUE,
    And,
    Atom,
    Comparison,
    Exists,
    Fluent,
    Forall,
    Formula,
    Literal,
    Or,
    Variable,
    conjuncts,
    fluents_in,
    parts_read,
)
from pop.model.instances import Instance
from pop.model.task import Task

Subject: TypeAlias = Atom | Fluent

# How a snap may use an atom or a fluent, as bits.
READ, ADD, DELETE, INCREASE, SET = 1, 2, 4, 8, 16


def commute(first: int, second: int) -> bool:
    """Whether two uses of one subject may happen in either order, or at once."""
    return first == second and first in (READ, ADD, DELETE, INCREASE)


class Snap(NamedTuple):
    instance: Instance
    uses: Mapping[Subject, int]


class Activity(NamedTuple):
    """An action applied to arguments. An instantaneous one has no `end`."""

    start: Snap
    end: Snap | None = None
    duration: Duration = Duration((0,), (0,))
    invariant: Formula = TRUE
    held: tuple[Literal, ...] = ()  # the literals of the invariant's conjunction
    watched: tuple[Subject, ...] = ()  # what its other parts read
    levels: tuple[Comparison, ...] = ()  # those parts, if all are comparisons

    @property
    def needs_time(self) -> bool:
        """Whether its own start and end interfere, so that it cannot last no time."""
        last = self.end.uses if self.end else {}
        return any(s in last and not commute(use, last[s]) for s, use in self.start.uses.items())


_Pattern: TypeAlias = tuple[Subject, tuple[Variable, ...]]  # for all values of the variables


class Activities(dict[Call, Activity]):
    """A task's activities, each made when it is first asked for."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._reads = Memo[tuple[str, bool], list[_Pattern]](self._patterns)

    def __missing__(self, call: Call) -> Activity:
        task, schema = self._task, self._task.schema(call[0])
        if isinstance(schema, Action):
            activity = Activity(self._snap(schema, call, task.instantiate(*call), False))
        else:
            start, invariant, end, duration = task.instantiate_durative(*call)
            parts = conjuncts(invariant)
            rest = And(tuple(part for part in parts if not isinstance(part, Literal)))
            levels = tuple(part for part in rest.parts if isinstance(part, Comparison))
            activity = Activity(
                self._snap(schema.start, call, start, False),
                self._snap(schema.end, call, end, True),
                duration,
                invariant,
                tuple(p for p in parts if isinstance(p, Literal) and self._changes(p.atom)),
                tuple(filter(self._changes, dict.fromkeys(parts_read(rest)))),
                levels if levels == rest.parts else (),
            )
        self[call] = activity
        return activity

    def _changes(self, subject: Subject) -> bool:
        if isinstance(subject, Fluent):
            return subject.name in self._task.counters
        task = self._task
        return subject[0] in task.predicates and subject[0] not in task.static_predicates

    def _snap(self, action: Action, call: Call, instance: Instance, is_end: bool) -> Snap:
        binding = {v.name: arg for v, arg in zip(action.parameters, call[1], strict=True)}
        uses = dict.fromkeys(self._ground(self._reads[action.name, is_end], binding), READ)
        for effect in instance.effects:
            change = effect.change
            if isinstance(change, Update):
                use = INCREASE if change.additive else SET
                uses[change.fluent] = uses.get(change.fluent, 0) | use
            else:
                uses[change.atom] = uses.get(change.atom, 0) | (ADD if change.positive else DELETE)
        # A delete that an add overrules leaves the atom true, but still interferes with other adds.
        deletes = (
            (e.change.atom, e.variables)
            for e in action.effects
            if isinstance(e.change, Literal) and not e.change.positive
        )
        for atom in self._ground(deletes, binding) if ADD in uses.values() else ():
            if uses.get(atom) == ADD:
                uses[atom] = ADD | READ
        return Snap(instance, uses)

    def _ground(self, patterns: Iterable[_Pattern], binding: dict[str, str]) -> Iterator[Subject]:
        for subject, scope in patterns:
            bound = {v.name: v.types for v in scope if v.name in subject.args}
            if not bound:
                yield subject.substitute(binding)
                continue
            for args in product(*map(self._task.objects_of, bound.values())):
                yield subject.substitute(binding | dict(zip(bound, args, strict=True)))

    def _patterns(self, key: tuple[str, bool]) -> list[_Pattern]:
        """All that a snap mentions counts as read, even in a case that static facts rule out."""
        schema, found = self._task.schema(key[0]), list[_Pattern]()
        if isinstance(schema, DurativeAction):
            found += [] if key[1] else [(fluent, ()) for fluent in schema.duration.fluents()]
            schema = schema.end if key[1] else schema.start
        found += [*_mentions(schema.precondition, ()), *((f, ()) for f in fluents_in(schema.cost))]
        for effect in schema.effects:
            found += _mentions(effect.condition, effect.variables)
            if isinstance(effect.change, Update):
                found += [(f, effect.variables) for f in fluents_in(effect.change.amount)]
        return [pattern for pattern in dict.fromkeys(found) if self._changes(pattern[0])]


def _mentions(formula: Formula, scope: tuple[Variable, ...]) -> Iterator[_Pattern]:
    if isinstance(formula, And | Or):
        for part in formula.parts:
            yield from _mentions(part, scope)
    elif isinstance(formula, Exists | Forall):
        yield from _mentions(formula.body, scope + formula.variables)
    else:
        yield from ((subject, scope) for subject in parts_read(formula))
