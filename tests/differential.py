"""Every engine and inference switch against brute force, on seeded random tasks.

`python -m tests.differential FIRST COUNT` runs a long campaign; the test suite runs a slice.
"""

import sys
from collections import Counter
from itertools import islice, product
from random import Random

from pop import Inference, Status, UnsupportedError, simulate, solve
from pop.plans import link_faults
from tests.support import KINDS, least_cost, random_task

NODES = 60  # flaw repair need not end on a task without a plan


def configuration(rng):
    """One way to call `solve`."""
    switches = Inference(*rng.choice(list(product([False, True], repeat=3))))
    flaw_repair = {"engine": "pocl", "inference": switches, "lifted": rng.random() < 0.4}
    flaw_repair |= {"systematic": rng.random() < 0.25, "node_limit": NODES}
    strategy = {
        "flaws": rng.choice(["UCPOP", "LCFR", "ZLIFO", "DUnf", "DEnd", "MW-Loc", "{n,s,o}R"]),
        "search": rng.choice(["astar", "idastar", "greedy", "dfs"]),
    }
    baseline = rng.choice(["progression", "regression", "goal-stack", "situation-calculus"])
    return rng.choice(
        [
            {"engine": "auto", "optimal": rng.random() < 0.5},
            {"engine": "forward", "optimal": rng.random() < 0.5, "node_limit": 4 * NODES},
            flaw_repair,
            flaw_repair | strategy,
            flaw_repair | {"optimal": True},
            {"engine": baseline, "node_limit": NODES},
        ]
    )


def fault(task, best, options):
    """What is wrong with the answer, if anything, and its status."""
    try:
        result = solve(task, **options)
    except UnsupportedError:
        return ("refused" if options["engine"] in ("auto", "pocl", "forward") else None), "refused"
    plan, wrong = result.plan, None
    if result.status is Status.UNSOLVABLE and best is not None:
        wrong = "a false proof"
    elif result.status is Status.GAVE_UP and options["engine"] != "goal-stack":
        wrong = "a complete engine gave up"
    elif plan is not None:
        if not all(simulate(task, order).valid for order in islice(plan.linearizations(), 24)):
            wrong = "an order fails"
        elif link_faults(plan):
            wrong = "the plan has a flaw"
        elif (result.optimal or options.get("optimal")) and plan.cost != best:
            wrong = "a false optimum"
    return wrong, result.status.value


def campaign(seeds):
    """Yield each seed's options, status and fault."""
    for seed in seeds:
        rng = Random(seed)
        task = random_task(rng, KINDS[seed % len(KINDS)])
        options = configuration(rng)
        try:
            wrong, status = fault(task, least_cost(task), options)
        except Exception as error:  # noqa: BLE001 - a crash is a finding, and the rest must go on
            wrong, status = repr(error), "crashed"
        yield seed, options, status, wrong


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    tally = Counter()
    for seed, options, status, wrong in campaign(range(first, first + count)):
        tally[options["engine"] + " lifted" * options.get("lifted", 0), status] += 1
        if wrong:
            tally["all", "wrong"] += 1
            print(seed, wrong, options, flush=True)
    print(dict(sorted(tally.items())))
    sys.exit(tally["all", "wrong"] > 0)
