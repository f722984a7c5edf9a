"""The default engine: flaw repair for small tasks, forward refinement for large ones."""

from collections import Counter
from heapq import heappop, heappush

from pop.grounding import GroundTask, TooLarge
from pop.grounding.size import ADVICE
from pop.grounding.task import NUMERIC
from pop.grounding.transitions import Cost, Transitions
from pop.model.features import Feature
from pop.search.abilities import IMPROVING, Abilities
from pop.search.result import Result
from pop.search.run import Run, Search

ABILITIES = Abilities((*NUMERIC, Feature.DERIVED), options=("optimal", *IMPROVING))

_MOST_OPERATORS, _MOST_GOALS = 500, 16  # for flaw repair to have the first try
_MOST_STATES = 200  # to show that looking for a looser plan is in vain


def search(run: Run) -> Search:
    """Solve the task by whichever engine suits its size. Each is loaded only if it is used."""
    try:
        ground = run.ground
    except TooLarge as error:
        from pop.pocl.portfolio import lifted

        if not lifted.ABILITIES.cover(run.task, run.options):
            raise TooLarge(str(error).removesuffix(ADVICE)) from None
        ground = None  # leaving the handler frees what grounding had made
        run.note("the task is too large to ground, so its steps keep their variables")
    if ground is None:
        return (yield from lifted.search(run))

    if _is_small(ground) and run.best.leader is None and not run.options.first:
        from pop import pocl

        is_able = pocl.ABILITIES.features >= run.task.features
        if is_able and (result := (yield from pocl.opening_search(run))):
            run.best.offer_result(result)
            if result.plan is None or (run.options.plans == 1 and _cannot_gain(run, result)):
                return result
            yield 0
        else:
            run.note("the forward engine takes over from flaw repair")

    if ground.numbers:
        from pop.forward import numeric

        return (yield from numeric.search(run))

    from pop.forward.alliance import Alliance

    return (yield from Alliance(run).search())


def _cannot_gain(run: Run, result: Result) -> bool:
    """Whether it is clear that no plan is better: none is cheaper, or as cheap and looser."""
    assert result.plan
    if not result.plan.order.ordered_pairs:
        return True
    by_cost = run.options.objective == "cost" and result.optimal and not run.ground.numbers
    return by_cost and not result.plan.flex and _has_one_cheapest_sequence(run)


def _has_one_cheapest_sequence(run: Run) -> bool:
    """By Dijkstra's algorithm, counting the ways to each state. False if it is not soon known."""
    ground = run.ground
    if not all(operator.cost > 0 for operator in ground.operators):
        return False
    moves, least, found = Transitions(ground, run.budget), None, 0
    ways: Counter[tuple[Cost, int]] = Counter({(0, ground.init): 1})
    queue, closed = [*ways], set[int]()
    while queue and len(closed) < _MOST_STATES:
        cost, state = here = heappop(queue)
        if least is not None and cost > least:
            return found == 1
        if state in closed:
            continue
        closed.add(state)
        if moves.is_goal(state):
            least, found = cost, found + ways[here]
        for number in moves.applicable(state):
            there = cost + ground.operators[number].cost, moves.apply(state, number)
            if there not in ways:
                heappush(queue, there)
            ways[there] += ways[here]
    return not queue and found == 1


def _is_small(ground: GroundTask) -> bool:
    unmet = sum(not ground.init >> goal & 1 for goal in ground.goal.facts)
    return len(ground.operators) <= _MOST_OPERATORS and unmet <= _MOST_GOALS
