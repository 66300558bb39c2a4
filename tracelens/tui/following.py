"""Finding the run that is on screen again, after its file has changed."""

from tracelens.formats import Unreadable
from tracelens.model import Run, Summary
from tracelens.workspace import Workspace


def find(workspace: Workspace, digest: str, likely: int = 0) -> Summary | None:
    """The run with this digest. Unless it is still at the `likely` key, that takes a search."""
    there = next(workspace.at([likely]), None)
    if there and there.digest == digest:
        return there
    return next(workspace.at(workspace.keys_of([digest])), None)


def latest(workspace: Workspace, key: int, shown: Run) -> Summary | None:
    """The same run wherever it has moved, or what it has grown into. None if it has gone."""
    if same := find(workspace, shown.digest, key):
        return same
    there = next(workspace.at([key]), None)
    # A run that records no id is named after its digest, so its name changes as it grows.
    nameless = there and all(run.digest.startswith(run.id) for run in (shown, there))
    try:
        if there and (nameless or there.id == shown.id):
            return there if workspace.load(there).prompt == shown.prompt else None
    except Unreadable:
        return there  # It is growing faster than it is read.
    return None
