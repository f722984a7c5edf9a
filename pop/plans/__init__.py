"""The partial plan, and what can be read from it without search."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pop.plans.audit import link_faults
    from pop.plans.explanation import precedence, purpose
    from pop.plans.wording import describe

__all__ = ["describe", "link_faults", "precedence", "purpose"]

_HOMES = {"describe": "wording", "link_faults": "audit"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'explanation')}"), name)
