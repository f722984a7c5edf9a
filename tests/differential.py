"""Every engine and inference switch against brute force, on seeded random tasks.

`python -m tests.differential FIRST COUNT` runs a long campaign; the test suite runs a slice.
"""

import operator
import sys
from collections import Counter
from itertools import chain, islice, product
from random import Random

from pop import Inference, PopError, Status, UnsupportedError, simulate, solve, verify
from pop.plans import link_faults
from pop.plans.serialize import plan_from_json
from tests.support import timed_oracle
from tests.support.brute_force import best_value, least_cost
from tests.support.random_tasks import FURTHER_KINDS, KINDS, random_task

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


def wishes(rng, options):
    """Further options, for the engines that improve plans."""
    if options["engine"] not in ("auto", "forward", "pocl") or options.keys() & {"flaws"}:
        return {}
    if options.get("optimal"):
        return {}
    choices = [{}, {}, {"first": True}, {"objective": "flex"}, {"objective": "makespan"}]
    choices += [{"plans": 3}, {"blocks": True}]
    return rng.choice(choices + [{"agenda": False}] * (options["engine"] == "pocl"))


def plan_fault(plan):
    """What is wrong with a plan by the simulator, or with what the plan tools make of it."""
    if not all(simulate(plan.task, order).valid for order in islice(plan.linearizations(), 24)):
        return "an order fails"
    if link_faults(plan):
        return "the plan has a flaw"
    if plan_from_json(plan.to_json()) != plan:
        return "saving changes the plan"
    verdict = verify(plan)
    return "the verifier refutes it" if verdict.exact and not verdict.valid else None


def fault(task, kind, options):
    """What is wrong with the answer, if anything, and its status."""
    try:
        result = solve(task, **options)
    except PopError as error:
        if not isinstance(error, UnsupportedError) and "option" not in error.message:
            raise
        return ("refused" if options["engine"] in ("auto", "forward") else None), "refused"
    plan, wrong = result.plan, None
    if result.status is Status.UNSOLVABLE and least_cost(task) is not None:
        wrong = "a false proof"
    elif result.status is Status.GAVE_UP and options["engine"] != "goal-stack":
        wrong = "a complete engine gave up"
    elif plan is not None:
        wrong = next(filter(None, map(plan_fault, result.plans)), None)
        if not wrong and (result.optimal or options.get("optimal")):
            best = best_value(task) if kind == "metrics" else least_cost(task)
            better = operator.gt if task.metric.maximize else operator.lt
            wrong = "a false optimum" if best is not None and better(best, plan.cost) else None
    return wrong, result.status.value


def campaign(seeds, kinds=KINDS + FURTHER_KINDS):
    """Yield each seed's options, status and fault."""
    for seed in seeds:
        rng, kind = Random(seed), kinds[seed % len(kinds)]
        try:
            task = random_task(rng, kind)
        except UnsupportedError:  # repeated squaring has passed the limit on digits
            continue
        options = configuration(rng)
        options |= wishes(rng, options) if kinds != KINDS else {}
        if kind in ("numbers", "metrics"):  # the states may be endless
            options.setdefault("node_limit", 20 * NODES)
        try:
            wrong, status = fault(task, kind, options)
        except Exception as error:  # noqa: BLE001 - a crash is a finding, and the rest must go on
            wrong, status = repr(error), "crashed"
        yield seed, options, status, wrong


def timed_campaign(seeds):
    """The same for tasks with time, on each of which several engines run."""
    for seed in seeds:
        try:
            for engine, _, status in timed_oracle.check(seed):
                yield seed, {"engine": f"{engine} timed"}, status.value, None
        except Exception as error:  # noqa: BLE001 - as above
            yield seed, {"engine": "timed"}, "crashed", repr(error)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    tally = Counter()
    seeds = range(first, first + count)
    for seed, options, status, wrong in chain(campaign(seeds), timed_campaign(seeds[::20])):
        tally[options["engine"] + " lifted" * options.get("lifted", 0), status] += 1
        if wrong:
            tally["all", "wrong"] += 1
            print(seed, wrong, options, flush=True)
    print(dict(sorted(tally.items())))
    sys.exit(tally["all", "wrong"] > 0)
