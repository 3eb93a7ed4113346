"""Decides whether the quotation marks in a delimited file enclose its cells, or are part of their text.

Spreadsheets and pandas enclose a cell in them. A tab-separated file that was typed, or written by most other
programs, holds them as text.
"""

import csv
import re
from typing import Literal

from annotation.files.file_warnings import warn_about_file
from annotation.files.text import FileContent

AS_TEXT: Literal[3] = csv.QUOTE_NONE
ENCLOSING: Literal[0] = csv.QUOTE_MINIMAL

SWALLOWED = (
    "A quotation mark opens a cell here and closes on a later line, so lines that look like rows were read as part "
    'of that cell. If they are rows, put quotes around this cell and double the mark inside it: """Like this".'
)
KEPT = (
    "A quotation mark opens here and closes on a later line. Each line was read as a row, with its marks as text. "
    "If the lines are one cell, save the file as CSV or XLSX."
)
DROPPED = (
    "The quotation marks around a cell here were read as enclosing it, and are not part of its text. "
    "To keep them, save the file as CSV or XLSX."
)
NEEDLESSLY_QUOTED = re.compile(r'(?:^|\t)"[^",\t]+"(?:\t|$)')


def quoting_of(content: FileContent, separator: str) -> Literal[0, 3]:
    if separator != "\t" or not has_quoted_cells_in_whole_rows(content):
        return ENCLOSING
    with content.text() as text:
        reader = csv.reader(text, delimiter="\t", skipinitialspace=True, strict=True)
        line = 1
        try:
            for _ in reader:
                if reader.line_num > line:
                    warn_about_file(content.path, line, KEPT)
                    return AS_TEXT
                line += 1
        except csv.Error:  # such as "Move over," Kim says
            return AS_TEXT
    warn_of_dropped_marks(content)
    return ENCLOSING


def has_quoted_cells_in_whole_rows(content: FileContent) -> bool:
    """Whether both readings are possible: a cell starts with a mark, and no line is the rest of a broken cell."""
    has_quoted_cell, tabs = False, 0
    with content.text() as lines:
        for line in lines:
            if not line.strip():
                continue
            if not tabs and line.startswith('"') and "\t" in line:  # whatever quotes its header quotes its cells
                return False
            tabs = tabs or line.count("\t")
            if line.count("\t") != tabs and line.count('"') % 2:
                return False
            has_quoted_cell = has_quoted_cell or line.startswith('"') or '\t"' in line
    return has_quoted_cell and tabs > 0


def warn_of_dropped_marks(content: FileContent) -> None:
    """Warns of quotes around a plain cell. No program needs them there, so its author may have meant them."""
    with content.text() as lines:
        for number, line in enumerate(lines, start=1):
            if NEEDLESSLY_QUOTED.search(line.rstrip("\r\n")):
                warn_about_file(content.path, number, DROPPED)
                return


def warn_of_swallowed_rows(content: FileContent, line: int, cells: list[str], separator: str) -> None:
    """Warns if a cell holds lines that look like rows, which two stray quotation marks would bring about."""
    for position, cell in enumerate(cells):
        later_lines = [text for text in cell.splitlines()[1:] if text.strip()]
        if not later_lines:
            continue
        *middle, last = later_lines
        has_row_widths = all(text.count(separator) >= len(cells) - 1 for text in middle)
        starts_with_ids = all(starts_with_id(text, separator) for text in later_lines)
        if has_row_widths and starts_with_ids and last.count(separator) >= position:
            warn_about_file(content.path, line, SWALLOWED)


def starts_with_id(line: str, separator: str) -> bool:
    """Whether the line starts as a row does, and as a sentence with a comma in it does not."""
    first, found, rest = line.partition(separator)
    return bool(first and found) and " " not in first and not rest.startswith(" ")
