"""Turning a file, or a range of its records, into rows of the catalog."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from tracelens.catalog.walk import Entry
from tracelens.config import Config
from tracelens.flags import examine
from tracelens.formats import Source
from tracelens.formats.reading import Found, is_byte_range, is_divisible, read, read_records
from tracelens.formats.records import Record
from tracelens.model import Grade, GradeRow, Problem, Summary
from tracelens.text.jsonio import decode, encode

_RANGE = 4 * 2**20
_FIRST_RANGE = 2**18
"""Short, since the first screen waits for it."""
_SMALLEST_TO_DIVIDE = 2**16
_SMALLEST_ARRAY_TO_DIVIDE = 4 * _RANGE
_RUNS_A_PART = 100
_MOST_PROBLEMS = 1000


class Job(NamedTuple):
    entry: Entry
    start: int = 0
    stop: int | None = None
    """None for the whole file."""
    last: bool = True
    elements: Sequence[tuple[int, int, int]] | None = None
    """In a range of an array: the start, end and line of each element."""
    faults: Sequence[Problem] = ()
    """What was met in finding them."""

    @property
    def size(self) -> int:
        return (self.entry.size if self.stop is None else self.stop) - self.start


class Row(NamedTuple):
    digest: str
    names: bytes
    """The id, task and experiment, as JSON: SQLite refuses lone surrogates."""
    flags: str
    outcome: str | None
    start: int | None
    end: int | None
    locator: bytes
    summary: bytes


@dataclass(slots=True)
class Yield:
    """What a stretch of a file held, apart from the rows themselves."""

    runs: int = 0
    formats: Counter[str] = field(default_factory=Counter)
    fields: set[str] = field(default_factory=set)
    criteria: set[str] = field(default_factory=set)
    tiered: bool = False
    grades: list[GradeRow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)
    consulted: dict[str, str] = field(default_factory=dict)
    absorbed: set[str] = field(default_factory=set)
    lines: int = 0
    checksums: list[tuple[int, int]] = field(default_factory=list)
    """The end and CRC of each range of lines, to tell an append from a rewrite."""

    def extend(self, later: "Yield") -> None:
        shifted = [replace(p, line=p.line + self.lines) if p.line else p for p in later.problems]
        room = max(0, _MOST_PROBLEMS - len(self.problems))
        self.problems += shifted[:room]
        if shifted[room:]:
            self.passed_over["further bad record"] += len(shifted[room:])
        self.runs += later.runs
        self.formats += later.formats
        self.fields |= later.fields
        self.criteria |= later.criteria
        self.tiered |= later.tiered
        self.grades += later.grades
        self.passed_over += later.passed_over
        self.consulted |= later.consulted
        self.absorbed |= later.absorbed
        self.lines += later.lines
        self.checksums += later.checksums

    def plain(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in self.__slots__}
        return {k: list(v) if isinstance(v, set) else v for k, v in values.items() if v}

    @classmethod
    def from_plain(cls, values: dict[str, Any]) -> "Yield":
        get = values.get
        return cls(
            runs=get("runs", 0),
            formats=Counter(get("formats")),
            fields=set(get("fields", ())),
            criteria=set(get("criteria", ())),
            tiered=get("tiered", False),
            grades=[
                GradeRow(**row | {"grade": Grade(**row["grade"])}) for row in get("grades", ())
            ],
            problems=[Problem(**problem) for problem in get("problems", ())],
            passed_over=Counter(get("passed_over")),
            consulted=get("consulted", {}),
            absorbed=set(get("absorbed", ())),
            lines=get("lines", 0),
            checksums=get("checksums", []),
        )


class Part(NamedTuple):
    rows: list[Row]
    found: Yield
    ends_job: bool


def jobs_for(entry: Entry, start: int) -> Iterator[Job]:
    """A long file of lines, or a long array, is read in ranges."""
    source = Source(Path(entry.path), entry.opened)
    small = entry.size < _SMALLEST_TO_DIVIDE or entry.grades_only
    if not start and (small or not is_divisible(source)):
        yield Job(entry)
    elif start or source.layout == "lines":
        yield from _ranges_of_lines(entry, start)
    elif entry.size < _SMALLEST_ARRAY_TO_DIVIDE:
        yield Job(entry)
    else:
        yield from _ranges_of_elements(entry, source)


def _ranges_of_elements(entry: Entry, source: Source) -> Iterator[Job]:
    """Only parsing finds where an element ends, but that is a small part of the work on it."""
    start, elements = 0, []
    try:
        for record in source.records():
            elements.append((record.start, record.end, record.line))
            if not start or record.end - start > _RANGE:
                yield Job(entry, start, record.end, False, elements, source.problems)
                start, elements, source.problems = record.end, [], []
    except OSError as error:
        source.warn(f"cannot be read: {error.strerror}")
    yield Job(entry, start, entry.size, True, elements, source.problems)


def _ranges_of_lines(entry: Entry, start: int) -> Iterator[Job]:
    """An unfinished last line has a range of its own."""
    try:
        with Path(entry.path).open("rb") as file:
            file.seek(start)
            while start < entry.size:
                file.seek(min(start + _RANGE if start else _FIRST_RANGE, entry.size) - 1)
                while (piece := file.readline(_RANGE)) and not piece.endswith(b"\n"):
                    pass  # A line may be longer than memory.
                if not piece or file.tell() > entry.size:
                    break
                yield Job(entry, start, start := file.tell(), last=False)
            file.seek(start)
            if whole := file.read(min(_RANGE, entry.size - start)).rfind(b"\n") + 1:
                yield Job(entry, start, start := start + whole, last=False)
    except OSError:
        pass  # The last job meets the same error, and reports it.
    yield Job(entry, start, entry.size)


def index(job: Job, config: Config) -> Iterator[Part]:
    """The first run comes alone, so that a screen can show it at once."""
    source = Source(Path(job.entry.path), job.entry.opened, config.outcome.pass_at)
    rows: list[Row] = []
    found, wanted = Yield(), 1
    try:
        for item in read(source) if job.stop is None else _read_range(source, job, found):
            if isinstance(item, GradeRow):
                found.grades.append(item)
                found.criteria.add(item.grade.criterion)
            elif job.entry.grades_only:
                break
            elif row := _row(item, source, config, found):
                rows.append(row)
            if len(rows) == wanted:
                yield Part(rows, Yield(runs=len(rows)), ends_job=False)
                rows, wanted = [], _RUNS_A_PART
    except OSError as error:
        source.warn(f"cannot be read: {error.strerror}")
    found.runs, found.consulted = len(rows), source.consulted
    if found.grades or not job.entry.grades_only:
        found.problems, found.passed_over = source.problems, Counter(source.notes)
        found.absorbed = set() if job.entry.grades_only else source.absorbed
    yield Part(rows, found, ends_job=True)


def is_unchanged(path: str, start: int, end: int, checksum: int) -> bool:
    try:
        return _measured(Source(Path(path)), start, end)[1] == checksum
    except OSError:
        return False


def _read_range(source: Source, job: Job, found: Yield) -> Iterator[Found | GradeRow]:
    assert job.stop is not None
    if job.elements is not None:
        data = source.bytes_at(job.start, job.stop)
        source.problems += job.faults
        return read_records(source, _elements_in(data, job), any_runs=True)
    found.lines, checksum = _measured(source, job.start, job.stop)
    found.checksums = [(job.stop, checksum)]
    return read_records(source, source.records(job.start, job.stop), any_runs=bool(job.start))


def _measured(source: Source, start: int, end: int) -> tuple[int, int]:
    """The number of lines in a range, and its CRC."""
    lines = checksum = 0
    for at in range(start, end, _RANGE):
        data = source.bytes_at(at, min(at + _RANGE, end))
        lines, checksum = lines + data.count(b"\n"), zlib.crc32(data, checksum)
    return lines, checksum


def _elements_in(data: bytes, job: Job) -> Iterator[Record]:
    for start, end, line in job.elements or ():
        with suppress(ValueError):  # The file has changed since, and will be read again.
            yield Record(decode(data[start - job.start : end - job.start]), start, end, line)


def _row(item: Found, source: Source, config: Config, found: Yield) -> Row | None:
    run = item.run
    try:
        for warning in examine(run, config):
            source.warn(warning)
        summary = Summary.of(run)
        data = summary.to_json()
    except Exception as error:  # One odd run must not cost the others.
        source.warn(f"run {run.id} cannot be examined: {type(error).__name__}: {error}")
        return None
    found.formats[run.format] += 1
    found.fields.update(summary.own_fields())
    found.criteria.update(grade.criterion for grade in run.grades)
    found.tiered = found.tiered or summary.tier_known
    alone = is_byte_range(item.locator) and not source.consulted and not source.packed
    start, end = item.locator.place[:2] if alone else (None, None)
    names = encode([run.id, run.task, run.experiment])
    flags = f" {' '.join(summary.flags)} ".lower()
    locator = encode(list(item.locator))
    return Row(run.digest, names, flags, run.outcome, start, end, locator, data)
