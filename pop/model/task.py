"""The lifted planning task."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

from attrs import asdict, field, frozen

from pop.display import Displayed
from pop.errors import PopError, UnsupportedError, arity_message, did_you_mean
from pop.model.action import Action, Conditions, counters_of
from pop.model.durative import DurativeAction, Schema, TimedLiteral, snaps_of
from pop.model.features import TEMPORAL, Feature
from pop.model.formulas import (
    OBJECT,
    Atom,
    Fluent,
    Formula,
    Literal,
    Number,
    Variable,
    disjunction,
    fluents_in,
)
from pop.model.hierarchy import Hierarchy
from pop.model.index import AtomIndex
from pop.model.instances import DurativeInstance, Expansion, Instance
from pop.model.metric import TOTAL_COST, TOTAL_TIME, LinearMetric, Metric
from pop.model.numbers import evaluate, exact

if TYPE_CHECKING:
    from pop.files import PathLike
    from pop.limits import Budget
    from pop.model.rules import Rule, Stratification


_TypedNames: TypeAlias = str | Iterable[str] | Mapping[str, str | Iterable[str]]
_Signatures: TypeAlias = str | Iterable[str] | Mapping[str, Iterable[Variable]]


@frozen(init=False, repr=False, slots=False)
class Task(Displayed):
    """A domain and a problem together. Every collection keeps the order in which it was given.

    Each argument is a string in the Python notation, or values. Whatever is not declared is
    inferred from its uses, and the goal's variables are existential. The field `actions` has the
    instantaneous ones; the argument takes durative ones too.
    """

    actions: tuple[Action, ...]
    init: tuple[Atom, ...]
    goal: Formula
    objects: Mapping[str, tuple[str, ...]] = field(hash=False)  # name -> declared types
    types: Mapping[str, tuple[str, ...]] = field(hash=False)  # type -> direct supertypes
    values: Mapping[Fluent, Number] = field(hash=False)  # the fluents' initial values
    predicates: Mapping[str, tuple[Variable, ...]] = field(hash=False)
    functions: Mapping[str, tuple[Variable, ...]] = field(hash=False)
    name: str
    domain_name: str
    rules: tuple[Rule, ...] = ()
    durative_actions: tuple[DurativeAction, ...] = ()
    timed_literals: tuple[TimedLiteral, ...] = ()  # in the order of time
    metric: Metric = field(factory=Metric)

    def __init__(
        self,
        actions: Iterable[Schema],
        init: Conditions,
        goal: Conditions,
        objects: _TypedNames | None = None,
        types: _TypedNames = (),
        values: Conditions | Mapping[Any, Number | float] = (),
        *,
        rules: Iterable[Rule] = (),
        timed_literals: Mapping[Any, Conditions] | Iterable[tuple[Number | float, Conditions]] = (),
        metric: str | Metric | None = None,
        durative_actions: Iterable[DurativeAction] = (),
        predicates: _Signatures = (),
        functions: _Signatures = (),
        name: str = "task",
        domain_name: str = "domain",
    ) -> None:
        from pop.model.arguments import Argument
        from pop.model.declarations import Declarations  # PDDL brings its own

        parts = Declarations(
            (actions, durative_actions), init, values, goal, rules, timed_literals, metric
        )
        signatures = parts.signatures(predicates, functions)
        named = parts.objects(objects)
        supertypes = parts.types(types, named, *signatures)
        parts.check_arguments(named, supertypes, *signatures)
        self.__attrs_init__(
            tuple(action for action in parts.schemas if isinstance(action, Action)),
            parts.init,
            parts.goal,
            named,
            supertypes,
            parts.values,
            *signatures,
            Argument("name", {}).name(name),
            Argument("domain_name", {}).name(domain_name),
            parts.rules,
            tuple(action for action in parts.schemas if isinstance(action, DurativeAction)),
            parts.timed_literals,
            parts.metric,
        )

    @classmethod
    def unchecked(cls, **fields: Any) -> Task:
        """A task from values for all its fields, which the caller has already checked."""
        task = cls.__new__(cls)
        task.__attrs_init__(**fields)
        return task

    def replace(self, **fields: Any) -> Task:
        """A copy with other values for some fields. Unlike `attrs.evolve`, it checks nothing."""
        return Task.unchecked(**asdict(self, recurse=False) | fields)

    def __repr__(self) -> str:
        sizes = f"actions={len(self.schemas)} objects={len(self.objects)} init={len(self.init)}"
        return f"<Task {self.name!r} {sizes}>"

    @staticmethod
    def from_pddl(domain: PathLike, problem: PathLike | None = None) -> Task:
        """Read two PDDL files. Given only a problem, look for its domain beside it."""
        pddl = _pddl()
        if problem is None:
            domain, problem = pddl.find_domain(domain), domain
        task: Task = pddl.read_task(domain, problem)
        return task

    def to_pddl(self) -> tuple[str, str]:
        """The texts of a PDDL domain and problem."""
        return _pddl().write_domain(self), _pddl().write_problem(self)

    @property
    def schemas(self) -> tuple[Schema, ...]:
        """The actions of both kinds."""
        return self.actions + self.durative_actions

    def schema(self, name: str) -> Schema:
        """The action of that name, of either kind."""
        if name not in self._schemas:
            raise PopError(f"there is no action '{name}'{did_you_mean(name, self._schemas)}")
        return self._schemas[name]

    def action(self, name: str) -> Action:
        """The instantaneous action of that name."""
        action = self.schema(name)
        if isinstance(action, DurativeAction):
            raise UnsupportedError(f"durative actions, such as {name}, are not supported here")
        return action

    @cached_property
    def features(self) -> frozenset[Feature]:
        """What the task uses beyond ADL with action costs."""
        return frozenset(feature for feature, _ in self._examples())

    def check_supported(self, user: str, supported: Iterable[Feature] = ()) -> None:
        """Refuse the task by name if it has any feature that `user`, an engine or a tool, lacks."""
        if lacking := self.features.difference(supported):
            feature, example = next(pair for pair in self._examples() if pair[0] in lacking)
            raise UnsupportedError(f"{user} does not support {feature.value} ({example})")

    def _examples(self) -> Iterator[tuple[Feature, object]]:
        yield from ((Feature.DURATIVE, action.name) for action in self.durative_actions)
        yield from ((Feature.TIMED_LITERALS, timed) for timed in self.timed_literals)
        yield from ((Feature.DERIVED, rule.name) for rule in self.rules)
        for action in self.schemas:
            if any(fluent.name in self.counters for fluent in fluents_in(action.cost)):
                yield Feature.STATE_COSTS, f"{action.name} costs {action.cost}"
        if not self._minimizes_costs():
            yield Feature.METRIC, self.metric
        yield from ((Feature.NUMBERS, name) for name in sorted(self.counters))

    def _minimizes_costs(self) -> bool:
        form = self.linear_metric
        if form is None or form.weights or self.metric.maximize:
            return False
        if self.durative_actions or self.timed_literals:
            return form.per_cost >= 0 and form.per_time >= 0
        return form.per_cost > 0 and form.per_time == 0

    @property
    def is_temporal(self) -> bool:
        return not TEMPORAL.isdisjoint(self.features)

    @cached_property
    def linear_metric(self) -> LinearMetric | None:
        """The metric as a sum to minimise, with static fluents put in; None if it is no sum."""
        static = (f for f in fluents_in(self.metric.expression) if f.name not in self.counters)
        return self.metric.linear({f: self.values[f] for f in static if f in self.values})

    def plan_value(
        self, costs: Number, time: Number, values: Mapping[Fluent, Number] | None = None
    ) -> Number:
        """The metric's value for a plan, from its steps' costs, its time and its last values.

        `time` is the makespan, or without time the number of steps. `values` matter only with
        `Feature.METRIC`.
        """
        known = {f: (values or self.values).get(f, 0) for f in fluents_in(self.metric.expression)}
        value = evaluate(self.metric.expression, known | {TOTAL_COST: costs, TOTAL_TIME: time})
        if value is None:
            raise PopError(f"the metric, '{self.metric}', divides by zero for this plan")
        return exact(value)

    @cached_property
    def derived_predicates(self) -> frozenset[str]:
        return frozenset(rule.name for rule in self.rules)

    @property
    def strata(self) -> tuple[tuple[Rule, ...], ...]:
        """The rules in groups that depend on each other, each after the groups that it reads."""
        return self._stratification.strata

    @property
    def recursive_predicates(self) -> frozenset[str]:
        return self._stratification.recursive

    def rules_for(self, atom: Atom) -> Iterator[tuple[Rule, dict[str, str]]]:
        """The rules that could derive a ground atom, each with its parameters' values."""
        for rule in self._rules.get(atom.predicate, ()):
            pairs = list(zip(rule.parameters, atom.args, strict=True))
            if all(self.is_instance(arg, variable.types) for variable, arg in pairs):
                yield rule, {variable.name: arg for variable, arg in pairs}

    def derivation(self, atom: Atom, budget: Budget | None = None) -> Formula:
        """The disjunction of the rules' bodies for a ground derived atom, as `expand` gives it."""
        expansion = Expansion(self, budget)
        return disjunction(expansion.formula(r.body, values) for r, values in self.rules_for(atom))

    def objects_of(self, types: str | Iterable[str]) -> tuple[str, ...]:
        """The objects of any of `types` or of their subtypes."""
        return self._extent((types,) if isinstance(types, str) else tuple(types))[0]

    def is_instance(self, name: str, types: tuple[str, ...]) -> bool:
        """Whether `name` is among `objects_of(types)`."""
        return name in self._extent(types)[1]

    def _extent(self, types: tuple[str, ...]) -> tuple[tuple[str, ...], frozenset[str]]:
        if types not in self._extents:
            below = self._hierarchy.below(types)
            names = tuple(
                name
                for name, own in self.objects.items()
                if OBJECT in types or below.intersection(own)
            )
            self._extents[types] = names, frozenset(names)
        return self._extents[types]

    @cached_property
    def object_numbers(self) -> Mapping[str, int]:
        return {name: number for number, name in enumerate(self.objects)}

    @cached_property
    def initial_atoms(self) -> frozenset[Atom]:
        return frozenset(self.init)

    @cached_property
    def initial_index(self) -> AtomIndex:
        return AtomIndex(self, self.initial_atoms)

    @cached_property
    def static_predicates(self) -> frozenset[str]:
        """The predicates that nothing adds, deletes or derives. Equality is not among them."""
        changes = [effect.change for action in snaps_of(self.schemas) for effect in action.effects]
        changes += [timed.literal for timed in self.timed_literals]
        changed = {change.atom.predicate for change in changes if isinstance(change, Literal)}
        return frozenset(self.predicates) - changed - self.derived_predicates

    @cached_property
    def counters(self) -> frozenset[str]:
        """The functions that some action updates. All others are static."""
        return counters_of(snaps_of(self.schemas))

    @property
    def has_counters(self) -> bool:
        return bool(self.counters)

    def expand(self, formula: Formula, budget: Budget | None = None) -> Formula:
        """`formula` without quantifiers, ground equalities or comparisons of static fluents.

        Static literals stay, except under a quantifier, where they are decided.
        """
        return Expansion(self, budget).formula(formula, {})

    def instantiate(self, name: str, args: Iterable[str], budget: Budget | None = None) -> Instance:
        """An action applied to `args`, which may be variables, and expanded as by `expand`.

        The add wins: a delete's condition also says that no add of the very same atom happens.
        """
        call = (name, tuple(args))
        if call not in self._instances:
            action = self.action(name)
            _check_arity(action, call[1])
            self._instances[call] = Expansion(self, budget).instance(action, call[1])
        return self._instances[call]

    def instantiate_durative(
        self,
        name: str,
        args: Iterable[str],
        duration: Number | None = None,
        budget: Budget | None = None,
    ) -> DurativeInstance:
        """As `instantiate`. `?duration` is put in if it is given, or is a constant."""
        action, args = self.schema(name), tuple(args)
        if not isinstance(action, DurativeAction):
            raise PopError(f"'{name}' is not a durative action")
        _check_arity(action, args)
        return Expansion(self, budget, duration).durative(action, args)

    @cached_property
    def _schemas(self) -> dict[str, Schema]:
        return {action.name: action for action in self.schemas}

    @cached_property
    def _rules(self) -> dict[str, list[Rule]]:
        by_name: dict[str, list[Rule]] = {}
        for rule in self.rules:
            by_name.setdefault(rule.name, []).append(rule)
        return by_name

    @cached_property
    def _stratification(self) -> Stratification:
        from pop.model.rules import stratify

        return stratify(self.rules)

    @cached_property
    def _hierarchy(self) -> Hierarchy:
        return Hierarchy(self.types)

    @cached_property
    def _extents(self) -> dict[tuple[str, ...], tuple[tuple[str, ...], frozenset[str]]]:
        return {}

    @cached_property
    def _instances(self) -> dict[tuple[str, tuple[str, ...]], Instance]:
        return {}


def _pddl() -> ModuleType:
    """The file format is built on the model, so it is looked up by name, as a plug-in is."""
    return import_module("pop.pddl")


def _check_arity(action: Schema, args: tuple[str, ...]) -> None:
    if len(args) != len(action.parameters):
        raise PopError(arity_message(action.name, len(action.parameters), len(args)))
