"""The derived facts of a ground task: what defines each, and which of them hold in a state."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import compress, count

from pop.bitset import mask_of, members
from pop.grounding.conditions import alternatives, mentioned
from pop.grounding.task import Condition

_DIGITS = bytes.maketrans(b"01", bytes([0, 1]))
_MOST_PARTS = 64
_ANSWERS_KEPT = 2048  # by each


class Axioms:
    """A derived fact holds just where its definition does, and no fact may rest on itself.

    `layers` lists the derived atoms, so that a definition denies only those of earlier layers. The
    negation of atom `f`, if it is a fact, is `f + 1`. `relaxed` has, for each negation, a condition
    that it implies and that mentions no negation of its own cycle, for the delete relaxation.
    """

    def __init__(
        self,
        definitions: Mapping[int, Condition],
        layers: Sequence[Sequence[int]],
        relaxed: Mapping[int, Condition],
        opposite: Mapping[int, int],
        usual: set[int],
    ) -> None:
        self.opposite = opposite  # of each fact, derived or not, whose negation is a fact
        self.definitions = definitions
        self.relaxed = {**definitions, **relaxed}
        self.atoms = frozenset(atom for layer in layers for atom in layer)
        self.denials = frozenset(relaxed)
        self.mask = mask_of(definitions)
        self._mentioned = mask_of(x for fact in relaxed for x in mentioned(definitions[fact]))
        self._parts: list[tuple[int, Callable[[int], int]]] = []
        self._reasons: dict[int, Callable[[int], dict[int, tuple[int, ...]]]] = {}
        self.work = 1  # rough microseconds for a state
        for atoms in _independent(definitions, self.atoms):
            self._add_part(atoms, [[a for a in layer if a in atoms] for layer in layers], usual)

    def _add_part(self, atoms: set[int], layers: list[list[int]], usual: set[int]) -> None:
        """A step changes few parts' inputs, so each part remembers its own answers."""
        read = {fact for atom in atoms for fact in mentioned(self.definitions[atom])}
        denied = [atom for atom in atoms if atom + 1 in self.denials]
        evaluator = Evaluator(self.definitions, layers, [a for a in denied if a + 1 in read], usual)
        inputs, negated = mask_of(read) & ~self.mask, mask_of(denied)
        unpack = _dense_members if 8 * inputs.bit_count() > inputs.bit_length() else members
        derive = lru_cache(2)(lambda facts: evaluator.derive(set(unpack(facts))))

        def derived_bits(facts: int) -> int:
            bits = mask_of(derive(facts))
            return bits | (negated & ~bits) << 1

        self._parts.append((inputs, lru_cache(_ANSWERS_KEPT)(derived_bits)))
        self._reasons |= dict.fromkeys(atoms, lambda state: derive(state & inputs))
        self.work = max(self.work, len(read) // 6) + (len(self._parts) % 4 == 0)

    def close(self, state: int) -> int:
        """The state with just the derived facts that follow from its others."""
        state &= ~self.mask
        for inputs, derived_bits in self._parts:
            state |= derived_bits(state & inputs)
        return state

    def basis(self, state: int, facts: Iterable[int]) -> tuple[int, ...]:
        """These facts of the state, with basic facts that are enough for each derived one."""
        found = list(dict.fromkeys(facts))
        seen = set(found)
        true: set[int] | None = None
        for fact in found:
            below: Iterable[int] = ()
            if fact in self.atoms:
                below = self._reasons[fact](state)[fact]
            elif fact in self.definitions:  # negations may rest on each other
                true = true or set(members(state & self._mentioned))
                below = _support(self.definitions[fact], true) or ()
            found += [each for each in dict.fromkeys(below) if each not in seen]
            seen.update(below)
        return tuple([fact for fact in found if fact not in self.definitions])


def _dense_members(mask: int) -> Iterable[int]:
    """As `members`, and several times quicker where most bits are set."""
    return compress(count(), bin(mask)[:1:-1].encode().translate(_DIGITS))


def _independent(definitions: Mapping[int, Condition], atoms: frozenset[int]) -> list[set[int]]:
    """The atoms in groups, none of which reads another."""
    import networkx as nx

    graph: nx.Graph[int] = nx.Graph()
    graph.add_nodes_from(sorted(atoms))
    for atom in sorted(atoms):
        read = (fact for fact in mentioned(definitions[atom]) if fact in definitions)
        graph.add_edges_from((atom, fact if fact in atoms else fact - 1) for fact in read)
    groups = list(nx.connected_components(graph))
    size = -(-len(groups) // _MOST_PARTS)
    return [set().union(*groups[start : start + size]) for start in range(0, len(groups), size)]


class Evaluator:
    """Derives atoms a layer at a time, and the negations of the `denied` ones for later layers.

    It is quickest if the basic facts in `usual` hold more often than the others.
    """

    def __init__(
        self,
        definitions: Mapping[int, Condition],
        layers: Sequence[Sequence[int]],
        denied: Collection[int],
        usual: set[int],
    ) -> None:
        self._layers = [_Layer(definitions, layer, denied, usual) for layer in layers]

    def derive(self, true: set[int]) -> dict[int, tuple[int, ...]]:
        """Add to basic facts the atoms that follow, and give the facts that each rests on."""
        reasons: dict[int, tuple[int, ...]] = {}
        for layer in self._layers:
            layer.derive(true, reasons)
        return reasons


class _Layer:
    """Each body waits for its atoms of this layer, or without any for one of its other facts."""

    def __init__(
        self,
        definitions: Mapping[int, Condition],
        atoms: Sequence[int],
        denied: Collection[int],
        usual: set[int],
    ) -> None:
        inside = set(atoms)
        self._always: list[tuple[int, Condition]] = []
        waiting: dict[int, list[tuple[int, Condition]]] = defaultdict(list)
        for atom in atoms:
            for body in alternatives(definitions[atom]):
                triggers = [fact for fact in mentioned(body) if fact in inside]
                if inside.isdisjoint(body.facts):
                    triggers += sorted(body.facts, key=usual.__contains__)[:1]
                    if not body.facts:
                        self._always.append((atom, body))
                for fact in dict.fromkeys(triggers):
                    waiting[fact].append((atom, body))
        self._waiting = dict(waiting)
        self._denied = inside.intersection(denied)  # later layers read their negations

    def derive(self, true: set[int], reasons: dict[int, tuple[int, ...]]) -> None:
        waiting, holds = self._waiting, true.issuperset
        queue = [self._always, *[waiting[fact] for fact in sorted(waiting.keys() & true)]]
        for bodies in queue:
            for atom, body in bodies:
                if atom not in true and holds(body.facts):
                    facts = _support(body, true) if body.disjunctions else body.facts
                    if facts is not None:
                        true.add(atom)
                        reasons[atom] = facts
                        if atom in waiting:
                            queue.append(waiting[atom])
        true.update([atom + 1 for atom in self._denied - true])


def _support(condition: Condition, true: set[int]) -> tuple[int, ...] | None:
    """Facts among `true` that are enough for the condition, if it holds."""
    facts = condition.facts
    if not true.issuperset(facts):
        return None
    for options in condition.disjunctions:
        ways = (_support(option, true) for option in options)
        way = next((way for way in ways if way is not None), None)
        if way is None:
            return None
        facts += way
    return facts
