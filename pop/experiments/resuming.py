"""Which earlier records of a results file stand for the runs that are wanted now."""

import warnings
from collections.abc import Collection
from hashlib import sha256
from itertools import count
from pathlib import Path

from attrs import evolve

from pop.errors import PopError
from pop.experiments.configurations import Command
from pop.experiments.jobs import Job
from pop.experiments.records import Record


def marked(wanted: list[Job], redo: Collection[str]) -> list[Job]:
    """Mark the runs to be redone, so that the same request can tell what it has done already."""
    keys = {name: sorted(job.key for job in wanted if job.configuration == name) for name in redo}
    marks = {name: sha256(repr(keys[name]).encode()).hexdigest()[:12] for name in redo}
    return [evolve(job, redo=marks.get(job.configuration, "")) for job in wanted]


def sift(records: list[Record], wanted: list[Job], source: Path) -> list[Record]:
    """The records that the file keeps. A name in it always means one thing, so a record that its
    name no longer describes is refused, or else renamed. Only those to be redone are dropped.
    """
    jobs = {job.key: job for job in wanted}
    named = {job.configuration: job for job in wanted}
    digests = {b.name: b.digest for b in {job.benchmark for job in wanted}}
    unfinished = {name for name, _, _ in jobs.keys() - {record.key for record in records}}
    taken = {*named, *(record.configuration for record in records)}
    kept, renamed = [], {}
    for record in records:
        name, job = record.configuration, named.get(record.configuration)
        task_digest, _, plan_digest = record.task_digest.partition("+")
        other_task = digests.get(record.task, task_digest) != task_digest
        if plan_digest and record.key in jobs:
            other_task |= jobs[record.key].digest != record.task_digest
        change = job and _change(record, job)
        trusted = job is None or _vouched_for(record, job)
        if job and job.redo and record.key in jobs:
            resumed = record.redo == job.redo and name in unfinished
            if resumed and trusted and not (change or other_task):
                kept.append(record)
        elif other_task:
            raise PopError(
                f"{source} has results for a different task called '{record.task}', or another "
                "plan for it; "
                "use another results file"
            )
        elif job and change and trusted and not job.redo:
            raise PopError(
                f"{source} has results for '{name}' with {change}; use another name "
                f"or results file, or replace them with --redo {name}"
            )
        elif change or not trusted:
            if name not in renamed:
                renamed[name] = next(n for i in count(1) if (n := f"{name}~{i}") not in taken)
                why = f"have {change}" if trusted else _UNVOUCHED
                warnings.warn(f"the earlier results for '{name}' {why}; {source} keeps them as "
                              f"'{renamed[name]}'", stacklevel=2)  # fmt: skip
            kept.append(evolve(record, configuration=renamed[name]))
        else:
            kept.append(record)
    return kept


_UNVOUCHED = "may be of other code (only a function named as 'file.py:function' resumes)"


def _vouched_for(record: Record, job: Job) -> bool:
    """Whether the source is known of each function that the job has, both then and now."""
    now, then = job.settings.get("code", {}), record.settings.get("code", {})
    return all(now[option] and then.get(option) for option in now)


def _change(record: Record, job: Job) -> str | None:
    then, now = dict(record.settings), job.settings
    if not isinstance(job.planner, Command):
        then["version"], now["version"] = record.version, job.version
    for name in sorted(then.keys() | now.keys()):
        if name == "code" and then.get(name) != now.get(name):
            return "other source code"
        if then.get(name) != now.get(name):
            return f"{name.replace('_', ' ')} {then.get(name)}, not {now.get(name)}"
    return None
