"""Runs as the rows of a printed table. They are streamed, so the first ones set the widths."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from os.path import commonprefix

from rich.cells import cell_len

from tracelens.model import Summary
from tracelens.model.label import consensus, in_conflict
from tracelens.render.figures import ABSENT, amount
from tracelens.render.marks import flag_names
from tracelens.text.clean import one_line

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
    short = {name: shortened(row[name] for row in first) for name in ("task", "experiment")}

    def cells(row: Row) -> list[str]:
        return [short.get(name, {}).get(row[name], row[name]) for name in columns]

    measured = [columns, *map(cells, first)]
    widths = [max(map(cell_len, column)) for column in zip(*measured, strict=True)]
    for line in chain(measured, map(cells, rows)) if first else ():
        padded = []
        for name, cell, width in zip(columns, line, widths, strict=True):
            padding = " " * (width - cell_len(cell))
            padded.append(padding + cell if name in _RIGHT else cell + padding)
        yield "  ".join(padded).rstrip()


def shortened(names: Iterable[str]) -> dict[str, str]:
    """Long names, each cut around the place where it parts from the name most like it."""
    in_order = sorted(set(names))
    short = {}
    for at, name in enumerate(in_order):
        neighbours = in_order[max(0, at - 1) : at] + in_order[at + 1 : at + 2]
        shared = (commonprefix([name, other]) for other in neighbours)  # noqa: RUF071 - no paths
        short[name] = _cut(name, max(map(len, shared), default=0))
    uses = Counter(short.values())
    return {name: cut if uses[cut] == 1 else name for name, cut in short.items()}


def _cut(name: str, parting: int) -> str:
    if len(name) > _LONGEST_NAME and parting > _LONGEST_NAME - _HEAD:
        room = _LONGEST_NAME - _HEAD - 1
        name = f"{name[:_HEAD]}…{name[min(parting - _HEAD, len(name) - room) :]}"
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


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
