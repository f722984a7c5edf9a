"""Dropping needless steps: action elimination (Fink and Yang 1992; Nakhost and Müller 2010)."""

from collections.abc import Iterator, Sequence

from pop.flexibility.schemas import Catalogue
from pop.flexibility.timeline import Timeline
from pop.limits import Budget
from pop.model.task import Task
from pop.plans.parts import Step
from pop.simulator import simulate


def shorter_plans(task: Task, steps: Sequence[Step], budget: Budget) -> Iterator[list[Step]]:
    """Ever shorter parts of a valid sequence that still solve the task.

    A step goes, together with the later ones that then cannot be taken, if the goal still holds.
    At the end no step can go in that way, though a shorter part may exist: finding it is NP-hard.
    """
    catalogue, kept = Catalogue(task), list(steps)
    timeline = _timeline(catalogue, kept)
    index = failures = 0
    while failures < len(kept):
        budget.check()
        index %= len(kept)
        gone = _dependants(timeline, index)
        rest = None if gone is None else [step for step in kept if step.id not in gone]
        if rest is not None and not catalogue.complete:
            rest = _what_runs(task, rest, budget)
        if rest is None:
            index, failures = index + 1, failures + 1
        else:
            yield rest
            kept, failures, timeline = rest, 0, _timeline(catalogue, rest)


def _timeline(catalogue: Catalogue, steps: list[Step]) -> Timeline:
    return Timeline(catalogue, [(s.id, catalogue.operator(s.action, s.args)) for s in steps])


def _dependants(timeline: Timeline, index: int) -> set[int] | None:
    """The ids of a step and of those that fail without it; None if the goal fails too."""
    slot, gone = sorted(timeline.entries)[index], []
    while slot != timeline.end:
        gone.append(timeline.entries[slot])
        timeline.replace(gone[-1], None)
        if not timeline.flaws:
            break
        slot = timeline.first_flaw()[0]
    for entry in gone:
        timeline.replace(None, entry)
    return None if slot == timeline.end else {entry.step for entry in gone}


def _what_runs(task: Task, steps: list[Step], budget: Budget) -> list[Step] | None:
    """The steps that can be taken in turn, if they reach the goal."""
    while failure := simulate(task, [(s.action, s.args) for s in steps], budget).failure:
        if failure.step == len(steps):
            return None
        steps = steps[: failure.step] + steps[failure.step + 1 :]
    return steps
