"""A line of partial plans to show one after another, and where such lines come from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from attrs import evolve

from pop.plans import describe
from pop.plans.network import Network
from pop.plans.parts import FINISH, START, Flaw, Link, OpenCondition, Ordering, Reason, Repair
from pop.plans.plan import PartialPlan

from ..wording import flaw_text, repair_text, rounded_text
from .recording import Node, Recording

if TYPE_CHECKING:
    from pop import Draft

_MOST_PARTS_SHOWN = 10_000  # in all the frames of a rebuilt plan
_EMPTY = "only Start and Finish"


class Frame(NamedTuple):
    """A plan, the one that it was made from, and how. Without `flaws`, the plan's own are meant."""

    plan: PartialPlan
    earlier: PartialPlan | None
    caption: str
    flaws: Sequence[Flaw] | None = None
    node: Node | None = None  # of a search
    started: int | None = None  # how many of a timed plan's steps to show


def way_to(recording: Recording, plan: PartialPlan | None) -> tuple[list[Node], bool]:
    """The search's way to `plan` and True, or else as much of it as was recorded and False."""
    if way := recording.path(plan):
        return way, True
    return recording.path() if recording.capped else [], False


def searched(way: Sequence[Node], most: int | None = None) -> Iterator[Frame]:
    """The plans of a way. Of a long one, only `most` are kept, first those of the agenda."""
    if most is None:
        most = max(30, 3 * _MOST_PARTS_SHOWN // max(1, *(len(node.plan.steps) for node in way)))
    steps = [len(node.plan.steps) for node in way]
    ranks = {0: 0, len(way) - 1: 0}
    for index in range(1, len(way) - 1):
        retracts = steps[index] < steps[index - 1] or steps[index + 1] < steps[index]
        ranks[index] = 1 if retracts else 3 if way[index + 1].repair else 2
    kept: list[int] = []
    for rank in range(4):
        equals, room = [i for i, each in ranks.items() if each == rank], most - len(kept)
        room = min(room, len(equals))
        kept += (equals[k * len(equals) // room] for k in range(room))
    kept.sort()
    yield Frame(way[0].plan, None, opening_of(way[0].plan), way[0].flaws, node=way[0])
    for last, index in pairwise(kept):
        node, caption = way[index], caption_of(way[index], way[index - 1])
        if index > last + 1:
            caption = (
                f"{index - last} refinements in one: {caption_of(way[last + 1], way[last])}, …"
            )
        yield Frame(node.plan, way[last].plan, caption, node.drawn_flaws, node=node)


def caption_of(node: Node, parent: Node) -> str:
    return _mending(parent.plan, node.repair) if node.repair else node.note


def by_hand(drafts: Sequence[Draft]) -> Iterator[Frame]:
    """Each draft, after those that led to it and have not been shown yet."""
    numbers: dict[int, int] = {}
    for last in drafts:
        line: list[Draft] = []
        draft: Draft | None = last
        while draft is not None and id(draft) not in numbers:
            line.append(draft)
            draft = draft.parent
        for draft in reversed(line):
            parent, caption = draft.parent, opening_of(draft.plan)
            if parent and draft.last:
                caption = _mending(parent.plan, draft.last)
                if numbers[id(parent)] != len(numbers) - 1:
                    caption = f"Back to {numbers[id(parent)]}. {caption}"
            if stuck := next((flaw for flaw in draft.flaws if not draft.repairs(flaw)), None):
                caption += f". A dead end: nothing mends the {flaw_text(draft.plan, stuck)}"
            numbers[id(draft)] = len(numbers)
            yield Frame(draft.plan, parent.plan if parent else None, caption, draft.flaws)


def rebuilt(plan: PartialPlan) -> Iterator[Frame]:
    """A way to a plan that was found otherwise: its links, from the goals back, and its orderings.

    A long plan gets several links in a frame.
    """
    if plan.network is not None:
        yield from _in_time(plan, plan.network)
        return
    needs: defaultdict[int, list[Link]] = defaultdict(list)
    for link in plan.links:
        needs[link.consumer].append(link)
    links = _from_the_goals(needs)

    def with_links(count: int, orderings: tuple[Ordering, ...]) -> PartialPlan:
        made = dict.fromkeys(links[:count])
        ids = dict.fromkeys([FINISH, *(link.producer for link in made)])
        unmet = (
            OpenCondition(k.literal, step) for step in ids for k in needs[step] if k not in made
        )
        steps = tuple(plan.step(step) for step in ids if step not in (START, FINISH))
        return PartialPlan(plan.task, steps, orderings, tuple(made), tuple(unmet), plan.bindings)

    current = with_links(0, ())
    yield Frame(current, None, f"{_EMPTY}; these frames rebuild the plan, and show no search")
    stride = _stride(len(links))
    for first in range(0, len(links), stride):
        earlier, current = current, with_links(first + stride, current.orderings)
        if stride > 1:
            current = evolve(current, orderings=(*current.orderings, *_guards(current, plan)))
            yield Frame(current, earlier, f"{len(current.links):,} of {len(links):,} links")
            continue
        link = links[first]
        verb = "add the step" if len(current.steps) > len(earlier.steps) else "link from"
        need = describe(earlier, OpenCondition(link.literal, link.consumer))
        yield Frame(current, earlier, f"{need}: {verb} {current.name(link.producer)}")
        while guard := next(_guards(current, plan), None):
            earlier, current = current, evolve(current, orderings=(*current.orderings, guard))
            yield Frame(current, earlier, describe(current, guard))
    yield Frame(plan, current, "the plan")


def _in_time(plan: PartialPlan, network: Network) -> Iterator[Frame]:
    """A timed plan grows as its steps start."""
    yield Frame(plan, None, "these frames follow the schedule, and show no search", started=0)
    steps = sorted(plan.steps, key=lambda step: network.earliest[step.id])
    stride = _stride(len(steps))
    for first in range(0, len(steps), stride):
        last = steps[first : first + stride][-1]
        caption = f"at {rounded_text(network.earliest[last.id])}, start {plan.name(last)}"
        yield Frame(plan, None, caption, started=min(first + stride, len(steps)))


def _stride(parts: int) -> int:
    """How many parts a frame adds, so that a long plan's frames stay quick to draw."""
    return ceil(parts / max(10, _MOST_PARTS_SHOWN // max(parts, 1))) or 1


def _from_the_goals(needs: defaultdict[int, list[Link]]) -> list[Link]:
    """The links that serve a goal, depth first."""
    links, waiting, seen = [], needs[FINISH][::-1], {FINISH}
    while waiting:
        links.append(link := waiting.pop())
        if link.producer not in seen:
            seen.add(link.producer)
            waiting += reversed(needs[link.producer])
    return links


def _guards(part: PartialPlan, whole: PartialPlan) -> Iterator[Ordering]:
    """The orderings by which `whole` resolves the threats of `part`."""
    for threat in part.threats:
        step, link = threat.step, threat.link
        if whole.precedes(step, link.producer):
            yield Ordering(step, link.producer, Reason.DEMOTION, link)
        elif whole.precedes(link.consumer, step):
            yield Ordering(link.consumer, step, Reason.PROMOTION, link)


def opening_of(plan: PartialPlan) -> str:
    return "the plan as given" if plan.steps else _EMPTY


def _mending(plan: PartialPlan, repair: Repair) -> str:
    need = f"{describe(plan, repair.flaw)}: " if isinstance(repair.flaw, OpenCondition) else ""
    return need + repair_text(repair)
