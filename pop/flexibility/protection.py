"""The orderings that a set of causal links needs, and no others."""

from collections import defaultdict
from collections.abc import Sequence

from attrs import evolve

from pop.bitset import members
from pop.model.formulas import Literal
from pop.plans.bundles import Target
from pop.plans.parts import Link, Ordering, Reason
from pop.plans.plan import PartialPlan
from pop.plans.support import Support


def protect(support: Support, links: Sequence[Link]) -> PartialPlan:
    """The plan with these links, whose threats go to the side on which the sequence has them.

    No threat may lie between its link's ends there. An ordering for a threat is left out where the
    others imply it, which keeps their number near that of the links.
    """
    changes, undoers = support.changes, support.undoers
    place, ids = changes.place, changes.ids
    incoming: list[dict[int, Link]] = [{} for _ in ids]  # by producer
    outgoing: list[dict[Literal, Link]] = [{} for _ in ids]
    exposed: list[list[Link]] = [[] for _ in ids]  # the links into a step that have undoers
    consumers: dict[Target, int] = defaultdict(int)  # by the effect that would undo their link
    for link in links:
        producer, consumer = place[link.producer], place[link.consumer]
        incoming[consumer].setdefault(producer, link)
        if undoers[link.literal]:
            outgoing[producer].setdefault(link.literal, link)
            exposed[consumer].append(link)
            consumers[link.literal.negated()] |= 1 << consumer

    endangered = [0] * len(ids)  # by place: the consumers whose links it may threaten
    for bundle in changes.all_bundles:
        victims = 0
        for change in (effect.change for effect in bundle.effects):
            if isinstance(change, Literal) and change in consumers:
                victims |= consumers[change] if undoers[change.negated()] & bundle.places else 0
        for threat in members(bundle.places) if victims else ():
            endangered[threat] |= victims

    before, orderings = [1], []
    for here in range(1, len(ids) - 1):
        changes.budget.check()
        closure = 1 | 1 << here
        for producer, link in incoming[here].items():
            if producer:
                closure |= before[producer]
                orderings.append(Ordering(link.producer, link.consumer, Reason.LINK, link))
        demoted = [(undoers[literal], link) for literal, link in outgoing[here].items()]
        wanted = endangered[here]
        for places, _ in demoted:
            wanted |= places
        wanted &= (1 << here) - 1
        while wanted := wanted & ~closure:
            wanted ^= 1 << (other := wanted.bit_length() - 1)  # the latest may imply the rest
            reasons = [
                (Reason.PROMOTION, k) for k in exposed[other] if undoers[k.literal] >> here & 1
            ]
            reasons += [(Reason.DEMOTION, link) for ts, link in demoted if ts >> other & 1]
            if reasons:
                closure |= before[other]
                orderings.append(Ordering(ids[other], ids[here], *reasons[0]))
        before.append(closure)
    return PartialPlan(changes.task, changes.steps, tuple(orderings), tuple(links))


def with_given_orderings(plan: PartialPlan, original: PartialPlan) -> PartialPlan:
    """`plan`, with the orderings that the author of `original` asked for."""
    given = (each for each in original.orderings if each.reason is Reason.GIVEN)
    lacking = [each for each in given if not plan.precedes(each.before, each.after)]
    return evolve(plan, orderings=(*plan.orderings, *lacking))
