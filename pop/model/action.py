"""Action schemas."""

from __future__ import annotations

from typing import TypeAlias

from attrs import frozen

from pop.model.effects import Effect
from pop.model.formulas import TRUE, Expression, Formula, Variable
from pop.model.names import name_text

Call: TypeAlias = tuple[str, tuple[str, ...]]  # an action's name and its arguments


@frozen
class Action:
    """An action schema. Its `cost` may use only fluents that no action changes."""

    name: str
    parameters: tuple[Variable, ...] = ()
    precondition: Formula = TRUE
    effects: tuple[Effect, ...] = ()
    cost: Expression = 1

    @classmethod
    def unchecked(cls, *fields: object) -> Action:
        return cls(*fields)

    def __str__(self) -> str:
        parameters = ", ".join(map(str, self.parameters))
        return f"{name_text(self.name)}({parameters})" if parameters else name_text(self.name)
