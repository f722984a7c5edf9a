"""`pop check`: mark the plans that students wrote."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import click

from pop.cli.common import Exit, draw_option, load_task, read_plan_file, time_limit_option
from pop.cli.draw import diagram_options, require_picture
from pop.cli.output import print_json
from pop.errors import PopError
from pop.limits import Budget, LimitReached
from pop.model.task import Task
from pop.plans.plan import PartialPlan
from pop.teaching import FaultKind, Marking, check, check_sequence
from pop.visualize import LookOptions

_UNREADABLE, _UNDECIDED = "unreadable", "undecided"

Outcome = Marking | PopError | LimitReached


@click.command("check")
@click.argument(
    "words", nargs=-1, metavar="(EXAMPLE | DOMAIN PROBLEM | PROBLEM) (PLAN | FOLDER)..."
)
@click.option(
    "--format", "output_format", type=click.Choice(["text", "json", "csv"]), default="text"
)
@draw_option
@click.option(
    "--draw-into",
    "album",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Draw each plan with its marks, as SVG.",
)
@diagram_options
@time_limit_option
def command(
    words: tuple[str, ...],
    output_format: str,
    picture: Path | None,
    album: Path | None,
    look: LookOptions,
    budget: Budget,
) -> None:
    """List every fault of each plan, in a textbook's words.

    The status is 1 if a plan is wrong, or else 2 if a file could not be read.
    """
    require_picture(bool(picture or album), "--draw or --draw-into")
    count = 2 if len(words) > 2 and words[1].lower().endswith(".pddl") else 1
    if len(words) <= count or words[count].lower().endswith(".pddl"):
        raise click.UsageError("name a task, and then plans or a folder of them")
    task, paths = load_task(words[:count], budget), list(_files(words[count:]))
    if picture and len(paths) > 1:
        raise click.UsageError("--draw takes one plan; for several, use --draw-into FOLDER")
    outcomes = {path: _mark(task, path, budget) for path in paths}

    if output_format == "json":
        print_json({"plans": [_data(path, outcome) for path, outcome in outcomes.items()]})
    elif output_format == "csv":
        click.echo(_csv(outcomes))
    else:
        for path, outcome in outcomes.items():
            if isinstance(outcome, Marking):
                click.echo(f"{path}: {outcome}")
            else:
                click.echo(outcome if str(path) in str(outcome) else f"{path}: {outcome}", err=True)
    grades = Counter(map(_grade, outcomes.values()))
    if len(outcomes) > 1:
        tally = "; ".join(f"{number} {grade}" for grade, number in sorted(grades.items()))
        click.echo(f"{len(outcomes)} files: {tally}.", err=True)
    targets = _places(album, paths) if album and not picture else dict.fromkeys(paths, picture)
    for path, outcome in outcomes.items():
        if isinstance(outcome, Marking) and (target := targets[path]):
            titled = look | {"title": look["title"] or f"{path.name}: {outcome.grade}"}
            outcome.plan.draw(target, remarks=outcome.faults, **titled)

    ends = {"wrong": Exit.NO, _UNREADABLE: Exit.BAD_INPUT, _UNDECIDED: Exit.LIMIT}
    sys.exit(next((status for grade, status in ends.items() if grade in grades), Exit.YES))


def _files(words: Sequence[str]) -> Iterator[Path]:
    for path in map(Path, words):
        if not path.is_dir():
            yield path
        elif plans := [each for each in sorted(path.rglob("*")) if _is_handed_in(each, path)]:
            yield from plans
        else:
            raise PopError(f"there are no plans in {path}")


def _is_handed_in(path: Path, folder: Path) -> bool:
    """All but hidden files, the task, and what marking writes. No student may be overlooked."""
    if not path.is_file() or any(part[0] == "." for part in path.relative_to(folder).parts):
        return False
    if path.suffix.lower() == ".pddl":
        return not re.search(rb"(?i)\(\s*define\b", path.read_bytes().replace(b"\0", b""))
    return path.suffix.lower() not in (".svg", ".csv")


def _mark(task: Task, path: Path, budget: Budget) -> Outcome:
    try:
        plan = read_plan_file(path, task, budget)
        if isinstance(plan, PartialPlan):
            return check(plan, budget)
        return check_sequence(task, plan, budget)
    except (PopError, LimitReached) as error:
        return error


def _places(album: Path, paths: Sequence[Path]) -> Mapping[Path, Path | None]:
    """Students' files often share a name, in a folder each."""
    album.mkdir(parents=True, exist_ok=True)
    counts = Counter(path.name for path in paths)
    names = (p.name if counts[p.name] == 1 else "-".join(p.parts[bool(p.anchor) :]) for p in paths)
    return {path: album / f"{name}.svg" for path, name in zip(paths, names, strict=True)}


def _grade(outcome: Outcome) -> str:
    if isinstance(outcome, Marking):
        return outcome.grade
    return _UNREADABLE if isinstance(outcome, PopError) else _UNDECIDED


def _data(path: Path, outcome: Outcome) -> dict[str, object]:
    data: dict[str, object] = {"file": str(path), "grade": _grade(outcome)}
    if not isinstance(outcome, Marking):
        return data | {"reason": str(outcome), "faults": []}
    faults = [
        {"kind": each.kind, "text": each.text, "order": each.order, "needless": each.needless}
        for each in outcome.faults
    ]
    return data | {"faults": faults}


def _csv(outcomes: dict[Path, Outcome]) -> str:
    from pop.experiments.tables import Cell, Table

    rows: list[tuple[Cell, ...]] = []
    for path, outcome in outcomes.items():
        cells: list[Cell] = [None] * (len(FaultKind) + 1) + [str(outcome).partition("\n")[0]]
        if isinstance(outcome, Marking):
            counts = Counter(fault.kind for fault in outcome.faults)
            cells = [len(outcome.plan.steps), *(counts[kind] for kind in FaultKind)]
            cells.append(" ".join(map(str, outcome.faults)))
        rows.append((str(path), _grade(outcome), *cells))
    return Table(("file", "grade", "steps", *FaultKind, "remarks"), tuple(rows)).to_csv()
