"""Relaxed reachability on the lifted task, by semi-naive evaluation of Datalog rules.

After Helmert (2009). Conditions that a join cannot check count as true here, so the result may hold
too much; `pruning` makes it exact once the task is ground.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import filterfalse

from pop.grounding.database import Database
from pop.grounding.joins import Join, Pattern, Relation, Row, picker
from pop.grounding.size import Meter
from pop.model.action import Action
from pop.model.formulas import (
    TRUE,
    Atom,
    Formula,
    Literal,
    Variable,
    conjunction,
    conjuncts,
    is_variable,
)


class _Rule:
    """For all values of `variables` that may satisfy `body`, the atoms of `head` are reachable."""

    def __init__(
        self, database: Database, variables: Sequence[Variable], body: Formula, head: list[Atom]
    ) -> None:
        self.patterns, self._domains, constants = database.query(variables, body)
        in_head = (term for atom in head for term in atom.args if not is_variable(term))
        self._constants = tuple(dict.fromkeys((*constants, *in_head)))
        self._terms = (*self._domains, *self._constants)
        self.head = [
            (database.relations[predicate], picker([self._terms.index(term) for term in args]))
            for predicate, args in head
        ]
        self.arity = len(variables)
        self.size = self.arity + len(conjuncts(body)) + len(head)
        self.found: list[Row] | None = None  # kept only for an action's own rule
        self._joins: dict[Pattern, tuple[int, Relation, Join]] = {}

    def blocker(self) -> Relation | None:
        """A relation that must grow before the rule can have any answer."""
        for relation, terms, present in self.patterns:
            is_ground = not any(map(is_variable, terms))
            if present and not (terms in relation.members if is_ground else relation.rows):
                return relation
        return None

    def answers(self, meter: Meter) -> Iterator[list[Row]]:
        join = Join(self.patterns, self._domains, self._constants, self._terms)
        return join.batches(self._constants, meter)

    def new_answers(self, grown: Relation, rows: list[Row], meter: Meter) -> Iterator[list[Row]]:
        """The answers that use one of `rows`, the latest of the relation `grown`."""
        triggers = [p for p in self.patterns if p.relation is grown and p.present]
        fresh = set(rows) if len(triggers) > 1 else set()
        for position, trigger in enumerate(triggers):
            for batch in self._join_from(trigger, rows).batches(self._constants, meter):
                kept = batch
                for earlier in triggers[:position]:  # it has found those that it matches too
                    pick = picker([self._terms.index(term) for term in earlier.terms])
                    kept = [row for row in kept if pick(row) not in fresh]
                yield kept

    def _join_from(self, trigger: Pattern, rows: list[Row]) -> Join:
        # The order of a join is chosen again whenever its relations have doubled.
        scale = sum(len(pattern.relation.rows).bit_length() for pattern in self.patterns)
        if trigger not in self._joins or self._joins[trigger][0] != scale:
            latest = Relation()
            others = [pattern for pattern in self.patterns if pattern != trigger]
            first = Pattern(latest, trigger.terms)
            join = Join(others, self._domains, self._constants, self._terms, first)
            self._joins[trigger] = scale, latest, join
        _, latest, join = self._joins[trigger]
        latest.reset(rows)
        return join


def explore(database: Database, meter: Meter) -> list[list[Row]]:
    """Fill `database` with the reachable atoms, and return each action's reachable arguments."""
    rules, arguments = [], []
    for action in database.task.actions:
        meter.budget.check()
        own, *conditional = _rules(database, action)
        own.found = []
        arguments.append(own.found)
        rules += [own, *conditional]
    _Fixpoint(meter).run(rules)
    return arguments


def _rules(database: Database, action: Action) -> Iterator[_Rule]:
    heads: dict[tuple[tuple[Variable, ...], Formula], list[Atom]] = {((), TRUE): []}
    for effect in action.effects:
        if isinstance(effect.change, Literal) and effect.change.positive:
            heads.setdefault((effect.variables, effect.condition), []).append(effect.change.atom)
    for (variables, condition), head in heads.items():
        apart = {v.name: f"{v.name} of the effect" for v in variables}  # it may hide a parameter
        inner = [Variable(apart[v.name], v.types) for v in variables]
        body = conjunction([action.precondition, condition.substitute(apart)])
        atoms = [atom.substitute(apart) for atom in head]
        yield _Rule(database, [*action.parameters, *inner], body, atoms)


class _Fixpoint:
    """Hands new rows to the rules, one relation at a time, so that no answer is found twice."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._pending: dict[Relation, dict[Row, None]] = {}
        self._blocked: dict[Relation, list[_Rule]] = defaultdict(list)
        self._active: dict[Relation, list[_Rule]] = defaultdict(list)

    def run(self, rules: list[_Rule]) -> None:
        self._wake(rules)
        while self._pending:
            relation = next(iter(self._pending))
            rows = list(self._pending.pop(relation))
            relation.extend(rows)
            for rule in self._active[relation]:
                self._derive(rule, rule.new_answers(relation, rows, self._meter))
            self._wake(self._blocked.pop(relation, []))

    def _wake(self, rules: list[_Rule]) -> None:
        for rule in rules:
            if blocker := rule.blocker():
                self._blocked[blocker].append(rule)
                continue
            self._derive(rule, rule.answers(self._meter))
            open_patterns = (p for p in rule.patterns if any(map(is_variable, p.terms)))
            for relation in dict.fromkeys(pattern.relation for pattern in open_patterns):
                self._active[relation].append(rule)

    def _derive(self, rule: _Rule, answers: Iterator[list[Row]]) -> None:
        for batch in answers:
            self._meter.count("arguments and literals", len(batch) * rule.size)
            if rule.found is not None:
                self._meter.count("ground actions", len(batch))
                rule.found += map(picker(range(rule.arity)), batch)
            for relation, pick in rule.head:
                if new := dict.fromkeys(
                    filterfalse(relation.members.__contains__, map(pick, batch))
                ):
                    pending = self._pending.setdefault(relation, {})
                    before = len(pending)
                    pending.update(new)
                    self._meter.count("reachable atoms", len(pending) - before)
