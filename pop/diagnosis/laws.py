"""What a model's actions conserve, such as "each package is at one place or in one vehicle".

Sound models are full of such laws and a slip breaks one, so they tell what its author meant. They
are found as invariants are (Helmert 2009), but count adds against deletes and prove nothing.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

from attrs import frozen

from pop.model.action import Action
from pop.model.formulas import EQUALS, TRUE, Atom, Formula, Literal, conjuncts
from pop.model.task import Task

_MOST_CANDIDATES = 400

Key = tuple[str, ...]


class Move(NamedTuple):
    """What an action, or one of its conditional effects, needs and changes."""

    action: Action
    needs: tuple[Atom, ...]
    adds: tuple[Atom, ...]
    deletes: tuple[Atom, ...]
    conditional: bool


@frozen
class Law:
    """Each key, which is an atom's arguments at these places, keeps its number of true atoms."""

    places: frozenset[tuple[str, tuple[int, ...]]]  # a predicate, and the places of the key

    @cached_property
    def keyed(self) -> dict[str, tuple[int, ...]]:
        return dict(self.places)

    def key(self, atom: Atom) -> Key | None:
        places = self.keyed.get(atom.predicate)
        return None if places is None else tuple([atom.args[place] for place in places])

    def counts(self, atoms: Iterable[Atom]) -> Counter[Key]:
        return Counter([key for key in map(self.key, atoms) if key is not None])

    def patterns(self, task: Task, key: Key) -> list[Atom]:
        """The atoms that count for a key, with `?` where any object may stand."""
        found = []
        for predicate, places in sorted(self.places):
            parameters, named = task.predicates[predicate], dict(zip(places, key, strict=True))
            fits = (
                n[0] == "?" or task.is_instance(n, parameters[p].types) for p, n in named.items()
            )
            if all(fits):
                found.append(
                    Atom(predicate, tuple(named.get(p, "?") for p in range(len(parameters))))
                )
        return found


def moves(task: Task) -> list[Move]:
    found = []
    for action in task.actions:
        groups: dict[Formula, list[Literal]] = {}
        for effect in action.effects:
            if isinstance(effect.change, Literal):
                groups.setdefault(effect.condition, []).append(effect.change)
        for condition, changes in groups.items():
            needs = (*needed(action.precondition), *needed(condition))
            adds = [each.atom for each in changes if each.positive]
            deletes = tuple(e.atom for e in changes if not e.positive and e.atom not in adds)
            new = tuple(atom for atom in adds if atom not in needs)
            found.append(Move(action, needs, new, deletes, condition != TRUE))
    return found


def needed(formula: Formula) -> list[Atom]:
    literals = [part for part in conjuncts(formula) if isinstance(part, Literal)]
    return [each.atom for each in literals if each.positive and each.atom.predicate != EQUALS]


def find_laws(task: Task) -> list[Law]:
    """The laws that seem meant."""
    every = moves(task)
    added = {atom.predicate for move in every for atom in move.adds}
    changers: defaultdict[str, set[int]] = defaultdict(set)
    for number, move in enumerate(every):
        for atom in (*move.adds, *move.deletes):
            changers[atom.predicate].add(number)
    waiting = deque(
        Law(frozenset([(name, tuple(p for p in range(len(parameters)) if p != free))]))
        for name, parameters in task.predicates.items()
        if name in added
        for free in (*range(len(parameters)), None)
    )
    seen: set[Law] = set()
    found = []
    while waiting and len(seen) < _MOST_CANDIDATES:
        if (law := waiting.popleft()) in seen:
            continue
        seen.add(law)
        concerned = [every[n] for n in sorted({n for name in law.keyed for n in changers[name]})]
        for move in concerned:
            gained, lost = law.counts(move.adds), law.counts(move.deletes)
            if gained.items() != lost.items():
                surplus = gained - lost
                key = next(iter(surplus or lost - gained))
                waiting += _widened(law, key, move.deletes if surplus else move.adds)
                break
        else:
            if _seems_meant(law, concerned):
                found.append(law)
    return found


def _seems_meant(law: Law, every: list[Move]) -> bool:
    """One action that turns a fact into another kind shows no intent, as cooking does not."""
    movers = [move for move in every if law.counts(move.adds)]
    return len({move.action.name for move in movers}) > 1 or any(
        add.predicate == delete.predicate and law.key(add) is not None
        for move in movers
        for add, delete in product(move.adds, move.deletes)
    )


def _widened(law: Law, key: Key, atoms: Iterable[Atom]) -> Iterator[Law]:
    """The law with the predicate of each atom that would make up for a change at `key`."""
    for atom in atoms:
        fits = len(set(key)) == len(key) >= len(atom.args) - 1 and set(key) <= set(atom.args)
        if fits and law.key(atom) is None:
            yield Law(law.places | {(atom.predicate, tuple(map(atom.args.index, key)))})


def covered(laws: Iterable[Law]) -> set[tuple[str, tuple[int, ...]]]:
    """The predicates that some law speaks of, each with the key under which it does."""
    return {each for law in laws for each in law.places}


def miscounts(task: Task, laws: Iterable[Law]) -> Iterator[tuple[Law, Key, int]]:
    """The keys with no atom or several at the start, where one is the rule."""
    every = moves(task)
    for law in laws:
        counts, size = law.counts(task.init), len(next(iter(law.places))[1])
        if size == 0 and not counts:
            yield law, (), 0
        elif size == 1:
            numbers = {key: counts[key] for key in _subjects(task, law, every)}
            ones = sum(count == 1 for count in numbers.values())
            if 2 * ones >= len(numbers) - (len(numbers) == 1):
                yield from ((law, key, count) for key, count in numbers.items() if count != 1)


def _subjects(task: Task, law: Law, every: list[Move]) -> list[Key]:
    """The objects that some action could move under a law whose key is one object."""
    found: set[str] = set()
    columns: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
    for fact in task.init:
        for at, name in enumerate(fact.args):
            columns[fact.predicate, at].add(name)
    for move in every:
        for (term,) in law.counts(move.deletes):
            types = {parameter.name: parameter.types for parameter in move.action.variables()}
            names = set(task.objects_of(types[term])) if term in types else {term}
            for atom in move.needs:
                if term in atom.args and atom.predicate in task.static_predicates:
                    names &= columns[atom.predicate, atom.args.index(term)]
            found |= names
    return [(name,) for name in task.objects if name in found]
