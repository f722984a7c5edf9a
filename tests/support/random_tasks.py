"""Random tasks that are small enough for brute force, and yet make steps interact.

A domain is drawn at random and its whole state space is explored. The goal then describes one of
the states that lie furthest away, or something near it that no state satisfies.
"""

from fractions import Fraction
from itertools import islice, product

from attrs import evolve

from pop.model.action import Action
from pop.model.effects import Effect, Update
from pop.model.formulas import (
    EQUALS,
    OBJECT,
    Arithmetic,
    Atom,
    Comparison,
    Exists,
    Fluent,
    Forall,
    Literal,
    Variable,
    conjunction,
    disjunction,
)
from pop.model.task import Task
from pop.simulator import holds
from tests.support.brute_force import reachable_states

KINDS = ("strips", "costs", "adl", "counters")
MOST_STATES = 48


def random_task(rng, kind="strips"):
    """A task of one of `KINDS` that depends only on `rng`. About seven in ten have a plan."""
    assert kind in KINDS
    solvable = rng.random() < 0.7
    depth = rng.choice([0, 1, 2, 2, 3, 3, 3, 3, 4, 4]) if solvable else 2
    while True:
        maker = _Maker(rng, kind)
        task = maker.without_goal()
        space = list(islice(reachable_states(task), MOST_STATES + 1))
        if len(space) > MOST_STATES or max(len(calls) for _, calls, _ in space) < depth:
            continue
        for _ in range(8):
            goal = maker.goal(space, depth, solvable)
            steps = next((len(calls) for _, calls, s in space if holds(task, goal, s)), None)
            if (steps is not None and steps >= depth) if solvable else steps is None:
                return evolve(task, goal=goal)


class _Maker:
    def __init__(self, rng, kind):
        self.rng = rng
        self.kind = kind
        self.negation = rng.choice([0, 0.2, 0.35])
        names = "abc"[: rng.choice([2, 2, 3])]
        self.types = {}
        self.objects = dict.fromkeys(names, (OBJECT,))
        if self.chance(0.4):
            self.types = {"thing": (OBJECT,), "box": ("thing",), "place": (OBJECT,)}
            self.objects = {name: (rng.choice(list(self.types)),) for name in names}
        shapes = [[0] * 5, [0] * 6, [0, 0, 0, 1], [0, 0, 1, 1], [0, 1, 1], [1, 1], [0, 2], [1, 2]]
        self.changing = dict(zip("pqrtuv", rng.choice(shapes), strict=False))
        self.lifted = any(self.changing.values())
        self.arities = self.changing | ({"s": rng.choice([1, 2])} if self.chance(0.4) else {})
        self.counters = {}
        if kind == "counters":
            self.counters = rng.choice([{"n": 0}, {"n": 0}, {"n": 0, "m": 0}, {"n": 1}])

    def chance(self, probability):
        return self.rng.random() < probability

    def without_goal(self):
        rng = self.rng
        count = rng.randint(2, 4) if self.lifted else rng.randint(4, 7)
        values = {
            Fluent(name, args): rng.randint(0, 3)
            for name, arity in (self.counters | {"w": 1}).items()
            for args in product(self.objects, repeat=arity)
            if self.kind in ("costs", "counters") and self.chance(0.93)
        }
        functions = self.counters | ({"w": 1} if self.kind in ("costs", "counters") else {})
        return Task(
            tuple(self.action(f"act{number}") for number in range(count)),
            tuple(a for a in self.atoms(self.arities) if self.chance(0.6 if a[0] == "s" else 0.35)),
            conjunction([]),
            objects=self.objects,
            types=self.types,
            values=values,
            predicates=_signatures(self.arities),
            functions=_signatures(functions),
        )

    def atoms(self, arities):
        return [
            Atom(p, args) for p, n in arities.items() for args in product(self.objects, repeat=n)
        ]

    def variable(self, name):
        choices = [(OBJECT,), (OBJECT,), ("thing",), ("box",), ("place",), ("box", "place")]
        return Variable(name, self.rng.choice(choices)) if self.types else Variable(name)

    def terms(self, count, scope):
        return tuple(
            self.rng.choice(scope if scope and self.chance(0.85) else list(self.objects))
            for _ in range(count)
        )

    def atom(self, arities, scope):
        name = self.rng.choice(list(arities))
        return Atom(name, self.terms(arities[name], scope))

    def literal(self, scope):
        return Literal(self.atom(self.arities, scope), not self.chance(self.negation))

    def condition(self, scope, depth=2):
        """A literal, or now and then whatever else this kind of task allows."""
        if self.kind == "counters" and self.chance(0.2):
            return self.comparison(scope)
        if self.kind != "adl" or not depth or self.chance(0.6):
            return self.literal(scope)
        if self.lifted and self.chance(0.5):
            bound = self.variable(f"?v{depth}")
            inner = [*scope, bound.name, bound.name]
            parts = [self.condition(inner, depth - 1) for _ in range(self.rng.randint(1, 2))]
            if self.chance(0.5):
                return Exists((bound,), conjunction(parts))
            return Forall((bound,), disjunction(parts))
        both = conjunction(self.condition(scope, depth - 1) for _ in range(self.rng.randint(1, 2)))
        return disjunction([both, self.literal(scope)])

    def counter(self, scope):
        return Fluent(*self.atom(self.counters, scope))

    def comparison(self, scope):
        left, right = self.counter(scope), self.rng.randint(0, 3)
        if self.chance(0.25):
            other = self.rng.choice([self.counter(scope), Fluent("w", self.terms(1, scope))])
            left = Arithmetic(self.rng.choice("+-*"), left, other)
        return Comparison(self.rng.choice(["<", "<=", "=", "!=", ">=", ">"]), left, right)

    def action(self, name):
        rng = self.rng
        count = rng.choice([0, 1, 1, 2, 2]) if self.lifted else 0
        parameters = tuple(self.variable(variable) for variable in ("?x", "?y")[:count])
        scope = [parameter.name for parameter in parameters]
        pre = [self.condition(scope) for _ in range(rng.choice([0, 1, 1, 1, 2, 2]))]
        changes = [Literal(self.atom(self.changing, scope)) for _ in range(rng.choice([1, 1, 2]))]
        changes += [  # using up what it needs is what makes a step interfere with others
            part.negated()
            for part in pre
            if isinstance(part, Literal) and part.atom[0] in self.changing and self.chance(0.55)
        ]
        if self.chance(0.45):
            changes.append(Literal(self.atom(self.changing, scope), False))
        if scope and self.chance(0.25):
            sides = (scope[0], scope[1] if count == 2 else rng.choice(list(self.objects)))
            pre.append(Literal(Atom(EQUALS, sides), self.chance(0.25)))
        effects = [Effect(change) for change in dict.fromkeys(changes)]
        if self.kind == "adl":
            effects += [self.conditional_effect(scope) for _ in range(rng.choice([0, 1, 1, 2]))]
        if self.kind == "counters" and self.chance(0.7):
            update, guard = self.update(scope)
            if self.chance(0.2):
                effects.append(Effect(update, conjunction([self.literal(scope), *guard])))
            else:
                effects.append(Effect(update))
                pre += guard
        cost = 1
        if self.kind == "costs":
            cost = rng.choice(
                [0, 0, 1, 1, 2, 3, 7, Fraction(1, 2), Fluent("w", self.terms(1, scope))]
            )
        return Action(
            name,
            parameters=parameters,
            precondition=conjunction(pre),
            effects=tuple(effects),
            cost=cost,
        )

    def conditional_effect(self, scope):
        bound = (self.variable("?z"),) if self.lifted and self.chance(0.45) else ()
        inner = [*scope, "?z", "?z"] if bound else scope
        parts = [self.condition(inner, 1) for _ in range(self.rng.choice([not bound, 1, 1, 2]))]
        change = Literal(self.atom(self.changing, inner), self.chance(0.5))
        return Effect(change, conjunction(parts), bound)

    def update(self, scope):
        """An update, and a condition that keeps its counter within a few values."""
        counter = self.counter(scope)
        amount = self.rng.choice([1, 1, 2, Fluent("w", self.terms(1, scope))])
        sign = self.rng.choice(["+=", "+=", "-=", "-=", ":="])
        if sign == ":=":
            return Update(sign, counter, self.rng.choice([0, amount, self.counter(scope)])), []
        guard = Comparison("<", counter, 3) if sign == "+=" else Comparison(">=", counter, amount)
        return Update(sign, counter, amount), [guard]

    def goal(self, space, depth, solvable):
        rng = self.rng
        start = space[0][2]
        far = [state for _, calls, state in space if len(calls) >= depth]
        target, other = rng.choice(far), rng.choice(space)[2]
        parts = []
        for atom in self.atoms(self.changing):
            # Mixing two states gives goals that can each be reached, though perhaps not together.
            true = atom in (target if solvable or self.chance(0.5) else other).atoms
            wanted = 0.85 if true != (atom in start.atoms) else 0.4
            if (true or self.negation) and self.chance(wanted if true else wanted / 2):
                parts.append(Literal(atom, true))
        if not solvable and self.chance(0.3):
            parts.append(self.literal([]))
        parts = rng.sample(parts, min(len(parts), 4))
        if self.kind == "adl" and self.chance(0.6):
            parts.append(self.condition([]))
        for counter, value in target.values.items():
            if counter.name in self.counters and self.chance(0.6):
                parts.append(Comparison(rng.choice(["=", ">=", "<="]), counter, value))
        return conjunction(parts)


def _signatures(arities):
    return {name: tuple(map(Variable, ("?x", "?y")[:arity])) for name, arity in arities.items()}
