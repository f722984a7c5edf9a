"""Derived conditions in flaw repair. A step takes on a rule's body, so links end on basic facts."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import inf
from typing import TypeAlias

from attrs import frozen

from pop.bitset import mask_of, members
from pop.grounding.conditions import alternatives
from pop.grounding.states import satisfies
from pop.grounding.task import Condition, GroundTask
from pop.plans import parts
from pop.plans.parts import RepairKind
from pop.pocl.ground.estimates import Estimates
from pop.pocl.ground.extension import FurtherFlaw
from pop.pocl.ground.node import GroundNode, Repair
from pop.pocl.ground.refinement import Refinement
from pop.pocl.ground.to_plan import GroundNames

Ways: TypeAlias = tuple[Condition, ...]


@frozen
class Underived(FurtherFlaw):
    """A derived fact that does not yet follow from what `step` needs. One alternative must hold."""

    fact: int
    step: int
    alternatives: Ways  # of facts only, the cheapest first
    steps: float

    kind = "derived condition"

    def repairs(self, _node: GroundNode, /) -> Sequence[Repair]:
        return [Repair(RepairKind.DISJUNCT, index) for index in range(len(self.alternatives))]

    def apply(self, plan: Refinement, repair: Repair) -> None:
        plan.require(self.alternatives[repair.target], self.step)

    def estimate(self, _node: GroundNode, /) -> float:
        return self.steps

    def named(self, names: GroundNames) -> parts.Flaw:
        return parts.OpenCondition(names.literal(self.fact), names.labels[self.step])

    def describe(self, names: GroundNames, repair: Repair) -> str:
        way, literal = names.formula(self.alternatives[repair.target]), names.literal(self.fact)
        if literal.positive:
            return f"derive {literal} with {way}"
        return f"cut a derivation of {literal.atom} with {way}"


class DerivedConditions:
    """The extension. A step's derived facts are among its needs, which only grow.

    A negation is met once its definition is, though by other negations: that cuts a whole cycle.
    An atom is met once it has a derivation that does not rest on itself.
    """

    def __init__(self, ground: GroundTask, estimates: Estimates) -> None:
        assert ground.axioms
        self._axioms, self._estimates = ground.axioms, estimates
        self._atoms = mask_of(ground.axioms.atoms)
        self._unmet = lru_cache(4096)(self._unmet_among)

    def __call__(self, node: GroundNode) -> Sequence[FurtherFlaw] | None:
        derived, flaws = self._axioms.mask, []
        for step, needs in enumerate(node.needs):
            for fact, ways, steps in self._unmet(needs) if needs & derived else ():
                if not ways:
                    return None
                flaws.append(Underived(fact, step, ways, steps))
        return flaws

    def _unmet_among(self, needs: int) -> list[tuple[int, Ways, float]]:
        definitions, wanted = self._axioms.definitions, members(needs & self._axioms.mask)
        unmet = {fact: [fact] for fact in wanted if not satisfies(needs, definitions[fact])}
        sure = needs
        if not unmet and (circular := self._unfounded(needs)):
            # In a solution, one of these is the first to be derived, and so without the others.
            sure, unmet = needs & ~mask_of(circular), {circular[0]: circular}
        found = []
        for fact, heads in unmet.items():
            barred = needs & ~sure | (1 << fact) & self._atoms
            bodies = (body for head in heads for body in alternatives(definitions[head]))
            ways = dict.fromkeys(x for body in bodies for x in self._ways(body, needs, barred))
            costs = {way: self._estimates.condition_cost(way) for way in ways}
            cheapest_first = tuple(sorted(ways, key=costs.__getitem__))
            found.append((fact, cheapest_first, min(costs.values(), default=inf)))
        return found

    def _unfounded(self, needs: int) -> list[int]:
        """The needed atoms that follow from the other needs only by resting on each other."""
        waiting, sure = members(needs & self._atoms), needs & ~self._atoms
        while ready := [
            atom for atom in waiting if satisfies(sure, self._axioms.definitions[atom])
        ]:
            sure |= mask_of(ready)
            waiting = [atom for atom in waiting if not sure >> atom & 1]
        return waiting

    def _excluded(self, fact: int) -> int:
        """The facts that cannot hold beside this one."""
        mutexes, opposite = self._estimates.rules.mutexes, self._axioms.opposite
        return (mutexes[fact] if mutexes else 0) | (1 << opposite[fact] if fact in opposite else 0)

    def _ways(self, body: Condition, needs: int, barred: int) -> Iterator[Condition]:
        """New needs, of which some must hold wherever the body does without a `barred` fact."""
        if barred & mask_of(body.facts):
            return
        if fresh := tuple([fact for fact in body.facts if not needs >> fact & 1]):
            if not any(self._excluded(fact) & needs for fact in fresh):
                yield Condition(fresh)
            return
        for options in body.disjunctions:
            if not any(satisfies(needs & ~barred, option) for option in options):
                for option in options:
                    yield from self._ways(option, needs, barred)
                return
