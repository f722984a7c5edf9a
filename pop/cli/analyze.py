"""`pop analyze`: measure a plan's flexibility."""

import sys
from decimal import Decimal

import click

from pop.cli.common import plan_argument, time_limit_option
from pop.cli.given_plan import exit_status, partial_plan, report_format_option
from pop.cli.output import counted, print_json, progress
from pop.cli.plan_text import block_lines, level_lines, sections_text
from pop.flexibility import verify
from pop.limits import Budget
from pop.model.durative import time_text
from pop.plans.counting import Count
from pop.plans.levels import finite
from pop.plans.measures import Measures
from pop.plans.network import Network
from pop.plans.network_json import step_times
from pop.plans.plan import PartialPlan
from pop.plans.serialize import step_to_dict

LONGEST_COUNT = 10**4000  # JSON readers, Python's among them, refuse much longer numbers


@click.command("analyze")
@plan_argument
@report_format_option
@time_limit_option
def command(words: tuple[str, ...], output_format: str, budget: Budget) -> None:
    """Measure a plan: flex, width, critical path, layers, slack and linearisations.

    A sequential plan file is deordered first. Each step is taken to last one unit of time. A timed
    plan has its makespan, critical path and slack in real time.
    """
    with progress(budget):
        plan = partial_plan(words, budget)
        verdict = verify(plan, budget)
        as_json = output_format == "json"
        report: dict[str, object] | str
        if plan.network is None:
            report = (_data if as_json else _text)(plan, plan.analyze(budget))
        elif verdict.valid:
            report = (_timed_data if as_json else _timed_text)(plan, plan.network)
        else:  # it may have no schedule at all
            report = {} if as_json else "The plan has no measures."
    if isinstance(report, str):
        click.echo(report)
    else:
        print_json({"valid": verdict.valid if verdict.exact else None, **report})
    if not verdict.valid:
        click.echo(f"{words[-1]}: {verdict}", err=True)
        sys.exit(exit_status(verdict))


def _timed_data(plan: PartialPlan, network: Network) -> dict[str, object]:
    steps = [
        step_to_dict(step) | step_times(network, step.id) | {"slack": network.slack[step.id]}
        for step in plan.steps
    ]
    path = list(network.critical_path)
    return {"flex": plan.flex, "makespan": network.makespan, "critical_path": path, "steps": steps}


def _timed_text(plan: PartialPlan, network: Network) -> str:
    totals = {
        "Steps": f"{len(plan.steps):,}",
        "Flex": f"{plan.flex:.3f}",
        "Makespan": time_text(network.makespan),
        "Critical path": ", ".join(map(plan.name, network.critical_path)),
    }
    return "\n".join([*_table(totals), "", str(plan)])


def _table(totals: dict[str, str]) -> list[str]:
    return [f"{title + ':':16}{value}" for title, value in totals.items()]


def _number(count: Count) -> int | str:
    return int(count) if count < LONGEST_COUNT else str(Decimal(count))


def _data(plan: PartialPlan, measures: Measures) -> dict[str, object]:
    return {
        "flex": measures.flex,
        "width": measures.width,
        "critical_path": [step.id for step in measures.critical_path],
        "layers": [[step.id for step in layer] for layer in measures.layers],
        "linearizations": _number(measures.linearizations),
        "exact": measures.linearizations.exact,
        "steps": [step_to_dict(s) | {"slack": measures.slack[s.id]} for s in plan.linearize()],
        "blocks": [list(plan.order.ids_of(block)) for block in plan.order.blocks],
        "levels": {
            str(fluent): {step: list(map(finite, span)) for step, span in spans.items()}
            for fluent, spans in plan.levels().items()
        },
    }


def _text(plan: PartialPlan, measures: Measures) -> str:
    totals = {
        "Steps": f"{len(plan.steps):,}",
        "Flex": f"{measures.flex:.3f}",
        "Width": f"{measures.width:,}",
        "Critical path": counted(len(measures.critical_path), "step"),
        "Layers": f"{len(measures.layers):,}",
        "Linearisations": f"{measures.linearizations:,}",
    }
    lines = _table(totals)
    if plan.steps:
        critical = set(measures.critical_path)
        lines += ["", "Layer  Slack  Step (* on the critical path)"]
        for number, layer in enumerate(measures.layers, 1):
            for step in layer:
                label = number if step is layer[0] else ""
                mark = " *" if step in critical else ""
                lines.append(f"{label:>5}  {measures.slack[step.id]:5}  {plan.name(step)}{mark}")
    return "\n\n".join(["\n".join(lines), *sections_text(block_lines(plan) | level_lines(plan))])
