"""The orderings that a set of causal links needs, and no others."""

from collections import defaultdict
from collections.abc import Sequence

from attrs import evolve

from pop.bitset import members
from pop.limits import Budget
from pop.model.formulas import Fluent, Literal, conjuncts
from pop.plans.changes import Changes, Support
from pop.plans.knowledge import undoing
from pop.plans.parts import START, Link, Ordering, Reason
from pop.plans.plan import PartialPlan


def protect(changes: Changes, links: Sequence[Link]) -> PartialPlan:
    """The plan with these links, whose threats go to the side on which `changes` has them.

    No threat may lie between its link's ends there. An ordering for a threat is left out where the
    others imply it, which keeps their number near that of the links.
    """
    support, place, ids = Support(changes, links), changes.place, changes.ids
    incoming: list[dict[int, Link]] = [{} for _ in ids]  # by producer
    outgoing: list[dict[Literal | Fluent, Link]] = [{} for _ in ids]  # by what undoes them
    consumed: dict[Literal | Fluent, dict[int, Link]] = defaultdict(dict)  # by consumer
    for link in links:
        producer, consumer = place[link.producer], place[link.consumer]
        incoming[consumer].setdefault(producer, link)
        if support.undoers(link.literal):
            outgoing[producer].setdefault(undoing(link.literal), link)
            consumed[undoing(link.literal)].setdefault(consumer, link)

    undone: list[list[tuple[int, dict[int, Link]]]] = [[] for _ in ids]
    for by_consumer in consumed.values():
        consumers = sum(1 << consumer for consumer in by_consumer)
        for threat in members(support.undoers(next(iter(by_consumer.values())).literal)):
            undone[threat].append((consumers, by_consumer))

    before, orderings = [1], []
    for here in range(1, len(ids) - 1):
        changes.budget.check()
        closure = 1 | 1 << here
        for producer, link in incoming[here].items():
            if producer:
                closure |= before[producer]
                orderings.append(Ordering(link.producer, link.consumer, Reason.LINK, link))
        demoted = [(support.undoers(link.literal), link) for link in outgoing[here].values()]
        wanted = 0
        for places, _ in (*undone[here], *demoted):
            wanted |= places
        wanted &= (1 << here) - 1
        while wanted := wanted & ~closure:
            other = wanted.bit_length() - 1  # the latest, which may imply the rest
            closure |= before[other]
            reasons = [(Reason.PROMOTION, ks[other]) for _, ks in undone[here] if other in ks]
            reasons += [(Reason.DEMOTION, link) for ts, link in demoted if ts >> other & 1]
            orderings.append(Ordering(ids[other], ids[here], *reasons[0]))
        before.append(closure)
    return PartialPlan(changes.task, changes.steps, tuple(orderings), tuple(links))


def tighten(plan: PartialPlan, budget: Budget | None = None) -> PartialPlan:
    """A finished plan with only the orderings that its links and their real threats need.

    Preconditions that nothing changes get their links from Start. A plan whose links are not all
    safe, or not all there, keeps its orderings, since it may owe its validity to any of them.
    """
    changes, order = Changes(plan.task, plan.linearize(), budget), plan.order
    support, links = Support(changes, plan.links), list(plan.links)
    complete = True
    for place, needed in enumerate(changes.needs):
        given = support.given[place]
        complete &= given.decide(needed) is True
        links += [
            Link(START, part, order.ids[place])
            for part in conjuncts(needed)
            if isinstance(part, Literal) and part not in given.literals and changes.knows(part)
        ]
    safe = not any(
        support.undoers(link.literal)
        & order.may_intervene(order.place[link.producer], order.place[link.consumer])
        for link in plan.links
    )
    orderings = protect(changes, links).orderings if safe and complete else plan.orderings
    return evolve(plan, orderings=orderings, links=tuple(links))


def with_given_orderings(plan: PartialPlan, original: PartialPlan) -> PartialPlan:
    """`plan`, with the orderings that the author of `original` asked for."""
    given = (each for each in original.orderings if each.reason is Reason.GIVEN)
    lacking = [each for each in given if not plan.precedes(each.before, each.after)]
    return evolve(plan, orderings=(*plan.orderings, *lacking))
