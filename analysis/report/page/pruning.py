"""Takes out of a section what has nothing to say: rows, columns and tables whose figures are all undefined."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

from analysis.report.page.blocks import UNDEFINED, Cell, Glossary, Paragraph, ReportSection, ReportTable, TableRow

BLANKS = {"", "–", UNDEFINED}
LEFT_OUT = "Figures that are undefined throughout are left out, and results.csv says why."


def pruned_section(section: ReportSection) -> ReportSection | None:
    """None if it had tables, and only the words about them are left."""
    pruned = [pruned_table(block) if isinstance(block, ReportTable) else block for block in section.blocks]
    blocks = [block for block in pruned if block]
    has_only_words = all(isinstance(block, Paragraph | Glossary) for block in blocks)
    if len(blocks) < len(pruned) and has_only_words:
        return None
    return replace(section, blocks=blocks)


def pruned_table(table: ReportTable) -> ReportTable | None:
    body = [row.cells for row in table.rows if row.cells]
    is_kept = [not is_blank(column) for column in zip(*body, strict=False)]
    if not any(is_kept):
        return None
    if all(is_kept) and not any(map(is_blank, body)):
        return table
    rows = [row for row in table.rows if not (row.cells and is_blank(row.cells))]
    rows = [replace(row, cells=tuple(compress(row.cells, is_kept))) for row in without_bare_headings(rows)]
    loses_undefined = count_undefined(rows) < count_undefined(table.rows)
    hint = f"{table.hint} {LEFT_OUT}".strip() if loses_undefined else table.hint
    return replace(table, columns=list(compress(table.columns, [True, *is_kept])), rows=rows, hint=hint)


def is_blank(cells: Iterable[Cell]) -> bool:
    return all(cell.text in BLANKS for cell in cells)


def count_undefined(rows: Iterable[TableRow]) -> int:
    return sum(cell.text == UNDEFINED for row in rows for cell in row.cells)


def without_bare_headings(rows: Sequence[TableRow]) -> list[TableRow]:
    """The rows, but for the headings that have none left below them."""
    following = [*rows[1:], TableRow("")]
    return [row for row, below in zip(rows, following, strict=True) if row.cells or below.cells]
