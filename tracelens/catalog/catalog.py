"""Keeping the index in step with the files."""

import sqlite3
from collections.abc import Generator, Iterator
from itertools import chain
from typing import NamedTuple

from tracelens.catalog.database import Database, first_key
from tracelens.catalog.files import FileState, are_unchanged
from tracelens.catalog.indexing import Job, Part, jobs_for
from tracelens.catalog.listing import Listed, Listing
from tracelens.catalog.walk import Entry, Walk
from tracelens.catalog.workers import indexed
from tracelens.places import cache_name


class Progress(NamedTuple):
    runs: int
    share: float | None
    """Of the bytes to read; None until every file has been found."""


class Catalog(Listing):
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
        present: dict[str, Listed] = {}
        reading: dict[str, FileState] = {}
        entries, plans = iter(walk), list[Iterator[Job]]()
        runs = len(self)
        try:
            # Until there is a run to show, each file is read as soon as it is found.
            while not runs and (entry := next(entries, None)):
                planned = self._plan(entry, settings, present, reading)
                while not (runs := present[entry.path].runs) and (job := next(planned, None)):
                    for _, part in indexed([job], config, parallel=False):
                        self._take(job, part, settings, reading)
                        if part.rows:
                            yield Progress(present[entry.path].runs, None)
                if runs:
                    yield Progress(runs, None)
                plans.append(planned)
            plans += (self._plan(entry, settings, present, reading) for entry in entries)
            if list(present) != list(self._files):
                self.revision += 1
            self._files, self._by_id = present, {file.id: file for file in present.values()}
            self.walk, runs = walk, len(self)
            sizes = sum(file.entry.size for file in present.values() if not file.settings)
            done, total = 0, sizes - sum(state.resumes_at for state in reading.values()) or 1
            for job, part in indexed(chain(*plans), config, parallel=parallel):
                runs += self._take(job, part, settings, reading)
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
        present: dict[str, Listed],
        reading: dict[str, FileState],
    ) -> Iterator[Job]:
        known = self._files.get(entry.path)
        if known and (known.entry, known.settings) == (entry, settings):
            present[entry.path] = known
            if not known.notable or are_unchanged(known.notable.consulted):
                return iter(())
        state = FileState.from_plain(*self._database.file(entry.path))
        file = known or Listed(state.id, entry)
        file.entry, file.settings = entry, ""
        present[entry.path] = self._files[entry.path] = self._by_id[file.id] = file
        if state.is_current(entry, settings):
            self._finish(file, state)
            return iter(())
        start = state.rewind(entry, settings, watched=known is not None)
        file.runs = max(file.runs, state.runs)
        if start:  # The others get a state when their turn comes: there may be very many.
            reading[entry.path] = state
        return jobs_for(entry, start)

    def _take(self, job: Job, part: Part, settings: str, reading: dict[str, FileState]) -> int:
        """Store a part over the rows that it replaces. Gives the change in the number of runs."""
        path, file = job.entry.path, self._files[job.entry.path]
        state = reading[path] = reading.get(path) or FileState(file.id, settings=settings)
        before = file.runs
        self._database.put(first_key(state.id) + state.runs, part.rows)
        state.take(job, part)
        file.runs = max(file.runs, state.runs)
        self.revision += 1
        if state.stamp:
            self._database.save_file(state.id, reading.pop(path).plain())
            self._finish(file, state)
        return file.runs - before

    def _finish(self, file: Listed, state: FileState) -> None:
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
