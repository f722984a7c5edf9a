"""An order of a plan's steps in which one condition fails, whatever else is wrong with the plan."""

from collections import defaultdict
from collections.abc import Sequence

from pop.flexibility.necessity import Doubt
from pop.flexibility.verification import adverse_order
from pop.limits import Budget
from pop.memo import Memo
from pop.model.action import Action
from pop.model.effects import Effect
from pop.model.formulas import TRUE, Atom, Formula, Literal, leaves
from pop.plans.parts import FINISH, START
from pop.plans.plan import PartialPlan
from pop.simulator import State, holds, simulate


class Rehearsal:
    """Runs orders of a plan as if every step could be taken."""

    def __init__(self, plan: PartialPlan, budget: Budget) -> None:
        self.plan, self.budget = plan, budget
        actions = tuple(
            Action.unchecked(each.name, each.parameters, TRUE, each.effects, 0)
            for each in plan.task.actions
        )
        self._lenient = plan.task.replace(actions=actions)
        self._states = Memo(self._run)
        self._names = {step: plan.name(step) for step in plan.order.ids}
        self._has_choice = plan.flex > 0
        self._effects: defaultdict[Atom, list[tuple[int, Effect]]] = defaultdict(list)
        for step in plan.steps:
            for effect in plan.task.instantiate(step.action, step.args).effects:
                if isinstance(effect.change, Literal):
                    self._effects[effect.change.atom].append((step.id, effect))

    def failing_order(
        self, condition: Formula, step: int, spoiler: int | None = None
    ) -> tuple[str, ...]:
        """The names up to `step` in an order where `condition` is false there, if one is found.

        The `spoiler`, or else each step that might be one, is tried as late before it as can be.
        """
        plan, order = self.plan, self.plan.order
        victim = order.place[step]
        harmers, relevant = self._concerned(condition)
        for suspect in [START, *harmers * self._has_choice] if spoiler is None else [spoiler]:
            place = order.place[suspect]
            if place != victim and not order.before[place] >> victim & 1:
                ids = self._ids(Doubt(victim, place))
                ids = ids[: ids.index(step) + 1]
                run = tuple(each for each in ids[:-1] if each in relevant)
                states = self._states[run]
                if len(run) < len(states) and not holds(plan.task, condition, states[-1]):
                    return tuple(map(self._names.__getitem__, ids))
        return ()

    def _concerned(self, condition: Formula) -> tuple[list[int], set[int]]:
        """The steps that may work against a condition, and those that may have a bearing on it."""
        every, parts = [step.id for step in self.plan.steps], set(leaves(condition))
        derived = self.plan.task.derived_predicates
        atoms = [part.atom for part in parts if isinstance(part, Literal)]
        if len(atoms) < len(parts) or any(atom.predicate in derived for atom in atoms):
            return every, set(every)
        effects = [pair for atom in atoms for pair in self._effects[atom]]
        against = {part.negated() for part in parts}
        harmers = sorted({step for step, effect in effects if effect.change in against})
        is_direct = all(effect.condition == TRUE for _, effect in effects)
        return harmers, {step for step, _ in effects} if is_direct else set(every)

    def _ids(self, doubt: Doubt) -> tuple[int, ...]:
        order = self.plan.order
        if not self._has_choice:
            return order.ids[1:]
        return (*(order.ids[place] for place in adverse_order(order, doubt)), FINISH)

    def _run(self, ids: tuple[int, ...]) -> Sequence[State]:
        return simulate(self._lenient, list(map(self.plan.step, ids)), self.budget).states
