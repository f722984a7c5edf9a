"""The textbook's planning problems, and generators of larger ones."""

from .catalogue import EXAMPLES, is_example, load, source
from .generators import blocks, hanoi, logistics

__all__ = ["EXAMPLES", "blocks", "hanoi", "is_example", "load", "logistics", "source"]
