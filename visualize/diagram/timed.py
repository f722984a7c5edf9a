"""The diagram of a timed plan: its schedule for a Gantt chart, and cards for the other views."""

from collections import defaultdict
from collections.abc import Iterator
from math import inf

from attrs import evolve

from pop.model.formulas import Atom, Literal, Number
from pop.model.task import Task
from pop.plans.network import ORIGIN, Cause, Constraint, Network, Point, TimedLink, When
from pop.plans.network_text import describe
from pop.plans.parts import FINISH, START
from pop.plans.plan import PartialPlan

from ..options import View
from ..wording import rounded_text, typeset
from .headings import bare_card, objects_named
from .look import Look
from .parts import Bar, Card, Diagram, Line, Mark, Moment, Row, Schedule, Tie, Wire
from .remarks import Flags
from .rows import row

_WHEN = {When.START: "", When.ALL: "over all: ", When.END: "at end: "}


def compose_timed(plan: PartialPlan, network: Network, look: Look, flags: Flags) -> Diagram:
    view, objects = View(look.view), objects_named(plan, look.color_by)
    steps = sorted(plan.steps, key=lambda step: network.earliest[step.id])
    cards = {s.id: evolve(bare_card(plan, s, objects), flag=flags.of(s)) for s in steps}
    diagram = Diagram(view, tuple(cards.values()), objects=objects, title=look.title)
    if view is View.GANTT:
        return evolve(diagram, schedule=_schedule(plan, network, look.now))
    for key, card in cards.items():
        cards[key] = evolve(card, notes=(row("times", _times(network, key), Mark.NOTE),))
    if view in (View.FULL, View.FOLDED) or not cards:
        cards[FINISH] = Card(FINISH, "Finish")
        wires = list(_linked(plan, network, cards))
    else:
        ids, direct = plan.order.ids, plan.order.predecessors
        pairs = (
            (ids[p], step) for step, ps in zip(ids[:-1], direct, strict=False) for p in ps if p
        )
        wires = [Wire(Line.ORDERING, *pair, tip="ends before the other starts") for pair in pairs]
    place = {key: index for index, key in enumerate(cards)}
    return evolve(
        diagram,
        cards=tuple(cards.values()),
        wires=tuple(wire for wire in wires if place[wire.source] < place[wire.target]),
        loops=tuple(wire for wire in wires if place[wire.source] > place[wire.target]),
    )


def _times(network: Network, step: int) -> str:
    starts = dict.fromkeys(rounded_text(each[step]) for each in (network.earliest, network.latest))
    length = network.durations[step]
    return f"starts at {' to '.join(starts)}" + f", lasts {rounded_text(length)}" * bool(length)


def _linked(plan: PartialPlan, network: Network, cards: dict[int, Card]) -> Iterator[Wire]:
    """Give the cards a row for each link, and return the wires."""
    rows: defaultdict[int, list[Row]] = defaultdict(list)
    joined = set()
    for index, link in enumerate(network.links):
        source, tip = link.producer.step, describe(plan, link)
        given = source == START and link.time is None
        since = "" if link.time is None else f", from {rounded_text(link.time)}"
        text = f"{_WHEN[link.when]}{link.literal}{since}"
        rows[link.consumer].append(
            row(f"k{index}", text, Mark.INITIAL if given else Mark.LINKED, tip)
        )
        if source != START:
            joined.add((source, link.consumer))
            yield Wire(Line.LINK, source, link.consumer, f"k{index}", tip=typeset(tip))
    for key, card in cards.items():
        cards[key] = evolve(card, rows=tuple(rows[key]))
    for each in _orderings(network):
        if (pair := (each.first.step, each.second.step)) not in joined:
            joined.add(pair)
            yield Wire(Line.ORDERING, *pair, label=_label(each), tip=typeset(describe(plan, each)))


def _orderings(network: Network) -> Iterator[Constraint]:
    """The constraints between two steps that no link accounts for."""
    for each in network.constraints:
        if each.cause is not Cause.LINK and len({START, each.first.step, each.second.step}) == 3:
            yield each


def _label(constraint: Constraint) -> str:
    verb = "protects" if constraint.cause in (Cause.DEMOTION, Cause.PROMOTION) else "both use"
    return "" if constraint.subject is None else typeset(f"{verb} {constraint.subject}")


def _schedule(plan: PartialPlan, network: Network, now: Number | float | None) -> Schedule:
    bars = {}
    for step, start in network.earliest.items():
        slack, end = network.slack[step], start + network.durations[step]
        tip = f"{plan.name(step)} {_times(network, step)}"
        bars[step] = Bar(float(start), float(end), float(slack), not slack, tip)
    deadlines: dict[int, float] = {}
    for each in network.constraints:
        if each.first == ORIGIN and each.max is not None and each.min != each.max:  # not a report
            step = each.second.step
            last = float(each.max - network.time(each.second)) + bars[step].end
            deadlines[step] = min(last, deadlines.get(step, last))
    windows = _windows(plan.task, network)
    ties = {tie[:4]: tie for tie in _ties(plan, network)}
    makespan, time = rounded_text(network.makespan), None if now is None else float(now)
    return Schedule(bars, tuple(ties.values()), windows, deadlines, makespan, time)


def _ties(plan: PartialPlan, network: Network) -> Iterator[Tie]:
    def moment(point: Point) -> Moment:
        return Moment(point.step, float(network.time(point)))

    for link in network.links:
        if link.consumer not in (FINISH, link.producer.step) and not _is_initial(link):
            target = moment(Point(link.consumer, When.END if link.when is When.END else When.START))
            source = moment(link.producer)
            if link.time is not None:
                source = Moment(str(link.literal.atom), float(link.time))
            yield Tie(
                Line.LINK, source, target, typeset(str(link.literal)), typeset(describe(plan, link))
            )
    linked = {(k.producer, k.consumer) for k in network.links if k.when is not When.END}
    order = plan.order
    for each in _orderings(network):
        first, second = order.place[each.first.step], order.place[each.second.step]
        tight = (each.first.when, each.second.when) == (When.END, When.START)
        tight &= (
            first in order.predecessors[second] and (each.first, each.second.step) not in linked
        )
        if order.before[second] >> first & 1 and not tight:  # other arrows imply it
            continue
        ends = moment(each.first), moment(each.second)
        yield Tie(Line.ORDERING, *ends, _label(each), typeset(describe(plan, each)))


def _is_initial(link: TimedLink) -> bool:
    return link.producer == ORIGIN and link.time is None


def _windows(task: Task, network: Network) -> dict[str, tuple[tuple[float, float], ...]]:
    """When the timed literals have each atom true, for the atoms that the plan has to do with."""
    used = {link.literal.atom for link in network.links}
    used |= {c.subject.atom for c in network.constraints if isinstance(c.subject, Literal)}
    spans: dict[Atom, list[tuple[float, float]]] = {}
    for time, (atom, positive) in task.timed_literals:
        if atom in used:
            each = spans.setdefault(atom, [(0, inf)] if atom in task.initial_atoms else [])
            is_open = bool(each) and each[-1][1] == inf
            if positive and not is_open:
                each.append((float(time), inf))
            elif is_open and not positive:
                each[-1] = each[-1][0], float(time)
    return {str(atom): tuple(each) for atom, each in spans.items()}
