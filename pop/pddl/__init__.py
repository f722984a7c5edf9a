"""Read and write PDDL domains, problems and plan files."""

from pop.pddl.plans import parse_plan, read_plan, write_plan
from pop.pddl.reader import find_domain, parse_task, read_task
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
