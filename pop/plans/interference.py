"""Which steps may not run at the same instant."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from pop.bitset import members
from pop.model.effects import Update
from pop.model.formulas import Atom, Fluent, Literal
from pop.plans.bundles import Bundle
from pop.plans.changes import Changes
from pop.plans.order import Order

_ADDITIVE = "+"  # beside a fluent that is only increased or decreased; a sign stands beside an atom

_Write = tuple[Atom | Fluent, object]


def interference(changes: Changes) -> list[int]:
    """For each place, the places of the steps that it interferes with.

    Two steps interfere, as in PDDL 2.1, when one changes what the other reads, when one adds what
    the other deletes, or when both update a fluent and not both by adding. Any others commute.
    """
    writers: dict[Atom | Fluent, int] = defaultdict(int)
    alike: dict[_Write, int] = defaultdict(int)
    uses = [(b.places, changes.read_by(b), set(_written(changes, b))) for b in changes.all_bundles]
    for places, _, writes in uses:
        for write in writes:
            writers[write[0]] |= places
            alike[write] |= places

    found = [0] * len(changes.ids)
    for places, reads, writes in uses:
        others = 0
        for thing in reads:
            others |= writers[thing]
        for thing, how in writes:
            opposed = alike[thing, None if how == _ADDITIVE else not how]
            others |= changes.readers.get(thing, 0) | (writers[thing] if how is None else opposed)
        for place in members(places):
            found[place] |= others & ~(1 << place | 1 << len(found) - 1)
    return found


def conflicts(changes: Changes, order: Order) -> list[int]:
    """For each place, the unordered places that interfere with it, or that a block keeps apart."""
    found = interference(changes)
    for block in (order.real, *order.blocks):
        units = order.units(block)
        grouped = sum(unit for unit in units if unit.bit_count() > 1)
        for unit in units if grouped else ():
            for place in members(unit):
                found[place] |= block & ~unit if unit & grouped else grouped
    return [places & order.unordered(place) for place, places in enumerate(found)]


def _written(changes: Changes, bundle: Bundle) -> Iterator[_Write]:
    """With the deletes that an add overrides, which is how a step holds a resource as it runs."""
    changes.budget.check()
    written = {effect.change for effect in bundle.effects}
    for change in written:
        if isinstance(change, Update):
            yield change.fluent, _ADDITIVE if change.additive else None
        else:
            yield change
    task, action = changes.task, bundle.action
    values = dict(zip((p.name for p in action.parameters), bundle.args, strict=True))
    for effect in action.effects if len(action.effects) > 1 else ():
        if isinstance(effect.change, Literal) and not effect.change.positive:
            names = [variable.name for variable in effect.variables]
            for objects in product(*(task.objects_of(v.types) for v in effect.variables)):
                deleted = effect.change.substitute(values | dict(zip(names, objects, strict=True)))
                if deleted.negated() in written:
                    yield deleted
