"""What the catalog remembers of one file, and how much of it must be read again."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from tracelens.catalog.indexing import Job, Part, Yield, is_unchanged
from tracelens.catalog.walk import Entry
from tracelens.formats.source import stamp_of

_VERIFIED_WHOLE = 128 * 2**20
_NOTHING = Yield()


@dataclass(slots=True)
class FileState:
    id: int
    stamp: str = ""
    """Empty until the file has been read to its end."""
    settings: str = ""
    settled: Yield = field(default_factory=Yield)
    """The whole lines that an append leaves as they are."""
    rest: Yield = field(default_factory=Yield)

    @classmethod
    def from_plain(cls, id: int, saved: Any) -> "FileState":
        if not saved:
            return cls(id)
        stamp, settings, settled, rest = saved
        return cls(id, stamp, settings, Yield.from_plain(settled), Yield.from_plain(rest))

    def plain(self) -> list[Any]:
        return [self.stamp, self.settings, self.settled.plain(), self.rest.plain()]

    @property
    def runs(self) -> int:
        return self.settled.runs + self.rest.runs

    @property
    def found(self) -> Yield:
        if self.settled == _NOTHING:
            return self.rest
        total = Yield()
        total.extend(self.settled)
        total.extend(self.rest)
        return total

    @property
    def resumes_at(self) -> int:
        """The end of the settled lines. An array has none, and is always read from its start."""
        return self.settled.checksums[-1][0] if self.settled.checksums else 0

    def is_current(self, entry: Entry, settings: str) -> bool:
        same = (self.stamp, self.settings) == (entry.stamp, settings)
        return same and are_unchanged(self.settled.consulted | self.rest.consulted)

    def rewind(self, entry: Entry, settings: str, *, watched: bool) -> int:
        """Forget what must be read again, and give the offset at which to begin."""
        resumable = self.resumes_at and settings == self.settings
        if not (resumable and self._has_only_grown(entry, watched)):
            self.settled = Yield()
        self.stamp, self.settings, self.rest = "", settings, Yield()
        return self.resumes_at

    def take(self, job: Job, part: Part) -> None:
        self.rest.extend(part.found)
        if part.ends_job and job.last:
            self.stamp = job.entry.stamp
        elif part.ends_job:
            self.settled.extend(self.rest)
            self.rest = Yield()

    def _has_only_grown(self, entry: Entry, watched: bool) -> bool:
        ends = [(0, 0), *self.settled.checksums]
        ranges = [(start, end, checksum) for (start, _), (end, checksum) in pairwise(ends)]
        if watched and entry.size > max(_VERIFIED_WHOLE, int(self.stamp.partition(" ")[0] or 0)):
            ranges = ranges[:1] + ranges[-1:]  # Reading it all would make each append slow.
        return are_unchanged(self.settled.consulted) and all(
            is_unchanged(entry.path, *stretch) for stretch in ranges
        )


def are_unchanged(stamps: dict[str, str]) -> bool:
    return all(stamp_of(path) == stamp for path, stamp in stamps.items())
