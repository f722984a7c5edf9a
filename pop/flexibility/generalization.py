"""Explanation-based order generalisation, or EOG (Kambhampati and Kedar 1994)."""

from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve

from pop.bitset import lowest
from pop.errors import PopError
from pop.flexibility.history import History
from pop.flexibility.protection import protect, with_given_orderings
from pop.limits import Budget
from pop.model.effects import Update
from pop.model.formulas import TRUE, And, Comparison, Fluent, Formula, Literal, Or, conjuncts
from pop.model.task import Task
from pop.plans.changes import Changes, Support
from pop.plans.knowledge import mentioned, undoing
from pop.plans.parts import FINISH, Link, Step
from pop.plans.plan import PartialPlan
from pop.simulator import simulate

Calls = Iterable[tuple[str, Sequence[str]] | str]


class InvalidPlanError(PopError):
    """A sequence of steps does not solve its task. The message names the step and the literal."""


def eog(task: Task, calls: Calls, budget: Budget | None = None) -> PartialPlan:
    """Loosen a valid sequence of `(action, args)` into a partial plan with safe causal links.

    Each precondition is linked to its earliest producer that nothing undoes on the way, and only
    the orderings that make and protect those links are kept.
    """
    simulation = simulate(task, calls, budget)
    if simulation.failure:
        raise InvalidPlanError(f"the plan is invalid: {simulation.failure}")
    steps = [Step(number, *call) for number, call in enumerate(simulation.calls, FINISH + 1)]
    return generalize(History(Changes(task, steps, budget), simulation))


def replay(task: Task, steps: Sequence[Step], budget: Budget | None = None) -> History:
    """The history of steps that solve the task, and that keep their ids."""
    simulation = simulate(task, [(step.action, step.args) for step in steps], budget)
    if simulation.failure:
        raise InvalidPlanError(f"the plan is invalid: {simulation.failure}")
    return History(Changes(task, steps, budget), simulation)


def generalize(history: History, wishes: Iterable[Link] = ()) -> PartialPlan:
    """EOG, which keeps those of `wishes` that are true links of this run."""
    explanation = _Explanation(history, wishes)
    plan = protect(history.changes, explanation.links)
    if explanation.confront_idle_threats(plan):
        other = protect(history.changes, explanation.links)
        return other if other.flex > plan.flex else plan
    return plan


def add_links(plan: PartialPlan, budget: Budget | None = None) -> PartialPlan:
    """A plan whose first linearisation works, with the links that it lacks and no more order.

    Where the plan relies on a white knight, a link has a threat.
    """
    history = replay(plan.task, plan.linearize(), budget)
    links = _Explanation(history, plan.links, plan.order.before).links
    lacking = (k for k in links if plan.precedes(k.producer, k.consumer))
    return evolve(plan, links=tuple(dict.fromkeys((*plan.links, *lacking))))


def with_sure_links(plan: PartialPlan) -> PartialPlan:
    """A finished plan, linked anew if its own steps and links do not show that it works.

    A search can rely on what holds in every state, such as a counter that has only one value.
    """
    effects = (effect for action in plan.task.actions for effect in action.effects)
    if not plan.task.has_counters and all(effect.condition == TRUE for effect in effects):
        return plan
    from pop.plans import link_faults  # STRIPS starts without it

    if not link_faults(plan):
        return plan
    return with_given_orderings(generalize(replay(plan.task, plan.linearize()), plan.links), plan)


class _Explanation:
    """Causal links that account for one successful run of a sequence of steps."""

    def __init__(
        self, history: History, wishes: Iterable[Link], before: Sequence[int] = ()
    ) -> None:
        self.history, self.changes = history, history.changes
        self.links: list[Link] = []
        self._before = before  # for each place, the producers to prefer
        self._given = Support(self.changes).given
        self._agenda: list[tuple[int, Literal]] = []
        self._wished: list[dict[Literal, int]] = [{} for _ in self.changes.ids]
        for link in wishes:
            producer, consumer = (self.changes.place[end] for end in (link.producer, link.consumer))
            if history.holds(link.literal, consumer):
                self._wished[consumer][link.literal] = producer

        for place, needed in enumerate(self.changes.needs):
            parts = conjuncts(needed)
            for part in (*parts, *self._wished[place]):
                if isinstance(part, Literal):
                    self._require(place, part)
            for part in parts:
                if not isinstance(part, Literal):
                    self._settle(place, part)
            self._settle_updates(place)
            self._link_agenda()

    def confront_idle_threats(self, plan: PartialPlan) -> bool:
        """Disarm by links the conditional threats that did not fire and that `plan` orders away.

        Returns whether there was any. The new links bring orderings too, so it may not pay.
        """
        count = len(self.links)
        for changed in dict.fromkeys(undoing(link.literal) for link in plan.links):
            for place, condition in self.changes.conditional.get(changed, ()):
                if not self.history.fired[changed] >> place & 1:
                    self._settle(place, condition)
            self._link_agenda()
        return len(self.links) > count

    def _require(self, place: int, literal: Literal) -> None:
        if literal not in self._given[place].literals:
            self._given[place].add(literal)
            self._agenda.append((place, literal))

    def _settle(self, place: int, formula: Formula) -> None:
        """Require enough for the formula to have, in every order, the truth that it had."""
        if self._given[place].decide(formula) is None:
            for literal in self._reasons(place, formula, self.history.holds(formula, place)):
                self._require(place, literal)

    def _settle_updates(self, place: int) -> None:
        for effect in self.changes.effects[place]:
            if isinstance(effect.change, Update):
                self._settle(place, effect.condition)
                if self.history.holds(effect.condition, place):
                    for literal in self._readings(place, self.changes.readings(effect.change)):
                        self._require(place, literal)

    def _readings(self, place: int, read: Iterable[Literal | Fluent]) -> Iterator[Literal]:
        for fluent in read:
            if isinstance(fluent, Fluent) and self._given[place].value(fluent) is None:
                yield Literal(fluent.equals(self.history.value(fluent, place)))

    def _reasons(self, place: int, formula: Formula, truth: bool) -> list[Literal]:
        """The further literals to require, so that the formula surely has this truth."""
        if isinstance(formula, Literal):
            literal = formula if truth else formula.negated()
            return [] if self._given[place].knows(literal) else [literal]
        if isinstance(formula, Comparison):
            return list(self._readings(place, mentioned(formula)))
        assert isinstance(formula, And | Or)
        if isinstance(formula, And) == truth:
            return [found for part in formula.parts for found in self._reasons(place, part, truth)]
        parts = [part for part in formula.parts if self.history.holds(part, place) == truth]
        choices = (self._reasons(place, part, truth) for part in parts)
        return min(choices, key=lambda literals: self._burden(place, literals))

    def _burden(self, place: int, literals: list[Literal]) -> tuple[int, int]:
        """A guess at the order that links would cost: early producers, and few, are better."""
        return max((self._producer(place, k) for k in literals), default=0), len(literals)

    def _producer(self, place: int, literal: Literal) -> int:
        undone = self.history.last(undoing(literal), place)
        if literal.atom.counter:
            return undone
        made = self.history.fired[literal] | self.changes.initially(literal)
        makers = made & (1 << place) - (1 << undone)
        if (wished := self._wished[place].get(literal)) is not None and makers >> wished & 1:
            return wished
        return lowest((self._before and makers & self._before[place]) or makers)

    def _link_agenda(self) -> None:
        changes = self.changes
        for consumer, literal in self._agenda:  # which grows under ADL
            changes.budget.check()
            producer = self._producer(consumer, literal)
            self.links.append(Link(changes.ids[producer], literal, changes.ids[consumer]))
            if not changes.conditional:
                continue
            causes = [e.condition for e in changes.effects[producer] if e.change == literal]
            if causes and TRUE not in causes:
                self._settle(producer, Or(tuple(causes)))
            for place, condition in changes.conditional.get(undoing(literal), ()):
                if producer < place < consumer:  # no ordering can help, so confront it
                    self._settle(place, condition)
        self._agenda.clear()
