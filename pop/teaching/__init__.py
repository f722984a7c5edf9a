"""Marking the plans that students wrote."""

from typing import TYPE_CHECKING

from pop.lazy import exporter

if TYPE_CHECKING:
    from pop.teaching.faults import Fault, FaultKind, Marking
    from pop.teaching.marking import check, check_sequence

__all__ = ["Fault", "FaultKind", "Marking", "check", "check_sequence"]

__getattr__ = exporter(
    __name__, {"faults": "Fault FaultKind Marking", "marking": "check check_sequence"}
)
