"""Opening the coding agents' folders as a user would."""

import json

from tracelens.model import Message
from tracelens.workspace import Workspace


def opened(path):
    """The runs by id, with their grades joined and their flags found. No file may warn."""
    with Workspace([path]).index() as workspace:
        runs = [workspace.load(summary) for summary in workspace.summaries()]
        assert [problem for problem in workspace.problems if problem.path] == []
    by_id = {run.id: run for run in runs}
    assert len(by_id) == len(runs)
    return by_id


def only_run(path):
    (run,) = opened(path).values()
    return run


def written(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(value if isinstance(value, str) else json.dumps(value))
    return path


def said(run, role):
    return [step.text for step in run.steps if isinstance(step, Message) and step.role == role]


def statuses(run):
    return [(call.name, call.status) for call in run.calls]
