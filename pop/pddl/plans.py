"""Plan files, as the planning competitions define them and as planners print them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NoReturn

from pop.errors import PopError, Position, arity_message, did_you_mean
from pop.files import PathLike, read_text, with_plain_line_ends
from pop.limits import Budget
from pop.model.action import Call
from pop.model.formulas import Number
from pop.model.numbers import number_text
from pop.model.task import Task
from pop.pddl.spelling import spell, spellings

_TIME = r"(?:step\s+)?(?P<time>[0-9]{1,30}(?:\.[0-9]{0,30})?)\s*[:.)]\s*"
_CALL = r"\((?P<call>[^()]*)\)|(?P<named>[^\s()]+\([^()]*\))"
_STEP = rf"(?i)(?:{_TIME})?(?:{_CALL})(?:\s*\[[^\[\]()]*\])?"
# LPG's `[D:1; C:1]` holds the sign that otherwise starts a comment. VHPOP ends with `Time: 4`.
_REMARK = r"(?im)\[D:[^\[\]()\n]*\]|;.*|^(?:time|makespan|metricvalue):?[ \t]+[0-9.]+[ \t]*$"


def read_plan(path: PathLike, task: Task, budget: Budget | None = None) -> list[Call]:
    """The steps of a plan file, each as `(name, args)`."""
    return parse_plan(read_text(path), task, str(path), budget)


def parse_plan(
    text: str, task: Task, source: str = "<plan>", budget: Budget | None = None
) -> list[Call]:
    """The steps in a plan file's text. Steps with time stamps are put in their order."""
    return _PlanReader(with_plain_line_ends(text), task, source).calls(budget)


def write_plan(
    calls: Iterable[tuple[str, Sequence[str]]], cost: Number | None = None, task: Task | None = None
) -> str:
    """A plan file. Given the `task`, names are spelt just as in its PDDL."""
    actions = spellings(action.name for action in task.actions) if task else {}
    objects = spellings(task.objects) if task else {}
    lines = []
    for name, args in calls:
        words = [actions.get(name) or spell(name), *(objects.get(a) or spell(a) for a in args)]
        lines.append(f"({' '.join(words)})\n")
    if cost is not None:
        lines.append(f"; cost = {number_text(cost)}\n")
    return "".join(lines)


class _PlanReader:
    def __init__(self, text: str, task: Task, source: str) -> None:
        self._text = text
        self._task = task
        self._source = source
        self._actions = _by_spelling(action.name for action in task.actions)
        self._objects = _by_spelling(task.objects)

    def calls(self, budget: Budget | None) -> list[Call]:
        calls = []
        times: list[str | None] = []
        for step in self._steps():
            if budget:
                budget.check()
            if times and (step["time"] is None) != (times[0] is None):
                self._fail("some steps have a time stamp and others have none", step.start())
            times.append(step["time"])
            calls.append(self._call(step))
        order = sorted(range(len(calls)), key=lambda index: float(times[index] or 0))
        return [calls[index] for index in order]

    def _steps(self) -> Iterator[re.Match[str]]:
        code = re.sub(_REMARK, lambda remark: " " * len(remark[0]), self._text)
        step, anything, offset = re.compile(_STEP), re.compile(r"\S.{0,40}"), 0
        while found := anything.search(code, offset):
            match = step.match(code, found.start())
            if match is None:
                self._fail(_not_a_step(found[0].strip()), found.start())
            yield match
            offset = match.end()

    def _call(self, step: re.Match[str]) -> Call:
        span = step.span("call" if step["named"] is None else "named")
        words = list(re.compile(r"[^\s(),]+").finditer(step.string, *span))
        if not words:
            self._fail("this step names no action", step.start())
        name = self._known(words[0], self._actions, "action")
        args = tuple(self._known(word, self._objects, "object") for word in words[1:])
        wanted = len(self._task.action(name).parameters)
        if len(args) != wanted:
            self._fail(arity_message(name, wanted, len(args)), words[0].start())
        return name, args

    def _known(self, word: re.Match[str], names: Mapping[str, str], kind: str) -> str:
        key = word[0].lower()
        if key not in names:
            self._fail(f"unknown {kind} '{word[0][:60]}'{did_you_mean(key, names)}", word.start())
        return names[key]

    def _fail(self, message: str, offset: int) -> NoReturn:
        raise PopError(message, Position.at(self._source, self._text, offset))


def _by_spelling(names: Iterable[str]) -> dict[str, str]:
    return {spelt.lower(): name for name, spelt in spellings(names).items()}


def _not_a_step(text: str) -> str:
    if re.match(r"(?i)\(\s*define\b", text):
        return "expected a plan, but this is a PDDL domain or problem; the plan file comes last"
    if text.count("(") > text.count(")"):
        return "this step's '(' is never closed"
    return f"expected a step such as (stack a b), but found {text!r}"
