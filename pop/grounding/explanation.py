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

_MOST_LINKS = 6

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
        return (
            f"the goal {goal} is unreachable: it is not true initially, and no action achieves it"
        )
    if len(links) > _MOST_LINKS:
        links[2 : 3 - _MOST_LINKS] = ["..."]
    return f"the goal {goal} is unreachable: {'; '.join(links)}, {ending}"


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
        seen: set[Formula] = set()
        wanted: Formula = goal
        while isinstance(wanted, Literal):
            seen.add(wanted)
            blocked = list(self._blocked_achievers(wanted))
            if not blocked:
                return links, "which is not true initially and can never become so"
            # Prefer a cause that leads somewhere new, and names its objects.
            call, wanted = min(blocked, key=lambda b: (b[1] in seen, len(free_variables(b[1]))))
            links.append(f"{call} needs {wanted}")
            if wanted in seen:
                return links, "which is not true initially"
        return links, "which can never hold"

    def _blocked_achievers(self, literal: Literal) -> Iterator[tuple[str, Formula]]:
        for action, effect, binding in _achievers(self._grounder, literal):
            self._grounder.meter.budget.check()
            free = tuple(v for v in action.parameters + effect.variables if v.name not in binding)
            args = tuple(binding.get(v.name, v.name) for v in action.parameters)
            needs = conjunction([action.precondition, effect.condition]).substitute(binding)
            if blocked := self.among(free, needs):
                yield call_text(action.name, args), blocked


def _achievers(
    grounder: FormulaGrounder, goal: Literal
) -> Iterator[tuple[Action, Effect, dict[str, str]]]:
    """The effects that may make `goal` true. Its variables stand for any objects."""
    task = grounder.database.task
    for action in task.actions:
        for effect in action.effects:
            change = effect.change
            if not isinstance(change, Literal) or len(change.atom.args) != len(goal.atom.args):
                continue
            pairs = list(zip(change.atom.args, goal.atom.args, strict=True))
            binding = {
                term: name for term, name in pairs if is_variable(term) and not is_variable(name)
            }
            if (
                (change.atom.predicate, change.positive) == (goal.atom.predicate, goal.positive)
                and all(
                    is_variable(name) or binding.get(term, term) == name for term, name in pairs
                )
                and all(
                    task.is_instance(binding[v.name], v.types)
                    for v in (*action.parameters, *effect.variables)
                    if v.name in binding
                )
            ):
                yield action, effect, binding
