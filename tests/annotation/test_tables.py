import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation import limits
from annotation.errors import FaultyFileError
from annotation.files.csv_out import guard, unguard
from annotation.files.tables import Table

CLEAN = 'id,text\n1,"café, ""au""\nlait"\n2,tea\n'
ROWS = [{"id": "1", "text": 'café, "au"\nlait'}, {"id": "2", "text": "tea"}]


def read(tmp_path, content):
    (tmp_path / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    table = Table(tmp_path / "table.csv", ["id", "text"])
    rows = [row for _, row in table]
    table.raise_faults()
    return rows


SAVED_AS = {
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
        (CLEAN.encode("cp1252"), "line 2: This is not UTF-8"),
        (b"PK\x03\x04...", "workbook"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-6], "damaged or incomplete"),
        ("id,words\n1,a\n", "Missing: text"),
        ("id,text,text\n1,a,b\n", "'text' appears more than once"),
        ("id,text\n1,one, two\n", "line 2: The header has 2 cells, and this row has 3"),
        ("id,text\n1,a\n2\n", "line 3: The header has 2 cells, and this row has 1"),
        ('id,text\n1,a\n2,"open\n3,c\n', "line 3: A quote in this row is not closed"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(FaultyFileError, match=message):
        read(tmp_path, content)


def test_the_size_limit_counts_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_BYTES", limits.MEGABYTE)

    with pytest.raises(FaultyFileError, match="limit of 1 MB"):
        read(tmp_path, gzip.compress(b"id,text\n" + b"1,a\n" * 300_000))


@settings(derandomize=True)
@given(st.text("'=+-@\t1.a", max_size=5))
def test_guarding_a_cell_can_always_be_undone(text):
    assert unguard(guard(text)) == text
    assert not guard(text).startswith(("=", "@", "\t"))


def test_a_negative_number_stays_a_number():
    assert [guard(cell) for cell in ("-2", "-2+3", -0.5)] == ["-2", "'-2+3", -0.5]
