"""A paper's figures beside the study's own."""

from analysis.analyses.published import PublishedRow
from analysis.report.context import ReportContext
from analysis.report.page.blocks import Block, Cell, Paragraph, Row, Section, Table, figure_cell
from analysis.report.page.numbers import Style, written
from analysis.report.titles import title_of, turn_title
from annotation.errors import counted


def published(context: ReportContext) -> Section | None:
    if not (publication := context.publication):
        return None
    turns = {v.key: turn_title(q) for q in context.dataset.instrument.questions for v in q.variables}
    turns |= {measure.variable.key: turn_title(measure.question) for measure in context.dataset.measures}
    blocks: list[Block] = [Paragraph(f"The published figures are from {publication.citation} {publication.basis}")]
    if context.is_simulation:
        blocks.append(Paragraph("This study is a simulation, so any likeness to them was put there.", kind="note"))
    for table in publication.tables:
        rows = [
            Row(
                title_of(row.label, turns.get(key, "")),
                [Cell(as_published(row, value) + ("†" if row.is_second_hand else "")), own_cell(context, row, key)],
            )
            for row in table.rows
            for key, value in row.values.items()
        ]
        hint = (
            "† From public articles on the paper, and not from its tables."
            if any(row.is_second_hand for row in table.rows)
            else ""
        )
        blocks.append(
            Table(
                table.title,
                ["Figure", "Published", "This study"],
                rows,
                hint,
                "appendix" if table.is_folded else "open",
            )
        )
    return Section("published", "Beside the published figures", blocks, "Published")


def as_published(row: PublishedRow, value: float) -> str:
    """With the digits that were published, and no more."""
    return f"{round(value * 100, 6):g}%" if row.is_percent else f"{value:.3f}".removesuffix("0")


def own_cell(context: ReportContext, row: PublishedRow, key: str) -> Cell:
    style: Style = "percent" if row.is_percent else "decimal"
    if row.of == "people":
        return context.cell(row.own_address(key, context.people), style)
    estimates = [context.results[row.own_address(key, model.name)] for model in context.dataset.models]
    values = [estimate.value for estimate in estimates if estimate.value is not None]
    if len(values) < 2:
        return figure_cell(next((estimate for estimate in estimates if estimate.value is not None), None), style)
    return Cell(f"{written(min(values), style)} to {written(max(values), style)}", counted(len(values), "model"))
