"""The wheel is complete, and works beside a user's own `visualize.py` and `domains/`."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = {"pop": "pop", "domains": "pop/domains", "visualize": "pop/visualize"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with the wheel unpacked in it."""
    pytest.importorskip("setuptools.command.bdist_wheel")
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for folder in FOLDERS:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    return site


def test_every_package_is_listed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [
        ".".join(Path(home, init.parent.relative_to(ROOT / folder)).parts)
        for folder, home in FOLDERS.items()
        for init in (ROOT / folder).rglob("__init__.py")
    ]
    assert listed == sorted(found)


def test_the_wheel_holds_every_file(installed):
    expected = [
        Path(home, path.relative_to(ROOT / folder))
        for folder, home in FOLDERS.items()
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".pddl") or path.parent.name == "assets"
    ]
    assert [path for path in expected if not (installed / path).exists()] == []


def test_a_users_own_modules_do_not_collide(installed, tmp_path):
    (tmp_path / "visualize.py").write_text("MINE = True")
    (tmp_path / "domains").mkdir()
    (tmp_path / "domains" / "__init__.py").write_text("MINE = True")
    program = f"""
import domains, visualize, pop.domains, pop.visualize
assert domains.MINE and visualize.MINE and pop.domains.__file__.startswith({str(installed)!r})
from pop.cli.main import main
main()
"""
    done = subprocess.run(
        [sys.executable, "-c", program, "solve", "sussman", "--draw", "s.svg"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(installed)},
        capture_output=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert b"3 steps" in done.stdout
    assert b"unstack" in (tmp_path / "s.svg").read_bytes()
