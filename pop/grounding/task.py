"""The ground task, in which facts and operators are small integers.

A fact is a *literal* whose truth can change. A negative literal that some condition needs is a fact
of its own, kept opposite to its atom, so every condition asks only that facts be present. Literals
that never change are set apart: they appear nowhere here.

A comparison of fluents that change is a fact too. No operator adds or deletes it: it follows from
the values, which operators change. In the same way, a derived fact follows from other facts.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from attrs import frozen

from pop.bitset import mask_of
from pop.model.features import Feature
from pop.model.formulas import Comparison, Literal, Number, call_text
from pop.model.task import Task

if TYPE_CHECKING:
    from pop.grounding.derived import Axioms
    from pop.grounding.numbers import Numbers
    from pop.numeric.forms import Change

Fact: TypeAlias = Literal | Comparison

NUMERIC = (Feature.NUMBERS, Feature.STATE_COSTS, Feature.METRIC)  # what may bring `Numbers`
COST = 0  # the variable whose changes are an operator's price, where that is not its `cost`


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
    changes: tuple[Change, ...] = ()


class Operator(NamedTuple):
    """A ground action, with precondition `Condition(pre, disjunctions)`.

    "The add wins" is already settled: no state lets an operator both add and delete a fact.
    No effect changes a variable twice, and two that happen together both add to it. An operator
    that changes `COST` has those changes for its price, and its `cost` is then only a bound.
    """

    name: str
    args: tuple[str, ...]
    pre: tuple[int, ...]
    add: tuple[int, ...]
    delete: tuple[int, ...]
    cost: Number = 1
    disjunctions: tuple[tuple[Condition, ...], ...] = ()
    conditional: tuple[ConditionalEffect, ...] = ()
    changes: tuple[Change, ...] = ()

    def __str__(self) -> str:
        return call_text(self.name, self.args)

    def every_change(self) -> tuple[Change, ...]:
        """Its changes of variables, conditional ones included."""
        return self.changes + tuple(c for effect in self.conditional for c in effect.changes)


@frozen(eq=False)
class GroundTask:
    """The facts and operators of `source` that are reachable when deletes are ignored."""

    source: Task
    facts: tuple[Fact, ...]
    operators: tuple[Operator, ...]
    init: int  # a bitset of facts, as every state is
    goal: Condition
    numbers: Numbers | None = None
    base_cost: Number = 0  # with a plan's prices this makes the metric, negated if it is maximised
    axioms: Axioms | None = None

    @cached_property
    def compared(self) -> int:
        """The mask of the facts that are comparisons."""
        return mask_of(self.numbers.tests) if self.numbers else 0

    @cached_property
    def unlinked(self) -> int:
        """The mask of the facts that no operator adds, as they follow from the rest of a state."""
        return self.compared | (self.axioms.mask if self.axioms else 0)

    @cached_property
    def literals(self) -> Mapping[int, Literal]:
        """The facts that are not comparisons."""
        return {fact: each for fact, each in enumerate(self.facts) if isinstance(each, Literal)}

    def gives(self, effect: Operator | ConditionalEffect) -> tuple[int, ...]:
        """The facts that an effect may make true, comparisons included."""
        if self.numbers and effect.changes:
            return effect.add + self.numbers.helped_by(effect.changes)
        return effect.add


class Unreachable(Exception):  # noqa: N818 - an outcome, not a mistake
    """The goal cannot be reached even when deletes are ignored. The message says why."""
