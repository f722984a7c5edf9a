"""The table of engines, and the choice of a search by what each says that it can do."""

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import NamedTuple

from pop.errors import PopError, did_you_mean
from pop.model.features import TEMPORAL, Feature
from pop.model.task import Task
from pop.search.abilities import COMMON_OPTIONS, Abilities
from pop.search.options import Options
from pop.search.run import Run, Search


class Engine(NamedTuple):
    """A way to plan. The first of its `modules` that can do what is asked does it.

    Each has a function `search` and its `ABILITIES`, and is loaded only when it is considered.
    """

    summary: str
    modules: tuple[str, ...]

    @property
    def options(self) -> tuple[str, ...]:
        """Those that it heeds. The rest are refused, never ignored."""
        return tuple(sorted(COMMON_OPTIONS.union(*(each.options for each, _ in self.searches()))))

    def searches(self) -> Iterator[tuple[Abilities, Callable[[Run], Search]]]:
        for name in self.modules:
            module = import_module(name)
            yield module.ABILITIES, module.search


_FLAW_REPAIRS = ("pop.pocl", "pop.pocl.portfolio.lifted", "pop.pocl.temporal")

ENGINES: Mapping[str, Engine] = {
    # Whoever says how to repair flaws wants them repaired.
    "auto": Engine(
        "flaw repair for small tasks, forward for large",
        ("pop.auto", "pop.forward.temporal.default", *_FLAW_REPAIRS),
    ),
    "pocl": Engine("flaw repair in plan space", _FLAW_REPAIRS),
    "forward": Engine(
        "forward refinement from a frontier state",
        ("pop.forward", "pop.forward.numeric", "pop.forward.temporal"),
    ),
    "progression": Engine("forward over states", ("pop.baselines.progression",)),
    "regression": Engine("backward over goal sets", ("pop.baselines.regression",)),
    "goal-stack": Engine("the STRIPS algorithm", ("pop.baselines.goal_stack",)),
    "situation-calculus": Engine("planning by resolution", ("pop.baselines.situation_calculus",)),
}


def choose(engine: str, task: Task, options: Options) -> Callable[[Run], Search]:
    """The engine's search for this task, or an error that names what it would have to ignore."""
    if engine not in ENGINES:
        advice = did_you_mean(engine, ENGINES) or f"; choose from {', '.join(ENGINES)}"
        raise PopError(f"unknown engine '{engine}'{advice}")
    wanted = [name for name in options.chosen if name not in COMMON_OPTIONS]
    if options.optimal and options.search and engine in ("auto", "pocl"):
        raise PopError("the option 'search' would void the promise of an optimal plan")
    if options.max_cost is not None and task.metric.maximize:
        raise PopError("the option 'max_cost' is not for a task whose metric is to be maximised")
    if options.blocks:
        task.check_supported("the option 'blocks'", frozenset(Feature) - TEMPORAL)
    together = " and ".join(f"'{name}'" for name in wanted)
    heeding = []
    for abilities, search in ENGINES[engine].searches():
        if abilities.cover(task, options):
            return search
        if abilities.heed(options):
            heeding.append(abilities.features)
    if heeding:
        nearest = min(heeding, key=lambda f: len(task.features - f))
        task.check_supported(f"engine {engine}{f' with {together}' if wanted else ''}", nearest)
    for name in wanted:
        if name not in ENGINES[engine].options:
            able = ", ".join(key for key, each in ENGINES.items() if name in each.options)
            advice = f"; it is for {able}" if able else ""
            raise PopError(f"the option '{name}' is not for engine {engine}{advice}")
    raise PopError(f"engine {engine} cannot take the options {together} together")


def opening_engine(engine: str) -> str:
    """The engine to name for an end that no search of its own reached. `auto` begins with pocl."""
    return "pocl" if engine == "auto" else engine
