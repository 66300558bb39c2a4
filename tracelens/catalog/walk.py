"""Finding the files under the opened paths, in source order."""

import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tracelens.formats.source import stamp_of
from tracelens.model import Problem
from tracelens.places import STORE_NAME

NEVER_RUNS = {
    *(".git", ".hg", ".svn", "node_modules", "__pycache__", "site-packages", ".tox"),
    *(".mypy_cache", ".pytest_cache", ".ruff_cache"),
}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_TABLES = (".csv", ".tsv")
_MOST_SIBLINGS = 100
_LARGEST_SIBLING = 16 * 2**20


class Entry(NamedTuple):
    path: str
    opened: Path
    stamp: str
    size: int
    grades_only: bool = False
    """It lies beside an opened file, and counts only if it is a file of grades."""


@dataclass
class Walk:
    paths: Sequence[Path]
    own_folders: Sequence[Path] = ()
    """The store and the cache, wherever they are."""
    stores: list[Path] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    _seen: dict[tuple[int, int], str] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Entry]:
        for opened in self.paths:
            yield from self._visit(str(opened), opened)
        for opened in self.paths:
            if opened.is_file():
                yield from self._beside(opened)

    def _visit(self, path: str, opened: Path) -> Iterator[Entry]:
        try:
            found = os.stat(path)  # noqa: PTH116 - asked of every file, and Path is slow
            first = self._seen.setdefault((found.st_dev, found.st_ino or hash(path)), path)
            if first is not path:
                if first != path:
                    self.passed_over[path] = f"a link to {first}, which is read"
            elif stat.S_ISREG(found.st_mode):
                yield Entry(path, opened, stamp_of(found), found.st_size)
            elif stat.S_ISDIR(found.st_mode):
                yield from self._inside(path, opened)
            else:
                self.passed_over[path] = "a pipe, socket or device, not a file"
        except OSError as error:
            self.problems.append(Problem(path, f"cannot be read: {error.strerror}"))

    def _inside(self, folder: str, opened: Path) -> Iterator[Entry]:
        place = Path(folder)
        if place.name == STORE_NAME or (place in self.own_folders and place != opened):
            self.stores += [place] if place.name == STORE_NAME else []
            return
        names = sorted(os.listdir(folder))  # noqa: PTH208
        if place != opened:
            if place.name in NEVER_RUNS or _ENVIRONMENT_MARKS.intersection(names):
                self.passed_over[folder] = "a folder of tools, not of runs"
                return
            if place.is_symlink() and opened.resolve().is_relative_to(place.resolve()):
                self.passed_over[folder] = "a link to a folder above"
                return
        for name in names:
            yield from self._visit(os.path.join(folder, name), opened)  # noqa: PTH118

    def _beside(self, opened: Path) -> Iterator[Entry]:
        """Files that may grade a lone file's runs, except those named after another file."""
        try:
            siblings = sorted(opened.parent.iterdir())
        except OSError:
            return
        data = [p for p in siblings if p.suffix.lower() in (*_TABLES, ".json", ".jsonl")]
        others = {p.stem for p in data if p.suffix.lower() not in _TABLES and p != opened}
        data.sort(key=lambda p: (p.suffix.lower() not in _TABLES, "grade" not in p.name.lower()))
        for path in data[:_MOST_SIBLINGS]:
            is_table = path.suffix.lower() in _TABLES
            longest = len(path.stem) if is_table else len(path.stem) - 1
            stems = (path.stem[:length] for length in range(longest, 0, -1))
            owner = next((s for s in stems if s in others or s == opened.stem), opened.stem)
            if owner == opened.stem and path.is_file():
                for entry in self._visit(str(path), opened):
                    if is_table or entry.size < _LARGEST_SIBLING:
                        yield entry._replace(grades_only=True)
