"""What a plan's steps can change, and what its links tell each step."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from pop.limits import Budget
from pop.model.effects import Effect, Update
from pop.model.formulas import (
    EQUALS,
    TRUE,
    Exists,
    Fluent,
    Formula,
    Literal,
    conjunction,
    conjuncts,
    disjunction,
    fluents_in,
    is_variable,
)
from pop.model.task import Task
from pop.plans.knowledge import UNDEFINED, Knowledge, mentioned, operands, target, undoing
from pop.plans.parts import FINISH, START, Link, OpenCondition, Step
from pop.simulator.conditions import World


class Changes(Knowledge):
    """The effects of a sequence of steps, indexed by target and by place (see `Order`).

    As `Knowledge` it is what holds throughout the plan, since none of its steps can change it.
    Only these steps are instantiated, never the whole task.
    """

    def __init__(self, task: Task, steps: Sequence[Step], budget: Budget | None = None) -> None:
        self.task, self.steps, self.budget = task, tuple(steps), budget or Budget(megabytes=None)
        self.ids = (START, *(step.id for step in steps), FINISH)
        self.place = {step: place for place, step in enumerate(self.ids)}
        self.effects: list[Sequence[Effect]] = [()]
        self.sure: dict[Literal | Fluent, int] = {}  # the places with an unconditional effect on it
        self.conditional: dict[Literal | Fluent, list[tuple[int, Formula]]] = {}
        pending = []
        for place, step in enumerate(steps, 1):
            self.budget.check()
            self.effects.append(task.instantiate(step.action, step.args, budget).effects)
            for effect in self.effects[place]:
                if effect.condition == TRUE:
                    changed = target(effect)
                    self.sure[changed] = self.sure.get(changed, 0) | 1 << place
                else:
                    pending.append((place, effect))
        self.effects.append(())
        self._add_those_that_can_fire(pending)

    def _add_those_that_can_fire(self, pending: list[tuple[int, Effect]]) -> None:
        """Relaxed reachability over the plan's own conditional effects."""
        while pending:
            blocked = []
            for place, effect in pending:
                self.budget.check()
                if self.decide(effect.condition) is False:
                    blocked.append((place, effect))
                else:
                    self.conditional.setdefault(target(effect), []).append(
                        (place, effect.condition)
                    )
            pending = blocked if len(blocked) < len(pending) else []

    @cached_property
    def needs(self) -> list[Formula]:
        """Each place's precondition. Finish's is the goal."""
        instances = (self.task.instantiate(step.action, step.args) for step in self.steps)
        goal = conjunction(map(self._narrowed, conjuncts(self.task.goal)))
        return [TRUE, *(i.precondition for i in instances), self.task.expand(goal, self.budget)]

    def _narrowed(self, goal: Formula) -> Formula:
        """An existential goal with only the witnesses that these steps could bring about."""
        if not isinstance(goal, Exists):
            return goal
        made = (k for k in (*self.sure, *self.conditional) if isinstance(k, Literal) and k.positive)
        world = World(
            self.task, self.task.initial_atoms.union(k.atom for k in made), {}, self.budget
        )
        atoms = [
            part for part in conjuncts(goal.body) if isinstance(part, Literal) and part.positive
        ]
        if not {v.name for v in goal.variables} <= {t for part in atoms for t in part.atom.args}:
            return goal
        return disjunction(map(goal.body.substitute, world.bindings(goal.variables, {}, atoms)))

    @cached_property
    def _watched(self) -> set[Literal | Fluent]:
        """All that some condition or some update's amount reads."""
        effects = [effect for effects in self.effects for effect in effects]
        formulas = (*self.needs, *(effect.condition for effect in effects))
        amounts = (e.change.amount for e in effects if isinstance(e.change, Update))
        read = {part for formula in formulas for part in mentioned(formula)}
        return read.union(*map(fluents_in, amounts))

    def readings(self, update: Update) -> list[Fluent]:
        """The fluents whose values links must fix. A tally that nothing reads orders nothing."""
        if update.fluent in self._watched or update.fluent not in self.task.values:
            return operands(update)
        return list(fluents_in(update.amount))

    def initially(self, literal: Literal) -> bool:
        atom = literal.atom
        if atom.predicate == EQUALS:
            return (atom.args[0] == atom.args[1]) == literal.positive
        return (atom in self.task.initial_atoms) == literal.positive

    def affects(self, changed: Literal | Fluent) -> bool:
        return changed in self.sure or changed in self.conditional

    def knows(self, literal: Literal) -> bool:
        if not self.initially(literal) or self.affects(literal.negated()):
            return False
        return not any(map(is_variable, literal.atom.args))

    def value(self, fluent: Fluent) -> str | None:
        if self.affects(fluent) or any(map(is_variable, fluent.args)):
            return None
        return str(self.task.values.get(fluent, UNDEFINED))


class Assumptions(Knowledge):
    """What one step may take for granted: the literals linked into it, and what never changes."""

    def __init__(self, changes: Changes) -> None:
        self.changes = changes
        self.literals: set[Literal] = set()
        self.values: dict[Fluent, str] = {}

    def add(self, literal: Literal) -> None:
        self.literals.add(literal)
        if literal.positive and (counter := literal.atom.counter):
            self.values[counter] = literal.atom.args[-1]

    def knows(self, literal: Literal) -> bool:
        return literal in self.literals or self.changes.knows(literal)

    def value(self, fluent: Fluent) -> str | None:
        return self.values.get(fluent) or self.changes.value(fluent)


class Support:
    """A plan's links, read as assumptions, and the effects that those do not rule out."""

    def __init__(
        self, changes: Changes, links: Iterable[Link] = (), goals: Iterable[OpenCondition] = ()
    ) -> None:
        self.changes = changes
        self.given: dict[int, Assumptions] = defaultdict(lambda: Assumptions(changes))  # by place
        self._undoers: dict[Literal | Fluent, int] = {}
        for link in links:
            self.given[changes.place[link.consumer]].add(link.literal)
        for goal in goals:  # a confrontation counts from the moment that its goal is posted
            if isinstance(goal.condition, Literal):
                self.given[changes.place[goal.step]].add(goal.condition)

    def undoers(self, literal: Literal) -> int:
        """The places of the steps that may make `literal` false."""
        changed = undoing(literal)
        if changed not in self._undoers:
            self.changes.budget.check()
            places = self.changes.sure.get(changed, 0)
            for place, condition in self.changes.conditional.get(changed, ()):
                if self.given[place].decide(condition) is not False:
                    places |= 1 << place
            self._undoers[changed] = places
        return self._undoers[changed]
