"""Bounds on a counter that only gives back what it took, such as a truck's load.

If every decrease uses up an atom, and whatever adds such an atom first increases the counter by the
same amount, the counter falls at most by what the initial atoms are worth. Likewise upward.
"""

from math import inf
from typing import NamedTuple, TypeAlias

from pop.model.action import Action
from pop.model.costs import CostRules
from pop.model.effects import Effect, Update
from pop.model.formulas import (
    TRUE,
    Atom,
    Expression,
    Fluent,
    Literal,
    Number,
    conjuncts,
    fluents_in,
    is_variable,
    substitute_expression,
)
from pop.model.numbers import evaluate
from pop.model.task import Task

Bounds: TypeAlias = tuple[Number | float, Number | float]

_OPPOSITE = {"+=": "-=", "-=": "+="}


class _Receipt(NamedTuple):
    """A predicate whose atoms stand for an amount of a counter. `?0` is its first argument."""

    predicate: str
    counter: Fluent
    amount: Expression


def used_up(action: Action) -> list[Literal]:
    """The preconditions that the action itself is sure to make false."""
    needs = conjuncts(action.precondition)
    changes = (effect.change for effect in action.effects if _is_certain(effect))
    undone = (change.negated() for change in changes if isinstance(change, Literal))
    return [literal for literal in undone if literal in needs]


def conserved_range(task: Task, function: str) -> Bounds:
    """A least and a greatest value for the function's counters; infinite where none is proved."""
    amounts = CostRules(task.values, task.counters)
    updates: dict[str, Update] = {}
    for action in task.actions:
        for effect in action.effects:
            if isinstance(update := effect.change, Update) and update.fluent.name == function:
                plain = _is_certain(effect) and update.operator in _OPPOSITE
                # Like a cost, the amount must be static and never negative.
                if not plain or action.name in updates or amounts.objection(update.amount):
                    return -inf, inf
                updates[action.name] = update
    initial = [value for fluent, value in task.values.items() if fluent.name == function] or [0]
    return min(initial) - _reach(task, updates, "-="), max(initial) + _reach(task, updates, "+=")


def _reach(task: Task, updates: dict[str, Update], sign: str) -> Number | float:
    """How far all updates of this sign together can get ahead of the opposite ones."""
    candidates = [
        {_receipt(each.atom, update) for each in used_up(task.action(name)) if each.positive}
        for name, update in updates.items()
        if update.operator == sign
    ]
    receipts = set.intersection(*candidates) if candidates else set()
    backed = (each for each in receipts if each and _is_paid_for(task, each, updates, sign))
    return min((_initial_worth(task, each) for each in backed), default=inf)


def _receipt(atom: Atom, update: Update) -> _Receipt | None:
    """`None` unless the atom's arguments say which counter changes, and by how much."""
    places = {term: f"?{atom.args.index(term)}" for term in atom.args if is_variable(term)}
    terms = (term for fluent in (update.fluent, *fluents_in(update.amount)) for term in fluent.args)
    if any(is_variable(term) and term not in places for term in terms):
        return None
    renamed = update.substitute(places)
    return _Receipt(atom.predicate, renamed.fluent, renamed.amount)


def _is_paid_for(task: Task, receipt: _Receipt, updates: dict[str, Update], sign: str) -> bool:
    """Whether each action that adds such an atom adds one, and updates the counter to match."""
    for action in task.actions:
        update = updates.get(action.name)
        adds = [
            (effect, change.atom)
            for effect in action.effects
            if isinstance(change := effect.change, Literal)
            and change.positive
            and change.atom.predicate == receipt.predicate
        ]
        if adds and not (
            len(adds) == 1
            and not adds[0][0].variables
            and update is not None
            and update.operator == _OPPOSITE[sign]
            and _receipt(adds[0][1], update) == receipt
        ):
            return False
    return True


def _initial_worth(task: Task, receipt: _Receipt) -> Number:
    atoms = (atom for atom in task.init if atom.predicate == receipt.predicate)
    bindings = ({f"?{place}": name for place, name in enumerate(atom.args)} for atom in atoms)
    amounts = (substitute_expression(receipt.amount, binding) for binding in bindings)
    return sum(evaluate(amount, task.values) or 0 for amount in amounts)


def _is_certain(effect: Effect) -> bool:
    return effect.condition == TRUE and not effect.variables
