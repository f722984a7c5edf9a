"""Estimates of the cost from a state of a ground task to its goal."""

from pop.heuristics.estimates import goal_count, h_add, h_ff, h_max
from pop.heuristics.landmark_cut import LandmarkCut

__all__ = ["LandmarkCut", "goal_count", "h_add", "h_ff", "h_max"]
