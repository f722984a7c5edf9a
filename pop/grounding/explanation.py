"""Why a goal is out of reach, in words."""

from collections.abc import Iterator

from pop.grounding.conditions import assuming
from pop.grounding.formulas import FormulaGrounder
from pop.model.action import Action
from pop.model.effects import Effect
from pop.model.formulas import (
    Exists,
    Forall,
    Formula,
    Literal,
    Variable,
    call_text,
    conjunction,
    conjuncts,
    free_variables,
    is_variable,
)

_MOST_NAMED = 3


def why_unreachable(grounder: FormulaGrounder, possible: set[int]) -> str:
    """Name a part of the goal that cannot hold, and what blocks the actions that achieve it."""
    task = grounder.database.task

    def blocker(variables: tuple[Variable, ...], formula: Formula) -> Formula | None:
        """One conjunct that can never hold, or else the first few that cannot hold together."""
        parts = conjuncts(formula)
        prefixes = (conjunction(parts[:end]) for end in range(2, len(parts) + 1))
        for candidate in (*parts, *prefixes):
            used = tuple(v for v in variables if v.name in free_variables(candidate))
            condition = grounder.condition(Exists(used, candidate), {})
            if not (condition and assuming(condition, lambda x: x ^ 1 not in possible)):
                return candidate
        return None

    goal = blocker((), task.goal) or task.goal
    if isinstance(goal, Forall):
        goal = blocker((), task.expand(goal)) or goal
    if not isinstance(goal, Literal):
        return f"the goal {goal} can never hold"
    reasons = []
    for action, effect, binding in _achievers(grounder, goal):
        variables = (*action.parameters, *effect.variables)
        free = tuple(v for v in variables if v.name not in binding)
        call = call_text(action.name, tuple(binding.get(v.name, v.name) for v in action.parameters))
        needs = conjunction([action.precondition, effect.condition]).substitute(binding)
        if blocked := blocker(free, needs):
            reasons.append(f"{call} needs {blocked}, which can never hold")
        else:
            reasons.append(f"{call} can never be applied so as to achieve it")
    if len(reasons) > _MOST_NAMED:
        reasons[_MOST_NAMED:] = [f"{len(reasons) - _MOST_NAMED} more are blocked too"]
    return f"the goal {goal} is unreachable: {'; '.join(reasons) or 'no action achieves it'}"


def _achievers(
    grounder: FormulaGrounder, goal: Literal
) -> Iterator[tuple[Action, Effect, dict[str, str]]]:
    task = grounder.database.task
    for action in task.actions:
        for effect in action.effects:
            change = effect.change
            if not isinstance(change, Literal) or len(change.atom.args) != len(goal.atom.args):
                continue
            pairs = zip(change.atom.args, goal.atom.args, strict=True)
            binding = {term: name for term, name in pairs if is_variable(term)}
            if change.substitute(binding) == goal and all(
                task.is_instance(binding[v.name], v.types)
                for v in (*action.parameters, *effect.variables)
                if v.name in binding
            ):
                yield action, effect, binding
