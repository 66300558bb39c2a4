"""Matching the rows of a label file to runs, and adding them to the store."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from tracelens.catalog import Identity
from tracelens.errors import TracelensError
from tracelens.formats import Source
from tracelens.formats.label_file import read_labels
from tracelens.model import Label, Problem
from tracelens.workspace.grades import same_experiment
from tracelens.workspace.workspace import Workspace


@dataclass
class Imported:
    added: int = 0
    unchanged: int = 0
    problems: list[Problem] = field(default_factory=list)


def matched_labels(workspace: Workspace, path: Path) -> tuple[list[Label], list[Problem]]:
    """A file's labels, one for each run, criterion and reviewer, bound to their runs' digests."""
    source = Source(path)
    try:
        rows = list(read_labels(source, workspace.reviewer))
    except (TracelensError, OSError) as error:
        raise TracelensError(f"{path}: {error}") from None
    wanted = {name for _, label in rows for name in (label.digest, label.run_id)}
    runs: dict[str, list[Identity]] = {}
    for _, run in workspace.catalog.identities():
        for name in wanted.intersection((run.digest, run.id)):
            runs.setdefault(name, []).append(run)
    labels: dict[tuple[str, str, str], Label] = {}
    for line, label in rows:
        try:
            run = _run_of(label, runs)
        except TracelensError as error:
            source.warn(str(error), line)
            continue
        key = (run.digest, label.criterion, label.reviewer)
        if key in labels and labels[key].verdict != label.verdict:
            source.warn(f"an earlier row gives {run.id} another verdict; this one counts", line)
        names = {"run_id": run.id, "task": run.task, "experiment": run.experiment}
        labels[key] = replace(label, digest=run.digest, **names)  # type: ignore[arg-type]
    return list(labels.values()), source.problems


def import_labels(workspace: Workspace, path: Path) -> Imported:
    labels, problems = matched_labels(workspace, path)
    if not labels:
        return Imported(problems=problems)
    with workspace.store.labels.writing():
        news = [new for label in labels if (new := _as_change(workspace, label))]
        workspace.store.labels.save(news)
    return Imported(len(news), len(labels) - len(news), problems)


def _run_of(label: Label, runs: dict[str, list[Identity]]) -> Identity:
    if label.digest in runs and label.digest:
        return runs[label.digest][0]
    named = runs.get(label.run_id, [])
    if named and re.fullmatch(r"[0-9a-f]{32}", label.digest):
        raise TracelensError(f"stale: {label.run_id} has changed since this label was given")
    if label.experiment and len(named) > 1:
        named = [run for run in named if same_experiment(run.experiment, label.experiment)]
    if (count := len({run.digest for run in named})) > 1:
        raise TracelensError(
            f"{label.run_id} names {count} runs; add a digest or experiment column"
        )
    if not named:
        raise TracelensError(f"{label.run_id or label.digest} names no run")
    return named[0]


def _as_change(workspace: Workspace, row: Label) -> Label | None:
    """The label to save, if the row brings anything new. A blank cell erases nothing."""
    store = workspace.store
    history = store.labels.history(row.digest, row.criterion, row.reviewer)
    said_before = any(_content(label) == _content(row) for label in history)
    current = store.label_by(row.reviewer, row.digest, row.criterion)
    if current is None:
        return None if said_before else row
    if said_before and (current.origin != "import" or current.verdict == row.verdict):
        return None  # An old file must not undo the work done since.
    keeps_verdict = row.verdict in (None, current.verdict)
    merged = replace(
        current if keeps_verdict else row,
        note=row.note or current.note,
        step=current.step if row.step is None else row.step,
        modes=row.modes or current.modes,
    )
    return None if _content(merged) == _content(current) else merged


def _content(label: Label) -> tuple[object, ...]:
    return label.verdict, label.note, label.modes
