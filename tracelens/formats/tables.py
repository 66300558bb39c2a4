"""Grade files and label files: rows about runs, as CSV or JSON."""

from collections.abc import Iterator, Set
from typing import Any

from tracelens.formats import values
from tracelens.formats.base import FileFormat, PassedOver, Unreadable
from tracelens.formats.source import Source
from tracelens.model import HARNESS, OUTCOME, Grade, GradeRow, Run, Verdict, parse_verdict
from tracelens.text.tables import OVERFLOW, column_name, read_csv

Row = dict[str, Any]

_LARGEST_CSV = 256 * 2**20
_ID_COLUMNS = {"run_id", "id", "digest"}
_VERDICT_COLUMNS = {"verdict", "passed"}
_GRADE_COLUMNS = {*_ID_COLUMNS, *_VERDICT_COLUMNS, "criterion", "judge", "grader", "reason"}


class GradeFile(FileFormat):
    name = "grades"

    def matches(self, source: Source) -> bool:
        return bool(_columns(source))

    def scan(self, source: Source) -> Iterator[tuple[Any, Run] | GradeRow]:
        if "reviewer" in _columns(source):
            raise PassedOver("a label file; add it with `tracelens labels import`")
        return grade_rows(source)


def rows(source: Source) -> Iterator[tuple[int, Row]]:
    """Each row with its line number, under lower-case column names."""
    if source.layout:
        for record in source.records():
            if isinstance(record.value, dict):
                yield record.line, {column_name(key): v for key, v in record.value.items()}
        return
    with source.open() as file:
        data = file.read(_LARGEST_CSV + 1)
    if len(data) > _LARGEST_CSV:
        raise Unreadable(f"larger than the limit of {_LARGEST_CSV // 2**20} MB for a table")
    table = read_csv(data, _is_header)
    if table is None:
        raise Unreadable("no header with a run_id column and a verdict (or passed) column")
    for line, row in table:
        if OVERFLOW in row:
            source.warn(
                f"more cells than the header; quote text that holds {row[OVERFLOW]!r}", line
            )
        else:
            yield line, row


def grade_rows(source: Source) -> Iterator[GradeRow]:
    for line, row in rows(source):
        try:
            verdict = verdict_in(row)
        except Unreadable as error:
            source.warn(str(error), line)
            continue
        if verdict is None:
            source.pass_over("row without a verdict")
            continue
        unnamed = source.path.stem if "verdict" in row or "criterion" in row else HARNESS
        weight = values.number(row.get("weight"))
        grade = Grade(
            criterion_in(row),
            verdict,
            cell(row, "grader", "judge") or unnamed,
            cell(row, "reason") or "",
            1.0 if weight is None or weight < 0 else weight,
        )
        run_id = cell(row, "run_id", "id") or ""
        yield GradeRow(run_id, grade, cell(row, "experiment"), line, cell(row, "digest"))


def cell(row: Row, *columns: str) -> str | None:
    """The first of these columns that is filled in."""
    cells = ((values.text(row.get(column)) or "").strip() for column in columns)
    return next(filter(None, cells), None)


def criterion_in(row: Row) -> str:
    name = cell(row, "criterion") or OUTCOME
    return OUTCOME if name.lower() == OUTCOME else name


def verdict_in(row: Row) -> Verdict | None:
    given = cell(row, "verdict", "passed")
    if given is not None and parse_verdict(given) is None:
        raise Unreadable(f"the verdict {given[:40]!r} is not pass, fail or unknown")
    return parse_verdict(given)


def _is_header(columns: Set[str]) -> bool:
    return bool(columns & _ID_COLUMNS and columns & _VERDICT_COLUMNS)


def _columns(source: Source) -> Set[str]:
    """The columns of a grade or label file; none for any other file."""
    if not source.layout:
        with source.open() as file:
            start = file.read(2**14)
        table = read_csv(start[: start.rfind(b"\n") + 1] or start, _is_header)
        return next(table, (0, {}))[1].keys() if table and b"\0" not in start else set()
    if not source.head:
        return set()
    row = {column_name(key): value for key, value in source.head[0].items()}
    # A run record can have `id` and `passed` too, but it also has a transcript.
    nested = any(isinstance(row[key], list | dict) for key in row.keys() - _GRADE_COLUMNS)
    is_label = {"reviewer", "verdict"} <= row.keys()
    return row.keys() if _is_header(row.keys()) and (is_label or not nested) else set()
