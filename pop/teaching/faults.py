"""What marking says of a plan."""

from enum import StrEnum
from typing import TypeAlias

from attrs import frozen

from pop.display import Displayed
from pop.plans.parts import Flaw, Link, Ordering, Step
from pop.plans.plan import PartialPlan

Part: TypeAlias = Step | Link | Ordering | Flaw

_MOST_NAMED = 12  # steps of a failing order, in a fault's sentence


class FaultKind(StrEnum):
    MISFIT = "impossible step"  # with an argument of the wrong type
    CYCLE = "cycle"
    FALSE_LINK = "false link"
    MISSING_LINK = "missing link"
    THREAT = "unresolved threat"
    SHORTFALL = "shortfall"
    UNMET = "unmet condition"  # in a plan that states no links
    NEEDLESS_LINK = "needless link"
    NEEDLESS_ORDERING = "needless ordering"
    NEEDLESS_STEP = "needless step"


@frozen
class Fault:
    """One fault and the `parts` of the plan that have it. In an `order`, the last step fails.

    A fault that is only `needless` leaves the plan right, though not least committed.
    """

    kind: FaultKind
    text: str
    parts: tuple[Part, ...]
    order: tuple[str, ...] = ()
    needless: bool = False

    def __str__(self) -> str:
        names = ("...", *self.order[-_MOST_NAMED:]) if self.order[_MOST_NAMED:] else self.order
        order = (
            f" It fails in the order {', '.join(names)}." if names and names != ("Finish",) else ""
        )
        return f"{self.kind.capitalize()}: {self.text}.{order}"


@frozen
class Marking(Displayed):
    """A plan and all its faults."""

    plan: PartialPlan
    faults: tuple[Fault, ...]

    @property
    def right(self) -> bool:
        return all(fault.needless for fault in self.faults)

    @property
    def grade(self) -> str:
        return (
            "wrong" if not self.right else "right, with needless parts" if self.faults else "right"
        )

    def __str__(self) -> str:
        lines = (f"  {number}. {fault}" for number, fault in enumerate(self.faults, 1))
        return "\n".join([f"{self.grade.capitalize()}.", *lines])
