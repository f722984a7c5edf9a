"""`diagnose`: all the findings on a task, the likeliest cause first."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import chain

from attrs import evolve

from pop.diagnosis import signs
from pop.diagnosis.cures import Clinic, Cure, cured, domain_edits, problem_edits
from pop.diagnosis.edits import Part
from pop.diagnosis.exclusion import why_exclusive
from pop.diagnosis.findings import Diagnosis, Finding, Slip, Spot
from pop.diagnosis.laws import find_laws, miscounts
from pop.diagnosis.positions import locate
from pop.grounding import TooLarge
from pop.limits import Budget, LimitReached
from pop.model import Feature
from pop.model.formulas import Exists, Literal, conjunction
from pop.model.task import Task
from pop.pddl.syntax import Document
from pop.search.result import Status

_SUPPORTED = set(Feature) - {Feature.DURATIVE, Feature.TIMED_LITERALS}
_WORK, _QUICK_WORK = 3_000_000, 80_000  # see `Search`
_MOST_SHOWN = 3  # of equally likely cures


def diagnose(
    task: Task, sources: Mapping[str, str] | None = None, budget: Budget | None = None
) -> Diagnosis:
    """Find the likely slips in a model. With the `sources`, PDDL texts by name, point at each."""
    task.check_supported("diagnose", _SUPPORTED)
    budget = budget or Budget()
    result, _ = Clinic(budget, _WORK).attempt(task, _WORK)
    findings, why = _signs(task, budget), [result.reason] * (result.status is not Status.SOLVED)
    if result.status is Status.UNSOLVABLE:
        if details := why_exclusive(task, budget):
            why += [*details[:-1], details[-1].rstrip(";.") + "."]
        causes = [each for each in findings if each.kind is Slip.NO_VALUE]
        causes = (
            causes
            or _curing_sign(task, findings, budget)
            or [_offer(task, c) for c in _cures(task, budget)]
        )
        if causes and causes[0].fixes:  # what the likeliest cure also mends is only a symptom
            left = _signs(cured(task, causes[0].fixes[0]), budget)
            findings = [*causes, *(each for each in findings if each in left)]
    documents = [Document(name, text, budget) for name, text in (sources or {}).items()]
    located = (evolve(each, position=locate(each.spot, documents)) for each in findings)
    return Diagnosis(result.status, tuple(located), tuple(why))


def quick_advice(task: Task, budget: Budget) -> str:
    """For a task without a plan, a change that gives one and is clearly what was meant, or ""."""
    if task.features <= _SUPPORTED:
        with suppress(LimitReached, TooLarge):
            edits = chain(problem_edits(task), domain_edits(task))
            if cures := Clinic(budget, _QUICK_WORK).cures(task, edits, least=1)[1]:
                return _advice(cures)
    return ""


def _signs(task: Task, budget: Budget) -> list[Finding]:
    laws = find_laws(task)
    found = chain(
        signs.forgotten_deletes(task, laws, budget),
        signs.forgotten_preconditions(task, laws),
        signs.reversed_moves(task),
        signs.swapped_arguments(task, laws, budget),
        signs.miscounted(task, laws),
        signs.never_running(task, budget),
        signs.idle_names(task),
    )
    clinic = Clinic(budget, _WORK)
    real = (each for each in dict.fromkeys(found) if _can_happen(task, each, clinic))
    return sorted(real, key=lambda each: list(Slip).index(each.kind))


def _can_happen(task: Task, finding: Finding, clinic: Clinic) -> bool:
    """A precondition is not forgotten if the others imply it, so find a state that lacks it."""
    if finding.kind is not Slip.FORGOTTEN_PRECONDITION:
        return True
    action, wanted = task.action(finding.spot.action), finding.fixes[0][0].new
    assert wanted is not None
    goal = Exists(action.parameters, conjunction([action.precondition, wanted.negated()]))
    return (
        clinic.allowance > 0 and clinic.attempt(task.replace(goal=goal))[0].status is Status.SOLVED
    )


def _curing_sign(task: Task, findings: list[Finding], budget: Budget) -> list[Finding]:
    """A sign in an action whose mending gives a plan."""
    for finding in findings:
        if finding.spot.action and Clinic(budget, _WORK).working(task, finding.fixes):
            return [evolve(finding, message=f"{finding.message}, and there is a plan")]
    return []


def _cures(task: Task, budget: Budget) -> list[list[Cure]]:
    """The best cures in the problem and, where they are likelier still, first the domain's."""
    rank, problem = Clinic(budget, _WORK).cures(task, problem_edits(task), least=-2)
    if not problem or any(miscounts(cured(task, problem[0]), find_laws(task))):
        clinic = Clinic(budget, _WORK)
        problem = clinic.several(task) or problem or clinic.sacrifices(task)
    other, domain = Clinic(budget, _WORK).cures(task, domain_edits(task), least=max(0, -rank[0]))
    return list(filter(None, [domain if other < rank else [], problem]))


def _offer(task: Task, cures: list[Cure]) -> Finding:
    edit, message = cures[0][0], _advice(cures)
    if edit.part is Part.INIT:
        before, after = (
            list(signs.miscounted(each, find_laws(task))) for each in (task, cured(task, cures[0]))
        )
        message = "; ".join([*[f.message for f in before if f not in after][:1], message])
    words = (edit.old.atom.predicate, *edit.old.atom.args) if isinstance(edit.old, Literal) else ()
    return Finding(
        Slip.NO_PLAN, message, Spot(edit.part, edit.action, words), tuple(cures[:_MOST_SHOWN])
    )


def _advice(cures: list[Cure]) -> str:
    ways = [" and ".join(map(str, cure)) for cure in cures[:_MOST_SHOWN]]
    return f"there is a plan if you {', or '.join(ways)}"
