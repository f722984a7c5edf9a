"""The lifted planning task."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from attrs import field, frozen

from pop.errors import PopError, arity_message, did_you_mean
from pop.model.action import Action, Conditions, counters_of
from pop.model.formulas import OBJECT, Atom, Fluent, Formula, Literal, Number, Variable
from pop.model.hierarchy import Hierarchy
from pop.model.instances import Expansion, Instance

if TYPE_CHECKING:
    from pop.files import PathLike
    from pop.limits import Budget


_TypedNames: TypeAlias = str | Iterable[str] | Mapping[str, str | Iterable[str]]
_Signatures: TypeAlias = str | Iterable[str] | Mapping[str, Iterable[Variable]]


@frozen(init=False, repr=False)
class Task:
    """A domain and a problem together. Every collection keeps the order in which it was given.

    Each argument is a string in the Python notation, or values. Whatever is not declared is
    inferred from its uses, and the goal's variables are existential.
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

    def __init__(
        self,
        actions: Iterable[Action],
        init: Conditions,
        goal: Conditions,
        objects: _TypedNames | None = None,
        types: _TypedNames = (),
        values: Conditions | Mapping[Any, Number | float] = (),
        *,
        predicates: _Signatures = (),
        functions: _Signatures = (),
        name: str = "task",
        domain_name: str = "domain",
    ) -> None:
        from pop.model.declarations import Declarations  # PDDL brings its own
        from pop.model.given import Given

        parts = Declarations(actions, init, values, goal)
        signatures = parts.signatures(predicates, functions)
        named = parts.objects(objects)
        supertypes = parts.types(types, named, *signatures)
        parts.check_arguments(named, supertypes, *signatures)
        self.__attrs_init__(
            parts.actions,
            parts.init,
            parts.goal,
            named,
            supertypes,
            parts.values,
            *signatures,
            Given("name", {}).name(name),
            Given("domain_name", {}).name(domain_name),
        )

    @classmethod
    def unchecked(cls, **fields: Any) -> Task:
        """A task from values for all its fields, which the caller has already checked."""
        task = cls.__new__(cls)
        task.__attrs_init__(**fields)
        return task

    def __repr__(self) -> str:
        sizes = f"actions={len(self.actions)} objects={len(self.objects)} init={len(self.init)}"
        return f"<Task {self.name!r} {sizes}>"

    @staticmethod
    def from_pddl(domain: PathLike, problem: PathLike | None = None) -> Task:
        """Read two PDDL files. Given only a problem, look for its domain beside it."""
        from pop.pddl import find_domain, read_task

        if problem is None:
            domain, problem = find_domain(domain), domain
        return read_task(domain, problem)

    def to_pddl(self) -> tuple[str, str]:
        """The texts of a PDDL domain and problem."""
        from pop.pddl import write_domain, write_problem

        return write_domain(self), write_problem(self)

    def action(self, name: str) -> Action:
        """The action schema of that name."""
        if name not in self._actions:
            raise PopError(f"there is no action '{name}'{did_you_mean(name, self._actions)}")
        return self._actions[name]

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
    def initial_atoms(self) -> frozenset[Atom]:
        return frozenset(self.init)

    @cached_property
    def static_predicates(self) -> frozenset[str]:
        """The predicates that no action adds or deletes. Equality is not among them."""
        changes = (effect.change for action in self.actions for effect in action.effects)
        changed = {change.atom.predicate for change in changes if isinstance(change, Literal)}
        return frozenset(self.predicates) - changed

    @cached_property
    def counters(self) -> frozenset[str]:
        """The functions that some action updates. All others are static."""
        return counters_of(self.actions)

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
            if len(call[1]) != len(action.parameters):
                raise PopError(arity_message(name, len(action.parameters), len(call[1])))
            self._instances[call] = Expansion(self, budget).instance(action, call[1])
        return self._instances[call]

    @cached_property
    def _actions(self) -> dict[str, Action]:
        return {action.name: action for action in self.actions}

    @cached_property
    def _hierarchy(self) -> Hierarchy:
        return Hierarchy(self.types)

    @cached_property
    def _extents(self) -> dict[tuple[str, ...], tuple[tuple[str, ...], frozenset[str]]]:
        return {}

    @cached_property
    def _instances(self) -> dict[tuple[str, tuple[str, ...]], Instance]:
        return {}
