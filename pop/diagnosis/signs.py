"""The signs of a slip that show in a model whether or not it has a plan."""

from collections.abc import Iterator
from itertools import islice, product

from pop.diagnosis.edits import Edit, Part, plain_literals, swaps
from pop.diagnosis.findings import Finding, Slip, Spot
from pop.diagnosis.laws import Key, Law, Move, covered, find_laws, miscounts, moves, needed
from pop.grounding import ground
from pop.grounding.mutexes import find_mutexes, without_impossible
from pop.limits import Budget
from pop.model.action import Action
from pop.model.effects import Effect, Update
from pop.model.formulas import (
    EQUALS,
    TRUE,
    And,
    Atom,
    Comparison,
    Fluent,
    Literal,
    fluents_in,
    free_variables,
    leaves,
)
from pop.model.task import Task

_MOST_EFFECTS = 20_000  # in all the changed domains whose laws are sought for one kind of sign
_MOST_REVIVALS = 12  # dead actions to try it for, since each try grounds the task


def forgotten_deletes(task: Task, laws: list[Law], budget: Budget) -> Iterator[Finding]:
    """Deletes without which an action multiplies what it should move."""
    every = moves(task)
    used_up = {atom.predicate for move in every for atom in move.deletes if atom in move.needs}
    # The two must be stages of a round, and not a mark left for good or a fixed fact.
    suspects = (
        (move._replace(adds=stages), atom)
        for move in every
        for atom in (() if move.conditional else move.needs)
        if atom not in move.deletes and atom.predicate not in task.static_predicates
        if (stages := tuple(a for a in move.adds if a.predicate in {atom.predicate, *used_up}))
    )
    for move, atom in islice(suspects, _trials(task)):
        budget.check()
        if found := _forgotten_delete(task, laws, move, atom):
            yield found


def _trials(task: Task) -> int:
    """For how many changes the laws may be sought anew. Only a ground domain has more to try."""
    return _MOST_EFFECTS // max(sum(len(action.effects) for action in task.actions), 1)


def forgotten_preconditions(task: Task, laws: list[Law]) -> Iterator[Finding]:
    """Preconditions without which an action makes something from nothing."""
    laws = [law for law in laws if _is_single(task, law) and not _is_switch(task, law)]
    for move in moves(task):
        name = move.action.name
        for atom in () if move.conditional else move.deletes:
            rivals = [add for law in laws for add in _rivals(law, move, atom)]
            if rivals and Literal(atom) not in leaves(move.action.precondition):
                edit = Edit(Part.PRECONDITION, new=Literal(atom), action=name)
                message = (
                    f"{name} trades {atom} for {rivals[0]} without needing {atom}, so it can make "
                    f"{rivals[0]} from nothing; {edit}"
                )
                spot = Spot(Part.PRECONDITION, name)
                yield Finding(Slip.FORGOTTEN_PRECONDITION, message, spot, ((edit,),))


def reversed_moves(task: Task) -> Iterator[Finding]:
    """Actions that add what they need and delete its like, which is a move the wrong way round."""
    for action in task.actions:
        effects = [each for part, each in plain_literals(action) if part is Part.EFFECT]
        needs = needed(action.precondition)
        adds = [e for e in effects if e.positive and e.atom in needs and e.negated() not in effects]
        deletes = [each for each in effects if not each.positive and each.atom not in needs]
        for add, delete in product(adds, deletes):
            if add.atom.predicate == delete.atom.predicate:
                fix = tuple(Edit(Part.EFFECT, e, e.negated(), action.name) for e in (add, delete))
                message = (
                    f"{action.name} adds {add}, which it needs already, and deletes {delete.atom}; "
                    f"exchange the two in its effects"
                )
                spot = Spot(Part.EFFECT, action.name, (add.atom.predicate, *add.atom.args))
                yield Finding(Slip.SWAPPED_ARGUMENTS, message, spot, (fix,))


def swapped_arguments(task: Task, laws: list[Law], budget: Budget) -> Iterator[Finding]:
    """Literals that keep a law, or match what their action deletes, only if turned round."""
    trials = _trials(task)
    for action in task.actions:
        budget.check()
        # Either of two literals may be turned to suit the other, and a delete is the likelier slip.
        literals = sorted(plain_literals(action), key=lambda pair: pair[1].positive)
        for part, old in literals:
            for new in swaps(task, old, action.parameters):
                edit = Edit(part, old, new, action.name)
                if (part, new) in literals or (part, new.negated()) in literals:
                    continue
                if part is Part.PRECONDITION:
                    slip = (Part.EFFECT, new.negated()) in literals and old.positive
                    slip &= (Part.EFFECT, old.negated()) not in literals
                    slip &= any(law.key(old.atom) is not None for law in laws)
                    why = f"needs {old}, but deletes {new}"
                elif (trials := trials - 1) < 0:
                    continue
                else:
                    better = find_laws(edit.apply(task))
                    slip = covered(better) > covered(laws)
                    slip &= any(_is_single(task, law) for law in better if law not in laws)
                    why = f"has the effect {old}, where its other literals call for {new}"
                if slip:
                    spot = Spot(part, action.name, (old.atom.predicate, *old.atom.args))
                    message = f"{action.name} {why}; {edit}"
                    yield Finding(Slip.SWAPPED_ARGUMENTS, message, spot, ((edit,),))
                    return


def _forgotten_delete(task: Task, laws: list[Law], move: Move, atom: Atom) -> Finding | None:
    edit = Edit(Part.EFFECT, new=Literal(atom, False), action=move.action.name)
    before = covered(laws)
    better = find_laws(edit.apply(task))
    for law in better if covered(better) > before else ():
        gains = any(predicate == atom.predicate for predicate, _ in law.places - before)
        rivals = _rivals(law, move, atom)
        if gains and rivals and _is_single(task, law):
            message = (
                f"{move.action.name} adds {rivals[0]} and leaves {atom} true, so both hold at "
                f"once, as if a thing were in two places; {edit}"
            )
            spot = Spot(Part.EFFECT, move.action.name)
            return Finding(Slip.FORGOTTEN_DELETE, message, spot, ((edit,),))
    return None


def _rivals(law: Law, move: Move, atom: Atom) -> list[Atom]:
    key = law.key(atom)
    return [] if key is None else [add for add in move.adds if law.key(add) == key]


def _is_switch(task: Task, law: Law) -> bool:
    """Whether the law only says that a fact is on or off, so that setting it twice is harmless."""
    whole = [len(places) == len(task.predicates[name]) for name, places in law.places]
    return whole == [True, True]


def _is_single(task: Task, law: Law) -> bool:
    """Whether the initial state gives some key an atom, and none two."""
    return max(law.counts(task.init).values(), default=0) == 1


def miscounted(task: Task, laws: list[Law]) -> Iterator[Finding]:
    """Things that the initial state puts nowhere, or in two places."""
    for law, key, count in miscounts(task, laws):
        if count:
            atoms = [atom for atom in task.init if law.key(atom) == key]
            message = (
                f"the initial state has {_listed(atoms)}, though the actions treat them as "
                "alternatives"
            )
            fixes = tuple((Edit(Part.INIT, old=Literal(atom)),) for atom in atoms)
            spot = Spot(Part.INIT, words=(atoms[-1].predicate, *atoms[-1].args))
            yield Finding(Slip.TWO_PLACES, message, spot, fixes)
        else:
            yield Finding(Slip.NO_PLACE, _nowhere(task, law, key), Spot(Part.INIT))


def _nowhere(task: Task, law: Law, key: Key) -> str:
    patterns = law.patterns(task, key)
    none = f"no {patterns[0]}" if len(patterns) == 1 else f"none of {_listed(patterns)}"
    return f"the initial state has {none}, and actions only turn one such fact into another"


def dead_actions(task: Task, budget: Budget) -> list[str]:
    """The actions of which no instance can ever run."""
    whole = ground(task.replace(goal=TRUE), budget, prune=False)
    live = {each.name for each in without_impossible(whole, find_mutexes(whole, budget)).operators}
    return [action.name for action in task.actions if action.name not in live]


def never_running(task: Task, budget: Budget) -> Iterator[Finding]:
    untrue = never_true(task)
    for number, action in enumerate(map(task.action, dead_actions(task, budget))):
        if not all(task.objects_of(parameter.types) for parameter in action.parameters):
            continue  # a domain may provide for kinds of object that a problem lacks
        if fluent := _unset(task, action):
            message = f"{action.name} can never run: the initial state gives {fluent} no value"
            yield Finding(Slip.NO_VALUE, message, Spot(Part.INIT))
            continue
        if number < _MOST_REVIVALS and (revival := _revival(task, action, budget)):
            yield revival
            continue
        never = [atom for atom in needed(action.precondition) if atom.predicate in untrue]
        why = f"nothing makes {never[0]} true" if never else "its preconditions never hold together"
        spot = Spot(Part.PRECONDITION, action.name)
        yield Finding(Slip.DEAD_ACTION, f"{action.name} can never run: {why}", spot)


def _unset(task: Task, action: Action) -> Fluent | None:
    """A fluent that the action reads, of a function that never gets any value."""
    updates = [e.change for a in task.actions for e in a.effects if isinstance(e.change, Update)]
    valued = {
        each.name for each in (*task.values, *(u.fluent for u in updates if u.operator == ":="))
    }
    tests = [each for each in leaves(action.precondition) if isinstance(each, Comparison)]
    read = [action.cost, *(side for each in tests for side in (each.left, each.right))]
    read += (x for u in updates if Effect(u) in action.effects for x in (u.fluent, u.amount))
    return next((f for each in read for f in fluents_in(each) if f.name not in valued), None)


def _revival(task: Task, action: Action, budget: Budget) -> Finding | None:
    """A precondition that no objects meet, but do once it is turned round."""
    possible = _ever_true(task)
    for old in (
        Literal(atom) for atom in needed(action.precondition) if atom.predicate in possible
    ):
        if Effect(old.negated()) in action.effects:  # written that way twice, so meant
            continue
        for new in swaps(task, old, action.parameters):
            edit = Edit(Part.PRECONDITION, old, new, action.name)
            if action.name not in dead_actions(edit.apply(task), budget):
                message = f"{action.name} can never run as it needs {old}; {edit}"
                spot = Spot(Part.PRECONDITION, action.name, (old.atom.predicate, *old.atom.args))
                return Finding(Slip.SWAPPED_ARGUMENTS, message, spot, ((edit,),))
    return None


def read_predicates(task: Task) -> set[str]:
    conditions = [task.goal, *(rule.body for rule in task.rules)]
    for action in task.actions:
        conditions += [action.precondition, *(effect.condition for effect in action.effects)]
    literals = leaves(And(tuple(conditions)))
    return {each.atom.predicate for each in literals if isinstance(each, Literal)}


def _ever_true(task: Task) -> set[str]:
    return {atom.predicate for atom in (*task.init, *(a for m in moves(task) for a in m.adds))}


def never_true(task: Task) -> set[str]:
    """The predicates that some condition reads, though nothing makes them true."""
    return read_predicates(task) - _ever_true(task) - {EQUALS, *task.derived_predicates}


def idle_names(task: Task) -> Iterator[Finding]:
    """Predicates that no condition reads, and parameters that their action never mentions."""
    read, made = read_predicates(task), _ever_true(task)
    for name in task.predicates:
        if name in made and name not in read:
            message = f"no precondition or goal reads {name}, so it makes no difference"
            yield Finding(Slip.UNREAD_FACT, message, Spot(Part.PREDICATES, words=(name,)))
    for action in task.actions:
        used = {*free_variables(And((action.precondition, Comparison("=", action.cost, 0))))}
        used.update(name for effect in action.effects for name in effect.free_variables())
        for name in (each.name for each in action.parameters if each.name not in used):
            spot = Spot(Part.PARAMETERS, action.name, (name,))
            yield Finding(Slip.UNUSED_PARAMETER, f"{action.name} never uses {name}", spot)


def _listed(atoms: list[Atom]) -> str:
    *others, last = map(str, atoms)
    return f"{', '.join(others)} and {last}" if others else last
