import shlex

import pytest
from click.testing import CliRunner

from symgrad.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command line in an empty folder. An exception of any other kind fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SYMGRAD_TRACEBACK", "1")

    def invoke(line, status=0):
        words = shlex.split(line) if isinstance(line, str) else line
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert status is None or result.exit_code == status, result.output
        return result

    return invoke
