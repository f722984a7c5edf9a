"""A partial plan as text for a terminal."""

from collections.abc import Sequence

from pop.plans import describe
from pop.plans.parts import FINISH, START
from pop.plans.plan import PartialPlan

# Unless asked for in full: the most steps for which links and orderings are listed, and the most
# lines that one list takes.
DETAILED_STEPS = 8
LIST_LINES = 40

LINE_WIDTH = 96


def plan_text(plan: PartialPlan, full: bool = False) -> str:
    """The steps in one order that works, the causal links, and the orderings with their reasons."""
    steps = plan.linearize()
    lines = [f"{n:{len(str(len(steps)))}}. {plan.name(step.id)}" for n, step in enumerate(steps, 1)]
    sections = {"Steps, in one order that works": lines}
    detailed = full or len(steps) <= DETAILED_STEPS
    if detailed:
        place = {step: n for n, step in enumerate([START, *(s.id for s in steps), FINISH])}
        sections["Causal links"] = _links(plan, place)
        sections["Orderings"] = _orderings(plan, place)
    sections["Variables that were free to be something else"] = [
        f"{variable}: {', '.join(objects)}" for variable, objects in plan.bindings.domains
    ]
    parts = [
        "\n  ".join([f"{title}:", *(lines if full else _shortened(lines))])
        for title, lines in sections.items()
        if lines
    ]
    if not detailed:
        parts.append(
            f"{len(plan.links):,} causal links and {len(plan.orderings):,} orderings leave "
            f"{plan.flex:.0%} of the pairs of steps unordered; --format full lists them."
        )
    return "\n\n".join(parts)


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
