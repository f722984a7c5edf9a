"""The record of one run, and the file to which records are appended."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from attrs import asdict, field, frozen
from attrs.validators import instance_of, optional

from pop.errors import PopError
from pop.files import write_atomically

FORMAT = 2  # format 1 lacks `makespan` and `redo`
_FORMATS = range(1, FORMAT + 1)
_OPENINGS = [b'{"format": %d, "configuration": ' % number for number in _FORMATS]  # of a line

Key: TypeAlias = tuple[str, str, int]  # configuration, task, seed


class Outcome(StrEnum):
    """How a run ended."""

    SOLVED = "solved"  # within the limits, with a plan that passed our check
    UNSOLVABLE = "unsolvable"  # so the planner says
    LIMIT = "limit"
    GAVE_UP = "gave-up"
    REFUSED = "refused"  # the task is malformed or unsupported
    INVALID = "invalid"  # the plan does not work
    CRASHED = "crashed"


def _measure() -> Any:
    return field(default=None, validator=optional(instance_of((int, float))))


@frozen
class Record:
    """One run of a configuration on a task with a seed. What was not measured is `None`."""

    configuration: str = field(validator=instance_of(str))
    task: str = field(validator=instance_of(str))
    seed: int = field(validator=instance_of(int))
    status: Outcome = field(converter=Outcome)
    reason: str = ""
    seconds: float | None = _measure()  # wall time of the whole process
    megabytes: float | None = _measure()  # peak resident memory, with child processes
    steps: int | None = _measure()
    cost: float | None = _measure()
    flex: float | None = _measure()
    makespan: float | None = _measure()  # the critical path, in steps where none has a duration
    generated: int | None = _measure()
    visited: int | None = _measure()
    dead_ends: int | None = _measure()
    engine: str = ""  # the one that found the plan
    strategy: str = ""
    optimal: bool = False
    flaws: Mapping[str, int] = field(factory=dict)
    repairs: Mapping[str, int] = field(factory=dict)
    version: str = ""  # of pop
    settings: Mapping[str, Any] = field(factory=dict, validator=instance_of(dict))
    task_digest: str = ""
    redo: str = ""  # names the request, if it was one to redo this run
    plan: tuple[str, ...] = field(default=(), converter=tuple[str, ...], repr=False)

    @property
    def key(self) -> Key:
        return self.configuration, self.task, self.seed

    @property
    def domain(self) -> str:
        """The folder of the task, or its own name if it has none."""
        return self.task.rpartition("/")[0] or self.task

    @property
    def solved(self) -> bool:
        return self.status is Outcome.SOLVED

    def to_line(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}).encode() + b"\n"


def parse_records(data: bytes, source: str) -> list[Record]:
    """The records in a results file, less a last line that was cut off while being written."""
    lines = data.split(b"\n")
    records: dict[Key, Record] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            if (found := fields.pop("format")) not in _FORMATS:
                raise PopError(
                    f"{source}:{number}:1: format {found} is unknown; the newest is {FORMAT}"
                )
            record = Record(**fields)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            ours = any(opening.startswith(line[: len(opening)]) for opening in _OPENINGS)
            if number == len(lines) and ours and isinstance(error, json.JSONDecodeError):
                break
            raise PopError(f"{source}:{number}:1: this is not a result of pop compare") from error
        if records.setdefault(record.key, record) != record:
            raise PopError(f"{source}:{number}:1: a second result for the same run")
    return list(records.values())


@frozen
class Log:
    """A results file that is open for appending, and the records that it had before."""

    _file: BinaryIO
    earlier: list[Record]

    def append(self, record: Record) -> None:
        """Add a record, and return when it is on the disk."""
        self._file.write(record.to_line())
        self._file.flush()
        os.fsync(self._file.fileno())


@contextmanager
def open_log(path: Path, sift: Callable[[list[Record]], list[Record]] = list) -> Iterator[Log]:
    """Hold a results file against other experiments. If `sift` raises, the file is unchanged."""
    with _locked(path) as file:
        data = file.read()
        records = parse_records(data, str(path))
        kept = sift(records)
        if kept == records and data[-1:] in (b"", b"\n"):
            yield Log(file, records)
            return
        write_atomically(path, b"".join(record.to_line() for record in kept))
    with open_log(path) as log:  # it is a new file now, which needs a lock of its own
        yield log


@contextmanager
def _locked(path: Path) -> Iterator[BinaryIO]:
    import fcntl  # results can be read where there is none

    if path.exists() and not path.is_file():
        raise PopError(f"cannot write results to {path}: it is not an ordinary file")
    try:
        file = path.open("a+b")
    except OSError as error:
        raise PopError(f"cannot write {path}: {error.strerror}") from error
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise PopError(f"another experiment is writing to {path}") from None
        file.seek(0)
        yield file
