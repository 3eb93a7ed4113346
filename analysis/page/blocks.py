"""What a report's sections are made of. Each block names the template that shows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import ClassVar, Literal

from django.utils.safestring import SafeString, mark_safe

from analysis.page.charts import Chart
from analysis.page.colours import Series
from analysis.page.numbers import Style, written, written_interval
from analysis.stats import Estimate

MOST_NOTES = 5


@dataclass(frozen=True)
class Paragraph:
    template: ClassVar[str] = "report/paragraph.html"

    text: str
    lead: str = ""  # its first words, in bold
    kind: Literal["", "hint", "note", "finding"] = ""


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

    @property
    def cells_html(self) -> SafeString:
        """A report has ten thousand cells, which take a template over a second."""
        return mark_safe("".join(map(cell_html, self.cells)))


def cell_html(cell: Cell) -> str:
    detail = f" <small>{escape(cell.detail)}</small>" if cell.detail else ""
    return f'<td class="{escape(cell.classes.strip())}">{escape(cell.text)}{detail}</td>'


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
        cells = next((row.cells for row in self.rows if row.cells), ())
        kinds = ["words", *("words" if cell.classes == "words" else "number" for cell in cells)]
        return [Cell(column, classes=kind) for column, kind in zip(self.columns, kinds, strict=False)]

    @property
    def notes(self) -> list[str]:
        notes = list(dict.fromkeys(cell.note for row in self.rows for cell in row.cells if cell.note))
        return notes if len(notes) <= MOST_NOTES else [*notes[:MOST_NOTES], "More notes are in results.csv."]


@dataclass(frozen=True)
class Terms:
    template: ClassVar[str] = "report/terms.html"

    meanings: Sequence[tuple[str, str]]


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
