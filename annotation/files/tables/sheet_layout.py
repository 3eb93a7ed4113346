"""Finds a sheet's merged cells and hidden rows, which openpyxl leaves out when it streams a workbook."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from xml.parsers import expat


@dataclass
class MergedCell:
    columns: range  # from 0
    last_line: int
    text: str = ""


class SheetLayout:
    def __init__(self, sheet: Any) -> None:
        self.hidden_rows: set[int] = set()
        self._merges_from_line: defaultdict[int, list[MergedCell]] = defaultdict(list)
        self._open_merges: list[MergedCell] = []
        self._columns_in_use: set[int] = set()
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._read_element
        with sheet._get_source() as xml:
            parser.ParseFile(xml)

    def _read_element(self, element: str, attributes: dict[str, str]) -> None:
        if element.endswith("mergeCell"):
            from openpyxl.worksheet.cell_range import CellRange

            cells = CellRange(attributes["ref"])
            columns = range(cells.min_col - 1, cells.max_col)
            self._merges_from_line[cells.min_row].append(MergedCell(columns, cells.max_row))
        elif "hidden" in attributes and element.endswith("row") and attributes["hidden"] in ("1", "true"):
            self.hidden_rows.add(int(attributes.get("r", 0)))

    def with_merged_cells(self, line: int, texts: list[str]) -> list[str]:
        """Gives a merged cell's text, which is stored once, to each place that it spans. Call it row by row."""
        if not self._merges_from_line:
            return texts
        for merge in self._merges_from_line.get(line, ()):
            merge.text = texts[merge.columns.start] if merge.columns.start < len(texts) else ""
            self._open_merges.append(merge)
        self._open_merges = [merge for merge in self._open_merges if merge.last_line >= line and merge.text]
        filled = [column for column, text in enumerate(texts) if text]
        if not filled:  # a row that only adds height to the cells above
            return texts
        self._columns_in_use.update(filled)
        shown = dict(enumerate(texts))
        for merge in self._open_merges:
            if filled == [merge.columns.start]:  # a heading across the table is not a value of every column
                continue
            spanned = self._columns_in_use.intersection(merge.columns)  # a column with nothing in it only adds width
            shown.update(dict.fromkeys(spanned, merge.text))
        return [shown.get(column, "") for column in range(max(shown) + 1)]
