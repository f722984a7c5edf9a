"""`solve`, and the stream of ever better plans whose last value it is."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Unpack

from attrs import evolve, fields_dict

from pop.engines import ENGINES, choose, opening_engine
from pop.errors import PopError, did_you_mean
from pop.grounding import Unreachable
from pop.limits import DEFAULT_MEMORY_LIMIT, Budget, LimitReached
from pop.model.numbers import number_text
from pop.model.task import Task
from pop.plans.plan import PartialPlan
from pop.search.best import Candidate
from pop.search.options import GivenPlan, Options, Settings
from pop.search.result import Result, Status
from pop.search.run import Run
from pop.simulator import simulate

if TYPE_CHECKING:
    from pop.search.events import Listener

__all__ = ["ENGINES", "Interrupted", "Solving", "solutions", "solve"]

GIVEN = "given"  # in place of an engine's name, for a plan to improve that nothing has beaten


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search. `result` holds the best plan so far, if any, and the statistics."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


def solve(
    task: Task,
    engine: str = "auto",
    *,
    time_limit: float | None = None,
    node_limit: int | None = None,
    memory_limit: float | None = DEFAULT_MEMORY_LIMIT,
    budget: Budget | None = None,
    listener: "Listener | None" = None,
    **options: Unpack[Settings],
) -> Result:
    """Find a plan for `task`, prove that there is none, or say which limit was reached.

    Limits are in seconds, nodes visited and megabytes; a `budget` that is already running replaces
    them. `listener` is called with each event of the search. `options` are the fields of `Options`.
    Every plan has been run by the simulator before it is returned.
    """
    budget = budget or Budget(time_limit, node_limit, memory_limit)
    (result,) = Solving(task, engine, budget, listener, options).results(each=False)
    return result


def solutions(
    task: Task,
    engine: str = "auto",
    *,
    time_limit: float | None = None,
    node_limit: int | None = None,
    memory_limit: float | None = DEFAULT_MEMORY_LIMIT,
    budget: Budget | None = None,
    listener: "Listener | None" = None,
    **options: Unpack[Settings],
) -> Iterator[Result]:
    """Each better result as it is found, of which the last is what `solve` returns.

    The search runs only while the next result is asked for. A result is better when its plan or its
    alternatives are, or when it adds the proof that the plan is optimal. Where no plan is found,
    the only result says why.
    """
    budget = budget or Budget(time_limit, node_limit, memory_limit)
    return Solving(task, engine, budget, listener, options).results(each=True)


class Solving:
    """One search for plans. `run.best` tells how it stands."""

    def __init__(
        self, task: Task, engine: str, budget: Budget, listener: "Listener | None", given: Settings
    ) -> None:
        if not isinstance(task, Task):
            raise PopError(f"solve needs a Task, not {task!r}")
        for name in given:
            if name not in (known := fields_dict(Options)):
                raise PopError(f"unknown option '{name}'{did_you_mean(name, known)}")
        options = Options(**given)
        if (start := options.start) is not None:
            lifted = options.lifted or start.has_variables
            options = evolve(options, start=evolve(start, task=task), lifted=lifted)
        self.run = Run(task, options, budget, listener)
        self._search = choose(engine, task, options)
        self._end = Result(Status.LIMIT, opening_engine(engine))
        self._checked: dict[Candidate, PartialPlan] = {}

    def results(self, each: bool) -> Iterator[Result]:
        """The last result, and with `each` those before it. Only these have their plans made."""
        last = None
        try:
            for _ in self._improvements():
                if each and (result := self._result()) != last:
                    yield (last := result)
            result = self._result()
            if self.run.options.blocks and result.plan is not None:
                result = self._with_blocks(result)
        except KeyboardInterrupt as interrupt:
            raise Interrupted(self.interrupted()) from interrupt
        if result != last:
            yield result

    def interrupted(self) -> Result:
        """The result after Ctrl-C: the best plan so far, even if a proof was asked for."""
        self._stopped("the search was interrupted")
        return self._result(interrupted=True)

    def _improvements(self) -> Iterator[None]:
        """Search, and pause whenever there is a better answer."""
        run = self.run
        best, budget, options = run.best, run.budget, run.options
        changes, reserve = 0, None
        for_blocks = min(options.plans, budget.remaining / 4) if options.blocks else 0
        try:
            if options.improve is not None:
                best.offer(Candidate.of(self._given(options.improve), GIVEN))
            search = self._search(run)
            while True:
                if best.changes != changes:
                    changes = best.changes
                    if answers := self._answers():
                        reserve = _reserve(answers) + for_blocks
                        yield
                        if options.first:
                            return
                if reserve is not None and budget.remaining < reserve:
                    return
                run.work += next(search)
        except StopIteration as end:
            self._end = end.value
            best.offer_result(self._end)
        except Unreachable as proof:
            self._end = evolve(self._end, status=Status.UNSOLVABLE, reason=str(proof))
        except LimitReached as limit:
            self._stopped(str(limit))

    def _given(self, plan: GivenPlan) -> PartialPlan:
        """A plan to improve, with its links. It is an error if it does not work."""
        from pop.flexibility import deorder

        task = self.run.task
        given = evolve(plan, task=task) if isinstance(plan, PartialPlan) else plan
        return deorder(task, given, budget=self.run.budget).plan

    def _stopped(self, reason: str) -> None:
        self._end = Result(Status.LIMIT, self._end.engine, reason=reason)

    def _answers(self) -> list[Candidate]:
        """The plans that are what was asked for."""
        best = self.run.best
        return [] if self.run.options.optimal and best.proof is None else best.answers

    def _result(self, interrupted: bool = False) -> Result:
        best, statistics = self.run.best, self.run.statistics
        answers = best.answers if interrupted else self._answers()
        if not answers:
            return evolve(self._failure(), statistics=statistics())
        self._checked = {each: self._checked.get(each) or self._check(each) for each in answers}
        plan, *others = self._checked.values()
        leader = answers[0]
        proof = best.proof if self.run.options.objective == "cost" else None
        strategy = ", then ".join(dict.fromkeys(filter(None, (leader.strategy, proof))))
        return Result(
            Status.SOLVED,
            leader.engine,
            plan,
            optimal=proof is not None,
            strategy=strategy,
            statistics=statistics(),
            alternatives=tuple(others),
        )

    def _failure(self) -> Result:
        """Why there is no answer, though there may be a plan that is too dear or not proved."""
        best, end = self.run.best, evolve(self._end, plan=None, optimal=False)
        if best.leader is None:
            return self._advised(end) if end.status is Status.UNSOLVABLE else end
        cost = number_text(best.leader.score.cost)
        if best.proof is not None:
            reason = f"none is within the cap on cost, since the cheapest costs {cost}"
            return evolve(end, status=Status.UNSOLVABLE, reason=reason)
        found = f"the cheapest plan found costs {cost}"
        if end.status is Status.LIMIT:
            return evolve(end, reason=f"{end.reason}; {found}")
        return evolve(end, status=Status.GAVE_UP, reason=f"{found}, which is above the cap")

    def _with_blocks(self, result: Result) -> Result:
        from pop.flexibility import deorder

        run, plans = self.run, list(result.plans)
        with suppress(LimitReached):
            for index, plan in enumerate(plans):
                seconds = (run.budget.remaining - _reserve(run.best.answers)) / (len(plans) - index)
                budget = Budget(seconds, on_tick=run.budget.on_tick)
                plans[index] = deorder(
                    run.task, plan, "block", seed=run.options.seed, budget=budget
                ).plan
        first, *others = plans
        return evolve(result, plan=first, alternatives=tuple(others), statistics=run.statistics())

    def _advised(self, proof: Result) -> Result:
        from pop.diagnosis import quick_advice

        advice = quick_advice(self.run.task, self.run.budget)
        return evolve(proof, reason=f"{proof.reason}; {advice}") if advice else proof

    def _check(self, candidate: Candidate) -> PartialPlan:
        plan = candidate.plan
        steps = plan.calls() if plan.network is None else plan.schedule()
        if failure := simulate(self.run.task, steps).failure:
            raise AssertionError(f"a fault in engine {candidate.engine}: its plan fails: {failure}")
        return plan


def _reserve(answers: list[Candidate]) -> float:
    """Seconds to link, check and print these plans."""
    return 0.3 + sum(each.score.steps for each in answers) / 800
