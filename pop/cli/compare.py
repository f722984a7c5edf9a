"""`pop compare`: run configurations over tasks, and report on the results."""

import shlex
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from pop.cli.common import Exit
from pop.cli.search_options import search_options
from pop.errors import PopError
from pop.experiments import Command, Outcome, Record, Results, Table, compare, load_results
from pop.experiments.charts import check_chart
from pop.experiments.configurations import Configuration
from pop.experiments.experiment import DEFAULT_TIME_LIMIT
from pop.experiments.results import MEASURES, check_choice
from pop.limits import DEFAULT_MEMORY_LIMIT

_FORMATS: dict[str, Callable[[Table], str]] = {
    "text": str,
    "csv": Table.to_csv,
    "markdown": Table.to_markdown,
    "latex": Table.to_latex,
}
_FILE = click.Path(dir_okay=False, path_type=Path)
_MOST_SEEDS = 10_000


def _named(_: click.Context, __: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in given:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not name or not equals or name.startswith("-") or "," in name:
            raise click.BadParameter(f"'{text}' must begin with a name, free of commas, and '='")
        if name in pairs:
            raise click.BadParameter(f"'{name}' is given twice")
        pairs[name] = value
    return pairs


def _numbers(text: str) -> list[int]:
    """Such as `1,2,7-9`."""
    numbers: list[int] = []
    for part in text.split(","):
        ends = [end.strip() for end in part.split("-", 1)]
        valid = all(end.isdecimal() and len(end) < 20 for end in ends)
        if not valid or not 0 <= int(ends[-1]) - int(ends[0]) < _MOST_SEEDS:
            raise PopError(f"'{text}' should be numbers or short ranges, such as 1,2,7-9")
        numbers.extend(range(int(ends[0]), int(ends[-1]) + 1))
    return numbers


def _named_option(*flags: str, metavar: str, text: str) -> Callable[[Any], Any]:
    return click.option(*flags, multiple=True, metavar=metavar, callback=_named, help=text)


@click.command("compare", context_settings={"show_default": True})
@click.argument("tasks", nargs=-1, metavar="[EXAMPLE | PROBLEM | FOLDER | LIST]...")
@_named_option(
    "-c", "--config", metavar="NAME=OPTIONS", text="Options of pop solve, as in 'p=--engine pocl'."
)
@_named_option(
    "-d", "--deorder", metavar="NAME=OPTIONS", text="Options of pop deorder, for each task's plan."
)
@click.option(
    "--plans",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of the plans to deorder.  [default: beside each problem]",
)
@_named_option(
    "-p",
    "--planner",
    metavar="NAME=COMMAND",
    text="An outside planner, with {domain}, {problem} and perhaps {plan} and {seed}.",
)
@_named_option("--plan-file", metavar="NAME=PATTERN", text="Where that planner leaves its plan.")
@_named_option("--unsolvable", metavar="NAME=STATUSES", text="Its exit statuses for 'no plan'.")
@_named_option("--generated", metavar="NAME=REGEX", text="Finds its count of nodes in its output.")
@click.option("--root", type=click.Path(path_type=Path), help="What a LIST's names start from.")
@click.option("--seeds", default="0", metavar="LIST", help="Such as 1,2,7-9.")
@click.option(
    "--time-limit", default=float(DEFAULT_TIME_LIMIT), metavar="SECONDS", help="For each run."
)
@click.option(
    "--memory-limit", default=float(DEFAULT_MEMORY_LIMIT), metavar="MB", help="For each run."
)
@click.option(
    "--results",
    "path",
    type=_FILE,
    default="pop-results.jsonl",
    help="The file to append to and resume from.",
)
@click.option("--redo", multiple=True, metavar="NAME", help="Run NAME anew on these tasks.")
@click.option("-j", "--jobs", type=int, metavar="N", help="Runs at once.  [default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--stop-after", type=float, metavar="SECONDS", help="Begin no run after this long.")
@click.option(
    "--table",
    "tables",
    type=click.Choice(["summary", "domains", "means", "losses", "tasks", "runs"]),
    multiple=True,
    help="What a row is: a configuration, a domain's coverage, its means, one where the baseline "
    "loses, a task, a run.  [default: summary, or means with -d]",
)
@click.option("--format", "output_format", type=click.Choice(list(_FORMATS)), default="text")
@click.option(
    "--measure",
    type=click.Choice(MEASURES),
    default="seconds",
    help="For the table of tasks and the charts.",
)
@click.option("--baseline", metavar="NAME", help="Ratios are to this.  [default: the first]")
@click.option("--only", metavar="NAME,NAME", help="Report these configurations, in this order.")
@click.option("--coverage-chart", type=_FILE, help="Plot runs solved over time: .svg, .png, .pdf.")
@click.option(
    "--scatter-chart",
    type=(str, str, _FILE),
    metavar="NAME NAME FILE",
    help="Plot one configuration against another.",
)
def command(
    tasks: tuple[str, ...],
    config: dict[str, str],
    deorder: dict[str, str],
    planner: dict[str, str],
    plan_file: dict[str, str],
    unsolvable: dict[str, str],
    generated: dict[str, str],
    seeds: str,
    path: Path,
    tables: tuple[str, ...],
    output_format: str,
    measure: str,
    baseline: str | None,
    only: str | None,
    coverage_chart: Path | None,
    scatter_chart: tuple[str, str, Path] | None,
    **settings: Any,
) -> None:
    """Compare configurations and planners over many tasks.

    Each run has its own process, and each plan is checked. Give the same command again to resume
    an experiment, or leave out the tasks to report on the results that there are.

    \b
    Try:  pop compare sussman blocks:4 -c 'lcfr=--flaws LCFR' -c 'zlifo=--flaws ZLIFO'
    """
    configurations = _configurations(config, deorder, planner, plan_file, unsolvable, generated)
    shown = [name.strip() for name in only.split(",")] if only else []
    for chart in filter(None, (coverage_chart, scatter_chart and scatter_chart[2])):
        check_chart(chart)
    if tasks:
        configurations = configurations or {"default": {}}
        for name in filter(None, (*shown, baseline, *(scatter_chart or ())[:2])):
            check_choice(name, list(configurations), "configuration")
        with _progress() as progress:
            settings |= {"seeds": _numbers(seeds), "results": path, "progress": progress}
            results = compare(configurations, tasks, **settings)
    elif configurations or settings["redo"] or not path.exists():
        raise click.UsageError(f"name the tasks to run, or results to report on, such as {path}")
    else:
        results = load_results(path)
    if results.pending:
        click.echo(f"{results.pending} runs are left; the same command resumes.", err=True)
        raise SystemExit(Exit.LIMIT)

    if scatter_chart:
        results.scatter_chart(*scatter_chart, measure)
    results = results.only(*shown) if shown else results
    if coverage_chart:
        results.coverage_chart(coverage_chart, measure)
    kinds = tables or ["means" if deorder else "summary"]
    made = (_table(results, kind, baseline, measure) for kind in kinds)
    click.echo("\n\n".join(map(_FORMATS[output_format], made)))
    first, *others = results.configurations
    if others and not baseline and {"summary", "losses"}.intersection(kinds):
        click.echo(f"The baseline is {first}; --baseline chooses another.", err=True)


def _table(results: Results, kind: str, baseline: str | None, measure: str) -> Table:
    match kind:
        case "summary":
            return results.summary(baseline)
        case "domains":
            return results.by_domain()
        case "means":
            return results.means()
        case "losses":
            return results.losses(baseline)
        case "tasks":
            return results.by_task(measure)
    return results.runs()


def _configurations(
    ours: dict[str, str],
    methods: dict[str, str],
    lines: dict[str, str],
    plans: dict[str, str],
    proofs: dict[str, str],
    counts: dict[str, str],
) -> dict[str, Configuration]:
    for name in sorted(ours.keys() & lines.keys() | methods.keys() & {*ours, *lines}):
        raise click.UsageError(f"'{name}' names two configurations or planners")
    for name in (*plans, *proofs, *counts):
        check_choice(name, list(lines), "planner")
    statuses = {name: tuple(_numbers(text)) for name, text in proofs.items()}
    commands = {
        name: Command(line, plans.get(name), statuses.get(name, ()), counts.get(name))
        for name, line in lines.items()
    }
    options = {name: _parsed(_solving, name, text) for name, text in ours.items()}
    options |= {name: _parsed(_deordering, name, text) for name, text in methods.items()}
    return {**options, **commands}


@click.command(add_help_option=False)
@search_options
@click.option("--node-limit", type=click.IntRange(1))
def _solving(engine: str, settings: dict[str, Any], node_limit: int | None) -> None:
    click.get_current_context().obj.update(settings, engine=engine, node_limit=node_limit)


@click.command(add_help_option=False)
@click.option("--method", "deorder", default="eog")
@click.option("--drop-steps", is_flag=True)
@click.option("--rebind", is_flag=True)
def _deordering(**given: Any) -> None:
    click.get_current_context().obj.update({key: value for key, value in given.items() if value})


def _parsed(reader: click.Command, name: str, text: str) -> dict[str, Any]:
    """Read a command's options as the keywords of its function."""
    options: dict[str, Any] = {}
    try:
        reader.main(shlex.split(text), name, standalone_mode=False, obj=options)
    except click.ClickException as error:
        raise PopError(f"configuration '{name}': {error.format_message()}") from error
    except ValueError as error:  # an unclosed quotation
        raise PopError(f"configuration '{name}': {error}") from error
    return options


@contextmanager
def _progress() -> Iterator[Callable[[Record, int, int], None]]:
    """A line a run on standard error, and on a terminal a bar below them."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        runs = bar.add_task("runs", total=None)

        def show(record: Record, done: int, total: int) -> None:
            bar.update(runs, completed=done, total=total)
            line = f"[{done}/{total}] {record.configuration} on {record.task}: {record.status}"
            if record.seconds is not None:
                line += f" in {record.seconds:.2f} s"
            console.print(line if record.status is Outcome.SOLVED else f"{line} ({record.reason})")

        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: console.print(str(message))
            yield show
