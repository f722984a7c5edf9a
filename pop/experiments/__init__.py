"""Comparisons of configurations and planners over many tasks."""

from pop.experiments.configurations import Command
from pop.experiments.experiment import compare
from pop.experiments.records import Outcome, Record
from pop.experiments.results import Results, load_results
from pop.experiments.tables import Table

__all__ = ["Command", "Outcome", "Record", "Results", "Table", "compare", "load_results"]
