"""Planning anew around the steps that are under way."""

from collections.abc import Mapping

from attrs import evolve

from pop.execution.dispatching import Dispatcher
from pop.execution.underway import for_planning, task_from_here
from pop.flexibility.timed import deorder_timed
from pop.limits import Budget
from pop.model.action import Call
from pop.model.durative import DurativeAction, TimedCall, time_text
from pop.model.formulas import Number
from pop.model.task import Task
from pop.plans.names import reusing_ids
from pop.plans.network import ORIGIN, Cause, Constraint, Network, Point, TimedLink, When
from pop.plans.parts import FINISH, START, Ordering, Step
from pop.plans.plan import PartialPlan
from pop.search.result import Result, Status
from pop.simulator import holds
from pop.solve import solve


def replan(run: Dispatcher, budget: Budget) -> tuple[Result, Dispatcher | None]:
    """A plan for the task from here, and a dispatcher that has the past and then that plan."""
    task, rests = task_from_here(run.plan.task, run.state, run.now, run.under_way)
    held = {call: time - run.now for call, time in run.held.items() if time > run.now}
    if run.reaches_goal:
        result, steps = Result(Status.SOLVED, "monitor"), [*rests.values(), *run.ahead.values()]
    else:
        if advice := _doomed(run, task, rests):
            return Result(Status.GAVE_UP, "monitor", reason=advice), None
        guarded, now = for_planning(task, rests.values(), held)
        result = solve(guarded, budget=budget)
        if result.plan is None:
            premise = f"with {time_text(run.now)} as time 0, " * bool(run.now)
            premise += "given that the running steps end as expected, " * bool(rests)
            is_limit = result.status is Status.LIMIT
            return result if is_limit else evolve(result, reason=premise + result.reason), None
        old = {call.name for call in rests.values()}
        new = (call for call in result.plan.schedule() if call.name not in old)
        steps = [*rests.values(), *(call._replace(start=call.start - now) for call in new)]
    # Deordering anew leaves out what only steered the search.
    future = _pinned(deorder_timed(task, steps), {call.name for call in rests.values()}, held)
    result = evolve(result, plan=future, optimal=False, alternatives=())
    if run.reaches_goal:
        return result, run
    mended = evolve(run, plan=_joined(run, future, rests))
    return result, evolve(mended, plan=mended.forecast)


def _doomed(run: Dispatcher, task: Task, rests: Mapping[int, TimedCall]) -> str | None:
    """No plan can be made around a step whose over-all condition is false already."""
    for step, call in rests.items():
        rest = task.schema(call.name)
        if isinstance(rest, DurativeAction) and not holds(task, rest.invariant, run.state):
            return f"{run.plan.name(step)} needs {rest.invariant} throughout, so abort it first"
    return None


def _pinned(plan: PartialPlan, rests: set[str], held: Mapping[Call, Number]) -> PartialPlan:
    assert plan.network
    pins = [Constraint(ORIGIN, Point(s.id), max=0) for s in plan.steps if s.action in rests]
    releases = ((step.id, held.get((step.action, step.args))) for step in plan.steps)
    pins += [Constraint(ORIGIN, Point(step), time) for step, time in releases if time]
    return evolve(
        plan, network=evolve(plan.network, constraints=(*plan.network.constraints, *pins))
    )


def _joined(run: Dispatcher, future: PartialPlan, calls: Mapping[int, TimedCall]) -> PartialPlan:
    """The steps that have started and those of `future`, on the first plan's clock."""
    network, before = future.network, run.forecast.network
    assert network
    assert before
    rests = {call.name: step for step, call in calls.items()}
    new_id = reusing_ids(run.pending, max(before.durations, default=FINISH) + 1)
    ids = {START: START, FINISH: FINISH}
    steps = [step for step in run.plan.steps if step.id in run.starts]
    durations = {step.id: before.durations[step.id] for step in steps}
    for step in future.steps:
        ids[step.id] = rests.get(step.action) or new_id(step)
        if step.action not in rests:
            steps.append(Step(ids[step.id], step.action, step.args))
            durations[ids[step.id]] = network.durations[step.id]

    def moved(point: Point) -> Point:
        """A rest that takes no time is the end of its step."""
        ending = ids[point.step] in calls and not network.durations[point.step]
        return Point(ids[point.step], When.END if ending else point.when)

    constraints = []
    for each in network.constraints:
        shift = run.now if each.first == ORIGIN else 0
        low, high = (None if bound is None else bound + shift for bound in (each.min, each.max))
        if not (each.cause is Cause.GIVEN and ids[each.second.step] in calls):  # not a rest's pin
            ends = moved(each.first), moved(each.second)
            constraints.append(Constraint(*ends, low, high, each.cause, each.subject))
    links = [link for link in before.links if link.consumer in run.ends]
    for link in network.links:
        consumer, when = moved(Point(link.consumer, link.when))
        time = None if link.time is None else link.time + run.now
        links.append(TimedLink(moved(link.producer), link.literal, consumer, when, time))
    joined = Network(durations, tuple(constraints), tuple(links))
    orderings = tuple(Ordering(*pair) for pair in joined.precedences())
    return PartialPlan(run.plan.task, tuple(steps), orderings, network=joined)
