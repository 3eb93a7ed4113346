"""What a report's sections are made of. Each block names the template that shows it."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, repeat
from typing import ClassVar, Literal

from django.utils.safestring import SafeString, mark_safe

from analysis.report.page.charts import Chart
from analysis.report.page.colours import Series
from analysis.report.page.numbers import Style, written, written_interval
from analysis.stats import Estimate

escape = lru_cache(maxsize=4_096)(html.escape)  # the cells’ classes and figures repeat
NOTE_MARKS = "abcde"
UNDEFINED = "undefined"
# A folded table opens on a click, and so does an appendix, which is a long one that prints in smaller type.
Display = Literal["open", "folded", "appendix"]


@dataclass(frozen=True)
class Paragraph:
    template: ClassVar[str] = "report/paragraph.html"

    text: str
    lead: str = ""  # its first words, in bold
    kind: Literal["", "hint", "note", "finding", "caution"] = ""
    metrics: Sequence[str] = ()  # those that it cites, for the page to explain


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""  # in small print
    classes: str = "number"
    note: str = ""  # goes below the table
    metric: str = ""  # as in results.csv, by which the page explains it


def figure_cell(estimate: Estimate | None, style: Style, classes: str = "", *, metric: str = "") -> Cell:
    """A cell with a figure and its interval. `estimate` is None where the figure does not apply."""
    if estimate is None:
        return Cell()
    if estimate.value is None:
        return Cell(UNDEFINED, classes="number hint", note=estimate.note, metric=metric)
    value, interval = written(estimate.value, style), written_interval(estimate, style)
    return Cell(value, interval, f"number {classes}", estimate.note, metric)


def words_cell(text: str) -> Cell:
    return Cell(text, classes="words")


@dataclass(frozen=True)
class TableRow:
    heading: str
    cells: Sequence[Cell] = ()  # with none, the row heads those below it
    series: Series | None = None


def cell_html(cell: Cell, mark: str, is_ranged: bool) -> str:
    """A cell as HTML. Where others in its column have small print it keeps room for some, so that figures line up."""
    sup = f"<sup>{mark}</sup>" if mark else ""
    detail = f" <small>{escape(cell.detail)}</small>" if cell.detail or is_ranged else ""
    return f'<td class="{escape(cell.classes.strip())}">{escape(cell.text)}{sup}{detail}</td>'


@dataclass(frozen=True)
class ReportTable:
    template: ClassVar[str] = "report/table.html"

    title: str
    columns: Sequence[str]  # the first is over the rows' headings
    rows: Sequence[TableRow]
    hint: str = ""
    display: Display = "open"

    @cached_property
    def headings(self) -> list[Cell]:
        """The columns' headings, each aligned as its cells are."""
        body = [row.cells for row in self.rows if row.cells]
        cells_by_column = zip(*body, strict=False)
        classes = ["words", *map(column_classes, cells_by_column)]
        return [Cell(column, classes=own) for column, own in zip(self.columns, classes, strict=False)]

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(cell.metric for row in self.rows for cell in row.cells if cell.metric))

    @cached_property
    def marks(self) -> dict[str, str]:
        """The footnote mark of each note. Those beyond the letters share a star."""
        cells = chain.from_iterable(row.cells for row in self.rows)
        notes = dict.fromkeys(cell.note for cell in cells if cell.note)
        return dict(zip(notes, chain(NOTE_MARKS, repeat("*")), strict=False))

    @property
    def notes(self) -> dict[str, str]:
        """The footnotes, by mark."""
        return {mark: "See the note in results.csv." if mark == "*" else note for note, mark in self.marks.items()}

    @property
    def rows_html(self) -> Iterator[tuple[TableRow, SafeString]]:
        """Each row with its cells as HTML. A report has ten thousand cells, which take a template over a second."""
        ranged = {index for index, heading in enumerate(self.headings[1:]) if "ranged" in heading.classes}
        for row in self.rows:
            cells = (cell_html(cell, self.marks.get(cell.note, ""), n in ranged) for n, cell in enumerate(row.cells))
            yield row, mark_safe("".join(cells))


def column_classes(column: Sequence[Cell]) -> str:
    if column[0].classes == "words":
        return "words"
    return "number ranged" if any(cell.detail for cell in column) else "number"


@dataclass(frozen=True)
class Glossary:
    template: ClassVar[str] = "report/terms.html"
    metrics: ClassVar[Sequence[str]] = ()

    meanings: Sequence[tuple[str, str]]
    title: str = ""


@dataclass(frozen=True)
class Quotation:
    template: ClassVar[str] = "report/quotation.html"

    text: str
    about: str
    answers: Sequence[tuple[Series, str]]
    metrics: Sequence[str] = ()
    html: SafeString | None = None  # shown in place of the text


Block = Paragraph | ReportTable | Glossary | Quotation | Chart


@dataclass(frozen=True)
class ReportSection:
    anchor: str
    title: str  # empty for the opening
    blocks: Sequence[Block]
    short_title: str = ""  # in the list of contents
    chapter: str = ""  # the title of the chapter that holds it
    is_folded: bool = False  # shows only its title and `gist` until it is opened, and prints whole
    gist: str = ""  # one plain sentence: what it found, or else what it shows
