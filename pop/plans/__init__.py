"""The partial plan, and what can be read from it without search."""

from pop.plans.audit import link_faults
from pop.plans.explanation import precedence, purpose
from pop.plans.wording import describe

__all__ = ["describe", "link_faults", "precedence", "purpose"]
