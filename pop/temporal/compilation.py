"""A temporal task as one without time, which the classical grounder and searches take.

A durative action is *squeezed* into one action that does what its start and its end do, or *split*
into two. Squeezing suits most tasks (Cushing and others 2007), but leaves no room for a step that
must overlap another. Whether a plan of either kind fits in time is for a scheduler to say.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from enum import Enum, auto
from itertools import groupby, product
from typing import NamedTuple

from attrs import evolve

from pop.errors import UnsupportedError
from pop.grounding import GroundTask, Unreachable, ground
from pop.grounding.size import ADVICE, TooLarge
from pop.limits import Budget
from pop.model.action import Action
from pop.model.durative import Duration, DurativeAction, Schema, TimedLiteral, snaps_of
from pop.model.effects import Effect, Update
from pop.model.features import Feature
from pop.model.formulas import (
    DURATION,
    TRUE,
    Atom,
    Comparison,
    Expression,
    Fluent,
    Formula,
    Literal,
    conjunction,
    conjuncts,
    fluents_in,
    leaves,
    replace_fluents,
)
from pop.model.metric import Metric
from pop.model.numbers import compare
from pop.model.task import Task
from pop.temporal.regression import Regression, TangledError
from pop.temporal.ticks import check_time
from pop.temporal.windows import window_predicates


class Part(Enum):
    WHOLE = auto()  # a squeezed or an instantaneous action
    START = auto()
    END = auto()


class Role(NamedTuple):
    """What a compiled action stands for. `key` is the same for a start and its end."""

    schema: Schema
    part: Part = Part.WHOLE
    duration: Duration = Duration((0,), (0,))
    key: str = ""


class Compilation:
    """`task` has the actions named in `split` split, and all others squeezed where they can be.

    With `overlap`, a step may overlap itself: its end leaves the fact that it is running true, and
    the search pairs each start with one end. Timed literals that make no windows become actions,
    which the goal asks for in their order.
    """

    def __init__(self, source: Task, split: Collection[str], overlap: bool = False) -> None:
        self.source, self.windowed = source, window_predicates(source)
        self.roles: dict[str, Role] = {}
        self.timed: dict[str, list[TimedLiteral]] = {}
        self.running: set[str] = set()  # the predicates that say so
        self.is_exact = True  # whether every choice of duration and overlap is left open
        self.is_hopeless = False  # whether grounding has failed for lack of atoms alone
        self._actions: list[Action] = []
        self._predicates, self._overlap = dict(source.predicates), overlap
        for time, literal in source.timed_literals:
            check_time(time, f"the timed literal on {literal.atom}")
        for action in source.actions:
            self._add(action.name, Role(action), action.precondition, action.effects)
        for schema in source.durative_actions:
            for key, variant in self._variants(schema):
                self._compile(schema, key, variant, schema.name in split)
        passed = self._timed_literals()
        ever = (t.literal.atom for t in source.timed_literals if t.literal.positive)
        opened = (atom for atom in ever if atom.predicate in self.windowed)
        self.task = source.replace(
            actions=tuple(self._actions),
            durative_actions=(),
            timed_literals=(),
            init=tuple(dict.fromkeys((*source.init, *opened, *passed[:1]))),
            goal=conjunction([source.goal, *map(Literal, passed[-1:])]),
            predicates=self._predicates,
            metric=Metric(),
        )

    def ground(self, budget: Budget) -> GroundTask:
        """The ground task, in which every start has its end."""
        roles, source = self.roles, self.source
        ends = [name for name, role in roles.items() if role.part is Part.END]
        timers = [f.name for action in source.durative_actions for f in action.duration.fluents()]
        prune = not source.features & {Feature.METRIC, Feature.STATE_COSTS}
        try:
            found = ground(self.task, budget, prune=prune, keep={*ends, *timers})
        except TooLarge as error:  # lifted search takes no task with time
            raise TooLarge(error.message.removesuffix(ADVICE)) from None
        except Unreachable as proof:
            self.is_hopeless = self._overlap and _lacks_atoms(source, budget)
            reason = re.sub(r'"end of [^;]* is running"[^;]*; ', "", str(proof))
            raise Unreachable(
                re.sub(r'"(start|end) of ([^"]*)"', r"the \1 of \2", reason)
            ) from None
        ended = {(roles[o.name].key, o.args) for o in found.operators if o.name in ends}
        starts = {name: role.key for name, role in roles.items() if role.part is Part.START}
        kept = (
            o for o in found.operators if o.name not in starts or (starts[o.name], o.args) in ended
        )
        return evolve(found, operators=tuple(kept)) if starts else found

    def windowed_in(self, condition: Formula) -> list[Literal]:
        """The parts of a condition that have windows."""
        parts = conjuncts(condition)
        return [p for p in parts if isinstance(p, Literal) and p.atom.predicate in self.windowed]

    def _variants(self, action: DurativeAction) -> Iterator[tuple[str, DurativeAction]]:
        """The action, or if its effects read a duration that is free, one for each bound."""
        duration = action.duration
        if duration.fixed is not None or not _reads_duration(action.start, action.end):
            yield action.name, action
            return
        self.is_exact = False
        for index, bound in enumerate((*duration.at_most, *duration.at_least) or (1,)):
            fixed = Duration((bound,), (bound,))
            yield (
                f"{action.name} ({index})",
                DurativeAction.unchecked(fixed, action.start, action.invariant, action.end),
            )

    def _compile(
        self, schema: DurativeAction, key: str, action: DurativeAction, split: bool
    ) -> None:
        duration, length = action.duration, action.duration.fixed
        lows = (0, *schema.duration.at_least, *duration.at_least)
        highs = (*schema.duration.at_most, *duration.at_most)
        pairs = [*product(lows, highs), *((low, low) for low in lows if not highs)]
        bounds = [Comparison("<=", low, high) for low, high in pairs if low != high or not highs]
        bounds = [each for each in bounds if not compare(each, {})]  # constants that are in order
        start = _with_effects(action.start, _lasting(action.start.effects, length))
        before = Regression(self.source, start)
        role = Role(schema, Part.WHOLE, duration, key)

        def needs(*later: Formula) -> Formula:
            regressed = [before.formula(formula) for formula in later]
            return conjunction([start.precondition, *regressed, *bounds, *before.guards])

        # An end that is split off could no longer read what the duration was made of.
        varies = any(fluent.name in self.source.counters for fluent in duration.fluents())
        forgets = varies and _reads_duration(action.end)
        self.is_exact &= not varies
        if forgets or not split:
            with suppress(TangledError):
                effects = _lasting(before.effects(action.end), length)
                self._add(key, role, needs(action.invariant, action.end.precondition), effects)
                return
        if forgets:
            raise _tangled(action)
        before.guards.clear()
        try:
            condition = needs(action.invariant)
        except TangledError:
            raise _tangled(action) from None
        self.is_exact &= not before.guards
        running = Literal(Atom(f"{key} is running", tuple(v.name for v in action.parameters)))
        self._predicates[running.atom.predicate] = action.parameters
        self.running.add(running.atom.predicate)
        static = self.source.static_predicates
        fixed = (
            part
            for part in conjuncts(action.end.precondition)
            if isinstance(part, Literal) and part.atom.predicate in static
        )
        begins = (*start.effects, Effect(running))
        stops = () if self._overlap else (Effect(running.negated()),)
        ends = (*_lasting(action.end.effects, length), *stops)
        # Other steps may change what these read meanwhile, so a search must keep track of it.
        levels = (part for part in conjuncts(action.invariant) if isinstance(part, Comparison))
        last = conjunction([running, action.end.precondition, *(() if self._overlap else levels)])
        first = conjunction([condition, *fixed])
        self._add(f"start of {key}", role._replace(part=Part.START), first, begins)
        self._add(f"end of {key}", role._replace(part=Part.END), last, ends)

    def _add(self, name: str, role: Role, needs: Formula, effects: tuple[Effect, ...]) -> None:
        """A window's atom is true in the compiled task if it ever is, and its negation always."""
        closed = [literal for literal in self.windowed_in(needs) if not literal.positive]
        needs = conjunction(part for part in conjuncts(needs) if part not in closed)
        cost, price = 0 if role.part is Part.END else 1, role.schema.cost
        if cost and any(fluents_in(price)):  # a step whose cost has no value cannot be taken
            needs = conjunction([needs, Comparison("=", price, price)])
        self._actions.append(Action.unchecked(name, role.schema.parameters, needs, effects, cost))
        self.roles[name] = role

    def _timed_literals(self) -> list[Atom]:
        """Add an action for each instant of them. Returns the atoms that count those off."""
        rest = (
            t for t in self.source.timed_literals if t.literal.atom.predicate not in self.windowed
        )
        instants = [list(group) for _, group in groupby(rest, key=lambda timed: timed.time)]
        passed = [Atom(f"{count} instants have passed") for count in range(len(instants) + 1)]
        for group, before, after in zip(instants, passed, passed[1:], strict=False):
            name = f"time {group[0].time}"
            changes = (*(t.literal for t in group), Literal(before, False), Literal(after))
            effects = tuple(map(Effect, changes))
            self._actions.append(Action.unchecked(name, (), Literal(before), effects, 0))
            self._predicates |= {before.predicate: (), after.predicate: ()}
            self.timed[name] = group
        return passed if instants else []


def envelopes(task: Task) -> frozenset[str]:
    """The actions that others must be able to overlap in ways that a sequence cannot say.

    These lend a fact that another action needs, or borrow some amount of a fluent.
    """
    names = set()
    for action in task.durative_actions:
        others = [other for other in task.schemas if other is not action]
        conditions = [snap.precondition for snap in snaps_of(others)]
        conditions += [other.invariant for other in others if isinstance(other, DurativeAction)]
        needed = {
            (leaf.atom.predicate, leaf.positive)
            for leaf in leaves(conjunction(conditions))
            if isinstance(leaf, Literal)
        }
        given = {e.change for e in action.start.effects if isinstance(e.change, Literal)}
        lent = (x for x in given if any(e.change == x.negated() for e in action.end.effects))
        if any((atom.predicate, positive) in needed for atom, positive in lent):
            names.add(action.name)
        if _increased(action.start) & _increased(action.end):
            names.add(action.name)
    return frozenset(names)


def _lacks_atoms(task: Task, budget: Budget) -> bool:
    """Whether the goal is out of reach even if a step needs only the literals of its start."""

    def literals(condition: Formula) -> Formula:
        return conjunction(part for part in conjuncts(condition) if isinstance(part, Literal))

    actions = [
        Action.unchecked("time", (), TRUE, (Effect(timed.literal),), 1)
        for timed in task.timed_literals
    ]
    for schema in task.schemas:
        snaps = list(snaps_of([schema]))
        needs = literals(snaps[0].precondition)
        for effect in (effect for snap in snaps for effect in snap.effects):
            if isinstance(effect.change, Literal):  # each alone, so that none overrules another
                alone = Effect(effect.change, TRUE, effect.variables)
                actions.append(Action.unchecked(schema.name, schema.parameters, needs, (alone,), 1))
    untimed = task.replace(durative_actions=(), timed_literals=(), metric=Metric())
    try:
        ground(untimed.replace(actions=tuple(actions), goal=literals(task.goal)), budget)
    except (Unreachable, TooLarge) as end:
        return isinstance(end, Unreachable)
    return False


def _increased(snap: Action) -> set[Fluent]:
    changes = (effect.change for effect in snap.effects)
    return {change.fluent for change in changes if isinstance(change, Update) and change.additive}


def _tangled(action: DurativeAction) -> UnsupportedError:
    return UnsupportedError(
        f"the start of {action.name} changes a fluent conditionally or for all objects, and a later"
        " part of it depends on that fluent; the temporal engines do not support this"
    )


def _reads_duration(*snaps: Action) -> bool:
    changes = (effect.change for snap in snaps for effect in snap.effects)
    return any(isinstance(c, Update) and DURATION in fluents_in(c.amount) for c in changes)


def _with_effects(action: Action, effects: tuple[Effect, ...]) -> Action:
    return Action.unchecked(
        action.name, action.parameters, action.precondition, effects, action.cost
    )


def _lasting(effects: tuple[Effect, ...], length: Expression | None) -> tuple[Effect, ...]:
    """The effects with `length` in place of `?duration`."""

    def settled(change: Literal | Update) -> Literal | Update:
        if isinstance(change, Literal) or length is None:
            return change
        amount = replace_fluents(change.amount, {DURATION: length})
        return Update(change.operator, change.fluent, amount)

    return tuple(Effect(settled(e.change), e.condition, e.variables) for e in effects)
