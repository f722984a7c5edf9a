"""Why a derived literal holds: the rule, and the basic facts on which it rests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import filterfalse
from typing import TypeAlias

from attrs import frozen

from pop.datalog.database import Database, Quantifier
from pop.limits import Budget
from pop.memo import Memo
from pop.model.clauses import flattened
from pop.model.formulas import (
    And,
    Atom,
    Comparison,
    Fluent,
    Forall,
    Formula,
    Literal,
    Or,
    Substitution,
    complement,
    conjunction,
    conjuncts,
    disjunction,
    disjuncts,
    parts_read,
)
from pop.model.rules import Rule
from pop.model.task import Task

Leaf: TypeAlias = Literal | Comparison


@frozen(slots=False, eq=False, repr=False)
class Derivation:
    """`literal` follows from `premises` by `rule`. For a negation they cut off every rule."""

    literal: Literal
    rule: Rule | None
    premises: tuple[Leaf | Derivation, ...]  # static facts are left out

    @cached_property
    def basis(self) -> tuple[Leaf, ...]:
        """All the basic facts below it. Wherever they hold, so does `literal`."""
        seen: dict[Leaf | Derivation, None] = {}
        stack: list[Leaf | Derivation] = [self]
        while stack:  # not by recursion: a derivation may be thousands of rules deep
            if (premise := stack.pop()) not in seen:
                seen[premise] = None
                stack += premise.premises[::-1] if isinstance(premise, Derivation) else ()
        return tuple(premise for premise in seen if not isinstance(premise, Derivation))

    def __repr__(self) -> str:
        return f"<{self.literal} from {conjunction(self.basis)}>"


class Derivations:
    """A task's rules, ground as far as questions lead.

    Given all the atoms that may be `added`, derivations take those that are never true as static.
    """

    def __init__(
        self, task: Task, budget: Budget | None = None, added: Iterable[Atom] | None = None
    ) -> None:
        self._task, self._budget = task, budget or Budget()
        self._database, self._is_narrow = Database(task), added is not None
        for atom in dict.fromkeys(added or ()):
            if atom not in task.initial_atoms:
                self._database.relations[atom.predicate].extend([atom.args])
        self.level = {rule.name: n for n, rules in enumerate(task.strata) for rule in rules}
        self._ways = Memo(self._prepared)
        self.bodies = Memo(self._bodies)

    def of(self, literal: Literal, holds: Callable[[Leaf], bool]) -> Derivation | None:
        """A derivation of a ground derived literal from the basic facts that are known to hold."""
        return _Question(self, holds, self._budget).answer(literal)

    def reads(self, literal: Literal) -> list[Atom | Fluent]:
        """The basic atoms and the fluents on which a ground derived literal may depend."""
        found: dict[Atom | Fluent, None] = {}
        atoms, seen = [literal.atom], {literal.atom}
        for atom in atoms:
            self._budget.check()
            basic, derived = self._mentions[atom]
            found |= basic
            atoms += filterfalse(seen.__contains__, derived)
            seen.update(derived)
        return list(found)

    @cached_property
    def _mentions(self) -> Memo[Atom, tuple[dict[Atom | Fluent, None], dict[Atom, None]]]:
        """The basic things and the derived atoms in each atom's rules, whatever may be true."""
        bodies = Derivations(self._task, self._budget).bodies

        def split(atom: Atom) -> tuple[dict[Atom | Fluent, None], dict[Atom, None]]:
            parts = dict.fromkeys(x for _, body in bodies[Literal(atom)] for x in parts_read(body))
            derived = {x: None for x in parts if isinstance(x, Atom) and x.predicate in self.level}
            return dict.fromkeys(filterfalse(derived.__contains__, parts)), derived

        return Memo(split)

    def count(self, _what: str, _amount: int, /) -> None:
        self._budget.check()

    def _prepared(self, formula: Formula) -> list[tuple[Quantifier, list[Formula]]]:
        """For each way to meet a formula: a join for its static literals, and its other parts."""

        def changes(part: Formula) -> bool:
            return not isinstance(part, Literal) or part.atom.predicate in self._database.changing

        def is_joined(part: Formula) -> bool:
            is_atom = isinstance(part, Literal) and part.positive and self.is_basic(part)
            return (is_atom and self._is_narrow) or not changes(part)

        ways = []
        for variables, body in flattened(formula):
            joined = conjunction(filter(is_joined, conjuncts(body)))
            rest = sorted(filter(changes, conjuncts(body)), key=lambda x: not self.is_basic(x))
            ways.append((Quantifier(self._database, variables, joined), rest))
        return ways

    def _ground(self, formula: Formula, outer: Substitution) -> Formula:
        """The formula without quantifiers or static literals."""
        if isinstance(formula, Forall):
            return complement(self._ground(complement(formula), outer))
        return disjunction(
            conjunction([self._part(part, values) for part in rest])
            for quantifier, rest in self._ways[formula]
            for values in quantifier.bindings(outer, self)
        )

    def _part(self, part: Formula, values: Substitution) -> Formula:
        if isinstance(part, Literal):
            return part.substitute(values)
        if isinstance(part, Comparison):
            return self._task.expand(part.substitute(values))
        return self._ground(part, values)

    def is_basic(self, part: Formula) -> bool:
        if isinstance(part, Literal):
            return part.atom.predicate not in self.level
        return isinstance(part, Comparison)

    def _bodies(self, literal: Literal) -> list[tuple[Rule | None, Formula]]:
        """Ground formulas, any of which makes the literal true."""
        if not literal.positive:
            ways = disjunction(body for _, body in self.bodies[literal.negated()])
            return [(None, complement(ways))]
        rules = self._task.rules_for(literal.atom)
        bodies = ((r, way) for r, head in rules for way in disjuncts(self._ground(r.body, head)))
        return [(rule, body) for rule, body in bodies if not _is_contradictory(body)]


def _is_contradictory(body: Formula) -> bool:
    parts = conjuncts(body)
    return any(isinstance(part, Literal) and part.negated() in parts for part in parts)


class _Question:
    """Settles the literals below one, a stratum at a time.

    A positive literal needs a derivation that does not rest on itself, so those grow from none.
    Negative ones may rest on each other, so they shrink from all.
    """

    def __init__(self, rules: Derivations, holds: Callable[[Leaf], bool], budget: Budget) -> None:
        self._rules, self._budget = rules, budget
        self._holds = Memo(holds)
        self._readers: dict[Leaf, list[Literal]] = defaultdict(list)
        self._true: dict[Literal, tuple[Rule | None, list[Leaf]]] = {}

    def answer(self, literal: Literal) -> Derivation | None:
        below, level = [literal], self._rules.level
        self._readers[literal] = []
        for each in below:
            self._budget.check()
            for _, body in self._rules.bodies[each]:
                for read in self._undecided(body) or ():
                    below += () if read in self._readers else (read,)
                    self._readers[read].append(each)
        strata: dict[int, list[Literal]] = defaultdict(list)
        for each in below:
            strata[level[each.atom.predicate]].append(each)
        for number in sorted(strata):
            self._settle(strata[number])
        return self._derivation(literal) if literal in self._true else None

    def _undecided(self, formula: Formula) -> list[Literal] | None:
        """The derived literals that the formula still turns on, or `None` if it cannot hold."""
        if not isinstance(formula, And | Or):
            assert isinstance(formula, Literal | Comparison)
            if isinstance(formula, Literal) and not self._rules.is_basic(formula):
                return [formula]
            return [] if self._holds[formula] else None
        found: list[Literal] = []
        for part in formula.parts:
            rest = self._undecided(part)
            if rest is None if isinstance(formula, And) else rest == []:
                return rest
            found += rest or ()
        return found if found or isinstance(formula, And) else None

    def _support(self, formula: Formula) -> list[Leaf] | None:
        """Leaves, all true so far, that make the formula true."""
        if isinstance(formula, Or):
            return next((way for way in map(self._support, formula.parts) if way is not None), None)
        if isinstance(formula, And):
            found: list[Leaf] = []
            for part in map(self._support, formula.parts):
                if part is None:
                    return None
                found += part
            return found
        assert isinstance(formula, Literal | Comparison)
        basic = self._rules.is_basic(formula)
        return [formula] if (self._holds[formula] if basic else formula in self._true) else None

    def _settle(self, stratum: list[Literal]) -> None:
        self._true |= {each: (None, []) for each in stratum if not each.positive}
        inside, waiting = set(stratum), stratum[::-1]
        for each in waiting:
            self._budget.check()
            if each not in inside or each.positive == (each in self._true):
                continue
            ways = ((rule, self._support(body)) for rule, body in self._rules.bodies[each])
            way = next(((rule, found) for rule, found in ways if found is not None), None)
            if way:
                self._true[each] = way
                for leaf in () if each.positive else way[1]:  # it may yet be withdrawn
                    self._readers[leaf].append(each)
            else:
                self._true.pop(each, None)
            if each.positive == bool(way):
                waiting += self._readers[each]

    def _derivation(self, literal: Literal) -> Derivation:
        made: dict[Leaf, Derivation] = {}
        premises = Memo[Literal, list[Leaf]](lambda each: list(self._premises(each)))
        stack = [literal]
        while stack:
            top = stack[-1]
            lacking = [x for x in premises[top] if isinstance(x, Literal) and x in self._true]
            if lacking := [each for each in lacking if each not in made]:
                stack += lacking
            elif stack.pop() not in made:
                nested = tuple(made.get(each, each) for each in premises[top])
                made[top] = Derivation(top, self._true[top][0], nested)
        return made[literal]

    def _premises(self, literal: Literal) -> Iterator[Leaf]:
        """Negations that may rest on each other are taken together, so that no cycle shows."""
        level = self._rules.level
        group, seen = [literal], set[Leaf]([literal])
        for each in group:
            for leaf in self._true[each][1]:
                if leaf not in seen:
                    seen.add(leaf)
                    if (
                        isinstance(leaf, Literal)
                        and not literal.positive
                        and level.get(leaf.atom.predicate) == level[literal.atom.predicate]
                    ):
                        group.append(leaf)
                    else:
                        yield leaf
