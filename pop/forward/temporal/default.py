"""The default engine for tasks with time: forward search, and flaw repair for what that misses."""

from pop.forward.space import GAVE_UP
from pop.forward.temporal import engine
from pop.forward.temporal.exhaustion import exhaust
from pop.pocl.temporal.complete import SnapSearch
from pop.pocl.temporal.engine import SMALL_TASK, delayed, lead
from pop.search.result import Status
from pop.search.run import Run, Search, take_turns, while_gaining, within
from pop.temporal.compilation import Compilation, envelopes

ABILITIES = engine.ABILITIES

_PROOF = 60_000  # work


def search(run: Run) -> Search:
    """Flaw repair joins in sooner on a small task, where it may also prove a plan optimal."""
    snaps = SnapSearch(run)
    forward = engine.timed_forward(run, Compilation(run.task, envelopes(run.task)))
    size = len(forward.space.ground.operators) if forward else 0
    is_small, wait = size <= SMALL_TASK, lead(size)
    searches = [(delayed(snaps.complete(), wait), 1.0)]
    searches.append((delayed(engine.split_search(run), wait), 0.5))
    searches.append((delayed(snaps.judged(_exhaustion(run, snaps)), 2 * wait), 0.5))
    if run.task.timed_literals:  # making the table checks the deadlines
        searches.append((delayed(snaps.judged(_tabled(snaps)), 1000 + 100 * size), 1))
    if forward:
        searches.insert(0, (forward.first_plan(), 3))

    def first_plan() -> Search:
        result = yield from take_turns(searches)
        return result if result.status is Status.SOLVED else snaps.failure or result

    result = yield from forward.explained(first_plan()) if forward else first_plan()
    if result.status is not Status.SOLVED:
        return result
    yield 0
    if forward and forward.space.in_time:
        job = forward.improve()
        if is_small:
            yield from within(job, _PROOF // 2)
            yield from while_gaining(run, within(snaps.better(), 10 * _PROOF), _PROOF)
        if run.best.proof is None or run.options.plans > 1:
            yield from job
    elif is_small:
        yield from while_gaining(run, snaps.better(), _PROOF)
    return result


def _tabled(snaps: SnapSearch) -> Search:
    yield 100 * len(snaps.table.ground.operators)
    return GAVE_UP


def _exhaustion(run: Run, snaps: SnapSearch) -> Search:
    return (yield from exhaust(run, snaps.table))
