"""Run a program under time and memory limits, and measure it."""

import os
import resource
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import ceil
from pathlib import Path
from time import monotonic, sleep

import psutil
from attrs import frozen

STDOUT, STDERR = ".stdout", ".stderr"  # the files in the run's folder that catch its output

_MEMORY_INTERVAL = 0.05  # seconds between looks, and less at first
_MAXRSS_PER_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10


@frozen
class Ending:
    """How a process ended. `code` is negative for a signal; `limit` names one that it broke."""

    code: int
    seconds: float
    megabytes: float
    limit: str | None


def run_limited(
    words: Sequence[str],
    folder: Path,
    seconds: float,
    megabytes: float,
    on_tick: Callable[[], None],
) -> Ending:
    """Run a command in `folder`. Whatever happens, nothing that it started is left running.

    The caller should be a small process with one thread: a child's peak memory, as the kernel
    reports it, starts from its parent's.
    """
    with (folder / STDOUT).open("wb") as out, (folder / STDERR).open("wb") as err:
        started = monotonic()
        process = subprocess.Popen(
            words,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
            preexec_fn=lambda: _set_backstops(seconds),  # noqa: PLW1509 - there is one thread
        )
    peak, next_look = 0.0, 0.0
    try:
        while True:
            ended, status, usage = os.wait4(process.pid, os.WNOHANG)
            elapsed = monotonic() - started
            if ended:
                process.returncode = os.waitstatus_to_exitcode(status)
                if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
                    peak = max(peak, usage.ru_maxrss / _MAXRSS_PER_MEGABYTE)
                break
            if elapsed >= next_look:
                peak = max(peak, _resident(process.pid))
                next_look = elapsed + min(elapsed, _MEMORY_INTERVAL)
                on_tick()
            if elapsed > seconds or peak > megabytes:
                break
            sleep(min(0.01, 0.001 + elapsed / 200))  # so times are good to 1 ms and 0.5%
    finally:
        _end(process)
    limit = "memory" if peak > megabytes else "time" if elapsed > seconds else None
    return Ending(process.returncode, elapsed, peak, limit)


def _set_backstops(seconds: float) -> None:
    """Have the kernel end a planner whose watcher was itself killed, and write no core files."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    most = ceil(seconds * (os.cpu_count() or 1)) + 10
    with suppress(ValueError, OverflowError):  # a lower limit is already in force
        resource.setrlimit(resource.RLIMIT_CPU, (most, most))


def _family(pid: int) -> list[psutil.Process]:
    try:
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.Error:
        return []


def _resident(pid: int) -> float:
    total = 0
    for member in _family(pid):
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total / 2**20


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Kill the process, its group, and descendants that have left the group."""
    for member in _family(process.pid) if process.returncode is None else ():
        with suppress(psutil.Error):
            member.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
