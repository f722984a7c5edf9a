"""The arguments, limits and exit statuses that commands share."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import wraps
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from pop.errors import PopError, did_you_mean
from pop.limits import DEFAULT_MEMORY_LIMIT, Budget

if TYPE_CHECKING:
    from pop.model.durative import TimedCall
    from pop.model.task import Task
    from pop.plans.plan import PartialPlan

Callback: TypeAlias = Callable[..., None]
Calls: TypeAlias = "list[TimedCall]"


class Exit(IntEnum):
    YES = 0  # solved, or valid
    NO = 1  # proved to have no plan, or invalid
    BAD_INPUT = 2
    LIMIT = 3  # or an incomplete engine gave up
    CRASHED = 70
    INTERRUPTED = 130
    CLOSED_PIPE = 141


task_argument = click.argument(
    "words", nargs=-1, required=True, metavar="(EXAMPLE | DOMAIN PROBLEM | PROBLEM)"
)
plan_argument = click.argument(
    "words", nargs=-1, required=True, metavar="[EXAMPLE | DOMAIN PROBLEM | PROBLEM] PLAN"
)


def load_task(words: Sequence[str], budget: Budget | None = None) -> Task:
    """The task named by an example's name, by two PDDL files, or by a problem file alone."""
    from pop.pddl import parse_task

    (first, domain), (second, problem) = task_sources(words)
    return parse_task(domain, problem, budget, sources=(first, second))


def task_sources(words: Sequence[str]) -> list[tuple[str, str]]:
    """The name and the text of that task's domain, and of its problem."""
    from pop.files import read_text
    from pop.pddl import find_domain

    if len(words) not in (1, 2):
        given = " ".join(words)
        raise click.UsageError(f"a task is EXAMPLE, DOMAIN PROBLEM or PROBLEM, not: {given}")
    word, path = words[-1], Path(words[-1])
    if len(words) == 1 and path.name == word and not path.suffix and not path.is_file():
        from pop import domains

        if domains.is_example(word):
            return list(zip(("<domain>", "<problem>"), domains.source(word), strict=True))
        if not path.exists():
            hint = did_you_mean(word, domains.EXAMPLES) or "; `pop examples` lists the examples"
            raise PopError(f"there is no example or file named '{word}'{hint}")
    domain = Path(words[0]) if len(words) == 2 else find_domain(path)
    return [(str(each), read_text(each)) for each in (domain, path)]


def load_plan(
    words: Sequence[str], budget: Budget | None = None
) -> tuple[Task, PartialPlan | Calls]:
    """A task and a plan for it: a partial plan from JSON, or the calls of an IPC plan file.

    The last word names the plan. JSON carries its task, so there the other words may be left out.
    """
    *task_words, source = words
    if not task_words and not Path(source).is_file():
        from pop.domains import is_example

        if is_example(source):
            advice = f"pop solve {source} --format plan > FILE"
            raise PopError(f"name a plan after the task; this saves one: {advice}")
    text = _plan_text(Path(source), hint=len(task_words) < 2)
    task = load_task(task_words, budget) if task_words else None
    return _parsed_plan(text, source, task, budget)


def read_plan_file(path: Path, task: Task, budget: Budget) -> PartialPlan | Calls:
    return _parsed_plan(_plan_text(path, hint=False), str(path), task, budget)[1]


def _plan_text(path: Path, hint: bool) -> str:
    from pop.files import read_text

    text = read_text(path)
    if hint and re.search(r"(?im)^[ \t]*\(\s*define\s*\(", text):
        raise PopError(f"{path}: this is PDDL; name a plan file after it")
    return text


def _parsed_plan(
    text: str, source: str, task: Task | None, budget: Budget | None
) -> tuple[Task, PartialPlan | Calls]:
    if text.lstrip().startswith("{") or source.lower().endswith(".json"):
        from pop.plans.serialize import plan_from_json

        plan = plan_from_json(text, task, source)
        return plan.task, plan
    if task is None:
        raise PopError(f"{source}: only a plan saved as JSON carries its task; name the task first")

    from pop.pddl import parse_timed_plan

    return task, parse_timed_plan(text, task, source, budget)


def _positive(_: click.Context, __: click.Parameter, number: float | None) -> float | None:
    if number is not None and not number > 0:  # which refuses nan too
        raise click.BadParameter("it must be above 0")
    return number


def time_limit_option(callback: Callback) -> Callback:
    """Add --time-limit, and hand the command a `budget` that counts from the process's start."""

    @click.option(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        callback=_positive,
        help="Stop after this long, reading and grounding included.",
    )
    @wraps(callback)
    def with_budget(
        time_limit: float | None,
        node_limit: int | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
        **given: Any,
    ) -> None:
        started: float | None = click.get_current_context().obj
        if time_limit is not None and started is not None:
            time_limit -= monotonic() - started
        callback(budget=Budget(time_limit, node_limit, memory_limit), **given)

    return with_budget


def limit_options(callback: Callback) -> Callback:
    """Like `time_limit_option`, with --node-limit and --memory-limit as well."""
    nodes = click.option(
        "--node-limit",
        type=int,
        metavar="N",
        callback=_positive,
        help="Stop after visiting this many nodes.",
    )
    memory = click.option(
        "--memory-limit",
        type=float,
        metavar="MB",
        default=DEFAULT_MEMORY_LIMIT,
        show_default=True,
        callback=_positive,
        help="Stop once the process has grown by this much.",
    )
    return time_limit_option(nodes(memory(callback)))


format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "full", "json", "plan"], case_sensitive=False),
    default="text",
    help="text shortens long plans and full does not; plan is the IPC plan file.",
)


def _drawable(_: click.Context, __: click.Parameter, paths: tuple[Path, ...]) -> Path | None:
    if len(paths) > 1:
        raise click.BadParameter("it takes one file; `pop draw` writes a saved plan to several")
    for path in paths:
        from pop.visualize import check_drawable

        check_drawable(path)
        return path
    return None


draw_option = click.option(
    "--draw",
    "picture",
    type=click.Path(path_type=Path),
    metavar="FILE",
    multiple=True,
    callback=_drawable,
    help="Draw the plan. The name's ending gives the format, such as .svg, .png or .pdf.",
)
