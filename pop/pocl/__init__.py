"""Flaw-repair search in the space of partial plans."""

from pop.pocl.optimal import opening_search, optimal_search
from pop.pocl.portfolio import search

__all__ = ["opening_search", "optimal_search", "search"]
