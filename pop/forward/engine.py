"""The forward engine: search over frontier states, then causal links along the winning path."""

from collections.abc import Generator, Sequence

from attrs import evolve

from pop.forward.improvement import Attempt, Move, improvement, moves_for
from pop.forward.optimal import Prover
from pop.forward.portfolio import Maker, head_start, portfolio, searches_for
from pop.forward.space import GAVE_UP, Space
from pop.grounding.mutexes import exclusive_goals, find_mutexes, without_impossible
from pop.grounding.task import GroundTask, Unreachable
from pop.model.features import Feature
from pop.search.abilities import IMPROVING, Abilities
from pop.search.result import Status
from pop.search.run import Run, Search, take_turns, while_gaining, within

ABILITIES = Abilities([Feature.DERIVED], options=("optimal", *IMPROVING))

_BEFORE_MUTEXES = 40  # work for each operator, since easy tasks are done sooner without them
_SMALL = 8000  # work for a relaxed plan at each step, below which a proof is worth a try
_LONGEST_WAIT = 3_000_000  # work
_FREEING = 1500  # work for each step
_UPPER_BOUND = 3_000_000  # work to improve the plan that an optimal search must beat


def search(run: Run) -> Search:
    """Find a good plan, or with `options.optimal` a cheapest, or prove that there is none."""
    return Forward(run).search()


class Forward:
    """The course of a run. Numbers and time have subclasses, which replace its parts."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.space = self.space_for(run.ground)
        self._begun: Search | None = None

    def space_for(self, ground: GroundTask) -> Space:
        return Space(self.run, ground)

    def searches(self) -> Sequence[Maker]:
        """The searches for a plan. The first is tried alone at first."""
        return list(searches_for(self.space).values())

    def portfolio(self) -> Search:
        return portfolio(self.space, self._begun)

    def proofs(self) -> list[tuple[Search, float]]:
        """Searches that end only with a cheapest plan, and their shares of the work."""
        prover = Prover(self.space)
        return [(prover.landmark_cut(), 6), (prover.uniform_cost(), 2)]

    def moves(self) -> list[Move]:
        """The ways to improve a plan."""
        moves = moves_for(self.space)
        if self.run.options.plans > 1:
            moves.insert(0, Move("elsewhere", self._elsewhere, 12, 12))
        return moves

    def search(self) -> Search:
        run = self.run
        if run.options.optimal and run.best.proof is None:
            self.drop_impossible()
            result = yield from take_turns([*self.proofs(), (self._upper_bound(), 1)])
        else:
            result = yield from self.first_plan()
        if result.status is Status.SOLVED:
            yield 0  # whoever wants only a first plan stops here
            yield from self.improve()
        return result

    def first_plan(self) -> Search:
        """Take up the plan that the run has, or else find one."""
        space, given = self.space, self.run.best.leader
        if given and (path := space.take_up(given.calls)) is not None:
            return (yield from space.found(path, "action elimination"))
        alone = self.searches()[0](space, False)
        result = yield from head_start(space, alone)
        if result is None or result.status is Status.GAVE_UP:
            self._begun = None if result else alone
            searches = self.portfolio()
            result = yield from within(searches, _BEFORE_MUTEXES * len(space.ground.operators))
        if result and result.status is Status.SOLVED:
            return result
        # A few impossible operators do less harm than starting again.
        if not self.run.options.optimal and self.drop_impossible(0.1) and result is None:
            self._begun = None
            searches = self.portfolio()
        return result or (yield from searches)

    def drop_impossible(self, least_share: float = 0) -> bool:
        """Go on without the operators that mutexes rule out, if there are enough of them."""
        ground = self.space.ground
        mutexes = find_mutexes(ground, self.run.budget)
        if reason := exclusive_goals(ground, mutexes):
            raise Unreachable(reason)
        possible = without_impossible(ground, mutexes)
        if enough := len(possible.operators) < len(ground.operators) * (1 - least_share):
            self.space = self.space_for(possible)
        return enough

    def improve(self) -> Generator[int, None, None]:
        """Improve the plan in hand while that pays. Equally cheap plans then compete by flex."""
        run, space, best = self.run, self.space, self.run.best
        moves, patience = self.moves(), self.patience()
        job, grace = improvement(space, moves), sum(max(move.head_start, 0) for move in moves)
        by_cost = run.options.objective == "cost"
        if best.proof is None and (by_cost or not best.answers):
            cheaper = take_turns([*self._proving(), (job, 1)])
            if by_cost:
                yield from while_gaining(run, cheaper, patience, grace)
            while best.proof is None and not best.answers:  # the cap on cost comes first
                yield from within(cheaper, 1)
        if not best.answers:
            return
        if not by_cost or (run.options.plans > 1 and best.proof is not None):
            yield from while_gaining(run, job, patience, grace)
        elif best.proof is not None:  # which came before the moves had had their time
            allowance = min(_FREEING * len(space.best or ()), patience // 2)
            yield from within(improvement(space, self.moves(), freer=True), allowance)

    def _proving(self) -> list[tuple[Search, float]]:
        """A search for a proof with its share, if one may come soon or nothing else would end."""
        run, space = self.run, self.space
        is_small = len(space.best or ()) * space.planner_work < _SMALL
        if (is_small or run.options.anytime or not run.best.answers) and (proofs := self.proofs()):
            return [(take_turns(proofs), 0.5 if is_small else 0.2)]
        return []

    def patience(self) -> int:
        """The work without a gain after which improvement ends, while there has been none."""
        space, options = self.space, self.run.options
        assert space.best is not None
        if options.objective != "cost" or options.plans > 1 or options.improve is not None:
            return min(40_000 + 15_000 * len(space.best), 1_000_000)
        # In proportion to what the user has waited for anyway: starting, reading and grounding.
        waited = 150_000 + 25 * len(space.ground.operators)
        restarts = min(4 * len(space.best) * space.planner_work, 2_000_000)  # or none would end
        return min(waited, 10_000 * (len(space.best) + 1), _LONGEST_WAIT) + restarts

    def _elsewhere(self, attempts: int) -> Attempt:
        """Search without one step of each of some kept plans, so as to find a new one."""
        space, kept = self.space, self.run.best.kept
        avoided = kept if attempts % 2 else kept[: space.random.randint(1, len(kept))]
        banned = {space.random.choice(each.calls) for each in avoided if each.calls}
        operators = tuple(o for o in space.ground.operators if (o.name, o.args) not in banned)
        other = self.space_for(evolve(space.ground, operators=operators))
        other.random = space.random
        yield 100 + 5 * len(operators)
        searches = self.searches()
        allowance = 3 * (kept[0].score.steps + 10) * (space.planner_work + 100)
        yield from within(searches[0](other, True), allowance * (attempts & -attempts))
        if other.best is not None:
            yield from within(improvement(other, moves_for(other)), allowance // 2)
            return space.take_up(other.calls(other.best))
        return None

    def _upper_bound(self) -> Search:
        """Supply a good plan, so that A* can stop as soon as its bound meets that plan's cost."""
        result = yield from self.first_plan()
        if result.optimal or result.status is not Status.SOLVED:
            return result
        yield from within(improvement(self.space, self.moves()), _UPPER_BOUND)
        return GAVE_UP
