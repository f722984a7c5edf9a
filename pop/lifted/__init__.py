"""Flaw repair on partial plans whose steps keep variables."""

from pop.lifted.portfolio import search
from pop.lifted.space import LiftedSpace

__all__ = ["LiftedSpace", "search"]
