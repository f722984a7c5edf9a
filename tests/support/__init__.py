"""Small random tasks, and a brute-force oracle that uses only the simulator."""

from tests.support.brute_force import cheapest_plan, least_cost, reachable_states
from tests.support.random_tasks import KINDS, random_task

__all__ = ["KINDS", "cheapest_plan", "least_cost", "random_task", "reachable_states"]
