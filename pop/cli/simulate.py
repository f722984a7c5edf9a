"""`pop simulate`: print a plan's run."""

import sys
from collections.abc import Iterable

import click

from pop.cli.common import load_plan, plan_argument, time_limit_option
from pop.cli.plan_text import LINE_WIDTH
from pop.cli.validate import judge_sequence
from pop.limits import Budget
from pop.model.action import Call
from pop.model.formulas import And, Fluent, Formula, Number, call_text, conjuncts
from pop.model.numbers import number_text
from pop.model.task import Task
from pop.plans.plan import PartialPlan
from pop.simulator import State, simulate

_INDENT = 12


@click.command("simulate")
@plan_argument
@click.option("--states/--no-states", default=True, help="Print the state after each step.")
@time_limit_option
def command(words: tuple[str, ...], states: bool, budget: Budget) -> None:
    """Show what each step of a plan needs and does.

    After each step comes the state that it leaves. A partial plan is run in one of its orders;
    `pop validate` checks them all.
    """
    task, plan = load_plan(words, budget)
    run = simulate(task, plan.calls() if isinstance(plan, PartialPlan) else plan, budget)
    state = run.start
    click.echo("Start")
    if states:
        _row("always", sorted(str(a) for a in state.atoms if a.predicate in task.static_predicates))
        _row("state", _changing(task, state) or ["nothing"])

    # The step that fails has no change.
    for number, (call, change) in enumerate(zip(run.calls, [*run.changes, None], strict=False), 1):
        budget.check()
        click.echo(f"{number}. {call_text(*call)}")
        _row("needs", _parts(_precondition(task, call)) or ["nothing"])
        if change is not None:
            _row("deletes", map(str, change.deleted))
            _row("adds", map(str, change.added))
            _row("sets", _values(change.values.items()))
            if states:
                state = change.after(state)
                _row("state", _changing(task, state) or ["nothing"])

    if len(run.changes) == len(run.calls):
        click.echo("Finish")
        _row("needs", _parts(task.goal) or ["nothing"])
    status, report = judge_sequence(run)
    click.echo(f"\n{report}")
    sys.exit(status)


def _precondition(task: Task, call: Call) -> Formula:
    name, args = call
    action = task.action(name)
    values = {parameter.name: arg for parameter, arg in zip(action.parameters, args, strict=True)}
    return action.precondition.substitute(values)


def _parts(condition: Formula) -> list[str]:
    return [str(And((part,))) for part in conjuncts(condition)]  # And brackets a disjunction


def _changing(task: Task, state: State) -> list[str]:
    atoms = sorted(str(a) for a in state.atoms if a.predicate not in task.static_predicates)
    return atoms + (_values(state.values.items()) if task.has_counters else [])


def _values(values: Iterable[tuple[Fluent, Number]]) -> list[str]:
    return sorted(f"{fluent} = {number_text(value)}" for fluent, value in values)


def _row(label: str, items: Iterable[str]) -> None:
    """Print a labelled list, if it has anything, breaking lines only between its items."""
    lines: list[str] = []
    for item in items:
        if lines and _INDENT + len(lines[-1]) + len(item) + 2 < LINE_WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    if lines:
        click.echo(f"   {label}:".ljust(_INDENT) + f",\n{'':{_INDENT}}".join(lines))
