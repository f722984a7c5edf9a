"""Taking back steps and links of a plan, with the orderings that they caused."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from attrs import evolve

from pop.errors import PopError
from pop.plans import parts
from pop.plans.bindings import Bindings
from pop.plans.names import StepRef, find_step, name_steps
from pop.plans.parts import FINISH, START, OpenCondition, Reason, Step
from pop.plans.plan import PartialPlan
from pop.pocl.order import Order
from pop.pocl.threats import Link, Protection


def without(plan: PartialPlan, part: parts.Link | StepRef) -> PartialPlan:
    """Any plan without a link or a step. What that gave is open, and what it ordered is free."""
    step = None
    if not isinstance(part, parts.Link):
        step = find_step(name_steps(plan.steps), part)
        if step in (START, FINISH):
            raise PopError(f"{plan.name(step)} cannot be retracted")
    elif part not in plan.links:
        raise PopError("that is not a link of this plan; take one from plan.links")
    gone = {link for link in plan.links if link == part or step in (link.producer, link.consumer)}
    reopened = [OpenCondition(k.literal, k.consumer) for k in plan.links if k in gone]
    links = tuple(link for link in plan.links if link not in gone)
    pairs = {(link.producer, link.consumer): link for link in reversed(links)}
    orderings = (
        evolve(each, link=pairs.get((each.before, each.after), each.link))
        if each.reason is Reason.LINK
        else each
        for each in plan.orderings
        if step not in (each.before, each.after)
    )
    steps = tuple(each for each in plan.steps if each.id != step)
    return evolve(
        plan,
        steps=steps,
        bindings=_bindings_without(plan.bindings, step, steps),
        orderings=tuple(each for each in orderings if each.link not in gone),
        links=links,
        open_conditions=tuple(o for o in (*plan.open_conditions, *reopened) if o.step != step),
    )


def _bindings_without(bindings: Bindings, gone: int | None, steps: Sequence[Step]) -> Bindings:
    """The constraints on the variables that other steps still have."""
    shared = {term for step in steps for term in step.args}

    def stays(*names: str) -> bool:
        return all(name in shared or not name.endswith(f"#{gone}") for name in names)

    return Bindings(
        tuple((name, objects) for name, objects in bindings.domains if stays(name)),
        tuple(pair for pair in bindings.equalities if stays(*pair)),
        tuple(pair for pair in bindings.inequalities if stays(*pair)),
    )


class Remainder:
    """The steps that stay, given in an order that the plan allows, and numbered anew in it."""

    def __init__(self, sequence: Sequence[int]) -> None:
        self.steps = (START, FINISH, *sequence)
        self.place = {step: place for place, step in enumerate(self.steps)}

    def split(self, links: Iterable[Link]) -> tuple[list[Link], list[Link]]:
        """The links that stay, and those that leave an open condition, whose producer is gone."""
        place = self.place
        kept: list[Link] = []
        broken: list[Link] = []
        for producer, literal, consumer in links:
            if consumer in place:
                side = kept if producer in place else broken
                side.append((place.get(producer, START), literal, place[consumer]))
        return kept, broken


def arranged(
    undoes: Sequence[Iterable[Hashable]],
    links: Iterable[tuple[Hashable, Link]],
    linkless: Iterable[Protection] = (),
) -> tuple[Order, Protection | None]:
    """Only the orderings that the links need, for steps whose numbers give an order that works.

    A step threatens the links whose keys it `undoes`, and stays on its own side of each.
    """
    count = len(undoes)
    incoming: list[list[tuple[Hashable, Link]]] = [[] for _ in range(count)]
    outgoing: list[list[tuple[Hashable, Link]]] = [[] for _ in range(count)]
    for pair in links:
        link = pair[1]
        incoming[link[2]].append(pair)
        outgoing[link[0]].append(pair)
    given = defaultdict[int, list[Protection]](list)
    for each in linkless:
        given[each.after].append(each)

    protections: Protection | None = None
    before = [0, (1 << count) - 1 ^ 1 << FINISH]
    direct: list[list[int]] = [[], []]
    consumers: dict[Hashable, dict[int, Link]] = {}
    consumed: dict[Hashable, int] = {}  # these three, of the steps so far
    undone: dict[Hashable, int] = {}
    for step in range(2, count):
        earlier, just_before = 1 << START, []
        for _, link in incoming[step]:
            if not earlier >> (other := link[0]) & 1:
                earlier |= before[other] | 1 << other
                just_before.append(other)
        for key in undoes[step]:
            while wanted := consumed.get(key, 0) & ~earlier:
                other = wanted.bit_length() - 1  # the latest, which may imply the rest
                earlier |= before[other] | 1 << other
                just_before.append(other)
                link = consumers[key][other]
                protections = Protection(other, step, Reason.PROMOTION, link, protections)
        for key, link in outgoing[step]:
            while wanted := undone.get(key, 0) & ~earlier:
                other = wanted.bit_length() - 1
                earlier |= before[other] | 1 << other
                just_before.append(other)
                protections = Protection(other, step, Reason.DEMOTION, link, protections)
        for each in given.get(step, ()):
            if not earlier >> each.before & 1:
                earlier |= before[each.before] | 1 << each.before
                just_before.append(each.before)
                protections = each._replace(earlier=protections)
        before.append(earlier)
        direct.append(just_before)
        bit = 1 << step
        for key, link in incoming[step]:
            if key in consumed:
                consumed[key] |= bit
                consumers[key][step] = link
            else:
                consumed[key], consumers[key] = bit, {step: link}
        for key in undoes[step]:
            undone[key] = undone.get(key, 0) | bit

    return Order(before, _successors(direct)), protections


def _successors(direct: list[list[int]]) -> list[int]:
    count = len(direct)
    after = [1 << FINISH] * count
    for step in range(count - 1, FINISH, -1):
        later = after[step] | 1 << step
        for other in direct[step]:
            after[other] |= later
    after[START], after[FINISH] = (1 << count) - 1 ^ 1 << START, 0
    return after
