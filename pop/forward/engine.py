"""The forward engine: search over frontier states, then causal links along the winning path."""

from attrs import evolve

from pop.flexibility import eog
from pop.forward.elimination import eliminate
from pop.forward.greedy import Greedy
from pop.forward.space import Space
from pop.forward.width import width_search
from pop.search.result import Status
from pop.search.run import Run, Search, take_turns


def search(run: Run) -> Search:
    """Find a plan by several searches that take turns, or prove that there is none."""
    space = Space(run)
    result = yield from take_turns(
        [
            (Greedy(space, lookahead=True, landmarks=False).search(), 1),
            (Greedy(space, lookahead=False, landmarks=True).search(), 1),
            (width_search(space), 1),
        ]
    )
    if result.status is not Status.SOLVED:
        return result
    path = yield from eliminate(space.moves, space.best)
    calls = [space.ground.operators[number][:2] for number in path]
    return evolve(result, plan=eog(run.task, calls, run.budget))
