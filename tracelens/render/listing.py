"""Runs as the rows of a printed table. They are streamed, so the first ones set the widths."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from rich.cells import cell_len

from tracelens.model import Summary
from tracelens.model.label import consensus, in_conflict
from tracelens.render.figures import ABSENT, amount
from tracelens.render.marks import flag_names
from tracelens.text.clean import one_line

_COLUMNS = ("id", "experiment", "outcome", "calls", "tokens", "label", "flags")
_RIGHT = {"calls", "tokens"}
_ROWS_MEASURED = 1000


def table_lines(runs: Iterable[Summary], criterion: str) -> Iterator[str]:
    rows = (_row(run, criterion) for run in runs)
    first = [_COLUMNS, *islice(rows, _ROWS_MEASURED)]
    widths = [max(map(cell_len, column)) for column in zip(*first, strict=True)]
    for row in chain(first, rows) if first[1:] else ():
        cells = []
        for name, cell, width in zip(_COLUMNS, row, widths, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if name in _RIGHT else cell + padding)
        yield "  ".join(cells).rstrip()


def _row(run: Summary, criterion: str) -> tuple[str, ...]:
    labels = run.labels_on(criterion)
    label = "conflict" if in_conflict(labels) else consensus(labels) or "stale" * run.stale
    counted = [kind + f"×{run.flags[kind]}" * (run.flags[kind] > 1) for kind in flag_names(run)]
    notes = [f"✎ {label.note}" for label in run.labels if label.note]
    remarks = ["crashed"] * (run.error is not None) + counted + [f"#{mode}" for mode in run.modes]
    return (
        one_line(run.id),
        one_line(run.experiment, 32),
        run.outcome or ABSENT,
        str(run.calls),
        amount(run.tokens),
        label or ABSENT,
        one_line(" ".join(remarks + notes), 160),
    )
