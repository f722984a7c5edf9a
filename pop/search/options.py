"""The settings that `solve` hands to an engine."""

from collections.abc import Callable
from typing import Any

from attrs import frozen

from pop.plans.plan import PartialPlan


@frozen
class Inference:
    """What flaw repair deduces beyond the textbook algorithm. Each part is a switch."""

    mutexes: bool = True  # a step threatens a link whose literal it cannot run beside
    propagation: bool = True  # a threat with one way out is resolved at once
    tokens: bool = True  # a producer feeds only one consumer that destroys the fact


PLAIN = Inference(mutexes=False, propagation=False, tokens=False)


@frozen
class Options:
    """An engine is given only the options that its entry in `pop.solve.ENGINES` names."""

    optimal: bool = False
    lifted: bool = False
    seed: int = 0
    start: PartialPlan | None = None  # refine this plan, not the empty one
    flaws: str | Callable[..., Any] | None = None  # flaw selection
    ranking: str | Callable[..., Any] | None = None  # plan ranking
    weight: float | None = None  # of the heuristic in a named ranking
    search: str | None = None  # the order in which nodes are visited, such as "astar"
    heuristic: str | None = None  # over states
    inference: Inference = Inference()
    systematic: bool = False  # protect links from positive threats too
    retry_goals: bool = False  # goal-stack planning achieves undone goals again

    @property
    def names_strategy(self) -> bool:
        """Whether the user chose how to search, which replaces a portfolio by one search."""
        return any(x is not None for x in (self.flaws, self.ranking, self.weight, self.search))
