from pathlib import Path

import pytest

from pop import PopError, domains
from pop.experiments.tasks import collect

LAYOUT = {
    "blocks": "domain p2 p10",
    "airport": "p01-airport p01-domain p02-airport p02-domain",
    "pathways": "domain_p04 p04",
    "loose": "rules task",
}


@pytest.fixture(autouse=True)
def benchmarks(tmp_path, monkeypatch):
    """Each file holds its own name, so that a test can see which were paired."""
    monkeypatch.chdir(tmp_path)
    for folder, names in LAYOUT.items():
        home = Path(folder if folder == "loose" else f"all/{folder}")
        home.mkdir(parents=True)
        for name in names.split():
            kind = "domain" if "domain" in name or name == "rules" else "problem"
            (home / f"{name}.pddl").write_text(
                f"; (define (domain no))\n(DEFINE ({kind} x)) {name}"
            )


def pairs(*names, root=None):
    return [(task.name, task.domain.split()[-1]) for task in collect(names, root)]


AIRPORT = [("airport/p01-airport", "p01-domain"), ("airport/p02-airport", "p02-domain")]
BLOCKS = [("blocks/p2", "domain"), ("blocks/p10", "domain")]


def test_a_folder_is_one_domain_or_a_collection():
    assert pairs("all/blocks") == BLOCKS
    assert pairs("all") == [*AIRPORT, *BLOCKS, ("pathways/p04", "domain_p04")]


def test_a_task_has_one_name_however_it_is_reached(monkeypatch):
    monkeypatch.chdir("all/blocks")
    assert pairs("p2.pddl", ".", "../blocks/p10.pddl") == BLOCKS


def test_a_shell_pattern_pairs_each_problem_with_its_own_domain():
    assert pairs(*sorted(Path("all/airport").iterdir())) == AIRPORT


def test_a_domain_that_is_named_serves_the_problems_after_it():
    expected = [("loose/task", "rules"), ("blocks/p2", "rules")]
    assert pairs("loose/rules.pddl", "loose/task.pddl", "all/blocks/p2.pddl") == expected
    assert pairs(("loose/rules.pddl", "loose/task.pddl")) == expected[:1]


def test_a_list_is_relative_to_the_root_or_else_to_itself():
    text = "\ufeff# a suite\r\nblocks: p2 p10.pddl  # two\r\n\r\nairport\r\nblocks/p2\r\n"
    for path in ("suite.txt", "all/suite.txt"):
        Path(path).write_text(text, encoding="utf-8")
    assert pairs("suite.txt", root=Path("all")) == pairs("all/suite.txt") == BLOCKS + AIRPORT
    with pytest.raises(PopError, match=r"suite\.txt:2:9: there is no blocks/p2\.pddl"):
        pairs("suite.txt")


def test_examples_and_generated_tasks():
    found = collect(["sussman", "blocks:4:1"])
    assert [(t.domain, t.problem) for t in found] == list(
        map(domains.source, (t.name for t in found))
    )


def test_two_tasks_may_not_share_a_name():
    with pytest.raises(PopError, match="both called 'blocks/p2'"):
        pairs("all/blocks", ("loose/rules.pddl", "all/blocks/p2.pddl"))


def test_a_domain_without_a_problem_is_refused():
    with pytest.raises(PopError, match=r"rules\.pddl is a domain"):
        pairs("all/blocks/p2.pddl", "loose/rules.pddl")
