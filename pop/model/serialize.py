"""Tasks and formulas as JSON values, without loss. Saved plans carry their task this way.

An atom or fluent is `[name, *args]` and a variable `[name, *types]`. A number is an integer or a
string such as `"1/3"`. Anything else is an object with one key: `{"not": atom}`, `{"or": [...]}`,
`{"forall": [variables, body]}`, `{"<": [left, right]}`, `{"+=": [fluent, amount]}` and so on.
"""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NoReturn, cast

from attrs import evolve

from pop.errors import PopError
from pop.model.action import Action
from pop.model.durative import Duration, DurativeAction
from pop.model.effects import UPDATE_SIGNS, Effect, Update
from pop.model.formulas import (
    MAX_NESTING,
    OBJECT,
    TRUE,
    And,
    Arithmetic,
    Atom,
    Comparison,
    Exists,
    Expression,
    Fluent,
    Forall,
    Formula,
    Literal,
    Number,
    Or,
    Variable,
)
from pop.model.metric import Metric
from pop.model.numbers import COMPARE, MAX_DIGITS
from pop.model.task import Task

if TYPE_CHECKING:
    from pop.model.rules import Rule

_TASK_KEYS = (
    *("name", "domain", "types", "objects", "predicates", "functions"),
    *("actions", "init", "values", "goal"),
)
_ACTION_KEYS = ("name", "parameters", "pre", "eff", "cost")
_OPTIONAL_KEYS = ("rules", "durative_actions", "timed_literals", "metric")  # left out if unused
_DURATIVE_KEYS = ("start", "invariant", "end", "at_least", "at_most")
_RATIO = rf"-?[0-9]{{1,{MAX_DIGITS}}}/[1-9][0-9]{{0,{MAX_DIGITS}}}"


def task_to_dict(task: Task) -> dict[str, Any]:
    """The whole of `task` as JSON values."""
    direction = "maximize" if task.metric.maximize else "minimize"
    plain = task.metric == Metric() and not task.is_temporal
    optional = {
        "rules": [
            [rule.name, _variables_data(rule.parameters), formula_to_data(rule.body)]
            for rule in task.rules
        ],
        "durative_actions": [_durative_data(action) for action in task.durative_actions],
        "timed_literals": [
            [_expression_data(time), formula_to_data(what)] for time, what in task.timed_literals
        ],
        "metric": None if plain else {direction: _expression_data(task.metric.expression)},
    }
    return {
        "name": task.name,
        "domain": task.domain_name,
        "types": [_typed(name, types) for name, types in task.types.items()],
        "objects": [_typed(name, types) for name, types in task.objects.items()],
        "predicates": {name: _variables_data(args) for name, args in task.predicates.items()},
        "functions": {name: _variables_data(args) for name, args in task.functions.items()},
        "actions": [_action_data(action) for action in task.actions],
        "init": [[predicate, *args] for predicate, args in task.init],
        "values": [[*map(_expression_data, pair)] for pair in task.values.items()],
        "goal": formula_to_data(task.goal),
    } | {key: value for key, value in optional.items() if value}


def _action_data(action: Action) -> dict[str, Any]:
    return {
        "name": action.name,
        "parameters": _variables_data(action.parameters),
        "pre": formula_to_data(action.precondition),
        "eff": [_effect_data(effect) for effect in action.effects],
        "cost": _expression_data(action.cost),
    }


def _durative_data(action: DurativeAction) -> dict[str, Any]:
    return {
        "start": _action_data(action.start),
        "invariant": formula_to_data(action.invariant),
        "end": _action_data(action.end),
        "at_least": [_expression_data(bound) for bound in action.duration.at_least],
        "at_most": [_expression_data(bound) for bound in action.duration.at_most],
    }


def formula_to_data(formula: Formula) -> Any:
    """A formula as JSON values."""
    if isinstance(formula, Literal):
        atom = [formula.atom.predicate, *formula.atom.args]
        return atom if formula.positive else {"not": atom}
    if isinstance(formula, Comparison):
        return {formula.operator: [_expression_data(formula.left), _expression_data(formula.right)]}
    key = type(formula).__name__.lower()
    if isinstance(formula, And | Or):
        return {key: [formula_to_data(part) for part in formula.parts]}
    return {key: [_variables_data(formula.variables), formula_to_data(formula.body)]}


def _typed(name: str, types: tuple[str, ...]) -> list[str]:
    return [name] if types == (OBJECT,) else [name, *types]


def _variables_data(variables: Iterable[Variable]) -> list[list[str]]:
    return [_typed(variable.name, variable.types) for variable in variables]


def _expression_data(expression: Expression) -> Any:
    if isinstance(expression, Arithmetic):
        return {expression.operator: [*map(_expression_data, (expression.left, expression.right))]}
    if isinstance(expression, Fluent):
        return [expression.name, *expression.args]
    return int(expression) if expression.denominator == 1 else str(expression)


def _effect_data(effect: Effect) -> Any:
    change = effect.change
    if isinstance(change, Update):
        data = {change.operator: [_expression_data(change.fluent), _expression_data(change.amount)]}
    else:
        data = formula_to_data(change)
    if effect.condition != TRUE:
        data = {"when": [formula_to_data(effect.condition), data]}
    return {"forall": [_variables_data(effect.variables), data]} if effect.variables else data


def task_from_dict(data: object) -> Task:
    """The task that `task_to_dict` wrote, checked like any other."""
    fields = _record(data, _TASK_KEYS, "a task", _OPTIONAL_KEYS)
    timed = [_pair(entry) for entry in _list(fields.get("timed_literals", []))]
    values = [_pair(entry) for entry in _list(fields["values"])]
    return Task(
        [_action(entry) for entry in _list(fields["actions"])],
        [Atom(*_call(entry)) for entry in _list(fields["init"])],
        _formula(fields["goal"]),
        objects=dict(map(_call, _list(fields["objects"]))),
        types=dict(map(_call, _list(fields["types"]))),
        values=[Comparison("=", _expression(key), _expression(value)) for key, value in values],
        rules=[_rule(entry) for entry in _list(fields.get("rules", []))],
        durative_actions=[_durative(entry) for entry in _list(fields.get("durative_actions", []))],
        timed_literals=[(cast(Number, _expression(time)), _formula(what)) for time, what in timed],
        metric=_metric(fields["metric"]) if "metric" in fields else None,
        predicates=_signatures(fields["predicates"]),
        functions=_signatures(fields["functions"]),
        name=fields["name"],
        domain_name=fields["domain"],
    )


def formula_from_data(data: object) -> Formula:
    """The formula that `formula_to_data` wrote. It may have free variables."""
    from pop.model.arguments import Argument

    formula = _formula(data)
    Argument("saved formula", {}).condition(formula)
    return formula


def _malformed(what: str, data: object) -> NoReturn:
    import reprlib

    raise PopError(f"expected {what} in the saved data, but found {reprlib.repr(data)}")


def _record(
    data: object, keys: tuple[str, ...], what: str, optional: tuple[str, ...] = ()
) -> Mapping[str, Any]:
    if not isinstance(data, dict) or set(data).difference(optional) != set(keys):
        _malformed(f"{what} with the keys {', '.join(keys)}", data)
    return data


def _list(data: object) -> list[Any]:
    if not isinstance(data, list):
        _malformed("a list", data)
    return data


def _pair(data: object) -> tuple[Any, Any]:
    if not isinstance(data, list) or len(data) != 2:
        _malformed("a list of two", data)
    return data[0], data[1]


def _call(data: object) -> tuple[str, tuple[str, ...]]:
    if not isinstance(data, list) or not data or not all(isinstance(word, str) for word in data):
        _malformed("a list of names", data)
    return data[0], tuple(data[1:])


def _tagged(data: object, what: str, depth: int = 0) -> tuple[str, Any]:
    if not isinstance(data, dict) or len(data) != 1:
        _malformed(what, data)
    if depth > MAX_NESTING:
        _malformed(f"no nesting deeper than {MAX_NESTING}", data)
    return next(iter(data.items()))


def _variables(data: object) -> tuple[Variable, ...]:
    return tuple(Variable(name, types or (OBJECT,)) for name, types in map(_call, _list(data)))


def _signatures(data: object) -> dict[str, tuple[Variable, ...]]:
    if not isinstance(data, dict):
        _malformed("names with their parameters", data)
    return {name: _variables(variables) for name, variables in data.items()}


def _snap(data: object) -> Action:
    fields = _record(data, _ACTION_KEYS, "an action")
    effects = tuple(_effect(entry) for entry in _list(fields["eff"]))
    parameters, cost = _variables(fields["parameters"]), _expression(fields["cost"])
    return Action.unchecked(fields["name"], parameters, _formula(fields["pre"]), effects, cost)


def _action(data: object) -> Action:
    return evolve(_snap(data))  # which checks it


def _durative(data: object) -> DurativeAction:
    fields = _record(data, _DURATIVE_KEYS, "a durative action")
    bounds = (tuple(map(_expression, _list(fields[key]))) for key in ("at_least", "at_most"))
    parts = _snap(fields["start"]), _formula(fields["invariant"]), _snap(fields["end"])
    return evolve(DurativeAction.unchecked(Duration(*bounds), *parts))


def _rule(data: object) -> "Rule":
    from pop.model.rules import Rule

    if not isinstance(data, list) or len(data) != 3:
        _malformed("a rule's name, parameters and body", data)
    return Rule(data[0], _formula(data[2]), _variables(data[1]))


def _metric(data: object) -> Metric:
    direction, expression = _tagged(data, "a metric")
    if direction not in ("minimize", "maximize"):
        _malformed("a metric", data)
    return Metric(_expression(expression), direction == "maximize")


def _formula(data: object, depth: int = 0) -> Formula:
    if isinstance(data, list):
        return Literal(Atom(*_call(data)))
    key, body = _tagged(data, "a formula", depth)
    if key == "not":
        return Literal(Atom(*_call(body)), False)
    if key in ("and", "or"):
        parts = tuple([_formula(part, depth + 1) for part in _list(body)])
        return And(parts) if key == "and" else Or(parts)
    if key not in ("forall", "exists", *COMPARE):
        _malformed("a formula", data)
    first, second = _pair(body)
    if key in COMPARE:
        return Comparison(key, _expression(first), _expression(second))
    return (Forall if key == "forall" else Exists)(_variables(first), _formula(second, depth + 1))


def _expression(data: object, depth: int = 0) -> Expression:
    if isinstance(data, int):
        return data
    if isinstance(data, str) and re.fullmatch(_RATIO, data):
        return Fraction(data)
    if isinstance(data, list):
        return Fluent(*_call(data))
    sign, body = _tagged(data, "a number", depth)
    left, right = _pair(body)
    return Arithmetic(sign, _expression(left, depth + 1), _expression(right, depth + 1))


def _effect(data: Any) -> Effect:
    variables: tuple[Variable, ...] = ()
    condition: Formula = TRUE
    if isinstance(data, dict) and list(data) == ["forall"]:
        declared, data = _pair(data["forall"])
        variables = _variables(declared)
    if isinstance(data, dict) and list(data) == ["when"]:
        guard, data = _pair(data["when"])
        condition = _formula(guard)
    if isinstance(data, dict) and len(data) == 1 and next(iter(data)) in UPDATE_SIGNS:
        sign, body = _tagged(data, "an update")
        fluent, amount = _pair(body)
        return Effect(
            Update(sign, Fluent(*_call(fluent)), _expression(amount)), condition, variables
        )
    literal = _formula(data)
    if not isinstance(literal, Literal):
        _malformed("an effect", data)
    return Effect(literal, condition, variables)
