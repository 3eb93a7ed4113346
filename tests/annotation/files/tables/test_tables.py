import csv
import gzip
import io
import json
import os
import zipfile
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation import limits
from annotation.errors import FaultyFileError
from annotation.files.tables.reading import Table
from annotation.files.tables.safe_csv import Echo, csv_lines, guard, unguard
from tests.support.tables import workbook_bytes

CLEAN = 'id,text\n1,"café, ""au""\nlait"\n2,tea\n'
ROWS = [{"id": "1", "text": 'café, "au"\nlait'}, {"id": "2", "text": "tea"}]


def read(tmp_path, content):
    (tmp_path / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    table = Table(tmp_path / "table.csv", ["id", "text"])
    rows = [row for _, row in table]
    table.raise_faults()
    return rows


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as file:
        for name, member in members.items():
            file.writestr(name, member)
    return content.getvalue()


CELLS = [["id", "text"], [1.0, ROWS[0]["text"]], [2, "tea"]]
JSONL = "".join(json.dumps({"ID": number, "text": text}) + "\r\n\n" for number, text in CELLS[1:])
SAVED_AS = {
    "workbook": workbook_bytes(items=CELLS),
    "workbook with a title, notes and a hidden copy": workbook_bytes(
        notes=[["Read me"]], hidden=CELLS[:2], items=[["My items"], [], *CELLS, [None, None]]
    ),
    "gzipped workbook": gzip.compress(workbook_bytes(items=CELLS), mtime=0),
    "jsonl": JSONL,
    "gzipped jsonl with a byte order mark": gzip.compress(JSONL.encode("utf-8-sig"), mtime=0),
    "zipped": zipped(export=CLEAN),
    "old mac line ends": CLEAN.replace("text\n", "text\r").replace('"\n2,tea\n', '"\r2,tea\r'),
    "excel's separator line": "sep=,\n" + CLEAN,
    "clean": CLEAN,
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "semicolons": 'id;text\n1;"café, ""au""\nlait"\n2;tea\n',
    "tabs": 'id\ttext\n1\t"café, ""au""\nlait"\n2\ttea\n',
    "title and empty rows": "My items\n\n" + CLEAN + ",\n\n",
    "case and spaces": CLEAN.replace("id,text", " ID , Text,,").replace("2,tea", " 2 , tea "),
    "joined files": CLEAN.replace("2,tea", "id,text\n2,tea"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    assert read(tmp_path, SAVED_AS[form]) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (workbook_bytes(one=CELLS, two=CELLS), "The sheets 'one' and 'two' each hold such a table"),
        (workbook_bytes(one=[*CELLS, [3, "=1+1"]]), "line 4: Cell B4 is a formula with no saved result"),
        (zipped(one=CLEAN, two=CLEAN), "not an XLSX workbook or a zip of one table"),
        (b"\xd0\xcf\x11\xe0\x00", "old workbook"),
        (b"PAR1\x00\x00", "Parquet file is damaged"),
        ('[{"id": 1, "text": "a"}]', "one JSON list"),
        ('{"id": 1, "text": "a"}\n{"id": 2,\n', "line 2: In JSONL, each line is one whole JSON object"),
        ("id,text\n1,a\n2,\x00\n", "line 3: There is a NUL"),
        ("", "Missing: id, text"),
        (b"id,text\n1,\x81\x8d\n", "line 2: This is not cp1252 text. Name the file's encoding"),
        (b"PK\x03\x04...", "workbook"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-6], "damaged or incomplete"),
        ("id,words\n1,a\n", "Missing: text"),
        ("id,text,text\n1,a,b\n", "'text' appears more than once"),
        ("id,text\n1,one, two\n", "line 2: The header has 2 cells, and this row has 3"),
        ("id,text\n1,a\n2\n", "line 3: The header has 2 cells, and this row has 1"),
        ('id,text\n1,a\n2,"open\n3,c\n', "line 3: A quote in this row is not closed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_for_sure_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(FaultyFileError, match=message):
        read(tmp_path, content)


LARGE = b"id,text\n" + b"1,a\n" * 300_000


@pytest.mark.parametrize(
    "pack",
    [bytes, gzip.compress, lambda content: zipped(table=content), lambda content: zipped(a=content, b="")],
    ids=["plain", "gzip", "zip", "workbook"],
)
def test_the_size_limit_counts_unpacked_bytes(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "TABLE_BYTES", limits.MEGABYTE)

    with pytest.raises(FaultyFileError, match="limit of 1 MB"):
        read(tmp_path, pack(LARGE))


def test_the_size_limit_counts_each_repeat_of_a_parquet_cell(tmp_path, monkeypatch):
    import pyarrow.parquet

    monkeypatch.setattr(limits, "TABLE_BYTES", limits.MEGABYTE)
    pyarrow.parquet.write_table(pyarrow.table({"id": range(2_000), "text": ["a" * 1_000] * 2_000}), tmp_path / "t")

    with pytest.raises(FaultyFileError, match="limit of 1 MB"):
        read(tmp_path, (tmp_path / "t").read_bytes())


def test_a_byte_order_mark_changes_nothing(tmp_path):
    assert read(tmp_path, b"\xef\xbb\xbf" + CLEAN.encode()) == ROWS


def test_utf16_is_read_in_either_byte_order(tmp_path):
    assert read(tmp_path, b"\xfe\xff" + CLEAN.encode("utf-16-be")) == read(tmp_path, CLEAN.encode("utf-16")) == ROWS


def test_semicolons_separate_cells_and_commas_then_do_not(tmp_path):
    assert read(tmp_path, "id;text\n1;one, two\n") == [{"id": "1", "text": "one, two"}]


def test_typed_cells_read_as_they_would_in_csv(tmp_path):
    cells = [4.0, 4.5, True, datetime.fromisoformat("2026-01-02"), "007", "line_x000D_\nbreak"]

    rows = read(tmp_path, workbook_bytes(items=[["id", "text"], *enumerate(cells)]))

    assert [row["text"] for row in rows] == ["4", "4.5", "true", "2026-01-02", "007", "line\nbreak"]


def test_a_formula_reads_as_its_saved_result(tmp_path):
    from xlsxwriter import Workbook

    with Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "text"])
        for number in (1, 3):
            sheet.write(number, 0, number)
            sheet.write_formula(number, 1, '="t"&"ea"', value=f"tea {number}")

    assert read(tmp_path, content.getvalue()) == [{"id": "1", "text": "tea 1"}, {"id": "3", "text": "tea 3"}]


def test_a_key_that_only_later_jsonl_lines_have_is_a_column(tmp_path):
    rows = read(tmp_path, '{"id": 1, "text": "a"}\n{"text": "b", "id": 2, "actor": "Al"}\n')

    assert rows == [{"id": "1", "text": "a", "actor": ""}, {"id": "2", "text": "b", "actor": "Al"}]


def test_a_pipe_can_be_read():
    out, into = os.pipe()
    os.write(into, gzip.compress(CLEAN.encode()))
    os.close(into)

    assert [row for _, row in Table(Path(f"/dev/fd/{out}"), ["id", "text"])] == ROWS
    os.close(out)


def test_reading_stops_after_a_thousand_faults(tmp_path):
    with pytest.raises(FaultyFileError) as caught:
        read(tmp_path, "id,text\n" + "1,a,b\n" * 5_000)

    assert caught.value.faults[-1].message == "Reading stopped here, after 1,000 faults."


@settings(derandomize=True)
@given(st.text("'=+-@\t 1.a", max_size=5))
def test_guarding_a_cell_can_always_be_undone(text):
    assert unguard(guard(text)) == text
    assert not guard(text).lstrip(" ").startswith(("=", "@"))


def test_a_negative_number_stays_a_number():
    assert [guard(cell) for cell in ("-2", "-2+3", -0.5)] == ["-2", "'-2+3", -0.5]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text("-1.,\"' \n=a", max_size=4) | st.integers(-2, 2), min_size=1, max_size=3))
def test_the_quick_look_at_a_line_misses_no_formula(row):
    assert list(csv_lines([row])) == [csv.writer(Echo()).writerow(map(guard, row))]
