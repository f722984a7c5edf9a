"""What each of a plan's steps reads and writes. Every tool for plans starts from this record."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from pop.bitset import lowest
from pop.limits import Budget
from pop.model.effects import Update
from pop.model.formulas import (
    EQUALS,
    TRUE,
    Atom,
    Comparison,
    Exists,
    Fluent,
    Formula,
    Literal,
    complement,
    conjunction,
    conjuncts,
    disjunction,
    fluents_in,
    is_variable,
    leaves,
)
from pop.model.instances import Instance
from pop.model.numbers import compare
from pop.model.task import Task
from pop.plans.bundles import Bundle, Target, bundled, target
from pop.plans.parts import FINISH, START, Link, Step
from pop.plans.truth import Knowledge

if TYPE_CHECKING:
    from pop.datalog.derivations import Derivations


def compared(comparison: Comparison) -> list[Fluent]:
    return list(dict.fromkeys([*fluents_in(comparison.left), *fluents_in(comparison.right)]))


class Changes(Knowledge):
    """The conditions and effects of a sequence of steps, by place (see `Order`) and by target.

    As `Knowledge` it is what holds throughout the plan, since none of its steps can change it.
    Only these steps are instantiated, never the whole task. `instances`, `effects` and `reads`
    leave out a step's sweeps, which are among its `bundles`.
    """

    def __init__(self, task: Task, steps: Sequence[Step], budget: Budget | None = None) -> None:
        self.task, self.steps, self.budget = task, tuple(steps), budget or Budget(megabytes=None)
        self.changes, self._derived = self, task.derived_predicates
        self.ids = (START, *(step.id for step in steps), FINISH)
        self.place = {step: place for place, step in enumerate(self.ids)}
        self.bundles: list[list[Bundle]] = [[], *bundled(task, steps, self.budget), []]
        self.all_bundles = dict.fromkeys(chain.from_iterable(self.bundles))
        nothing = Instance(TRUE, (), 0)
        self.instances = [own[0].instance if own else nothing for own in self.bundles]
        self.effects = [instance.effects for instance in self.instances]
        # By target, the places that change it: always, and under a condition that can hold.
        self.sure: dict[Target, int] = defaultdict(int)
        self.conditional: dict[Target, int] = defaultdict(int)
        # By deleted atom: the places where the only condition is that no add of it happens.
        self.unless_added: dict[Literal, int] = {}
        self._idle: dict[tuple[Target, Formula], int] = defaultdict(int)  # cannot happen, so far
        for bundle in self.all_bundles:
            for effect in bundle.effects:
                if effect.condition == TRUE:
                    self.sure[target(effect)] |= bundle.places
                else:
                    self._idle[target(effect), effect.condition] |= bundle.places
        if any(len(own) > 1 for own in self.bundles):
            self._let_adds_win()
        self._add_those_that_can_fire()

    def _let_adds_win(self) -> None:
        """From one bundle of a step to another. Within a bundle, its instance has seen to that."""
        adders: dict[Target, int] = defaultdict(int)
        for (changed, _), places in self._idle.items():
            adders[changed] |= places
        for delete in [k for k in self.sure if isinstance(k, Literal) and not k.positive]:
            self.sure[delete] &= ~self.sure.get(delete.negated(), 0)
            if places := self.sure[delete] & adders[delete.negated()]:
                self.unless_added[delete] = self.conditional[delete] = places
                self.sure[delete] ^= places

    def _add_those_that_can_fire(self) -> None:
        """Relaxed reachability over the plan's own conditional effects."""
        count = None
        while len(self._idle) != count:
            count = len(self._idle)
            for changed, condition in list(self._idle):
                self.budget.check()
                if self.decide(condition) is not False:
                    places = self._idle.pop((changed, condition))
                    if isinstance(changed, Literal) and not changed.positive:
                        places &= ~self.sure.get(changed.negated(), 0)
                    self.conditional[changed] |= places

    def conditions(self, place: int, changed: Target) -> Iterator[Formula]:
        """Those of a step's effects on a target that can happen."""
        if not self.conditional.get(changed, 0) >> place & 1:
            return
        bundles = self.bundles[place]
        for bundle in bundles:
            adds: list[Formula] = []
            if isinstance(changed, Literal) and not changed.positive:
                others = (other.conditions for other in bundles if other is not bundle)
                adds = [c for other in others for c in other.get(changed.negated(), ())]
            for condition in bundle.conditions.get(changed, ()):
                if (changed, condition) not in self._idle:
                    yield conjunction([condition, *map(complement, adds)]) if adds else condition

    def cause(self, place: int, changed: Target) -> Formula:
        """The condition under which a step has this effect."""
        if self.sure.get(changed, 0) >> place & 1:
            return TRUE
        return disjunction(self.conditions(place, changed))

    @cached_property
    def updates(self) -> list[list[tuple[Update, Formula]]]:
        """Each place's numeric effects that can happen, with their conditions."""
        return [
            [
                (update, effect.condition)
                for effect in effects
                if isinstance(update := effect.change, Update)
                and (
                    effect.condition == TRUE or self.conditional.get(update.fluent, 0) >> place & 1
                )
            ]
            for place, effects in enumerate(self.effects)
        ]

    @cached_property
    def needs(self) -> list[Formula]:
        """Each place's precondition. Finish's is the goal."""
        goal = conjunction(map(self._narrowed, conjuncts(self.task.goal)))
        preconditions = (instance.precondition for instance in self.instances[:-1])
        return [*preconditions, self.task.expand(goal, self.budget)]

    def _narrowed(self, goal: Formula) -> Formula:
        """An existential goal with only the witnesses that these steps could bring about."""
        if not isinstance(goal, Exists):
            return goal
        from pop.simulator.conditions import World

        made = (k for k in (*self.sure, *self.conditional) if isinstance(k, Literal) and k.positive)
        world = World(
            self.task, self.task.initial_atoms.union(k.atom for k in made), {}, self.budget
        )
        literals = (part for part in conjuncts(goal.body) if isinstance(part, Literal))
        atoms = [part for part in literals if part.positive and not self.is_derived(part)]
        if not {v.name for v in goal.variables} <= {t for part in atoms for t in part.atom.args}:
            return goal
        return disjunction(map(goal.body.substitute, world.bindings(goal.variables, {}, atoms)))

    def mentioned(self, formula: Formula) -> Iterator[Atom | Fluent]:
        """All that a formula's truth depends on, through the rules too."""
        for leaf in leaves(formula):
            if isinstance(leaf, Comparison):
                yield from compared(leaf)
            elif self.is_derived(leaf):
                yield from self.derivations.reads(leaf)
            else:
                yield leaf.atom

    def operands(self, place: int) -> list[Fluent]:
        """The fluents on which a step's cost and the amounts of its updates depend."""
        amounts = self.instances[place].cost, *(update.amount for update, _ in self.updates[place])
        return [fluent for amount in amounts for fluent in fluents_in(amount)]

    @cached_property
    def reads(self) -> list[dict[Atom | Fluent, None]]:
        """For each place, all that its conditions, amounts and cost depend on."""
        found: dict[int, dict[Atom | Fluent, None]] = {}  # twins share an instance
        keys = [*map(id, self.instances[:-1]), 0]
        for place, key in enumerate(keys):
            if key not in found:
                self.budget.check()
                formulas = (self.needs[place], *(e.condition for e in self.effects[place]))
                read = (thing for formula in formulas for thing in self.mentioned(formula))
                found[key] = dict.fromkeys((*read, *self.operands(place)))
        return [found[key] for key in keys]

    def read_by(self, bundle: Bundle) -> Collection[Atom | Fluent]:
        if bundle is self.bundles[place := lowest(bundle.places)][0]:
            return self.reads[place]
        return [leaf.atom for leaf in bundle.hinges if isinstance(leaf, Literal)]

    @cached_property
    def readers(self) -> dict[Atom | Fluent, int]:
        """The places that read each thing, in a sweep too."""
        found = defaultdict(int, dict.fromkeys(self.reads[-1], 1 << len(self.ids) - 1))
        for bundle in self.all_bundles:
            for thing in self.read_by(bundle):
                found[thing] |= bundle.places
        return found

    @cached_property
    def watched(self) -> dict[Fluent, None]:
        """The fluents that change and that matter. A tally that nothing reads orders nothing."""
        changed = dict.fromkeys(update.fluent for updates in self.updates for update, _ in updates)
        if not changed:
            return {}
        read = {*fluents_in(self.task.metric.expression)}.union(*self.reads)
        return {f: None for f in changed if f in read or f not in self.task.values}

    @cached_property
    def derivations(self) -> Derivations:
        from pop.datalog.derivations import Derivations

        made = (effect.change for bundle in self.all_bundles for effect in bundle.effects)
        added = (each.atom for each in made if isinstance(each, Literal) and each.positive)
        return Derivations(self.task, self.budget, added)

    def is_derived(self, literal: Literal) -> bool:
        return literal.atom.predicate in self._derived

    def initially(self, literal: Literal) -> bool:
        atom = literal.atom
        if atom.predicate == EQUALS:
            return (atom.args[0] == atom.args[1]) == literal.positive
        return (atom in self.task.initial_atoms) == literal.positive

    def affects(self, changed: Target) -> bool:
        return bool(self.sure.get(changed) or self.conditional.get(changed))

    def knows(self, literal: Literal) -> bool:
        if not self.initially(literal) or self.affects(literal.negated()):
            return False
        return not any(map(is_variable, literal.atom.args))

    def compare(self, comparison: Comparison) -> bool | None:
        if any(self.affects(f) or any(map(is_variable, f.args)) for f in compared(comparison)):
            return None
        return compare(comparison, self.task.values)


def is_needed(changes: Changes, link: Link) -> bool:
    """Whether some condition of the consumer turns on the link's atom."""
    place, atom, task = changes.place[link.consumer], link.literal.atom, changes.task
    if link.literal in conjuncts(changes.needs[place]):
        return True
    if changes.readers.get(atom, 0) >> place & 1 or link.consumer == START:
        return link.consumer != START
    # Equalities, and static atoms under a quantifier, are decided and leave no trace in a step.
    if atom.predicate not in task.static_predicates:
        return atom.predicate == EQUALS
    needed, conditions = task.goal, [rule.body for rule in task.rules]
    if link.consumer != FINISH:
        action = task.action(changes.steps[place - 1].action)
        needed = action.precondition
        conditions += [effect.condition for effect in action.effects]
    conditions += [part for part in conjuncts(needed) if not isinstance(part, Literal)]
    inner = (leaf for condition in conditions for leaf in leaves(condition))
    return any(isinstance(k, Literal) and k.atom.predicate == atom.predicate for k in inner)
