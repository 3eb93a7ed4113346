"""The one reader of tables, for items and ratings alike."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from annotation import limits
from annotation.errors import Fault, FaultyFileError, quote
from annotation.files.text import open_text, unreadable
from annotation.instrument import loosely

SEPARATORS = ",;\t|"
ROWS_ABOVE_HEADER = 20
MISSING_MARKS = ("NA", "N/A", "#N/A", "NaN")  # as R, spreadsheets and pandas write a blank

csv.field_size_limit(limits.TABLE_BYTES)  # a long cell meets our own limits, which name themselves


class Table:
    """Rows by lower-case column name. Faults gather in `faults`, so that one reading reports them all."""

    def __init__(self, path: Path, required: Sequence[str]) -> None:
        self.path = path
        self.faults: list[Fault] = []
        self._text = open_text(path, limits.TABLE_BYTES)
        self._separator, self.header_line, self.columns = self._find_header(required)
        self._least_width = 1 + max(map(self.columns.index, required))
        for name in {name for name in self.columns if name and self.columns.count(name) > 1}:
            self.fault(self.header_line, f"The column {quote(name)} appears more than once.")

    def fault(self, line: int | None, message: str) -> None:
        self.faults.append(Fault(str(self.path), line, message))

    def raise_faults(self) -> None:
        if self.faults:
            raise FaultyFileError(*self.faults)

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        width = len(self.columns)
        try:
            for line, cells in self._records(self._separator):
                if line <= self.header_line or not any(cells) or self._is_header(cells):
                    continue
                if any(cells[width:]) or len(cells) < self._least_width:
                    advice = f" Put quotes around text that holds {self._separator!r}." if len(cells) > width else ""
                    self.fault(line, f"The header has {width} cells, and this row has {len(cells)}.{advice}")
                    continue
                cells += [""] * (width - len(cells))
                yield line, {name: cell for name, cell in zip(self.columns, cells, strict=False) if name}
        except csv.Error as error:
            self.fault(self._next_line, f"A quote in this row is not closed, or text follows it ({error}).")

    def _is_header(self, cells: list[str]) -> bool:
        """Files that were joined end to end repeat their header."""
        return all(loosely(cell.lstrip("\ufeff")) == name for cell, name in zip(cells, self.columns, strict=False))

    def _records(self, separator: str) -> Iterator[tuple[int, list[str]]]:
        """Each record with the line on which it starts."""
        self._text.seek(0)
        reader = csv.reader(self._text, delimiter=separator, skipinitialspace=True, strict=True)
        self._next_line = 1
        for cells in reader:
            yield self._next_line, [cell.replace("\r\n", "\n").strip() for cell in cells]
            self._next_line = reader.line_num + 1

    def _find_header(self, required: Sequence[str]) -> tuple[str, int, list[str]]:
        missing, closest_line = list(required), 1
        for separator in SEPARATORS:
            with suppress(csv.Error):
                for line, cells in islice(self._records(separator), ROWS_ABOVE_HEADER):
                    names = [loosely(cell) for cell in cells]
                    absent = [name for name in required if name not in names]
                    if not absent:
                        while not names[-1]:
                            names.pop()
                        return separator, line, names
                    if len(absent) < len(missing):
                        missing, closest_line = absent, line
        message = f"The header needs the columns {', '.join(required)}. Missing: {', '.join(missing)}."
        raise unreadable(self.path, message, closest_line)
