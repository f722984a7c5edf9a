import json

import pytest

from pop import Action, Task, domains, simulate, solve
from pop.flexibility import deordering
from pop.pddl import parse_plan, parse_task, write_plan

TASK = "socks-and-shoes"


@pytest.fixture
def steps():
    return solve(domains.load(TASK)).plan.calls()


@pytest.fixture
def plan_file(tmp_path, steps):
    path = tmp_path / "given.plan"
    path.write_text(write_plan(steps, len(steps)))
    return path


@pytest.mark.parametrize("method", ["eog", "minimum", "reorder"])
def test_deorder_prints_a_plan_that_validates(run_pop, plan_file, tmp_path, method):
    ran = run_pop("deorder", TASK, plan_file, "--method", method, "--format", "json")
    answer = json.loads(ran.stdout)
    assert (ran.exit_code, answer["status"], answer["optimal"]) == (0, "solved", method != "eog")
    assert len(answer["plan"]["orderings"]) == 2
    (tmp_path / "plan.json").write_text(ran.stdout)
    assert run_pop("validate", tmp_path / "plan.json").exit_code == 0


def test_deorder_drops_steps_only_when_asked(run_pop, plan_file, steps):
    plan_file.write_text(write_plan([*steps, steps[-1]], 5))
    assert "5 steps" in run_pop("deorder", TASK, plan_file).stdout
    assert "Dropped 1 needless step." in run_pop("deorder", TASK, plan_file, "--drop-steps").stdout


@pytest.mark.parametrize("command", ["deorder", "analyze", "explain", "linearize", "execute"])
def test_an_invalid_plan_is_refused(run_pop, plan_file, steps, command):
    plan_file.write_text(write_plan(steps[::-1], 4))
    ran = run_pop(command, TASK, plan_file)
    assert (ran.exit_code, ran.stdout) == (1, "")
    assert "step 1" in ran.stderr
    assert "does not hold" in ran.stderr


def test_an_interrupted_deordering_prints_its_best_plan(run_pop, plan_file, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(deordering, "Minimization", interrupt)
    ran = run_pop("deorder", TASK, plan_file, "--method", "reorder")
    assert ran.exit_code == 130
    assert "not proved optimal (the search was interrupted)" in ran.stdout


def test_analyze(run_pop, plan_file):
    data = json.loads(run_pop("analyze", TASK, plan_file, "--format", "json").stdout)
    assert (data["width"], data["linearizations"], data["exact"], data["valid"]) == (
        2,
        6,
        True,
        True,
    )
    assert [len(layer) for layer in data["layers"]] == [2, 2]
    assert "Linearisations: 6\n" in run_pop("analyze", TASK, plan_file).stdout


def test_linearize(run_pop, plan_file):
    def lines(*options):
        return run_pop("linearize", TASK, plan_file, *options).stdout.splitlines()

    assert len(set(lines("--all"))) == 6
    assert lines("--first", 2) == lines("--all")[:2]
    assert set(lines("--sample", 60)) == set(lines("--all"))
    assert lines("--count") == ["6"]
    assert lines("--format", "plan") == plan_file.read_text().splitlines()
    assert len(json.loads(lines("--format", "json")[0])["steps"]) == 4
    assert run_pop("linearize", TASK, plan_file, "--all", "--count").exit_code == 2


def test_explain(run_pop, plan_file):
    assert "serves the goal" in run_pop("explain", TASK, plan_file, "--step", 1).stdout
    assert "precede" in run_pop("explain", TASK, plan_file, "--order", 1, 4).stdout
    assert "Why they are ordered" in run_pop("explain", TASK, plan_file).stdout
    assert "no step 5" in run_pop("explain", TASK, plan_file, "--step", 5).stderr


def test_execute(run_pop, plan_file, tmp_path):
    execute = "execute", TASK, plan_file, "--done", 1
    assert run_pop(*execute).exit_code == 0
    (tmp_path / "state").write_text("\n")
    ran = run_pop(*execute, "--state-file", tmp_path / "state", "--format", "json")
    data = json.loads(ran.stdout)
    assert (ran.exit_code, len(data["broken"]), data["reaches_goal"]) == (1, 1, False)
    ran = run_pop(*execute, "--state", "", "--repair")
    assert ran.exit_code == 0
    assert "Steps kept: 3, added: 1, dropped: 0." in ran.stdout


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('{"steps": [{"id": 2, "action": "left-shoe", "after": [3]}]}', "'after'"),
        ('{"steps": [], "orderings": [[2, 3]], "orderings": []}', '"orderings" stands twice'),
    ],
)
def test_no_ordering_is_lost_to_a_slip_in_json(run_pop, tmp_path, text, named):
    (tmp_path / "plan.json").write_text(text)
    ran = run_pop("validate", TASK, tmp_path / "plan.json")
    assert (ran.exit_code, named in ran.stderr) == (2, True)


def test_explain_answers_every_question_and_adds_the_links_that_a_plan_lacks(run_pop, tmp_path):
    plan = json.loads(solve(domains.load(TASK)).plan.to_json())
    (tmp_path / "plan.json").write_text(json.dumps(plan | {"links": plan["links"][:1]}))
    ran = run_pop("explain", tmp_path / "plan.json", "--step", "left-sock", "--step", "right-sock")
    assert ran.stdout.count("serves the goal") == 2


def test_an_observation_with_swapped_arguments_is_refused(run_pop, tmp_path):
    solve(domains.load("logistics-fuel")).plan.save(tmp_path / "plan.json")
    ran = run_pop("execute", tmp_path / "plan.json", "--changed", "~at(depot, van)")
    assert (ran.exit_code, "'depot' has type" in ran.stderr) == (2, True)


def test_a_plan_file_spells_names_as_the_written_pddl_does(run_pop, tmp_path):
    task = Task(
        [Action("do(?x)", eff="done(?x)")], "", 'done("x y"), done(x_y)', objects='"x y", x_y'
    )
    solve(task).plan.save(tmp_path / "plan.json")
    text = run_pop("linearize", tmp_path / "plan.json", "--format", "plan").stdout
    written = parse_task(*task.to_pddl())
    assert simulate(written, parse_plan(text, written)).valid
