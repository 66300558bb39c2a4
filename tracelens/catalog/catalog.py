"""Keeping the index in step with the files, and answering from it."""

import sqlite3
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tracelens import flags
from tracelens.catalog.database import Database, Identity, file_of, first_key
from tracelens.catalog.files import FileState, are_unchanged
from tracelens.catalog.indexing import Job, Part, Yield, jobs_for
from tracelens.catalog.search import sieve
from tracelens.catalog.walk import Entry, Walk
from tracelens.catalog.workers import indexed
from tracelens.config import Config
from tracelens.formats import Source, Unreadable
from tracelens.formats.reading import Locator, load
from tracelens.formats.registry import formats
from tracelens.formats.source import stamp_of
from tracelens.model import GradeRow, Problem, Run, Summary
from tracelens.places import PACKAGE, cache_folder, cache_name
from tracelens.text.jsonio import decode

_SUMMARIES_A_PAGE = 200


class Progress(NamedTuple):
    runs: int
    share: float | None
    """Of the bytes to read; None until every file has been found."""


class FileReport(NamedTuple):
    path: str
    found: Yield
    absorbed_by: str | None


@dataclass(slots=True)
class _Listed:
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


class Catalog:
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
        self._files: dict[str, _Listed] = {}
        self._by_id: dict[int, _Listed] = {}
        self._absorbed: dict[str, str] = {}
        self._per_thread = threading.local()

    def close(self) -> None:
        self._database.close()

    def refresh(self, *, parallel: bool = False) -> Generator[Progress, None, None]:
        """Read what has changed. The runs found so far can be used at every step."""
        try:
            yield from self._refresh(parallel)
        except sqlite3.Error:  # Most likely a full disk, which must not stop the reading.
            self._database, self._files, self._by_id = Database(None, ""), {}, {}
            yield from self._refresh(parallel)

    def _refresh(self, parallel: bool) -> Iterator[Progress]:
        config, walk = self.config, Walk(self.paths, self.walk.own_folders)
        settings = cache_name((config.tools, config.flags, config.outcome, config.check))
        present: dict[str, _Listed] = {}
        reading: dict[str, FileState] = {}
        entries, jobs = iter(walk), list[Job]()
        runs = len(self)
        try:
            # Until there is a run to show, each file is read as soon as it is found.
            while not runs and (entry := next(entries, None)):
                planned = self._plan(entry, settings, present, reading)
                while not (runs := present[entry.path].runs) and (job := next(planned, None)):
                    for _, part in indexed([job], config, parallel=False):
                        self._take(job, part, reading)
                        if part.rows:
                            yield Progress(present[entry.path].runs, None)
                if runs:
                    yield Progress(runs, None)
                jobs += planned
            for entry in entries:
                jobs += self._plan(entry, settings, present, reading)
            if list(present) != list(self._files):
                self.revision += 1
            self._files, self._by_id = present, {file.id: file for file in present.values()}
            self.walk, runs = walk, len(self)
            done, total = 0, sum(job.size for job in jobs) or 1
            for job, part in indexed(jobs, config, parallel=parallel):
                runs += self._take(job, part, reading)
                done += job.size * part.ends_job
                within = 0 if part.ends_job else (part.rows[-1].end or job.start) - job.start
                yield Progress(runs, min(1, (done + within) / total))
            self._settle_absorbed()
        except (GeneratorExit, KeyboardInterrupt):
            for state in reading.values():
                self._database.save_file(state.id, state.plain())
            self._database.seal()
            raise
        self._database.seal()

    def _plan(
        self,
        entry: Entry,
        settings: str,
        present: dict[str, _Listed],
        reading: dict[str, FileState],
    ) -> Iterator[Job]:
        known = self._files.get(entry.path)
        if known and (known.entry, known.settings) == (entry, settings):
            present[entry.path] = known
            if not known.notable or are_unchanged(known.notable.consulted):
                return iter(())
        state = FileState.from_plain(*self._database.file(entry.path))
        file = known or _Listed(state.id, entry)
        file.entry, file.settings = entry, ""
        present[entry.path] = self._files[entry.path] = self._by_id[file.id] = file
        if state.is_current(entry, settings):
            self._finish(file, state)
            return iter(())
        start = state.rewind(entry, settings, watched=known is not None)
        file.runs = max(file.runs, state.runs)
        reading[entry.path] = state
        return jobs_for(entry, start)

    def _take(self, job: Job, part: Part, reading: dict[str, FileState]) -> int:
        """Store a part over the rows that it replaces. Gives the change in the number of runs."""
        file, state = self._files[job.entry.path], reading[job.entry.path]
        before = file.runs
        self._database.put(first_key(state.id) + state.runs, part.rows)
        state.take(job, part)
        file.runs = max(file.runs, state.runs)
        self.revision += 1
        if state.stamp:
            self._database.save_file(state.id, reading.pop(job.entry.path).plain())
            self._finish(file, state)
        return file.runs - before

    def _finish(self, file: _Listed, state: FileState) -> None:
        found = state.found
        self.fields, self.criteria = self.fields | found.fields, self.criteria | found.criteria
        self.tiered |= found.tiered
        notable = found.grades or found.problems or found.absorbed or found.consulted
        file.runs, file.settings = found.runs, state.settings
        file.notable = found if notable else None
        self.revision += 1

    def _settle_absorbed(self) -> None:
        absorbed: dict[str, str] = {}
        for path, file in self._files.items():
            if file.notable and path not in absorbed:
                absorbed |= dict.fromkeys(file.notable.absorbed, path)
        self.revision += absorbed != self._absorbed
        self._absorbed = absorbed

    def _shown(self) -> list[_Listed]:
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
    code = [stamp_of(path) for layer in layers for path in sorted((PACKAGE / layer).rglob("*.py"))]
    return cache_name((code, formats().versions, flags.plugin_versions()))
