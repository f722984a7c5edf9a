"""What steps are called, and finding a step by what a user calls it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import count
from typing import TypeAlias

from pop.errors import PopError, did_you_mean
from pop.plans.parts import FINISH, START, Step

StepRef: TypeAlias = int | str | Step


class Names(dict[int, str]):
    """Each step's name, by its id."""

    @cached_property
    def by_words(self) -> dict[tuple[str, ...], list[int]]:
        found = defaultdict(list)
        for step, name in self.items():
            found[tuple(words(name.lower()))].append(step)
        return found


def name_steps(steps: Iterable[Step]) -> Names:
    """A name of its own for each id, Start's and Finish's included."""
    names, seen = Names({START: "Start", FINISH: "Finish"}), dict[str, int]()
    for step in steps:
        if step.id in names:
            raise PopError(f"{step} cannot have the id {step.id}, which is {names[step.id]}'s")
        text = str(step)
        seen[text] = seen.get(text, 0) + 1
        names[step.id] = text if seen[text] == 1 else f"{text} #{seen[text]}"
    return names


def reusing_ids(old: Iterable[Step], first_new: int) -> Callable[[Step], int]:
    """Gives each step the id of an old one with the same call, or else one that was never used."""
    unused, fresh = defaultdict(list), count(first_new)
    for step in old:
        unused[step.action, step.args].append(step.id)
    return lambda s: same.pop(0) if (same := unused[s.action, s.args]) else next(fresh)


def words(text: str) -> list[str]:
    """The names in `stack(a, b)` or in `(stack a b)`. Odd ones are in quotes."""
    found = re.findall(r'"((?:[^"]|"")*)"|([^\s(),]+)', text)
    return [plain or quoted.replace('""', '"') for quoted, plain in found]


def find_step(names: Names, step: StepRef) -> int:
    """The id of a step. A name may be written as in PDDL, and in any letter case."""
    if isinstance(step, str):
        if not (matches := names.by_words.get(tuple(words(step.lower())))):
            raise PopError(f"the plan has no step '{step}'{did_you_mean(step, names.values())}")
        # An action may itself be called `start` or `finish`.
        return next((key for key in matches if names[key] == step), matches[-1])
    key = step.id if isinstance(step, Step) else step
    if key not in names:
        raise PopError(f"the plan has no step with the id {key}")
    return key
