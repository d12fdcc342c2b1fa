import pytest
from typer.testing import CliRunner

from lbpstudio.cli.commands import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(*words, status=0):
        outcome = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        assert outcome.exit_code == status, outcome.output
        return outcome.output

    return invoke
