"""`deorder`: from any valid plan to a partial plan with as little order as can be found."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from math import inf

from attrs import evolve, frozen

from pop.errors import PopError, did_you_mean
from pop.flexibility.dropping import shorter_plans
from pop.flexibility.generalization import (
    Calls,
    add_links,
    eog,
    generalize,
    replay,
)
from pop.flexibility.rebinding.annealing import Rebinding
from pop.flexibility.reordering.maxsat import require_solver
from pop.flexibility.reordering.search import Minimization
from pop.flexibility.verification import checked
from pop.limits import Budget, LimitReached
from pop.model.features import TEMPORAL, Feature
from pop.model.task import Task
from pop.plans.audit import link_faults
from pop.plans.parts import FINISH, START, Ordering, Step
from pop.plans.plan import PartialPlan

METHODS = ("eog", "minimum", "reorder", "block")
NO_PROOF = "the method proves nothing"
# The share of the time left that rebinding takes, and where blocks are to follow, its work.
REBINDING_SHARES = {"eog": 1, "minimum": 0.8, "reorder": 0.8, "block": 0.3}
REBINDING_ALLOWANCE = 3_000_000


@frozen
class Deordering:
    """`optimal` means proved: no safe causal links for these steps order fewer pairs.

    For the method `minimum` that is among the plans that respect the given order. `reason` says why
    there is no proof, and `dropped` lists the steps that were not needed or were replaced.
    """

    plan: PartialPlan
    method: str
    optimal: bool = False
    reason: str = ""
    dropped: tuple[Step, ...] = ()
    rebound: tuple[tuple[Step, Step], ...] = ()  # each step whose objects changed: old, new
    added: tuple[Step, ...] = ()  # the steps of blocks that were planned anew


def deorder(
    task: Task,
    plan: Calls | PartialPlan,
    method: str = "eog",
    *,
    drop_steps: bool = False,
    rebind: bool = False,
    seed: int = 0,
    time_limit: float | None = None,
    budget: Budget | None = None,
    on_better: Callable[[Deordering], None] | None = None,
) -> Deordering:
    """Loosen a valid plan: a sequence of steps such as "stack(a, b)", or a partial plan.

    `eog` is fast. `minimum` finds the fewest ordered pairs that respect the given order, and
    `reorder` the fewest in any order. `block` groups steps into blocks that are ordered as wholes.
    `drop_steps` removes needless steps. `rebind` chooses the steps' objects again, and with `block`
    it also plans blocks anew. At the time limit the best plan so far is returned; `on_better` hears
    of each as it comes. An invalid plan raises `InvalidPlanError`.
    """
    if method not in METHODS:
        advice = did_you_mean(method, METHODS) or f"; choose from {', '.join(METHODS)}"
        raise PopError(f"unknown method '{method}'{advice}")
    if task.is_temporal:
        return _timed(task, plan, method, drop_steps or rebind, budget)
    if method in ("minimum", "reorder"):
        require_solver()
    clock = budget or Budget(time_limit)  # without a budget, EOG's plan is always there to return
    given = None
    if isinstance(plan, PartialPlan):
        given = checked(evolve(plan, task=task), budget)
        history = replay(task, plan.linearize(), budget)
        options = [generalize(history), generalize(history, plan.links)]
        if given and not given.links:
            options.append(generalize(history, add_links(given, budget).links))
        first = max(options, key=lambda option: option.flex)
    else:
        first = eog(task, plan, budget)
    job = _Job(first, given, method, clock, on_better)
    try:
        if drop_steps:
            job.drop_steps()
        unbound = job.plan
        if rebind:
            job.rebind(seed)
        if drop_steps and job.plan is not unbound:
            job.drop_steps()
        return job.form_blocks(unbound, seed, rebind) if method == "block" else job.minimize()
    except LimitReached as limit:
        return job.result(str(limit))


def _timed(
    task: Task, plan: Calls | PartialPlan, method: str, changes_steps: bool, budget: Budget | None
) -> Deordering:
    if method != "eog" or changes_steps:
        what = "dropping or rebinding steps" if method == "eog" else f"the method {method}"
        task.check_supported(what, set(Feature) - TEMPORAL)
    if isinstance(plan, PartialPlan):
        checked(evolve(plan, task=task), budget)
        plan = plan.schedule()
    return Deordering(eog(task, plan, budget), method, reason=NO_PROOF)


def _with_sound_links(plan: PartialPlan) -> PartialPlan:
    """With links that show why it works; or with none, if it relies on a white knight."""
    linked = add_links(plan)
    if not link_faults(linked):
        return linked
    real = (k for k in plan.links if k.producer != START and k.consumer != FINISH)
    pairs = [(o.before, o.after) for o in plan.orderings] + [(k.producer, k.consumer) for k in real]
    orderings = tuple(Ordering(*pair) for pair in dict.fromkeys(pairs))
    return evolve(plan, orderings=orderings, links=(), open_conditions=())


class _Job:
    def __init__(
        self,
        plan: PartialPlan,
        given: PartialPlan | None,
        method: str,
        budget: Budget,
        on_better: Callable[[Deordering], None] | None,
    ) -> None:
        self.first, self.given = plan, given
        self.method, self.budget, self.on_better = method, budget, on_better
        self._keep(plan)

    def result(self, reason: str) -> Deordering:
        given, plan = self.given, self.plan
        if given and len(given.steps) == len(plan.steps) and given.flex > plan.flex:
            why = "the given plan is freer than any that was found with safe causal links"
            return Deordering(_with_sound_links(given), self.method, reason=why)
        kept = {step.id: step for step in plan.steps}
        dropped = tuple(step for step in self.first.steps if step.id not in kept)
        pairs = ((step, kept.get(step.id, step)) for step in self.first.steps)
        rebound = tuple((old, new) for old, new in pairs if old != new)
        known = {step.id for step in self.first.steps}
        added = tuple(step for step in plan.steps if step.id not in known)
        return Deordering(plan, self.method, not reason, reason, dropped, rebound, added)

    def drop_steps(self) -> None:
        self._keep_last(shorter_plans(self.plan.task, self.plan.steps, self.budget))

    def rebind(self, seed: int) -> None:
        share = Budget(
            self.budget.remaining * REBINDING_SHARES[self.method], on_tick=self.budget.check
        )
        allowance = REBINDING_ALLOWANCE if self.method == "block" else inf
        with suppress(LimitReached):  # the later stages go on if only the share has run out
            rebinding = Rebinding(self.plan, self.method != "minimum", seed, share)
            self._keep_last(rebinding.run(allowance))
        self.budget.check()

    def form_blocks(self, unbound: PartialPlan, seed: int, rebind: bool) -> Deordering:
        """Objects that suit EOG may suit blocks less, so the plan before rebinding is tried too."""
        from pop.flexibility.blocks.method import with_blocks

        fresh = count(max((step.id for step in self.first.steps), default=FINISH) + 1)
        starts = [self.plan] if self.plan is unbound else [self.plan, unbound]
        for plan in with_blocks(starts, seed, self.budget, fresh if rebind else None):
            if plan.flex >= self.plan.flex:
                self._keep(plan)
        return self.result(NO_PROOF if self.plan.order.ordered_pairs else "")

    def minimize(self) -> Deordering:
        if not self.plan.order.ordered_pairs:
            return self.result("")
        if self.method == "eog":
            return self.result(NO_PROOF)
        search = Minimization(self.plan, self.method == "minimum", self.budget)
        for plan in search.run():
            self._keep(plan)
        return self.result(search.doubt)

    def _keep(self, plan: PartialPlan) -> None:
        self.plan = plan
        if self.on_better:
            self.on_better(self.result("the search was interrupted"))

    def _keep_last(self, sequences: Iterator[list[Step]]) -> None:
        """Only the last is given links, however the sequences end."""
        last = None
        try:
            for steps in sequences:
                last = steps
        finally:
            if last is not None:
                self._keep(generalize(replay(self.plan.task, last)))
