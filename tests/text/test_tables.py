import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracelens.text.tables import csv_line, read_csv


def read(data):
    table = read_csv(data, lambda names: "run_id" in names and "note" in names)
    return table and list(table.rows)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_table_as_a_spreadsheet_saves_it(encoding, separator, end):
    lines = ["Week 3||", "", "Run ID| NOTE|", "r1|café total wrong|", "||", "Run ID|Note|", "r2"]
    data = end.join(lines).replace("|", separator).encode(encoding)
    found = [(line, row["run_id"], row["note"]) for line, row in read(data)]
    assert found == [(4, "r1", "café total wrong"), (7, "r2", "")]


@pytest.mark.parametrize(
    ("note", "encoding"),
    [
        ("Maë Säsô-Gaçmörô", "utf-8"),
        ("Ответ не найден в данных", "cp1251"),
        ("回答が違う", "cp932"),
    ],
)
def test_other_scripts_keep_their_letters(note, encoding):
    assert read(f"run_id,note\nr1,{note}\n".encode(encoding))[0][1]["note"] == note


@pytest.mark.parametrize("last", ["plain", '"quoted"'])
def test_an_open_quote_does_not_swallow_the_rows_below(last):
    found = read(f'run_id,note\nr1,"oops\nr2,fine\nr3,{last}\n'.encode())
    assert found[0] == (2, "a quote is never closed")
    assert [(line, row["run_id"]) for line, row in found[1:]] == [(3, "r2"), (4, "r3")]


def test_other_text_is_no_table():
    assert read(b"name,age\nx,3\n") is read(b"") is read(bytes(range(256))) is None


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\r=1"])
def test_a_formula_is_written_as_text(text):
    (cells,) = csv.reader(io.StringIO(csv_line([text]).decode(), newline=""))
    assert cells == [f"'{text}"]


@given(st.lists(st.text("=+-@' \t\r\n\",;é\0a") | st.text(), max_size=5))
def test_any_cell_comes_back_unchanged(notes):
    data = b"".join(map(csv_line, [("run_id", "note"), *(("r", note) for note in notes)]))
    assert [row["note"] for _, row in read(data)] == notes
