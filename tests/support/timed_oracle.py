"""The engines against every schedule of a few steps on a grid of times, run by the simulator."""

import random
from contextlib import suppress
from fractions import Fraction
from itertools import combinations_with_replacement

from attrs import evolve

from pop import Status, solve
from pop.errors import UnsupportedError
from pop.flexibility.timed import verify_timed
from pop.model import Atom, DurativeAction, TimedCall
from pop.simulator import simulate
from tests.support.random_time import FACTS, random_temporal_task

STARTS = [Fraction(time) for time in ("0", "0.001", "1", "2.001")]


def least_makespans(task, most_steps):
    """For each goal of two literals that some schedule reaches, the least makespan among them."""
    steps = []
    for action in task.schemas:
        lengths = action.duration.bounds(task.values) if isinstance(action, DurativeAction) else [0]
        steps += [TimedCall(t, action.name, (), d) for t in STARTS for d in dict.fromkeys(lengths)]
    found = {}
    for count in range(most_steps + 1):
        for plan in combinations_with_replacement(steps, count):
            if (run := simulate(task, plan)).valid:
                state = [f"{'~' * (Atom(f) not in run.states[-1].atoms)}{f}" for f in FACTS]
                for goal in combinations_with_replacement(state, 2):
                    found[goal] = min(found.get(goal, run.makespan), run.makespan)
    return found


def check(seed, most_steps=2, nodes=150):
    rng = random.Random(seed)
    task = random_temporal_task(rng)
    known = least_makespans(task, most_steps)
    hardest = max(known, key=known.get)
    guess = tuple(f"{rng.choice(['', '~'])}{fact}" for fact in sorted(rng.sample(FACTS, 2)))
    outcomes = []
    for goal in (hardest, guess):
        task = evolve(task, goal=list(goal))
        for engine, options in (
            ("auto", {}),
            ("pocl", {}),
            ("forward", {}),
            ("pocl", {"optimal": True}),
        ):
            with suppress(UnsupportedError):
                result = solve(task, engine, node_limit=nodes, **options)
                outcomes.append((engine, goal in known, result.status))
                assert not (result.status is Status.UNSOLVABLE and goal in known)
                if result.plan:
                    assert verify_timed(result.plan) is None
                    assert not result.optimal or result.plan.cost <= known.get(
                        goal, result.plan.cost
                    )
    return outcomes
