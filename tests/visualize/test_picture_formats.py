import html
import json
import os
import re
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from shutil import which

import pytest

from pop import Draft, domains, solve
from pop.errors import PopError
from pop.visualize import draw, notebook_bundle, render, renderer
from tests.visualize.pictured import ODD_NAMES, Picture, chain, needs_renderer, odd_task, solved


def needs(*programs):
    return pytest.mark.skipif(not all(map(which, programs)), reason=f"needs {programs}")


@cache
def odd_plan():
    return solve(odd_task()).plan


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, check=True, **options).stdout.decode()


@pytest.fixture
def no_renderer(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)


@needs_renderer
@pytest.mark.parametrize(
    ("ending", "opening"),
    [
        ("svg", b"<svg"),
        ("PNG", b"\x89PNG"),
        ("pdf", b"%PDF"),
        ("dot", b"digraph"),
        ("tex", b"\\documentclass"),
        ("tikz", b"\\begin{tikzpicture}"),
        ("mmd", b"flowchart"),
    ],
)
def test_the_ending_gives_the_format(tmp_path, ending, opening):
    solved("sussman").draw(tmp_path / f"plan.{ending}")
    assert (tmp_path / f"plan.{ending}").read_bytes().startswith(opening)


def test_an_unknown_ending_loses_no_file(tmp_path):
    (tmp_path / "domain.pddl").write_text("mine")
    with pytest.raises(PopError, match="must end in svg, png"):
        draw(solved("sussman"), tmp_path / "domain.pddl")
    assert (tmp_path / "domain.pddl").read_text() == "mine"


@needs_renderer
def test_odd_names_are_text_in_svg():
    picture = Picture.of(odd_plan(), title="</svg> & co")
    assert set(ODD_NAMES) <= set(picture.texts("step"))
    assert picture.texts("title") == ["</svg> & co"]
    assert picture.faults() == []


@needs("dot")
def test_odd_names_are_text_in_dot():
    graph = json.loads(output_of("dot", "-Tjson", input=render(odd_plan(), "dot")))
    texts = {op["text"] for node in graph["objects"] for op in node["_ldraw_"] if op["op"] == "T"}
    assert set(ODD_NAMES) <= texts
    assert len(graph["edges"]) == len(ODD_NAMES) + 2


@needs("dot", "pdftotext")
def test_odd_names_are_text_in_pdf():
    text = output_of("pdftotext", "-raw", "-", "-", input=render(odd_plan(), "pdf"))
    text = text.replace(" ", "")
    assert [name for name in ODD_NAMES if name.isascii() and name not in text] == []


def test_odd_names_are_text_in_mermaid():
    source = render(odd_plan(), "mmd").decode()
    names = re.findall(r"<b>(.*?)</b>", source)
    assert not re.search(r'["<&`*_\\$]', "".join(names))
    assert set(ODD_NAMES) <= {html.unescape(re.sub(r"#\d+;", r"&\g<0>", name)) for name in names}


@needs_renderer
@needs("pdflatex", "kpsewhich")
def test_tikz_compiles_and_odd_names_are_text(tmp_path):
    for needed in ("tikz.sty", "phvr8t.tfm"):
        if subprocess.run(["kpsewhich", needed], capture_output=True, check=False).returncode:
            pytest.skip(f"needs {needed}")
    draw(odd_plan(), tmp_path / "plan.tex")
    log = output_of("pdflatex", "-interaction=nonstopmode", "plan.tex", cwd=tmp_path)
    assert "(1 page," in log
    assert "Overfull" not in log
    if which("pdftotext"):
        text = output_of("pdftotext", "-raw", tmp_path / "plan.pdf", "-").replace(" ", "")
        assert [name for name in ODD_NAMES if name.isascii() and name not in text] == []


@needs_renderer
@needs("pdflatex")
def test_a_tikz_fragment_with_any_letters_compiles_in_a_bare_document(tmp_path):
    draw(solved("sussman"), tmp_path / "plan.tikz", title="¬ łąka «þ» взять 积木")
    document = r"\documentclass{article}\usepackage{tikz}\begin{document}\input{plan.tikz}"
    (tmp_path / "a.tex").write_text(document + r"\end{document}")
    log = output_of("pdflatex", "-interaction=nonstopmode", "a.tex", cwd=tmp_path)
    assert "U+79EF" in log
    assert "U+0105" not in log


def test_mermaid_gets_a_view_that_it_can_draw_or_a_refusal():
    assert render(chain(400), "mmd").count(b"-->") == 399
    assert render(chain(300, width=2), "mmd").count(b"-->") == 299
    with pytest.raises(PopError, match="at most 500 arrows"):
        render(chain(600), "mmd")


@needs("dot")
@pytest.mark.skipif(not find_spec("pygraphviz"), reason="needs pygraphviz")
def test_a_dot_without_neato_is_helped_out_by_pygraphviz(tmp_path, monkeypatch):
    script = f'#!/bin/sh\ncase "$*" in *neato*) exit 1;; esac\nexec {which("dot")} "$@"\n'
    (tmp_path / "dot").write_text(script)
    (tmp_path / "dot").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert render(solved("sussman"), "png").startswith(b"\x89PNG")
    monkeypatch.setattr(renderer, "find_spec", lambda name: None)
    with pytest.raises(PopError, match="pip install pygraphviz"):
        render(solved("sussman"), "pdf")


@needs_renderer
def test_results_and_tasks_display_and_a_drawing_needs_no_file():
    task = domains.load("sussman")
    assert "optimal" in notebook_bundle(solve(task, optimal=True))["image/svg+xml"]
    assert "<code>on(a, b), on(b, c)</code>" in notebook_bundle(task)["text/html"]
    assert "throughout: " in notebook_bundle(domains.load("kitchen"))["text/html"]
    assert "Holds if" in notebook_bundle(domains.load("blackout"))["text/html"]
    flaw = Draft.empty(task).flaws[0]
    assert notebook_bundle(flaw)["text/plain"] == f"open condition: Finish needs {flaw.condition}"
    assert "<b>" not in notebook_bundle(odd_task())["text/html"]
    assert Picture(draw(solved("sussman"), effects=True)._repr_svg_()).groups("effect")


@needs_renderer
def test_a_notebook_gets_the_diagram_and_text():
    bundle = solved("sussman")._repr_mimebundle_()
    assert "stack(a, b)" in Picture(bundle["image/svg+xml"]).tips("step")
    assert "stack(a, b)" in bundle["text/plain"]


@pytest.mark.usefixtures("no_renderer")
def test_without_a_renderer_the_message_says_how_to_get_one(tmp_path, run_pop):
    result = run_pop("solve", "sussman", "--draw", tmp_path / "plan.svg")
    assert "stack(a, b)" in result.stdout
    assert "pip install pygraphviz" in result.stderr
    assert not (tmp_path / "plan.svg").exists()
    assert "pip install" in notebook_bundle(solved("sussman"))["text/plain"]
    assert render(solved("sussman"), "dot").startswith(b"digraph")


@pytest.mark.skipif(not find_spec("pygraphviz"), reason="needs pygraphviz")
def test_pygraphviz_stands_in_for_dot(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert Picture.of(solved("sussman")).faults() == []
    assert render(solved("sussman"), "png").startswith(b"\x89PNG")
    assert render(solved("sussman"), "pdf").startswith(b"%PDF")


@needs_renderer
def test_a_picture_does_not_depend_on_the_hash_seed(tmp_path):
    solved("logistics").save(tmp_path / "plan.json")
    command = sys.executable, "-m", "pop", "draw", tmp_path / "plan.json", "--color-by", "truck"
    output_of(*command, env=os.environ | {"PYTHONHASHSEED": "7"})
    expected = render(solved("logistics"), color_by="truck")
    assert (tmp_path / "plan.json.svg").read_bytes() == expected


@needs_renderer
def test_pop_draw_links_a_plan_file_and_writes_several_pictures(tmp_path, run_pop):
    (tmp_path / "p.plan").write_text("(unstack c a)\n(stack b c)\n(stack a b)\n")
    outputs = "-o", tmp_path / "a.svg", "-o", tmp_path / "a.mmd"
    assert run_pop("draw", "sussman", tmp_path / "p.plan", *outputs, "--effects").exit_code == 0
    assert "on(a, b)" in Picture((tmp_path / "a.svg").read_text("utf-8")).texts("effect")
    assert "protects clear(b)" in (tmp_path / "a.mmd").read_text("utf-8")


def test_pop_draw_marks_a_plan_file_that_does_not_work(tmp_path, run_pop):
    (tmp_path / "p.plan").write_text("(stack a b)\n")
    result = run_pop("draw", "sussman", tmp_path / "p.plan")
    assert "with the plan's faults marked" in result.stderr
    assert "stack(a, b) needs clear(a), which is false" in (tmp_path / "p.plan.svg").read_text()


@needs_renderer
def test_the_gallery_command_writes_every_picture_that_its_page_shows(tmp_path, run_pop):
    assert run_pop("gallery", tmp_path).exit_code == 0
    shown = re.findall(r"\]\(images/(.*?)\)", (tmp_path / "gallery.md").read_text("utf-8"))
    assert sorted(shown) == sorted(path.name for path in (tmp_path / "images").iterdir())
    assert "sussman.svg" in shown
