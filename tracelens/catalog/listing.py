"""Answering from the index: which runs there are, and where each one lies."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tracelens import flags
from tracelens.catalog.database import Database, Identity, file_of, first_key
from tracelens.catalog.files import FileState
from tracelens.catalog.indexing import Yield
from tracelens.catalog.search import sieve
from tracelens.catalog.walk import Entry, Walk
from tracelens.config import Config
from tracelens.formats import Source, Unreadable
from tracelens.formats.reading import Locator, load
from tracelens.formats.registry import formats
from tracelens.formats.source import stamp_of
from tracelens.model import GradeRow, Problem, Run, Summary
from tracelens.places import PACKAGE, cache_folder, cache_name
from tracelens.text.jsonio import decode

_SUMMARIES_A_PAGE = 200


class FileReport(NamedTuple):
    path: str
    found: Yield
    absorbed_by: str | None


@dataclass(slots=True)
class Listed:
    """A file that has been checked against the disk. Kept small, as there may be very many."""

    id: int
    entry: Entry
    runs: int = 0
    settings: str = ""
    """Empty while it is being read."""
    notable: Yield | None = None
    """What it held, if that bears on other files or on the user."""

    @property
    def keys(self) -> range:
        return range(first_key(self.id), first_key(self.id) + self.runs)


class Listing:
    def __init__(self, paths: Sequence[Path], config: Config, store: Path) -> None:
        self.paths, self.config = paths, config
        self.name = cache_name(paths)
        self.walk = Walk(paths, (store, cache_folder().absolute()))
        """The last walk that was completed."""
        self.fields: set[str] = set()
        self.criteria: set[str] = set()
        self.tiered = False
        """Whether any call has a tier."""
        self.revision = 0
        """Goes up with every change."""
        self._database = Database(cache_folder() / f"{self.name}.sqlite", _build())
        self._files: dict[str, Listed] = {}
        self._by_id: dict[int, Listed] = {}
        self._absorbed: dict[str, str] = {}
        self._per_thread = threading.local()

    def close(self) -> None:
        self._database.close()

    def _shown(self) -> list[Listed]:
        return [file for path, file in list(self._files.items()) if path not in self._absorbed]

    def __len__(self) -> int:
        return sum(file.runs for file in self._shown())

    def keys(
        self, flags: Sequence[str] = (), text: str = "", stop: Callable[[], bool] = bool
    ) -> Iterator[int]:
        """In source order, the runs that have these flags and may mention this lower-case text."""
        may_mention = sieve(text)
        for file in self._shown():
            if may_mention and file.runs:
                rows = self._database.runs("key, names, start, end", file.keys, flags)
                with suppress(OSError), open(file.entry.path, "rb", 2**18) as data:  # noqa: PTH123
                    for key, names, start, end in rows:
                        if stop():
                            return
                        data.seek(start or 0)
                        if end is None or may_mention(data.read(end - start)) or may_mention(names):
                            yield key
            elif flags:
                yield from [key for (key,) in self._database.runs("key", file.keys, flags)]
            else:
                yield from file.keys

    def summaries(self, keys: Iterable[int]) -> Iterator[Summary]:
        remaining, size = iter(keys), 1
        while page := list(islice(remaining, size)):
            stored, size = self._database.summaries(page), min(2 * size, _SUMMARIES_A_PAGE)
            for key in page:
                if (file := self._by_id.get(file_of(key))) and key in stored and key in file.keys:
                    summary = Summary.from_json(stored[key])
                    summary.key, summary.path = key, file.entry.path
                    yield summary

    def digests(self) -> Iterator[tuple[int, str]]:
        for file in self._shown():
            yield from self._database.runs("key, digest", file.keys)

    def flagged(self) -> Iterator[int]:
        for file in self._shown():
            yield from (
                key for key, kinds in self._database.runs("key, flags", file.keys) if kinds.strip()
            )

    def outcomes(self) -> Iterator[tuple[int, str | None]]:
        for file in self._shown():
            yield from self._database.runs("key, outcome", file.keys)

    def identities(self) -> Iterator[tuple[str, Identity]]:
        """Each run's file and names."""
        for file in self._shown():
            for key, digest, names in self._database.runs("key, digest, names", file.keys):
                yield file.entry.path, Identity(key, digest, *decode(names))

    def load(self, summary: Summary) -> Run:
        """Read a run from its file. Raises `Unreadable` if that no longer holds this very run."""
        file, locator = self._by_id.get(file_of(summary.key)), self._database.locator(summary.key)
        run = load(self._source(file.entry), Locator(*locator)) if file and locator else None
        if run is None or run.digest != summary.digest:
            raise Unreadable(f"{Path(summary.path).name} has changed since it was read")
        return run

    def _source(self, entry: Entry) -> Source:
        """The last source is kept, since it remembers work that its runs share."""
        wanted = (entry.path, stamp_of(entry.path), self.config, self.revision)
        if getattr(self._per_thread, "wanted", None) != wanted:
            source = Source(Path(entry.path), entry.opened, self.config.outcome.pass_at)
            self._per_thread.wanted, self._per_thread.source = wanted, source
        kept: Source = self._per_thread.source
        return kept

    def grade_rows(self) -> Iterator[tuple[Entry, list[GradeRow]]]:
        for file in self._shown():
            if file.notable and file.notable.grades:
                yield file.entry, file.notable.grades

    @property
    def problems(self) -> list[Problem]:
        plugins = [Problem("", cause) for cause in (*formats().problems, *flags.plugin_problems())]
        own = [p for file in self._shown() if file.notable for p in file.notable.problems]
        return list(dict.fromkeys([*plugins, *self.walk.problems, *own]))

    def reports(self) -> Iterator[FileReport]:
        """What became of each file."""
        for path, file in list(self._files.items()):
            found = FileState.from_plain(*self._database.file(path)).found
            if found.grades or not file.entry.grades_only:
                yield FileReport(path, found, self._absorbed.get(path))


def _build() -> str:
    """Changes with the code that the rows depend on."""
    layers = ("catalog", "flags", "formats", "model", "query", "text")
    folders = (found for layer in layers for found in os.walk(PACKAGE / layer))
    code = [
        stamp_of(f"{at}/{name}") for at, _, names in folders for name in names if name[-3:] == ".py"
    ]
    return cache_name((sorted(code), formats().versions, flags.plugin_versions()))
