"""`deorder`: from any valid plan to a partial plan with as little order as can be found."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from attrs import frozen

from pop.errors import PopError, did_you_mean
from pop.flexibility.elimination import shorter_plans
from pop.flexibility.generalization import Calls, eog, generalize, replay
from pop.flexibility.maxsat import require_solver
from pop.flexibility.rebinding import Rebinding
from pop.flexibility.reordering import Minimization
from pop.limits import Budget, LimitReached
from pop.model.task import Task
from pop.plans.parts import Step
from pop.plans.plan import PartialPlan

METHODS = ("eog", "minimum", "reorder")
REBINDING_SHARE = 0.8  # of the time that is left, where MaxSAT is to follow


@frozen
class Deordering:
    """`optimal` means proved: no safe causal links for these steps order fewer pairs.

    For the method `minimum` that is among the plans that respect the given order. `reason` says why
    there is no proof, and `dropped` lists the steps that were not needed.
    """

    plan: PartialPlan
    method: str
    optimal: bool = False
    reason: str = ""
    dropped: tuple[Step, ...] = ()
    rebound: tuple[tuple[Step, Step], ...] = ()  # each step whose objects changed: old, new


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
    `reorder` the fewest in any order. `drop_steps` removes needless steps, and `rebind` chooses the
    steps' objects again. At the time limit the best plan so far is returned; `on_better` hears of
    each as it comes. An invalid plan raises `InvalidPlanError`.
    """
    if method not in METHODS:
        advice = did_you_mean(method, METHODS) or f"; choose from {', '.join(METHODS)}"
        raise PopError(f"unknown method '{method}'{advice}")
    if method != "eog":
        require_solver()
    clock = budget or Budget(time_limit)  # without a budget, EOG's plan is always there to return
    if isinstance(plan, PartialPlan):
        history = replay(task, plan.linearize(), budget)
        first = max(generalize(history), generalize(history, plan.links), key=lambda p: p.flex)
    else:
        first = eog(task, plan, budget)
    job = _Job(first, method, clock, on_better)
    try:
        if drop_steps:
            job.drop_steps()
        if rebind:
            job.rebind(seed)
        if drop_steps and rebind:
            job.drop_steps()
        return job.minimize()
    except LimitReached as limit:
        return job.result(str(limit))


class _Job:
    def __init__(
        self,
        plan: PartialPlan,
        method: str,
        budget: Budget,
        on_better: Callable[[Deordering], None] | None,
    ) -> None:
        self.given, self.method, self.budget, self.on_better = plan, method, budget, on_better
        self._keep(plan)

    def result(self, reason: str) -> Deordering:
        kept = {step.id: step for step in self.plan.steps}
        dropped = tuple(step for step in self.given.steps if step.id not in kept)
        pairs = ((step, kept.get(step.id, step)) for step in self.given.steps)
        rebound = tuple((old, new) for old, new in pairs if old != new)
        return Deordering(self.plan, self.method, not reason, reason, dropped, rebound)

    def drop_steps(self) -> None:
        self._keep_last(shorter_plans(self.plan.task, self.plan.steps, self.budget))

    def rebind(self, seed: int) -> None:
        seconds = self.budget.remaining * (1 if self.method == "eog" else REBINDING_SHARE)
        share = Budget(seconds, on_tick=self.budget.check)
        with suppress(LimitReached):  # the later stages go on if only the share has run out
            self._keep_last(Rebinding(self.plan, self.method != "minimum", seed, share).run())
        self.budget.check()

    def minimize(self) -> Deordering:
        if not self.plan.order.ordered_pairs:
            return self.result("")
        if self.method == "eog":
            return self.result("EOG proves nothing")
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
