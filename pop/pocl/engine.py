"""The engine `pocl` on ground plans. Lifted search never loads their space."""

from collections.abc import Generator
from typing import TYPE_CHECKING

from pop.grounding.task import NUMERIC
from pop.model.features import Feature
from pop.pocl.portfolio.base import OPTIONS
from pop.search.abilities import Abilities
from pop.search.result import Result
from pop.search.run import Run, Search

if TYPE_CHECKING:
    from pop.pocl.portfolio.ground import GroundPortfolio

ABILITIES = Abilities((*NUMERIC, Feature.DERIVED), options=OPTIONS)


def search(run: Run) -> Search:
    """Flaw repair: optimal, by the user's strategy, or else by the portfolio."""
    return (yield from _portfolio(run).search())


def opening_search(run: Run) -> Generator[int, None, Result | None]:
    """A short try at a ground plan of least cost, if the task is small."""
    return _portfolio(run).opening()


def _portfolio(run: Run) -> "GroundPortfolio":
    from pop.pocl.portfolio.ground import GroundPortfolio

    return GroundPortfolio(run)
