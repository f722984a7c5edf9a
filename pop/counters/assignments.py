"""Updates of counters, rewritten as assignments of which no two ever meet on one counter."""

from collections.abc import Iterator
from itertools import product
from math import prod

from attrs import frozen

from pop.counters.values import defined, fluents_compared
from pop.errors import UnsupportedError
from pop.limits import Budget
from pop.model.action import Action
from pop.model.effects import Effect, Update
from pop.model.formulas import (
    EQUALS,
    FALSE,
    TRUE,
    Arithmetic,
    Atom,
    Comparison,
    Expression,
    Fluent,
    Forall,
    Formula,
    Literal,
    Variable,
    complement,
    conjunction,
    conjuncts,
    disjunction,
    fluents_in,
    is_variable,
)
from pop.model.task import Task

MAX_CASES = 1024  # the combinations in which one action's updates may meet on a counter

_ADDITIVE = ("+=", "-=")


@frozen
class Assignment:
    """For all `variables` that meet `condition`, `counter` takes `value`, read in the old state."""

    counter: Fluent
    value: Expression
    condition: Formula = TRUE
    variables: tuple[Variable, ...] = ()


@frozen
class Plain:
    """An action without its updates, and what they come to.

    The precondition rules out updates that conflict. A step also needs a value for each
    assignment that happens.
    """

    action: Action
    assignments: tuple[Assignment, ...]


def plain_actions(task: Task, budget: Budget) -> list[Plain]:
    tallies = find_tallies(task)
    return [_plain(task, action, tallies, budget) for action in task.actions]


def provided(condition: Formula, variables: tuple[Variable, ...], needed: Formula) -> Formula:
    """`needed` holds wherever `condition` does."""
    body = disjunction([complement(condition), needed])
    return Forall(variables, body) if variables and body != TRUE else body


def _updates(action: Action) -> list[tuple[Effect, Update]]:
    return [(each, each.change) for each in action.effects if isinstance(each.change, Update)]


def functions_read(action: Action) -> set[str]:
    """Those on whose values it depends whether the action can be taken, and what it does."""
    formulas = (action.precondition, *(effect.condition for effect in action.effects))
    read = [fluent for formula in formulas for fluent in fluents_compared(formula)]
    for _, update in _updates(action):
        read += [*fluents_in(update.amount), *[update.fluent] * (update.operator != ":=")]
    return {fluent.name for fluent in read}


def find_tallies(task: Task) -> set[str]:
    """The functions that are only added to and never read. Their values matter to no plan."""
    names: set[str] = set()
    read = {fluent.name for fluent in fluents_compared(task.goal)}
    for action in task.actions:
        for formula in (action.precondition, *(effect.condition for effect in action.effects)):
            read.update(fluent.name for fluent in fluents_compared(formula))
        for _, update in _updates(action):
            read.update(fluent.name for fluent in fluents_in(update.amount))
            (names if update.operator in _ADDITIVE else read).add(update.fluent.name)
    return names - read


def _plain(task: Task, action: Action, tallies: set[str], budget: Budget) -> Plain:
    needs, assignments = [action.precondition], []
    by_function: dict[str, list[tuple[Effect, Update]]] = {}
    for effect, update in _updates(action):
        if update.fluent.name in tallies:
            has_value = defined(Arithmetic("+", update.fluent, update.amount))
            needs.append(provided(effect.condition, effect.variables, has_value))
        else:
            by_function.setdefault(update.fluent.name, []).append((effect, update))
    for updates in by_function.values():
        effect, update = updates[0]
        if len(updates) == 1 and all(v.name in update.fluent.args for v in effect.variables):
            value = _result([update])
            assignments.append(Assignment(update.fluent, value, effect.condition, effect.variables))
            continue
        for condition, met in _cases(_instances(task, action, updates), action, budget):
            agreement = _agreement(met)
            needs.append(provided(condition, (), agreement))
            if agreement != FALSE:
                assignments.append(Assignment(met[0].fluent, _result(met), condition))
    literals = tuple(effect for effect in action.effects if isinstance(effect.change, Literal))
    bare = Action.unchecked(
        action.name, action.parameters, conjunction(needs), literals, action.cost
    )
    return Plain(bare, tuple(assignments))


def _agreement(updates: list[Update]) -> Formula:
    """When these updates may share a counter: if their order cannot matter."""
    signs = {update.operator for update in updates}
    if signs == {":="}:
        return conjunction(Comparison("=", updates[0].amount, each.amount) for each in updates[1:])
    return TRUE if signs <= {*_ADDITIVE} or signs <= {"*=", "/="} else FALSE


def _result(updates: list[Update]) -> Expression:
    if updates[0].operator == ":=":
        return updates[0].amount
    value: Expression = updates[0].fluent
    for update in updates:
        value = Arithmetic(update.operator[0], value, update.amount)
    return value


def _instances(
    task: Task, action: Action, updates: list[tuple[Effect, Update]]
) -> list[tuple[Formula, Update]]:
    """Each update with its condition, once for every value of its quantified variables."""
    found = []
    for effect, update in updates:
        ranges = [task.objects_of(variable.types) for variable in effect.variables]
        if prod(map(len, ranges)) > MAX_CASES:
            raise _too_many(action, update)
        for objects in product(*ranges):
            values = {v.name: name for v, name in zip(effect.variables, objects, strict=True)}
            found.append((effect.condition.substitute(values), update.substitute(values)))
    return found


def _cases(
    updates: list[tuple[Formula, Update]], action: Action, budget: Budget
) -> Iterator[tuple[Formula, list[Update]]]:
    """Every set of updates that may be all that happens to one counter, and when it is."""
    shared = 0
    for index, (condition, first) in enumerate(updates):
        budget.check()
        cases = [(condition, [first])]
        for other, (its_condition, update) in enumerate(updates):
            same = _same_counter(first.fluent, update.fluent, action)
            if other == index or same == FALSE:
                continue
            meets = conjunction([its_condition, same])
            apart = [(conjunction([when, complement(meets)]), met) for when, met in cases]
            # A set is listed under its first member.
            joined = [(conjunction([when, meets]), [*met, update]) for when, met in cases]
            cases = [case for case in apart + joined * (other > index) if _is_possible(case[0])]
            if shared + len(cases) > MAX_CASES:
                raise _too_many(action, first)
        shared += max(len(cases) - 1, 0)
        yield from cases


def _is_possible(condition: Formula) -> bool:
    parts = set(conjuncts(condition))
    return condition != FALSE and not any(complement(part) in parts for part in parts)


def _same_counter(one: Fluent, other: Fluent, action: Action) -> Formula:
    equalities: list[Formula] = []
    for pair in zip(one.args, other.args, strict=True):
        if pair[0] == pair[1]:
            continue
        unequal = {Literal(Atom(EQUALS, terms), positive=False) for terms in (pair, pair[::-1])}
        if not any(map(is_variable, pair)) or unequal & set(conjuncts(action.precondition)):
            return FALSE
        equalities.append(Literal(Atom(EQUALS, tuple(sorted(pair)))))
    return conjunction(equalities)


def _too_many(action: Action, update: Update) -> UnsupportedError:
    return UnsupportedError(
        f"the updates of the counter '{update.fluent.name}' in the action '{action.name}' can "
        f"combine in more than {MAX_CASES:,} ways, which is the limit"
    )
