import pytest
from click.testing import CliRunner

from pop.cli.frame import cli


@pytest.fixture
def run_pop():
    """Run the command in this process; the result has exit_code, stdout and stderr."""

    def run(*words, input=None):  # noqa: A002 - click's own name
        return CliRunner().invoke(cli, list(map(str, words)), input=input, catch_exceptions=False)

    return run
