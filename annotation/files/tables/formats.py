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
from annotation.files.file_warnings import warn_about_file
from annotation.files.tables.number_formats import as_shown
from annotation.files.tables.quoting import quoting_of, warn_of_swallowed_rows
from annotation.files.tables.safe_csv import unguard
from annotation.files.tables.sheet_layout import SheetLayout
from annotation.files.text import ZIP_MAGIC, FileContent, unreadable
from annotation.questions.spelling import storable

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
    """A row that cannot be read, after which nothing in the file can be trusted."""

    def __init__(self, line: int, message: str) -> None:
        self.line, self.message = line, message


@dataclass(frozen=True)
class TableReading:
    """One way to find a table in a file: a separator to split at, or a workbook's sheet."""

    records: Callable[[], Records]
    separator: str = ""
    sheet: str = ""


def readings_of(content: FileContent) -> list[TableReading]:
    """The ways to look for a table in this file, whose format is told from its first bytes."""
    if content.start.startswith(OLD_WORKBOOK_MAGIC):
        raise unreadable(content.path, "This is an old workbook, or one with a password. Save it as XLSX or CSV.")
    if content.start.startswith(ZIP_MAGIC):
        refuse_oversized_cells(content)
        with workbook(content) as book:
            names = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return [TableReading(partial(sheet_records, content, name), sheet=name) for name in names]
    if content.start.startswith(PARQUET_MAGIC) and b"\x00" in content.start:
        return [TableReading(partial(parquet_records, content))]
    content.require_text()
    with content.text() as text:
        start = text.read(1000)
    if re.match(r'\s*\[\s*\{\s*"', start):
        raise unreadable(content.path, "This is one JSON list. Save it as JSONL, with one object on each line.")
    if re.match(r'\s*\{\s*"', start):
        return [TableReading(partial(jsonl_records, content, {}))]
    return [TableReading(partial(delimited_records, content, separator), separator) for separator in SEPARATORS]


def needs_tidying(text: str) -> bool:
    return " " in text or "'" in text or not text.isprintable()


def delimited_records(content: FileContent, separator: str) -> Records:
    quoting = quoting_of(content, separator)
    line, row_length = 1, 0

    def bounded(lines: Iterable[str]) -> Iterator[str]:
        """Refuses a row over the limit. Quoted cells carry a row over many lines, each of which may be within it."""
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
                joined = "".join(cells)
                if needs_tidying(joined):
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
        is_only_a_date = value.time() == time() and not value.tzinfo
        return str(value.date() if is_only_a_date else value)
    if isinstance(value, list | dict):
        return storable(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


def jsonl_records(content: FileContent, names: dict[str, None]) -> Records:
    """JSONL as rows. The header, on line 0, holds every key that any line has. `names` keeps them for next time."""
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


def json_objects(content: FileContent) -> Iterator[tuple[int, dict[str, Any]]]:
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
def refusing_damage(content: FileContent, message: str) -> Iterator[None]:
    """Turns a library's error into `message`. Those that read workbooks and Parquet raise errors of every kind."""
    try:
        yield
    except (BystanderError, BrokenRowError, MemoryError):
        raise
    except Exception as error:
        raise unreadable(content.path, message) from error


@contextmanager
def workbook(content: FileContent, *, formulas: bool = True) -> Iterator[Any]:
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and features that a table does not need
    with refusing_damage(content, NOT_A_WORKBOOK), content.binary() as file:
        content.require_size(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
        yield load_workbook(file, read_only=True, data_only=not formulas, keep_links=False)


def refuse_oversized_cells(content: FileContent) -> None:
    """Looks for a huge stretch with no tag in it, before openpyxl holds it in memory several times over."""
    with refusing_damage(content, NOT_A_WORKBOOK), content.binary() as file, zipfile.ZipFile(file) as archive:
        content.require_size(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if not name.endswith(".xml"):
                continue
            with archive.open(name) as xml:
                while len(block := xml.read(limits.ROW_CHARACTERS)) == limits.ROW_CHARACTERS:
                    if b"<" not in block:
                        raise oversized_cell_error(content)


def oversized_cell_error(content: FileContent) -> FaultyFileError:
    return unreadable(content.path, f"A cell is over the limit of {limits.ROW_CHARACTERS:,} characters.")


def sheet_rows(content: FileContent, name: str, *, formulas: bool) -> Generator[tuple[int, Any], None, None]:
    with workbook(content, formulas=formulas) as book:
        sheet = book[name]
        sheet.reset_dimensions()  # some programs write a wrong size, which would cut the table short
        yield from enumerate(sheet.iter_rows(), start=1)


def sheet_records(content: FileContent, name: str) -> Records:
    """Each cell as the sheet shows it: a formula's result, in its number format, across the cells merged with it."""
    with workbook(content) as book:
        layout = SheetLayout(book[name])
    results = sheet_rows(content, name, formulas=False)  # opened only if there is a formula
    has_warned = False
    for line, cells in sheet_rows(content, name, formulas=True):
        formulas = [index for index, cell in enumerate(cells) if cell.data_type == "f"]
        if formulas:
            cells = next(row for number, row in results if number == line)
            require_saved_results(line, [cells[index] for index in formulas])
        texts = layout.with_merged_cells(line, [cell_text(cell) for cell in cells])
        if line in layout.hidden_rows and any(texts) and not has_warned:
            warn_about_file(content.path, line, HIDDEN_ROWS)
            has_warned = True
        yield line, texts


def require_saved_results(line: int, formula_cells: list[Any]) -> None:
    for cell in formula_cells:
        if cell.value is None and cell.data_type == "n":
            advice = "Open the workbook in a spreadsheet and save it, or store the cell as text."
            raise BrokenRowError(line, f"Cell {cell.coordinate} is a formula with no saved result. {advice}")


def cell_text(cell: Any) -> str:
    value = cell.value
    if type(value) in (int, float):
        return as_shown(value, cell.number_format)
    if isinstance(value, str) and "_x" in value:
        from openpyxl.utils.escape import unescape

        value = unescape(value)
    return text_of(value)


def parquet_records(content: FileContent) -> Records:
    import pyarrow.parquet

    with refusing_damage(content, "This Parquet file is damaged or incomplete."), content.binary() as stream:
        metadata = pyarrow.parquet.read_metadata(stream)
        groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
        content.require_size(sum(group.total_byte_size for group in groups))
        content.require_size(metadata.num_rows * metadata.num_columns)
        if any(group.total_byte_size > max(group.num_rows, 1) * limits.ROW_CHARACTERS for group in groups):
            raise oversized_cell_error(content)
        row_bytes = max(repeatable_bytes(stream, metadata), BATCH_BYTES // BATCH_ROWS)
        file = pyarrow.parquet.ParquetFile(stream)
        line = size = 0
        yield line, file.schema_arrow.names
        for batch in file.iter_batches(batch_size=max(1, BATCH_BYTES // row_bytes)):
            size += batch.nbytes
            content.require_size(size)  # a repeated cell is stored once, so the sizes above understate
            for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                line += 1
                yield line, list(map(text_of, values))


def repeatable_bytes(stream: IO[bytes], metadata: Any) -> int:
    """The most that a row can take from the file's dictionaries, where a text is stored once for all rows."""
    import pyarrow.compute
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(stream, read_dictionary=range(metadata.num_columns))
    most = 0
    for group in range(metadata.num_row_groups):
        for first_row in islice(file.iter_batches(batch_size=1, row_groups=[group]), 1):
            row_bytes = 0
            for column in first_row.columns:
                if pyarrow.types.is_dictionary(column.type):
                    lengths = pyarrow.compute.binary_length(column.dictionary)
                    row_bytes += pyarrow.compute.max(lengths).as_py() or 0
            most = max(most, row_bytes)
    return most


def continuation_sheet(sheet: str, number: int) -> str:
    """The name of the sheet on which a table goes on when `sheet` is full."""
    return sheet if number == 1 else f"{sheet}, part {number}"


def require_one_table(content: FileContent, sheets: list[str]) -> None:
    if sheets != [continuation_sheet(sheets[0], number) for number in range(1, len(sheets) + 1)]:
        listed = " and ".join(map(quote, sheets))
        raise unreadable(content.path, f"The sheets {listed} each hold such a table. Hide or remove all but one.")
