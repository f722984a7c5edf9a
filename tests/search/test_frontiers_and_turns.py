from itertools import islice

import pytest

from pop.limits import Budget, LimitReached
from pop.search.frontier import BestFirst, DepthFirst, IterativeDeepening
from pop.search.result import Result, Status
from pop.search.run import finish, take_turns, within

TREE = {"root": ["b", "a"], "a": ["c"], "b": ["d"]}
RANKS = {"root": 1, "a": 1, "b": 2, "c": 4, "d": 3}


def visits(frontier):
    frontier.push((RANKS["root"],), "root")
    while node := frontier.pop():
        yield node
        for child in TREE.get(node, ()):
            frontier.push((RANKS[child],), child)


@pytest.mark.parametrize(
    ("frontier", "expected"),
    [
        (BestFirst, "root a b d c"),
        (DepthFirst, "root a c b d"),
        (IterativeDeepening, "root a  root a b  root a b d  root a c b d"),
    ],
)
def test_order_of_visits(frontier, expected):
    assert list(islice(visits(frontier()), 50)) == expected.split()


def worker(name, turns, status, log):
    for _ in range(turns):
        log.append(name)
        yield 10
    return Result(status, name)


def test_searches_take_turns_by_their_shares():
    log = []
    searches = [(worker("a", 30, Status.SOLVED, log), 3), (worker("b", 30, Status.SOLVED, log), 1)]
    assert finish(take_turns(searches)).engine == "a"
    assert log.count("b") in (10, 11)


def test_a_search_that_gives_up_leaves_the_others_running():
    searches = [(worker("a", 1, Status.GAVE_UP, []), 1), (worker("b", 9, Status.UNSOLVABLE, []), 1)]
    assert finish(take_turns(searches)).status is Status.UNSOLVABLE


def test_a_paused_search_can_be_taken_up_again():
    log = []
    search = worker("a", 5, Status.SOLVED, log)
    assert finish(within(search, 20)) is None
    assert len(log) == 2
    assert finish(search).status is Status.SOLVED
    assert len(log) == 5


def test_the_memory_limit_bounds_growth():
    budget, hoard = Budget(seconds=20, megabytes=5), []

    def grow():
        while True:
            hoard.append(b"x" * 100_000)
            sum(range(20_000))
            budget.check()

    with pytest.raises(LimitReached, match="memory limit of 5 MB"):
        grow()
