"""What a report's sections are made of. Each block names the template that shows it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import chain, repeat
from typing import ClassVar, Literal

from django.utils.safestring import SafeString, mark_safe

from analysis.report.page.charts import Chart
from analysis.report.page.colours import Series
from analysis.report.page.numbers import Style, written, written_interval
from analysis.stats import Estimate

NOTE_MARKS = "abcde"


@dataclass(frozen=True)
class Paragraph:
    template: ClassVar[str] = "report/paragraph.html"

    text: str
    lead: str = ""  # its first words, in bold
    kind: Literal["", "hint", "note", "finding", "caution"] = ""


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""  # in small print
    classes: str = "number"
    note: str = ""  # goes below the table


def figure_cell(estimate: Estimate | None, style: Style, classes: str = "") -> Cell:
    """`estimate` is None where the figure does not apply."""
    if estimate is None:
        return Cell()
    if estimate.value is None:
        return Cell("undefined", classes="number hint", note=estimate.note)
    return Cell(written(estimate.value, style), written_interval(estimate, style), f"number {classes}", estimate.note)


def words_cell(text: str) -> Cell:
    return Cell(text, classes="words")


@dataclass(frozen=True)
class Row:
    heading: str
    cells: Sequence[Cell] = ()  # with none, the row heads those below it
    series: Series | None = None


def cell_html(cell: Cell, mark: str, is_ranged: bool) -> str:
    """Where others in its column have small print, a cell keeps room for it, so that the figures line up."""
    sup = f"<sup>{mark}</sup>" if mark else ""
    detail = f" <small>{escape(cell.detail)}</small>" if cell.detail or is_ranged else ""
    return f'<td class="{escape(cell.classes.strip())}">{escape(cell.text)}{sup}{detail}</td>'


@dataclass(frozen=True)
class Table:
    template: ClassVar[str] = "report/table.html"

    title: str
    columns: Sequence[str]  # the first is over the rows' headings
    rows: Sequence[Row]
    hint: str = ""
    # A folded table opens on a click, and prints. An appendix prints only if it has been opened.
    display: Literal["open", "folded", "appendix"] = "open"

    @property
    def headings(self) -> list[Cell]:
        kinds = ["words", *map(kind_of, zip(*(row.cells for row in self.rows if row.cells), strict=False))]
        return [Cell(column, classes=kind) for column, kind in zip(self.columns, kinds, strict=False)]

    @cached_property
    def marks(self) -> dict[str, str]:
        """By note. Those beyond the letters share a star."""
        notes = dict.fromkeys(cell.note for row in self.rows for cell in row.cells if cell.note)
        return dict(zip(notes, chain(NOTE_MARKS, repeat("*")), strict=False))

    @property
    def notes(self) -> dict[str, str]:
        """By mark."""
        return {mark: "See the note in results.csv." if mark == "*" else note for note, mark in self.marks.items()}

    @property
    def rows_html(self) -> Iterator[tuple[Row, SafeString]]:
        """A report has ten thousand cells, which take a template over a second."""
        ranged = {index for index, heading in enumerate(self.headings[1:]) if "ranged" in heading.classes}
        for row in self.rows:
            cells = (cell_html(cell, self.marks.get(cell.note, ""), n in ranged) for n, cell in enumerate(row.cells))
            yield row, mark_safe("".join(cells))


def kind_of(column: Sequence[Cell]) -> str:
    if column[0].classes == "words":
        return "words"
    return "number ranged" if any(cell.detail for cell in column) else "number"


@dataclass(frozen=True)
class Terms:
    template: ClassVar[str] = "report/terms.html"

    meanings: Sequence[tuple[str, str]]
    title: str = ""


@dataclass(frozen=True)
class Quotation:
    template: ClassVar[str] = "report/quotation.html"

    text: str
    about: str
    answers: Sequence[tuple[Series, str]]


Block = Paragraph | Table | Terms | Quotation | Chart


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str  # empty for the opening
    blocks: Sequence[Block]
    short_title: str = ""  # in the list of contents
