"""Mark what the last refinement added to a plan, and what it took back."""

from collections.abc import Sequence
from graphlib import CycleError

from attrs import evolve

from pop.plans import describe
from pop.plans.parts import FINISH, Flaw, Link
from pop.plans.plan import PartialPlan

from ..options import View
from .compose import compose
from .look import Look
from .parts import Card, Diagram, Flag, Line, Mark, Row, Tone, layers_of
from .remarks import RemarkLike
from .rows import row

_NEW, _GONE = Flag(Tone.NEW), Flag(Tone.GONE)
_SUPPORTED = (Mark.LINKED, Mark.INITIAL, Mark.STATIC)


def refinement(
    plan: PartialPlan,
    earlier: PartialPlan | None,
    flaws: Sequence[Flaw] | None,
    look: Look,
    remarks: Sequence[RemarkLike] = (),
) -> Diagram:
    """The diagram of `plan`, marked with how it differs from `earlier`."""
    look = look.suited_to(plan)
    diagram = compose(plan, look, flaws, remarks)
    # Where a card holds several steps, any change may move every arrow's ends.
    if earlier is None or plan.blocks or earlier.blocks or diagram.view is View.BLOCKS:
        return diagram
    old = compose(earlier, evolve(look, levels=False), ())
    cards = {card.id: card for card in old.cards}
    keys = {wire.key for wire in old.wires}
    # The lesser views draw a link only while it is in danger, which does not make it new.
    detailed = diagram.view in (View.FULL, View.FOLDED)
    fresh = (Mark.OPEN, *_SUPPORTED) if detailed else (Mark.OPEN,)
    keys.update(wire.key for wire in diagram.wires if wire.port and not detailed)
    diagram = evolve(
        diagram,
        cards=tuple(_card(card, cards.get(card.id), fresh) for card in diagram.cards),
        wires=tuple(
            wire if wire.key in keys or wire.line is Line.BOUND else evolve(wire, flag=_NEW)
            for wire in diagram.wires
        ),
    )
    if not detailed and len(links := set(plan.links) - set(earlier.links)) == 1:
        diagram = _with_link(diagram, plan, *links)
    return _with_retracted(diagram, old, plan, earlier)


def opening(diagram: Diagram, count: int) -> Diagram:
    """A diagram's first `count` cards, of which the last is new, and Finish if it has one."""
    first = diagram.cards[:count]
    cards = [*first[:-1], *(evolve(card, flag=_NEW) for card in first[-1:])]
    cards += [card for card in diagram.cards[count:] if card.id == FINISH]
    ids = {card.id for card in cards}
    return evolve(
        diagram,
        cards=tuple(cards),
        wires=tuple(wire for wire in diagram.wires if {wire.source, wire.target} <= ids),
        loops=tuple(wire for wire in diagram.loops if {wire.source, wire.target} <= ids),
    )


def _with_link(diagram: Diagram, plan: PartialPlan, link: Link) -> Diagram:
    """Where links are not drawn, a new one gets a row, and its producer is marked."""
    text = f"{link.literal}, from {plan.name(link.producer).partition('(')[0]}"
    made = evolve(row("link", text, Mark.LINKED, describe(plan, link)), flag=_NEW)
    cards = {card.id: card for card in diagram.cards}
    if consumer := cards.get(link.consumer):
        rows = [evolve(each, flag=_NEW) if each.tip == made.tip else each for each in consumer.rows]
        known = any(each.tip == made.tip for each in rows)
        cards[link.consumer] = evolve(consumer, rows=tuple(rows if known else [made, *rows]))
    ends = link.producer, link.consumer
    wires = tuple(evolve(w, flag=_NEW) if w.key[:2] == ends else w for w in diagram.wires)
    if link.producer in cards and all(wire.key[:2] != ends for wire in wires):
        cards[link.producer] = evolve(cards[link.producer], flag=_NEW)
    return evolve(diagram, cards=tuple(cards.values()), wires=wires)


def _card(card: Card, earlier: Card | None, fresh: Sequence[Mark]) -> Card:
    """A row is new if it has just got one of the marks `fresh`."""
    if earlier is None:
        return evolve(card, flag=_NEW) if card.id > FINISH else card
    marks = {row.key: row.mark for row in earlier.rows}
    texts = {row.text for row in earlier.notes}

    def marked(row: Row) -> Row:
        was = marks.get(row.key)
        if row.mark is Mark.OPEN and was in _SUPPORTED:
            return evolve(row, flag=_GONE)
        if row.mark is Mark.BINDING:
            return row if row.text in texts else evolve(row, flag=_NEW)
        changed = was not in (row.mark, Mark.CAPTION) and row.mark in fresh
        return evolve(row, flag=_NEW) if changed else row

    return evolve(card, rows=tuple(map(marked, card.rows)), notes=tuple(map(marked, card.notes)))


def _with_retracted(
    diagram: Diagram, old: Diagram, plan: PartialPlan, earlier: PartialPlan
) -> Diagram:
    """Bring back the cards and wires of what was retracted, to be drawn faint."""
    steps = {step.id for step in earlier.steps} - {step.id for step in plan.steps}
    cards = (*diagram.cards, *(evolve(c, flag=_GONE) for c in old.cards if c.id in steps))
    ids, keys = {card.id for card in cards}, {wire.key for wire in diagram.wires}
    # An ordering may also vanish since others now imply it.
    wires = [
        evolve(wire, flag=_GONE)
        for wire in old.wires
        if wire.key not in keys
        and {wire.source, wire.target} <= ids
        and (
            steps & {wire.source, wire.target}
            or (wire.port and len(plan.links) < len(earlier.links))
            or not plan.precedes(wire.source, wire.target)
        )
    ]
    both = evolve(diagram, cards=cards, wires=(*wires, *diagram.wires))
    try:
        layers_of([both])
    except CycleError:
        return evolve(diagram, cards=cards)
    return both
