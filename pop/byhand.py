"""Planning by hand: the user selects each flaw and its repair, from those that search would try."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

from attrs import evolve, field, frozen

from pop.display import Drawable, Listing
from pop.errors import PopError
from pop.grounding import Unreachable
from pop.grounding.task import NUMERIC
from pop.limits import Budget
from pop.model.features import Feature
from pop.model.task import Task
from pop.plans.names import StepRef
from pop.plans.parts import Flaw, Link, Repair
from pop.plans.plan import PartialPlan
from pop.plans.wording import describe, flaw_text
from pop.pocl.ground.setup import ground_space
from pop.pocl.log import Log
from pop.pocl.loop import refine_plans
from pop.pocl.retraction import without
from pop.pocl.space import Space
from pop.pocl.strategies.custom import custom_strategy
from pop.search.options import PLAIN, Inference, Options
from pop.search.run import Run, finish, within

T = TypeVar("T")

_GROUND_FEATURES = (*NUMERIC, Feature.DERIVED)
_LIFTED_FEATURES = (Feature.NUMBERS,)

# A flaw's repairs are searched from in turns, within this much work in all.
_HINT_TURN = 20_000
_HINT_WORK = 1_000_000


@frozen(slots=False, eq=False)
class Draft(Drawable):
    """A partial plan under refinement. `apply` gives a new draft, so any earlier one is an undo."""

    _space: Space[Any, Any, Any] = field(repr=False)
    _node: object = field(repr=False)
    last: Repair | None = None  # the repair that made this draft
    parent: Draft | None = field(default=None, repr=False)  # the draft that it was applied to

    @classmethod
    def empty(
        cls,
        task: Task,
        lifted: bool = False,
        inference: Inference = PLAIN,
        budget: Budget | None = None,
    ) -> Draft:
        """The plan with only Start and Finish. By default every threat is left to the user."""
        space = _space(Run(task, Options(lifted=lifted, inference=inference), budget or Budget()))
        return cls(space, space.root())

    @classmethod
    def of(
        cls,
        plan: PartialPlan,
        lifted: bool = False,
        inference: Inference = PLAIN,
        budget: Budget | None = None,
    ) -> Draft:
        """The draft of any partial plan. Conditions without a link are open, and steps keep ids.

        A cycle, a false link and a step that can never run are errors.
        """
        from pop.plans.audit import defects

        if plan.blocks:
            raise PopError("planning by hand does not support blocks; use plan.without_blocks()")
        options = Options(lifted=lifted or plan.has_variables, start=plan, inference=inference)
        run = Run(plan.task, options, budget or Budget())
        space = _space(run)
        for defect in defects(plan, run.budget):
            if defect.kind in ("cycle", "false link"):
                raise PopError(str(defect))
        node = space.load(plan)
        if node is None:
            for step in plan.steps:
                if space.load(PartialPlan(plan.task, (step,))) is None:
                    raise PopError(f"{step} can never run, since its preconditions cannot be met")
            raise PopError("the plan's links, orderings and bindings cannot all be kept")
        return cls(space, node)

    @cached_property
    def plan(self) -> PartialPlan:
        return self._space.names(self._node).plan()

    @cached_property
    def flaws(self) -> tuple[Flaw, ...]:
        """The threats, then the open conditions. A draft without any is a solution."""
        space, node = self._space, self._node
        flaws = map(space.names(node).flaw, space.flaws(node))
        return Listing(flaws, partial(describe, self.plan))

    def repairs(self, flaw: Flaw) -> tuple[Repair, ...]:
        """Every way to mend the flaw. With none, the draft is a dead end."""
        return Listing(repair for repair, _ in self._children(flaw))

    def apply(self, repair: Repair) -> Draft:
        """The draft that the repair makes of this one."""
        children = self._children(repair.flaw) if isinstance(repair, Repair) else []
        # Two steps of one action give repairs that read alike, so try the very object first.
        matches = [child for each, child in children if each is repair]
        matches += [child for each, child in children if each == repair]
        if not matches:
            raise PopError(f"'{repair}' is not among this draft's repairs; see draft.repairs(flaw)")
        return evolve(self, node=matches[0], last=repair, parent=self)

    def mend(self, flaw_words: str, repair_words: str = "") -> Draft:
        """Apply the first repair with these words in it, of the first flaw with those in it."""
        flaw = _first(self.flaws, flaw_words, "flaw", partial(flaw_text, self.plan))
        repairs = self.repairs(flaw)
        return self.apply(_first(repairs, repair_words, "repair", lambda r: f"{r.kind}: {r}"))

    def retract(self, part: Link | StepRef) -> Draft:
        """The draft without a link or a step, and without the orderings that it caused.

        The conditions that it met are open again, and threats that are no longer resolved return.
        """
        node = self._space.load(without(self.plan, part))
        assert node is not None, "fewer constraints cannot contradict each other"
        return evolve(self, node=node, last=None, parent=self)

    def hint(self, budget: Budget | None = None) -> Repair | None:
        """A repair from which a short search completed the plan, the cheapest if several did."""
        if not self.flaws:
            return None
        children = min(map(self._children, self.flaws), key=len)
        run = Run(self.plan.task, budget=budget or Budget())
        strategy = custom_strategy(self._space, run)
        log = Log(self._space, run, self._node, strategy.name)
        searches = {
            repair: refine_plans(self._space, child, strategy, log) for repair, child in children
        }
        for _ in range(_HINT_WORK // (_HINT_TURN * len(searches) or 1) + 1):
            ends = {repair: finish(within(each, _HINT_TURN)) for repair, each in searches.items()}
            if costs := {
                repair: self._space.names(end).plan().cost for repair, end in ends.items() if end
            }:
                return min(costs, key=costs.__getitem__)
        return None

    @cached_property
    def _known_children(self) -> dict[Flaw, list[tuple[Repair, object]]]:
        return {}

    def _children(self, flaw: Flaw) -> list[tuple[Repair, object]]:
        if flaw not in self.flaws:
            raise PopError("that is not a flaw of this draft; take one from draft.flaws")
        if flaw not in self._known_children:
            space, node = self._space, self._node
            own = space.flaws(node)[self.flaws.index(flaw)]
            self._known_children[flaw] = [
                (space.names(node).repair(own, repair), child)
                for repair in space.repairs(node, own)
                if (child := space.refine(node, own, repair)) is not None
            ]
        return self._known_children[flaw]


def _space(run: Run) -> Space[Any, Any, Any]:
    try:
        if not run.options.lifted:
            run.task.check_supported("planning by hand", _GROUND_FEATURES)
            return ground_space(run)
        from pop.pocl.lifted.space import LiftedSpace

        run.task.check_supported("lifted planning by hand", _LIFTED_FEATURES)
        return LiftedSpace(run.task, run.options, run.budget)
    except Unreachable as proof:
        raise PopError(f"no plan exists: {proof}") from proof


def _first(parts: Sequence[T], words: str, what: str, text: Callable[[T], str]) -> T:
    for part in parts:
        if words.lower() in text(part).lower():
            return part
    choices = "".join(f"\n  {text(part)}" for part in parts) or " none"
    raise PopError(f"no {what} has the words '{words}'; the {what}s are:{choices}")
