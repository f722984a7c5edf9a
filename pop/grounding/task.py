"""The ground task, in which facts and operators are small integers.

A fact is a *literal* whose truth can change. A negative literal that some condition needs is a fact
of its own, kept opposite to its atom, so every condition asks only that facts be present. Literals
that never change are set apart: they appear nowhere here.
"""

from __future__ import annotations

from typing import NamedTuple

from attrs import frozen

from pop.model.formulas import Literal, Number, call_text
from pop.model.task import Task


class Condition(NamedTuple):
    """All of `facts`, and at least one alternative of each of `disjunctions`."""

    facts: tuple[int, ...] = ()
    disjunctions: tuple[tuple[Condition, ...], ...] = ()


class ConditionalEffect(NamedTuple):
    """Changes that happen when `condition` holds. `unless` is that condition's negation."""

    condition: Condition
    unless: Condition
    add: tuple[int, ...]
    delete: tuple[int, ...]


class Operator(NamedTuple):
    """A ground action, with precondition `Condition(pre, disjunctions)`.

    "The add wins" is already settled: no state lets an operator both add and delete a fact.
    """

    name: str
    args: tuple[str, ...]
    pre: tuple[int, ...]
    add: tuple[int, ...]
    delete: tuple[int, ...]
    cost: Number = 1
    disjunctions: tuple[tuple[Condition, ...], ...] = ()
    conditional: tuple[ConditionalEffect, ...] = ()

    def __str__(self) -> str:
        return call_text(self.name, self.args)


@frozen(eq=False)
class GroundTask:
    """The facts and operators of `source` that are reachable when deletes are ignored."""

    source: Task
    facts: tuple[Literal, ...]
    operators: tuple[Operator, ...]
    init: int  # a bitset of facts, as every state is
    goal: Condition


class Unreachable(Exception):  # noqa: N818 - an outcome, not a mistake
    """The goal cannot be reached even when deletes are ignored. The message says why."""
