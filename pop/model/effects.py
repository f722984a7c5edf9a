"""What an action changes."""

from __future__ import annotations

from attrs import frozen

from pop.model.formulas import (
    TRUE,
    Expression,
    Fluent,
    Formula,
    Literal,
    Substitution,
    Variable,
    substitute_expression,
    without,
)


@frozen
class Update:
    """A change to a counter: one of `:= += -= *= /=`. The amount is read in the old state."""

    operator: str
    fluent: Fluent
    amount: Expression

    def substitute(self, values: Substitution) -> Update:
        amount = substitute_expression(self.amount, values)
        return Update(self.operator, self.fluent.substitute(values), amount)

    def __str__(self) -> str:
        return f"{self.fluent} {self.operator} {self.amount}"


@frozen
class Effect:
    """For all values of `variables` for which `condition` held before the step, `change` happens.

    Every nesting of `and`, `forall` and `when` flattens to a list of these.
    """

    change: Literal | Update
    condition: Formula = TRUE
    variables: tuple[Variable, ...] = ()

    def substitute(self, values: Substitution) -> Effect:
        free = without(values, self.variables) if self.variables else values
        return Effect(self.change.substitute(free), self.condition.substitute(free), self.variables)

    def __str__(self) -> str:
        text = str(self.change)
        if self.condition != TRUE:
            text = f"when ({self.condition}) ({text})"
        if self.variables:
            text = f"forall {', '.join(map(str, self.variables))} ({text})"
        return text
