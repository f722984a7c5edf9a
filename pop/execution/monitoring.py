"""Where a plan stands, given the steps done and the state observed."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from attrs import evolve, field, frozen

from pop.bitset import lowest, mask_of
from pop.display import Displayed
from pop.errors import PopError
from pop.execution.observation import Facts, changed_state, observed_state, starting_from
from pop.flexibility import InvalidPlanError, Verdict, add_links, verify
from pop.limits import Budget
from pop.model.action import Call
from pop.plans import describe
from pop.plans.interference import conflicts
from pop.plans.names import StepRef
from pop.plans.parts import FINISH, START, Link, OpenCondition, Ordering, Reason, Shortfall, Step
from pop.plans.plan import PartialPlan
from pop.simulator import NotApplicableError, State, holds, simulate
from pop.simulator.conditions import World
from pop.simulator.steps import take_step


@frozen
class Progress(Displayed):
    """`remaining` is the rest of `plan`, for a task that starts in the observed `state`.

    Its broken links have become open conditions, and `verdict` is on all its linearisations.
    """

    plan: PartialPlan = field(repr=False)
    state: State = field(repr=False)
    ready: tuple[Step, ...]  # may start now: any of them, or all together
    blocked: tuple[Step, ...]  # nothing has to come first, but the step cannot be taken
    broken: tuple[Link, ...]  # the producer is done and the consumer is not, yet it is false
    remaining: PartialPlan = field(repr=False)
    verdict: Verdict
    goal_holds: bool
    waiting: tuple[Step, ...] = ()  # could go next, but not beside a step that is ready or running
    running: tuple[Step, ...] = ()

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        """The comparisons that the steps ahead need, and that are now in doubt."""
        return () if self.verdict.valid else self.remaining.shortfalls

    @property
    def reaches_goal(self) -> bool:
        """Whether the rest of the plan works in every order that it allows."""
        return self.verdict.valid

    def __str__(self) -> str:
        sections = {
            "Running": [self.plan.name(step) for step in self.running],
            "May run next": [self.plan.name(step) for step in self.ready],
            "Due, but not at the same time": [self.plan.name(step) for step in self.waiting],
            "Due, but cannot run": [self.plan.name(step) for step in self.blocked],
            "Broken links": [describe(self.plan, link) for link in self.broken],
            "Shortfalls": [describe(self.plan, each) for each in self.shortfalls],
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
    running: Iterable[StepRef] | StepRef = (),
    budget: Budget | None = None,
) -> Progress:
    """Which steps may run next, which links are broken, and whether the rest reaches the goal.

    `state` is all that is observed to be true; without it, it is what the steps `done` should have
    brought about. `changed` lists departures from that state, such as "~on(a, b), table(a)".
    Steps that are `running` count as not done yet, and as having had what they need.
    """
    if plan.network is not None:
        raise PopError("a timed plan is followed with dispatch(plan), which knows the time")
    if plan.has_variables:
        raise PopError("a plan can be executed only once its variables are bound")
    if not plan.links:
        with suppress(InvalidPlanError):  # the verdict will say what is wrong with it
            plan = add_links(plan, budget)
    steps = _steps_named(plan, done, [])
    busy = _steps_named(plan, running, steps)
    seen = _expected(plan, steps) if state is None else observed_state(plan.task, state)
    seen = changed_state(plan.task, seen, changed)
    # A robot in transit is nowhere, which is no failure of the step that moves it.
    ids = {step.id for step in busy}
    seen = changed_state(plan.task, seen, [k.literal for k in plan.links if k.consumer in ids])

    past = {START, *(step.id for step in steps)}
    links = [_renewed(plan, link, past) for link in plan.links if link.consumer not in past]
    active = (link for link in links if link.producer in past)
    broken = tuple(link for link in active if not holds(plan.task, link.literal, seen))
    remaining = _rest(plan, past, links, set(broken), seen)
    order = remaining.order
    due = [remaining.step(order.ids[place]) for place in order.minimal(order.real)]
    world = World(plan.task, seen.atoms, seen.values, budget)
    can_go = {step: _can_take(world, step) for step in due}
    blocked = tuple(step for step in due if not can_go[step])
    ready, waiting = _together(remaining, busy, [s for s in due if can_go[s] and s.id not in ids])
    verdict = _by_name(plan, verify(remaining, budget), remaining)
    goal_holds = holds(plan.task, plan.task.goal, seen)
    return Progress(
        plan, seen, ready, blocked, broken, remaining, verdict, goal_holds, waiting, tuple(busy)
    )


def _together(
    plan: PartialPlan, running: list[Step], able: list[Step]
) -> tuple[tuple[Step, ...], tuple[Step, ...]]:
    """Those of the steps that interfere with none before them, and the others."""
    if len(running) + len(able) < 2:
        return tuple(able), ()
    place, clashes = plan.order.place, conflicts(plan.support.changes, plan.order)
    taken = mask_of(place[step.id] for step in running)
    ready, waiting = [], []
    for step in able:
        if clashes[place[step.id]] & taken:
            waiting.append(step)
        else:
            ready.append(step)
            taken |= 1 << place[step.id]
    return tuple(ready), tuple(waiting)


def _by_name(plan: PartialPlan, verdict: Verdict, remaining: PartialPlan) -> Verdict:
    """A step's number in some order of the rest is not its number in the plan, so leave it out."""
    if not verdict.simulation or not verdict.order:
        return verdict
    named = simulate(remaining.task, verdict.order, names=[*map(plan.name, verdict.order)])
    reason = verdict.reason.replace(str(verdict.simulation.failure), str(named.failure))
    return evolve(verdict, reason=reason)


def _steps_named(
    plan: PartialPlan, given: Iterable[StepRef] | StepRef, done: list[Step]
) -> list[Step]:
    """Steps that have begun, beside those `done`.

    An action that is named twice means its first occurrence and then its second.
    """
    order, steps = plan.order, []
    past = 1 | mask_of(order.place[step.id] for step in done)
    twins: dict[Call, int] = defaultdict(int)
    for place, step in enumerate(plan.linearize(), 1):
        twins[step.action, step.args] |= 1 << place
    for reference in [given] if isinstance(given, StepRef) else given:
        step = plan.step(reference)
        if step.id in (START, FINISH):
            raise PopError(f"{plan.name(step)} is not a step that can be done")
        left = twins[step.action, step.args] & ~past
        if left and isinstance(reference, str) and "#" not in reference:
            step = plan.step(order.ids[lowest(left)])
        if past >> order.place[step.id] & 1:
            raise PopError(f"{plan.name(step)} is done twice")
        past |= 1 << order.place[step.id]
        steps.append(step)
    for step in steps:
        if missing := order.before[order.place[step.id]] & ~past:
            first = plan.name(order.ids[lowest(missing)])
            raise PopError(f"{plan.name(step)} is done, but {first} must come before it and is not")
    narrowest = order.scope(past)
    for block in order.blocks:
        if 0 < block & past < block and narrowest & ~block:
            one, other = (plan.name(order.ids[lowest(b & past)]) for b in (block, narrowest))
            raise PopError(f"{one} and {other} begin two blocks, but one must end before the other")
    return steps


def _expected(plan: PartialPlan, steps: list[Step]) -> State:
    """The steps are taken in the order given, as far as the plan allows that order."""
    ids = {step.id for step in steps}
    orderings = tuple(o for o in plan.orderings if o.after in ids)
    links = tuple(link for link in plan.links if link.consumer in ids)
    taken = PartialPlan(plan.task, tuple(steps), orderings, links, blocks=_within(plan, ids))
    names = [plan.name(step) for step in taken.linearize()]
    simulation = simulate(plan.task, taken.calls(), names=names)
    if simulation.failure and simulation.failure.step < len(steps):
        raise PopError(
            f"the steps done do not work, so the state must be given: {simulation.failure}"
        )
    return simulation.last_state


def _within(plan: PartialPlan, ids: set[int]) -> tuple[tuple[int, ...], ...]:
    """What the blocks have of these steps."""
    parts = (tuple(step for step in block if step in ids) for block in plan.blocks)
    return tuple(dict.fromkeys(part for part in parts if 1 < len(part) < len(ids)))


def _renewed(plan: PartialPlan, link: Link, past: set[int]) -> Link:
    """A block that is under way may have borrowed a literal, and will give it back."""
    if link.producer not in past or not plan.blocks:
        return link
    order = plan.order
    done = mask_of(order.place[step] for step in past)
    begun = (
        b for b in order.blocks if 0 < b & done < b and not b >> order.place[link.consumer] & 1
    )
    for step in map(plan.step, reversed(order.ids_of(next(begun, 0) & ~done))):
        effects = plan.task.instantiate(step.action, step.args).effects
        if any(effect.change == link.literal for effect in effects):
            return evolve(link, producer=step.id)
    return link


def _can_take(world: World, step: Step) -> bool:
    try:
        take_step(world, (step.action, step.args))
    except NotApplicableError:
        return False
    return True


def _rest(
    plan: PartialPlan, past: set[int], links: list[Link], broken: set[Link], state: State
) -> PartialPlan:
    """What the steps done have given now comes from Start. A block that is begun comes first."""

    def renewed(link: Link) -> Link:
        return evolve(link, producer=START) if link.producer in past else link

    order = plan.order
    done = mask_of(order.place[step] for step in past)
    orderings = [
        evolve(ordering, link=ordering.link and renewed(ordering.link))
        for ordering in plan.orderings
        if ordering.before not in past
    ]
    for block in (block for block in order.blocks if 0 < block & done < block):
        last, first = order.maximal(block & ~done), order.minimal(order.real & ~block & ~done)
        orderings += [
            Ordering(order.ids[a], order.ids[b], Reason.BLOCK) for a in last for b in first
        ]
    reopened = [OpenCondition(link.literal, link.consumer) for link in links if link in broken]
    steps = tuple(step for step in plan.steps if step.id not in past)
    return PartialPlan(
        starting_from(plan.task, state),
        steps,
        tuple(orderings),
        tuple(renewed(link) for link in links if link not in broken),
        (*(goal for goal in plan.open_conditions if goal.step not in past), *reopened),
        blocks=_within(plan, {step.id for step in steps}),
    )
