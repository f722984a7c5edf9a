"""What a user's strategy sees of a plan, a flaw and a repair, each part when it asks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeAlias

from pop.bitset import members
from pop.errors import PopError
from pop.model.formulas import Formula, Number
from pop.plans.parts import Flaw, RepairKind, Threat
from pop.plans.plan import PartialPlan
from pop.plans.wording import describe
from pop.pocl.ground.node import GroundNode, Open
from pop.pocl.space import F, N, R, Space
from pop.pocl.strategies.task_view import ActionView, Fact, TaskView


class Viewable(Space[N, F, R], Protocol):
    """What the views ask of a space, beside what search does."""

    def cost(self, node: N) -> Number: ...

    def newest_first(self, node: N) -> Sequence[F]:
        """The open conditions and disjunctions, those of the latest repair first."""

    def estimate(self, node: N, flaw: F, reuse: bool) -> tuple[float, float]:
        """An open condition's additive cost and effort; with `reuse`, steps' effects are free."""

    def depth(self, node: N, flaw: F, reuse: bool) -> float:
        """An open condition's cost by the max heuristic."""

    def is_static(self, flaw: F) -> bool: ...

    def is_unsafe(self, node: N, flaw: F) -> bool: ...


class PlanView:
    """A partial plan during search, ground or lifted."""

    def __init__(
        self, task: TaskView, space: Viewable[Any, Any, Any], node: Any, serial: int = 0
    ) -> None:
        self.task = task
        self.space = space
        self.node = node
        self.serial = serial  # counts up as plans are generated

    @property
    def step_count(self) -> int:
        """The number of steps, without Start and Finish."""
        return self.space.step_count(self.node)

    @property
    def cost(self) -> Number:
        """The summed cost of the steps, exactly."""
        return self.space.cost(self.node)

    @property
    def makespan(self) -> Number:
        """With time, the plan's earliest end; without, the steps of a longest chain."""
        if timed := getattr(self.space, "makespan", None):
            end: Number = timed(self.node)
            return end
        order, levels = self.node.order, dict[int, int]()
        for step in order.sequence():
            levels[step] = 1 + max(levels.get(each, 0) for each in members(order.before[step]))
        return max(levels.values(), default=0)

    @cached_property
    def steps(self) -> dict[int, ActionView]:
        """Each step's ground action by the step's id, without Start and Finish."""
        node, actions = self.ground_node("plan.steps"), self.task.actions
        numbers = zip(node.labels[2:], node.steps.operators[2:], strict=True)
        return {step: actions[number] for step, number in numbers}

    def precedes(self, first: int, second: int) -> bool:
        """Whether one step must come before another, by their ids."""
        place = self.node.labels.index
        return bool(self.node.order.precedes(place(first), place(second)))

    @cached_property
    def flaws(self) -> tuple[FlawView, ...]:
        """The threats, then the open conditions, each oldest first."""
        parts = self.task, self.space, self.node
        return tuple([FlawView(*parts, flaw) for flaw in self.space.flaws(self.node)])

    @cached_property
    def threats(self) -> tuple[FlawView, ...]:
        return tuple(flaw for flaw in self.flaws if flaw.is_threat)

    @cached_property
    def open_conditions(self) -> tuple[FlawView, ...]:
        """Undecided disjunctions are among them, and so is any other flaw but a threat."""
        return tuple(flaw for flaw in self.flaws if not flaw.is_threat)

    @cached_property
    def newest_first(self) -> tuple[FlawView, ...]:
        """The open conditions, those of the latest repair first, and these as they are written."""
        places = {flaw: place for place, flaw in enumerate(self.space.newest_first(self.node))}
        return tuple(sorted(self.open_conditions, key=lambda f: places.get(f.handle, len(places))))

    @property
    def local_conditions(self) -> tuple[FlawView, ...]:
        """The open conditions of the step that has the newest one."""
        steps = [flaw.handle.step for flaw in self.newest_first[:1]]
        return tuple(flaw for flaw in self.open_conditions if flaw.handle.step in steps)

    @cached_property
    def plan(self) -> PartialPlan:
        """The whole plan, with names. It is slow to make, next to the rest."""
        return self.space.names(self.node).plan()

    @cached_property
    def state(self) -> frozenset[Fact]:
        """The facts after the steps that have no open condition at or before them."""
        node = self.ground_node("plan.state")
        return self.task.state(self.task.projection.outlook(node).state)

    def projected(self) -> float:
        """The steps to come, by relaxed plans from the states that the plan's own steps reach."""
        node = self.ground_node("PROJ")
        return self.task.projection.estimate(node)

    def ground_node(self, what: str) -> GroundNode:
        if not isinstance(self.node, GroundNode):
            raise PopError(f"{what} needs ground steps, and this search is lifted")
        return self.node

    def __repr__(self) -> str:
        steps = ", ".join(map(str, self.plan.linearize())) or "no steps"
        return f"<plan: {steps}; open: {len(self.open_conditions)}; threats: {len(self.threats)}>"


class FlawView:
    """One flaw of a plan during search."""

    def __init__(
        self, task: TaskView, space: Viewable[Any, Any, Any], node: Any, handle: Any
    ) -> None:
        self._task, self._space, self._node = task, space, node
        self.handle = handle  # the space's own form of the flaw
        self.kind: str = handle.kind

    @property
    def is_threat(self) -> bool:
        return self.kind in ("threat", "separable threat")

    @property
    def step(self) -> int:
        """The id of the step that has the open condition, or that threatens. Newer is higher."""
        label: int = self._node.labels[self.handle.step]
        return label

    @property
    def is_static(self) -> bool:
        """Whether it is an open condition that no action changes."""
        return self._space.is_static(self.handle)

    @property
    def is_unsafe(self) -> bool:
        """Whether it is an open condition that some step may undo before it is needed."""
        return self._space.is_unsafe(self._node, self.handle)

    @property
    def repairs(self) -> tuple[RepairKind, ...]:
        """The kind of each of its repairs."""
        return tuple(repair.kind for repair in self._space.repairs(self._node, self.handle))

    @cached_property
    def repair_count(self) -> int:
        return len(self._space.repairs(self._node, self.handle))

    def cost(self, reuse: bool = False) -> float:
        """The additive heuristic's count of steps for an open condition; 0 for a threat.

        With `reuse`, a condition that a step of the plan could supply is free.
        """
        return 0 if self.is_threat else self._space.estimate(self._node, self.handle, reuse)[0]

    def effort(self, reuse: bool = False) -> float:
        """The number of open conditions met on that cheapest way, this one included."""
        return 0 if self.is_threat else self._space.estimate(self._node, self.handle, reuse)[1]

    def depth(self, reuse: bool = False) -> float:
        """Like `cost`, by the max heuristic."""
        return 0 if self.is_threat else self._space.depth(self._node, self.handle, reuse)

    @property
    def flaw(self) -> Flaw:
        """The `OpenCondition` or `Threat`, with names."""
        return self._space.names(self._node).flaw(self.handle)

    @property
    def condition(self) -> Formula:
        """What is open, or the literal of the link that is threatened."""
        if isinstance(self.handle, Open):
            return self._task.facts[self.handle.fact]
        flaw = self.flaw
        return flaw.link.literal if isinstance(flaw, Threat) else flaw.condition

    def __repr__(self) -> str:
        return f"<{self.kind}: {describe(self._space.names(self._node).plan(), self.flaw)}>"


class RepairView:
    """One way to mend a flaw."""

    def __init__(self, plan: PlanView, flaw: FlawView, handle: Any) -> None:
        self._plan, self._flaw = plan, flaw.handle
        self.handle = handle  # the space's own form of the repair
        self.kind: RepairKind = handle.kind

    @property
    def action(self) -> ActionView | None:
        """The action of the step that it adds, if it adds one."""
        self._plan.ground_node("repair.action")
        new = self.kind is RepairKind.NEW_STEP
        return self._plan.task.actions[self.handle.target] if new else None

    @property
    def step(self) -> int | None:
        """The id of the step that it links from, if the plan has that step already."""
        old = self.kind is RepairKind.EXISTING_STEP
        return self._plan.node.labels[self.handle.target] if old else None

    @cached_property
    def child(self) -> PlanView | None:
        """The repaired plan, or `None` if its constraints contradict each other."""
        plan = self._plan
        node = plan.space.refine(plan.node, self._flaw, self.handle)
        return None if node is None else PlanView(plan.task, plan.space, node)

    def __repr__(self) -> str:
        return f"<{self._plan.space.names(self._plan.node).repair(self._flaw, self.handle)}>"


FlawSelection: TypeAlias = Callable[[PlanView], FlawView]
PlanRanking: TypeAlias = Callable[[PlanView], float | tuple[float, ...]]
RepairChoice: TypeAlias = Callable[[PlanView, FlawView, list[RepairView]], Iterable[RepairView]]
