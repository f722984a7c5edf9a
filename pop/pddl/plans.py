"""Plan files, as the planning competitions define them and as planners print them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NoReturn

from pop.errors import PopError, Position, arity_message, did_you_mean
from pop.files import UNDECODED, UNDECODED_MESSAGE, PathLike, read_text, with_plain_line_ends
from pop.limits import Budget
from pop.model.action import Call
from pop.model.durative import DurativeAction, TimedCall, time_text
from pop.model.formulas import Number
from pop.model.numbers import exact, number_text
from pop.model.task import Task
from pop.pddl.spelling import spell, spellings

_NUMBER = r"(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:e[-+]?[0-9]{1,2})?"
_TIME = rf"(?:step\s+)?(?P<time>{_NUMBER})\s*[:.)]\s*"
_WORD = r"[^\s():]+"
# FF prints `0: STACK A B`, and Madagascar's steps without arguments are bare too.
_CALL = rf"\((?P<call>[^()]*)\)|(?P<named>{_WORD}\([^()]*\))"
_BARE = rf"(?P<bare>{_WORD}(?:[ \t]+[^\s():\[]+)*)(?=[ \t]*(?:\[|$))"
_DURATION = rf"\s*\[(?:\s*(?:d:)?\s*(?P<duration>{_NUMBER})(?=[\s\]]))?[^\[\]()]*\]"
_STEP = rf"(?im)(?:{_TIME})?(?:{_CALL}|{_BARE})(?:{_DURATION})?"
# LPG's `[D:1; C:1]` holds the sign that otherwise starts a comment. VHPOP ends with `Time: 4`.
_REMARK = (
    r"(?im);[ \t]*C:[^\[\]()\n]*(?=\])|;.*|^(?:time|makespan|metricvalue):?[ \t]+[0-9.]+[ \t]*$"
    r"|^[ \t]*plan cost:.*|^[ \t]*(?:step[ \t]+)?[0-9]+:[ \t]*reach-goal[ \t]*$"
)
# What people put between steps: bullets, arrows, commas, and the `;` of `go(a); go(b)`.
_BETWEEN = r"(?m)^[ \t]*[-*•](?=\s)|(?<=[\s)])(?:-?->|→)|(?<=\)),"
_SEMICOLON = r"(?m)(?<=[^\s(]\()([^()\n]*\)[ \t]*);(?=[ \t]*([^\s():;]+)(?:\(|[ \t]*(?:;|$)))"
# What FF and Madagascar print around a plan.
_LOG = (
    r"(?ims)\A.*^(?:ff: found legal plan as follows|PLAN FOUND:[^\n]*)$"
    r"|^(?:time spent:|[0-9]+ actions in the plan).*"
)


def read_plan(path: PathLike, task: Task, budget: Budget | None = None) -> list[Call]:
    """The steps of a plan file, each as `(name, args)`."""
    return parse_plan(read_text(path), task, str(path), budget)


def parse_plan(
    text: str, task: Task, source: str = "<plan>", budget: Budget | None = None
) -> list[Call]:
    """The steps in a plan file's text. Steps with time stamps are put in their order."""
    if task.is_temporal:
        raise PopError(f"{source}: the task has time, so its plans are read by read_timed_plan")
    return [step.call for step in parse_timed_plan(text, task, source, budget)]


def read_timed_plan(path: PathLike, task: Task, budget: Budget | None = None) -> list[TimedCall]:
    """The steps of a plan file, each with its time and duration."""
    return parse_timed_plan(read_text(path), task, str(path), budget)


def parse_timed_plan(
    text: str, task: Task, source: str = "<plan>", budget: Budget | None = None
) -> list[TimedCall]:
    """The steps in a plan file's text, by time. Steps without stamps get 0, 1, 2 and so on."""
    steps = _PlanReader(with_plain_line_ends(text), task, source).steps(budget)
    return sorted(steps, key=lambda step: step.start)


def write_plan(
    calls: Iterable[tuple[str, Sequence[str]]], cost: Number | None = None, task: Task | None = None
) -> str:
    """A plan file. Given the `task`, names are spelt just as in its PDDL."""
    return _file(_spelt(calls, task), None if cost is None else number_text(cost))


def write_timed_plan(
    steps: Iterable[TimedCall], cost: Number | None = None, task: Task | None = None
) -> str:
    """A plan file with lines such as `0.001: (boil pot) [5]`, as VAL and PlanSys2 read them."""
    ordered = sorted(steps, key=lambda step: step.start)
    lines = []
    for step, call in zip(ordered, _spelt((step.call for step in ordered), task), strict=True):
        lasts = isinstance(task.schema(step.name), DurativeAction) if task else step.duration
        duration = f" [{time_text(step.duration)}]" if lasts else ""
        lines.append(f"{time_text(step.start)}: {call}{duration}")
    return _file(lines, None if cost is None else time_text(cost))


def _file(lines: Iterable[str], cost: str | None) -> str:
    return "".join(f"{line}\n" for line in lines) + (f"; cost = {cost}\n" if cost else "")


def _spelt(calls: Iterable[tuple[str, Sequence[str]]], task: Task | None) -> Iterator[str]:
    actions = spellings(action.name for action in task.schemas) if task else {}
    objects = spellings(task.objects) if task else {}
    for name, args in calls:
        words = [actions.get(name) or spell(name), *(objects.get(a) or spell(a) for a in args)]
        yield f"({' '.join(words)})"


class _PlanReader:
    def __init__(self, text: str, task: Task, source: str) -> None:
        self._text = text
        self._task = task
        self._source = source
        self._actions = _by_spelling(action.name for action in task.schemas)
        self._objects = _by_spelling(task.objects)

    def steps(self, budget: Budget | None) -> Iterator[TimedCall]:
        last: re.Match[str] | None = None
        stamp = None
        for number, step in enumerate(self._matches()):
            if budget:
                budget.check()
            # Madagascar puts the steps of one time on one line, after one stamp.
            beside = last and "\n" not in self._text[last.end() : step.start()]
            time = step["time"] or (stamp if beside else None)
            if last and (time is None) != (stamp is None):
                self._fail("some steps have a time stamp and others have none", step.start())
            last, stamp = step, time
            name, args = self._call(step)
            durative = isinstance(self._task.schema(name), DurativeAction)
            if (durative and not step["duration"]) or (self._task.is_temporal and not time):
                shape = f"0.5: ({name} ...)" + " [2]" * durative
                what = "a time and a duration" if durative else "a time"
                self._fail(f"this step needs {what}, as in {shape}", step.start())
            duration = exact(Fraction(step["duration"])) if durative else 0
            yield TimedCall(exact(Fraction(time)) if time else number, name, args, duration)

    def _matches(self) -> Iterator[re.Match[str]]:
        def separator(found: re.Match[str]) -> str:
            return f"{found[1]} " if found[2].lower() in self._actions else found[0]

        code = re.sub(_SEMICOLON, separator, self._text)
        for pattern in (_LOG, _REMARK, _BETWEEN):
            code = re.sub(pattern, lambda remark: " " * len(remark[0]), code)
        if UNDECODED in code:
            self._fail(UNDECODED_MESSAGE, code.index(UNDECODED))
        step, anything, offset = re.compile(_STEP), re.compile(r"\S.{0,40}"), 0
        while found := anything.search(code, offset):
            match = step.match(code, found.start())
            bare = match["bare"] if match and not match["time"] else None
            if match is None or (bare and bare.split()[0].lower() not in self._actions):
                self._fail(_not_a_step(found[0].strip()), found.start())
            yield match
            offset = match.end()

    def _call(self, step: re.Match[str]) -> Call:
        span = max(step.span(form) for form in ("call", "named", "bare"))
        words = list(re.compile(r"[^\s(),]+").finditer(step.string, *span))
        if not words:
            self._fail("this step names no action", step.start())
        name = self._known(words[0], self._actions, "action")
        args = tuple(self._known(word, self._objects, "object") for word in words[1:])
        wanted = len(self._task.schema(name).parameters)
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
