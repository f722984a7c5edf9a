"""Loosening a plan's order, and checking that every order which remains works."""

from importlib import import_module
from typing import TYPE_CHECKING

from pop.flexibility.generalization import InvalidPlanError, add_links, eog
from pop.flexibility.protection import tighten

if TYPE_CHECKING:
    from pop.flexibility.deordering import Deordering, deorder
    from pop.flexibility.verification import Verdict, verify

__all__ = [
    "Deordering",
    "InvalidPlanError",
    "Verdict",
    "add_links",
    "deorder",
    "eog",
    "tighten",
    "verify",
]


def __getattr__(name: str) -> object:
    """Load on use what the planners, whose start-up time counts, do not need."""
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    home = "verification" if name in ("Verdict", "verify") else "deordering"
    return getattr(import_module(f"{__name__}.{home}"), name)
