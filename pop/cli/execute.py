"""`pop execute`: where a running plan stands, and its repair."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click
from attrs import evolve

from pop.cli import given_plan
from pop.cli.common import Exit, draw_option, plan_argument, time_limit_option
from pop.cli.given_plan import partial_plan, step_named
from pop.cli.output import exit_status, print_json, print_result, progress
from pop.errors import PopError
from pop.execution import Dispatcher, Progress, dispatch, monitor, repair
from pop.execution.observation import with_goal, with_objects
from pop.files import read_text
from pop.limits import Budget
from pop.model.formulas import Number
from pop.model.numbers import parse_number
from pop.pddl.facts import looks_like_pddl
from pop.plans.network_text import describe
from pop.plans.plan import PartialPlan
from pop.plans.serialize import link_to_dict, step_to_dict


@click.command("execute")
@plan_argument
@click.option(
    "--done", multiple=True, metavar="STEP[@TIME]", help="A step that is done; repeat for more."
)
@click.option("--started", multiple=True, metavar="STEP[@TIME]", help="A step that has started.")
@click.option(
    "--aborted",
    multiple=True,
    metavar="STEP@TIME",
    help="Timed plans: it stopped short of its end.",
)
@click.option("--state", metavar="FACTS", help="All that is true, such as 'on(a, b), clear(a)'.")
@click.option(
    "--state-file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The same from a file, with a fact or a list of facts on each line.",
)
@click.option(
    "--changed",
    multiple=True,
    metavar="FACTS",
    help="What is not as expected, such as '~on(a, b), table(a)'.",
)
@click.option("--as-planned", metavar="TIME", help="Timed plans: until then, all went as planned.")
@click.option(
    "--delay",
    multiple=True,
    metavar="STEP@TIME",
    help="Timed plans: it ends, or can start, only then.",
)
@click.option(
    "--now", metavar="TIME", help="Timed plans: the time; by default, of the last report."
)
@click.option("--objects", metavar="OBJECTS", help="New objects, such as 'p3, p4: parcel'.")
@click.option("--goal", metavar="CONDITION", help="A further goal.")
@click.option("--repair", "repairing", is_flag=True, help="Print a repaired plan for the rest.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "full", "json", "plan"], case_sensitive=False),
    default="text",
    help="full and plan are for the plan that --repair prints.",
)
@draw_option
@time_limit_option
def command(
    words: tuple[str, ...],
    done: tuple[str, ...],
    started: tuple[str, ...],
    aborted: tuple[str, ...],
    state: str | None,
    state_file: Path | None,
    changed: tuple[str, ...],
    as_planned: str | None,
    delay: tuple[str, ...],
    now: str | None,
    objects: str | None,
    goal: str | None,
    repairing: bool,
    output_format: str,
    picture: Path | None,
    budget: Budget,
) -> None:
    """Say which steps may run next, which links are broken, and whether the rest still works.

    A STEP is a name, such as 'stack(a, b)', or its number in the plan's listing, from 1.
    For a timed plan, each start and end is reported with its time, as in 'boil(pot)@2.5'.
    Without a state, the steps done are taken to have had their effects. Exits with 1 if the rest of
    the plan fails, unless --repair mends it. --draw shows the rest, or a timed plan's forecast.
    """
    if state is not None and state_file:
        raise click.UsageError("give only one of --state and --state-file")
    if output_format == "plan" and not repairing:
        raise click.UsageError("--format plan needs --repair")
    plan = partial_plan(words, budget)
    task = with_objects(plan.task, objects) if objects else plan.task
    plan = evolve(plan, task=with_goal(task, goal) if goal else task)
    status: Progress | Dispatcher
    if plan.network is None:
        if aborted or as_planned or delay or now:
            raise click.UsageError("--aborted, --as-planned, --delay and --now are for timed plans")
        ended = [step_named(plan, word) for word in done]
        running = [step_named(plan, word) for word in started if word not in done]
        facts = _lines(read_text(state_file)) if state_file else state
        status = monitor(plan, ended, facts, changed=changed, running=running, budget=budget)
        verdict, data = given_plan.exit_status(status.verdict), _progress_data(status)
    else:
        if state is not None or state_file:
            raise click.UsageError("for a timed plan, say what is not as expected with --changed")
        status = dispatch(plan).as_planned(_time(as_planned)) if as_planned else dispatch(plan)
        status = _reported(status, started, done, aborted)
        status = status.observe(changed, _time(now) if now else None)
        for time, step in _timed(plan, delay):
            status = status.delay(step, time)
        verdict, data = Exit.YES if status.reaches_goal else Exit.NO, _dispatcher_data(status)
    if output_format in ("text", "full"):
        click.echo(status)
    elif not repairing:
        print_json(data)
    if not repairing:
        _draw(status, picture)
        sys.exit(verdict)

    with progress(budget):
        recovery = repair(status, budget=budget)
    if output_format in ("text", "full"):
        click.echo()
        if recovery.plan is not None:
            kept, added, dropped = map(len, (recovery.kept, recovery.added, recovery.dropped))
            click.echo(f"Steps kept: {kept}, added: {added}, dropped: {dropped}.")
    if recovery.dispatcher and output_format == "text":
        click.echo(recovery.dispatcher)
    else:
        print_result(recovery.result, output_format)
    if aborted and not changed and recovery.plan is None:
        click.echo("An aborted step gives nothing; --changed says what it left true.", err=True)
    _draw(recovery.dispatcher or recovery.plan or status, picture)
    sys.exit(exit_status(recovery.result))


def _draw(subject: Dispatcher | Progress | PartialPlan, picture: Path | None) -> None:
    if picture is None:
        return
    if not isinstance(subject, Dispatcher):
        (subject.remaining if isinstance(subject, Progress) else subject).draw(picture)
    elif subject.lost:
        click.echo(f"{picture} is not drawn, since no schedule is left.", err=True)
    else:
        from pop.visualize import Remark

        troubles = [subject.trouble] if subject.trouble else []
        remarks = [Remark(f"The rest of the plan does not work: {each}.") for each in troubles]
        subject.forecast.draw(picture, now=subject.now, remarks=remarks)


def _lines(text: str) -> list[str]:
    return [text] if looks_like_pddl(text) else text.splitlines()


def _time(word: str) -> Number:
    if (time := parse_number(word.strip())) is None:
        raise PopError(f"expected a time such as 2.5, but found '{word}'")
    return time


def _timed(plan: PartialPlan, words: tuple[str, ...]) -> Iterator[tuple[Number, int | str]]:
    for word in words:
        step, at, time = word.rpartition("@")
        if not at:
            raise PopError(f"the plan is timed, so say when, as in '{word}@2.5'")
        yield _time(time), step_named(plan, step.strip())


def _reported(
    run: Dispatcher, started: tuple[str, ...], done: tuple[str, ...], aborted: tuple[str, ...]
) -> Dispatcher:
    """In the order of time, and at one time ends first, as they free what a start may need."""
    kinds = {Dispatcher.abort: aborted, Dispatcher.end: done, Dispatcher.start: started}
    reports = [(*each, kind) for kind, words in kinds.items() for each in _timed(run.plan, words)]
    for time, step, kind in sorted(reports, key=lambda report: report[0]):
        instantaneous = run.plan.task.schema(run.plan.step(step).action) in run.plan.task.actions
        run = (Dispatcher.start if instantaneous and kind is Dispatcher.end else kind)(
            run, step, time
        )
    return run


def _dispatcher_data(run: Dispatcher) -> dict[str, object]:
    return {
        "now": float(run.now),
        "running": [step.id for step in run.running],
        "ready": [step.id for step in run.ready],
        "blocked": [step.id for step in run.blocked],
        "windows": [
            {
                "id": step.id,
                "earliest": float(first),
                "latest": None if last is None else float(last),
            }
            for step, (first, last) in run.windows.items()
        ],
        "broken": [describe(run.plan, link) for link in run.broken],
        "lost": run.lost,
        "cost": None if run.cost is None else float(run.cost),
        "reaches_goal": run.reaches_goal,
        "reason": run.trouble,
        "steps": [step_to_dict(step) for step in run.running + run.pending],
    }


def _progress_data(status: Progress) -> dict[str, object]:
    return {
        "ready": [step.id for step in status.ready],
        "waiting": [step.id for step in status.waiting],
        "blocked": [step.id for step in status.blocked],
        "broken": [link_to_dict(link) for link in status.broken],
        "goal_holds": status.goal_holds,
        "reaches_goal": status.verdict.valid if status.verdict.exact else None,
        "reason": status.verdict.reason,
        "steps": [step_to_dict(step) for step in status.remaining.steps],
    }
