"""The partial plan: what every engine returns and every tool takes."""

from attrs import field, frozen

from pop.model.task import Task
from pop.plans.bindings import Bindings
from pop.plans.parts import FINISH, START, Link, OpenCondition, Ordering, Step


@frozen(slots=False)
class PartialPlan:
    """Steps, orderings, causal links and open conditions for `task`.

    `steps` and `orderings` leave out Start (id 0) and Finish (id 1), which precede and follow
    everything; `links` and `open_conditions` may name them.
    """

    task: Task = field(repr=False, hash=False)
    steps: tuple[Step, ...] = ()
    orderings: tuple[Ordering, ...] = ()
    links: tuple[Link, ...] = ()
    open_conditions: tuple[OpenCondition, ...] = ()
    bindings: Bindings = Bindings()

    def name(self, step: int) -> str:
        """What to call the step with this id."""
        return {START: "Start", FINISH: "Finish", **{s.id: str(s) for s in self.steps}}[step]
