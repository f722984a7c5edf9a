"""Plans to and from JSON. docs/formats.md describes the form."""

import json
import re
from collections.abc import Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import asdict

from pop.errors import PopError, Position
from pop.files import read_text, write_atomically
from pop.model.serialize import formula_to_data, task_to_dict
from pop.model.task import Task
from pop.plans.bindings import Bindings
from pop.plans.parts import Link, Ordering, Step
from pop.plans.plan import PartialPlan

FORMAT = 1


def plan_to_dict(plan: PartialPlan) -> dict[str, Any]:
    """The plan and its task as JSON values."""
    data: dict[str, Any] = {
        "format": FORMAT,
        "steps": [step_to_dict(step) for step in plan.steps],
        "orderings": [[ordering.before, ordering.after] for ordering in plan.orderings],
        "links": [link_to_dict(link) for link in plan.links],
        "reasons": [_reason(ordering) for ordering in plan.orderings],
        "open_conditions": [
            {"step": goal.step, "condition": formula_to_data(goal.condition)}
            for goal in plan.open_conditions
        ],
    }
    if plan.bindings != Bindings():
        data["bindings"] = json.loads(json.dumps(asdict(plan.bindings)))  # tuples become lists
    return {**data, "task": task_to_dict(plan.task)}


def step_to_dict(step: Step) -> dict[str, object]:
    return {"id": step.id, "action": step.action, "args": list(step.args)}


def link_to_dict(link: Link) -> dict[str, object]:
    # Only the Python notation needs quotes around a name such as `2nd`.
    text = re.sub(r'"(?:[^"]|"")*"', _unquoted, str(link.literal))
    return {"from": link.producer, "to": link.consumer, "literal": text}


def _unquoted(name: re.Match[str]) -> str:
    return name[0] if re.search(r'[\s(),"~]|^$', name[0][1:-1]) else name[0][1:-1]


def _reason(ordering: Ordering) -> dict[str, object]:
    data = {"ordering": [ordering.before, ordering.after], "reason": ordering.reason.value}
    return {**data, "link": link_to_dict(ordering.link)} if ordering.link else {**data}


def plan_to_json(plan: PartialPlan) -> str:
    return json.dumps(plan_to_dict(plan))


def save_plan(plan: PartialPlan, path: str | PathLike[str]) -> None:
    write_atomically(Path(path), plan_to_json(plan) + "\n")


def plan_from_dict(data: object, task: Task | None = None) -> PartialPlan:
    """The plan in `data`, or in its "plan" as the command prints it.

    `task` replaces the task that the plan carries. A plan that is well formed but wrong, through a
    false link or a cycle, is read as it stands, for the checks to judge.
    """
    from pop.plans.reader import read_plan

    while isinstance(data, Mapping):
        if data.get("format", FORMAT) != FORMAT:
            raise PopError(f"the plan has format {data['format']!r}, and only {FORMAT} can be read")
        if "steps" in data:
            return read_plan(data, task)
        if data.get("plan") is None and "status" in data:
            raise PopError(f"there is no plan here: the search ended as {data['status']!r}")
        data = data.get("plan")
    raise PopError('a plan is a JSON object with "steps" and "orderings"')


def plan_from_json(text: str, task: Task | None = None, source: str = "<json>") -> PartialPlan:
    """Like `plan_from_dict`, from text. Messages name `source`."""
    try:
        data = json.loads(text, object_pairs_hook=partial(_without_repeats, source))
    except json.JSONDecodeError as error:
        line = text.split("\n")[error.lineno - 1]
        position = Position(source, error.lineno, error.colno, line)
        raise PopError(f"this is not JSON: {error.msg}", position) from None
    except (RecursionError, ValueError):
        raise PopError(f"{source}: the JSON is nested too deeply or has a huge number") from None
    try:
        return plan_from_dict(data, task)
    except PopError as error:
        raise type(error)(f"{source}: {error}") from None


def _without_repeats(source: str, pairs: list[tuple[str, object]]) -> dict[str, object]:
    record: dict[str, object] = {}
    for key, value in pairs:
        if key in record:
            raise PopError(f'{source}: "{key}" stands twice in one object; join the two')
        record[key] = value
    return record


def load_plan(path: str | PathLike[str], task: Task | None = None) -> PartialPlan:
    """Read a plan that was saved as JSON. One written without its task needs `task`."""
    return plan_from_json(read_text(Path(path)), task, str(path))
