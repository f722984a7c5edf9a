"""Forward partial-order planning: only steps whose preconditions can be linked at once."""

from pop.forward.engine import search

__all__ = ["search"]
