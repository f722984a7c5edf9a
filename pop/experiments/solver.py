"""The timed process of one of our own configurations.

It is run as a script in the run's folder, and so loads no more than `pop solve` does.
"""

import gc
import json
import os
import pickle
import random
import sys
from pathlib import Path
from time import process_time
from typing import Any

ORDER, ANSWER = ".order", ".answer"
_KEPT = "status", "reason", "engine", "strategy", "optimal"
CANNOT_LOAD = os.EX_UNAVAILABLE  # the exit status where this machine lacks a module of the user's


def main() -> None:
    """Solve the task that the order names, or deorder its plan, and write the answer."""
    gc.disable()  # as in `pop solve`, which also leaves without freeing its objects one by one
    search_path, domain, problem, given, seed, seconds, options = pickle.loads(
        Path(ORDER).read_bytes()
    )
    sys.path[:] = search_path
    from attrs import asdict

    import pop
    from pop.pddl import parse_timed_plan, read_task
    from pop.plans.serialize import plan_to_dict

    random.seed(seed)  # for a user's own function
    try:
        settings = pickle.loads(options)
    except (ImportError, AttributeError) as error:
        sys.stderr.write(str(error))
        sys.exit(CANNOT_LOAD)
    budget = pop.Budget(seconds - process_time(), settings.pop("node_limit", None), megabytes=None)
    answer: dict[str, Any]
    plan = task = None
    try:
        task = read_task(domain, problem, budget=budget)
        if given is None:
            result = pop.solve(task, budget=budget, seed=seed, **settings)
            answer, plan = asdict(result.statistics), result.plan
            answer |= {name: getattr(result, name) for name in _KEPT}
            del answer["seconds"]
        else:
            steps = parse_timed_plan(given, task, "the given plan", budget)
            found = pop.deorder(task, steps, budget=budget, seed=seed, **settings)
            answer, plan = {"engine": found.method}, found.plan
    except pop.LimitReached as error:
        answer = {"status": "limit", "reason": str(error)}
    except pop.PopError as error:
        # Once the task is read and accepted, an error of `solve` is the configuration's own.
        own = task is not None and given is None and not isinstance(error, pop.UnsupportedError)
        answer = {
            "status": "crashed" if own else "refused",
            "reason": str(error).partition("\n")[0],
        }
    answer["plan"] = None if plan is None else plan_to_dict(plan)
    Path(ANSWER).write_text(json.dumps(answer), encoding="ascii")
    os._exit(0)


if __name__ == "__main__":
    main()
