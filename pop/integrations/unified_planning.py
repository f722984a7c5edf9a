"""Our planner and validator as engines of unified-planning."""

import warnings
from typing import IO, Any

from pop.errors import PopError, UnsupportedError
from pop.flexibility import verify
from pop.limits import DEFAULT_MEMORY_LIMIT, Budget, LimitReached
from pop.search.result import Result, Status
from pop.solve import solve

try:
    from unified_planning import engines
    from unified_planning.engines import PlanGenerationResultStatus as Ending
    from unified_planning.engines import ValidationResultStatus as Validity
    from unified_planning.engines.mixins import OneshotPlannerMixin, PlanValidatorMixin
    from unified_planning.environment import Environment, get_environment
    from unified_planning.model import Problem, ProblemKind
    from unified_planning.plans import Plan, PlanKind

    from pop.integrations.up_translation import Translation, supported_kind
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}: pip install 'pocl-planner[up]'", name=error.name) from None

__all__ = ["OptimalPlanner", "Planner", "Validator", "register"]


def register(environment: Environment | None = None) -> None:
    """Add `pop`, `pop-opt` and `pop-validator` to an environment, by default the global one."""
    factory = get_environment(environment).factory
    for engine in (Planner, OptimalPlanner, Validator):
        if engine.NAME not in factory.engines:
            factory.add_engine(engine.NAME, __name__, engine.__name__)


class _Engine(engines.Engine):  # type: ignore[misc]
    NAME: str

    @property
    def name(self) -> str:
        return self.NAME

    @staticmethod
    def supported_kind() -> ProblemKind:
        return supported_kind()

    @staticmethod
    def supports(problem_kind: ProblemKind) -> bool:
        return bool(problem_kind <= supported_kind())


class Planner(_Engine, OneshotPlannerMixin):  # type: ignore[misc]
    """Returns a `PartialOrderPlan`. Its `params` are the keywords of `pop.solve`."""

    NAME = "pop"

    def __init__(
        self,
        time_limit: float | None = None,
        node_limit: int | None = None,
        memory_limit: float | None = DEFAULT_MEMORY_LIMIT,
        **options: Any,
    ) -> None:
        _Engine.__init__(self)
        OneshotPlannerMixin.__init__(self)
        self._time_limit, self._other_limits = time_limit, (node_limit, memory_limit)
        self._options = options

    @staticmethod
    def satisfies(optimality_guarantee: engines.OptimalityGuarantee) -> bool:
        return optimality_guarantee is engines.OptimalityGuarantee.SATISFICING

    def _solve_with_params(
        self,
        problem: Problem,
        heuristic: object = None,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
        **others: object,
    ) -> engines.PlanGenerationResult:
        for name, value in {"heuristic": heuristic, **others}.items():
            if value is not None:
                warnings.warn(f"{self.name} ignores the argument '{name}'", stacklevel=3)
        answer = self._answer(problem, self._time_limit if timeout is None else timeout)
        if output_stream is not None:
            output_stream.writelines(f"{log.message}\n" for log in answer.log_messages)
        return answer

    _solve = _solve_with_params

    def _answer(self, problem: Problem, seconds: float | None) -> engines.PlanGenerationResult:
        budget = Budget(seconds, *self._other_limits)
        try:
            translation = Translation(problem, budget)
        except PopError as error:
            return self._refusal(error)
        except LimitReached as limit:
            return self._report(Result(Status.LIMIT, self.name, reason=str(limit)), problem, None)
        try:
            result = solve(translation.task, budget=budget, **self._options)
        except UnsupportedError as error:  # any other error is in the user's params
            return self._refusal(error)
        plan = None if result.plan is None else translation.plan_to_theirs(result.plan)
        return self._report(result, problem, plan)

    def _refusal(self, error: PopError) -> engines.PlanGenerationResult:
        logs = [engines.LogMessage(engines.LogLevel.ERROR, str(error))]
        return engines.PlanGenerationResult(Ending.UNSUPPORTED_PROBLEM, None, self.name, None, logs)

    def _report(
        self, result: Result, problem: Problem, plan: Plan | None
    ) -> engines.PlanGenerationResult:
        counts = result.statistics
        metrics = {
            "engine": result.engine,
            "engine_internal_time": str(counts.seconds),
            "generated": str(counts.generated),
            "visited": str(counts.visited),
        }
        logs = _logs(result.reason or f"{result.status} by {result.engine}")
        return engines.PlanGenerationResult(
            _ending(result, problem), plan, self.name, metrics, logs
        )


class OptimalPlanner(Planner):
    """The planner with `optimal=True`, for those who ask for an optimality guarantee."""

    NAME = "pop-opt"

    def __init__(self, **params: Any) -> None:
        if not params.pop("optimal", True):
            raise PopError("pop-opt is always optimal; for any plan, use the engine pop")
        super().__init__(optimal=True, **params)

    @staticmethod
    def satisfies(optimality_guarantee: engines.OptimalityGuarantee) -> bool:
        return True


def _ending(result: Result, problem: Problem) -> Ending:
    if result.status is Status.SOLVED:  # to them, only a metric makes one plan better than another
        optimal = result.optimal and problem.quality_metrics
        return Ending.SOLVED_OPTIMALLY if optimal else Ending.SOLVED_SATISFICING
    if result.status is Status.UNSOLVABLE:
        return Ending.UNSOLVABLE_PROVEN
    if result.status is Status.LIMIT and "time limit" in result.reason:
        return Ending.TIMEOUT
    if result.status is Status.LIMIT and "memory" in result.reason:
        return Ending.MEMOUT
    return Ending.UNSOLVABLE_INCOMPLETELY


class Validator(_Engine, PlanValidatorMixin):  # type: ignore[misc]
    """A partial-order plan is valid when every order that it allows is."""

    NAME = "pop-validator"

    def __init__(self, time_limit: float | None = None) -> None:
        super().__init__()
        self._time_limit = time_limit

    @staticmethod
    def supports_plan(plan_kind: PlanKind) -> bool:
        return plan_kind is PlanKind.PARTIAL_ORDER_PLAN

    def _validate(self, problem: Problem, plan: Plan) -> engines.ValidationResult:
        budget = Budget(self._time_limit)
        try:
            if not self.supports_plan(plan.kind):
                raise UnsupportedError(f"a {plan.kind.name} is not a partial-order plan")
            return self._judge(Translation(problem, budget), problem, plan, budget)
        except (PopError, LimitReached) as error:
            return engines.ValidationResult(Validity.UNKNOWN, self.name, _logs(str(error)))

    def _judge(
        self, translation: Translation, problem: Problem, plan: Plan, budget: Budget
    ) -> engines.ValidationResult:
        result = engines.ValidationResult(Validity.INVALID, self.name)
        if stranger := next(filter(translation.is_foreign, plan.get_adjacency_list), None):
            result.log_messages = _logs(
                f"{stranger} has an action or object that the problem lacks"
            )
            result.reason = engines.FailedValidationReason.INAPPLICABLE_ACTION
            result.inapplicable_action = stranger
            return result
        ours, instances = translation.plan_to_ours(plan)
        verdict = verify(ours, budget)
        result.log_messages = _logs(str(verdict))
        if verdict.valid:
            result.status = Validity.VALID
            result.metric_evaluations = dict.fromkeys(problem.quality_metrics, ours.cost) or None
        elif not verdict.exact:
            result.status = Validity.UNKNOWN
        elif verdict.simulation is not None and (failure := verdict.simulation.failure):
            result.reason = engines.FailedValidationReason.UNSATISFIED_GOALS
            if failure.step < len(verdict.order):
                result.reason = engines.FailedValidationReason.INAPPLICABLE_ACTION
                result.inapplicable_action = instances[verdict.order[failure.step].id]
        return result


def _logs(message: str) -> list[engines.LogMessage]:
    return [engines.LogMessage(engines.LogLevel.INFO, message)]
