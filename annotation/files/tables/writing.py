"""Writes a table, row by row, as CSV, XLSX, JSONL or Parquet."""

import json
import pickle
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from annotation.errors import BystanderError, quote
from annotation.files.tables.formats import continuation_sheet
from annotation.files.tables.safe_csv import FORMULA, CellValue, Rows, csv_lines
from annotation.privacy.temporary_folders import scratch_folder

FORMATS = ("csv", "xlsx", "jsonl", "parquet")
CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/x-ndjson; charset=utf-8"}  # sent as they come
SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # a workbook's own limits
CELLS_PER_GROUP = 250_000


def text_lines(rows: Rows, format: str) -> Iterator[str]:
    return csv_lines(rows) if format == "csv" else jsonl_lines(rows)


def in_chunks(lines: Iterator[str]) -> Iterator[str]:
    """Joins lines into larger pieces, since a web server makes a system call for each that it is given."""
    return iter(lambda: "".join(islice(lines, 500)), "")


def jsonl_lines(rows: Rows) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    remaining = iter(rows)
    header = next(remaining)
    for row in remaining:
        yield encode(dict(zip(header, row, strict=True))) + "\n"


def write_workbook(file: IO[bytes], tables: Mapping[str, Rows]) -> None:
    """Writes each table on a sheet of its own, and on more if it outgrows one."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with scratch_folder() as scratch:
        book = Workbook(file, {"constant_memory": True, "tmpdir": str(scratch), "use_zip64": True})
        bold = book.add_format({"bold": True})
        as_text = book.add_format({"quote_prefix": True})
        for name, rows in tables.items():
            remaining = iter(rows)
            header, first = next(remaining), list(islice(remaining, 1))
            if len(header) > SHEET_COLUMNS:
                raise BystanderError(f"A workbook holds {SHEET_COLUMNS:,} columns at most. Choose another format.")
            for number in count(1):
                part = chain([header], first, islice(remaining, SHEET_ROWS - 2))
                fill_sheet(book.add_worksheet(continuation_sheet(name, number)), header, part, bold, as_text)
                first = list(islice(remaining, 1))
                if not first:
                    break
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def fill_sheet(sheet: Any, header: Sequence[CellValue], rows: Rows, bold: Any, as_text: Any) -> None:
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(header) - 1, 16)
    for number, row in enumerate(rows):
        row_style = None if number else bold
        for column, cell in enumerate(row):
            if isinstance(cell, int | float):
                sheet.write(number, column, cell)
                continue
            text = "" if cell is None else str(cell)
            if len(text) > CELL_CHARACTERS:
                raise BystanderError(
                    f"Row {number + 1:,}, column {quote(str(header[column]))}, has {len(text):,} characters, and a "
                    f"workbook's cell holds {CELL_CHARACTERS:,}. Choose CSV, JSONL or Parquet."
                )
            if text.startswith("<r>"):  # XlsxWriter would take it for ready-made XML, unless it comes in pieces
                sheet.write_rich_string(number, column, text[0], text[1], text[2:])
            elif text:
                sheet.write_string(number, column, text, as_text if FORMULA.match(text) else row_style)


class ColumnTypes:
    """Learns from the rows that pass through it whether each column holds integers, numbers or text."""

    def __init__(self, width: int) -> None:
        self._seen: list[set[type]] = [set() for _ in range(width)]

    def columns_of(self, rows: Sequence[Sequence[CellValue]]) -> list[tuple[CellValue, ...]]:
        columns = list(zip(*rows, strict=True))
        for seen, cells in zip(self._seen, columns, strict=True):
            seen.update(map(type, cells))
        return columns

    @property
    def names(self) -> list[str]:
        return [type_name(seen - {type(None)}) for seen in self._seen]


def type_name(types: set[type]) -> str:
    """What to call a column whose cells have these types."""
    if types == {int}:
        return "integer"
    if types and types <= {int, float}:
        return "number"
    return "string"


def in_groups(rows: Iterator[Sequence[CellValue]], width: int) -> Iterator[list[Sequence[CellValue]]]:
    return iter(lambda: list(islice(rows, max(1, CELLS_PER_GROUP // width))), [])


def write_parquet(file: IO[bytes], rows: Rows, notes: Mapping[str, str]) -> None:
    """Writes Parquet. A column's type is known only after its last row, so the rows wait in a scratch file."""
    import pyarrow
    import pyarrow.parquet

    remaining = iter(rows)
    header = next(remaining)
    types, groups = ColumnTypes(len(header)), 0
    with TemporaryFile() as scratch:
        for group in in_groups(remaining, len(header)):
            pickle.dump(types.columns_of(group), scratch)
            groups += 1
        scratch.seek(0)
        arrow_types = {"integer": pyarrow.int64(), "number": pyarrow.float64(), "string": pyarrow.string()}
        schema = pyarrow.schema(zip(header, map(arrow_types.get, types.names), strict=True), metadata=dict(notes))
        with pyarrow.parquet.ParquetWriter(file, schema) as writer:
            for _ in range(groups):
                columns = [
                    as_strings(cells) if kind == "string" else cells
                    for kind, cells in zip(types.names, pickle.load(scratch), strict=True)
                ]
                writer.write_batch(pyarrow.record_batch(columns, schema=schema))


def as_strings(cells: Sequence[CellValue]) -> list[str | None]:
    return [None if cell is None else str(cell) for cell in cells]


def format_of(path: Path) -> str:
    suffix = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if suffix in ("xls", "ods", "tsv", "json", "sav", "dta", "rds"):
        raise BystanderError(f"A table cannot be written as .{suffix}. The formats are {', '.join(FORMATS)}.")
    return suffix if suffix in FORMATS else "csv"
