"""Reads a page of the manual, and runs its examples in the current folder.

A `python` block is run, as a doctest if it has prompts. In a `console` block each `$ pop` line is
run, and must print the lines shown under it. A block marked `title="NAME"` is saved as that file.
"""

import doctest
import os
import re
import shlex
import subprocess
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent
from typing import Any, NamedTuple

from click.testing import CliRunner

from pop.cli.frame import cli

_FENCE = re.compile(r'^ *```(\w+)(?: title="(.+?)")?\n(.*?)^ *```$', re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


class Block(NamedTuple):
    """Fenced code, or the prose between, whose language is empty."""

    language: str
    text: str
    line: int
    title: str | None = None


class Command(NamedTuple):
    line: str
    status: int
    shown: str


def blocks(page: Path) -> Iterator[Block]:
    text, end = page.read_text("utf-8"), 0
    for fence in _FENCE.finditer(text):
        yield Block("", text[end : fence.start()], text.count("\n", 0, end))
        yield Block(fence[1], dedent(fence[3]), text.count("\n", 0, fence.start(3)), fence[2])
        end = fence.end()
    yield Block("", text[end:], text.count("\n", 0, end))


def commands(block: Block) -> Iterator[Command]:
    for line, shown in _COMMAND.findall(block.text):
        status = re.search(r"# exits (\d+)", line)
        yield Command(line.replace("\\\n", " "), int(status[1]) if status else 0, shown)


def run_page(page: Path) -> int:
    """Run a page's examples in order, and return how many there were."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    examples = 0
    for block in blocks(page):
        if block.title:
            Path(block.title).parent.mkdir(parents=True, exist_ok=True)
            Path(block.title).write_text(block.text, "utf-8")
        elif block.language == "python":
            _run_python(page, block, namespace)
            examples += 1
        elif block.language == "console":
            for command in commands(block):
                if command.line.startswith("pop "):
                    _check_command(command)
                    examples += 1
    return examples


def _run_python(page: Path, block: Block, namespace: dict[str, Any]) -> None:
    test = doctest.DocTestParser().get_doctest(block.text, {}, page.name, str(page), block.line)
    if not test.examples:
        exec(compile("\n" * block.line + block.text, page, "exec"), namespace)
        return
    test.globs = namespace
    report: list[str] = []
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    runner = doctest.DocTestRunner(verbose=False, optionflags=flags)
    runner.run(test, out=report.append, clear_globs=False)
    assert not runner.failures, "".join(report)


def _check_command(command: Command) -> None:
    status, output = _run_command(command.line)
    assert status == command.status, f"$ {command.line}\nexited {status}:\n{output}"
    # The lines shown must come in this order. Others may come between, and `...` is any text.
    printed = (" ".join(line.split()) for line in output.splitlines())
    for shown in command.shown.splitlines():
        if shown.strip() not in ("", "..."):
            pattern = ".*".join(map(re.escape, " ".join(shown.split()).split("...")))
            found = any(re.fullmatch(pattern, line) for line in printed)
            assert found, f"$ {command.line}\ndid not print\n{shown}\nbut\n{output}"


def _run_command(line: str) -> tuple[int, str]:
    words = shlex.split(line, comments=True)
    if {"<", ">", "|", "&&"}.isdisjoint(words):  # quicker than starting a process
        result = CliRunner().invoke(cli, words[1:], catch_exceptions=False)
        return result.exit_code, result.output
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        line.partition(" # ")[0],
        shell=True,
        check=False,
        env={**os.environ, "PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    return done.returncode, done.stdout + done.stderr
