"""Read and write PDDL domains, problems and plan files."""

from importlib import import_module
from typing import TYPE_CHECKING

from pop.pddl.reader import find_domain, parse_task, read_task

if TYPE_CHECKING:
    from pop.pddl.plans import parse_plan, read_plan, write_plan
    from pop.pddl.writer import write_domain, write_problem

__all__ = [
    "find_domain",
    "parse_plan",
    "parse_task",
    "read_plan",
    "read_task",
    "write_domain",
    "write_plan",
    "write_problem",
]


def __getattr__(name: str) -> object:
    """Most runs only read a task, so the rest is imported on use."""
    if name not in __all__:
        raise AttributeError(f"module 'pop.pddl' has no attribute '{name}'")
    return getattr(import_module(f"pop.pddl.{'plans' if 'plan' in name else 'writer'}"), name)
