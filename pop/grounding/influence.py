"""Which changes bear on which tests: for reachability, for relevance and for the final task."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from attrs import evolve

from pop.grounding.balance import unbalanced_goal
from pop.grounding.facts import Facts
from pop.grounding.instances import Table, has_prices
from pop.grounding.numbers import Numbers
from pop.grounding.pruning import Rule
from pop.grounding.quantities import Quantities
from pop.grounding.task import COST, GroundTask, Operator, Unreachable
from pop.limits import Budget
from pop.numeric.forms import Change, Form, Test
from pop.numeric.ranges import Box, Transfer, may_hold, narrowed, reachable_ranges, span

Move = tuple[int, int]  # a variable, and 1 for a rise or -1 for a fall


def _helped(tests: Iterable[tuple[int, Test]]) -> dict[Move, tuple[int, ...]]:
    """For each move, the numbers of the tests that it may make true."""
    found: dict[Move, dict[int, None]] = defaultdict(dict)
    for number, test in tests:
        for move in test.form.slopes():
            found[move][number] = None
    return {move: tuple(numbers) for move, numbers in found.items()}


class Influence:
    """`box` holds every reachable value, once `tighten` has been called."""

    def __init__(
        self, quantities: Quantities, table: Table, budget: Budget, keep: Collection[str]
    ) -> None:
        quantities.watched = [v for v, f in enumerate(quantities.fluents) if v and f.name in keep]
        self._quantities, self._table, self._budget = quantities, table, budget
        self._tests = dict(quantities.tests)  # those that may hold
        self._movers: dict[Move, list[int]] = defaultdict(list)
        for literal, change in quantities.changes.items():
            for slope in change.slopes():
                self._movers[change.variable, slope].append(literal)
        self._wanted: set[Move] = set()
        self.box: Box = {}

    def initial(self, _true: set[int]) -> set[int]:
        """The atoms of the tests that hold at first."""
        init, tests = self._quantities.init, self._quantities.tests.items()
        return {x for x, test in tests if not x & 1 and test.admits(test.form.value(init))}

    def consequences(self) -> Iterator[Rule]:
        """Each change, with the tests that it may make true."""
        tests = _helped(self._tests.items())
        for move, literals in self._movers.items():
            yield from (((literal,), (), tests[move]) for literal in literals if move in tests)

    def tighten(self, possible: set[int]) -> bool:
        """Bound the variables, given the literals that may hold. Say if that rules out a test."""
        changes, tests, table = self._quantities.changes, self._quantities.tests, self._table
        if not (changes or tests):
            return False
        live = set(self._quantities.read_by(possible))
        wanted = {x for x, change in changes.items() if x in possible and change.variable in live}
        transfers = []
        for number, (pre, adds) in enumerate(zip(table.pre, table.adds, strict=True)):
            self._budget.check()
            effects = table.beyond[number].effects.values() if number in table.beyond else ()
            sure = tuple([changes[x] for x in adds if x in wanted])
            rest = tuple([changes[x] for made in effects for x in made if x in wanted])
            if (sure or rest) and possible.issuperset(pre):
                transfers.append(Transfer(tuple([tests[x] for x in pre if x in tests]), sure, rest))
        self.box = reachable_ranges(self._quantities.init, transfers, self._budget)
        before = [literal for literal in self._tests if literal in possible]
        self._tests = {x: tests[x] for x in before if may_hold(tests[x], self.box)}
        return len(self._tests) < len(before)

    def for_metric(self) -> list[int]:
        """The literals that matter whatever the goal: those that may lower a plan's cost."""
        wanted = self._for_any(self._quantities.potential)
        wanted += self._for_moves((v, s) for v in self._quantities.watched for s in (1, -1))
        for literal, change in self._quantities.changes.items():
            if change.variable == COST:
                wanted.append(literal ^ 1)
                if span(change.amount, self.box).low < 0:
                    wanted.append(literal)
        return wanted

    def implied(self, literal: int) -> list[int]:
        """What matters if this literal does. Nothing is listed twice over."""
        if test := self._quantities.tests.get(literal):
            return self._for_moves(test.form.slopes())
        change = self._quantities.changes.get(literal & ~1)
        return self._for_any(change.amount) if change else []

    def finish(self, ground: GroundTask, facts: Facts) -> GroundTask:
        """The ground task with its costs and numbers. Raises `Unreachable` if sums show it."""
        quantities, operators, rebates = self._quantities, list(ground.operators), False
        tests = {facts.numbers[x]: t for x, t in quantities.tests.items() if x in facts.numbers}
        for number, operator in enumerate(operators if has_prices(ground.source) else ()):
            self._budget.check()
            operators[number], may_pay_back = _priced(operator, tests, self.box)
            rebates |= may_pay_back
        ground = evolve(ground, operators=tuple(operators), base_cost=quantities.base_cost)
        if not (facts.variables or any(map(Operator.every_change, operators))):
            return ground
        numbers = Numbers(
            fluents=tuple(quantities.fluents),
            init=tuple(quantities.init),
            variables=facts.variables,
            ranges=self.box,
            tests=tests,
            helped=_helped(tests.items()),
            potential=quantities.potential,
            rebates=rebates or bool(quantities.potential.terms),
        )
        if reason := unbalanced_goal(ground, numbers):
            raise Unreachable(reason)
        return evolve(ground, numbers=numbers)

    def _for_any(self, form: Form) -> list[int]:
        return self._for_moves((v, slope) for v in form.variables() for slope in (1, -1))

    def _for_moves(self, moves: Iterable[Move]) -> list[int]:
        """That the changes which make these moves happen, and that their opposites do not."""
        wanted = []
        for variable, slope in moves:
            if (variable, slope) not in self._wanted:
                self._wanted.add((variable, slope))
                wanted += self._movers[variable, slope]
                wanted += [literal ^ 1 for literal in self._movers[variable, -slope]]
        return wanted


def _priced(operator: Operator, tests: Mapping[int, Test], box: Box) -> tuple[Operator, bool]:
    """The operator with its price, or a bound on it, for a cost; and if that may be negative."""
    sure = [change.amount for change in operator.changes if change.variable == COST]
    rest = [c.amount for e in operator.conditional for c in e.changes if c.variable == COST]
    total = Form()
    for amount in sure:
        total = total.plus(amount)
    others = tuple([change for change in operator.changes if change.variable != COST])
    if not (total.terms or rest) and total.constant >= 0:
        return operator._replace(cost=total.constant, changes=others), False
    inner = narrowed(box, [tests[fact] for fact in operator.pre if fact in tests]) or box
    lows = [span(total, inner).low, *(min(0, span(amount, inner).low) for amount in rest)]
    finite = [low for low in lows if not isinstance(low, float)]
    least = sum(finite) if len(finite) == len(lows) else -1
    return operator._replace(cost=max(least, 0), changes=(*others, Change(COST, total))), least < 0
