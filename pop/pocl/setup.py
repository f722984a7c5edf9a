"""From a run to the ground space that it searches."""

from pop.grounding import Unreachable
from pop.grounding.mutexes import exclusive_goals, find_mutexes
from pop.pocl.estimates import Estimates, Rules
from pop.pocl.ground import GroundSpace
from pop.pocl.tables import profiles
from pop.search.run import Run


def ground_space(run: Run) -> GroundSpace:
    """Ground the task and make its tables. Raises `Unreachable` if they disprove the goal."""
    ground, options = run.ground, run.options
    mutexes = find_mutexes(ground, run.budget) if options.inference.mutexes else ()
    if mutexes and (reason := exclusive_goals(ground, mutexes)):
        raise Unreachable(reason)
    estimates = Estimates(Rules(ground, run.budget), ground.init)
    operators = profiles(ground, mutexes, options.systematic)
    return GroundSpace(ground, operators, estimates, options.inference)
