"""A partial plan as text for a terminal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from pop.bitset import lowest, members
from pop.model.durative import time_text
from pop.model.numbers import number_text
from pop.plans.parts import FINISH, START
from pop.plans.plan import PartialPlan
from pop.plans.wording import describe, numbers

if TYPE_CHECKING:
    from pop.numeric import Interval
    from pop.plans.network import Network

# Unless asked for in full: the most steps for which links and orderings are listed, and the most
# lines that one list takes.
DETAILED_STEPS = 8
LIST_LINES = 40

LINE_WIDTH = 96


def plan_text(plan: PartialPlan, full: bool = False) -> str:
    """The steps in one order that works, the causal links, and the orderings with their reasons."""
    if plan.network is not None:
        return _timed_text(plan, plan.network, full)
    steps = plan.linearize()
    lines = [f"{n:{len(str(len(steps)))}}. {plan.name(step.id)}" for n, step in enumerate(steps, 1)]
    sections = {"Steps, in one order that works": lines}
    sections |= block_lines(plan)
    detailed = full or len(steps) <= DETAILED_STEPS
    if detailed:
        place = {step: n for n, step in enumerate([START, *(s.id for s in steps), FINISH])}
        sections["Causal links"] = _links(plan, place)
        sections["Orderings"] = _orderings(plan, place)
    sections["Variables that were free to be something else"] = [
        f"{variable}: {', '.join(objects)}" for variable, objects in plan.bindings.domains
    ]
    parts = sections_text(sections, full)
    if not detailed:
        parts.append(
            f"{len(plan.links):,} causal links and {len(plan.orderings):,} orderings leave "
            f"{plan.flex:.0%} of the pairs of steps unordered (the flex); --format full lists them."
        )
    return "\n\n".join(parts)


def _timed_text(plan: PartialPlan, network: Network, full: bool) -> str:
    from pop.plans import network_text

    title = f"Steps at their earliest times, for a makespan of {time_text(network.makespan)}"
    sections = {title: str(plan).splitlines()}
    if full or len(plan.steps) <= DETAILED_STEPS:
        sections["Causal links"] = [network_text.describe(plan, k) for k in network.links]
        sections["Constraints"] = [network_text.describe(plan, c) for c in network.constraints]
        return "\n\n".join(sections_text(sections, full))
    rest = f"{len(network.links):,} causal links and {len(network.constraints):,} constraints"
    return f"{sections_text(sections)[0]}\n\nThere are {rest}; --format full lists them."


def sections_text(sections: Mapping[str, Sequence[str]], full: bool = False) -> list[str]:
    return [
        "\n  ".join([f"{title}:", *(lines if full else _shortened(lines))])
        for title, lines in sections.items()
        if lines
    ]


def block_lines(plan: PartialPlan) -> dict[str, list[str]]:
    """A line for each block, indented under the block that holds it."""
    if not plan.blocks:
        return {}
    from pop.plans.blocks import account

    order, lines = plan.order, []
    for block in order.blocks:
        depth = order.holders[lowest(block)].index(block)
        lines.append(
            f"{'  ' * depth}{numbers(members(block))}: {account(plan, order.ids_of(block))}"
        )
    return {"Blocks, which no other step may come inside": lines}


def level_lines(plan: PartialPlan) -> dict[str, list[str]]:
    """For each fluent, its range before each step that reads or changes it, and at the end."""
    changes, sections = plan.support.changes, {}
    users: dict[object, list[int]] = defaultdict(list)
    for place, (read, updates) in enumerate(zip(changes.reads[:-1], changes.updates, strict=False)):
        for thing in {*read, *(update.fluent for update, _ in updates)}:
            users[thing].append(place)
    for fluent in () if plan.has_variables else changes.watched:
        sections[f"{fluent} just before each step, over all orders"] = [
            f"{plan.name(changes.ids[place])}: {_span(plan.support.levels.span(fluent, place))}"
            for place in (*users[fluent], len(changes.ids) - 1)
        ]
    return sections


def _span(span: Interval | None) -> str:
    if span is None:
        return "perhaps no value"
    ends = dict.fromkeys(str(end) if isinstance(end, float) else number_text(end) for end in span)
    return " to ".join(ends)


def _links(plan: PartialPlan, place: dict[int, int]) -> list[str]:
    """One line for each two steps that are linked, in the order of their consumers."""
    literals: dict[tuple[int, int], list[str]] = {}
    for link in sorted(plan.links, key=lambda link: (place[link.consumer], place[link.producer])):
        literals.setdefault((link.producer, link.consumer), []).append(str(link.literal))
    ends = [f"{plan.name(producer)} -> {plan.name(consumer)}:" for producer, consumer in literals]
    width = max(map(len, ends), default=0)
    return [
        f"{end:{width}} {', '.join(given)}"
        for end, given in zip(ends, literals.values(), strict=True)
    ]


def _orderings(plan: PartialPlan, place: dict[int, int]) -> list[str]:
    orderings = sorted(plan.orderings, key=lambda o: (place[o.before], place[o.after]))
    lines = []
    for ordering in orderings:
        pair, _, reason = (line := describe(plan, ordering)).partition(": ")
        lines.append(line if len(line) <= LINE_WIDTH else f"{pair}:\n      {reason}")
    return lines


def _shortened(lines: Sequence[str]) -> Sequence[str]:
    if len(lines) <= LIST_LINES:
        return lines
    half = LIST_LINES // 2 - 1
    gap = f"... {len(lines) - 2 * half:,} more, which --format full shows ..."
    return [*lines[:half], gap, *lines[-half:]]
