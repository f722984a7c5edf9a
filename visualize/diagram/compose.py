"""Decide what a plan's diagram shows: its cards, wires and threats."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from attrs import evolve

from pop.model.formulas import Comparison
from pop.plans import describe
from pop.plans.parts import FINISH, START, Danger, Flaw, Link, Ordering, Reason, Step, Threat
from pop.plans.plan import PartialPlan
from pop.teaching.cycles import without_cycles

from ..options import View
from ..wording import flaw_text, typeset
from .blocks import Nesting
from .headings import bare_card, objects_named
from .levels import Levels
from .look import Look
from .parts import PLAIN, Attack, Card, Diagram, Flag, Line, Mark, Row, Tone, Wire
from .remarks import Flags, RemarkLike
from .rows import Rows, binding_rows
from .timed import compose_timed


def compose(
    plan: PartialPlan,
    look: Look,
    flaws: Sequence[Flaw] | None = None,
    remarks: Sequence[RemarkLike] = (),
) -> Diagram:
    """The diagram of `plan`. A search may know `flaws` that the plan alone does not show."""
    look, flags = look.suited_to(plan), Flags(remarks)
    if plan.network is not None:
        return evolve(compose_timed(plan, plan.network, look, flags), remarks=flags.listed)
    return _Composer(plan, look, flaws, flags).diagram()


class _Composer:
    def __init__(
        self, plan: PartialPlan, look: Look, flaws: Sequence[Flaw] | None, flags: Flags
    ) -> None:
        self.plan, self.look, self.view, self.flags = plan, look, View(look.view), flags
        self.detailed = self.view in (View.FULL, View.FOLDED)
        self.ordered, self.closing = without_cycles(plan)
        tangled = self.ordered is not plan
        if flaws is None:
            flaws = () if tangled or flags.listed else (*plan.threats, *plan.shortfalls)
        flaws = list(dict.fromkeys([*flaws, *(p for p in flags.parts if isinstance(p, Flaw))]))
        self.links: defaultdict[int, list[Link]] = defaultdict(list)  # by consumer
        for link in plan.links:
            self.links[link.consumer].append(link)
        self.threats = [
            f for f in flaws if isinstance(f, Threat) and f.link in self.links[f.link.consumer]
        ]
        self.endangered = {threat.link for threat in self.threats}
        self.rows = Rows(plan, flaws, flags)
        self.levels = Levels(self.ordered, flaws) if look.levels and not tangled else None
        # Arrows to a frame could not say which of its steps is at fault.
        self.nesting = Nesting(plan, framed=not (self.threats or tangled or flags.parts))
        self.objects = objects_named(plan, look.color_by)
        self.with_start = self.view is View.FULL or look.initial
        # Rows cost time, and in the lesser views only flaws and remarks have any.
        self.eventful = {f.step for f in (*flaws, *plan.open_conditions)}
        remarked = (part for part in flags.parts if isinstance(part, Link))
        self.eventful |= {link.consumer for link in (*self.endangered, *remarked)}

    def diagram(self) -> Diagram:
        steps = [*self.ordered.linearize(), self.plan.step(FINISH)]
        if self.with_start:
            steps.insert(0, self.plan.step(START))
        cards = {step.id: self._card(step) for step in steps}
        for owner, row in binding_rows(self.plan) if self.detailed else ():
            cards[owner] = evolve(cards[owner], notes=(*cards[owner].notes, row))
        attacks = tuple(self._attack(threat, cards) for threat in self.threats)
        if not (self.detailed or cards[FINISH].rows or len(cards) == 1):
            del cards[FINISH]
        wires, loops = [], []
        for wire in (*self._links(cards), *self._orderings(cards)):
            if wire.key[:2] in self.closing:
                loops.append(evolve(wire, flag=Flag(Tone.WRONG, wire.flag.numbers)))
            else:
                wires.append(wire)
        flat = Diagram(self.view, tuple(cards.values()), tuple(wires), objects=self.objects)
        whole = self.nesting.framed(flat)
        return evolve(
            whole,
            wires=(*whole.wires, *_bounds(whole.cards, whole.wires)),
            loops=tuple(loops),
            attacks=attacks,
            title=self.look.title,
            remarks=self.flags.listed,
            levels=self.levels.readings() if self.levels else (),
        )

    def _card(self, step: Step) -> Card:
        rows = self._conditions(step) if self.detailed or step.id in self.eventful else []
        notes: list[Row] = []
        if step.id == START:
            notes = self.rows.initial_state() if self.look.initial else []
        elif self.detailed:
            notes = self.rows.effects(step.id, self.look.effects)
        card = bare_card(self.plan, step, self.objects)
        notes += self.nesting.notes(step.id)
        return evolve(card, rows=tuple(rows), notes=tuple(notes), flag=self.flags.of(step))

    def _conditions(self, step: Step) -> list[Row]:
        rows, links = self.rows.conditions(step), self.links[step.id]
        if not self.detailed:
            at_risk = {self.rows.ports[link] for link in links if link in self.endangered}
            kept = (r for r in rows if r.mark is Mark.OPEN or r.key in at_risk or r.flag != PLAIN)
            return [evolve(row, under="") for row in kept]
        marks = {
            self.rows.ports[k]: Mark.LINKED if self._ends(k)[1] == step.id else Mark.OUTER
            for k in links
            if self._is_drawn(k)
        }
        rows = [evolve(row, mark=marks[row.key]) if row.key in marks else row for row in rows]
        if self.levels:
            rows += self.levels.rows(step.id)
        return rows if self.look.static else _count_static(rows)

    def _attack(self, threat: Threat, cards: dict[int, Card]) -> Attack:
        link, card, cause = threat.link, cards[threat.step], self.rows.cause(threat)
        notes = {row.key: row for row in card.notes} | {cause.key: cause}
        cards[threat.step] = evolve(card, notes=tuple(notes.values()))
        certain = threat.danger is not Danger.MAY_UNDO
        return Attack(
            threat.step,
            cause.key,
            (link.producer, link.consumer, self.rows.ports[link]),
            typeset(f"{'threatens' if certain else 'may threaten'} {link.literal}"),
            certain,
            self._tip(threat),
            self.flags.of(threat),
            flaw_text(self.plan, threat),
        )

    def _tip(self, *parts: Link | Ordering | Threat) -> str:
        return typeset("\n".join(describe(self.plan, part) for part in parts))

    def _ends(self, link: Link) -> tuple[int, int]:
        return self.nesting.ends(link.producer, link.consumer)

    def _is_drawn(self, link: Link) -> bool:
        if link.producer == START:
            return self.view is View.FULL
        return self.detailed or link in self.endangered or self.flags.of(link) != PLAIN

    def _links(self, cards: dict[int, Card]) -> Iterator[Wire]:
        for link in filter(self._is_drawn, self.plan.links):
            if link.producer not in cards or link.consumer not in cards:
                continue
            source, target = self._ends(link)
            source_port = self.rows.source_port(link)
            if source != link.producer or all(r.key != source_port for r in cards[source].notes):
                source_port = ""
            port = self.rows.ports[link] if target == link.consumer else self.nesting.port(link)
            tone = Flag(self.flags.of(link).tone)  # its numbers stand in its row
            yield Wire(Line.LINK, source, target, port, source_port, "", self._tip(link), tone)

    def _orderings(self, cards: dict[int, Card]) -> Iterator[Wire]:
        """A wire for each ordering that no others imply, unless a link's wire already shows it."""
        links: defaultdict[tuple[int, int], list[Link]] = defaultdict(list)
        for link in self.plan.links:
            links[self._ends(link)].append(link)
        orderings: defaultdict[tuple[int, int], list[Ordering]] = defaultdict(list)
        for ordering in self.plan.orderings:
            orderings[self.nesting.ends(ordering.before, ordering.after)].append(ordering)
        ids, predecessors = self.ordered.order.ids, self.ordered.order.predecessors
        pairs = [
            self.nesting.ends(ids[place], step)
            for step, direct in zip(ids[:-1], predecessors, strict=False)
            for place in direct
            if place
        ]
        remarked = [(o.before, o.after) for o in self.flags.parts if isinstance(o, Ordering)]
        pairs += [pair for pair in (*remarked, *sorted(self.closing)) if set(pair) <= cards.keys()]
        for pair in dict.fromkeys(pairs):
            given, flag = orderings[pair], self.flags.of(*orderings[pair])
            drawn = any(map(self._is_drawn, links[pair]))
            if not links[pair] or (
                flag.numbers and any(o.reason is not Reason.LINK for o in given)
            ):
                label = _reason(given) if self.detailed else ""
                yield Wire(Line.ORDERING, *pair, label=label, tip=self._tip(*given), flag=flag)
            elif not drawn:
                yield Wire(Line.LINK, *pair, tip=self._tip(*links[pair]), flag=flag)


def _reason(orderings: Sequence[Ordering]) -> str:
    """What the first ordering that has a reason is for."""
    for ordering in orderings:
        if ordering.link and ordering.reason is not Reason.LINK:
            return typeset(f"protects {ordering.link.literal}")
        if ordering.subject is not None:
            verb = "for" if isinstance(ordering.subject, Comparison) else "settles"
            verb = {Reason.RESERVE: "protects", Reason.BLOCK: "protects"}.get(ordering.reason, verb)
            return typeset(f"{verb} {ordering.subject}")
    return ""


def _count_static(rows: list[Row]) -> list[Row]:
    """Replace several static conditions by one row that counts them."""
    static = [r for r in rows if r.mark is Mark.STATIC and not r.under and r.flag == PLAIN]
    if len(static) < 2:
        return rows
    tip = "true from the start, and never changed: " + ", ".join(row.text for row in static)
    count = Row("static", f"{len(static)} static facts", Mark.STATIC, tip=tip)
    return [*(row for row in rows if row not in static), count]


def _bounds(cards: Sequence[Card], wires: Sequence[Wire]) -> list[Wire]:
    """Tie to Start each card that no wire enters, and to Finish each that none leaves."""
    ids = dict.fromkeys(card.id for card in cards)
    entered = {START, FINISH, *(wire.target for wire in wires)}
    left = {START, FINISH, *(wire.source for wire in wires)}
    pairs = [(START, i) for i in ids if START in ids and i not in entered]
    pairs += [(i, FINISH) for i in ids if FINISH in ids and i not in left]
    if list(ids) == [START, FINISH] and not wires:
        pairs = [(START, FINISH)]
    tip = "Start comes before every step, and Finish after every step"
    return [Wire(Line.BOUND, *pair, tip=tip) for pair in pairs]
