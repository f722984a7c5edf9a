"""Why a goal is out of reach, in words."""

from collections.abc import Iterator
from itertools import chain
from typing import TypeAlias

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

MOST_LINKS = 6
NEVER = "is not true initially and can never become so"

_Variables: TypeAlias = tuple[Variable, ...]


def why_unreachable(grounder: FormulaGrounder, possible: set[int]) -> str:
    """Name a part of the goal that cannot hold, and follow what blocks it back to a first cause."""
    task, blockers = grounder.database.task, _Blockers(grounder, possible)
    goal = blockers.among((), task.goal) or task.goal
    if isinstance(goal, Forall):
        goal = blockers.among((), task.expand(goal)) or goal
    if not isinstance(goal, Literal):
        return f"the goal {goal} can never hold"
    links, ending = blockers.chain(goal)
    if not links:
        return f"the goal {goal} is unreachable: it {ending}"
    if len(links) > MOST_LINKS:
        links[2 : 3 - MOST_LINKS] = ["..."]
    return f"the goal {goal} is unreachable: {'; '.join(links)}, which {ending}"


class _Blockers:
    def __init__(self, grounder: FormulaGrounder, possible: set[int]) -> None:
        self._grounder, self._possible = grounder, possible

    def among(self, variables: _Variables, formula: Formula) -> Formula | None:
        """One conjunct that can never hold, or else the first few that cannot hold together."""
        parts = conjuncts(formula)
        prefixes = (conjunction(parts[:end]) for end in range(2, len(parts) + 1))
        for candidate in chain(parts, prefixes):
            used = tuple(v for v in variables if v.name in free_variables(candidate))
            condition = self._grounder.condition(Exists(used, candidate), {})
            if not (condition and assuming(condition, lambda x: x ^ 1 not in self._possible)):
                return candidate
        return None

    def chain(self, goal: Literal) -> tuple[list[str], str]:
        """Clauses "this action needs that", each about an achiever of the last, and an ending."""
        links: list[str] = []
        places = {_shape(goal): 0}  # how many links lead to each literal
        wanted: Formula = goal
        while isinstance(wanted, Literal):
            blocked = list(self._blocked_achievers(wanted))
            if not blocked:
                cause = "" if links else "; no action achieves it"
                return links, NEVER + next(self._misfits(wanted), cause)
            # Prefer a cause that leads somewhere new, and names its objects.
            call, wanted = min(
                blocked, key=lambda b: (_shape(b[1]) in places, len(free_variables(b[1])))
            )
            links.append(f"{call} needs {wanted}")
            if _shape(wanted) in places:  # a cycle: whatever would achieve it needs it first
                return links[: places[_shape(wanted)] or None], NEVER
            places[_shape(wanted)] = len(links)
        return links, "can never hold"

    def _misfits(self, literal: Literal) -> Iterator[str]:
        """Remarks on the actions that would achieve `literal` but for an object's type."""
        for action, _, binding, misfit in _achievers(self._grounder, literal):
            if misfit:
                kind, name = " or ".join(misfit.types), binding[misfit.name]
                yield f"; {action.name} achieves it only for type {kind}, which {name} is not"

    def _blocked_achievers(self, literal: Literal) -> Iterator[tuple[str, Formula]]:
        for action, effect, binding, misfit in _achievers(self._grounder, literal):
            if misfit:
                continue
            self._grounder.meter.budget.check()
            free = tuple(v for v in action.parameters + effect.variables if v.name not in binding)
            args = tuple(binding.get(v.name, v.name) for v in action.parameters)
            needs = conjunction([action.precondition, effect.condition]).substitute(binding)
            if blocked := self.among(free, needs):
                yield call_text(action.name, args), blocked


def _shape(formula: Formula) -> Formula:
    """The formula without the names of its variables."""
    return formula.substitute(dict.fromkeys(free_variables(formula), "?"))


def _achievers(
    grounder: FormulaGrounder, goal: Literal
) -> Iterator[tuple[Action, Effect, dict[str, str], Variable | None]]:
    """The effects that match `goal`, each with a variable whose type rules it out, if any does."""
    task = grounder.database.task
    for action in task.actions:
        for effect in action.effects:
            change = effect.change
            if not isinstance(change, Literal) or change.positive != goal.positive:
                continue
            if change.atom.predicate != goal.atom.predicate:
                continue
            pairs = zip(change.atom.args, goal.atom.args, strict=True)
            named = [(term, name) for term, name in pairs if not is_variable(name)]
            binding = {term: name for term, name in named if is_variable(term)}
            if all(binding.get(term, term) == name for term, name in named):
                bound = (v for v in action.parameters + effect.variables if v.name in binding)
                misfits = (v for v in bound if not task.is_instance(binding[v.name], v.types))
                yield action, effect, binding, next(misfits, None)
