import pytest
from click.testing import CliRunner

from tests.judge.serving import Server
from tests.support import record, write_lines
from tracelens.cli import main
from tracelens.workspace import Workspace


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def folder(tmp_path):
    """Six runs, of which the server fails r1 and r4."""
    answers = ["Right.", "Wrong.", "Right."] * 2
    runs = [
        record(f"r{n}", ("look", {"n": n}, "found"), answer=answer, passed=True)
        for n, answer in enumerate(answers)
    ]
    return write_lines(tmp_path / "runs" / "runs.jsonl", runs).parent


@pytest.fixture
def judge(folder, server):
    """Run the command on the folder, against the server."""

    def invoke(*options):
        usual = ["judge", str(folder), "--model", "owl", "--base-url", server.url]
        return CliRunner().invoke(main, [*usual, *options], catch_exceptions=False)

    return invoke


@pytest.fixture
def stored(folder):
    """The judge's grades on disk, by run id."""

    def read():
        with Workspace([folder]).index() as workspace:
            runs = workspace.summaries()
            return {run.id: g for run in runs for g in run.grades if g.origin == "judge"}

    return read
