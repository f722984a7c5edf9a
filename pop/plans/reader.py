"""Checking JSON values and building a plan from them."""

import reprlib
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from itertools import count
from typing import Any, TypeVar

from pop.errors import PopError, arity_message, did_you_mean
from pop.model.formulas import EQUALS, Atom, Comparison, Fluent, Literal, is_variable
from pop.model.serialize import formula_from_data, task_from_dict
from pop.model.task import Task
from pop.plans.bindings import Bindings
from pop.plans.migration import VALUE_MARK, without_value_links
from pop.plans.names import words
from pop.plans.network import Network
from pop.plans.parts import FINISH, START, Link, OpenCondition, Ordering, Reason, Step
from pop.plans.plan import PartialPlan

T = TypeVar("T")

_KEYS = (
    *("format", "steps", "orderings", "links", "reasons", "open_conditions", "bindings", "blocks"),
    *("constraints", "timed_links", "makespan", "critical_path", "task"),
)
_TIMES = ("start", "duration", "latest_start", "exact")
_ENTRY_KEYS = {
    "steps": ("id", "action", "args", *_TIMES),
    "links": ("from", "to", "literal"),
    "reasons": ("ordering", "reason", "link", "fluent", "condition", "rival"),
    "open_conditions": ("step", "condition"),
}
_KINDS: dict[type, str] = {list: "a list", dict: "an object", str: "a string"}


def read_plan(data: Mapping[str, Any], task: Task | None) -> PartialPlan:
    _check_keys(data, _KEYS, "a plan")
    steps = [
        {"id": s, "action": s} if isinstance(s, str) else s for s, _ in _entries(data, "steps")
    ]
    data = {**data, "steps": steps}
    for part, keys in _ENTRY_KEYS.items():
        for entry, where in _entries(data, part):
            _check_keys(_typed(entry, dict, where), keys, where)
    if task is None:
        if "task" not in data:
            raise PopError("this plan does not carry its task, so the task must be given")
        task = task_from_dict(data["task"])
    return _Reader(task).plan(data)


def _check_keys(record: Mapping[str, Any], keys: tuple[str, ...], what: str) -> None:
    """A misspelt key must not silently lose an ordering."""
    for key in record:
        if key not in keys:
            hint = did_you_mean(str(key), keys) or f"; its parts are {', '.join(keys)}"
            raise PopError(f"{what} has no part called '{key}'{hint}")


def _typed(value: object, kind: type[T], where: str) -> T:
    if not isinstance(value, kind):
        raise PopError(f"{where} should be {_KINDS[kind]}, not {reprlib.repr(value)}")
    return value


def _entries(data: Mapping[str, Any], key: str) -> Iterator[tuple[Any, str]]:
    return ((entry, f"{key}[{n}]") for n, entry in enumerate(_typed(data.get(key, []), list, key)))


def _field(entry: object, key: str, where: str) -> Any:
    record = _typed(entry, dict, where)
    if key not in record:
        raise PopError(f'{where} lacks "{key}"')
    return record[key]


def _pair(value: object, where: str) -> list[Any]:
    pair = _typed(value, list, where)
    if len(pair) != 2:
        raise PopError(f"{where} should be a pair, not {reprlib.repr(value)}")
    return pair


def _strings(value: object, where: str) -> tuple[str, ...]:
    return tuple(_typed(item, str, f"each of {where}") for item in _typed(value, list, where))


def _label(value: object, where: str) -> str:
    """An id as it is written, so that 2 and "2" are the same step."""
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise PopError(f"{where}: an id is a whole number or a string, not {reprlib.repr(value)}")
    return str(value)


def _spelled(word: str, known: Container[str]) -> str:
    return word if word in known or is_variable(word) else word.lower()


def _bindings(value: object) -> Bindings:
    data = _typed(value, dict, "bindings")
    _check_keys(data, ("domains", "equalities", "inequalities"), "bindings")

    def pairs(key: str) -> tuple[tuple[str, str], ...]:
        found = (_strings(_pair(entry, where), where) for entry, where in _entries(data, key))
        return tuple((first, second) for first, second in found)

    domains = [(_pair(entry, where), where) for entry, where in _entries(data, "domains")]
    return Bindings(
        tuple((_typed(d[0], str, where), _strings(d[1], where)) for d, where in domains),
        pairs("equalities"),
        pairs("inequalities"),
    )


def _subject(entry: Mapping[str, Any], where: str) -> Comparison | Fluent | Literal | None:
    if "fluent" in entry:
        name, *args = _strings(entry["fluent"], f"{where}.fluent") or ("",)
        return Fluent(name, tuple(args))
    condition = formula_from_data(entry["condition"]) if "condition" in entry else None
    if not isinstance(condition, Comparison | Literal | None):
        raise PopError(f"{where}: the condition should be a literal or a comparison")
    return condition


class _Reader:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.actions = {action.name: action for action in task.schemas}
        self.ids: dict[str, int] = {}  # by label

    def plan(self, data: Mapping[str, Any]) -> PartialPlan:
        self._number(data)
        plan = PartialPlan(
            self.task,
            tuple(self._step(*entry) for entry in _entries(data, "steps")),
            tuple(self._orderings(data)),
            tuple(self._link(*entry) for entry in _entries(data, "links")),
            tuple(self._open_condition(*entry) for entry in _entries(data, "open_conditions")),
            _bindings(data.get("bindings", {})),
            tuple(self._block(*entry) for entry in _entries(data, "blocks")),
            self._network(data),
        )
        return without_value_links(plan) if self.task.functions else plan

    def _block(self, value: object, where: str) -> tuple[int, ...]:
        return tuple(self._id(step, where) for step in _typed(value, list, where))

    def _network(self, data: Mapping[str, Any]) -> Network | None:
        has_times = any(key in step for step in data["steps"] for key in _TIMES)
        if not (self.task.is_temporal or has_times or "constraints" in data):
            return None
        if not self.task.is_temporal:
            raise PopError('the task has no time, so a plan for it has no times or "constraints"')
        if "constraints" not in data or data.get("blocks") or data.get("links"):
            raise PopError('a timed plan needs "constraints", and has no "blocks" or "links"')
        if any(step["id"] != self.ids[str(step["id"])] for step in data["steps"]):
            raise PopError("the ids of a timed plan's steps are whole numbers from 2")
        from pop.plans.network_json import network_from_dict

        return network_from_dict(data)

    def _number(self, data: Mapping[str, Any]) -> None:
        """Keep the steps' ids. Words, and the 0 and 1 that Start and Finish have, get new ones."""
        given = [(_field(entry, "id", where), where) for entry, where in _entries(data, "steps")]
        kept = {key for key, _ in given if isinstance(key, int) and key > FINISH}
        fresh = count(max(kept, default=FINISH) + 1)
        for key, where in given:
            if (label := _label(key, where)) in self.ids:
                raise PopError(f"{where}: another step already has the id {label}")
            self.ids[label] = key if key in kept else next(fresh)

    def _id(self, value: object, where: str) -> int:
        label = _label(value, where)
        ends = {str(START): START, "start": START, str(FINISH): FINISH, "finish": FINISH}
        found = self.ids.get(label, ends.get(label.lower()))
        if found is None:
            raise PopError(f"{where}: no step has the id {label}")
        return found

    def _step(self, entry: Any, where: str) -> Step:
        text = _typed(_field(entry, "action", where), str, f"{where}.action")
        name, *args = [text] if text in self.actions else words(text) or [""]
        name = _spelled(name, self.actions)
        if name not in self.actions:
            hint = did_you_mean(name, self.actions)
            raise PopError(f"{where}: the task has no action '{name}'{hint}")
        args += _strings(entry.get("args", []), f"{where}.args")
        if len(args) != len(self.actions[name].parameters):
            wanted = len(self.actions[name].parameters)
            raise PopError(f"{where}: {arity_message(name, wanted, len(args))}")
        step = Step(self._id(entry["id"], where), name, self._terms(args))
        for arg in step.args:
            if arg not in self.task.objects and not is_variable(arg):
                hint = did_you_mean(arg, self.task.objects)
                raise PopError(f"{where}: the task has no object '{arg}'{hint}")
        return step

    def _terms(self, terms: list[str]) -> tuple[str, ...]:
        return tuple(_spelled(term, self.task.objects) for term in terms)

    def _ends(self, value: object, where: str) -> tuple[int, int]:
        first, second = _pair(value, where)
        return self._id(first, where), self._id(second, where)

    def _orderings(self, data: Mapping[str, Any]) -> Iterator[Ordering]:
        """A reason is looked up by its pair, so that "orderings" can be edited alone."""
        explained = defaultdict(list)
        for entry, where in _entries(data, "reasons"):
            pair = _pair(_field(entry, "ordering", where), where)
            explained[_label(pair[0], where), _label(pair[1], where)].append((entry, where))
        for pair, place in _entries(data, "orderings"):
            first, second = self._ends(pair, place)
            if first != second and (first == START or second == FINISH):
                continue  # which goes without saying
            if not (reasons := explained[str(pair[0]), str(pair[1])]):
                yield Ordering(first, second)
                continue
            entry, where = reasons.pop(0)
            if (reason := _field(entry, "reason", where)) not in list(Reason):
                raise PopError(f"{where}: the reason should be one of {', '.join(Reason)}")
            link = self._link(entry["link"], f"{where}.link") if "link" in entry else None
            subject = _subject(entry, where)
            rival = _subject({"condition": entry["rival"]}, where) if "rival" in entry else None
            rival = rival if isinstance(rival, Literal) else None
            yield Ordering(first, second, Reason(reason), link, subject, rival)

    def _link(self, entry: object, where: str) -> Link:
        text = _typed(_field(entry, "literal", where), str, f"{where}.literal")
        producer, consumer = (self._id(_field(entry, end, where), where) for end in ("from", "to"))
        return Link(producer, self._literal(text, where), consumer)

    def _literal(self, text: str, where: str) -> Literal:
        """Undo `str(literal)`; PDDL's `(not (on a b))` is read too."""
        positive = not text.lstrip().startswith(("~", "¬", "!"))
        name, *rest = words(text.lstrip()[not positive :]) or [""]
        if rest and name.lower() == "not" and name not in self.task.predicates:
            positive, name = not positive, rest.pop(0)
        if len(rest) >= 2 and rest[-2] in (EQUALS, "!="):
            positive ^= rest[-2] != EQUALS
            if len(rest) > 2 or name in self.task.functions:
                name = _spelled(name, self.task.functions) + VALUE_MARK
                return Literal(Atom(name, (*self._terms(rest[:-2]), rest[-1])), positive)
            return Literal(Atom(EQUALS, self._terms([name, rest[-1]])), positive)
        if (
            not name
            or (name == EQUALS and len(rest) != 2)
            or (name != EQUALS and name.endswith(VALUE_MARK))
        ):
            raise PopError(f"{where}: '{text}' is not a literal such as on(a, b) or ~clear(b)")
        return Literal(Atom(_spelled(name, self.task.predicates), self._terms(rest)), positive)

    def _open_condition(self, entry: object, where: str) -> OpenCondition:
        condition = formula_from_data(_field(entry, "condition", where))
        return OpenCondition(condition, self._id(_field(entry, "step", where), where))
