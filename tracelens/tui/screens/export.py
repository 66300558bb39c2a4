"""Exporting from a screen: what, which split, and where to."""

import asyncio
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tracelens.errors import TracelensError
from tracelens.model.facts import SPLITS
from tracelens.reports import exports
from tracelens.text.clean import plural
from tracelens.tui.selection import Wanted
from tracelens.tui.widgets.bars import shortest

if TYPE_CHECKING:
    from tracelens.tui.app import Tracelens

_EVERY_SPLIT = "every split"


class _Kind(NamedTuple):
    aside: str
    file: str
    rows: Callable[..., Iterable[exports.Row]]


_KINDS = {
    "labels": _Kind(
        "a row for each run, criterion and reviewer", "labels{}.jsonl", exports.label_rows
    ),
    "labels as CSV": _Kind("the same, for a spreadsheet", "labels{}.csv", exports.label_rows),
    "labels with transcripts": _Kind(
        "with each run's messages",
        "transcripts{}.jsonl",
        partial(exports.label_rows, transcripts=True),
    ),
    "train examples": _Kind(
        "with notes, for a judge's prompt", "examples{}.jsonl", exports.example_rows
    ),
    "regression items": _Kind(
        "runs failed by a label, else by the harness",
        "regressions{}.jsonl",
        exports.regression_rows,
    ),
}


async def export(lens: "Tracelens", wanted: Wanted) -> None:
    workspace = lens.workspace
    if not lens.indexer.complete:
        raise TracelensError("Export once every file has been read.")

    async def chose_kind(name: str) -> None:
        if _KINDS[name].rows is exports.example_rows:
            await chose_split(_KINDS[name], "train")
        else:
            splits = dict.fromkeys((_EVERY_SPLIT, *SPLITS), "")
            await lens.choose("Split", splits, partial(chose_split, _KINDS[name]))

    async def chose_split(kind: _Kind, split: str) -> None:
        name = kind.file.format("" if split == _EVERY_SPLIT else f"-{split}")
        await lens.ask("Export to", partial(chose_name, kind, split), name, select=True)

    async def chose_name(kind: _Kind, split: str, name: str) -> None:
        if not name:
            raise TracelensError("Name a file.")
        path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path raises for an unknown user

        async def answered(choice: str) -> None:
            await (save(kind, split, path) if choice == "Replace it" else chose_split(kind, split))

        if os.path.lexists(path):
            choices = dict.fromkeys(("Choose another name", "Replace it"), "")
            await lens.choose(f"{name} exists", choices, answered)
        else:
            await save(kind, split, path)

    async def save(kind: _Kind, split: str, path: Path) -> None:
        digests = None if wanted.digests is None else set(wanted.digests)

        def write() -> int:
            everything = kind.rows is exports.regression_rows
            runs = (workspace.summaries if everything else workspace.labelled)(wanted.filter)
            chosen = (run for run in runs if split in (_EVERY_SPLIT, run.split))
            rows = kind.rows(
                workspace, (r for r in chosen if digests is None or r.digest in digests)
            )
            return exports.save_rows(
                workspace, rows, path, exports.format_of(path), reveal=lens.reveal
            )

        lens.say("Exporting…")
        count = await asyncio.to_thread(write)
        lens.say(f"Wrote {plural(count, 'row')} to {shortest(path.resolve())}", "good")

    scope = wanted.title or wanted.filter
    title = f"Export, from the runs in this list ({scope})" if scope else "Export"
    await lens.choose(title, {name: kind.aside for name, kind in _KINDS.items()}, chose_kind)
