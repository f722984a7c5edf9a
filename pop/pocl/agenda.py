"""The goal agenda: which goals to take up next, and which to protect once they hold."""

from pop.bitset import mask_of, members
from pop.limits import Budget
from pop.pocl.ground import GroundSpace


class Agenda:
    """Reasonable goal orderings (Koehler and Hoffmann 2000), read from what achievers harm."""

    def __init__(self, space: GroundSpace, budget: Budget) -> None:
        ground, rules = space.ground, space.estimates.rules
        self.goals = mask_of(ground.goal.facts)
        self._earlier = _earlier_goals(space, self.goals, budget)
        self._deleters: dict[int, list[int]] = {goal: [] for goal in ground.goal.facts}
        for rule, owner in enumerate(rules.owner):
            for fact in ground.operators[owner].delete if rules.steps[rule] else ():
                if fact in self._deleters:
                    self._deleters[fact].append(rule)
        effects = (effect for operator in ground.operators for effect in operator.conditional)
        self.at_risk = mask_of({fact for effect in effects for fact in effect.delete})
        self.fragile = 0  # goals that the cheapest way to some other goal would undo
        for goal in ground.goal.facts:
            budget.check()
            for operator in space.estimates.relaxed_plan(goal):
                self.fragile |= space.profiles[operator].harms & self.goals & ~(1 << goal)

    def due(self, state: int) -> list[int]:
        """The goals that do not hold and have no goal to wait for."""
        return [goal for goal in members(self.goals & ~state) if not self._earlier[goal] & ~state]

    def kept(self, state: int) -> int:
        """The goals that hold and need not be undone for the sake of an earlier one."""
        held = members(self.goals & state)
        return mask_of(goal for goal in held if not self._earlier[goal] & ~state)

    def undoing(self, goals: int) -> list[int]:
        """The rules whose operators are sure to undo one of these goals."""
        return [rule for goal in members(goals) for rule in self._deleters[goal]]


def _earlier_goals(space: GroundSpace, goals: int, budget: Budget) -> dict[int, int]:
    """For each goal, those that cannot be achieved while it holds: transitive, without cycles."""
    earlier = dict.fromkeys(members(goals), 0)
    for goal in earlier:
        budget.check()
        achievers = space.estimates.achievers(goal)
        spoiled = goals & ~(1 << goal) if achievers else 0
        for operator, _ in achievers:
            if spoiled:
                spoiled &= space.profiles[operator].harms
        for other in members(spoiled):
            earlier[other] |= 1 << goal
    for middle, before in earlier.items():
        budget.check()
        for goal, mask in earlier.items() if before else ():
            if mask >> middle & 1:
                earlier[goal] = mask | before
    return {
        goal: mask_of(other for other in members(mask) if not earlier[other] >> goal & 1)
        for goal, mask in earlier.items()
    }
