"""A temporal network to and from the keys that it has in a plan's JSON."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from pop.errors import PopError
from pop.model.formulas import Atom, Fluent, Literal, Number
from pop.model.numbers import exact
from pop.plans.network import Cause, Constraint, Network, Point, TimedLink, When
from pop.plans.parts import FINISH, START


def step_times(network: Network, step: int) -> dict[str, object]:
    """What a timed plan adds to the record of a step."""
    return {
        **_numbers(start=network.earliest[step], duration=network.durations[step]),
        "latest_start": _plain(network.latest[step]),
    }


def network_to_dict(network: Network) -> dict[str, object]:
    """What it adds to the record of the plan."""
    return {
        "makespan": _plain(network.makespan),
        "critical_path": list(network.critical_path),
        "constraints": [
            {
                "from": _point(each.first),
                "to": _point(each.second),
                **_numbers(min=each.min, max=each.max),
                "reason": each.cause.value,
                **_subject(each.subject),
            }
            for each in network.constraints
        ],
        "timed_links": [
            {
                "from": _point(link.producer),
                "to": [link.consumer, link.when.value],
                **_numbers(time=link.time),
                **_subject(link.literal),
            }
            for link in network.links
        ],
    }


def network_from_dict(plan: Mapping[str, Any]) -> Network:
    """The network in the record of a plan. Its times are worked out anew."""
    try:
        durations = {step["id"]: _number(step, "duration") or 0 for step in plan["steps"]}
        constraints = tuple(
            Constraint(
                _read_point(each["from"]),
                _read_point(each["to"]),
                _number(each, "min"),
                _number(each, "max"),
                Cause(each.get("reason", Cause.GIVEN)),
                _read_subject(each),
            )
            for each in plan["constraints"]
        )
        links = tuple(_read_link(each) for each in plan.get("timed_links", ()))
        for step in (step for link in links for step in (link.producer.step, link.consumer)):
            if type(step) is not int or not (step in durations or step in (START, FINISH)):
                raise ValueError(f"a link names step {step!r}, which the plan does not have")
    except KeyError as error:
        raise PopError(f'a record of the temporal network lacks "{error.args[0]}"') from None
    except (TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise PopError(f"the temporal network is not well formed: {error}") from None
    return Network(durations, constraints, links)


def _plain(number: Number | None) -> float | None:
    return number if number is None or isinstance(number, int) else float(number)


def _numbers(**numbers: Number | None) -> dict[str, object]:
    """JSON numbers, with a ratio under "exact" for each one that a decimal cannot hold."""
    rounded = {
        key: str(number)
        for key, number in numbers.items()
        if number is not None and Fraction(str(_plain(number))) != number
    }
    record: dict[str, object] = {key: _plain(number) for key, number in numbers.items()}
    return record | {"exact": rounded} if rounded else record


def _number(record: Mapping[str, Any], key: str) -> Number | None:
    value = record.get(key)
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise TypeError(f'"{key}" is {value!r}, which is no number')
    ratio = Fraction(record.get("exact", {}).get(key, 0))
    return exact(ratio if float(ratio) == value else Fraction(str(value)))  # an edit wins


def _point(point: Point) -> list[object]:
    return [point.step, point.when.value]


def _read_point(data: Any) -> Point:
    step, when = data
    if type(step) is not int or when not in (When.START, When.END):
        raise ValueError(f'{data!r} is not a step\'s id with "start" or "end"')
    return Point(step, When(when))


def _subject(subject: Literal | Fluent | None) -> dict[str, object]:
    if isinstance(subject, Literal):
        atom = [subject.atom.predicate, *subject.atom.args]
        return {"atom": atom, "positive": subject.positive}
    return {"fluent": [subject.name, *subject.args]} if subject else {}


def _read_subject(record: Mapping[str, Any]) -> Literal | Fluent | None:
    if "fluent" in record:
        return Fluent(*_call(record["fluent"]))
    return _read_literal(record) if "atom" in record else None


def _read_literal(record: Mapping[str, Any]) -> Literal:
    return Literal(Atom(*_call(record["atom"])), bool(record.get("positive", True)))


def _call(words: object) -> tuple[str, tuple[str, ...]]:
    if not (isinstance(words, list) and words and all(isinstance(w, str) for w in words)):
        raise TypeError(f"{words!r} is not a list of a name and its arguments")
    return words[0], tuple(words[1:])


def _read_link(record: Mapping[str, Any]) -> TimedLink:
    step, when = record["to"]
    producer, time = _read_point(record["from"]), _number(record, "time")
    return TimedLink(producer, _read_literal(record), step, When(when), time)
