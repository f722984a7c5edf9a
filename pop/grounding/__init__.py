"""From the lifted task to numbered facts and operators."""

from pop.grounding.grounder import ground
from pop.grounding.size import TooLarge
from pop.grounding.task import Condition, ConditionalEffect, GroundTask, Operator, Unreachable

__all__ = [
    "Condition",
    "ConditionalEffect",
    "GroundTask",
    "Operator",
    "TooLarge",
    "Unreachable",
    "ground",
]
