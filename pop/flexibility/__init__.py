"""Loosening a plan's order, and checking that every order which remains works."""

from typing import TYPE_CHECKING

from pop.lazy import exporter

if TYPE_CHECKING:
    from pop.flexibility.deordering import Deordering, deorder
    from pop.flexibility.generalization import InvalidPlanError, add_links, eog
    from pop.flexibility.tightening import tighten
    from pop.flexibility.validation import judge_plan_file, validate
    from pop.flexibility.verification import Verdict, verify

__all__ = [
    "Deordering",
    "InvalidPlanError",
    "Verdict",
    "add_links",
    "deorder",
    "eog",
    "judge_plan_file",
    "tighten",
    "validate",
    "verify",
]

__getattr__ = exporter(
    __name__,
    {
        "deordering": "Deordering deorder",
        "generalization": "InvalidPlanError add_links eog",
        "tightening": "tighten",
        "validation": "judge_plan_file validate",
        "verification": "Verdict verify",
    },
)
