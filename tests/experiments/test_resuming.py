"""Earlier results are reused only where they stand for the same run, and are never lost."""

import json
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pytest
from attrs import asdict, evolve

from pop import PopError
from pop.experiments import Command, compare, load_results
from pop.experiments.jobs import perform
from pop.experiments.shipping import pack


class Instant(ThreadPoolExecutor):
    """Answers each job at once, with a record that counts the jobs so far."""

    def __init__(self):
        super().__init__()
        self.count = 0

    def answer(self, job):
        return job.record(status="gave-up", visited=self.count)

    def submit(self, _, job):
        self.count += 1
        future = Future()
        try:
            future.set_result(self.answer(job))
        except Exception as error:  # noqa: BLE001
            future.set_exception(error)
        return future


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    executor = Instant()

    def run(configuration, tasks=("sussman",), **settings):
        settings = {"results": "r.jsonl", "executor": executor, "jobs": 1} | settings
        return [r.visited for r in compare({"x": configuration}, tasks, **settings).records]

    yield run
    for name in ("mine", "knob"):
        sys.modules.pop(name, None)


def stored():
    return [(r.configuration, r.task, r.visited) for r in load_results("r.jsonl").records]


@pytest.mark.parametrize("reference", ["mine.py:pick", "mine:pick"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Fraction(1, 3)", "Fraction(2, 3)"),
        ("array('d', [1])", "array('d', [2])"),
        ("slice(1)", "slice(2)"),
        ("min", "max"),
    ],
)
def test_an_edit_to_any_global_is_seen(reference, old, new, run):
    Path("mine.py").write_text("from knob import KNOB\ndef pick(plan): return KNOB")
    knob = "from array import array\nfrom fractions import Fraction\nKNOB = {}"
    Path("knob.py").write_text(knob.format(old))
    assert run({"flaws": reference}) == [1]
    Path("knob.py").write_text("# a comment\n" + knob.format(old))
    assert run({"flaws": reference}) == [1]
    Path("knob.py").write_text(knob.format(new))
    with pytest.raises(PopError, match="results for 'x' with other source code"):
        run({"flaws": reference})


def test_a_named_function_is_its_source_whatever_the_process_did_to_it(run):
    Path("mine.py").write_text("CACHE = {}\ndef pick(plan): return CACHE")
    assert run({"flaws": "mine:pick"}) == [1]
    import mine

    mine.CACHE["seen"] = 1
    assert run({"flaws": "mine:pick"}) == [1]
    assert b"seen" not in pack("x", {"flaws": "mine:pick"}).options
    assert sys.modules["mine"] is mine


def test_a_live_function_runs_again_and_its_old_results_stay(run):
    options = {"flaws": lambda plan: plan.flaws[0]}
    assert run(options) == [1]
    with pytest.warns(UserWarning, match="keeps them as 'x~1'"):
        assert run(options) == [2]
    assert stored() == [("x", "sussman", 2), ("x~1", "sussman", 1)]


def test_the_same_redo_resumes_and_a_finished_one_begins_anew(run):
    tasks = ["hanoi:1", "hanoi:2", "hanoi:3"]
    assert run({}, tasks) == [1, 2, 3]

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run({}, tasks, redo=["x"], progress=interrupt)
    assert run({}, tasks, redo=["x"]) == [4, 5, 6]
    assert run({}, tasks, redo=["x"]) == [7, 8, 9]


def test_a_redo_leaves_other_tasks_alone(run):
    run({}, ["hanoi:1", "hanoi:2"])
    run({}, ["hanoi:1"], redo=["x"])
    assert stored() == [("x", "hanoi:1", 3), ("x", "hanoi:2", 2)]
    with pytest.warns(UserWarning, match="time limit 60, not 5"):
        run({}, ["hanoi:1"], redo=["x"], time_limit=5)
    assert stored() == [("x", "hanoi:1", 4), ("x~1", "hanoi:2", 2)]


class KilledWorker(Exception):  # noqa: N818 - Dask's name
    pass


def lose_worker(job):
    raise KilledWorker


@pytest.mark.parametrize(
    ("fail", "message"),
    [
        (lose_worker, "was lost"),
        (lambda job: perform(evolve(job, python=(3, 2))), "cannot run a function of 3.2"),
        (lambda job: perform(evolve(job, planner=Command("./missing {problem}"))), "cannot run"),
    ],
)
def test_a_workers_fault_is_no_result_and_is_tried_again(fail, message, run):
    class Flaky(Instant):
        def answer(self, job):
            return fail(job) if job.benchmark.name == "hanoi:1" else super().answer(job)

    Path("mine.py").write_text("def pick(plan): return plan.flaws[0]")
    options, tasks, flaky = {"flaws": "mine.py:pick"}, ["hanoi:1", "hanoi:2"], Flaky()
    with pytest.raises(PopError, match=message):
        run(options, tasks, executor=flaky)
    assert (flaky.count, stored()) == (4, [("x", "hanoi:2", 2)])
    assert run(options, tasks) == [1, 2]


def test_results_of_format_1_lose_nothing():
    path = Path(__file__).parents[1] / "stored/format-1/results.jsonl"
    opened = [json.loads(json.dumps(asdict(record))) for record in load_results(path).records]
    lines = map(json.loads, sorted(path.read_text("utf-8").splitlines()))
    for record, line in zip(opened, lines, strict=True):
        assert record | {"format": 1} == line | {"makespan": None, "redo": ""}
