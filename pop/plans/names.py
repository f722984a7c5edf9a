"""What steps are called, and finding a step by what a user calls it."""

import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from pop.errors import PopError, did_you_mean
from pop.plans.parts import FINISH, START, Step

StepRef: TypeAlias = int | str | Step


def name_steps(steps: Iterable[Step]) -> dict[int, str]:
    """A name of its own for each id, Start's and Finish's included."""
    names, seen = {START: "Start", FINISH: "Finish"}, dict[str, int]()
    for step in steps:
        if step.id in names:
            raise PopError(f"{step} cannot have the id {step.id}, which is {names[step.id]}'s")
        text = str(step)
        seen[text] = seen.get(text, 0) + 1
        names[step.id] = text if seen[text] == 1 else f"{text} #{seen[text]}"
    return names


def words(text: str) -> list[str]:
    """The names in `stack(a, b)` or in `(stack a b)`. Odd ones are in quotes."""
    found = re.findall(r'"((?:[^"]|"")*)"|([^\s(),]+)', text)
    return [plain or quoted.replace('""', '"') for quoted, plain in found]


def find_step(names: Mapping[int, str], step: StepRef) -> int:
    """The id of a step. A name may be written as in PDDL, and in any letter case."""
    if isinstance(step, str):
        asked = words(step.lower())
        matches = [key for key, name in names.items() if words(name.lower()) == asked]
        if not matches:
            raise PopError(f"the plan has no step '{step}'{did_you_mean(step, names.values())}")
        # An action may itself be called `start` or `finish`.
        return next((key for key in matches if names[key] == step), matches[-1])
    key = step.id if isinstance(step, Step) else step
    if key not in names:
        raise PopError(f"the plan has no step with the id {key}")
    return key
