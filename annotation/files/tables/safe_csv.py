"""Writes CSV in which text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path

from annotation.files.atomic_writes import replacing

CellValue = str | int | float | None
Rows = Iterable[Sequence[CellValue]]

# Leading apostrophes count too, so that `unguard` can always undo `guard`.
FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*(?:[=@＝＠＋－]|[+-](?!\d+(?:\.\d+)?\Z)))")
# Finds each line that may hold such a cell. A bare negative number, of which results have many, is none.
DOUBTFUL_START = re.compile(r""",(?!-\d+(?:\.\d+)?(?:,|\Z))"?['=+\-@＝＠＋－\s]""")


def guard(cell: CellValue) -> CellValue:
    """Puts an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


class Echo:
    """A file for `csv.writer` that hands each line back, and keeps nothing."""

    def write(self, line: str) -> str:
        return line


def csv_lines(rows: Rows) -> Iterator[str]:
    writer = csv.writer(Echo())
    for row in rows:
        line = writer.writerow(row)  # one look at the line is much quicker than one at each cell
        yield writer.writerow(map(guard, row)) if DOUBTFUL_START.search("," + line[:-2]) else line


def marked_simulated(rows: Rows) -> Rows:
    """The same table with a last column that says, on every row, that it comes from a simulation."""
    return with_column(rows, "simulated", repeat("true"))


def with_column(rows: Rows, name: str, cells: Iterable[CellValue]) -> Rows:
    """The same table with a last column. If an items file already has one of that name, the new one gives way."""
    remaining = iter(rows)
    header = next(remaining)
    while name in header:
        name = f"study.{name}"
    yield (*header, name)
    for row, cell in zip(remaining, cells, strict=False):
        yield (*row, cell)


def write_csv(path: Path, rows: Rows) -> None:
    with replacing(path) as file:
        file.writelines(csv_lines(rows))
