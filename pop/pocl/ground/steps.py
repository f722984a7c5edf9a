"""The steps of a ground plan, indexed by the facts that they give and harm."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter

from attrs import Factory, define

from pop.model.formulas import Number
from pop.plans.parts import FINISH, START
from pop.pocl.ground.profiles import Profile

NO_OPERATOR = -1  # that of Start and of Finish

_INERT = Profile(needs=0, opens=(), gives=(), destroys=frozenset(), harms=0, risks={})


class Harmers(dict[int, int]):
    """For each fact, the mask of steps that must stay out of its links. Filled when asked."""

    __slots__ = ("_first", "_known", "_profiles")

    def __init__(self, profiles: tuple[Profile, ...], first: int, known: dict[int, int]) -> None:
        self._profiles = profiles
        self._first = first
        self._known = known  # the same for all steps but the last

    def __missing__(self, fact: int) -> int:
        profiles, bit = self._profiles, 1 << fact
        steps = self._known.get(fact)
        if steps is None:
            numbered = enumerate(profiles[self._first :], self._first)
            steps = sum([1 << step for step, each in numbered if each.harms & bit])
        elif profiles[-1].harms & bit:
            steps |= 1 << len(profiles) - 1
        self[fact] = steps
        return steps


@define(eq=False, repr=False, weakref_slot=False)
class Steps:
    """Plans that differ only in links and orderings share one of these, and never change it."""

    operators: tuple[int, ...] = (NO_OPERATOR, NO_OPERATOR)
    profiles: tuple[Profile, ...] = (_INERT, _INERT)
    labels: tuple[int, ...] = (START, FINISH)  # the ids that people see
    next_label: int = FINISH + 1
    cost: Number = 0
    first: int = 2  # the tables below leave out the steps before this one
    producers: dict[int, int] = Factory(dict)  # fact -> mask of steps
    harmers: Harmers = Factory(lambda self: Harmers(self.profiles, self.first, {}), takes_self=True)
    risky: tuple[int, ...] = ()  # the steps whose conditional effects may threaten

    def plus(self, operator: int, profile: Profile, cost: Number) -> Steps:
        """These steps and one more."""
        step, profiles, producers = (
            len(self.labels),
            (*self.profiles, profile),
            self.producers.copy(),
        )
        for fact in profile.gives:
            producers[fact] = producers.get(fact, 0) | 1 << step
        return Steps(
            operators=(*self.operators, operator),
            profiles=profiles,
            labels=(*self.labels, self.next_label),
            next_label=self.next_label + 1,
            cost=self.cost + cost,
            first=self.first,
            producers=producers,
            harmers=Harmers(profiles, self.first, self.harmers),
            risky=(*self.risky, step) if profile.risks else self.risky,
        )

    def only(self, steps: Sequence[int], costs: Sequence[Number]) -> Steps:
        """Some of these steps, numbered anew, and all left out of the tables."""
        pick = itemgetter(*steps)
        operators = pick(self.operators)
        cost = sum([costs[operator] for operator in operators[2:]])
        return Steps(
            operators, pick(self.profiles), pick(self.labels), self.next_label, cost, len(steps)
        )

    def indexed(self, first: int) -> Steps:
        """These steps, with those from `first` on in the tables."""
        steps = Steps(self.operators, self.profiles, self.labels, self.next_label, self.cost, first)
        for step, profile in enumerate(self.profiles[first:], first):
            for fact in profile.gives:
                steps.producers[fact] = steps.producers.get(fact, 0) | 1 << step
            steps.risky += (step,) * bool(profile.risks)
        return steps
