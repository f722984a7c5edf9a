"""The space of ground partial plans: their flaws, and the repairs of each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Self

from pop.bitset import members
from pop.grounding.task import Condition, GroundTask, Unreachable
from pop.grounding.transitions import Transitions
from pop.memo import Memo
from pop.model.formulas import Number
from pop.plans.parts import FINISH, START, RepairKind
from pop.plans.plan import PartialPlan
from pop.pocl.ground.estimates import Estimates
from pop.pocl.ground.extension import Extension
from pop.pocl.ground.from_plan import load
from pop.pocl.ground.node import ALWAYS, Choice, Flaw, GroundNode, Open, Repair, Threat
from pop.pocl.ground.profiles import Profile
from pop.pocl.ground.refinement import EMPTY, Refinement
from pop.pocl.ground.to_plan import GroundNames
from pop.pocl.space import still_open
from pop.pocl.threats import Impasse, demote, promote
from pop.search.options import Inference

if TYPE_CHECKING:
    from pop.pocl.ground.resources import Resources

_DEMOTION, _PROMOTION = Repair(RepairKind.DEMOTION), Repair(RepairKind.PROMOTION)
_CONFRONTATION = Repair(RepairKind.CONFRONTATION)


class GroundSpace:
    """The `Space` of a ground task. It uses the operators that `estimates` can reach."""

    def __init__(
        self,
        ground: GroundTask,
        profiles: Memo[int, Profile],
        estimates: Estimates,
        inference: Inference,
        mutexes: Sequence[int] = (),
        resources: Resources | None = None,
        extensions: Sequence[Extension] = (),
    ) -> None:
        self.ground = ground
        self.profiles = profiles
        self.estimates = estimates
        self.inference = inference
        self.mutexes = mutexes  # empty where that inference is off
        self.resources, self.extensions = resources, extensions
        self._initially = Memo[int, int](lambda fact: (ground.init >> fact & 1) << START)
        self._new_steps = _new_steps(estimates)

    @cached_property
    def moves(self) -> Transitions:
        """States inform the agenda's estimates and choices."""
        return self.resources.moves if self.resources else Transitions(self.ground)

    def effort(self) -> int:
        """The work on numbers since this was last asked."""
        return self.resources.effort() if self.resources else 0

    def after(self, givers: Mapping[int, int], state: int, estimates: Estimates) -> Self:
        """This space for plans whose settled steps leave `state`, with `estimates` from there.

        Of those steps and Start, a fact's only producer is its giver, which by default is Start.
        """
        space = copy(self)
        space.estimates, space._new_steps = estimates, _new_steps(estimates)
        space._initially = Memo[int, int](lambda f: (state >> f & 1) << givers.get(f, START))
        space.resources = self.resources and self.resources.seen_from(state)
        return space

    def root(self) -> GroundNode:
        root = self.taking_up(EMPTY, self.ground.goal)
        if root is None:
            raise Unreachable("the goal's own constraints cannot be met")
        return root

    def load(self, plan: PartialPlan) -> GroundNode | None:
        draft = self.refinement(self.root())
        return self.finished(draft) if load(draft, plan) else None

    def flaws(self, node: GroundNode) -> Sequence[Flaw]:
        return (*node.threats, *node.open, *node.choices, *node.further)

    def repairs(self, node: GroundNode, flaw: Flaw) -> Sequence[Repair]:
        if isinstance(flaw, Open):
            return self.existing_steps(node, flaw) + self._new_steps[flaw.fact]
        if isinstance(flaw, Threat):
            return self._resolutions(node, flaw)
        if not isinstance(flaw, Choice):
            return flaw.repairs(node)
        costs = [self.estimates.condition_cost(way) for way in flaw.alternatives]
        cheapest_first = sorted(range(len(costs)), key=costs.__getitem__)
        return [Repair(RepairKind.DISJUNCT, index) for index in cheapest_first]

    def refine(self, node: GroundNode, flaw: Flaw, repair: Repair) -> GroundNode | None:
        return self.finished(self._repaired(node, flaw, repair))

    def refinement(self, parent: GroundNode) -> Refinement:
        return Refinement(self.ground, self.profiles, parent)

    def finished(self, plan: Refinement) -> GroundNode | None:
        """The plan with all that follows from its changes, or `None` if it is a dead end."""
        try:
            node = plan.finish(self.inference.propagation)
        except Impasse:
            return None
        numbers: list[Extension] = [self.resources] if self.resources else []
        for extension in (*numbers, *self.extensions):
            flaws = extension(node)
            if flaws is None:
                return None
            if flaws:
                node = node._replace(further=(*node.further, *flaws))
        return node

    def taking_up(self, node: GroundNode, goal: Condition) -> GroundNode | None:
        """The plan in which a part of the goal, or a subgoal, waits no longer."""
        plan = self.refinement(node)
        plan.require(goal, FINISH)
        taken = {*goal.facts, *goal.disjunctions}
        waiting = [each for each in node.aside.conditions if each[0] not in taken]
        plan.aside = node.aside._replace(conditions=waiting)
        return self.finished(plan)

    def _repaired(self, node: GroundNode, flaw: Flaw, repair: Repair) -> Refinement:
        plan, kind = self.refinement(node), repair.kind
        if isinstance(flaw, Open):
            new = kind is RepairKind.NEW_STEP
            producer = plan.add_step(repair.target, flaw.step) if new else repair.target
            plan.add_link(producer, flaw, repair.effect)
        elif isinstance(flaw, Choice):
            plan.decide(flaw, repair.target)
        elif not isinstance(flaw, Threat):
            flaw.apply(plan, repair)
        elif kind is RepairKind.DEMOTION:
            demote(plan, flaw)
        elif kind is RepairKind.PROMOTION:
            promote(plan, flaw)
        else:
            plan.confront(flaw)
        return plan

    def producers(self, node: GroundNode, fact: int, consumer: int) -> int:
        """The mask of the plan's steps that could still give `fact` to `consumer`."""
        steps, order = node.steps, node.order
        found = self._initially[fact]
        if fact in steps.producers:
            found |= steps.producers[fact] & ~(order.after[consumer] | 1 << consumer)
        if not found:
            return 0
        if self.inference.tokens and fact in steps.profiles[consumer].destroys:
            found &= ~node.spent.get(fact, 0)
        if self.inference.propagation and order.before[consumer] >> order.settled:
            # No link can pass a harmful step that is forced between its ends.
            harmers = steps.harmers[fact] & order.before[consumer]
            while harmers:
                latest = harmers.bit_length() - 1
                cut_off = order.before[latest]
                found &= ~cut_off
                harmers &= ~(cut_off | 1 << latest)
        return found

    def existing_steps(self, node: GroundNode, flaw: Open) -> list[Repair]:
        repairs = []
        for step in members(self.producers(node, *flaw)):
            operator = None if step == START else self.ground.operators[node.steps.operators[step]]
            if operator is None or flaw.fact in operator.add or step < node.order.settled:
                effects = [ALWAYS]
            else:
                effects = [
                    i for i, each in enumerate(operator.conditional) if flaw.fact in each.add
                ]
            repairs += [
                Repair(RepairKind.EXISTING_STEP, step, effect)
                for effect in effects
                if (step, effect) not in node.confronted
            ]
        return repairs

    def _resolutions(self, node: GroundNode, threat: Threat) -> list[Repair]:
        (producer, _, consumer), step = threat.link, threat.step
        ways = (
            (_DEMOTION, node.order.allows(step, producer)),
            (_PROMOTION, node.order.allows(consumer, step)),
            (_CONFRONTATION, threat.effect != ALWAYS),
        )
        return [repair for repair, possible in ways if possible]

    def step_count(self, node: GroundNode) -> int:
        return len(node.needs) - 2

    def names(self, node: GroundNode) -> GroundNames:
        return GroundNames(self.ground, node, self.mutexes)

    def attempt(
        self, node: GroundNode, flaw: Flaw, repair: Repair
    ) -> tuple[GroundNode, Flaw | None]:
        plan = self._repaired(node, flaw, repair)
        try:
            child = plan.finish(self.inference.propagation)
        except Impasse as impasse:
            return plan.node(()), impasse.threat
        child = self.finished(plan) or child
        scarce = [each for each in child.open if not self._new_steps[each.fact]]
        suspects: list[Flaw] = [*scarce, *child.further]
        fatal = (each for each in suspects if not self.repairs(child, each))
        contested = (
            each
            for each in scarce
            if sum(other.fact == each.fact for other in scarce) > 1
            and each.fact in child.steps.profiles[each.step].destroys
        )
        return child, next(fatal, None) or next(contested, None)

    # What strategies read.

    def cost(self, node: GroundNode) -> Number:
        return node.steps.cost

    def newest_first(self, node: GroundNode) -> Sequence[Flaw]:
        """The open conditions and disjunctions, those of the latest repair first."""
        unmet: set[Flaw] = {*node.open, *node.choices}
        return still_open(node.opened, unmet)

    def estimate(self, node: GroundNode, flaw: Flaw, reuse: bool) -> tuple[float, float]:
        if isinstance(flaw, Choice):
            return min(map(self.estimates.condition_cost, flaw.alternatives), default=0), 1
        assert not isinstance(flaw, Threat)
        if not isinstance(flaw, Open):
            return flaw.estimate(node), 1
        if reuse and self.producers(node, *flaw):
            return 0, 1
        if reuse and self.inference.tokens:
            return self.estimates.renewal[flaw.fact]
        return self.estimates.cost[flaw.fact], self.estimates.effort[flaw.fact]

    def depth(self, node: GroundNode, flaw: Flaw, reuse: bool) -> float:
        if not isinstance(flaw, Open) or (reuse and self.producers(node, *flaw)):
            return 0
        return self.estimates.depth[flaw.fact]

    def is_static(self, flaw: Flaw) -> bool:
        return False  # grounding set those conditions apart

    def is_unsafe(self, node: GroundNode, flaw: Flaw) -> bool:
        if not isinstance(flaw, Open):
            return False
        later = node.order.after[flaw.step] | 1 << flaw.step
        return any(
            not later >> step & 1 and (flaw.fact in profile.destroys or flaw.fact in profile.risks)
            for step, profile in enumerate(node.steps.profiles)
        )


def _new_steps(estimates: Estimates) -> Memo[int, list[Repair]]:
    return Memo(
        lambda fact: [Repair(RepairKind.NEW_STEP, *way) for way in estimates.achievers(fact)]
    )
