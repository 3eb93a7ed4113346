"""Turns CSV, TSV, XLSX, JSONL and Parquet into the same thing: rows of text, each with its line."""

import csv
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time
from functools import partial
from itertools import islice
from typing import IO, Any

from annotation import limits
from annotation.errors import BystanderError, FaultyFileError, quote
from annotation.files.file_warnings import notice
from annotation.files.tables.number_formats import as_shown
from annotation.files.tables.quoting import quoting_of, warn_of_swallowed_rows
from annotation.files.tables.safe_csv import unguard
from annotation.files.tables.sheet_layout import SheetLayout
from annotation.files.text import ZIP_MAGIC, Content, unreadable
from annotation.questions.instrument import storable

Records = Generator[tuple[int, list[str]], None, None]

SEPARATORS = ",;\t|"
MAX_KEYS = limits.COLUMNS
BATCH_ROWS, BATCH_BYTES = 500, 20 * limits.MEGABYTE
OLD_WORKBOOK_MAGIC, PARQUET_MAGIC = b"\xd0\xcf\x11\xe0", b"PAR1"
NOT_A_WORKBOOK = "This is not an XLSX workbook or a zip of one table, or it is damaged. Save the sheet as XLSX or CSV."
HIDDEN_ROWS = (
    "This row is hidden or filtered out. Hidden rows are read like any other: delete those that are not meant."
)

csv.field_size_limit(limits.ROW_CHARACTERS)  # a long cell meets our own limits, which name themselves


class BrokenRowError(Exception):
    """Nothing from this line on can be trusted."""

    def __init__(self, line: int, message: str) -> None:
        self.line, self.message = line, message


@dataclass(frozen=True)
class Reading:
    """One way to find a table in a file: a separator to split at, or a workbook's sheet."""

    records: Callable[[], Records]
    separator: str = ""
    sheet: str = ""


def readings_of(content: Content) -> list[Reading]:
    if content.start.startswith(OLD_WORKBOOK_MAGIC):
        raise unreadable(content.path, "This is an old workbook, or one with a password. Save it as XLSX or CSV.")
    if content.start.startswith(ZIP_MAGIC):
        refuse_endless_cells(content)
        with workbook(content) as book:
            names = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return [Reading(partial(sheet_records, content, name), sheet=name) for name in names]
    if content.start.startswith(PARQUET_MAGIC) and b"\x00" in content.start:
        return [Reading(partial(parquet_records, content))]
    content.require_text()
    with content.text() as text:
        start = text.read(1000)
    if re.match(r'\s*\[\s*\{\s*"', start):
        raise unreadable(content.path, "This is one JSON list. Save it as JSONL, with one object on each line.")
    if re.match(r'\s*\{\s*"', start):
        return [Reading(partial(jsonl_records, content, {}))]
    return [Reading(partial(delimited_records, content, separator), separator) for separator in SEPARATORS]


def needs_tidying(text: str) -> bool:
    return " " in text or "'" in text or not text.isprintable()


def delimited_records(content: Content, separator: str) -> Records:
    quoting = quoting_of(content, separator)
    line, row_length = 1, 0

    def bounded(lines: Iterable[str]) -> Iterator[str]:
        """Quoted cells carry a row over many lines, each of which may be within the limit."""
        nonlocal row_length
        for piece in lines:
            row_length += len(piece)
            if row_length > limits.ROW_CHARACTERS:
                raise csv.Error(f"the row is over the limit of {limits.ROW_CHARACTERS:,} characters")
            yield piece

    with content.text() as text:
        reader = csv.reader(bounded(text), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if reader.line_num > line:
                    warn_of_swallowed_rows(content, line, cells, separator)
                if needs_tidying(joined := "".join(cells)):
                    is_plain = "'" not in joined and "\r" not in joined
                    cells = list(map(str.strip, cells)) if is_plain else [unguard(tidy(cell)) for cell in cells]
                yield line, cells
                line, row_length = reader.line_num + 1, 0
        except csv.Error as error:
            raise BrokenRowError(line, f"A quote in this row is not closed, or text follows it ({error}).") from None


def tidy(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def text_of(value: Any) -> str:
    """A typed cell, as it would stand in a CSV file."""
    if isinstance(value, str):
        return tidy(value if value.isprintable() else storable(value))
    if value is None or value != value:  # NaN is how pandas leaves a cell blank
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() and not value.tzinfo else value)
    return (
        storable(json.dumps(value, ensure_ascii=False, default=str)) if isinstance(value, list | dict) else str(value)
    )


def jsonl_records(content: Content, names: dict[str, None]) -> Records:
    """The header, on line 0, holds every key that any line has. `names` keeps them for the next reading."""
    if not names:
        for line, record in json_objects(content):
            if not record.keys() <= names.keys():
                names.update(dict.fromkeys(record))
            content.require_size(line * len(names))  # as a table, where each line has a cell for every key
            if len(names) > MAX_KEYS:
                raise unreadable(content.path, f"There are more keys than the limit of {MAX_KEYS:,}.")
    yield 0, [text_of(name) for name in names]
    for line, record in json_objects(content):
        yield line, [text_of(record.get(name)) for name in names]


def json_objects(content: Content) -> Iterator[tuple[int, dict[str, Any]]]:
    with content.text() as lines:
        for line, text in enumerate(lines, start=1):
            try:
                record = json.loads(text.lstrip("\ufeff")) if text.strip() else {}
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise unreadable(content.path, "In JSONL, each line is one whole JSON object. This one is not.", line)
            yield line, record


@contextmanager
def refusing_damage(content: Content, message: str) -> Iterator[None]:
    """The libraries that read workbooks and Parquet answer a damaged file with errors of every kind."""
    try:
        yield
    except (BystanderError, BrokenRowError, MemoryError):
        raise
    except Exception as error:
        raise unreadable(content.path, message) from error


@contextmanager
def workbook(content: Content, *, formulas: bool = True) -> Iterator[Any]:
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and features that a table does not need
    with refusing_damage(content, NOT_A_WORKBOOK), content.binary() as file:
        content.require_size(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
        yield load_workbook(file, read_only=True, data_only=not formulas, keep_links=False)


def refuse_endless_cells(content: Content) -> None:
    """Looks for a huge stretch with no tag in it, before openpyxl holds it in memory several times over."""
    with refusing_damage(content, NOT_A_WORKBOOK), content.binary() as file, zipfile.ZipFile(file) as archive:
        content.require_size(sum(member.file_size for member in archive.infolist()))
        for name in (name for name in archive.namelist() if name.endswith(".xml")):
            with archive.open(name) as xml:
                while len(block := xml.read(limits.ROW_CHARACTERS)) == limits.ROW_CHARACTERS:
                    if b"<" not in block:
                        raise endless_cell(content)


def endless_cell(content: Content) -> FaultyFileError:
    return unreadable(content.path, f"A cell is over the limit of {limits.ROW_CHARACTERS:,} characters.")


def sheet_rows(content: Content, name: str, *, formulas: bool) -> Generator[tuple[int, Any], None, None]:
    with workbook(content, formulas=formulas) as book:
        sheet = book[name]
        sheet.reset_dimensions()  # some programs write a wrong size, which would cut the table short
        yield from enumerate(sheet.iter_rows(), start=1)


def sheet_records(content: Content, name: str) -> Records:
    """Each cell as the sheet shows it: a formula's result, in its number format, across the cells merged with it."""
    with workbook(content) as book:
        layout = SheetLayout(book[name])
    results = sheet_rows(content, name, formulas=False)  # opened only if there is a formula
    has_warned = False
    for line, cells in sheet_rows(content, name, formulas=True):
        if formulas := [index for index, cell in enumerate(cells) if cell.data_type == "f"]:
            cells = next(row for number, row in results if number == line)
            if unsolved := [cells[i] for i in formulas if cells[i].value is None and cells[i].data_type == "n"]:
                advice = "Open the workbook in a spreadsheet and save it, or store the cell as text."
                raise BrokenRowError(line, f"Cell {unsolved[0].coordinate} is a formula with no saved result. {advice}")
        texts = layout.with_merged_cells(line, [cell_text(cell) for cell in cells])
        if line in layout.hidden_rows and any(texts) and not has_warned:
            notice(content.path, line, HIDDEN_ROWS)
            has_warned = True
        yield line, texts


def cell_text(cell: Any) -> str:
    value = cell.value
    if type(value) in (int, float):
        return as_shown(value, cell.number_format)
    if isinstance(value, str) and "_x" in value:
        from openpyxl.utils.escape import unescape

        value = unescape(value)
    return text_of(value)


def parquet_records(content: Content) -> Records:
    import pyarrow.parquet

    with refusing_damage(content, "This Parquet file is damaged or incomplete."), content.binary() as stream:
        about = pyarrow.parquet.read_metadata(stream)
        groups = [about.row_group(n) for n in range(about.num_row_groups)]
        content.require_size(sum(group.total_byte_size for group in groups))
        content.require_size(about.num_rows * about.num_columns)
        if any(group.total_byte_size > max(group.num_rows, 1) * limits.ROW_CHARACTERS for group in groups):
            raise endless_cell(content)
        batch_size = max(1, BATCH_BYTES // max(repeatable_bytes(stream, about), BATCH_BYTES // BATCH_ROWS))
        file, line, size = pyarrow.parquet.ParquetFile(stream), 0, 0
        yield line, file.schema_arrow.names
        for batch in file.iter_batches(batch_size=batch_size):
            content.require_size(size := size + batch.nbytes)  # a repeated cell is stored once, so sizes understate
            for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                yield (line := line + 1), list(map(text_of, values))


def repeatable_bytes(stream: IO[bytes], about: Any) -> int:
    """The most that a row can take from the file's dictionaries, where a text is stored once for all rows."""
    import pyarrow.compute
    import pyarrow.parquet

    file, most = pyarrow.parquet.ParquetFile(stream, read_dictionary=range(about.num_columns)), 0
    for group in range(about.num_row_groups):
        for first_row in islice(file.iter_batches(batch_size=1, row_groups=[group]), 1):
            texts = [column.dictionary for column in first_row.columns if pyarrow.types.is_dictionary(column.type)]
            longest = [pyarrow.compute.max(pyarrow.compute.binary_length(one)).as_py() or 0 for one in texts]
            most = max(most, sum(longest))
    return most


def continuation(sheet: str, number: int) -> str:
    """The name of the sheet on which a table goes on when `sheet` is full."""
    return sheet if number == 1 else f"{sheet}, part {number}"


def require_one_table(content: Content, sheets: list[str]) -> None:
    if sheets != [continuation(sheets[0], number) for number in range(1, len(sheets) + 1)]:
        listed = " and ".join(map(quote, sheets))
        raise unreadable(content.path, f"The sheets {listed} each hold such a table. Hide or remove all but one.")
