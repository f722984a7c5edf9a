"""Grounding the rules of derived predicates, for just the atoms that some condition asks about."""

from collections.abc import Iterable, Iterator, Mapping

from attrs import evolve

from pop.bitset import members
from pop.datalog.database import Quantifier
from pop.grounding.conditions import alternatives, any_of, assuming, mentioned, negation
from pop.grounding.derived import Axioms, Evaluator
from pop.grounding.facts import Facts
from pop.grounding.formulas import FormulaGrounder
from pop.grounding.pruning import Rule
from pop.grounding.task import Condition, GroundTask
from pop.model.clauses import Clause
from pop.model.formulas import And, Literal, conjuncts, leaves
from pop.model.task import Task

_NEVER = Condition((), ((),))


class Definitions:
    """What defines the derived atoms that were mentioned, and those that their rules mention.

    It works on literal numbers. The stages of grounding call its methods in their order here.
    """

    def __init__(self, grounder: FormulaGrounder) -> None:
        self._grounder, self._task = grounder, grounder.database.task
        self._budget = grounder.meter.budget
        self._bodies: dict[int, Condition] = {}  # by the positive literal
        self._reasons: dict[int, tuple[int, ...]] = {}  # of the atoms that hold at first
        task = self._task
        joins = {id(rule): list(map(self._join, rule.clauses)) for rule in task.rules}
        for number, atom in enumerate(grounder.numbering.atoms):  # which grow
            if atom.predicate in task.derived_predicates:
                grounder.meter.count("reachable atoms", 1)
                ways = (
                    grounder.condition(body, values)
                    for rule, head in task.rules_for(atom)
                    for quantifier, body in joins[id(rule)]
                    for values in quantifier.bindings(head, grounder.meter)
                )
                self._bodies[2 * number] = any_of(ways) or _NEVER

    def initial(self, true: set[int]) -> Iterable[int]:
        """The derived atoms that hold at first, given the other atoms that do."""
        if self._bodies:
            atoms = range(0, 2 * len(self._grounder.numbering.atoms), 2)
            basic = {n + (n not in true) for n in atoms if n not in self._bodies}
            layers = self._layers(self._bodies)
            self._reasons = Evaluator(self._bodies, layers, self._bodies, basic).derive(basic)
        return self._reasons

    def consequences(self) -> Iterator[Rule]:
        """An atom may come true by any body, and false if its first derivation may be cut."""
        for atom, definition in self._bodies.items():
            yield from ((*body, (atom,)) for body in alternatives(definition))
            yield from (((x ^ 1,), (), (atom ^ 1,)) for x in self._reasons.get(atom, ()))

    def simplify(self, possible: set[int]) -> None:
        """Decide the literals that never change."""
        for atom, definition in self._bodies.items():
            self._budget.check()
            self._bodies[atom] = assuming(definition, lambda x: x ^ 1 not in possible) or _NEVER

    def implied(self, literal: int) -> Iterable[int]:
        """What matters if this literal does."""
        definition = self._bodies.get(literal & ~1)
        return [x ^ literal & 1 for x in mentioned(definition)] if definition else ()

    def below(self, literals: set[int]) -> set[int]:
        """The literals, and all that it takes to tell whether the derived ones among them hold."""
        found = set(literals)
        waiting = [literal for literal in found if literal & ~1 in self._bodies]
        while waiting:
            self._budget.check()
            literal = waiting.pop()
            fresh = {literal & ~1, *self.implied(literal)} - found
            found |= fresh
            waiting += [each for each in fresh if each & ~1 in self._bodies]
        return found

    def finish(self, ground: GroundTask, facts: Facts) -> GroundTask:
        """The ground task with its axioms."""
        numbers, rename = facts.numbers, facts.condition
        bodies = {atom: body for atom, body in self._bodies.items() if atom in numbers}
        if not bodies:
            return ground
        denials = {
            atom ^ 1: negation(b) or _NEVER for atom, b in bodies.items() if atom ^ 1 in numbers
        }
        cycles = self._cycles(denials)
        relaxed = {}
        for literal, denial in denials.items():
            self._budget.check()
            rest = assuming(denial, cycles.get(literal, set()).__contains__)
            relaxed[numbers[literal]] = rename(rest or _NEVER)
        axioms = Axioms(
            {numbers[literal]: rename(body) for literal, body in (bodies | denials).items()},
            [[numbers[atom] for atom in layer] for layer in self._layers(bodies)],
            relaxed,
            {fact: numbers[x ^ 1] for x, fact in numbers.items() if x ^ 1 in numbers},
            set(members(ground.init)),
        )
        return evolve(ground, axioms=axioms)

    def _join(self, clause: Clause) -> tuple[Quantifier, And]:
        variables, body = clause
        basic_first = And(tuple(sorted(conjuncts(body), key=self._is_derived)))
        return Quantifier(self._grounder.database, variables, body), basic_first

    def _is_derived(self, part: object) -> bool:
        return isinstance(part, Literal) and part.atom.predicate in self._task.derived_predicates

    def _layers(self, atoms: Iterable[int]) -> list[list[int]]:
        depths, named = _negation_depths(self._task), self._grounder.numbering.atoms
        layers: list[list[int]] = [[] for _ in range(max(depths.values()) + 1)]
        for atom in atoms:
            layers[depths[named[atom >> 1].predicate]].append(atom)
        return layers

    def _cycles(self, bodies: Mapping[int, Condition]) -> dict[int, set[int]]:
        """For each literal of a recursive predicate, those that lie on a cycle with it."""
        import networkx as nx

        named, recursive = self._grounder.numbering.atoms, self._task.recursive_predicates
        graph: nx.DiGraph[int] = nx.DiGraph()
        for atom, body in bodies.items():
            if named[atom >> 1].predicate in recursive:
                graph.add_edges_from((atom, x) for x in mentioned(body) if x in bodies)
        return {atom: cycle for cycle in nx.strongly_connected_components(graph) for atom in cycle}


def _negation_depths(task: Task) -> dict[str, int]:
    """For each derived predicate, the most negations of derived ones on a chain of rules below."""
    depths: dict[str, int] = {}
    for rules in task.strata:
        read = (leaf for rule in rules for leaf in leaves(rule.body) if isinstance(leaf, Literal))
        lower = [depths[a.predicate] + (not sign) for a, sign in read if a.predicate in depths]
        depths |= dict.fromkeys((rule.name for rule in rules), max(lower, default=0))
    return depths
