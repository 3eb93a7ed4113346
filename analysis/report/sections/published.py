"""A paper's figures beside the study's own."""

from collections.abc import Mapping

from analysis.analyses.published import PublishedRow, PublishedTable
from analysis.report.context import ReportContext
from analysis.report.page.blocks import (
    Block,
    Cell,
    Display,
    Paragraph,
    ReportSection,
    ReportTable,
    TableRow,
    figure_cell,
)
from analysis.report.page.numbers import Style, written
from analysis.report.titles import title_of, turn_title
from annotation.errors import counted


def published_section(context: ReportContext) -> ReportSection | None:
    publication = context.publication
    if not publication:
        return None
    blocks: list[Block] = [Paragraph(f"The published figures are from {publication.citation} {publication.basis}")]
    if context.is_simulation:
        blocks.append(Paragraph("This study is a simulation, so any likeness to them was put there.", kind="note"))
    turns = turn_titles(context)
    blocks += [comparison_table(context, table, turns) for table in publication.tables]
    return ReportSection("published", "Beside the published figures", blocks, "Published")


def turn_titles(context: ReportContext) -> dict[str, str]:
    """The title of the turn of each variable and measure, by key."""
    titles = {}
    for question in context.dataset.instrument.questions:
        for variable in question.variables:
            titles[variable.key] = turn_title(question)
    for measure in context.dataset.measures:
        titles[measure.variable.key] = turn_title(measure.question)
    return titles


def comparison_table(context: ReportContext, table: PublishedTable, turns: Mapping[str, str]) -> ReportTable:
    rows = []
    for row in table.rows:
        mark = "†" if row.is_second_hand else ""
        for key, value in row.values.items():
            cells = [Cell(as_published(row, value) + mark), own_cell(context, row, key)]
            rows.append(TableRow(title_of(row.label, turns.get(key, "")), cells))
    has_marks = any(row.is_second_hand for row in table.rows)
    hint = "† From public articles on the paper, and not from its tables." if has_marks else ""
    display: Display = "appendix" if table.is_folded else "open"
    return ReportTable(table.title, ["Figure", "Published", "This study"], rows, hint, display)


def as_published(row: PublishedRow, value: float) -> str:
    """A figure with the digits that were published, and no more."""
    return f"{round(value * 100, 6):g}%" if row.is_percent else f"{value:.3f}".removesuffix("0")


def own_cell(context: ReportContext, row: PublishedRow, key: str) -> Cell:
    """This study's figure: people's, or the range over its models."""
    style: Style = "percent" if row.is_percent else "decimal"
    if row.of == "people":
        return context.cell(row.own_address(key, context.people), style)
    estimates = [context.results[row.own_address(key, model.name)] for model in context.dataset.models]
    values = [estimate.value for estimate in estimates if estimate.value is not None]
    metric = row.own_address(key, "").metric
    if len(values) < 2:
        only = next((estimate for estimate in estimates if estimate.value is not None), None)
        return figure_cell(only, style, metric=metric)
    extent = f"{written(min(values), style)} to {written(max(values), style)}"
    return Cell(extent, counted(len(values), "model"), metric=metric)
