"""Texts about a compiled task, put into the words of the task with counters."""

import re
from collections.abc import Mapping

from attrs import frozen

from pop.model.formulas import (
    Arithmetic,
    Comparison,
    Expression,
    Fluent,
    Literal,
    call_text,
    conjuncts,
    is_variable,
)
from pop.model.task import Task

_CALL = re.compile(r'(~?)"?([^\s(),~"]+)"?\(([^()]*)\)')


@frozen
class Wording:
    source: Task
    task: Task
    functions: Mapping[str, str]  # for each predicate that states a value, its function
    tables: Mapping[str, tuple[Comparison, list[Fluent]]]  # what each says, and of which columns

    def text(self, text: str, readings: bool = False) -> str:
        """With `readings`, a step is followed by the values that it reads."""
        return _CALL.sub(lambda call: self._call(call, readings), text)

    def _call(self, call: re.Match[str], readings: bool) -> str:
        positive, name, args = not call[1], call[2], tuple(call[3].split(", "))
        if name in self.functions:
            return str(Literal(Fluent(self.functions[name], args[:-1]).equals(args[-1]), positive))
        if name in self.tables:
            meaning, columns = self.tables[name]
            terms = dict(zip(columns, args, strict=False))
            sign = (meaning if positive else meaning.negated()).operator
            return f"{_spelt(meaning.left, terms)} {sign} {_spelt(meaning.right, terms)}"
        action = next((each for each in self.task.actions if each.name == name), None)
        if action is None or len(action.parameters) != len(args):
            return call[0]
        values = {each.name: arg for each, arg in zip(action.parameters, args, strict=True)}
        needs = conjuncts(action.precondition.substitute(values)) if readings else ()
        read = [
            self.text(str(need))
            for need in needs
            if isinstance(need, Literal)
            and self.functions.get(need.atom.predicate) in self.source.counters
            and not is_variable(need.atom.args[-1])
        ]
        step = call_text(name, args[: len(self.source.action(name).parameters)])
        return call[1] + step + " with " * bool(read) + " and ".join(read)


def _spelt(expression: Expression, terms: Mapping[Fluent, str]) -> str:
    if not isinstance(expression, Arithmetic):
        return (
            terms.get(expression, str(expression))
            if isinstance(expression, Fluent)
            else str(expression)
        )
    left, right = (
        f"({_spelt(side, terms)})" if isinstance(side, Arithmetic) else _spelt(side, terms)
        for side in (expression.left, expression.right)
    )
    return f"{left} {expression.operator} {right}"
