"""The lifted planning task."""

from collections.abc import Mapping

from attrs import field, frozen

from pop.model.action import Action
from pop.model.formulas import Atom, Fluent, Formula, Number, Variable


@frozen
class Task:
    """A domain and a problem together. Every collection keeps the order in which it was given."""

    actions: tuple[Action, ...]
    init: tuple[Atom, ...]
    goal: Formula
    objects: Mapping[str, tuple[str, ...]] = field(factory=dict)  # name -> declared types
    types: Mapping[str, tuple[str, ...]] = field(factory=dict)  # type -> direct supertypes
    values: Mapping[Fluent, Number] = field(factory=dict)  # the fluents' initial values
    predicates: Mapping[str, tuple[Variable, ...]] = field(factory=dict)
    functions: Mapping[str, tuple[Variable, ...]] = field(factory=dict)
    name: str = "task"
    domain_name: str = "domain"
