"""From a run to the ground space that it searches."""

from collections.abc import Callable, Sequence

from pop.grounding import Unreachable
from pop.grounding.mutexes import exclusive_goals, find_mutexes
from pop.heuristics.relaxation import Relaxation
from pop.pocl.ground.estimates import Estimates, Rules
from pop.pocl.ground.extension import Extension
from pop.pocl.ground.profiles import profiles
from pop.pocl.ground.space import GroundSpace
from pop.search.options import Inference
from pop.search.run import Run


def ground_space(
    run: Run,
    inference: Inference | None = None,
    extensions: Sequence[Extension] = (),
    kind: Callable[..., GroundSpace] = GroundSpace,
) -> GroundSpace:
    """Ground the task and make its tables. Raises `Unreachable` if they disprove the goal."""
    ground, options = run.ground, run.options
    inference = inference or options.inference
    mutexes = find_mutexes(ground, run.budget) if inference.mutexes else ()
    if mutexes and (reason := exclusive_goals(ground, mutexes)):
        raise Unreachable(reason)
    relaxation = Relaxation(ground, run.budget)
    estimates = Estimates(Rules(relaxation, mutexes), ground.init)
    resources = None
    if ground.numbers:
        from pop.pocl.ground.resources import Resources

        resources = Resources(relaxation)
    if ground.axioms:
        from pop.pocl.ground.derived import DerivedConditions

        extensions = (*extensions, DerivedConditions(ground, estimates))
    operators = profiles(ground, mutexes, options.systematic)
    return kind(ground, operators, estimates, inference, mutexes, resources, extensions)
