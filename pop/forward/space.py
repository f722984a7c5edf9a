"""What the forward searches of one run share: tables made on first use, and the plan in hand."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from math import inf
from random import Random
from typing import NamedTuple, Protocol, TypeAlias

from pop.bitset import mask_of
from pop.flexibility.footprints import ordered_pairs
from pop.flexibility.generalization import eog
from pop.forward.lookahead import Lookahead, Steps, step_table
from pop.forward.mergers import Mergers
from pop.grounding.task import GroundTask
from pop.grounding.transitions import Cost, Path, Transitions
from pop.heuristics.costs import CostExploration
from pop.heuristics.denials import Denials
from pop.heuristics.landmark_cut import Cuts
from pop.heuristics.landmarks import LandmarkCount
from pop.heuristics.layers import Layers, fits
from pop.heuristics.relaxation import NO_OPERATOR, Relaxation, RelaxedPlan
from pop.search.best import Call, Candidate, Score
from pop.search.paths import Paths, makespan
from pop.search.result import Result, Status
from pop.search.run import Run, Search, within

ENGINE = "forward"
GAVE_UP = Result(Status.GAVE_UP, ENGINE)

RelaxedPlanner: TypeAlias = Callable[[int, Sequence[int]], RelaxedPlan | None]

_ELIMINATION = 300  # work for each step of a plan, before it is offered as it is


class Node(NamedTuple):
    """A state, the steps from its parent, and the facts that have held on the way to it."""

    state: int
    parent: "Node | None"
    steps: Sequence[int]
    seen: int

    def path(self) -> Path:
        pieces, node = [], self
        while node.parent:
            pieces.append(node.steps)
            node = node.parent
        return [step for piece in reversed(pieces) for step in piece]


class Closed(Protocol):
    """The states that a search need not take up again."""

    def add(self, state: int, /) -> None: ...
    def __contains__(self, state: int, /) -> bool: ...
    def __len__(self) -> int: ...


class Space:
    """A search that finds a path hands it to `found`, and ends with a result that has no plan.

    Numbers and time have subclasses, with their own estimates and their own score of a path.
    """

    def __init__(self, run: Run, ground: GroundTask | None = None) -> None:
        self.run = run
        self.ground = ground or run.ground
        self.moves = Transitions(self.ground, run.budget)
        self.paths = Paths(self.moves)
        self.mergers = Mergers(self.moves)
        self.random = Random(run.options.seed)
        self.advances = 0  # how often a search for the whole goal has come nearer than it had been
        self.best: Path | None = None  # the plan to improve: the latest of the best
        self.latest: Path | None = None  # the plan that was offered last
        self.best_score: Score | None = None
        self.bound: Cost = inf  # the least sum of operators' costs in a plan that was offered

    @property
    def root(self) -> Node:
        return Node(self.moves.init, None, (), self.moves.init)

    @cached_property
    def relaxation(self) -> Relaxation:
        return Relaxation(self.ground, self.run.budget)

    @cached_property
    def layers(self) -> Layers | None:
        return Layers(self.relaxation) if fits(self.relaxation) else None

    @cached_property
    def cuts(self) -> Cuts | None:
        return Cuts(self.layers) if self.layers else None

    @cached_property
    def landmarks(self) -> LandmarkCount:
        return LandmarkCount(self.relaxation)

    @property
    def landmark_work(self) -> int:
        """What landmarks would still cost to find. Yielding this first lets others go ahead."""
        return 0 if "landmarks" in vars(self) else 5 * len(self.ground.operators)

    @cached_property
    def perishable(self) -> int:
        """The facts that some operator deletes."""
        return mask_of({fact for each in self.ground.operators for fact in each.delete})

    @cached_property
    def _unit_exploration(self) -> CostExploration:
        return CostExploration(self.relaxation, [1] * len(self.relaxation.pre))

    @cached_property
    def priced_exploration(self) -> CostExploration:
        """Relaxed plans that heed costs. Every step costs one more, so that free ones count."""
        return CostExploration(self.relaxation, [cost + 1 for cost in self.relaxation.cost])

    @property
    def planner_work(self) -> int:
        """Rough microseconds for one relaxed plan, of late."""
        plain = self.layers.recent_work if self.layers else self._unit_exploration.work
        return plain + self._denials.work if self._denials else plain

    def planner(self, shuffled: bool) -> RelaxedPlanner:
        """The quickest source of relaxed plans, which ignores costs."""
        plain: RelaxedPlanner
        if self.layers is None:
            plain = self._unit_exploration.relaxed_plan
        else:
            plain = partial(self.layers.relaxed_plan, bias=self.bias(shuffled))
        return partial(self._denials.relaxed_plan, plain) if self._denials else plain

    @cached_property
    def _denials(self) -> Denials | None:
        axioms, goals = self.ground.axioms, self.ground.goal.facts
        return Denials(self.relaxation) if axioms and axioms.denials.intersection(goals) else None

    def bias(self, shuffled: bool) -> list[float]:
        """For each rule, a number below 1 that breaks ties."""
        if not shuffled:
            return [0.0] * len(self.relaxation.pre)
        size = len(self.relaxation.pre)
        start = self.random.randrange(2 * size + 1)  # a slice is far quicker than new numbers
        return self._noise[start : start + size]

    @cached_property
    def _noise(self) -> list[float]:
        draw = self.random.random
        return [draw() for _ in range(3 * len(self.relaxation.pre))]

    def shuffle(self, numbers: list[int]) -> None:
        """Put operators in a random order, far more quickly than `Random.shuffle` does."""
        draw = self.random.random
        numbers.sort(key=lambda _: draw())

    def planned(self, plan: RelaxedPlan) -> set[int]:
        """The operators of a relaxed plan."""
        owner = self.relaxation.owner
        return {owner[rule] for rule, _ in plan} - {NO_OPERATOR}

    def length(self, plan: RelaxedPlan, planned: set[int]) -> int:
        """The steps that a relaxed plan stands for, given its operators."""
        return len(planned)

    def lookahead(self, goal: Sequence[int], is_goal: Callable[[int], bool]) -> Lookahead:
        return Lookahead(self.moves, self.relaxation, self._steps, goal, is_goal)

    @cached_property
    def _steps(self) -> Steps:
        return step_table(self.moves, self.relaxation)

    def closed(self) -> Closed:
        return set()

    def calls(self, path: Iterable[int]) -> list[Call]:
        return [(each.name, each.args) for each in map(self.ground.operators.__getitem__, path)]

    def score(self, path: Path) -> Score | None:
        """The measures of a plan. A subclass gives `None` for one that it cannot use."""
        before = self.paths.order(path)
        cost = self.ground.base_cost + self.moves.cost(path)
        return Score(cost, len(path), ordered_pairs(before), makespan(before))

    def candidate(self, path: Path, score: Score, strategy: str) -> Candidate:
        calls = self.calls(path)
        return Candidate(score, calls, partial(eog, self.run.task, calls), ENGINE, strategy)

    def found(self, path: Path, strategy: str) -> Search:
        """Offer a plan without its needless steps."""
        shorter = yield from within(self.paths.eliminate(path), _ELIMINATION * (len(path) + 100))
        yield 5 * len(path)
        return self.offer(path if shorter is None else shorter, strategy)

    def offer(self, path: Path, strategy: str) -> Result:
        """Hold a plan, and report it."""
        if (score := self.hold(path)) is None:
            return GAVE_UP
        run, best, self.latest = self.run, self.run.best, path
        if best.wants(score) or score.cost < best.least_cost:
            gains = best.gains
            best.offer(self.candidate(path, score, strategy))
            if best.gains > gains:
                run.note(f"{strategy} found a plan of {len(path)} steps")
        return Result(Status.SOLVED, ENGINE, strategy=strategy)

    def hold(self, path: Path) -> Score | None:
        """Take a plan in hand, if it is as good as the one there. Returns its score."""
        if (score := self.score(path)) is not None:
            rank = self.run.best.rank
            self.bound = min(self.bound, self.moves.cost(path))
            if self.best_score is None or rank(score) <= rank(self.best_score):
                self.best, self.best_score = path, score
        return score

    def take_up(self, calls: Iterable[Call]) -> Path | None:
        """The path of a plan from elsewhere, less the steps that grounding found to be useless."""
        numbers = {(each.name, each.args): n for n, each in enumerate(self.ground.operators)}
        moves, state, path = self.moves, self.moves.init, []
        for number in (numbers[call] for call in calls if call in numbers):
            if not moves.allows(state, number):
                return None
            state = moves.apply(state, number)
            path.append(number)
        return path if moves.is_goal(state) else None

    def exhausted(self, strategy: str) -> Result:
        """The end of a complete search that found nothing."""
        reason = "a complete search of the reachable states found none that meets the goal"
        return Result(Status.UNSOLVABLE, ENGINE, reason=reason, strategy=strategy)
