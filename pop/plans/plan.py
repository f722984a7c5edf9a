"""The partial plan: what every engine returns and every tool takes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING

from attrs import field, frozen

from pop.display import Drawable, Lines
from pop.errors import PopError, UnsupportedError
from pop.limits import Budget
from pop.model.durative import DurativeAction, TimedCall
from pop.model.features import Feature
from pop.model.formulas import Expression, Fluent, Number, is_variable
from pop.model.task import Task
from pop.plans.bindings import Bindings
from pop.plans.names import Names, StepRef, find_step, name_steps
from pop.plans.order import Order
from pop.plans.parts import FINISH, START, Link, OpenCondition, Ordering, Shortfall, Step, Threat

if TYPE_CHECKING:
    from networkx import DiGraph

    from pop.numeric import Interval
    from pop.plans.counting import Count
    from pop.plans.measures import Measures
    from pop.plans.network import Network
    from pop.plans.support import Support


@frozen(slots=False)
class PartialPlan(Drawable):
    """Steps, orderings, causal links and open conditions for `task`.

    `steps` and `orderings` leave out Start (id 0) and Finish (id 1), which precede and follow
    everything; `links` and `open_conditions` may name them. A method that asks for a step takes
    its id, its name, such as "stack(a, b)", or the `Step`.
    """

    task: Task = field(repr=False, hash=False)
    steps: tuple[Step, ...] = ()
    orderings: tuple[Ordering, ...] = ()
    links: tuple[Link, ...] = ()
    open_conditions: tuple[OpenCondition, ...] = ()
    bindings: Bindings = field(factory=Bindings)
    blocks: tuple[tuple[int, ...], ...] = ()  # ids; no other step may come between those of one
    network: Network | None = None  # of a timed plan

    @cached_property
    def _steps(self) -> dict[int, Step]:
        ends = Step(START, "Start"), Step(FINISH, "Finish")
        return {step.id: step for step in (*ends, *self.steps)}

    @cached_property
    def _names(self) -> Names:
        return name_steps(self.steps)

    def step(self, step: StepRef) -> Step:
        return self._steps[find_step(self._names, step)]

    def name(self, step: StepRef) -> str:
        """What to call a step. The second occurrence of an action ends in " #2", and so on."""
        return self._names[find_step(self._names, step)]

    @cached_property
    def has_variables(self) -> bool:
        terms = (*(s.args for s in self.steps), *(k.literal.atom.args for k in self.links))
        return any(is_variable(term) for args in terms for term in args)

    @cached_property
    def order(self) -> Order:
        """The closure of the orderings and links. A cycle among them is a `PopError`."""
        pairs = [(ordering.before, ordering.after) for ordering in self.orderings]
        pairs += [(link.producer, link.consumer) for link in self.links]
        return Order(self._names, pairs, self.blocks)

    def precedes(self, first: StepRef, second: StepRef) -> bool:
        """Whether `first` comes before `second` in every linearisation."""
        earlier, later = (self.order.place[self.step(step).id] for step in (first, second))
        return bool(self.order.before[later] >> earlier & 1)

    def _untimed(self, what: str) -> Order:
        if self.network is not None:
            raise UnsupportedError(f"a timed plan has no {what}: it stands for schedules")
        return self.order

    @cached_property
    def support(self) -> Support:
        """What each step reads and writes, and what the links and orderings assure it of."""
        from pop.plans.changes import Changes
        from pop.plans.support import Support

        order = self._untimed("threats, levels or conflicts")
        return Support(
            Changes(self.task, self.linearize()), self.links, self.open_conditions, order
        )

    @cached_property
    def threats(self) -> tuple[Threat, ...]:
        from pop.plans.threats import find_threats

        return find_threats(self, self.support)

    @cached_property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        """The comparisons that steps need and that some order may leave false."""
        if not self.task.has_counters or self.has_variables:
            return ()
        from pop.plans.threats import find_shortfalls

        return find_shortfalls(self, self.support)

    def levels(self) -> dict[Fluent, dict[int, Interval]]:
        """By fluent and by step's id: the least and the greatest value just before that step.

        It covers Finish, and the fluents that the plan both changes and reads. A step is left out
        where the fluent may have no value.
        """
        support, places = self.support, list(enumerate(self.order.ids))[1:]
        return {
            fluent: {s: span for place, s in places if (span := support.levels.span(fluent, place))}
            for fluent in (() if self.has_variables else support.changes.watched)
        }

    def conflicts(self) -> dict[int, frozenset[int]]:
        """For each step's id, the unordered steps that may not run at the same instant as it."""
        from pop.plans.interference import conflicts

        found, order = conflicts(self.support.changes, self.order), self.order
        return {s.id: frozenset(order.ids_of(found[order.place[s.id]])) for s in self.steps}

    def without_blocks(self) -> PartialPlan:
        """A plan without blocks, ordered so that it works wherever this one does."""
        from pop.plans.blocks import without_blocks

        return without_blocks(self) if self.blocks else self

    @property
    def cost(self) -> Number:
        """The metric's value; by default, the sum of the steps' costs.

        A cost that waits for a variable counts as nothing.
        """
        task, network = self.task, self.network
        needs_run = not task.features.isdisjoint((Feature.METRIC, Feature.STATE_COSTS))
        if needs_run and not self.has_variables:
            from pop.simulator import simulate

            run = simulate(task, self.schedule() if network else self.calls())
            if network and run.failure and run.failure.step < len(self.steps):
                raise PopError(f"the plan has no cost, since it cannot be run: {run.failure}")
            return run.cost
        costs = (cost for cost in map(self._cost_of, self.steps) if isinstance(cost, Number))
        return task.plan_value(sum(costs), network.makespan if network else len(self.steps))

    def _cost_of(self, step: Step) -> Expression:
        if self.network and isinstance(self.task.schema(step.action), DurativeAction):
            duration = self.network.durations[step.id]
            return self.task.instantiate_durative(step.action, step.args, duration).start.cost
        return self.task.instantiate(step.action, step.args).cost

    def schedule(self) -> list[TimedCall]:
        """The steps of a timed plan at their earliest times, the first first."""
        if self.network is None:
            raise PopError("only a timed plan has a schedule; this one has `calls()`")
        starts, durations = self.network.earliest, self.network.durations
        calls = (TimedCall(starts[s.id], s.action, s.args, durations[s.id]) for s in self.steps)
        return sorted(calls, key=lambda call: call.start)

    @property
    def flex(self) -> float:
        """The share of pairs of steps that are unordered; 0 where there is no pair."""
        return self.order.flex

    def linearize(self) -> tuple[Step, ...]:
        """The steps in one order that respects the orderings."""
        return tuple(self._steps[step] for step in self.order.ids[1:-1])

    def calls(self) -> list[tuple[str, tuple[str, ...]]]:
        """That order as `(action, args)` pairs, which the simulator and `deorder` take."""
        return [(step.action, step.args) for step in self.linearize()]

    def linearizations(self) -> Iterator[tuple[Step, ...]]:
        """Every such order, lazily."""
        steps = [self._steps[step] for step in self._untimed("linearisations").ids]
        return (tuple(steps[place] for place in one) for one in self.order.linearizations())

    def count_linearizations(self, budget: Budget | None = None) -> Count:
        """How many orders there are: an integer, whose `exact` is false if it is an estimate."""
        from pop.plans.counting import count

        return count(self._untimed("linearisations"), budget)

    def sample_linearizations(
        self, seed: int = 0, budget: Budget | None = None
    ) -> Iterator[tuple[Step, ...]]:
        """An endless stream of orders, independent and exactly uniform."""
        from pop.plans.sampling import samples

        steps = [self._steps[step] for step in self._untimed("linearisations").ids]
        return (tuple(steps[place] for place in one) for one in samples(self.order, seed, budget))

    def analyze(self, budget: Budget | None = None) -> Measures:
        """Flex, width, critical path, layers, slack and the number of linearisations."""
        from pop.plans.measures import analyze

        self._untimed("layers or linearisations, and its `network` has its slack and critical path")
        return analyze(self, budget)

    def explain(self, step: StepRef | None = None, other: StepRef | None = None) -> str:
        """Why a step is in the plan, how two steps are ordered and why, or all of that."""
        from pop.plans.explanation import explain

        return Lines(explain(self, step, other))

    def to_networkx(self) -> DiGraph[int]:
        """A node for each step's id, and an edge for each two steps that are ordered or linked.

        Nodes carry their `conflicts`. Blocks become orderings, since a graph cannot hold them.
        """
        from pop.plans.graph import to_networkx

        return to_networkx(self)

    def to_json(self) -> str:
        """The plan and its task, which `pop.load_plan` reads back."""
        from pop.plans.writer import plan_to_json

        return plan_to_json(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write `to_json` to a file."""
        from pop.plans.writer import save_plan

        save_plan(self, path)

    def __str__(self) -> str:
        from pop.plans.network_text import outline_timed
        from pop.plans.wording import outline

        return outline(self) if self.network is None else outline_timed(self)
