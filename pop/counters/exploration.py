"""The exact values of counters, for tasks whose states are few enough to visit them all."""

from collections import deque

from pop.counters.assignments import find_tallies
from pop.counters.ranges import Ranges, admit, initial_ranges
from pop.limits import Budget, LimitReached
from pop.model.formulas import conjuncts
from pop.model.task import Task
from pop.simulator import NotApplicableError, State
from pop.simulator.conditions import World
from pop.simulator.steps import take_step

MAX_WORK = 250_000  # bindings of parameters tried; a step that is taken counts as several


class _Allowance(Budget):
    """A budget within a budget, which counts its checks."""

    def __init__(self, outer: Budget) -> None:
        super().__init__()
        self._outer = outer
        self.work = 0

    def check(self) -> None:
        self._outer.check()
        self.work += 1
        if self.work > MAX_WORK:
            raise LimitReached("too many states")


def explore_ranges(task: Task, budget: Budget) -> Ranges | None:
    """Each function's reachable values, or `None` if there are too many states to tell."""
    allowance = _Allowance(budget)
    try:
        return _explore(task, allowance)
    except LimitReached:
        if allowance.work <= MAX_WORK:
            raise
        return None


def _explore(task: Task, allowance: _Allowance) -> Ranges:
    ranges, tallies = initial_ranges(task), find_tallies(task)
    start = State(task.initial_atoms, task.values)
    effort = 2 + (len(start.atoms) + 5 * len(start.values)) // 20  # states are copied and kept
    seen, waiting = {start}, deque([start])
    while waiting:
        state = waiting.popleft()
        world = World(task, state.atoms, state.values, allowance)
        for action in task.actions:
            for binding in world.bindings(action.parameters, {}, conjuncts(action.precondition)):
                args = [binding[parameter.name] for parameter in action.parameters]
                try:
                    change = take_step(world, (action.name, args))
                except NotApplicableError:
                    continue
                allowance.work += effort
                values = {f: value for f, value in change.values.items() if f.name not in tallies}
                for fluent, value in values.items():
                    admit(ranges[fluent.name], value, fluent.name, action.name)
                after = change._replace(values=values).after(state)
                if after not in seen:
                    seen.add(after)
                    waiting.append(after)
    return ranges
