"""Finding a first plan, by searches that fail in different places and so take turns."""

from collections.abc import Callable, Generator
from itertools import count

from pop.forward.agenda import Agenda
from pop.forward.greedy import Greedy
from pop.forward.optimal import Prover
from pop.forward.space import Space
from pop.forward.width import Width
from pop.search.result import Result, Status
from pop.search.run import Search, take_turns, within

# Each makes a search that breaks ties at random if asked to.
SEARCHES: tuple[Callable[[Space, bool], Search], ...] = (
    lambda space, mix: Greedy(space, lookahead=True, landmarks=False, shuffled=mix).search(),
    lambda space, mix: Width(space, eager=True, shuffled=mix).search(),
    lambda space, mix: Greedy(space, lookahead=False, landmarks=True, shuffled=mix).search(),
    lambda space, mix: Width(space, eager=False, shuffled=mix).search(),
)

_MOST_FACTS = 10_000
_HEAD_START = 100  # relaxed plans for lookahead alone, which is enough for most tasks
_OPENING = 400_000  # work before restarts and exhaustive search join in
_RESTART = 150  # relaxed plans in the shortest restart


def searches_for(space: Space) -> tuple[Callable[[Space, bool], Search], ...]:
    """Those of `SEARCHES` that suit the task. Width search keeps a state for each pair of facts."""
    return SEARCHES if len(space.ground.facts) <= _MOST_FACTS else SEARCHES[::2]


def first_plan(space: Space, prover: Prover) -> Search:
    """Ends when some search has offered a plan to `space`, or has shown that there is none."""
    searches = [make(space, False) for make in searches_for(space)]
    if result := (yield from within(searches[0], _HEAD_START * space.planner_work)):
        return result
    agenda = Agenda(space)
    shares = [(search, 1 + index % 2) for index, search in enumerate(searches)]
    steady = take_turns([*shares, (agenda.search(), 5 if agenda.is_ordered else 1)])
    if result := (yield from within(steady, _OPENING)):
        return result
    if space.layers is None:  # evaluations are too dear to repeat
        return (yield from steady)
    restarts = _restarts(space, _RESTART * (space.planner_work + 50))
    return (yield from take_turns([(steady, 6), (restarts, 4), (prover.uniform_cost(), 0.5)]))


def _restarts(space: Space, unit: int) -> Generator[int, None, Result]:
    """Short runs with other ties, since one early mistake can hold a greedy search for ever."""
    for attempt in count(1):
        for make in searches_for(space):
            # The lowest bit runs 1, 2, 1, 4, 1, 2, 1, 8: every length gets the same total work.
            result = yield from within(make(space, True), unit * (attempt & -attempt))
            if result and result.status is not Status.GAVE_UP:
                return result
    raise AssertionError
