import shutil

from tests.formats.coding_agents import only_run, opened, statuses
from tests.support import FIXTURES

FOLDER = FIXTURES / "formats" / "terminal-bench"
FIRST, SECOND = "count-orders.1-of-2.first", "count-orders.2-of-2.first"


def test_each_trial_is_listed_once_with_its_episodes():
    runs = opened(FOLDER)
    run = runs[FIRST]
    assert set(runs) == {FIRST, SECOND}
    assert (run.task, run.trial, run.experiment) == ("count-orders", 1, "terminus__small-model")
    assert (run.outcome, run.grades[0].reason) == ("fail", "Failed: test_count")
    assert (run.tokens, run.seconds, run.error) == (550, 30, None)
    assert (statuses(run), run.calls[0].output) == ([("wc", "ok")], "3 orders.csv")
    assert only_run(FOLDER / "count-orders").digest == run.digest


def test_no_verdict_counts_as_not_solved():
    run = opened(FOLDER)[SECOND]
    assert (run.outcome, run.error, run.tokens) == ("fail", "agent_installation_failed", None)
    assert (run.prompt, run.findings) == ("Count the orders.", [])


def test_another_agents_log_is_the_trials_transcript(tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / "first")
    logs = folder / "count-orders" / SECOND / "agent-logs"
    logs.mkdir(parents=True)
    shutil.copy(FIXTURES / "formats" / "openhands" / "exported.json", logs)
    runs = opened(folder)
    assert (len(runs), len(runs[SECOND].calls), runs[SECOND].format) == (2, 4, "terminal-bench")
