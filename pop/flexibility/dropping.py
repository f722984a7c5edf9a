"""`drop_steps`: action elimination on a plan's own steps, for any kind of task without time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple, TypeAlias

from pop.bitset import lowest
from pop.errors import PopError
from pop.flexibility.elimination import Elimination
from pop.flexibility.footprints import Footprint
from pop.limits import Budget
from pop.model.formulas import Atom, Fluent, Literal, Number, conjuncts, fluents_in
from pop.model.task import Task
from pop.plans.bundles import Bundle
from pop.plans.changes import Changes
from pop.plans.parts import Step
from pop.simulator import NotApplicableError, simulate
from pop.simulator.conditions import World
from pop.simulator.steps import Change, take_step

_Values: TypeAlias = dict[Atom | Fluent, Number | None]  # an atom's value is its truth


def shorter_plans(task: Task, steps: Sequence[Step], budget: Budget) -> Iterator[list[Step]]:
    """The part of a valid sequence that elimination leaves, unless that is all of it.

    At a limit, what has been gained is yielded before `LimitReached` is raised.
    """
    elimination = _Dropping(Changes(task, steps, budget))
    try:
        for _ in elimination.run():
            budget.check()
    finally:
        if len(kept := elimination.kept) < len(steps):
            yield [steps[index] for index in kept]


def is_dearer(task: Task, cost: Number, other: Number) -> bool:
    """Whether the first is the worse value of the task's metric."""
    return cost < other if task.metric.maximize else cost > other


class _Dropping(Elimination):
    """On hopeful footprints, by which no step fails that would not really fail.

    Each part of a condition is a fact. One that is no plain literal is never deleted, and is added
    by whatever may change something that it mentions.
    """

    def __init__(self, changes: Changes) -> None:
        task = changes.task
        parts = dict.fromkeys(part for needed in changes.needs for part in conjuncts(needed))
        facts = {part: number for number, part in enumerate(parts)}
        helped: dict[object, list[int]] = defaultdict(list)  # by the target of an effect
        undoers = {}
        for part, fact in facts.items():
            if isinstance(part, Literal) and not changes.is_derived(part):
                helped[part].append(fact)
                undoers[fact] = changes.sure.get(part.negated(), 0)
                continue
            for thing in dict.fromkeys(changes.mentioned(part)):
                if isinstance(thing, Atom):
                    helped[Literal(thing, False)].append(fact)
                helped[Literal(thing) if isinstance(thing, Atom) else thing].append(fact)
        gains = {b: [f for k in b.conditions for f in helped[k]] for b in changes.all_bundles}
        footprints: dict[Bundle, Footprint] = {}  # twins have one
        for own, *sweeps in changes.bundles[1:-1]:
            if own not in footprints:
                needs = (facts[part] for part in conjuncts(own.instance.precondition))
                adds = {fact: None for bundle in (own, *sweeps) for fact in gains[bundle]}
                footprints[own] = Footprint(tuple(needs), tuple(adds), ())
        world = World(task, task.initial_atoms, task.values, changes.budget)
        super().__init__(
            [footprints[bundles[0]] for bundles in changes.bundles[1:-1]],
            [fact for part, fact in facts.items() if world.holds(part, {})],
            [facts[part] for part in conjuncts(changes.needs[-1])],
        )
        self._undoers.update(undoers)  # whole, since a sweep would put many into each footprint
        is_strips = len(undoers) == len(facts) and not (task.features or changes.conditional)
        self._run = None if is_strips else _Run(changes)

    def _confirmed(self, alive: int, vital: int) -> int | None:
        return self._run.without(self._alive & ~alive, vital) if self._run else alive


class _Outcome(NamedTuple):
    writes: _Values
    cost: Number


_NOTHING = _Outcome({}, 0)


def _outcome(change: Change) -> _Outcome:
    writes: _Values = dict.fromkeys(change.deleted, False)
    writes.update(dict.fromkeys(change.added, True).items())
    writes.update(change.values.items())
    return _Outcome(writes, change.cost)


class _Run:
    """A valid run, from which steps are taken out.

    A trial takes again only the steps that touch what has come to differ, and ends with the last.
    """

    def __init__(self, changes: Changes) -> None:
        self._task, self._steps, self._budget = changes.task, changes.steps, changes.budget
        run = simulate(self._task, self._steps, self._budget)
        self._outcomes = dict(enumerate(map(_outcome, run.changes), 1))  # by place
        self._finish = len(self._steps) + 1
        self._alive = (2 << self._finish) - 1
        self._costs, self._value = sum(change.cost for change in run.changes), run.cost
        self._last = self._measured(run.last_state.values)
        self._touchers = defaultdict(int, changes.readers)
        for fluent in fluents_in(self._task.metric.expression):
            self._touchers[fluent] |= 1 << self._finish
        for bundle in changes.all_bundles:
            for changed in bundle.conditions:
                thing = changed.atom if isinstance(changed, Literal) else changed
                self._touchers[thing] |= bundle.places
        self._rewind()

    def _measured(self, values: Mapping[Fluent, Number]) -> dict[Fluent, Number]:
        return {f: values[f] for f in fluents_in(self._task.metric.expression) if f in values}

    def _rewind(self) -> None:
        self._atoms, self._values = set(self._task.initial_atoms), dict(self._task.values)
        self._world = World(self._task, self._atoms, self._values, self._budget)
        self._place = 1  # the world is as it is just before this one

    def without(self, gone: int, vital: int) -> int | None:
        """The places left without these and those that then fail, if they are no worse a plan."""
        if (first := lowest(gone)) < self._place:
            self._rewind()
        for place in range(self._place, first):
            self._write(self._outcomes[place].writes)
        self._place = first
        overwritten: _Values = {}
        try:
            return self._trial(gone, vital, overwritten)
        finally:
            self._write(overwritten)

    def _trial(self, gone: int, vital: int, overwritten: _Values) -> int | None:
        differing: _Values = {}  # with the values that the old run has here
        changed: dict[int, _Outcome] = {}
        place, concerned = self._place, gone
        while concerned >> place and place < self._finish:
            outcome = self._outcomes[place]
            if (concerned & self._alive) >> place & 1:
                new = None if gone >> place & 1 else self._taken(place)
                if new is None and vital >> place & 1:
                    return None
                gone |= (new is None) << place
                changed[place] = new or _NOTHING
                self._compare(outcome.writes, changed[place].writes, differing, place)
                concerned = reduce(or_, map(self._touchers.__getitem__, differing), gone)
                outcome = changed[place]
            for thing in outcome.writes:
                overwritten.setdefault(thing, self._read(thing))
            self._write(outcome.writes)
            place += 1
        last = self._last
        if concerned >> self._finish:
            if not self._world.holds(self._task.goal, {}):
                return None
            last = self._measured(self._values)
        costs = self._costs + sum(new.cost - self._outcomes[p].cost for p, new in changed.items())
        try:
            value = self._task.plan_value(costs, (self._alive ^ gone).bit_count() - 2, last)
        except PopError:  # the metric has no value
            return None
        if is_dearer(self._task, value, self._value):
            return None
        self._costs, self._value, self._last = costs, value, last
        self._outcomes |= changed
        self._alive ^= gone
        return self._alive

    def _taken(self, place: int) -> _Outcome | None:
        self._budget.check()
        step = self._steps[place - 1]
        try:
            return _outcome(take_step(self._world, (step.action, step.args)))
        except NotApplicableError:
            return None

    def _compare(self, old: _Values, new: _Values, differing: _Values, place: int) -> None:
        """Note how the two runs differ after a step, in what later steps touch."""
        for thing in {**differing, **old, **new}:
            now = self._read(thing)
            differing[thing] = old.get(thing, differing.get(thing, now))
            is_same = differing[thing] == new.get(thing, now)
            if is_same or not (self._touchers[thing] & self._alive) >> place + 1:
                del differing[thing]

    def _read(self, thing: Atom | Fluent) -> Number | None:
        return thing in self._atoms if isinstance(thing, Atom) else self._values.get(thing)

    def _write(self, writes: _Values) -> None:
        for thing, value in writes.items():
            if isinstance(thing, Atom):
                (self._atoms.add if value else self._atoms.discard)(thing)
            elif value is None:
                self._values.pop(thing, None)
            else:
                self._values[thing] = value
        self._world.changed(thing for thing in writes if isinstance(thing, Atom))
