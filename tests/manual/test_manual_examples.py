import re
from pathlib import Path

import pytest

from docs.tools.pages import blocks, run_page

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
WITH_EXAMPLES = [page for page in PAGES if re.search(rb"```python\n|\$ pop ", page.read_bytes())]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    run_page(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = "".join(block.text for block in blocks(page) if not block.language)
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)[^)]*\)", re.sub(r"`[^`]*`", "", prose))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "example",
    [
        "```python\n>>> 1 + 1\n3\n```",
        "```console\n$ pop solve no-such-example\n```",
        "```console\n$ pop examples\nnot among the lines\n```",
    ],
)
def test_a_wrong_example_is_noticed(example, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(example)
    with pytest.raises(AssertionError):
        run_page(page)
