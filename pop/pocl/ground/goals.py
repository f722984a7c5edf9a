"""The goals of a ground task: their order, and what would undo them."""

from collections.abc import Iterator
from functools import reduce
from operator import and_, or_

from pop.bitset import mask_of, members
from pop.limits import Budget
from pop.pocl.agenda.goals import GoalOrder
from pop.pocl.ground.space import GroundSpace


class GroundGoals(GoalOrder):
    """Goals are the facts of the task's goal. Its disjunctions wait for the last round."""

    def __init__(self, space: GroundSpace, budget: Budget) -> None:
        ground, rules = space.ground, space.estimates.rules
        goals = ground.goal.facts
        super().__init__(_spoiled(space, budget), budget)
        self._deleters: dict[int, list[int]] = {goal: [] for goal in goals}
        for rule, owner in enumerate(rules.owner):
            for fact in ground.operators[owner].delete if rules.steps[rule] else ():
                if fact in self._deleters:
                    self._deleters[fact].append(rule)
        effects = (effect for operator in ground.operators for effect in operator.conditional)
        self.at_risk = mask_of({fact for effect in effects for fact in effect.delete})
        self.at_risk |= self.goals if ground.numbers else ground.unlinked  # helpers heed no ban
        for goal in goals:
            budget.check()
            for rule in space.estimates.relaxed_plan([goal]).values():
                harms = space.profiles[rules.owner[rule]].harms if rules.steps[rule] else 0
                self.fragile |= harms & self.goals & ~(1 << goal)

    def undoing(self, goals: int) -> list[int]:
        """The rules whose operators are sure to undo one of these goals."""
        return [rule for goal in members(goals) for rule in self._deleters[goal]]


def _spoiled(space: GroundSpace, budget: Budget) -> dict[int, int]:
    """For each goal, the others that are to wait for it.

    Goals are peeled off from the end: first those with a step that harms no other, and so on. Each
    spoils those before it that any of its steps harms. Any left spoil what all their steps harm.
    """

    def harms(goal: int) -> Iterator[int]:
        budget.check()
        achievers = space.estimates.achievers(goal)
        return (space.profiles[operator].harms & ~(1 << goal) for operator, _ in achievers)

    def may_be_last(goal: int) -> bool:
        return not space.estimates.ways[goal] or any(not each & left for each in harms(goal))

    goals = left = mask_of(space.ground.goal.facts)
    spoiled = {}
    while last := [goal for goal in members(left) if may_be_last(goal)]:
        for goal in last:
            spoiled[goal] = reduce(or_, harms(goal), 0) & goals & ~left if left != goals else 0
        left &= ~mask_of(last)
    return spoiled | {goal: reduce(and_, harms(goal), goals) for goal in members(left)}
