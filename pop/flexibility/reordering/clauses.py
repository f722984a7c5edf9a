"""The arrangements of a window that have safe causal links, as clauses.

After Muise, Beck and McIlraith (2016), with two changes: forced orderings are constants, and
transitivity is stated only for the orderings that a link or a threat can ask for.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations

from pop.bitset import members
from pop.flexibility.reordering.maxsat import MaxSat
from pop.flexibility.reordering.window import Window
from pop.model.formulas import And, Formula, Literal, Or
from pop.plans.parts import START, Link, Step

CLAUSE_LIMIT = 8_000_000
YES, NO = 1, -1  # the first variable is always true


class TooManyClausesError(Exception):
    """The window needs more than `CLAUSE_LIMIT` clauses."""


class Encoding:
    """`soft` holds a literal for each pair that may be left unordered; `fixed` counts the rest."""

    def __init__(self, window: Window, sat: MaxSat) -> None:
        self.window, self.changes, self.sat = window, window.changes, sat
        sat.solver.add_clause([sat.variable()])
        self._size = 0
        self._precedes = self._order_variables()
        self._asked = dict.fromkeys(window.direct)
        self._needs: dict[tuple[int, Literal], int] = {}
        self._agenda: list[tuple[int, Literal]] = []
        self._links: dict[int, tuple[int, Literal, int]] = {}
        self._disarmed: dict[tuple[int, Literal], int] = {}
        self._grounds: dict[int, list[list[int]]] = defaultdict(list)  # what a variable rests on

        for place, needed in window.needs.items():
            self._implies(YES, [self._settled(place, needed, True)])
        for place in window.span:
            self._fix_updates(place)
        for consumer, literal in self._agenda:  # which grows under ADL
            self._support(consumer, literal)
        self._transitivity()
        self.soft = self._free_pairs()
        self.fixed = len(window.span) * (len(window.span) - 1) // 2 - len(self.soft)

    def decode(self, model: set[int]) -> tuple[list[Step], list[Link]]:
        """The whole plan's steps in their new order, and the links that the window chose."""
        window, ids = self.window, self.changes.ids
        # By transitivity a step has more successors than any that it must precede.
        rank = {a: -sum(self._precedes[a][b] in model for b in window.span) for a in window.span}
        steps = list(self.changes.steps)
        inner = sorted(window.span, key=rank.__getitem__)
        if not window.keep_order:
            steps[window.entry : window.exit - 1] = [steps[place - 1] for place in inner]

        used, seen, links = [YES], {YES}, []
        for variable in used:
            for options in self._grounds[variable]:
                if (chosen := next(k for k in options if k in model)) not in seen:
                    seen.add(chosen)
                    used.append(chosen)
        for producer, literal, consumer in (self._links[v] for v in used if v in self._links):
            consumers = [ids[consumer]]
            if consumer == window.exit and not window.is_whole:
                consumers = [link.consumer for link in window.passing if link.literal == literal]
            source = START if producer == window.entry else ids[producer]
            links += [Link(source, literal, step) for step in consumers]
        return steps, links

    def _order_variables(self) -> dict[int, dict[int, int]]:
        window, steps = self.window, self.changes.steps
        table: dict[int, dict[int, int]] = defaultdict(dict)
        for first in window.before:
            self._grow(len(window.span))
            for second in window.before:
                if window.before[second] >> first & 1:
                    table[first][second] = YES
                elif not window.may_precede(first, second) or (
                    first > second and self._are_twins(steps[first - 1], steps[second - 1])
                ):
                    table[first][second] = NO
                else:
                    table[first][second] = self.sat.variable()
        return table

    def _are_twins(self, first: Step, second: Step) -> bool:
        """Twins can swap roles, so one order of them is enough. Numbers fix each one's role."""
        same = (first.action, first.args) == (second.action, second.args)
        return same and not self.changes.watched

    def _grow(self, clauses: int) -> None:
        self.changes.budget.check()
        self._size += clauses
        if self._size > CLAUSE_LIMIT:
            raise TooManyClausesError

    def _ask(self, first: int, second: int) -> int:
        self._asked[first, second] = None
        return self._precedes[first][second]

    def _implies(self, variable: int, options: list[int]) -> None:
        self._grounds[variable].append(options)
        self.sat.solver.add_clause([-variable, *options])

    def _gate(self, parts: Iterable[int], every: bool) -> int:
        """A literal that implies all of `parts`, or one of them."""
        neutral = YES if every else NO
        rest = [part for part in parts if part != neutral]
        if -neutral in rest:
            return -neutral
        if len(rest) <= 1:
            return rest[0] if rest else neutral
        gate = self.sat.variable()
        for options in ([part] for part in rest) if every else [rest]:
            self._implies(gate, options)
        return gate

    def _settled(self, place: int, formula: Formula, truth: bool) -> int:
        """A literal which implies that links give the formula this truth."""
        if isinstance(formula, And | Or):
            parts = [self._settled(place, part, truth) for part in formula.parts]
            return self._gate(parts, every=isinstance(formula, And) == truth)
        moment = self.window.history.before[place]
        if not isinstance(formula, Literal):  # a comparison keeps the truth that it had in the run
            return YES if moment.decide(formula) is truth else NO
        literal = formula if truth else formula.negated()
        if not self.changes.is_derived(literal):
            return self._need(place, literal)
        if (derivation := moment.derive(literal)) is None:  # and a derived fact its derivation
            return NO
        return self._gate((self._settled(place, leaf, True) for leaf in derivation.basis), True)

    def _fix_updates(self, place: int) -> None:
        for _, condition in self.changes.updates[place]:
            fired = self.window.history.holds(condition, place)
            self._implies(YES, [self._settled(place, condition, fired)])

    def _need(self, place: int, literal: Literal) -> int:
        if (truth := self.changes.decide(literal)) is not None:
            return YES if truth else NO
        if (place, literal) not in self._needs:
            self._needs[place, literal] = self.sat.variable()
            self._agenda.append((place, literal))
        return self._needs[place, literal]

    def _support(self, consumer: int, literal: Literal) -> None:
        """Some link gives the literal, and each threat is demoted, promoted or confronted."""
        window, changes = self.window, self.changes
        threats = dict.fromkeys(members(window.sure_undoers(literal)), NO)
        for place in members(changes.conditional.get(literal.negated(), 0) & window.inside):
            if place not in threats:
                threats[place] = self._disarm(place, literal)
        links = []
        for producer in window.producers(literal, consumer):
            self._grow(len(threats))
            links.append(link := self.sat.variable())
            self._links[link] = producer, literal, consumer
            self.sat.solver.add_clause([-link, self._ask(producer, consumer)])
            if producer != window.entry:
                cause = changes.cause(producer, literal)
                self._implies(link, [self._settled(producer, cause, True)])
            for threat, disarmed in threats.items():
                if threat not in (producer, consumer):
                    ways = [self._ask(threat, producer), self._ask(consumer, threat)]
                    if disarmed == NO:
                        self.sat.solver.add_clause([-link, *ways])
                    else:
                        self._implies(link, [*ways, disarmed])
        self._implies(self._needs[consumer, literal], links)

    def _disarm(self, place: int, literal: Literal) -> int:
        if (place, literal) not in self._disarmed:
            cause = self.changes.cause(place, literal.negated())
            self._disarmed[place, literal] = self._settled(place, cause, False)
        return self._disarmed[place, literal]

    def _transitivity(self) -> None:
        span, add = self.window.span, self.sat.solver.add_clause
        asked = [(a, b) for a, b in self._asked if a in span and b in span]
        open_pairs = [(a, b) for a, b in asked if abs(self._precedes[a][b]) != YES]
        edges = open_pairs + [(a, b) for a, b in self.window.direct if a in span and b in span]
        onward = {b: [c for c in span if self._precedes[b][c] != NO] for b in span}
        self._grow(sum(len(onward[b]) for _, b in open_pairs))
        for a, b in edges:
            self.changes.budget.check()
            from_a, from_b = self._precedes[a], self._precedes[b]
            for c in onward[b]:
                if from_a[c] != YES:
                    add([-from_a[b], -from_b[c], from_a[c]])

    def _free_pairs(self) -> list[int]:
        window, add = self.window, self.sat.solver.add_clause
        rivals = dict.fromkeys(window.needs, 0)  # a sure threat is never unordered with a consumer
        for consumer, literal in window.demands():
            rivals[consumer] |= window.sure_undoers(literal)
        soft = []
        for a, b in combinations(window.span, 2):
            self.changes.budget.check()
            forth, back = self._precedes[a][b], self._precedes[b][a]
            if forth == YES:
                continue
            if rivals[a] >> b & 1 or rivals[b] >> a & 1:
                add([forth, back])
            else:
                soft.append(free := self.sat.variable())
                add([-free, -forth])
                add([-free, -back])
        return soft
