"""What a schedule that a search has found is worth, and the plan that it becomes."""

from collections.abc import Sequence
from functools import partial

from pop.flexibility.timed import deorder_timed
from pop.model.features import Feature
from pop.model.formulas import Number
from pop.model.metric import LinearMetric
from pop.model.task import Task
from pop.search.best import Candidate, Score
from pop.simulator import simulate
from pop.temporal.timing import Timetable, Timing


def plain_metric(task: Task) -> LinearMetric | None:
    """The metric, if it only grows with the makespan and with costs that are known beforehand."""
    is_plain = task.features.isdisjoint({Feature.METRIC, Feature.STATE_COSTS})
    return task.linear_metric if is_plain else None


def timed_score(table: Timetable, timings: Sequence[Timing], times: Sequence[float]) -> Score:
    """The measures of operators at these times. Order is not among those that searches heed."""
    task, steps = table.source, list(zip(timings, times, strict=True))
    last = max([0, *(time + timing.length for timing, time in steps)])
    makespan = table.ticks.time(last)
    value: Number
    if form := plain_metric(task):
        costs = sum(table.costs[timing.number] for timing in timings) if form.per_cost else 0
        value = form.constant + form.per_cost * costs + form.per_time * makespan
    else:
        value = simulate(task, table.calls(steps)).cost * (-1 if task.metric.maximize else 1)
    return Score(value, sum(each.number not in table.start_of for each in timings), 0, makespan)


def timed_candidate(
    table: Timetable, timings: Sequence[Timing], times: Sequence[float], engine: str, strategy: str
) -> Candidate:
    calls = table.calls(zip(timings, times, strict=True))
    make = partial(deorder_timed, table.source, calls)
    score = timed_score(table, timings, times)
    return Candidate(score, [each.call for each in calls], make, engine, strategy)
