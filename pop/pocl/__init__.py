"""Flaw-repair search in the space of partial plans."""

from pop.pocl.optimal import optimal_search
from pop.pocl.portfolio import search

__all__ = ["optimal_search", "search"]
