"""The other classical planners, to set beside plan-space search. Each module is one engine."""
