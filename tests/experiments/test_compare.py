"""Whole experiments, with real processes."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import pop
from pop import PLAIN, PopError, domains, solve
from pop.experiments import Command, compare, load_results
from pop.experiments.records import open_log

SUSSMAN_PLAN = "\n".join(
    f"({name} {' '.join(args)})" for name, args in solve(domains.load("sussman")).plan.calls()
)


def shell(script, **settings):
    return Command(f"sh -c '{script}' {{problem}}", **settings)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def stalling(folder, seed):
    """A planner that notes each start, and hangs the first time that it gets `seed`."""
    return shell(
        f"echo {{seed}} >> {folder}/starts; "
        f"if [ {{seed}} = {seed} ] && [ ! -e {folder}/pid ]; "
        f"then echo $$ > {folder}/new; mv {folder}/new {folder}/pid; exec sleep 100; fi; "
        f'echo "{SUSSMAN_PLAN}"'
    )


def seeds_in(path):
    return sorted(json.loads(line)["seed"] for line in path.read_text().splitlines())


def test_a_run_reports_what_solve_does_and_a_crash_is_a_row(tmp_path):
    def newest(plan):
        return plan.flaws[-1]

    def fatal(plan):
        os.kill(os.getpid(), signal.SIGSEGV)

    options = {"flaws": newest, "inference": PLAIN}
    path, told = tmp_path / "r.jsonl", []
    results = compare(
        {"fatal": {"flaws": fatal}, "newest": options},
        domains.load("socks-and-shoes"),
        results=path,
        progress=lambda _, done, total: told.append((done, total)),
    )
    crashed, solved = results.records
    assert (crashed.status, crashed.reason) == ("crashed", f"signal {signal.SIGSEGV.value}")
    expected = solve(domains.load("socks-and-shoes"), **options)
    assert (solved.status, solved.engine, solved.steps, solved.cost) == ("solved", "pocl", 4, 4)
    assert (solved.generated, solved.flex) == (expected.statistics.generated, expected.plan.flex)
    assert (solved.version, solved.settings["time_limit"]) == (pop.__version__, 60)
    assert told == [(1, 2), (2, 2)]
    assert load_results(path) == results


def test_a_killed_experiment_resumes_and_has_every_result_once(tmp_path, run_pop):
    path = tmp_path / "r.jsonl"
    words = ["compare", "sussman", "-p", f"p={stalling(tmp_path, 2).line}", "--seeds", "1-3"]
    words += ["--results", str(path)]
    program = "from pop.cli.main import main; main()"
    with subprocess.Popen([sys.executable, "-c", program, *words, "-j", "1"]) as experiment:
        try:
            wait_until((tmp_path / "pid").exists)
        finally:
            experiment.kill()
    wait_until(lambda: has_ended(int((tmp_path / "pid").read_text())))  # it leaves no orphan
    assert seeds_in(path) == [1]
    with path.open("ab") as file:
        file.write(path.read_bytes()[:70])  # as if it had been killed while writing

    assert run_pop(*words).exit_code == 0
    assert seeds_in(path) == [1, 2, 3]
    assert Counter((tmp_path / "starts").read_text().split()) == {"1": 1, "2": 2, "3": 1}
    assert all(record.solved for record in load_results(path).records)


def test_a_dask_worker_is_killed_and_every_result_is_there_once(tmp_path):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = distributed.SpecCluster(
        scheduler={"cls": distributed.Scheduler, "options": loopback}, silence_logs=50
    )
    with cluster, ThreadPoolExecutor(1) as thread:
        address, path = cluster.scheduler_address, tmp_path / "r.jsonl"
        words = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1"]
        words += ["--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        words += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path}"]
        workers = [subprocess.Popen(words, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            wait_until(lambda: len(cluster.scheduler.workers) == 2)
            planners = {"p": stalling(tmp_path, 1)}
            settings = {"seeds": range(3), "results": path, "scheduler": address}
            experiment = thread.submit(compare, planners, "sussman", **settings)
            wait_until((tmp_path / "pid").exists)
            planner = psutil.Process(int((tmp_path / "pid").read_text()))
            (victim,) = (w for w in workers if w.pid == planner.parent().ppid())
            victim.kill()
            results = experiment.result(60)
            wait_until(lambda: has_ended(planner.pid))
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert [(r.seed, r.status) for r in results.records] == [(n, "solved") for n in range(3)]
    assert seeds_in(path) == [0, 1, 2]
    assert (tmp_path / "starts").read_text().split().count("1") == 2


def test_a_worker_needs_none_of_the_users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = dict(zip(("domain.pddl", "p.pddl"), domains.source("socks-and-shoes"), strict=True))
    files["mine.py"] = "LAST = -1\ndef pick(plan):\n    return plan.flaws[LAST]\n"
    for name, text in files.items():
        Path(name).write_text(text)

    class Elsewhere(ThreadPoolExecutor):
        def submit(self, *arguments):
            for name in files:
                Path(name).unlink()
            return super().submit(*arguments)

    with Elsewhere() as executor:
        results = compare({"mine": {"flaws": "mine.py:pick"}}, "p.pddl", executor=executor)
    assert [record.steps for record in results.records] == [4]


def test_changed_settings_are_never_mixed_with_old_results(tmp_path):
    path, quiet = tmp_path / "r.jsonl", {"p": shell("true")}
    first = compare(quiet, "sussman", results=path)
    before = path.read_bytes()
    assert compare(quiet, "sussman", results=path, stop_after=0) == first
    with pytest.raises(PopError, match="'p' with time limit 60, not 5"):
        compare(quiet, "sussman", results=path, time_limit=5)
    with pytest.raises(PopError, match="'p' with command"):
        compare({"p": shell("false")}, "hanoi:2", results=path)
    with pytest.raises(PopError, match="a different task called 'sussman'"):
        compare(quiet, pop.Task([], "a", "a", name="sussman"), results=path)
    with open_log(path), pytest.raises(PopError, match="another experiment is writing"):
        compare(quiet, "sussman", results=path)
    assert path.read_bytes() == before
    again = compare(quiet, "sussman", results=path, time_limit=5, redo=["p"], stop_after=0)
    assert (again.records, again.pending, path.read_bytes()) == ((), 1, b"")


@pytest.mark.parametrize(
    "text", ["notes", '{"a": 1}', '{"format": 3}\n', "[1]\n", '{"format": 1}\n']
)
def test_a_file_of_something_else_is_left_alone(text, tmp_path):
    path = tmp_path / "r.jsonl"
    path.write_text(text)
    with pytest.raises(PopError, match=r"r\.jsonl:1:1: "):
        compare({"p": shell("true")}, "sussman", results=path)
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["sussman", "-c", "a=--flaws LCFX"], "configuration 'a': unknown flaw selection"),
        (["sussman", "-c", "a=--flaws none.py:f"], "cannot load none.py"),
        (["sussman", "-c", "a=--engin pocl"], "--engine"),
        (["sussman", "-c", "a=--seed 3"], "'seed' cannot be set here"),
        (["sussman", "-c", "a=--flaws 'LCFR"], "closing quotation"),
        (["sussman", "-c", "--engine=pocl"], "must begin with a name"),
        (["sussman", "-c", "a=", "-c", "a="], "given twice"),
        (["sussman", "-p", "a=sh"], "needs {problem}"),
        (["sussman", "-p", "a=./no-such-planner {problem}"], "cannot run"),
        (["sussman", "-p", "a=sh {problem}", "--generated", "a=[0-9]+"], "needs one group"),
        (["sussman", "--plan-file", "a=plan"], "no planner 'a'"),
        (["sussman", "--seeds", "3-1"], "short ranges"),
        (["sussman", "--time-limit", "nan"], "positive and finite"),
        (["sussman", "--baseline", "defualt"], "did you mean 'default'"),
        (["sussman", "--coverage-chart", "chart.doc"], ".svg"),
        (["sussman", "--results", "no/folder.jsonl"], "cannot write"),
        (["susman"], "did you mean 'sussman'"),
        ([], "name the tasks"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(words, message, run_pop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run_pop("compare", *words)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr


def test_a_seed_settles_the_chance_in_a_users_function():
    def pick(plan):
        import random

        return random.choice(plan.flaws)

    runs = compare({name: {"flaws": pick} for name in "ab"}, ["shopping"], seeds=[5]).records
    assert runs[0].generated == runs[1].generated > 0


def test_deordering_methods_are_compared_over_a_folder_of_plans(run_pop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("feet").mkdir()
    domain, problem = domains.source("socks-and-shoes")
    steps = "(left-sock)\n(left-shoe)\n(right-sock)\n(right-shoe)\n(left-sock)"
    for name, text in {"domain.pddl": domain, "a.pddl": problem, "b.pddl": problem}.items():
        Path("feet", name).write_text(text)
    Path("feet/a.plan").write_text(steps)
    words = "compare", "feet", "-d", "eog=", "-d", "lean=--drop-steps", "--format", "csv"
    result = run_pop(*words)
    assert "no file NAME.plan beside its problem for feet/b" in result.stderr
    _, total = csv.DictReader(result.stdout.splitlines())
    assert (total["domain"], total["plans"]) == ("total", "1")
    columns = "cost eog", "cost lean", "flex lean", "critical path lean"
    assert [float(total[column]) for column in columns] == pytest.approx([5, 4, 2 / 3, 2])
    Path("feet/a.plan").write_text(steps.rpartition("\n")[0])
    assert "another plan" in run_pop(*words).stderr


def test_an_error_in_a_users_function_is_a_crash():
    results = compare({"mine": {"ranking": lambda plan: 1 / 0}}, ["blocks:3"])
    assert [record.status for record in results.records] == ["crashed"]
    assert "ZeroDivisionError" in results.records[0].reason
