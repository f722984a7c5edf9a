"""The search for other objects, which is Waters, Padgham and Sardina's problem (2020).

The method is simulated annealing: swap an object for another in a run of steps, mend what that
breaks, and count EOG's ordered pairs.
"""

from collections.abc import Iterator
from math import inf, log
from random import Random

from pop.flexibility.dropping import is_dearer
from pop.flexibility.footprints import ordered_pairs, shuffled
from pop.flexibility.generalization import InvalidPlanError, generalize, replay
from pop.flexibility.rebinding.catalogue import Catalogue
from pop.flexibility.rebinding.mending import Mending
from pop.flexibility.rebinding.timeline import Entry, Timeline
from pop.limits import Budget
from pop.plans.parts import Step
from pop.plans.plan import PartialPlan

PATIENCE = 300  # attempts without a better plan, for each step
MOST_PATIENCE = 15_000
TEMPERATURE = 0.1  # in ordered pairs, for each step
RESHUFFLE = 20  # attempts between new linearisations
PARTS = 4  # of an allowance

Kind = tuple[str, int, str]  # an action, one of its parameters, and how far a change to it goes
_REACHES = ("step", "run", "rest", "exchange")


class Rebinding:
    def __init__(self, plan: PartialPlan, may_move: bool, seed: int, budget: Budget) -> None:
        self.plan, self._may_move, self._budget = plan, may_move, budget
        self._rng, self._catalogue, self._cost = Random(seed), Catalogue(plan.task), plan.cost
        operator = self._catalogue.operator
        steps = [(step.id, operator(step.action, step.args)) for step in plan.steps]
        self._timeline = Timeline(self._catalogue, steps)
        self._pairs = ordered_pairs(self._timeline.precedence())
        schemas = dict.fromkeys(made.schema for _, made in steps)
        self._choices = {(s.name, n): list(d) for s in schemas for n, d in enumerate(s.domains)}
        self._kinds: list[Kind] = [
            (*key, reach)
            for key, objects in self._choices.items()
            for reach in _REACHES
            if len(objects) > 1
        ]
        self._work = 0
        # Attempts go where they have paid before.
        self._rewards, self._tries = [1.0] * len(self._kinds), [1.0] * len(self._kinds)

    def run(self, allowance: float = inf, parts: int = PARTS) -> Iterator[list[Step]]:
        """Yield ever looser sequences, until a long run of attempts has found none.

        Of an `allowance` of work, in rough microseconds, each gain frees a further part.
        """
        best, idle, size = self.plan.order.ordered_pairs, 0, len(self.plan.steps)
        granted = allowance / parts
        while self._kinds and best and idle < min(PATIENCE * size, MOST_PATIENCE):
            weights = [r / t for r, t in zip(self._rewards, self._tries, strict=True)]
            for index in self._rng.choices(range(len(weights)), weights, k=RESHUFFLE):
                self._budget.check()
                if self._work > granted:
                    return
                idle += 1
                if (pairs := self._attempt(index)) is not None and pairs < best:
                    best, idle = pairs, 0
                    granted = min(self._work + allowance / parts, allowance)
                    yield self._steps()
            self._reshuffle()

    def _steps(self) -> list[Step]:
        entries = self._timeline.sequence()
        return [Step(e.step, e.operator.schema.name, e.operator.args) for e in entries]

    def _attempt(self, index: int) -> int | None:
        """The new number of ordered pairs, if a change of this kind was made and kept."""
        mending = Mending(self._timeline, self._rng, self._may_move)
        self._swap(mending, self._kinds[index])
        mended = mending.edits and mending.finish()
        self._tries[index] += 1 + len(mending.edits) / 4
        size = len(self.plan.steps)
        self._work += 10 + size // 2 + 12 * mending.trials + 3 * size * bool(mended)
        if mended:
            pairs = ordered_pairs(self._timeline.precedence())
            heat = TEMPERATURE * size * -log(1 - self._rng.random())
            if pairs <= self._pairs + heat and (true_pairs := self._checked(pairs)) is not None:
                self._rewards[index] += 1 if pairs < self._pairs else 0.02
                self._pairs = pairs
                return true_pairs
        mending.undo()
        return None

    def _checked(self, pairs: int) -> int | None:
        """Beyond STRIPS, the timeline's word is only a guess."""
        if self._catalogue.complete:
            return pairs
        self._work += 60 * len(self.plan.steps) + len(self.plan.task.init)
        try:
            plan = generalize(replay(self.plan.task, self._steps(), self._budget))
        except InvalidPlanError:
            return None
        if is_dearer(plan.task, plan.cost, self._cost):
            return None
        return plan.order.ordered_pairs

    def _swap(self, mending: Mending, kind: Kind) -> None:
        """Put one object for another, from a step of this action on."""
        rng, (action, parameter, reach) = self._rng, kind
        entries = self._timeline.sequence()
        first = rng.choice([n for n, e in enumerate(entries) if e.operator.schema.name == action])
        old = entries[first].operator.args[parameter]
        new = rng.choice(self._choices[action, parameter])
        swaps = {old: new, new: old} if reach == "exchange" else {old: new}
        left = {"step": 1, "run": 2 + int(rng.expovariate(0.3))}.get(reach, len(entries))
        for entry in entries[first:] if old != new else ():
            if left and not swaps.keys().isdisjoint(entry.operator.args):
                left -= 1
                self._substitute(mending, entry, swaps)

    def _substitute(self, mending: Mending, entry: Entry, swaps: dict[str, str]) -> None:
        args, changed = list(entry.operator.args), 0
        for n, domain in enumerate(entry.operator.schema.domains):
            if swaps.get(args[n]) in domain:
                args[n] = swaps[args[n]]
                changed |= 1 << n
        if changed:
            mending.apply_best(mending.rebound(entry, tuple(args), changed))

    def _reshuffle(self) -> None:
        """Lay the steps out afresh, so that others meet. Chains tend to stay together."""
        entries = self._timeline.sequence()
        if self._may_move and self._catalogue.complete:
            entries = [entries[n] for n in shuffled(self._timeline.precedence(), self._rng)]
        self._timeline = Timeline(self._catalogue, [(e.step, e.operator) for e in entries])
        self._pairs = ordered_pairs(self._timeline.precedence())
