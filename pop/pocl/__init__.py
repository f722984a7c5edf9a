"""Flaw-repair search in the space of partial plans."""

from pop.pocl.engine import ABILITIES, opening_search, search

__all__ = ["ABILITIES", "opening_search", "search"]
