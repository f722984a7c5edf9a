"""The process that runs one planner in a scratch folder, and then judges what it left there."""

import json
import os
import pickle
import re
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn, TypeAlias

from pop.errors import PopError
from pop.experiments import solver
from pop.experiments.configurations import Command, Solver
from pop.experiments.jobs import Job, WorkerError, crash_reason
from pop.experiments.process import STDERR, STDOUT, Ending, run_limited
from pop.experiments.records import Outcome, Record
from pop.experiments.tasks import natural_order
from pop.flexibility import judge_plan_file, validate
from pop.model.formulas import Number
from pop.pddl import parse_task, write_plan, write_timed_plan
from pop.plans.plan import PartialPlan

Fields: TypeAlias = dict[str, Any]  # of a record

DOMAIN, PROBLEM, PLAN = "domain.pddl", "problem.pddl", "plan"

_GRACE = 1.0  # seconds for our own planner to hand in its statistics; a late plan never counts
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# Lines of a plan: steps in parentheses, or after a time stamp in any planner's form.
_UNTIMED = re.compile(r"\s*(\([^()]+\)\s*)+(\[[^\]]*\])?\s*(;.*)?")
_TIMED = re.compile(r"(?i)\s*(?:step\s+)?\d+(?:\.\d+)?\s*:\s*(\(|[^\s(]+).*")


def main(worker: int) -> None:
    """Read a job from standard input, and write its record to standard output."""

    def stop_if_orphaned() -> None:
        if os.getppid() != worker:
            _stop()

    for number in _STOP_SIGNALS:
        if number == signal.SIGTERM or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    job = pickle.load(sys.stdin.buffer)
    with TemporaryDirectory(prefix="pop-run-", ignore_cleanup_errors=True) as folder:
        record = watch(job, Path(folder), stop_if_orphaned)
    sys.stdout.buffer.write(record.to_line())


def _stop(*_: object) -> NoReturn:
    for number in _STOP_SIGNALS:  # a second signal must not cut the cleaning up short
        signal.signal(number, signal.SIG_IGN)
    raise SystemExit("it was stopped")


def watch(job: Job, folder: Path, on_tick: Callable[[], None]) -> Record:
    """Run a job in an empty folder. Only the planner's own process is timed."""
    (folder / DOMAIN).write_text(job.benchmark.domain, encoding="utf-8")
    (folder / PROBLEM).write_text(job.benchmark.problem, encoding="utf-8")
    planner = job.planner
    words = _prepare(job, folder)
    seconds = job.time_limit + (_GRACE if isinstance(planner, Solver) else 0)
    try:
        ending = run_limited(words, folder, seconds, job.memory_limit, on_tick)
    except OSError as error:
        raise WorkerError(f"cannot run {words[0]}: {error.strerror}") from error
    if ending.limit:
        fields = _limit(ending.limit)
    elif isinstance(planner, Solver):
        fields = _judge_solver(job, folder, ending)
    else:
        fields = _judge_command(job, planner, folder, ending)
        fields["generated"] = _count_found(planner.generated, folder)
    return job.record(
        seconds=round(ending.seconds, 3), megabytes=round(ending.megabytes, 1), **fields
    )


def _prepare(job: Job, folder: Path) -> list[str]:
    """The command line of the timed process."""
    if isinstance(job.planner, Command):
        limits = {"time_limit": f"{job.time_limit:.12g}", "memory_limit": int(job.memory_limit)}
        return job.planner.filled(
            domain=DOMAIN, problem=PROBLEM, plan=PLAN, seed=job.seed, **limits
        )
    search_path = [*(str(Path(entry).absolute()) for entry in sys.path), *job.planner.search_path]
    order = search_path, DOMAIN, PROBLEM, job.plan, job.seed, job.time_limit, job.planner.options
    (folder / solver.ORDER).write_bytes(pickle.dumps(order))
    return [sys.executable, "-P", solver.__file__]


def _judge_solver(job: Job, folder: Path, ending: Ending) -> Fields:
    from pop.plans.serialize import plan_from_dict

    if ending.code == solver.CANNOT_LOAD:
        raise WorkerError(f"cannot load the options: {_crash(folder, ending)['reason']}")
    if ending.code or not (folder / solver.ANSWER).exists():
        return _crash(folder, ending)
    fields: Fields = json.loads((folder / solver.ANSWER).read_bytes())
    found = fields.pop("plan", None)
    if ending.seconds > job.time_limit and not job.planner.deorders:  # which ends at the limit
        return fields | _limit("time") | {"optimal": False}
    if found is None:
        return fields
    task = parse_task(job.benchmark.domain, job.benchmark.problem)
    plan = plan_from_dict(found, task)
    verdict = validate(task, plan)
    if not verdict.valid:
        fields["reason"] = verdict.reason
        if verdict.exact:  # or else no order was found to fail, though there were too many to try
            return fields | {"status": Outcome.INVALID}
    return fields | _measures(plan, plan.cost)


def _judge_command(job: Job, command: Command, folder: Path, ending: Ending) -> Fields:
    lines, refusal = _lines_left(command, folder), None
    try:
        task = parse_task(job.benchmark.domain, job.benchmark.problem)
    except PopError as error:
        refusal = {"status": Outcome.REFUSED, "reason": f"no plan can be checked: {error.message}"}
    steps = _steps_among(lines, set() if refusal else {each.name for each in task.schemas})
    if not steps and ending.code in command.unsolvable:
        return {"status": Outcome.UNSOLVABLE, "reason": f"exit status {ending.code}"}
    if not steps and ending.code:
        return _crash(folder, ending)
    if refusal:
        return refusal
    try:
        verdict, cost, plan = judge_plan_file(task, "\n".join(steps), PLAN)
    except PopError as error:
        return {"status": Outcome.INVALID, "reason": error.message, "plan": steps}
    if plan is not None and cost is not None:
        return _measures(plan, cost) | {"plan": steps}
    if not steps:  # it did not mean the empty plan
        return {"status": Outcome.GAVE_UP, "reason": "it ended without a plan"}
    return {"status": Outcome.INVALID, "reason": verdict.reason, "plan": steps}


def _lines_left(command: Command, folder: Path) -> list[str]:
    pattern = command.plan or (PLAN if "{plan}" in command.line else STDOUT)
    files = [path for path in folder.glob(pattern) if path.is_file()]
    if not files:
        return []
    newest = max(files, key=lambda path: (path.stat().st_mtime_ns, natural_order(path.name)))
    return newest.read_text(encoding="utf-8", errors="replace").splitlines()


def _steps_among(lines: list[str], actions: set[str]) -> list[str]:
    """The lines of a plan, picked out from whatever else the planner wrote."""
    stamped = filter(None, map(_TIMED.fullmatch, lines))
    timed = [line[0].strip() for line in stamped if line[1].lower() in {"(", *actions}]
    return timed or [line.strip() for line in lines if _UNTIMED.fullmatch(line)]


def _count_found(pattern: str | None, folder: Path) -> int | None:
    found = (
        re.findall(pattern, f"{_tail(folder / STDOUT)}\n{_tail(folder / STDERR)}")
        if pattern
        else []
    )
    digits = found[-1].replace(",", "") if found else ""
    return int(digits) if digits.isdecimal() else None


def _measures(plan: PartialPlan, cost: Number) -> Fields:
    if plan.network is None:
        makespan: Number = len(plan.analyze().critical_path)
        text = write_plan(plan.calls(), task=plan.task)
    else:
        makespan, text = plan.network.makespan, write_timed_plan(plan.schedule(), task=plan.task)
    fields = {"status": Outcome.SOLVED, "plan": text.splitlines(), "steps": len(plan.steps)}
    numbers = {"cost": cost, "makespan": makespan}
    return (
        fields
        | {k: int(n) if n % 1 == 0 else float(n) for k, n in numbers.items()}
        | {"flex": plan.flex}
    )


def _limit(name: str) -> Fields:
    return {"status": Outcome.LIMIT, "reason": f"the {name} limit was reached"}


def _crash(folder: Path, ending: Ending) -> Fields:
    output = _tail(folder / STDERR).strip() or _tail(folder / STDOUT)
    return {"status": Outcome.CRASHED, "reason": crash_reason(ending.code, output)}


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2**20))
        return file.read().decode(errors="replace")
