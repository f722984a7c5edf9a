"""The settings that `solve` hands to an engine."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, TypeAlias, TypedDict, get_args

from attrs import field, fields, frozen

from pop.errors import PopError, did_you_mean
from pop.model.formulas import Number
from pop.plans.plan import PartialPlan
from pop.simulator.simulation import StepLike

Objective: TypeAlias = Literal["cost", "flex", "makespan"]
OBJECTIVES: tuple[Objective, ...] = get_args(Objective)

GivenPlan: TypeAlias = PartialPlan | Iterable[StepLike]


@frozen
class Inference:
    """What flaw repair deduces beyond the textbook algorithm. Each part is a switch."""

    mutexes: bool = True  # a step threatens a link whose literal it cannot run beside
    propagation: bool = True  # a threat with one way out is resolved at once
    tokens: bool = True  # a producer feeds only one consumer that destroys the fact


PLAIN = Inference(mutexes=False, propagation=False, tokens=False)


class Settings(TypedDict, total=False):
    """The keywords of `solve` that become `Options`, for editors and type checkers."""

    optimal: bool
    first: bool
    anytime: bool
    objective: Objective
    max_cost: Number | float | Decimal | str | None
    plans: int
    improve: GivenPlan | None
    blocks: bool
    seed: int
    lifted: bool
    agenda: bool
    start: PartialPlan | None
    flaws: str | Callable[..., Any] | None
    ranking: str | Callable[..., Any] | None
    prune: str | Callable[..., Any] | None
    repairs: str | Callable[..., Any] | None
    weight: float | None
    search: str | None
    heuristic: str | Callable[..., Any] | None
    inference: Inference
    systematic: bool
    retry_goals: bool


def _exact(cost: Number | float | Decimal | str | None) -> Number | None:
    """The number as it was written, so that a cap of 0.3 admits a cost of 0.1 + 0.2."""
    try:
        return None if cost is None else Fraction(str(cost))
    except (ValueError, ZeroDivisionError):
        raise PopError(f"the option 'max_cost' must be a finite number, not {cost!r}") from None


@frozen(eq=False, repr=False, slots=False)  # each method costs start-up time
class Options:
    """An engine is given only the options that its `Abilities` name."""

    optimal: bool = False
    first: bool = False  # stop at the first plan
    anytime: bool = False  # improve until a limit or a proof, even when gains have stopped
    objective: Objective = "cost"
    max_cost: Number | None = field(default=None, converter=_exact)
    plans: int = 1  # how many different plans to keep
    improve: GivenPlan | None = None  # a finished plan to begin with
    blocks: bool = False  # group the steps of the last plan into blocks, to free more of them
    seed: int = 0
    lifted: bool = False
    agenda: bool = True  # flaw repair may take up the goals one after another
    start: PartialPlan | None = None  # refine this plan, not the empty one
    flaws: str | Callable[..., Any] | None = None  # flaw selection
    ranking: str | Callable[..., Any] | None = None  # plan ranking
    prune: str | Callable[..., Any] | None = None  # which plans to give up
    repairs: str | Callable[..., Any] | None = None  # which repairs to try, and in which order
    weight: float | None = None  # of the heuristic in a named ranking
    search: str | None = None  # the order in which nodes are visited, such as "astar"
    heuristic: str | Callable[..., Any] | None = None  # over states
    inference: Inference = Inference()
    systematic: bool = False  # protect links from positive threats too
    retry_goals: bool = False  # goal-stack planning achieves undone goals again

    def __attrs_post_init__(self) -> None:
        if self.objective not in OBJECTIVES:
            advice = did_you_mean(str(self.objective), OBJECTIVES)
            advice = advice or f"; choose from {', '.join(OBJECTIVES)}"
            raise PopError(f"unknown objective '{self.objective}'{advice}")
        if not isinstance(self.plans, int) or self.plans < 1:
            raise PopError(f"the option 'plans' must be a whole number above 0, not {self.plans!r}")
        chosen = self.chosen
        for name in chosen:
            for other in _AT_ODDS.get(name, ()):
                if other in chosen:
                    raise PopError(f"the options '{name}' and '{other}' cannot be used together")
            if self.optimal and name in ("ranking", "weight", "prune", "repairs", "start"):
                raise PopError(f"the option '{name}' would void the promise of an optimal plan")

    @property
    def chosen(self) -> list[str]:
        """The names of the options that are not at their defaults."""
        return [each.name for each in fields(Options) if getattr(self, each.name) != each.default]

    @property
    def names_strategy(self) -> bool:
        """Whether the user chose how to search, which replaces a portfolio by one search."""
        parts = self.flaws, self.ranking, self.prune, self.repairs, self.weight, self.search
        return any(part is not None for part in parts)


_AT_ODDS = {
    "first": ("optimal", "anytime", "objective", "plans", "improve"),
    "optimal": ("objective", "plans"),
    "start": ("improve",),
}
