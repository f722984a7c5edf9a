"""Terms, literals, numeric expressions and formulas.

A term is a string: an object's name, or a variable's, which starts with `?`. Formulas are kept in
negation normal form, so that nothing downstream meets a `not` above an atom or an implication.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from attrs import field, frozen

from pop.model.names import call_text as call_text  # noqa: PLC0414 - exported beside the atoms
from pop.model.names import name_text

EQUALS = "="
OBJECT = "object"

# Formulas are walked by recursion, which this bound keeps well inside Python's limit.
MAX_NESTING = 100

Number: TypeAlias = int | Fraction
Substitution: TypeAlias = Mapping[str, str]


def number_text(number: Number) -> str:
    """A decimal numeral where one is exact, as in `2.5`; otherwise a ratio, as in `1/3`."""
    places = number.denominator.bit_length()
    scaled, rest = divmod(abs(number.numerator) * 10**places, number.denominator)
    if rest or number.denominator == 1:
        return str(number)
    whole, part = divmod(scaled, 10**places)
    return f"{'-' if number < 0 else ''}{whole}.{part:0{places}}".rstrip("0")


def is_variable(term: str) -> bool:
    return term.startswith("?")


@frozen
class Variable:
    """A parameter or quantified variable. It ranges over the objects of any of `types`."""

    name: str
    types: tuple[str, ...] = (OBJECT,)

    def __str__(self) -> str:
        if self.types == (OBJECT,):
            return name_text(self.name)
        return f"{name_text(self.name)}: {' | '.join(map(name_text, self.types))}"


# Atoms and literals are tuples, since large tasks build and hash them by the million.
class Atom(NamedTuple):
    """A predicate applied to terms. Equality is the predicate `=`."""

    predicate: str
    args: tuple[str, ...] = ()

    def substitute(self, values: Substitution) -> Atom:
        return Atom(self.predicate, tuple([values.get(term, term) for term in self.args]))

    def __str__(self) -> str:
        if self.predicate == EQUALS:
            return " = ".join(map(name_text, self.args))
        return call_text(self.predicate, self.args)


class Literal(NamedTuple):
    """An atom or its negation."""

    atom: Atom
    positive: bool = True

    def substitute(self, values: Substitution) -> Literal:
        return Literal(self.atom.substitute(values), self.positive)

    def negated(self) -> Literal:
        return Literal(self.atom, not self.positive)

    def __str__(self) -> str:
        if self.positive:
            return str(self.atom)
        if self.atom.predicate == EQUALS:
            return " != ".join(map(name_text, self.atom.args))
        return f"~{self.atom}"


@frozen
class Fluent:
    """A numeric function applied to terms, such as `fuel(truck)`."""

    name: str
    args: tuple[str, ...] = ()

    def substitute(self, values: Substitution) -> Fluent:
        return Fluent(self.name, tuple(values.get(term, term) for term in self.args))

    def __str__(self) -> str:
        return call_text(self.name, self.args)


@frozen
class Arithmetic:
    """One of `+ - * /` on two expressions."""

    operator: str
    left: Expression
    right: Expression

    def __str__(self) -> str:
        def operand(side: Expression) -> str:
            text = expression_text(side)
            ratio = isinstance(side, Fraction) and "/" in text
            return f"({text})" if ratio or isinstance(side, Arithmetic) else text

        return f"{operand(self.left)} {self.operator} {operand(self.right)}"


Expression: TypeAlias = Number | Fluent | Arithmetic

DURATION = Fluent("?duration")  # of the step in whose effect it stands


def expression_text(expression: Expression) -> str:
    return number_text(expression) if isinstance(expression, Number) else str(expression)


def substitute_expression(expression: Expression, values: Substitution) -> Expression:
    if isinstance(expression, Arithmetic):
        left, right = (
            substitute_expression(e, values) for e in (expression.left, expression.right)
        )
        return Arithmetic(expression.operator, left, right)
    return expression.substitute(values) if isinstance(expression, Fluent) else expression


def replace_fluents(expression: Expression, by: Mapping[Fluent, Expression]) -> Expression:
    if isinstance(expression, Arithmetic):
        left, right = (replace_fluents(side, by) for side in (expression.left, expression.right))
        return Arithmetic(expression.operator, left, right)
    return by.get(expression, expression) if isinstance(expression, Fluent) else expression


def fluents_in(expression: Expression) -> Iterator[Fluent]:
    if isinstance(expression, Arithmetic):
        yield from fluents_in(expression.left)
        yield from fluents_in(expression.right)
    elif isinstance(expression, Fluent):
        yield expression


_OPPOSITE = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<="}


@frozen
class Comparison:
    """One of `< <= = != >= >` on two expressions.

    Where either has no value it is false, and so is its negation. Only `complement` makes one that
    is true there instead, which `or_undefined` marks.
    """

    operator: str
    left: Expression
    right: Expression
    or_undefined: bool = field(default=False, repr=False)

    def substitute(self, values: Substitution) -> Comparison:
        left, right = (substitute_expression(e, values) for e in (self.left, self.right))
        return Comparison(self.operator, left, right, self.or_undefined)

    def negated(self) -> Comparison:
        return Comparison(_OPPOSITE[self.operator], self.left, self.right)

    def __str__(self) -> str:
        if self.or_undefined:
            return f"~({self.negated()})"
        bare = all(isinstance(side, Fluent) and not side.args for side in (self.left, self.right))
        if bare and self.operator in ("=", "!="):  # `a = b` would compare two objects
            left, right = (str(side).removesuffix("()") for side in (self.left, self.right))
            return f"{left}() {self.operator} {right}()"
        return f"{expression_text(self.left)} {self.operator} {expression_text(self.right)}"


@frozen
class And:
    parts: tuple[Formula, ...]

    def substitute(self, values: Substitution) -> And:
        return And(tuple(part.substitute(values) for part in self.parts))

    def negated(self) -> Or:
        return Or(tuple(part.negated() for part in self.parts))

    def __str__(self) -> str:
        return ", ".join(map(_bracketed, self.parts)) or "true"


@frozen
class Or:
    parts: tuple[Formula, ...]

    def substitute(self, values: Substitution) -> Or:
        return Or(tuple(part.substitute(values) for part in self.parts))

    def negated(self) -> And:
        return And(tuple(part.negated() for part in self.parts))

    def __str__(self) -> str:
        return " or ".join(map(_bracketed, self.parts)) or "false"


@frozen
class Exists:
    variables: tuple[Variable, ...]
    body: Formula

    def substitute(self, values: Substitution) -> Exists:
        return Exists(self.variables, self.body.substitute(without(values, self.variables)))

    def negated(self) -> Forall:
        return Forall(self.variables, self.body.negated())

    def __str__(self) -> str:
        return f"exists {', '.join(map(str, self.variables))} ({self.body})"


@frozen
class Forall:
    variables: tuple[Variable, ...]
    body: Formula

    def substitute(self, values: Substitution) -> Forall:
        return Forall(self.variables, self.body.substitute(without(values, self.variables)))

    def negated(self) -> Exists:
        return Exists(self.variables, self.body.negated())

    def __str__(self) -> str:
        return f"forall {', '.join(map(str, self.variables))} ({self.body})"


Formula: TypeAlias = Literal | Comparison | And | Or | Exists | Forall

TRUE = And(())
FALSE = Or(())


def _bracketed(formula: Formula) -> str:
    return f"({formula})" if isinstance(formula, And | Or) and formula.parts else str(formula)


def without(values: Substitution, bound: tuple[Variable, ...]) -> Substitution:
    """`values` less the variables that an inner quantifier binds anew."""
    names = {variable.name for variable in bound}
    return {name: value for name, value in values.items() if name not in names}


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, And) else (formula,)


def disjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, Or) else (formula,)


def conjunction(parts: Iterable[Formula]) -> Formula:
    """A flat conjunction without repeats, `TRUE` or `FALSE` among its parts."""
    flat = dict.fromkeys(inner for part in parts for inner in conjuncts(part))
    if FALSE in flat:
        return FALSE
    return next(iter(flat)) if len(flat) == 1 else And(tuple(flat))


def disjunction(parts: Iterable[Formula]) -> Formula:
    """A flat disjunction without repeats, `TRUE` or `FALSE` among its parts."""
    flat = dict.fromkeys(inner for part in parts for inner in disjuncts(part))
    if TRUE in flat:
        return TRUE
    return next(iter(flat)) if len(flat) == 1 else Or(tuple(flat))


def complement(formula: Formula) -> Formula:
    """The formula that is true exactly where `formula` is not, even if a fluent has no value."""
    if isinstance(formula, Literal):
        return formula.negated()
    if isinstance(formula, Comparison):
        sign = _OPPOSITE[formula.operator]
        return Comparison(sign, formula.left, formula.right, not formula.or_undefined)
    if isinstance(formula, Exists | Forall):
        dual = Forall if isinstance(formula, Exists) else Exists
        return dual(formula.variables, complement(formula.body))
    join = disjunction if isinstance(formula, And) else conjunction
    return join([complement(part) for part in formula.parts])


def leaves(formula: Formula) -> Iterator[Literal | Comparison]:
    """Every literal and comparison in a formula, left to right."""
    if isinstance(formula, And | Or):
        for part in formula.parts:
            yield from leaves(part)
    elif isinstance(formula, Exists | Forall):
        yield from leaves(formula.body)
    else:
        yield formula


def parts_read(formula: Formula) -> Iterator[Atom | Fluent]:
    """Every atom and fluent in a formula, left to right."""
    for leaf in leaves(formula):
        if isinstance(leaf, Literal):
            yield leaf.atom
        else:
            yield from (*fluents_in(leaf.left), *fluents_in(leaf.right))


def readable(formula: Formula) -> Formula:
    """What must hold for `formula` to be evaluated without reading an undefined value.

    Evaluation goes from left to right and stops once the answer is known, but a conjunction tests
    its parts without numbers first. So `weighed(?x), weight(?x) > 5` is safe either way round.
    """
    if isinstance(formula, Literal):
        return TRUE
    if isinstance(formula, Comparison):
        sides = (side for side in (formula.left, formula.right) if not isinstance(side, Number))
        return conjunction(Comparison("=", side, side) for side in sides)
    if isinstance(formula, Exists | Forall):
        body = readable(formula.body)
        return TRUE if body == TRUE else Forall(formula.variables, body)
    parts = [(part, readable(part)) for part in formula.parts]
    if isinstance(formula, And):
        parts = [(complement(p), need) for p, need in sorted(parts, key=lambda p: p[1] != TRUE)]
    return conjunction(
        disjunction([*(stop for stop, _ in parts[:index]), need])
        for index, (_, need) in enumerate(parts)
        if need != TRUE
    )


def terms_in(leaf: Literal | Comparison) -> tuple[str, ...]:
    if isinstance(leaf, Literal):
        return leaf.atom.args
    sides = (leaf.left, leaf.right)
    return tuple(term for side in sides for fluent in fluents_in(side) for term in fluent.args)


def free_variables(formula: Formula) -> tuple[str, ...]:
    """The variables that no quantifier binds, in the order in which they first occur."""
    if isinstance(formula, And | Or):
        names = [name for part in formula.parts for name in free_variables(part)]
    elif isinstance(formula, Exists | Forall):
        bound = {variable.name for variable in formula.variables}
        names = [name for name in free_variables(formula.body) if name not in bound]
    else:
        names = [term for term in terms_in(formula) if is_variable(term)]
    return tuple(dict.fromkeys(names))


def bound_variables(formula: Formula) -> Iterator[Variable]:
    """The variables of every quantifier in a formula."""
    if isinstance(formula, And | Or):
        for part in formula.parts:
            yield from bound_variables(part)
    elif isinstance(formula, Exists | Forall):
        yield from formula.variables
        yield from bound_variables(formula.body)


def nesting(whole: Formula | Expression) -> int:
    """How many connectives, quantifiers and operators stand above the deepest leaf."""
    depth, level = -1, [whole]
    while level:
        depth, parents, level = depth + 1, level, []
        for parent in parents:
            if isinstance(parent, And | Or):
                level += parent.parts
            elif isinstance(parent, Exists | Forall):
                level.append(parent.body)
            elif isinstance(parent, Comparison | Arithmetic):
                level += (parent.left, parent.right)
    return depth
