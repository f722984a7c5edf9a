"""`check`: every fault of a plan, in a textbook's words."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from attrs import evolve

from pop.errors import UnsupportedError
from pop.flexibility import validate, verify
from pop.limits import Budget, LimitReached
from pop.model.durative import TimedCall
from pop.model.formulas import Comparison, Formula, Literal, conjuncts
from pop.model.task import Task
from pop.plans.audit import Defect, defects
from pop.plans.changes import is_needed
from pop.plans.network import ORIGIN, Constraint, Network, Point
from pop.plans.parts import FINISH, START, Link, OpenCondition, Ordering, Step, Threat
from pop.plans.plan import PartialPlan
from pop.plans.wording import describe
from pop.simulator import NotApplicableError, simulate
from pop.simulator.steps import bind
from pop.teaching.cycles import without_cycles
from pop.teaching.failing import Rehearsal
from pop.teaching.faults import Fault, FaultKind, Marking, Part
from pop.teaching.needless import needless_orderings, needless_steps, second_links

MOST_STEPS = 500


def check(plan: PartialPlan, budget: Budget | None = None) -> Marking:
    """Mark a plan. One that states no links at all is marked by the orders that it allows.

    A timed plan is marked by its schedules, and only its first fault is found.
    """
    budget = budget or Budget()
    if plan.network is not None or plan.task.is_temporal:
        verdict = validate(plan.task, plan, budget)
        return Marking(plan, () if verdict else (Fault(FaultKind.UNMET, verdict.reason, ()),))
    marking = _marked(plan, budget)
    if any(fault.kind in (FaultKind.CYCLE, FaultKind.MISFIT) for fault in marking.faults):
        return marking
    loose = needless_orderings(plan, verify(plan, budget).valid, budget)
    return _marking(plan, [*marking.faults, *loose])


def _marking(plan: PartialPlan, faults: list[Fault]) -> Marking:
    return Marking(plan, tuple(sorted(faults, key=lambda each: list(FaultKind).index(each.kind))))


def _marked(plan: PartialPlan, budget: Budget) -> Marking:
    """With all faults but needless orderings."""
    if len(plan.steps) > MOST_STEPS:
        raise UnsupportedError(f"check marks at most {MOST_STEPS} steps; validate takes any number")
    if plan.has_variables:
        raise UnsupportedError("check marks plans whose steps have objects, not variables")
    if misfits := list(_misfits(plan)):  # what such a step needs and gives is nonsense
        return _marking(plan, misfits)
    sound, closing = without_cycles(plan)
    faults = [] if sound is plan else list(_cycles(plan, closing))
    rehearsal = Rehearsal(sound, budget)
    verdict = verify(sound, budget)
    works = verdict.valid and not faults
    if plan.links or plan.open_conditions:
        found = [_fault(rehearsal, defect) for defect in defects(sound, budget)]
        idle = {each.parts[0] for each in found if each.kind is FaultKind.NEEDLESS_LINK}
        found = [
            f for f in found if not any(isinstance(p, Threat) and p.link in idle for p in f.parts)
        ]
        faults += (f for f in found if sound is plan or not _is_made_by_cutting(f.parts[0], plan))
        faults += _shortfalls(rehearsal) if not verdict.valid else ()
    if not verdict.valid and not any(not fault.needless for fault in faults):
        if not verdict.exact:
            raise LimitReached(verdict.reason)
        order = tuple(map(sound.name, verdict.order))
        faults += list(_unmet(rehearsal)) or [Fault(FaultKind.UNMET, verdict.reason, (), order)]
    unmet = [part.condition for f in faults for part in f.parts if isinstance(part, OpenCondition)]
    unmet += [f.parts[0].literal for f in faults if f.parts and isinstance(f.parts[0], Link)]
    faults += second_links(plan)
    if sound is plan:
        faults += needless_steps(plan, works, unmet, budget)
    else:  # with a cycle there is no order to fail in
        faults = [evolve(fault, order=()) for fault in faults]
    return _marking(plan, faults)


def check_sequence(task: Task, calls: Sequence[TimedCall], budget: Budget | None = None) -> Marking:
    """Mark steps in one order, as a plan file has them. That order is not held against them."""
    calls = sorted(calls, key=lambda call: call.start)
    steps = tuple(Step(number, *call.call) for number, call in enumerate(calls, 2))
    if task.is_temporal:
        times = {step.id: call for step, call in zip(steps, calls, strict=True)}
        starts = (Constraint(ORIGIN, Point(s), call.start, call.start) for s, call in times.items())
        lengths = {step: call.duration for step, call in times.items()}
        marking = Marking(PartialPlan(task, steps, network=Network(lengths, tuple(starts))), ())
    else:
        chain = tuple(Ordering(first.id, second.id) for first, second in pairwise(steps))
        marking = _marked(PartialPlan(task, steps, chain), budget or Budget())
    if marking.right and (failure := simulate(task, calls, budget).failure):  # a matter of time
        fault = Fault(FaultKind.UNMET, failure.message.rstrip("."), steps[failure.step :][:1])
        return evolve(marking, faults=(fault, *marking.faults))
    return marking


def _misfits(plan: PartialPlan) -> Iterator[Fault]:
    for step in plan.steps:
        try:
            bind(plan.task, (step.action, step.args))
        except NotApplicableError as error:
            yield Fault(FaultKind.MISFIT, f"{plan.name(step)} is no action: {error}", (step,))


def _cycles(plan: PartialPlan, closing: Mapping[tuple[int, int], list[int]]) -> Iterator[Fault]:
    stated: dict[tuple[int, int], Part] = {(o.before, o.after): o for o in plan.orderings}
    stated |= {(link.producer, link.consumer): link for link in plan.links}
    for way in closing.values():
        text = f"{' before '.join(map(plan.name, way))}, so no order is possible"
        yield Fault(FaultKind.CYCLE, text, tuple(stated[p] for p in pairwise(way) if p in stated))
    if not closing:  # it runs through a block
        yield Fault(FaultKind.CYCLE, verify(plan).reason.rpartition("cycle: ")[2], ())


def _is_made_by_cutting(part: Part, whole: PartialPlan) -> bool:
    """Whether the links and orderings of `whole`, with its cycles, leave no room for a flaw."""
    if isinstance(part, OpenCondition):
        return any((k.literal, k.consumer) == (part.condition, part.step) for k in whole.links)
    if not isinstance(part, Threat):
        return False
    import networkx as nx

    graph = nx.DiGraph([(o.before, o.after) for o in whole.orderings])
    graph.add_edges_from((k.producer, k.consumer) for k in whole.links)
    graph.add_node(part.step)
    ways = (part.step, part.link.producer), (part.link.consumer, part.step)
    return any(nx.has_path(graph, *way) for way in ways)


def _fault(rehearsal: Rehearsal, defect: Defect) -> Fault:
    plan, part = rehearsal.plan, defect.part
    if isinstance(part, Threat):
        order = rehearsal.failing_order(part.link.literal, part.link.consumer, part.step)
        return Fault(FaultKind.THREAT, f"{defect.text}; {_ways_out(plan, part)}", (part,), order)
    if isinstance(part, OpenCondition):
        text = f"{describe(plan, part)}, and no causal link gives it"
        text += "; none can, as it is never true" * _is_never_true(plan.task, part.condition)
        order = rehearsal.failing_order(part.condition, part.step)
        return Fault(FaultKind.MISSING_LINK, text, (part,), order)
    assert isinstance(part, Link)
    if defect.kind == "idle link":
        return Fault(FaultKind.NEEDLESS_LINK, defect.text, (part,))
    is_read = is_needed(plan.support.changes, part)
    order = rehearsal.failing_order(part.literal, part.consumer) if is_read else ()
    return Fault(FaultKind.FALSE_LINK, _why_false(plan, part), (part,), order)


def _is_never_true(task: Task, condition: Formula) -> bool:
    if not isinstance(condition, Literal) or condition.atom.predicate not in task.static_predicates:
        return False
    return (condition.atom in task.initial_atoms) != condition.positive


def _ways_out(plan: PartialPlan, threat: Threat) -> str:
    producer, consumer = threat.link.producer, threat.link.consumer
    ways = {
        f"before {plan.name(producer)} (demotion)": not plan.precedes(producer, threat.step),
        f"after {plan.name(consumer)} (promotion)": not plan.precedes(threat.step, consumer),
    }
    if possible := " or ".join(way for way, is_open in ways.items() if is_open):
        return f"order it {possible}"
    return "it must come between them, so the link needs another producer"


def _why_false(plan: PartialPlan, link: Link) -> str:
    claim = (
        f"{plan.name(link.producer)} is said to give {link.literal} to {plan.name(link.consumer)}"
    )
    if link.producer == START:
        return f"{claim}, but that does not hold in the initial state"
    step = plan.step(link.producer)
    effects = plan.task.instantiate(step.action, step.args).effects
    for effect in (each for each in effects if each.change == link.literal):
        return f"{claim}, but does so only when {effect.condition}, which no link ensures"
    return f"{claim}, but has no such effect"


def _shortfalls(rehearsal: Rehearsal) -> Iterator[Fault]:
    plan = rehearsal.plan
    for each in plan.shortfalls:
        order = rehearsal.failing_order(each.condition, each.step)
        yield Fault(FaultKind.SHORTFALL, describe(plan, each), (each,), order)


def _unmet(rehearsal: Rehearsal) -> Iterator[Fault]:
    """Each precondition and goal that some order leaves false."""
    plan, task = rehearsal.plan, rehearsal.plan.task
    needs = [(s.id, task.instantiate(s.action, s.args).precondition) for s in plan.linearize()]
    short = {each.step for each in plan.shortfalls}
    for step, needed in (*needs, (FINISH, task.goal)):
        for condition in conjuncts(needed):
            if isinstance(condition, Comparison) and step not in short:
                continue
            if order := rehearsal.failing_order(condition, step):
                part = OpenCondition(condition, step)
                yield Fault(
                    FaultKind.UNMET,
                    f"{describe(plan, part)}, which {'may be' if plan.flex else 'is'} false",
                    (part,),
                    order,
                )
