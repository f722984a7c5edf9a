"""What each step does for a later one, and the chains of that which lead to the goal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from pop.bitset import lowest
from pop.model.formulas import Comparison, Fluent, Literal, Number, leaves
from pop.plans.bundles import Target
from pop.plans.changes import Changes, compared
from pop.plans.names import StepRef
from pop.plans.parts import FINISH, START, Link, Ordering, Reason

if TYPE_CHECKING:
    from pop.datalog.derivations import Derivation
    from pop.plans.plan import PartialPlan

Edge = TypeVar("Edge")


class Service(NamedTuple):
    """A link, or a change to a fluent that a later step needs.

    A link that confronts a threat serves the link that it `protects`. One that a rule needs serves
    through `derivations`, from that rule out to the condition.
    """

    part: Link | Ordering
    protects: Link | None = None
    derivations: tuple[Derivation, ...] = ()

    @property
    def object(self) -> Literal | Comparison | Fluent | None:
        """What the step that is served gets."""
        if self.protects or self.derivations:
            return (self.protects or self.derivations[-1]).literal
        return self.part.literal if isinstance(self.part, Link) else self.part.subject


def purpose(plan: PartialPlan, step: StepRef) -> tuple[Link | Ordering, ...]:
    """A shortest chain of causal links from a step to a goal; empty if there is none.

    A link that confronts a threat is followed by the link that it protects. Where a step supplies
    a resource, the chain has an `Ordering`.
    """
    found = chain(ways_to(FINISH, services(plan)), plan.step(step).id)
    return tuple(part for each in found for part in (each.part, each.protects) if part)


def precedence(plan: PartialPlan, first: StepRef, second: StepRef) -> tuple[Ordering, ...]:
    """A shortest chain of orderings from one step to another; empty if there is none.

    The chain may come into a block at one of its steps, and go on from another.
    """
    linked = [Ordering(k.producer, k.consumer, Reason.LINK, k) for k in plan.links]
    edges = [(o.before, o.after, o) for o in (*linked, *plan.orderings)]
    start, end = plan.step(first).id, plan.step(second).id
    if (found := chain(ways_to(end, edges), start)) or not plan.blocks or start == end:
        return found
    order = plan.order
    units = order.units(order.narrowest(order.place[start], order.place[end]))
    head = {step: order.ids[lowest(unit)] for unit in units for step in order.ids_of(unit)}
    lifted = [(head[a], head[b], o) for a, b, o in edges if a in head and b in head]
    return chain(ways_to(head.get(end, end), lifted), head.get(start, start))


def services(plan: PartialPlan) -> Iterator[tuple[int, int, Service]]:
    """Each service, after the ids of the step that does it and of the step that it is for."""
    changes = plan.support.changes
    endangered: dict[Target, list[Link]] = defaultdict(list)
    for link in plan.links:
        endangered[link.literal.negated()].append(link)
    derived = _derived(plan)
    for link in plan.links:
        place, protected = changes.place[link.consumer], []
        if link.producer != START and changes.conditional:
            protected = [k for t in _disarmed(changes, place, link.literal) for k in endangered[t]]
        protected = [k for k in protected if not _comes_after(plan, link.consumer, k)]
        for other in protected:
            yield link.producer, other.consumer, Service(link, other)
        if not protected:
            rules = derived.get((place, link.literal), ())
            yield link.producer, link.consumer, Service(link, None, rules)
    if changes.watched and not plan.has_variables:
        yield from ((each.before, each.after, Service(each)) for each in _supplies(plan))


def _disarmed(changes: Changes, place: int, literal: Literal) -> list[Target]:
    """The effects that a literal helps to prevent, if no condition of the step asks for it."""
    hinges = [bundle.hinges for bundle in changes.bundles[place]]
    found = [changed for each in hinges for changed in each.get(literal.negated(), ())]
    if found and (any(literal in h for h in hinges) or literal in leaves(changes.needs[place])):
        return []
    return found


def _comes_after(plan: PartialPlan, step: int, link: Link) -> bool:
    return step == link.consumer or plan.precedes(link.consumer, step)


def _derived(plan: PartialPlan) -> dict[tuple[int, object], tuple[Derivation, ...]]:
    """By place and premise: the derivations that lead from it to a condition of that step."""
    changes, found = plan.support.changes, dict[tuple[int, object], tuple["Derivation", ...]]()
    for place, given in enumerate(plan.support.given if plan.task.rules else ()):
        formulas = (changes.needs[place], *(effect.condition for effect in changes.effects[place]))
        wanted = [k for formula in formulas for k in leaves(formula) if isinstance(k, Literal)]
        found |= {(place, literal): () for literal in wanted}
        roots = (given.derive(literal) for literal in wanted if changes.is_derived(literal))
        paths: list[tuple[Derivation, ...]] = [(root,) for root in roots if root]
        for path in paths:  # which grows
            for premise in path[0].premises:
                is_basic = isinstance(premise, Literal | Comparison)
                key = place, premise if is_basic else premise.literal  # type: ignore[union-attr]
                if key not in found:
                    found[key] = path
                    if not isinstance(premise, Literal | Comparison):
                        paths.append((premise, *path))
    return found


def _supplies(plan: PartialPlan) -> Iterator[Ordering]:
    """For each update, the first and the last later step that it may help."""
    from pop.numeric import inequalities

    changes, order = plan.support.changes, plan.order
    wanters: dict[tuple[Fluent, bool], int] = defaultdict(int)  # by fluent, and whether of more
    subjects: dict[tuple[Fluent, bool, int], Comparison | Fluent] = {}
    for place, read in enumerate(changes.reads):
        wants: dict[tuple[Fluent, bool], Comparison | Fluent] = {}
        for leaf in (k for k in leaves(changes.needs[place]) if isinstance(k, Comparison)):
            terms = (t for part in inequalities(leaf, {}) or () for t in part.form.terms.items())
            ways = [(fluent, weight > 0) for fluent, weight in terms]
            wants |= dict.fromkeys(ways or product(compared(leaf), (True, False)), leaf)
        for fluent in (f for f in read if isinstance(f, Fluent)):
            if (fluent, True) not in wants and (fluent, False) not in wants:
                wants[fluent, True] = wants[fluent, False] = fluent
        for way, subject in wants.items():
            wanters[way] |= 1 << place
            subjects[*way, place] = subject
    for place, updates in enumerate(changes.updates):
        for update, _ in updates:
            signs = [True, False]
            if update.additive and isinstance(update.amount, Number):
                signs = [(update.amount > 0) == (update.operator == "+=")]
            for more in signs:
                if later := wanters[update.fluent, more] & order.after[place]:
                    for other in dict.fromkeys((lowest(later), later.bit_length() - 1)):
                        subject = subjects[update.fluent, more, other]
                        yield Ordering(
                            order.ids[place], order.ids[other], Reason.SUPPLY, None, subject
                        )


def ways_to(end: int, edges: Iterable[tuple[int, int, Edge]]) -> dict[int, tuple[int, Edge]]:
    """For each step that leads to `end`, the next step on a shortest way and the edge to it."""
    import networkx as nx

    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_node(end)
    for source, sink, edge in edges:
        if not graph.has_edge(sink, source):
            graph.add_edge(sink, source, edge=edge)
    return {step: (near, graph[near][step]["edge"]) for near, step in nx.bfs_edges(graph, end)}


def chain(ways: Mapping[int, tuple[int, Edge]], step: int) -> tuple[Edge, ...]:
    found = []
    while step in ways:
        step, edge = ways[step]
        found.append(edge)
    return tuple(found)
