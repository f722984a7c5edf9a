"""Action schemas."""

from attrs import frozen

from pop.model.effects import Effect
from pop.model.formulas import TRUE, Expression, Formula, Variable, call_text


@frozen
class Action:
    """An action schema. Its `cost` may use only fluents that no action changes."""

    name: str
    parameters: tuple[Variable, ...] = ()
    precondition: Formula = TRUE
    effects: tuple[Effect, ...] = ()
    cost: Expression = 1

    def __str__(self) -> str:
        return call_text(self.name, tuple(map(str, self.parameters)))
