"""From a run to units on numbered facts, and from a layout of those back to a plan."""

from collections import defaultdict
from collections.abc import Iterator

from pop.bitset import members
from pop.flexibility.blocks.units import Layout, Unit
from pop.flexibility.footprints import direct_pairs
from pop.flexibility.history import History
from pop.flexibility.linking import Linking
from pop.model.formulas import TRUE, Fluent, Literal, Number
from pop.plans.parts import FINISH, NUMERIC_REASONS, START, Link, Ordering, Reason
from pop.plans.plan import PartialPlan


class Recording:
    """Each step needs all that makes it do what it did in the run, so it acts as a STRIPS step.

    A fact is a literal that changes, or a state of a fluent that may run short.
    """

    def __init__(self, history: History) -> None:
        self.history, self.changes = history, history.changes
        linking = Linking(history)
        linking.settle_all()
        self.facts: list[Literal | Fluent] = []
        self._numbers: dict[object, int] = {}
        self._init: list[int] = []
        self._needs, self._gives, self._takes = (defaultdict[int, int](int) for _ in range(3))
        self._constant = []  # the links for what no step changes
        for link in linking.links:
            self.changes.budget.check()
            if history.fired[link.literal] or history.fired[link.literal.negated()]:
                self._needs[self.changes.place[link.consumer]] |= self._literal(link.literal)
            else:
                self._constant.append(link)
        if self.changes.watched:
            self._note_fluents(linking)
        finish, steps = len(self.changes.ids) - 1, []
        for place in range(1, finish):
            self.changes.budget.check()
            steps.append(Unit(self._needs[place], self._gives[place], self._takes[place], place))
        self.layout = Layout(steps, self._init, members(self._needs[finish]))

    def _fact(self, key: object, subject: Literal | Fluent, initially: bool) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self.facts)
            self._init += [len(self.facts)] * initially
            self.facts.append(subject)
        return 1 << self._numbers[key]

    def _literal(self, literal: Literal) -> int:
        is_new = literal not in self._numbers
        fact = self._fact(literal, literal, self.changes.initially(literal))
        for table, made in ((self._gives, literal), (self._takes, literal.negated())):
            for place in members(self.history.fired[made]) if is_new else ():
                table[place] |= fact
        return fact

    def _note_fluents(self, linking: Linking) -> None:
        """Constant shifts can bring a fluent back to a value. Other updates always move it on."""
        from pop.flexibility.resources import Numbers

        changes, numbers = self.changes, Numbers(linking)
        writers: dict[Fluent, int] = defaultdict(int)
        irregular = set()
        for place, updates in enumerate(changes.updates):
            for update, condition in updates:
                writers[update.fluent] |= 1 << place
                if not (
                    update.additive and condition == TRUE and isinstance(update.amount, Number)
                ):
                    irregular.add(update.fluent)
        for fluent in numbers.scarce():
            fact = self._fact((fluent, changes.task.values.get(fluent)), fluent, True)
            for place in members(writers[fluent] | numbers.readers[fluent]):
                self._needs[place] |= fact
                if writers[fluent] >> place & 1:
                    value = self.history.values([fluent], place + 1).get(fluent)
                    key = (fluent, value, place) if fluent in irregular else (fluent, value)
                    if (following := self._fact(key, fluent, False)) != fact:
                        self._takes[place] |= fact
                        self._gives[place] |= following
                    fact = following

    def plan(self, layout: Layout) -> PartialPlan:
        return _Writing(self, layout, self._constant).plan()


class _Writing:
    """The links, orderings and blocks of a layout. Links go from step to step."""

    def __init__(self, recording: Recording, layout: Layout, links: list[Link]) -> None:
        self._facts, self._changes, self._layout = recording.facts, recording.changes, layout
        self._sources: dict[tuple[int, int], int] = {}  # by consumer and fact
        self._given: dict[tuple[int, int], int] = {}  # a consumer, by producer and fact
        self._links, self._layouts = list(links), [layout]
        self._blocks: list[tuple[int, ...]] = []

    def plan(self) -> PartialPlan:
        changes, layout = self._changes, self._layout
        last = self._walk(layout, dict.fromkeys(layout.init, START))
        for fact in layout.goal:
            self._link(last[fact], fact, FINISH)
        orderings: dict[tuple[int, int], Ordering] = {}
        for (consumer, fact), producer in self._sources.items():
            if producer != START and consumer != FINISH and isinstance(self._facts[fact], Literal):
                ordering = self._ordering(producer, consumer, Reason.LINK, fact, producer, consumer)
                orderings.setdefault((producer, consumer), ordering)
        for level in self._layouts:
            orderings |= {(o.before, o.after): o for o in self._protections(level)}
        steps = [changes.steps[s.place - 1] for unit in layout.units for s in unit.steps()]
        rank = {step.id: number for number, step in enumerate(steps)} | {FINISH: len(steps)}
        return PartialPlan(
            changes.task,
            tuple(steps),
            tuple(sorted(orderings.values(), key=lambda o: rank[o.after])),
            tuple(sorted(self._links, key=lambda link: rank[link.consumer])),
            blocks=tuple(self._blocks),
        )

    def _id(self, step: Unit) -> int:
        return self._changes.ids[step.place]

    def _link(self, producer: int, fact: int, consumer: int) -> None:
        self._sources[consumer, fact], self._given[producer, fact] = producer, consumer
        if isinstance(literal := self._facts[fact], Literal):
            self._links.append(Link(producer, literal, consumer))

    def _walk(self, layout: Layout, source: dict[int, int]) -> dict[int, int]:
        """Link the steps, given each fact's producer at the start. Returns those at the end."""
        for unit in layout.units:
            if unit.parts:
                self._blocks.append(tuple(map(self._id, unit.steps())))
                self._layouts.append(unit.parts)
                made = self._walk(unit.parts, {fact: source[fact] for fact in unit.pre})
            else:
                made = dict.fromkeys(unit.add, self._id(unit))
                for fact in unit.pre:
                    self._link(source[fact], fact, self._id(unit))
            for fact in unit.delete:
                source.pop(fact, None)
            for fact in unit.add:
                source.setdefault(fact, made[fact])
        return source

    def _protections(self, layout: Layout) -> Iterator[Ordering]:
        """An ordering for each direct one among the units that no link makes."""
        for first, second in direct_pairs(layout.before()):
            yield from self._between(layout.units[first], layout.units[second])

    def _between(self, early: Unit, late: Unit) -> list[Ordering]:
        firsts, seconds = list(early.steps()), list(late.steps())
        ids = set(map(self._id, firsts))
        linked = [
            (self._sources[self._id(step), fact], fact, self._id(step))
            for step in seconds
            for fact in step.pre
            if self._sources[self._id(step), fact] in ids
        ]
        if any(isinstance(self._facts[fact], Literal) for _, fact, _ in linked):
            return []
        if linked:
            first, fact, second = linked[0]
            return [self._ordering(first, second, Reason.LINK, fact, first, second)]
        if clash := early.needs & late.takes:
            bit = clash & -clash
            first = self._id(next(step for step in firsts if step.needs & bit))
            second = self._id(next(step for step in seconds[::-1] if step.takes & bit))
            fact = bit.bit_length() - 1
            producer = self._sources[first, fact]
            return [self._ordering(first, second, Reason.PROMOTION, fact, producer, first)]
        # The second gives a fact to a later unit, or leaves it for what follows their block.
        makers = [
            (self._id(s), f)
            for f in members(early.takes & late.gives)
            for s in seconds[::-1]
            if s.gives >> f & 1
        ]
        second, fact = next((maker for maker in makers if maker in self._given), makers[0])
        first = self._id(next(step for step in firsts[::-1] if step.takes >> fact & 1))
        consumer = self._given.get((second, fact))
        return [self._ordering(first, second, Reason.DEMOTION, fact, second, consumer)]

    def _ordering(
        self,
        first: int,
        second: int,
        reason: Reason,
        fact: int,
        producer: int,
        consumer: int | None,
    ) -> Ordering:
        subject = self._facts[fact]
        if isinstance(subject, Fluent):
            return Ordering(first, second, NUMERIC_REASONS[reason], subject=subject)
        if consumer is None:
            return Ordering(first, second, Reason.BLOCK, subject=subject)
        return Ordering(first, second, reason, Link(producer, subject, consumer))
