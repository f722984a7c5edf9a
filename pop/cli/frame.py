"""The group of commands, loaded on use, and the exit status for every way of failing."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from io import StringIO
from typing import NoReturn

import click

from pop import __version__
from pop.cli.common import Exit
from pop.errors import PopError, did_you_mean
from pop.limits import LimitReached

COMMANDS = (
    "solve",
    "examples",
    "validate",
    "simulate",
    "check",
    "diagnose",
    "draw",
    "step",
    "explore",
    "deorder",
    "analyze",
    "explain",
    "linearize",
    "execute",
    "compare",
    "site",
    "gallery",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            ctx.fail(f"there is no command '{cmd_name}'{did_you_mean(cmd_name, COMMANDS)}")
        command: click.Command = import_module(f"pop.cli.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_statuses():  # --help prints from here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with _exit_statuses():
            return super().invoke(ctx)


@contextmanager
def _exit_statuses() -> Iterator[None]:
    try:
        yield
    except click.exceptions.Exit:
        raise
    except click.ClickException as error:
        error.show(shown := StringIO())
        _leave(Exit.BAD_INPUT, shown.getvalue().rstrip())
    except PopError as error:
        _leave(Exit.BAD_INPUT, str(error))
    except LimitReached as limit:
        _leave(Exit.LIMIT, f"Stopped: {limit}.")
    except MemoryError:
        _leave(Exit.LIMIT, "Stopped: the memory ran out.")
    except (KeyboardInterrupt, click.Abort):
        _leave(Exit.INTERRUPTED, "Interrupted.")
    except BrokenPipeError:
        sys.exit(Exit.CLOSED_PIPE)
    except OSError as error:
        _leave(Exit.BAD_INPUT, f"{error.filename or 'pop'}: {error.strerror or error}")
    except Exception:  # noqa: BLE001 - Python's own status, 1, would claim that no plan exists
        from traceback import format_exc

        _leave(Exit.CRASHED, f"{format_exc()}This is a fault in pop.")


def _leave(status: Exit, message: str) -> NoReturn:
    with suppress(OSError):  # the status must tell, even where the message cannot
        click.echo(message, err=True)
    sys.exit(status)


@click.group(
    "pop",
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="pop")
def cli() -> None:
    """Partial-order planning: find, explain, draw and loosen plans.

    \b
    Try:  pop solve sussman --draw sussman.svg
          pop examples

    \b
    Exit status: 0 solved or valid, 1 no plan exists or invalid,
                 2 bad input or usage, 3 a limit was reached or the engine gave up.
    """
