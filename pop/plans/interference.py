"""Which steps may not run at the same instant."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from pop.model.effects import Update
from pop.model.formulas import Atom, Fluent, Literal
from pop.plans.changes import Changes
from pop.plans.knowledge import mentioned, operands, target


def interference(changes: Changes) -> list[int]:
    """For each place, the places of the steps that it interferes with.

    Two steps interfere, as in PDDL 2.1, when one changes what the other reads, when one adds what
    the other deletes, or when both update a counter. Any others commute.
    """
    readers: dict[Atom | Fluent, int] = defaultdict(int)
    writers: dict[Literal | Fluent, int] = defaultdict(int)
    places = range(1, len(changes.ids) - 1)
    touched = [(set(_read(changes, place)), set(_written(changes, place))) for place in places]
    for place, (read, written) in zip(places, touched, strict=True):
        for thing in read:
            readers[thing] |= 1 << place
        for changed in written:
            writers[changed] |= 1 << place

    found = [0]
    for place, (read, written) in zip(places, touched, strict=True):
        others = 0
        for thing in read:
            if isinstance(thing, Fluent):
                others |= writers[thing]
            else:
                others |= writers[Literal(thing)] | writers[Literal(thing, False)]
        for changed in written:
            if isinstance(changed, Fluent):
                others |= readers[changed] | writers[changed]
            else:
                others |= readers[changed.atom] | writers[changed.negated()]
        found.append(others & ~(1 << place))
    return [*found, 0]


def _read(changes: Changes, place: int) -> Iterator[Atom | Fluent]:
    effects = changes.effects[place]
    for formula in (changes.needs[place], *(effect.condition for effect in effects)):
        yield from (k.atom if isinstance(k, Literal) else k for k in mentioned(formula))
    for effect in effects:
        if isinstance(effect.change, Update):
            yield from operands(effect.change)


def _written(changes: Changes, place: int) -> Iterator[Literal | Fluent]:
    """With the deletes that an add overrides, which is how a step holds a resource as it runs."""
    changes.budget.check()
    written = [target(effect) for effect in changes.effects[place]]
    yield from written
    task, step = changes.task, changes.steps[place - 1]
    action = task.action(step.action)
    values = dict(zip((p.name for p in action.parameters), step.args, strict=True))
    for effect in action.effects:
        if isinstance(effect.change, Literal) and not effect.change.positive:
            names = [variable.name for variable in effect.variables]
            for objects in product(*(task.objects_of(v.types) for v in effect.variables)):
                deleted = effect.change.substitute(values | dict(zip(names, objects, strict=True)))
                if deleted.negated() in written:
                    yield deleted
