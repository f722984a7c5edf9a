"""Lifted formulas as ground conditions over literal numbers."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

from pop.datalog.database import Database, Quantifier
from pop.datalog.joins import Row
from pop.grounding.conditions import ALWAYS, FALSE_LITERAL, all_of, any_of
from pop.grounding.size import Meter
from pop.grounding.task import Condition
from pop.model.effects import Update
from pop.model.formulas import (
    EQUALS,
    And,
    Atom,
    Comparison,
    Exists,
    Fluent,
    Forall,
    Formula,
    Literal,
    Or,
    Substitution,
    free_variables,
)

if TYPE_CHECKING:
    from pop.grounding.quantities import Quantities


class _OnDemand(dict[Row, int]):
    """The table of a predicate whose atoms get their numbers when they are first mentioned."""

    def __init__(self, atoms: list[Atom], predicate: str) -> None:
        self._atoms, self._predicate = atoms, predicate

    def get(self, row: Row, _default: Any = None, /) -> int:
        if row not in self:
            self[row] = 2 * len(self._atoms)
            self._atoms.append(Atom(self._predicate, row))
        return self[row]


class Numbering:
    """Numbers for the literals of the reachable atoms whose predicates some action changes."""

    def __init__(self, database: Database) -> None:
        self.atoms = [Atom("")]
        self.tables: dict[str, Mapping[Row, int]] = {}  # predicate -> arguments -> positive literal
        for predicate in sorted(database.changing):
            rows = sorted(database.relations[predicate].rows)
            self.tables[predicate] = dict(zip(rows, count(2 * len(self.atoms), 2)))
            self.atoms += [Atom(predicate, row) for row in rows]
        self.tables |= {name: _OnDemand(self.atoms, name) for name in database.unlisted}

    def number(self, literal: Literal, binding: Substitution) -> int:
        (predicate, terms), positive = literal
        row = tuple([binding.get(term, term) for term in terms])
        return self.tables[predicate].get(row, FALSE_LITERAL) + (not positive)

    def new_atom(self) -> int:
        """The positive literal of an atom that stands for something else, such as a comparison."""
        self.atoms.append(self.atoms[0])
        return 2 * len(self.atoms) - 2

    def literal(self, number: int) -> Literal:
        return Literal(self.atoms[number >> 1], not number & 1)


class FormulaGrounder:
    """Expands quantifiers, and decides static literals and those of unreachable atoms."""

    def __init__(self, database: Database, meter: Meter, arguments: Sequence[list[Row]]) -> None:
        self.database = database
        self.meter = meter
        self.numbering = Numbering(database)
        self._expansions: dict[Exists | Forall, _Expansion] = {}
        self._arguments = arguments

    @cached_property
    def quantities(self) -> "Quantities":
        from pop.grounding.quantities import Quantities

        return Quantities(self.database.task, self._updated(), self.numbering.new_atom)

    def _updated(self) -> Iterator[tuple[Fluent, bool]]:
        """The fluents that the actions may update on their arguments, and whether by assignment."""
        for action, rows in zip(self.database.task.actions, self._arguments, strict=True):
            names = [parameter.name for parameter in action.parameters]
            for effect in action.effects:
                if isinstance(update := effect.change, Update):
                    quantifier = Quantifier(self.database, effect.variables, effect.condition)
                    for row in rows:
                        self.meter.budget.check()
                        outer = dict(zip(names, row, strict=True))
                        for binding in (
                            quantifier.bindings(outer, self.meter) if effect.variables else [outer]
                        ):
                            yield update.fluent.substitute(binding), update.operator == ":="

    def condition(self, formula: Formula, binding: Substitution) -> Condition | None:
        if isinstance(formula, Literal):
            return self._literal(formula, binding)
        if isinstance(formula, And):
            return all_of(self.condition(part, binding) for part in formula.parts)
        if isinstance(formula, Or):
            return any_of(self.condition(part, binding) for part in formula.parts)
        if isinstance(formula, Comparison):
            return self.quantities.comparison(formula.substitute(binding))
        expansion = self._expansions.get(formula)
        if expansion is None:
            expansion = self._expansions[formula] = _Expansion(self, formula)
        return expansion.under(binding)

    def _literal(self, literal: Literal, binding: Substitution) -> Condition | None:
        predicate = literal.atom.predicate
        if predicate in self.numbering.tables:
            number = self.numbering.number(literal, binding)
            if number >> 1:
                return Condition((number,))
            return None if literal.positive else ALWAYS
        row = literal.atom.substitute(binding).args
        members = self.database.relations[predicate].members
        holds = row[0] == row[1] if predicate == EQUALS else row in members
        return ALWAYS if holds is literal.positive else None


class _Expansion:
    """A quantified formula, expanded once for each binding of the variables that it mentions."""

    def __init__(self, grounder: FormulaGrounder, formula: Exists | Forall) -> None:
        self._grounder = grounder
        self._body = formula.body
        self._combine = any_of if isinstance(formula, Exists) else all_of
        # A universal is decided by the values that may falsify it, and an existential by the rest.
        deciding = formula.body if isinstance(formula, Exists) else formula.body.negated()
        self._quantifier = Quantifier(grounder.database, formula.variables, deciding)
        self._terms = free_variables(formula)
        self._known: dict[Row, Condition | None] = {}

    def under(self, binding: Substitution) -> Condition | None:
        key = tuple(map(binding.__getitem__, self._terms))
        if key not in self._known:
            inner = self._quantifier.bindings(binding, self._grounder.meter)
            parts = (self._grounder.condition(self._body, values) for values in inner)
            self._known[key] = self._combine(parts)
        return self._known[key]
