"""The contract of `pop solve`, `pop examples` and the frame around them."""

import json
from pathlib import Path

import pytest
from attrs import fields

from pop import Draft, Inference, PopError, domains
from pop.cli import solve as solve_command
from pop.cli.frame import COMMANDS
from pop.search.options import Options


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def impossible(run_pop):
    run_pop("examples", "sussman", "--copy", ".")
    problem = Path("problem.pddl")
    problem.write_text(problem.read_text().replace("(on b c)", "(on b a)"))
    return problem


def test_text_has_steps_links_and_reasons(run_pop):
    done = run_pop("solve", "sussman")
    assert (done.exit_code, done.stderr) == (0, "")
    assert done.stdout.startswith("Solved by pocl: 3 steps")
    assert "1. unstack(c, a)\n  2. stack(b, c)\n  3. stack(a, b)" in done.stdout
    assert "unstack(c, a) -> stack(a, b): clear(a)" in done.stdout
    assert "threatens clear(c)" in done.stdout


def test_a_long_plan_stays_short_unless_asked_for_in_full(run_pop):
    words = ("solve", "hanoi:6", "--engine", "progression")
    short, full = run_pop(*words).stdout, run_pop(*words, "--format", "full").stdout
    assert short.count("\n") < 50
    assert "63. move(" in short
    assert "30. move(" in full
    assert "Causal links" in full


def test_json_follows_the_contract(run_pop):
    answer = json.loads(run_pop("solve", "spare-tyre", "--format", "json").stdout)
    assert (answer["format"], answer["status"], answer["engine"]) == (2, "solved", "pocl")
    ids = {step["action"]: step["id"] for step in answer["plan"]["steps"]}
    assert all(second == ids["put-on"] for _, second in answer["plan"]["orderings"])
    assert "~at(flat, axle)" in [link["literal"] for link in answer["plan"]["links"]]


def test_the_plan_format_is_an_ipc_plan_file(run_pop):
    done = run_pop("solve", "sussman", "--format", "plan", "--trace")
    assert done.stdout == "(unstack c a)\n(stack b c)\n(stack a b)\n; cost = 3\n"
    assert "Finish needs on(a, b)" in done.stderr


def test_no_plan_exits_1_with_the_reason(run_pop, impossible):
    assert run_pop("solve", impossible).stdout.startswith("No plan exists: ")
    done = run_pop("solve", impossible, "--format", "json")
    assert (done.exit_code, json.loads(done.stdout)["status"]) == (1, "unsolvable")
    assert run_pop("solve", impossible, "--format", "plan").stdout == ""


def test_goal_stack_gives_up_on_sussman_and_names_the_goal(run_pop):
    done = run_pop("solve", "sussman", "--engine", "goal-stack")
    assert done.exit_code == 3
    assert "the goal on(a, b) was undone" in done.stdout


@pytest.mark.parametrize("limit", [("--node-limit", 2), ("--time-limit", 1e-9)])
def test_a_limit_exits_3(run_pop, limit):
    done = run_pop("solve", "hanoi", *limit, "--format", "json")
    answer = json.loads(done.stdout)
    assert (done.exit_code, answer["status"]) == (3, "limit")
    assert answer["engine"] != "auto"


def test_a_mistake_in_a_file_exits_2_with_its_place(run_pop, impossible):
    impossible.write_text(impossible.read_text().replace("(table a)", "(tabel a)"))
    done = run_pop("solve", "domain.pddl", impossible)
    assert (done.exit_code, done.stdout) == (2, "")
    assert done.stderr.startswith("problem.pddl:7:")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("slove sussman", "did you mean 'solve'"),
        ("solve susman", "did you mean 'sussman'"),
        ("solve missing.pddl", "no such file"),
        ("solve a b c", "DOMAIN PROBLEM"),
        ("solve sussman --time-limit nan", "above 0"),
        ("solve sussman --weight nan", "finite"),
        ("solve sussman --retry-goals", "goal-stack"),
        ("examples --copy here", "name the example"),
    ],
)
def test_wrong_usage_exits_2_and_names_the_cause(run_pop, line, cause):
    done = run_pop(*line.split())
    assert done.exit_code == 2
    assert cause in done.stderr


@pytest.mark.parametrize("output", [("--draw", "no/plan.svg"), ("--draw", "plan.jpg")])
def test_a_bad_output_path_is_refused_before_the_search(run_pop, monkeypatch, output):
    monkeypatch.setattr(solve_command, "Solving", lambda *_, **__: pytest.fail("it searched"))
    done = run_pop("solve", "sussman", *output)
    assert done.exit_code == 2
    assert output[1] in done.stderr


def test_the_plan_is_printed_even_if_drawing_fails(run_pop, monkeypatch):
    def no_renderer(*_, **__):
        raise PopError("install a renderer")

    monkeypatch.setattr("pop.plans.plan.PartialPlan.draw", no_renderer)
    done = run_pop("solve", "sussman", "--draw", "plan.svg")
    assert (done.exit_code, done.stderr) == (2, "install a renderer\n")
    assert "3. stack(a, b)" in done.stdout


def test_draw_and_frames(run_pop):
    assert run_pop("solve", "dinner", "--draw", "plan.svg", "--frames", "film").exit_code == 0
    assert "wash" in Path("plan.svg").read_text("utf-8")
    assert len(list(Path("film").iterdir())) > 3


def test_a_crash_is_not_mistaken_for_a_proof(run_pop, monkeypatch):
    monkeypatch.setattr(solve_command, "Solving", lambda *_, **__: 1 / 0)
    done = run_pop("solve", "sussman")
    assert done.exit_code == 70
    assert "ZeroDivisionError" in done.stderr


def test_every_field_of_options_can_be_given(run_pop, monkeypatch):
    given = {}

    def spy(_task, _engine, _budget, _listener, settings):
        given.update(settings)
        raise PopError("seen")

    monkeypatch.setattr(solve_command, "Solving", spy)
    Draft.empty(domains.load("sussman")).plan.save("empty.json")
    line = """solve sussman --optimal --lifted --seed 0 --start empty.json --flaws f --ranking r
        --weight 0 --search s --heuristic h --no-tokens --systematic --retry-goals --first
        --anytime --objective flex --max-cost 3 --no-agenda --prune p --repairs r
        --improve empty.json --blocks"""
    run_pop(*line.split())
    assert set(given) == {field.name for field in fields(Options)}
    assert given["inference"] == Inference(tokens=False)
    run_pop("solve", "sussman", "--plain")
    assert given["inference"] == Inference(mutexes=False, propagation=False, tokens=False)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(run_pop, name):
    assert run_pop(name, "--help").stdout.startswith(f"Usage: pop {name}")


def test_examples_are_listed_with_what_they_teach(run_pop):
    listing = run_pop("examples").stdout
    assert listing.startswith("sussman ")
    assert all(lesson in listing for lesson in domains.EXAMPLES.values())
    assert "(define (problem hanoi-4)" in run_pop("examples", "hanoi:4").stdout


def test_a_copy_can_be_solved_and_is_never_overwritten(run_pop):
    assert run_pop("examples", "dinner", "--copy", "my dinner").exit_code == 0
    assert run_pop("solve", "my dinner/problem.pddl").exit_code == 0
    Path("my dinner/domain.pddl").unlink()
    Path("my dinner/problem.pddl").write_text("mine")
    assert run_pop("examples", "dinner", "--copy", "my dinner").exit_code == 2
    assert [path.read_text() for path in Path("my dinner").iterdir()] == ["mine"]


def test_a_file_wins_over_an_example_of_its_name(run_pop):
    run_pop("examples", "dinner", "--copy", ".")
    Path("problem.pddl").rename("sussman")
    assert "cook(rice)" in run_pop("solve", "sussman").stdout


def test_a_lifted_plan_reports_its_free_variables(run_pop):
    run_pop("examples", "dinner", "--copy", ".")
    problem = Path("problem.pddl")
    text = problem.read_text().replace(":objects rice", ":objects rice beans")
    problem.write_text(text.replace("(have rice)", "(have rice) (have beans)"))
    free = run_pop("solve", problem, "--lifted").stdout.partition("free to be something else:")[2]
    assert "rice" in free
    assert "beans" in free


def test_each_better_plan_is_saved_beside_those_that_are_there(run_pop):
    for _ in range(2):
        done = run_pop(
            "solve", "blocks:9", "--engine", "forward", "--save", "found", "--format", "plan"
        )
    files = sorted(Path("found").iterdir())
    texts = [file.read_text() for file in files]
    assert len(texts) > 2
    assert texts == 2 * texts[: len(texts) // 2]
    assert texts[-1] == done.stdout
    better = run_pop(
        "solve", "blocks:9", "--engine", "forward", "--improve", files[0], "--format", "json"
    )
    assert json.loads(better.stdout)["engine"] == "forward"


def test_several_plans_are_all_printed(run_pop):
    words = "solve", "shopping", "--plans", "2"
    assert "Plan 2: " in run_pop(*words).stdout
    assert len(json.loads(run_pop(*words, "--format", "json").stdout)["alternatives"]) == 1
    assert run_pop(*words, "--format", "plan").exit_code == 2


def test_ctrl_c_prints_the_best_plan_so_far(run_pop, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("pop.forward.engine.Forward.improve", interrupt)
    done = run_pop("solve", "logistics:8")
    assert (done.exit_code, done.stdout[:17]) == (130, "Solved by forward")
