"""Where a plan stands, given the steps done and the state observed."""

from collections.abc import Iterable
from contextlib import suppress

from attrs import evolve, field, frozen

from pop.bitset import lowest
from pop.errors import PopError
from pop.execution.observation import Facts, changed_state, observed_state, starting_from
from pop.flexibility import InvalidPlanError, Verdict, add_links, verify
from pop.limits import Budget
from pop.model.formulas import Literal
from pop.plans import describe
from pop.plans.knowledge import UNDEFINED
from pop.plans.names import StepRef
from pop.plans.parts import FINISH, START, Link, OpenCondition, Step
from pop.plans.plan import PartialPlan
from pop.simulator import State, holds, simulate


@frozen
class Progress:
    """`remaining` is the rest of `plan`, for a task that starts in the observed `state`.

    Its broken links have become open conditions, and `verdict` is on all its linearisations.
    """

    plan: PartialPlan = field(repr=False)
    state: State = field(repr=False)
    ready: tuple[Step, ...]  # nothing has to come first, and the precondition holds
    blocked: tuple[Step, ...]  # nothing has to come first, but the step cannot be taken
    broken: tuple[Link, ...]  # the producer is done and the consumer is not, yet it is false
    remaining: PartialPlan = field(repr=False)
    verdict: Verdict
    goal_holds: bool

    @property
    def reaches_goal(self) -> bool:
        """Whether the rest of the plan works in every order that it allows."""
        return self.verdict.valid

    def __str__(self) -> str:
        sections = {
            "May run next": [self.plan.name(step) for step in self.ready],
            "Due, but cannot run": [self.plan.name(step) for step in self.blocked],
            "Broken links": [describe(self.plan, link) for link in self.broken],
        }
        lines = ["\n  ".join([f"{title}:", *items]) for title, items in sections.items() if items]
        if self.goal_holds:
            lines.append("The goal holds now.")
        if not self.verdict.valid:
            judged = "does not work" if self.verdict.exact else "is undecided"
            lines.append(f"The rest of the plan {judged}: {self.verdict.reason}.")
        elif self.remaining.steps:
            lines.append("The rest of the plan reaches the goal.")
        return "\n".join(lines)


def monitor(
    plan: PartialPlan,
    done: Iterable[StepRef] | StepRef = (),
    state: State | Facts | None = None,
    *,
    changed: Facts = (),
    budget: Budget | None = None,
) -> Progress:
    """Which steps may run next, which links are broken, and whether the rest reaches the goal.

    `state` is all that is observed to be true; without it, it is what the steps `done` should have
    brought about. `changed` lists departures from that state, such as "~on(a, b), table(a)".
    """
    if plan.has_variables:
        raise PopError("a plan can be executed only once its variables are bound")
    if not plan.links:
        with suppress(InvalidPlanError):  # the verdict will say what is wrong with it
            plan = add_links(plan, budget)
    steps = _steps_done(plan, [done] if isinstance(done, StepRef) else done)
    seen = _expected(plan, steps) if state is None else observed_state(plan.task, state)
    seen = changed_state(plan.task, seen, changed)

    past = {START, *(step.id for step in steps)}
    active = [k for k in plan.links if k.producer in past and k.consumer not in past]
    broken = tuple(link for link in active if not _holds(plan, link.literal, seen))
    remaining = _rest(plan, past, set(broken), seen)
    order = remaining.order
    due = [remaining.step(order.ids[place]) for place in order.minimal(order.real)]
    ready = tuple(step for step in due if _can_take(plan, step, seen))
    blocked = tuple(step for step in due if step not in ready)
    verdict, goal_holds = verify(remaining, budget), holds(plan.task, plan.task.goal, seen)
    return Progress(plan, seen, ready, blocked, broken, remaining, verdict, goal_holds)


def _steps_done(plan: PartialPlan, done: Iterable[StepRef]) -> list[Step]:
    """An action that is named twice means its first occurrence and then its second."""
    order, steps, past = plan.order, [], 1
    for reference in done:
        step = plan.step(reference)
        if step.id in (START, FINISH):
            raise PopError(f"{plan.name(step)} is not a step that can be done")
        if isinstance(reference, str) and "#" not in reference:
            twins = [s for s in plan.linearize() if (s.action, s.args) == (step.action, step.args)]
            step = next((s for s in twins if not past >> order.place[s.id] & 1), step)
        if past >> order.place[step.id] & 1:
            raise PopError(f"{plan.name(step)} is done twice")
        past |= 1 << order.place[step.id]
        steps.append(step)
    for step in steps:
        if missing := order.before[order.place[step.id]] & ~past:
            first = plan.name(order.ids[lowest(missing)])
            raise PopError(f"{plan.name(step)} is done, but {first} must come before it and is not")
    return steps


def _expected(plan: PartialPlan, steps: list[Step]) -> State:
    """The steps are taken in the order given, as far as the plan allows that order."""
    ids = {step.id for step in steps}
    orderings = tuple(o for o in plan.orderings if o.after in ids)
    links = tuple(link for link in plan.links if link.consumer in ids)
    simulation = simulate(plan.task, PartialPlan(plan.task, tuple(steps), orderings, links).calls())
    if simulation.failure and simulation.failure.step < len(steps):
        raise PopError(
            f"the steps done do not work, so the state must be given: {simulation.failure}"
        )
    atoms, values = set(simulation.start.atoms), dict(simulation.start.values)
    for change in simulation.changes:
        atoms.difference_update(change.deleted)
        atoms.update(change.added)
        values.update(change.values)
    return State(frozenset(atoms), values)


def _holds(plan: PartialPlan, literal: Literal, state: State) -> bool:
    if counter := literal.atom.counter:
        value = str(state.values.get(counter, UNDEFINED))
        return (value == literal.atom.args[-1]) == literal.positive
    return holds(plan.task, literal, state)


def _can_take(plan: PartialPlan, step: Step, state: State) -> bool:
    failure = simulate(plan.task, [(step.action, step.args)], start=state).failure
    return failure is None or failure.step > 0


def _rest(plan: PartialPlan, past: set[int], broken: set[Link], state: State) -> PartialPlan:
    """What the steps done have given now comes from Start."""

    def renewed(link: Link) -> Link:
        return evolve(link, producer=START) if link.producer in past else link

    ahead = [link for link in plan.links if link.consumer not in past]
    reopened = [OpenCondition(link.literal, link.consumer) for link in ahead if link in broken]
    return PartialPlan(
        starting_from(plan.task, state),
        tuple(step for step in plan.steps if step.id not in past),
        tuple(
            evolve(ordering, link=ordering.link and renewed(ordering.link))
            for ordering in plan.orderings
            if ordering.before not in past
        ),
        tuple(renewed(link) for link in ahead if link not in broken),
        (*(goal for goal in plan.open_conditions if goal.step not in past), *reopened),
    )
