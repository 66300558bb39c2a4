"""CSV as spreadsheets save it, and CSV that is safe to open in one."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import islice
from typing import Any, TextIO

from tracelens.errors import TracelensError
from tracelens.text.jsonio import as_text

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 20
# One for each script: among the Latin ones, a few accented letters would be a coin toss.
_CODE_PAGES = ["utf_8", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]
# The key under which a row with more cells than its header holds the separator.
OVERFLOW = " overflow"
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")

# A cell of an export can hold a whole transcript.
csv.field_size_limit(2**31 - 1)


def column_name(heading: str) -> str:
    """`Run ID`, `run-id` and `runId` are all `run_id`."""
    words = re.sub(r"(?<=[a-z])(?=I[dD]\b)", "_", heading.strip())
    return re.sub(r"[\s_-]+", "_", words).lower()


def read_csv(
    data: bytes, is_header: Callable[[Set[str]], bool]
) -> Iterator[tuple[int, dict[str, str]]] | None:
    """Line numbers and rows below the first line that `is_header`; None when no line is."""
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_CODE_PAGES, threshold=1.0).best()
    lines = io.StringIO(str(best or "").removeprefix("\ufeff"), newline="")
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            header = [column_name(cell) for cell in cells]
            if is_header(set(header)):
                return _rows(lines, separator, header, number)
    return None


def write_csv(out: TextIO, rows: Iterable[Sequence[Any]]) -> None:
    csv.writer(out).writerows(map(_cell, row) for row in rows)


def _rows(
    lines: TextIO, separator: str, header: list[str], above: int
) -> Iterator[tuple[int, dict[str, str]]]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise TracelensError(f"line {above}: two columns are called {twice[0]}")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=False)
    line = above + 1
    for cells in reader:
        if any(cell.strip() for cell in cells) and [column_name(c) for c in cells] != header:
            row = dict(zip(header, map(_unguarded, cells), strict=False))
            if any(cell.strip() for cell in cells[len(header) :]):
                row[OVERFLOW] = separator
            yield line, row
        line = above + reader.line_num + 1


def _cell(value: Any) -> str:
    text = "" if value is None else as_text(value).encode(errors="backslashreplace").decode()
    return "'" + text if _FORMULA.match(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
