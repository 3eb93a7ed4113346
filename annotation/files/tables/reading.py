"""The one reader of tables, for items and ratings alike."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from annotation import limits
from annotation.errors import Fault, FaultyFileError, quote
from annotation.files.file_warnings import warn_about_file
from annotation.files.tables.formats import BrokenRowError, TableReading, readings_of, require_one_table
from annotation.files.text import FileContent, unreadable
from annotation.questions.spelling import loosely

Row = dict[str, str]

ROWS_ABOVE_HEADER = 20
MAX_FAULTS = 1_000
MISSING_MARKS = ("NA", "N/A", "#N/A", "NaN", "nan", "n/a", "NULL", "null", "<NA>")  # as programs write a blank


def column_name(heading: str) -> str:
    return loosely(heading.replace("\ufeff", ""))


class FoundHeader(NamedTuple):
    reading: TableReading
    line: int
    headings: list[str]
    layout: Sequence[str]  # the required columns that it was recognised by


class Table:
    """Rows by lower-case column name. Faults gather in `faults`, so that one reading reports them all.

    The header is the first row that has the `required` columns, or those of one of the `alternatives`.
    """

    def __init__(self, path: Path, required: Sequence[str], *alternatives: Sequence[str]) -> None:
        self.path = path
        self.faults: list[Fault] = []
        self._headers = self._find_headers(FileContent(path, limits.TABLE_BYTES), [required, *alternatives])
        _, self.header_line, self.headings, self.required = self._headers[0]
        self.columns = [column_name(heading) for heading in self.headings]
        self._header = list(self.columns)
        repeated = {name for name, count in Counter(self.columns).items() if name and count > 1}
        for name in repeated:
            self.fault(self.header_line, f"The column {quote(name)} appears more than once.")

    def number_repeated_columns(self) -> None:
        """Call the second `Q1` `Q1 (2)`, for files in which a repeat is no fault. Do so before reading rows."""
        self.faults.clear()
        seen: Counter[str] = Counter()
        for index, name in enumerate(self.columns):
            seen[name] += 1
            if name and seen[name] > 1:
                self.headings[index] += f" ({seen[name]})"
                self.columns[index] = column_name(self.headings[index])

    def fault(self, line: int | None, message: str) -> None:
        self.faults.append(Fault(str(self.path), line or None, message))

    def raise_faults(self) -> None:
        if self.faults:
            raise FaultyFileError(*self.faults)

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        return ((line, self.as_row(cells)) for line, cells in self.cells())

    def as_row(self, cells: list[str]) -> Row:
        row = dict(zip(self.columns, cells, strict=True))
        row.pop("", None)
        return row

    def cells(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's line, with one cell for each of `columns`."""
        width, key, faults = len(self.columns), self.required[0], self.faults
        key_index = self.columns.index(key)
        least_width = 1 + max(map(self.columns.index, self.required))
        unheaded = [index for index, name in enumerate(self.columns) if index and not name]  # the first numbers rows
        try:
            for reading, header_line, *_ in self._headers:
                for line, cells in reading.records():
                    if line <= header_line or not any(cells):
                        continue
                    if faults and len(faults) >= MAX_FAULTS:
                        raise BrokenRowError(line, f"Reading stopped here, after {MAX_FAULTS:,} faults.")
                    if len(cells) != width:
                        if any(cells[width:]) or (reading.separator and len(cells) < least_width):
                            self.fault(line, width_problem(width, cells, reading.separator))
                            continue
                        cells = (cells + [""] * width)[:width]
                    if unheaded:
                        unheaded = self._still_empty(unheaded, line, cells)
                    if not (key in cells[key_index].casefold() and self._is_header(cells)):
                        yield line, cells
        except BrokenRowError as error:
            self.fault(error.line, error.message)

    def _still_empty(self, unheaded: list[int], line: int, cells: list[str]) -> list[int]:
        """Warns of those columns with no heading that hold something here, and gives the others."""
        filled = [str(index + 1) for index in unheaded if cells[index]]
        if filled:
            warn_about_file(
                self.path, line, f"Cells with no heading above them were not read: column {', '.join(filled[:50])}."
            )
        return [index for index in unheaded if not cells[index]]

    def _is_header(self, cells: list[str]) -> bool:
        """Whether this row repeats the header, as in files that were joined end to end."""
        return all(column_name(cell) == name for cell, name in zip(cells, self._header, strict=False))

    def _find_headers(self, content: FileContent, layouts: list[Sequence[str]]) -> list[FoundHeader]:
        """Finds the header. There is more than one only in a workbook whose table goes on over several sheets."""
        found = []
        closest, closest_line, missing = layouts[0], 1, list(layouts[0])
        for reading in readings_of(content):
            for line, cells in first_records(reading):
                if any(cells[limits.COLUMNS :]):
                    raise unreadable(self.path, f"There are more columns than the limit of {limits.COLUMNS:,}.", line)
                names = set(map(column_name, cells))
                fitting = next((layout for layout in layouts if names.issuperset(layout)), None)
                if fitting:
                    while not cells[-1]:
                        cells.pop()
                    found.append(FoundHeader(reading, line, cells, fitting))
                    break
                for layout in layouts:
                    absent = [name for name in layout if name not in names]
                    is_likely = layout is layouts[0] or 2 * len(absent) < len(layout)
                    if is_likely and len(layout) - len(absent) > len(closest) - len(missing):
                        closest, closest_line, missing = layout, line, absent
            if found and not reading.sheet:
                return found
        if not found:
            message = f"The header needs the columns {', '.join(closest)}. Missing: {', '.join(missing)}."
            raise unreadable(self.path, message, closest_line or None)
        require_one_table(content, [header.reading.sheet for header in found])
        if any(header.headings != found[0].headings for header in found):
            raise unreadable(self.path, "The table's parts, on their several sheets, have different headers.")
        return found


def first_records(reading: TableReading) -> list[tuple[int, list[str]]]:
    """The rows among which the header must be."""
    records: list[tuple[int, list[str]]] = []
    with closing(reading.records()) as source:
        try:
            for line, cells in islice(source, ROWS_ABOVE_HEADER):
                if any(cells[limits.COLUMNS :]):  # the table is refused for it, and more such rows would fill memory
                    return [*records, (line, cells)]
                records.append((line, cells[: limits.COLUMNS]))
        except BrokenRowError:  # a wrong separator, or a fault that reading the rows will name
            return records
    return records


def width_problem(width: int, cells: list[str], separator: str) -> str:
    advice = f" Put quotes around text that holds {separator!r}." if separator and len(cells) > width else ""
    return f"The header has {width} cells, and this row has {len(cells)}.{advice}"
