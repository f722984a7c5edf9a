"""A small prover for Horn clauses: SLD resolution, as in Prolog.

A term is a constant (a string), a variable (a string that starts with `?`), or a tuple of a functor
and its arguments. Two predicates are built in, for ground arguments: `!=`, and `not` by failure.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple, TypeAlias

from pop.model.formulas import is_variable
from pop.search.run import Run

Term: TypeAlias = "str | tuple[Term, ...]"
Goals: TypeAlias = "tuple[Term, Goals] | None"  # a linked list, whose tails the branches share

DIFFERENT = "!="
NOT = "not"


class Clause(NamedTuple):
    """`head` is true if all of `body` is."""

    head: Term
    body: tuple[Term, ...] = ()

    def __str__(self) -> str:
        return text(self.head) + (f" if {', '.join(map(text, self.body))}" if self.body else "")


def text(term: Term) -> str:
    if isinstance(term, str):
        return term.replace("??", "?", 1) if is_variable(term) else term
    functor, *args = map(text, term)
    if functor == DIFFERENT:
        return " != ".join(args)
    return f"{functor}({', '.join(args)})" if args else functor


class Prover:
    """Proves goals from `clauses`, depth first. Each goal that it takes up counts as a node."""

    def __init__(self, clauses: Iterable[Clause], run: Run) -> None:
        self.run = run
        self.clauses: dict[Term, list[Clause]] = {}
        for clause in clauses:
            self.clauses.setdefault(clause.head[0], []).append(clause)
        self.bindings: dict[str, Term] = {}  # in the order made, so that the latest can be undone
        self.renamings = count()

    def proofs(self, query: Iterable[Term]) -> Iterator[bool]:
        """Yield once for each proof, while `value` gives that proof's answer."""
        branches: list[Iterator[Goals]] = [iter([_before(tuple(query), None)])]
        while branches:
            for goals in branches[-1]:
                if goals is None:
                    yield True
                else:
                    self.run.budget.count_node()
                    branches.append(self._resolvents(*goals))
                    break
            else:
                branches.pop()

    def provable(self, goal: Term) -> bool:
        """Whether the goal has a proof. It leaves no bindings behind."""
        mark = len(self.bindings)
        found = any(self.proofs([goal]))
        self._undo(mark)
        return found

    def value(self, term: Term) -> Term:
        """The term with its bound variables replaced."""
        term = self._follow(term)
        return term if isinstance(term, str) else tuple(map(self.value, term))

    def _resolvents(self, goal: Term, rest: Goals) -> Iterator[Goals]:
        """What remains to be proved after each clause whose head unifies with the goal."""
        if goal[0] == DIFFERENT:
            if self.value(goal[1]) != self.value(goal[2]):
                yield rest
        elif goal[0] == NOT:
            if not self.provable(goal[1]):
                yield rest
        else:
            mark = len(self.bindings)
            for head, body in self.clauses.get(goal[0], ()):
                if self._may_match(goal, head):
                    suffix = f"'{next(self.renamings)}"
                    if self._unify(_renamed(head, suffix), goal):
                        self.run.generated += 1
                        yield _before(tuple(_renamed(part, suffix) for part in body), rest)
                    self._undo(mark)

    def _may_match(self, term: Term, pattern: Term) -> bool:
        """A quick test on functors and constants, which spares renaming most clauses."""
        if isinstance(pattern, str) and is_variable(pattern):
            return True
        term = self._follow(term)
        if isinstance(term, str):
            return term == pattern or is_variable(term)
        return term[0] == pattern[0] and all(map(self._may_match, term[1:], pattern[1:]))

    def _unify(self, left: Term, right: Term) -> bool:
        left, right = self._follow(left), self._follow(right)
        if left is right or (isinstance(left, str) and left == right):
            return True
        for variable, other in ((left, right), (right, left)):
            if isinstance(variable, str) and is_variable(variable):
                self.bindings[variable] = other
                return True
        if isinstance(left, str) or isinstance(right, str) or len(left) != len(right):
            return False
        return all(map(self._unify, left, right))

    def _follow(self, term: Term) -> Term:
        while isinstance(term, str) and term in self.bindings:
            term = self.bindings[term]
        return term

    def _undo(self, mark: int) -> None:
        while len(self.bindings) > mark:
            self.bindings.popitem()


def _renamed(term: Term, suffix: str) -> Term:
    if isinstance(term, str):
        return term + suffix if is_variable(term) else term
    return tuple([_renamed(part, suffix) for part in term])


def _before(terms: tuple[Term, ...], rest: Goals) -> Goals:
    for term in reversed(terms):
        rest = (term, rest)
    return rest
