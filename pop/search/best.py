"""The best plans so far, by the measure that the user picked. Every engine reports here."""

from bisect import insort
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import NamedTuple, TypeAlias

from attrs import frozen

from pop.model.formulas import Number
from pop.plans.plan import PartialPlan
from pop.search.options import Options
from pop.search.result import Result

Call: TypeAlias = tuple[str, tuple[str, ...]]

_REAL_GAIN = Fraction(1, 200)  # of the objective's value
_REAL_FLEX = Fraction(1, 50)  # where that value stays


class Score(NamedTuple):
    """All that any objective asks of a plan. An engine can reckon it without making the plan."""

    cost: Number  # the metric's value, negated if it is to be maximised
    steps: int
    ordered_pairs: int  # in the transitive closure, without Start and Finish
    makespan: Number  # without durations, the steps of a longest chain

    @classmethod
    def of(cls, plan: PartialPlan) -> "Score":
        depths = [0]
        for direct in plan.order.predecessors[1:]:
            depths.append(max(depths[place] for place in direct) + 1)
        makespan = depths[-1] - 1 if plan.network is None else plan.network.makespan
        cost = -plan.cost if plan.task.metric.maximize else plan.cost
        return cls(cost, len(plan.steps), plan.order.ordered_pairs, makespan)

    @property
    def flex(self) -> Fraction:
        pairs = self.steps * (self.steps - 1) // 2
        return Fraction(pairs - self.ordered_pairs, pairs or 1)


@frozen(slots=False, eq=False, repr=False)
class Candidate:
    """A plan that a search has found. Most are soon beaten, so `make` is called only on demand."""

    score: Score
    calls: Sequence[Call]  # its steps, in an order that works
    make: Callable[[], PartialPlan]  # may be called after a limit, so it must not ask the budget
    engine: str
    strategy: str = ""

    @classmethod
    def of(cls, plan: PartialPlan, engine: str, strategy: str = "") -> "Candidate":
        return cls(Score.of(plan), plan.calls(), lambda: plan, engine, strategy)

    @cached_property
    def plan(self) -> PartialPlan:
        return self.make()

    @cached_property
    def bag(self) -> Counter[Call]:
        return Counter(self.calls)


class Best:
    """Keeps `options.plans` candidates, of which none has all the steps of another."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.kept: list[Candidate] = []  # the best first
        self.least_cost: Number | float = inf  # of all that were offered
        self.proof: str | None = None  # the search that showed that no plan is cheaper than that
        self.changes = 0  # how often `kept` or `proof` has changed
        self.gains = 0  # how often by enough to be worth a wait
        self.on_kept: Callable[[Candidate], object] | None = None
        self.gained = 0.0  # by what share the objective is better than in the first plan
        self._first: Number | None = None
        self._last_gain: tuple[Number, ...] = ()

    @property
    def leader(self) -> Candidate | None:
        """The best plan so far. It may cost more than the cap, while no plan is within that."""
        return self.kept[0] if self.kept else None

    @property
    def answers(self) -> list[Candidate]:
        """Those kept that are within the cap on cost."""
        return [each for each in self.kept if not self._excess(each.score)]

    def rank(self, score: Score) -> tuple[Number, ...]:
        """Lower is better: the cost above the cap, then the objective, then the other measures."""
        cost, steps, ordered_pairs, makespan = score
        excess = self._excess(score)
        match self._options.objective:
            case "flex":
                return excess, -score.flex, cost, steps, makespan
            case "makespan":
                return excess, makespan, cost, steps, ordered_pairs
        return excess, cost, steps, ordered_pairs, makespan

    def wants(self, score: Score) -> bool:
        """Whether a plan of this score may be kept, which spares making a candidate of it."""
        full = len(self.kept) == self._options.plans
        return not full or self.rank(score) < self.rank(self.kept[-1].score)

    def offer(self, candidate: Candidate) -> bool:
        """Whether the candidate is kept. It should have no step that could be dropped."""
        self.least_cost = min(self.least_cost, candidate.score.cost)
        if not self.wants(candidate.score):
            return False
        rank, most = self.rank(candidate.score), self._options.plans
        # Other orders of the same steps, and the same with steps added, are no other plan.
        alike = [
            each
            for each in self.kept
            if most == 1 or each.bag <= candidate.bag or candidate.bag <= each.bag
        ]
        if any(self.rank(each.score) <= rank for each in alike):
            return False
        kept = [each for each in self.kept if each not in alike]
        insort(kept, candidate, key=lambda each: self.rank(each.score))
        self._note_gain(kept[:most])
        self.kept = kept[:most]
        self.changes += 1
        if self.on_kept:
            self.on_kept(candidate)
        return True

    def offer_result(self, result: Result) -> None:
        """Take the plan and the proof that a search ended with, if it has them."""
        if result.plan is not None:
            self.offer(Candidate.of(result.plan, result.engine, result.strategy))
        if result.optimal:
            self.prove(result.strategy)

    def prove(self, strategy: str) -> None:
        """Note that a search has shown that no plan is cheaper than the cheapest offered."""
        if self.proof is None:
            self.proof = strategy
            self.changes += 1

    def _excess(self, score: Score) -> Number:
        cap = self._options.max_cost
        return 0 if cap is None else max(score.cost - cap, 0)

    def _note_gain(self, kept: list[Candidate]) -> None:
        score = kept[-1].score
        excess, value = self.rank(score)[:2]
        size = max(value, -value)
        if (
            len(kept) > len(self.kept)
            or (excess, value + size * _REAL_GAIN) < self._last_gain[:2]
            or (self._options.objective == "cost" and score.flex > self._last_gain[2] + _REAL_FLEX)
        ):
            self.gains += 1
            self._last_gain = excess, value, score.flex
            first = self._first = value if self._first is None else self._first
            self.gained = float(max(first - value, 0) / (max(first, -first, size) or 1))
