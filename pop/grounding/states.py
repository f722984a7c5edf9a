"""States of a ground task, as bitsets of facts."""

from pop.bitset import mask_of
from pop.grounding.task import Condition, Operator


def satisfies(state: int, condition: Condition) -> bool:
    """Whether `condition` holds in `state`."""
    for fact in condition.facts:
        if not state >> fact & 1:
            return False
    return all(any(satisfies(state, option) for option in d) for d in condition.disjunctions)


def applicable(state: int, operator: Operator) -> bool:
    """Whether the operator's precondition holds in `state`."""
    return satisfies(state, Condition(operator.pre, operator.disjunctions))


def successor(state: int, operator: Operator) -> int:
    """The state after an applicable operator."""
    add, delete = mask_of(operator.add), mask_of(operator.delete)
    for effect in operator.conditional:
        if satisfies(state, effect.condition):
            add |= mask_of(effect.add)
            delete |= mask_of(effect.delete)
    return state & ~delete | add
