"""The space of partial plans, as the flaw-repair loop sees it. Ground and lifted plans fill it."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from pop.plans.parts import Flaw, Ordering, Repair, RepairKind
from pop.plans.plan import PartialPlan

N = TypeVar("N")  # a node: an immutable partial plan in the space's own compact form
F = TypeVar("F")  # a flaw of a node
R = TypeVar("R")  # a repair of a flaw


class PlanSpace(Protocol[N, F, R]):
    """Every solution that refines a node also refines one of the repairs of any of its flaws."""

    def root(self) -> N:
        """The plan with only Start and Finish."""

    def load(self, plan: PartialPlan) -> N | None:
        """The node for a plan begun elsewhere, or `None` if it cannot be completed."""

    def flaws(self, node: N) -> Sequence[F]:
        """Threats, then open conditions, each oldest first. A node without flaws is a solution."""

    def repairs(self, node: N, flaw: F) -> Sequence[R]:
        """Every way to mend the flaw, the most promising first."""

    def refine(self, node: N, flaw: F, repair: R) -> N | None:
        """The repaired plan, or `None` if its constraints contradict each other."""

    # What flaw selection and plan ranking may ask.

    def step_count(self, node: N) -> int:
        """The number of steps, without Start and Finish."""

    def cost(self, node: N) -> float:
        """The cost of those steps."""

    def estimate(self, node: N, flaw: F, reuse: bool) -> tuple[float, float]:
        """An open condition's additive cost and effort; with `reuse`, steps' effects are free."""

    def depth(self, node: N, flaw: F, reuse: bool) -> float:
        """An open condition's cost by the max heuristic."""

    def flaw_kind(self, flaw: F) -> str:
        """One of "open condition", "disjunction", "threat" and "separable threat"."""

    def flaw_step(self, flaw: F) -> int:
        """The step that has the open condition, or that threatens."""

    def is_static(self, flaw: F) -> bool:
        """Whether the flaw is an open condition that no action changes."""

    def is_unsafe(self, node: N, flaw: F) -> bool:
        """Whether the flaw is an open condition that some step may undo before it is needed."""

    def repair_kind(self, repair: R) -> RepairKind: ...

    # The same things with names in place of numbers, for people.

    def export(self, node: N) -> PartialPlan: ...

    def export_flaw(self, node: N, flaw: F) -> Flaw: ...

    def export_repair(self, node: N, flaw: F, repair: R) -> Repair: ...

    def why_dead(self, node: N, flaw: F, repair: R) -> str:
        """Why the repair gives no plan, or one that its ranking could rule out."""

    def forced(self, node: N) -> tuple[Ordering, ...]:
        """The orderings that propagation added when this node was made."""
