"""What a flaw selection or a plan ranking sees of a plan. Everything is computed when asked for."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

from pop.plans.parts import Flaw, RepairKind
from pop.plans.plan import PartialPlan
from pop.pocl.space import PlanSpace


class PlanView:
    """A partial plan during search, ground or lifted."""

    def __init__(self, space: PlanSpace[Any, Any, Any], node: object, serial: int = 0) -> None:
        self.space = space
        self.node = node
        self.serial = serial  # counts up as plans are generated

    @property
    def step_count(self) -> int:
        """The number of steps, without Start and Finish."""
        return self.space.step_count(self.node)

    @property
    def cost(self) -> float:
        """The summed cost of the steps."""
        return self.space.cost(self.node)

    @cached_property
    def flaws(self) -> tuple[FlawView, ...]:
        """The threats, then the open conditions, each oldest first."""
        return tuple(FlawView(self.space, self.node, flaw) for flaw in self.space.flaws(self.node))

    @cached_property
    def threats(self) -> tuple[FlawView, ...]:
        return tuple(flaw for flaw in self.flaws if flaw.is_threat)

    @cached_property
    def open_conditions(self) -> tuple[FlawView, ...]:
        """Undecided disjunctions are among them."""
        return tuple(flaw for flaw in self.flaws if not flaw.is_threat)

    @property
    def local_conditions(self) -> tuple[FlawView, ...]:
        """The open conditions of the newest step that has any."""
        newest = max((flaw.step for flaw in self.open_conditions), default=None)
        return tuple(flaw for flaw in self.open_conditions if flaw.step == newest)

    @cached_property
    def plan(self) -> PartialPlan:
        """The whole plan, with names. It is slow to make, next to the rest."""
        return self.space.export(self.node)


class FlawView:
    """One flaw of a plan during search."""

    def __init__(self, space: PlanSpace[Any, Any, Any], node: object, handle: object) -> None:
        self._space = space
        self._node = node
        self.handle = handle  # the space's own form of the flaw
        self.kind = space.flaw_kind(handle)

    @property
    def is_threat(self) -> bool:
        return self.kind in ("threat", "separable threat")

    @property
    def step(self) -> int:
        """The id of the step that has the open condition, or that threatens. Newer is higher."""
        return self._space.flaw_step(self.handle)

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
        return tuple(map(self._space.repair_kind, self._space.repairs(self._node, self.handle)))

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
        return self._space.export_flaw(self._node, self.handle)


FlawSelection: TypeAlias = Callable[[PlanView], FlawView]
PlanRanking: TypeAlias = Callable[[PlanView], float | tuple[float, ...]]
