"""The lifted task: terms, formulas, action schemas and the Python notation."""

from pop.model.action import Action
from pop.model.effects import Effect, Update
from pop.model.formulas import (
    And,
    Arithmetic,
    Atom,
    Comparison,
    Exists,
    Fluent,
    Forall,
    Literal,
    Or,
    Variable,
)
from pop.model.task import Task

__all__ = [
    "Action",
    "And",
    "Arithmetic",
    "Atom",
    "Comparison",
    "Effect",
    "Exists",
    "Fluent",
    "Forall",
    "Literal",
    "Or",
    "Task",
    "Update",
    "Variable",
]
