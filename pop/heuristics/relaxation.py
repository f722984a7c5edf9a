"""The delete relaxation of a ground task, as rules over nodes."""

from typing import TypeAlias

from pop.grounding.conditions import alternatives
from pop.grounding.task import Condition, GroundTask
from pop.limits import Budget
from pop.model.formulas import Number

NO_OPERATOR = -1

RelaxedPlan: TypeAlias = list[tuple[int, int]]  # rules, each with the node that it is for


class Relaxation:
    """Rule `r` reaches the nodes `add[r]` from the nodes `pre[r]`, on behalf of `owner[r]`.

    The first nodes are the task's facts, and the first rules its operators. A conditional effect is
    a further rule of its operator. A disjunction is a further node, which each of its alternatives
    reaches by a free rule, so nothing is multiplied out. So does each body of a derived fact.
    """

    def __init__(self, ground: GroundTask, budget: Budget | None = None) -> None:
        operators = ground.operators
        self.ground = ground
        self.budget = budget or Budget()
        self.size = len(ground.facts)
        self.pre = [operator.pre for operator in operators]
        self.add = [operator.add for operator in operators]
        if ground.numbers:
            self.add = list(map(ground.gives, operators))
        self.cost: list[Number] = [operator.cost for operator in operators]
        self.owner = list(range(len(operators)))
        self._choices: dict[tuple[Condition, ...], int] = {}
        for number, operator in enumerate(operators):
            if operator.disjunctions or operator.conditional:
                self.budget.check()
                pre = self.pre[number] = self._nodes(Condition(operator.pre, operator.disjunctions))
                for effect in operator.conditional:
                    both = tuple(dict.fromkeys(pre + self._nodes(effect.condition)))
                    self._rule(both, ground.gives(effect), operator.cost, number)
        for fact, condition in ground.axioms.relaxed.items() if ground.axioms else ():
            self.budget.check()
            for body in alternatives(condition):
                self._rule(self._nodes(body), (fact,), 0, NO_OPERATOR)
        self.goal = self._nodes(ground.goal)

    def known_nodes(self, condition: Condition) -> tuple[int, ...]:
        """Nodes that `condition` needs. Disjunctions that the task lacks are taken as true."""
        known = (self._choices[d] for d in condition.disjunctions if d in self._choices)
        return (*condition.facts, *known)

    def _nodes(self, condition: Condition) -> tuple[int, ...]:
        for disjunction in condition.disjunctions:
            if disjunction not in self._choices:
                node = self._choices[disjunction] = self.size
                self.size += 1
                for option in disjunction:
                    self._rule(self._nodes(option), (node,), 0, NO_OPERATOR)
        return self.known_nodes(condition)

    def _rule(self, pre: tuple[int, ...], add: tuple[int, ...], cost: Number, owner: int) -> None:
        self.pre.append(pre)
        self.add.append(add)
        self.cost.append(cost)
        self.owner.append(owner)
