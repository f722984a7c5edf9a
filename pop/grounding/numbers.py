"""The numeric part of a ground task."""

from collections.abc import Mapping
from functools import cached_property

from attrs import frozen

from pop.grounding.task import COST
from pop.model.formulas import Fluent, Number
from pop.numeric.forms import Change, Form, Test
from pop.numeric.ranges import Box


@frozen(eq=False)
class Numbers:
    """Variable `v` is `fluents[v]`, and starts at `init[v]`.

    Static fluents are folded into constants, and tallies, which only the metric reads, into costs.
    """

    fluents: tuple[Fluent, ...]
    init: tuple[Number, ...]
    variables: tuple[int, ...]  # those that a state holds: all that some fact or price depends on
    ranges: Box  # no value of those variables lies outside
    tests: Mapping[int, Test]  # for each fact that is a comparison
    helped: Mapping[tuple[int, int], tuple[int, ...]]  # by a variable's rise (1) or fall (-1)
    potential: Form  # a metric that is not linear: each step also pays for its rise
    rebates: bool  # whether a price may be negative, so that no plan's cost bounds its extensions'

    @cached_property
    def variable_of(self) -> Mapping[Fluent, int]:
        return {
            fluent: variable for variable, fluent in enumerate(self.fluents) if variable != COST
        }

    def helped_by(self, changes: tuple[Change, ...]) -> tuple[int, ...]:
        """The comparisons that these changes may make true."""
        moves = ((change.variable, slope) for change in changes for slope in change.slopes())
        return tuple(dict.fromkeys(fact for move in moves for fact in self.helped.get(move, ())))
