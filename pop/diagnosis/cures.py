"""The smallest change that gives a task a plan (an "excuse": Göbelbecker and others 2010).

Many single changes would do, such as putting the goal into the initial state. The likeliest is the
one that leaves the model most regular: with most laws, and fewest miscounts and idle parts.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, groupby, islice, product
from operator import itemgetter

from attrs import define

from pop.diagnosis.edits import Edit, Part, fits, plain_literals, swaps
from pop.diagnosis.laws import Law, covered, find_laws, miscounts, moves
from pop.diagnosis.signs import dead_actions, idle_names, never_true, read_predicates
from pop.engines import choose
from pop.grounding import Unreachable
from pop.limits import Budget
from pop.model.formulas import EQUALS, Atom, Literal, conjuncts
from pop.model.task import Task
from pop.search.options import Options
from pop.search.result import Result, Status
from pop.search.run import Run

Cure = tuple[Edit, ...]
Rank = tuple[int, int]  # the loss in regularity, and the boldness

UNLIKELY = 1, 0

_MOST_ATOMS = 300  # to try in one part of the model
_TRY = 300_000  # work for one changed task; see `Search`
_DEPTH = 3


@define
class Clinic:
    """Tries changes within an `allowance` of counted work, so that its answer is repeatable."""

    budget: Budget
    allowance: int

    def attempt(self, task: Task, work: int = _TRY) -> tuple[Result, int]:
        """How a search for any plan ends, and the steps of the plan."""
        run = Run(task, Options(first=True), self.budget)
        ending = None
        self.allowance -= 40 * _size(task)
        try:
            search = choose("forward", task, run.options)(run)
            while work > 0 and run.best.leader is None:
                work -= (spent := next(search))
                self.allowance -= spent
        except StopIteration as end:
            run.best.offer_result(ending := end.value)
        except Unreachable as proof:
            ending = Result(Status.UNSOLVABLE, "forward", reason=str(proof))
        if "ground" in vars(run):
            self.allowance -= 60 * len(run.ground.operators)  # which `dead_actions` grounds again
        if leader := run.best.leader:
            return Result(Status.SOLVED, "forward"), leader.score.steps
        return ending or Result(Status.LIMIT, "forward", reason="a short search ran out"), 0

    def cures(self, task: Task, edits: Iterable[Edit], least: int) -> tuple[Rank, list[Cure]]:
        """The likeliest cures by `edits` that gain `least` in regularity, and their common rank."""
        laws = find_laws(task)
        base, ranked = _regularity(task, laws), []
        for edit in edits:
            self.budget.check()
            self.allowance -= _size(task) * (10 if edit.action else 2)
            if self.allowance < 0:
                break
            mended = edit.apply(task)
            gain = _regularity(mended, find_laws(mended) if edit.action else laws) - base
            boldness = _boldness(edit, task)
            if boldness > 1 and gain > 0 and not edit.action:
                # Giving the goal away gains only by mending a miscount.
                gain = len(list(miscounts(task, laws))) - len(list(miscounts(mended, laws)))
                boldness *= gain <= 0
            elif boldness == 4:
                gain = min(gain, 1)
            if gain >= least:
                ranked.append(((-gain, boldness), edit))
        ranked.sort(key=itemgetter(0))
        self.allowance = max(self.allowance, _TRY)  # the likeliest is always worth a try
        for rank, tier in groupby(ranked, itemgetter(0)):
            if found := self.working(task, [(edit,) for _, edit in tier]):
                return rank, found
        return UNLIKELY, []

    def working(self, task: Task, cures: Sequence[Cure]) -> list[Cure]:
        """Those that give a plan. Of them, those that leave fewest actions dead and most to do."""
        scored = []
        for cure in cures:
            if self.allowance > 0:
                result, steps = self.attempt(mended := cured(task, cure))
                if result.status is Status.SOLVED:
                    dead = len(dead_actions(mended, self.budget))
                    scored.append(((dead, -_fills_a_gap(task, cure[0]), -steps), cure))
        scored.sort(key=itemgetter(0))
        return [cure for rank, cure in scored if rank[:2] == scored[0][0][:2]]

    def several(self, task: Task) -> list[Cure]:
        """Changes that each mend a miscount and make none, where it takes several for a plan."""
        cure: Cure = ()
        laws = find_laws(task)
        for _ in range(_DEPTH):
            now = cured(task, cure)
            wrong = set(miscounts(now, laws))
            most = min(_MOST_ATOMS, self.allowance // (_DEPTH * 2 * _size(task)))
            edits = islice(problem_edits(now), max(most, 0) if wrong else 0)
            edit = next((e for e in edits if set(miscounts(e.apply(now), laws)) < wrong), None)
            if edit is None:
                break
            cure += (edit,)
            if len(cure) > 1 and self.working(task, [cure]):
                return [cure]
        return []

    def sacrifices(self, task: Task) -> list[Cure]:
        """The fewest goals to give up, where one is not enough and a few are."""
        drops = [Edit(Part.GOAL, old=part) for part in conjuncts(task.goal)]
        for size in range(2, min(len(drops), _DEPTH + 1)):
            if found := self.working(task, list(islice(combinations(drops, size), _MOST_ATOMS))):
                return found
        return []


def cured(task: Task, cure: Cure) -> Task:
    for edit in cure:
        task = edit.apply(task)
    return task


def _fills_a_gap(task: Task, edit: Edit) -> bool:
    """Whether a new static fact names an object that lacks one, where the others have one each."""
    if edit.part is not Part.INIT or edit.new is None or edit.old is not None:
        return False
    name, args = edit.new.atom
    rows = [atom.args for atom in task.init if atom.predicate == name]
    columns = [[row[at] for row in rows] for at in range(len(args))]
    return name in task.static_predicates and any(
        term not in column and len(set(column)) == len(column) > 1
        for term, column in zip(args, columns, strict=True)
    )


def _size(task: Task) -> int:
    """Rough microseconds for one pass over the model."""
    parts = len(task.init) + len(task.objects) + len(conjuncts(task.goal))
    return 50 + 4 * parts + 10 * sum(len(action.effects) for action in task.actions)


def _regularity(task: Task, laws: list[Law]) -> int:
    """Laws count for a model, and miscounts and idle parts against it."""
    idle = (action for action in task.actions if not action.effects)
    faults = sum(1 for _ in chain(miscounts(task, laws), idle_names(task), never_true(task), idle))
    return 2 * len(covered(laws)) - faults


def _boldness(edit: Edit, task: Task) -> int:
    """Among changes that are as regular the boldest come last, from -1 for the surest to 4."""
    if edit.part is Part.INIT and edit.old is None and edit.new in conjuncts(task.goal):
        return 3
    if edit.part is Part.GOAL:
        return 2 if edit.new is None else 1
    if edit.action:  # taking a precondition out, or a delete, nearly always gives a plan
        return 1 if edit.new is not None else 4
    if isinstance(edit.old, Literal) and edit.new is not None:
        return -1 if _is_backwards(task, edit.old.atom) else 1
    return 0


def _is_backwards(task: Task, atom: Atom) -> bool:
    """Whether the other initial atoms have its objects, and only ever in other places."""
    rows = [each.args for each in task.init if each.predicate == atom.predicate and each != atom]
    columns = [set(column) for column in zip(*rows, strict=True)]
    seen = [[name in column for column in columns] for name in atom.args]
    return any(map(any, seen)) and not any(found[at] for at, found in enumerate(seen) if found)


def problem_edits(task: Task) -> Iterator[Edit]:
    """Changes to the initial state and the goal, those that mend a miscount first."""
    laws, read = find_laws(task), read_predicates(task) - {EQUALS, *task.derived_predicates}
    wanted = [a for law, key, n in miscounts(task, laws) if not n for a in law.patterns(task, key)]
    arities = {name: len(each) for name, each in task.predicates.items() if name in read}
    wanted += [
        Atom(name, ("?",) * arities[name]) for name in sorted(arities, key=arities.__getitem__)
    ]
    absent = (atom for each in wanted for atom in _filled(task, each))
    for atom in dict.fromkeys(islice(absent, _MOST_ATOMS)):
        if atom not in task.initial_atoms:
            yield Edit(Part.INIT, new=Literal(atom))
    for part in conjuncts(task.goal):
        yield Edit(Part.GOAL, old=part)
        yield from (Edit(Part.GOAL, part, new) for new in swaps(task, part, ()))
    for literal in map(Literal, task.init):
        yield Edit(Part.INIT, old=literal)
        yield from (Edit(Part.INIT, literal, new) for new in swaps(task, literal, ()))


def domain_edits(task: Task) -> Iterator[Edit]:
    """Changes to one action: an effect more, less or turned round, or a precondition less."""
    for action in task.actions:
        name, scope = action.name, action.parameters
        effects = [e.change for e in action.effects if isinstance(e.change, Literal)]
        for predicate in (name for name in task.predicates if name not in task.derived_predicates):
            arity = len(task.predicates[predicate])
            for args in islice(product([v.name for v in scope], repeat=arity), _MOST_ATOMS):
                literal = Literal(Atom(predicate, args))
                is_new = literal not in effects and literal.negated() not in effects
                if is_new and len(set(args)) == arity and fits(task, literal.atom, scope):
                    yield Edit(Part.EFFECT, new=literal, action=name)
        for atom in (a for m in moves(task) if m.action is action for a in m.needs):
            if Literal(atom, False) not in effects and set(atom.args) <= {v.name for v in scope}:
                yield Edit(Part.EFFECT, new=Literal(atom, False), action=name)
        for part, old in plain_literals(action):
            yield Edit(part, old, action=name)
            yield from (Edit(part, old, new, name) for new in swaps(task, old, scope))


def _filled(task: Task, pattern: Atom) -> Iterator[Atom]:
    parameters = task.predicates[pattern.predicate]
    choices = (
        task.objects_of(parameter.types) if term == "?" else (term,)
        for term, parameter in zip(pattern.args, parameters, strict=True)
    )
    return (Atom(pattern.predicate, args) for args in product(*choices))
