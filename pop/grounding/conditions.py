"""Building and simplifying ground conditions. `None` is the condition that never holds.

While a task is being ground its conditions hold *literal numbers*: atom `n` has the positive
literal `2 * n` and the negative one `2 * n + 1`, so `literal ^ 1` is the opposite.
"""

from collections.abc import Callable, Iterable, Iterator

from pop.grounding.task import Condition

# Atom 0 stands for every atom that is never true.
FALSE_LITERAL = 0
TRUE_LITERAL = 1

ALWAYS = Condition()


def all_of(parts: Iterable[Condition | None]) -> Condition | None:
    facts: dict[int, None] = {}
    disjunctions: dict[tuple[Condition, ...], None] = {}
    for part in parts:
        if part is None:
            return None
        facts.update(dict.fromkeys(part.facts))
        disjunctions.update(dict.fromkeys(part.disjunctions))
    if any(literal ^ 1 in facts for literal in facts):
        return None
    return Condition(tuple(facts), tuple(disjunctions))


def any_of(parts: Iterable[Condition | None]) -> Condition | None:
    options: dict[Condition, None] = {}
    for part in parts:
        if part == ALWAYS:
            return ALWAYS
        if part is not None:
            options.update(dict.fromkeys(alternatives(part)))
    return Condition((), (tuple(options),)) if len(options) > 1 else next(iter(options), None)


def negation(condition: Condition | None) -> Condition | None:
    if condition is None:
        return ALWAYS
    opposites = [Condition((literal ^ 1,)) for literal in condition.facts]
    return any_of([*opposites, *(all_of(map(negation, d)) for d in condition.disjunctions)])


def assuming(condition: Condition, is_true: Callable[[int], bool]) -> Condition | None:
    """What is left of `condition` where the literals that pass `is_true` are known to hold."""
    if any(is_true(literal ^ 1) for literal in condition.facts):
        return None
    rest = Condition(tuple([literal for literal in condition.facts if not is_true(literal)]))
    if not condition.disjunctions:
        return rest
    choices = (any_of(assuming(c, is_true) for c in d) for d in condition.disjunctions)
    return all_of([rest, *choices])


def alternatives(condition: Condition) -> tuple[Condition, ...]:
    """The options of a condition that is one disjunction, or else the condition alone."""
    is_choice = not condition.facts and len(condition.disjunctions) == 1
    return condition.disjunctions[0] if is_choice else (condition,)


def mentioned(condition: Condition) -> Iterator[int]:
    """Every literal or fact anywhere in a condition."""
    yield from condition.facts
    for disjunction in condition.disjunctions:
        for option in disjunction:
            yield from mentioned(option)
