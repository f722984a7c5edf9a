"""Flaw-repair search in the space of partial plans."""

from pop.pocl.engine import ABILITIES, improvements, opening_search, search

__all__ = ["ABILITIES", "improvements", "opening_search", "search"]
