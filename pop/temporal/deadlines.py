"""Deadlines that cannot be met even if nothing were ever undone, and how a step misses one."""

from heapq import heappop, heappush
from math import inf

from pop.grounding.task import Unreachable
from pop.heuristics.relaxation import NO_OPERATOR, Relaxation
from pop.limits import Budget
from pop.model.durative import time_text
from pop.model.formulas import call_text
from pop.temporal.clock import Clock
from pop.temporal.compilation import Part
from pop.temporal.ticks import Time
from pop.temporal.timing import Timetable
from pop.temporal.windows import fit


def check_deadlines(table: Timetable, budget: Budget) -> None:
    """Raise `Unreachable` if h_max over time does not reach the goal.

    That is a proof where all actions are split.
    """
    relaxation = Relaxation(table.ground, budget)
    reached, missed = _earliest(table, relaxation)
    givers: dict[int, list[int]] = {}
    for rule, nodes in enumerate(relaxation.add):
        for node in nodes:
            givers.setdefault(node, []).append(rule)
    wanted = [node for node in relaxation.goal if node not in reached]
    for node in wanted:  # which grows
        for rule in givers.pop(node, ()):
            if rule in missed:
                why = _lateness(table, relaxation.owner[rule], missed[rule], "at the earliest")
                raise Unreachable(f"the goal cannot be reached in time: {why}")
            wanted += [each for each in relaxation.pre[rule] if each not in reached]
    if wanted:  # grounding has left out the starts that have no end
        raise Unreachable("the goal needs the start of a step that could never end")


def _earliest(table: Timetable, relaxation: Relaxation) -> tuple[set[int], dict[int, Time]]:
    """The nodes that can be reached, and when each rule that finds no window would be ready."""
    ground, missed, reached = table.ground, dict[int, Time](), set[int]()
    running = {n for n, x in ground.literals.items() if x[0].predicate in table.compilation.running}
    always = relaxation.size
    users: list[list[int]] = [[] for _ in range(always + 1)]
    for rule, pre in enumerate(relaxation.pre):
        for node in pre or (always,):
            users[node].append(rule)
    waiting = [len(pre) or 1 for pre in relaxation.pre]
    initial = (fact for fact in range(len(ground.facts)) if ground.init >> fact & 1)
    queue: list[tuple[Time, int]] = [(0, node) for node in (*initial, always)]
    while queue:
        now, node = heappop(queue)
        if node in reached:
            continue
        reached.add(node)
        for rule in users[node]:
            relaxation.budget.check()
            waiting[rule] -= 1
            if waiting[rule]:
                continue
            time, length = now, 0
            if (number := relaxation.owner[rule]) != NO_OPERATOR:
                length = table.least_length(number)
                windows = table.windows(number, length)
                time = now if windows is None else fit(windows, now)
            if time == inf:
                missed[rule] = now
                continue
            for head in relaxation.add[rule]:
                heappush(queue, (time + length * (head in running), head))
    return reached, missed


def first_miss(clock: Clock) -> str:
    """Which step of a late schedule is the first to miss its windows."""
    steps = zip(clock.times, clock.timings, strict=True)
    time, number = min(
        (time, each.number)
        for time, each in steps
        if each.windows is not None and fit(each.windows, time) == inf
    )
    return _lateness(clock.table, number, time, "in the nearest plan found")


def _lateness(table: Timetable, number: int, time: Time, when: str) -> str:
    """Why an operator that is ready only at this time cannot happen."""
    operator, ready = table.ground.operators[number], time_text(table.ticks.time(time))
    role = table.compilation.roles.get(operator.name)
    if role is None:
        timed = table.compilation.timed[operator.name][0]
        return f"what must come before the timed literal {timed} takes until {ready} {when}"
    step = call_text(role.schema.name, operator.args)
    verb = "end" if role.part is Part.END else "start"
    needs = table.timed_needs(number, table.least_length(number))
    for literal, spans in needs:
        if not spans:
            return f"{step} needs {literal}, which never holds for long enough"
        if spans[-1][1] < time:
            deadline = f"so it must {verb} by {time_text(table.ticks.time(spans[-1][1]))}"
            return f"{step} needs {literal}, {deadline}, but {when} it {verb}s at {ready}"
    literals = " and ".join(dict.fromkeys(str(literal) for literal, _ in needs))
    return f"{step} needs {literals}, and from {ready} on no time suits them all"
