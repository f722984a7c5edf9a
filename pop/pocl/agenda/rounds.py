"""What the agenda asks of a space.

The plan grows in *rounds*. Each is one run of the flaw-repair loop, for the few conditions that the
agenda takes up. The steps that a round has no need to change are *settled*: they go before the
others, only their last effects are offered as producers, and estimates start from the state that
they leave. When the round ends, just those orderings stay that links and threats call for.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable, Sequence
from random import Random
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeAlias, TypeVar

from attrs import frozen

from pop.model.formulas import Number, call_text
from pop.pocl.agenda.goals import GoalOrder
from pop.pocl.log import Log
from pop.pocl.loop import Strategy, refine_plans
from pop.pocl.order import Order
from pop.pocl.space import PlanSpace, Space
from pop.pocl.threats import Link
from pop.search.best import Call, Candidate
from pop.search.run import within

MOST_UNSETTLED = 60  # steps among which a round puts new ones

Target: TypeAlias = Any  # a literal to aim for, in the space's own form


class Plan(Protocol):
    """A node of either space."""

    @property
    def order(self) -> Order: ...

    @property
    def links(self) -> Sequence[Link]: ...


P = TypeVar("P", bound=Plan)


class Round(NamedTuple, Generic[P]):
    space: PlanSpace[P, Any, Any]
    root: P
    strategy: Strategy[P, Any]
    allowance: int  # of work
    setup: int = 0  # the work of making it, beside what any round takes


class Bound(NamedTuple):
    """A cost that a round must stay within, or if it is `strict` below."""

    cost: Number
    strict: bool


class Taste(NamedTuple):
    """What estimates care for beside the number of steps."""

    thrift: bool = False  # the actions' costs
    haste: int = 1  # how much to prefer facts that few steps must come before, from 0 to 3


class Outlook(Protocol[P]):
    """Estimates from the state that a milestone leaves. An *aim* is some goals; none, the rest."""

    work: int
    is_rash: bool  # it offers subgoals that may be out of reach, so failures are to be remembered

    def cost(self, goal: int | None) -> float:
        """Steps to reach one goal, or the task's whole goal."""

    def distance(self, aim: Sequence[int]) -> float: ...

    def subgoals(self, aim: Sequence[int], blur: float) -> list[Target]:
        """Literals on a cheap way, farthest first. `blur` is how far chance may bend that way."""

    def nearby(self, steps: int) -> list[Target]:
        """The literals that are false, and at most so far away."""

    def windfalls(self) -> list[Target]:
        """Steps that would pay for themselves, though no goal may need them."""

    def round(self, target: Target | None, thorough: int) -> Round[P] | None:
        """A round for the target, or else the whole goal. A `thorough` one gets that much work."""

    def name(self, target: Target) -> str: ...


class Milestone(Protocol[P]):
    """A plan between rounds, in which only goals are open.

    Its steps are numbered from 2 in one order that works, and `state` holds after the last.
    """

    size: int  # steps
    true: int  # has the bit of each goal that holds
    is_done: bool

    @property
    def state(self) -> Hashable: ...

    @property
    def cost(self) -> Number: ...

    def calls(self) -> list[Call]: ...

    def linked(self, goals: int) -> P:
        """The plan with links for these goals, or for the whole goal if that holds."""

    def after(self, node: P) -> Self | None:
        """The milestone at which a round from this one ends, unless its steps do not work."""

    def only(self, sequence: Sequence[int]) -> Self | None:
        """These steps in this order, if that works. The others are retracted."""

    def needed(self, goals: int | None) -> Generator[int, None, list[int]]:
        """Steps that are enough for these goals, or else for the whole goal."""

    def gained(self, first: int) -> list[Target]:
        """What the steps from `first` on make true."""

    def avoidable(self, step: int) -> Sequence[int]:
        """What to make tabu, so that the step is not taken again."""

    def rivals(self, step: int, random: Random) -> list[int]:
        """The steps that change something that this one does, such as where a truck is."""

    def outlook(self, held: int, tabu: Sequence[int], taste: Taste, /) -> Outlook[P]:
        """Estimates that undo no `held` goal and do nothing that is `tabu`."""

    def refill(self, gone: Sequence[int], first: int, old: Any, taste: Taste, /) -> Round[P] | None:
        """A round for the open goals and all that the `gone` steps gave, no dearer than `old`.

        Only the steps before `first` are settled, so new ones may go among the others.
        """

    def insert(self, goal: int, first: int) -> Round[P] | None:
        """A round for one goal, whose steps may go among those from `first` on."""

    def solution(self) -> P | None:
        """The plan with all its links, unless something that states do not show rules it out."""


class Workshop(Protocol[P]):
    """What a space has prepared for the agenda."""

    @property
    def space(self) -> Space[P, Any, Any]: ...

    @property
    def goals(self) -> GoalOrder: ...

    @property
    def steps_pay(self) -> bool:
        """Whether a further step can make a plan cheaper."""

    @property
    def random(self) -> Random: ...

    def milestone(self, node: P) -> Milestone[P] | None:
        """For a plan in which only goals are open."""

    def adopt(self, found: Candidate) -> Milestone[P] | None:
        """For a plan that another search has found."""


@frozen(eq=False)
class Point(Generic[P]):
    """A milestone, and the plan in the trace that it comes from."""

    milestone: Milestone[P]
    shown: P | None = None  # kept only while somebody listens


@frozen(eq=False)
class Rounds(Generic[P]):
    """What the rounds on one plan share."""

    shop: Workshop[P]
    log: Log[P, Any, Any]

    def play(
        self, start: Point[P], round_: Round[P] | None, note: Callable[[], str]
    ) -> Generator[int, None, Point[P] | None]:
        """Run a round, and return where it leads."""
        yield 150 + 2 * start.milestone.size + (round_.setup if round_ else 0)
        if round_ is None:
            return None
        self.log.revised(start.shown, round_.root, note() if self.log.run.listener else "")
        search = refine_plans(round_.space, round_.root, round_.strategy, self.log)
        node = yield from within(search, round_.allowance)
        milestone = None if node is None else start.milestone.after(node)
        if milestone is None:
            return None
        return Point(milestone, node if self.log.run.listener else None)

    def take_up(
        self, start: Point[P], outlook: Outlook[P], target: Target | None, thorough: int = 0
    ) -> Generator[int, None, Point[P] | None]:
        """Play a round for one target, or else for the whole goal."""

        def note() -> str:
            return f"take up {'the rest of the goal' if target is None else outlook.name(target)}"

        return self.play(start, outlook.round(target, thorough), note)

    def retract(self, start: Point[P], sequence: Sequence[int], why: str) -> Point[P] | None:
        """Keep only the steps of `sequence`, of which none may depend on the others."""
        old = start.milestone
        new = old.only(sequence)
        if new is None:
            return None
        if new.size == old.size or not self.log.run.listener:
            return Point(new, start.shown)
        node = new.linked(self.shop.goals.kept(new.true))
        gone = sorted(set(range(2, old.size + 2)).difference(sequence))
        self.log.revised(start.shown, node, f"retract {listed(old, gone)}, {why}")
        return Point(new, node)


def listed(milestone: Milestone[Any], steps: Sequence[int]) -> str:
    """Some steps, in a few words."""
    calls = milestone.calls()
    names = [call_text(*calls[step - 2]) for step in steps[:3]]
    return ", ".join(names) + (f" and {len(steps) - 3} more" if len(steps) > 3 else "")
