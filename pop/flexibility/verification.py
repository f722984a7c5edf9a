"""Verifying all of a plan's linearisations at once."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from random import Random

from attrs import field, frozen

from pop.bitset import lowest, members
from pop.display import Displayed
from pop.errors import PopError
from pop.flexibility.history import History, InvalidPlanError
from pop.flexibility.necessity import Doubt, Necessity
from pop.limits import Budget
from pop.plans.changes import Changes
from pop.plans.interference import interference
from pop.plans.order import CycleError, Order
from pop.plans.parts import Step
from pop.plans.plan import PartialPlan
from pop.simulator import NotApplicableError, Simulation, State, apply, holds, simulate
from pop.simulator.steps import Change

TRIAL_ORDERS = 20  # of each kind, suspect and random, before the exhaustive search
STATE_LIMIT = 20_000  # of the exhaustive search


@frozen
class Verdict(Displayed):
    """Whether every linearisation works.

    `valid` is true only with a proof. If `exact` is false there is neither a proof nor a failure.
    An invalid plan comes with a failing `order`, and with its `states` up to the failure.
    """

    valid: bool
    reason: str
    exact: bool = True
    order: tuple[Step, ...] = ()
    simulation: Simulation | None = field(default=None, repr=False)  # of that order
    faults: tuple[str, ...] = ()  # in the causal links and levels, where `validate` found any

    @property
    def states(self) -> tuple[State, ...]:
        return self.simulation.states if self.simulation else ()

    def __bool__(self) -> bool:
        return self.valid

    def __str__(self) -> str:
        word = "Valid" if self.valid else "Invalid" if self.exact else "Undecided"
        lines = [f"{word}: {self.reason}."]
        if self.order and self.simulation:
            lines.append("One order that fails, with what each step makes true and false:")
            outcomes = [*map(_outcome, self.simulation.changes), "cannot be taken"]
            for number, (step, outcome) in enumerate(zip(self.order, outcomes, strict=False), 1):
                lines.append(f"  {number}. {step}: {outcome}")
        if self.faults:
            lines.append("\n  ".join(["Faults in the causal links:", *self.faults]))
        return "\n".join(lines)


def _outcome(change: Change) -> str:
    parts = [*map(str, change.added), *(f"~{a}" for a in change.deleted if a not in change.added)]
    parts += [f"{fluent} = {value}" for fluent, value in change.values.items()]
    return ", ".join(parts) or "nothing"


def verify(plan: PartialPlan, budget: Budget | None = None) -> Verdict:
    """Whether every order that the plan allows solves its task. Links count only as orderings.

    With unconditional effects and conjunctive conditions this is exact and polynomial. Otherwise
    the question is co-NP-hard, and a search of bounded size takes over where the proof fails.
    """
    if plan.network is not None:
        from pop.flexibility.timed import verify_timed

        fault = verify_timed(plan, budget)
        return Verdict(not fault, fault or "every schedule that the plan allows reaches the goal")
    try:
        order = plan.order
    except CycleError as cycle:
        return Verdict(False, cycle.message)
    if plan.has_variables:
        raise PopError("a plan can be verified only once its variables are bound")
    steps = plan.linearize()
    reference = simulate(plan.task, plan.calls(), budget)
    if not reference.valid:
        return _refuted(steps, reference)
    changes = Changes(plan.task, steps, budget)
    necessity = Necessity(History(changes, reference), order)
    if not necessity.prove():
        suspects = (adverse_order(order, doubt) for doubt in necessity.doubts())
        search = _Exhaustion(changes, order, reference.start)
        for source in (islice(suspects, TRIAL_ORDERS), _random_orders(order), search.failures()):
            for places in source:
                changes.budget.check()
                trial = tuple(steps[place - 1] for place in places)
                simulation = simulate(
                    plan.task, [(step.action, step.args) for step in trial], budget
                )
                if not simulation.valid:
                    return _refuted(trial, simulation)
        if not search.finished:
            reason = (
                "no order was found to fail, but with this plan's disjunctions, conditional "
                f"effects or numbers a proof would visit over {STATE_LIMIT:,} states"
            )
            return Verdict(False, reason, exact=False)
    return Verdict(True, "every order that the plan allows reaches the goal")


def checked(plan: PartialPlan, budget: Budget | None = None) -> PartialPlan | None:
    """The plan if every order is sure to work, or None. If one fails it is `InvalidPlanError`."""
    verdict = verify(plan, budget)
    if verdict.exact and not verdict.valid:
        raise InvalidPlanError(f"the plan is invalid: {verdict.reason}")
    return plan if verdict.valid else None


def _refuted(steps: tuple[Step, ...], simulation: Simulation) -> Verdict:
    assert simulation.failure is not None
    reason = simulation.failure.message.rstrip(".")
    return Verdict(False, reason, order=steps, simulation=simulation)


def adverse_order(order: Order, doubt: Doubt) -> list[int]:
    """An order with nothing between the spoiler and the victim that is not forced to be there."""
    victim, spoiler, between = doubt
    for harmer in members(between):
        between |= order.before[harmer]
    between |= order.after[spoiler] & order.before[victim]
    first = (order.before[spoiler] | order.before[victim]) & ~between
    ranks = (1, 1 << spoiler), (3, 1 << victim), (2, between), (0, first), (4, -1)
    return order.arranged(lambda unit: next(rank for rank, places in ranks if unit & places))


def _random_orders(order: Order) -> Iterator[list[int]]:
    rng = Random(0)
    for _ in range(TRIAL_ORDERS):
        times = [0.0]
        for direct in order.predecessors[1:-1]:
            times.append(max(times[place] for place in direct) + rng.expovariate(1) ** 3)
        yield order.arranged(lambda unit: times[lowest(unit)])  # noqa: B023 - it is called at once


def _rank(ranks: dict[int, int], unit: int) -> int:
    return min(ranks.get(place, len(ranks)) for place in members(unit))


class _Exhaustion:
    """Depth-first search over the steps done and the state that they leave."""

    def __init__(self, changes: Changes, order: Order, initial: State) -> None:
        self.changes, self.order, self.initial = changes, order, initial
        self.finished = False

    def failures(self) -> Iterator[Sequence[int]]:
        changes, order = self.changes, self.order
        clashes = interference(changes)
        # A state is kept as its difference from the first, since most of it never changes.
        stack: list[tuple[int, State, tuple[int, ...]]]
        stack = [(order.real, State(frozenset(), self.initial.values), ())]
        seen: set[tuple[int, State]] = set()
        while stack and len(seen) <= STATE_LIMIT:
            left, difference, path = stack.pop()
            state = self._toggled(difference)
            if not left and not holds(changes.task, changes.needs[-1], state):
                yield path
            ready = order.ready(~left)
            # A step that commutes with all that might precede it may as well go first.
            free = [place for place in ready if not clashes[place] & left & ~order.after[place]]
            for place in (not order.blocks and free[:1]) or ready:
                changes.budget.check()
                step, rest = changes.steps[place - 1], left ^ 1 << place
                try:
                    following = apply(changes.task, state, (step.action, step.args))
                except NotApplicableError:
                    rank = {done: number for number, done in enumerate((*path, place))}
                    yield order.arranged(partial(_rank, rank))
                    continue
                if (node := (rest, self._toggled(following))) not in seen:
                    seen.add(node)
                    stack.append((*node, (*path, place)))
        self.finished = not stack

    def _toggled(self, state: State) -> State:
        return State(state.atoms ^ self.initial.atoms, state.values)
