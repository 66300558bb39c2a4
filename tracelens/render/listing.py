"""Runs as the rows of a printed table. They are streamed, so the first ones set the widths."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from rich.cells import cell_len

from tracelens.model import Summary
from tracelens.model.label import consensus, in_conflict
from tracelens.render.figures import ABSENT, amount
from tracelens.render.marks import flag_names
from tracelens.text.clean import one_line, shared_start

_COLUMNS = ("id", "task", "experiment", "outcome", "calls", "tokens", "label", "flags")
_RIGHT = {"calls", "tokens"}
_ROWS_MEASURED = 1000
_LONGEST_NAME = 32
_HEAD = 10
_BREAKS = re.compile(r"[\W_]+")

Row = dict[str, str]


def table_lines(runs: Iterable[Summary], criterion: str, *, reveal: bool = False) -> Iterator[str]:
    rows = (_row(run, criterion, reveal) for run in runs)
    first = list(islice(rows, _ROWS_MEASURED))
    ids_say_task = all(_says(row["id"], row["task"]) for row in first)
    columns = [name for name in _COLUMNS if name != "task" or not ids_say_task]
    short = shortened(row["experiment"] for row in first)

    def cells(row: Row) -> list[str]:
        experiment = short.get(row["experiment"], row["experiment"])
        cut = row | {"task": _cut(row["task"]), "experiment": experiment}
        return [cut[name] for name in columns]

    measured = [columns, *map(cells, first)]
    widths = [max(map(cell_len, column)) for column in zip(*measured, strict=True)]
    # A name that cannot be cut overhangs, rather than widen every row.
    at = columns.index("experiment")
    widths[at] = max(cell_len(line[at]) for line in measured if len(line[at]) <= _LONGEST_NAME)
    for line in chain(measured, map(cells, rows)) if first else ():
        padded = []
        for name, cell, width in zip(columns, line, widths, strict=True):
            padding = " " * (width - cell_len(cell))
            padded.append(padding + cell if name in _RIGHT else cell + padding)
        yield "  ".join(padded).rstrip()


def shortened(names: Iterable[str]) -> dict[str, str]:
    """Long names by their two ends, or else by the middle part that tells them apart."""
    short = _parted(set(names), sys.maxsize)
    uses = Counter(short.values())
    return {name: cut if uses[cut] == 1 else name for name, cut in short.items()}


def _parted(names: Iterable[str], kept: int) -> dict[str, str]:
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(_cut(name, kept), []).append(name)
    short: dict[str, str] = {}
    for cut, group in alike.items():
        parting = shared_start(group)
        further = group[1:] and parting != kept
        short |= _parted(group, parting) if further else dict.fromkeys(group, cut)
    return short


def _cut(name: str, kept: int = sys.maxsize) -> str:
    """The start of a long name, and the part around a place in it: by default its end."""
    if len(name) <= _LONGEST_NAME:
        return name
    room = _LONGEST_NAME - _HEAD - 1
    rest = name[max(_HEAD, min(kept - _HEAD, len(name) - room)) :]
    return f"{name[:_HEAD]}…{rest if len(rest) <= room else rest[: room - 1] + '…'}"


def _says(id: str, task: str) -> bool:
    """A task such as `3` is in any long id by chance, so it must stand there as a whole."""
    return f"-{_BREAKS.sub('-', task)}-" in f"-{_BREAKS.sub('-', id)}-"


def _row(run: Summary, criterion: str, reveal: bool) -> Row:
    labels = run.labels_on(criterion)
    label = "conflict" if in_conflict(labels) else consensus(labels) or "stale" * run.stale
    counted = [kind + f"×{run.flags[kind]}" * (run.flags[kind] > 1) for kind in flag_names(run)]
    notes = [f"✎ {label.note}" for label in run.labels if label.note]
    remarks = ["crashed"] * (run.error is not None) + counted + [f"#{mode}" for mode in run.modes]
    return {
        "id": one_line(run.id, reveal=True),  # It must be one that `show` knows.
        "task": one_line(run.task, reveal=reveal or run.task == run.id),
        "experiment": one_line(run.experiment, reveal=reveal),
        "outcome": run.outcome or ABSENT,
        "calls": str(run.calls),
        "tokens": amount(run.tokens),
        "label": label or ABSENT,
        "flags": one_line(" ".join(remarks + notes), 160, reveal=reveal),
    }
