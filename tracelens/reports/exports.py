"""Label sets, examples for a judge's prompt, and failures as regression items."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Literal

from tracelens.errors import TracelensError
from tracelens.formats.label_file import MODE_SEPARATOR
from tracelens.model import OUTCOME, Label, Summary
from tracelens.model.label import consensus
from tracelens.model.plain import as_messages
from tracelens.places import STORE_NAME
from tracelens.text.jsonio import printable
from tracelens.text.secrets import mask
from tracelens.text.tables import write_csv
from tracelens.workspace import Workspace

Row = dict[str, Any]
FileFormat = Literal["jsonl", "csv"]

LABEL_COLUMNS = (
    *("run_id", "digest", "task", "experiment", "criterion", "verdict", "reviewer", "note"),
    *("step", "modes", "split", "blind", "settles"),
)


def label_rows(
    workspace: Workspace,
    runs: Iterable[Summary],
    *,
    criterion: str | None = None,
    transcripts: bool = False,
) -> Iterator[Row]:
    """A row for each run, criterion and reviewer."""
    for run in runs:
        labels = [label for label in run.labels if criterion in (None, label.criterion)]
        extra = {"messages": as_messages(workspace.load(run))} if labels and transcripts else {}
        yield from (_label_row(run, label) | extra for label in labels)


def example_rows(
    workspace: Workspace, runs: Iterable[Summary], *, criterion: str | None = None
) -> Iterator[Row]:
    """One decided label a run and criterion, from the train split only, with its transcript."""
    for run in runs:
        for name in sorted({label.criterion for label in run.labels}):
            verdict = consensus(labels := run.labels_on(name))
            if run.split == "train" and criterion in (None, name) and verdict in ("pass", "fail"):
                agreeing = [label for label in labels if label.verdict == verdict]
                yield _label_row(run, agreeing[0]) | {
                    "note": _notes(agreeing),
                    "question": workspace.config.criterion_named(name).question,
                    "messages": as_messages(workspace.load(run)),
                }


def regression_rows(
    workspace: Workspace, runs: Iterable[Summary], *, criterion: str | None = None
) -> Iterator[Row]:
    """The failed runs, as cases to try again. A reviewer's word beats the recorded outcome."""
    seen: set[str] = set()
    for summary in runs:
        if summary.digest not in seen and _failed(summary, criterion):
            seen.add(summary.digest)
            run = workspace.load(summary)
            yield {
                "task": run.task,
                "input": run.prompt,
                "expected": run.expected,
                "expected_tools": run.expected_tools,
                "modes": summary.modes,
                "note": _notes(summary.labels),
                "run_id": run.id,
                "digest": run.digest,
                "experiment": run.experiment,
            }


def write_rows(
    rows: Iterable[Row], out: BinaryIO, format: FileFormat, *, reveal: bool = False
) -> int:
    """Write rows with their credentials masked. Gives their number."""
    count = 0
    text = io.TextIOWrapper(out, "utf-8", newline="")
    try:
        for count, row in enumerate(rows if reveal else map(mask, rows), 1):
            if format == "jsonl":
                out.write(printable(row) + b"\n")
            else:
                cells = row | {"modes": MODE_SEPARATOR.join(row["modes"])}
                write_csv(text, [list(cells)] * (count == 1) + [list(cells.values())])
        if format == "csv" and not count:
            write_csv(text, [LABEL_COLUMNS])
    finally:
        text.detach().flush()
    return count


def save_rows(
    workspace: Workspace, rows: Iterable[Row], path: Path, format: FileFormat, *, reveal: bool
) -> int:
    """The same to a file, which appears only once it is whole."""
    target = path.expanduser().resolve()
    sources = (file.path for file in workspace.catalog.reports() if file.found.runs)
    stores = (target.is_relative_to(store / "labels") for store in workspace.store.folders)
    if target.exists() and (str(target) in sources or any(stores) or STORE_NAME in target.parts):
        raise TracelensError(f"{path} holds runs or labels, and is never written over")
    draft = target.with_name(f".{target.name}.new")
    try:
        with draft.open("wb") as out:
            # Without the mark, Excel reads UTF-8 as the local code page.
            out.write("\ufeff".encode() if format == "csv" else b"")
            count = write_rows(rows, out, format, reveal=reveal)
        draft.replace(target)
    except OSError as error:
        raise TracelensError(f"{path} cannot be written: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()
    return count


def format_of(path: Path | None) -> FileFormat:
    return "csv" if path and path.suffix.lower() == ".csv" else "jsonl"


def _label_row(run: Summary, label: Label) -> Row:
    own = {"run_id": run.id, "task": run.task, "experiment": run.experiment, "split": run.split}
    own_or_label = {**own, "modes": list(label.modes)}
    return {name: own_or_label.get(name, getattr(label, name, None)) for name in LABEL_COLUMNS}


def _failed(run: Summary, criterion: str | None) -> bool:
    names = [criterion] if criterion else {OUTCOME, *(label.criterion for label in run.labels)}
    verdicts = {name: consensus(run.labels_on(name)) for name in names}
    if OUTCOME in verdicts and verdicts[OUTCOME] in (None, "unknown"):
        verdicts[OUTCOME] = "fail" if run.modes else run.outcome
    return "fail" in verdicts.values()


def _notes(labels: Iterable[Label]) -> str:
    return "\n".join(dict.fromkeys(label.note for label in labels if label.note))
