"""The binding constraints of a lifted plan, as its readers see them."""

from attrs import frozen


@frozen
class Bindings:
    """What the variables of a plan's steps may still stand for.

    A variable is named after its parameter and its step: `?x#3`. Equalities are already applied to
    the steps' arguments. A finished plan's arguments are objects, and `domains` keeps the variables
    that were free to be something else.
    """

    domains: tuple[tuple[str, tuple[str, ...]], ...] = ()  # variable, its remaining objects
    equalities: tuple[tuple[str, str], ...] = ()
    inequalities: tuple[tuple[str, str], ...] = ()
