"""`drop_steps`: action elimination on a plan's own steps, for any kind of task without time."""

from pop.flexibility.elimination import shorter_plans

__all__ = ["shorter_plans"]
