"""`pop analyze`: measure a plan's flexibility."""

import sys
from decimal import Decimal

import click

from pop.cli.common import Exit, plan_argument, time_limit_option
from pop.cli.given_plan import partial_plan, report_format_option
from pop.cli.output import counted, print_json, progress
from pop.flexibility import verify
from pop.limits import Budget
from pop.plans.counting import Count
from pop.plans.measures import Measures
from pop.plans.plan import PartialPlan
from pop.plans.serialize import step_to_dict

LONGEST_COUNT = 10**4000  # JSON readers, Python's among them, refuse much longer numbers


@click.command("analyze")
@plan_argument
@report_format_option
@time_limit_option
def command(words: tuple[str, ...], output_format: str, budget: Budget) -> None:
    """Measure a plan: flex, width, critical path, layers, slack and linearisations.

    A sequential plan file is deordered first. Each step is taken to last one unit of time.
    """
    with progress(budget):
        plan = partial_plan(words, budget)
        verdict = verify(plan, budget)
        measures = plan.analyze(budget)
    if output_format == "json":
        print_json({"valid": verdict.valid if verdict.exact else None, **_data(plan, measures)})
    else:
        click.echo(_text(plan, measures))
    if not verdict.valid:
        click.echo(f"{words[-1]}: {verdict}", err=True)
        sys.exit(Exit.NO if verdict.exact else Exit.LIMIT)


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
    lines = [f"{title + ':':16}{value}" for title, value in totals.items()]
    if plan.steps:
        critical = set(measures.critical_path)
        lines += ["", "Layer  Slack  Step (* on the critical path)"]
        for number, layer in enumerate(measures.layers, 1):
            for step in layer:
                label = number if step is layer[0] else ""
                mark = " *" if step in critical else ""
                lines.append(f"{label:>5}  {measures.slack[step.id]:5}  {plan.name(step)}{mark}")
    return "\n".join(lines)
