import json
from collections import Counter

import pytest

from tests.support import CORPUS, needs_shared, runs_in
from tracelens.config import Config
from tracelens.flags import examine

pytestmark = needs_shared

LOOPS = json.loads((CORPUS / "loops.json").read_text()) if CORPUS.is_dir() else []


def examined_runs(path):
    runs = runs_in(CORPUS / path)
    for run in runs:
        assert examine(run, Config()) == []
    return runs


@pytest.mark.parametrize("entry", LOOPS, ids=lambda entry: entry["path"][-40:])
def test_known_loops(entry):
    runs = examined_runs(entry["path"])
    flagged = {n for n, run in enumerate(runs) if any(f.kind == "thrash" for f in run.findings)}
    assert flagged >= set(entry["thrash"])
    assert flagged.isdisjoint(entry["not_thrash"])
    assert len(flagged) <= entry.get("at_most", len(runs))


def test_airline_results():
    runs = examined_runs("tau-bench/historical_trajectories/gpt-4o-airline.json")
    flagged = [
        (f.kind, run.calls[f.calls[0]].tool) for run in runs for f in run.findings if f.calls
    ]
    kinds = Counter(kind for kind, _ in flagged)
    assert (kinds["empty"], kinds["error"]) == (28, 73)
    assert "think" not in {tool for _, tool in flagged}
