"""How varied the strengths of picks are."""

from analysis.analyses.strengths import rated_families
from analysis.report.context import ReportContext
from analysis.report.page.blocks import (
    Block,
    Cell,
    Paragraph,
    ReportSection,
    ReportTable,
    TableRow,
)
from analysis.report.page.numbers import written_p
from analysis.report.source_charts import pick_plan, source_chart
from analysis.report.titles import family_title
from analysis.results.table import Address


def strengths_section(context: ReportContext) -> ReportSection | None:
    blocks: list[Block] = []
    for family, turns in rated_families(context.dataset).items():
        plans = [pick_plan(turn, "strength_entropy_bits") for turn in turns]
        keys = {variable.key for turn in turns for variable in turn.variables}
        title = family_title(turns[0])
        chart = source_chart(context, f"{title}: entropy of strengths, in bits", plans, keys, style="decimal")
        if chart:
            blocks += [entropy_table(context, family, title), *chart]
    if not blocks:
        return None
    introduction = (
        "Entropy counts strengths, among the ratings that picked an option, on the items that people rated. It "
        "pools the items, and runs low where picks are few."
    )
    return ReportSection("strengths", "How varied the strengths are", [Paragraph(introduction), *blocks], "Strengths")


def entropy_table(context: ReportContext, family: str, title: str) -> ReportTable:
    rows = []
    for source in context.sources:
        mean = Address("mean_strength_entropy_bits", family, "", source)
        gap = Address("entropy_absolute_gap", family, "", source)
        test = Address("entropy_wilcoxon", family, "", source)
        if not context.results[mean].n:
            continue
        p = written_p(context.corrected[test].p) if test in context.corrected else ""
        cell_count = context.results.get(test, context.results[mean]).n
        cells = [
            context.cell(mean, "decimal"),
            context.cell(gap, "decimal"),
            context.cell(test, "count"),
            Cell(p),
            Cell(f"{cell_count:,}"),
        ]
        rows.append(TableRow(context.name(source), cells, context.series[source]))
    columns = ["Source", "Mean entropy", "Mean absolute gap", "Wilcoxon’s W", "p", "Cells"]
    hint = "A cell is one row of one panel below. p has the Benjamini–Hochberg correction over the sources."
    return ReportTable(f"{title}: is people’s entropy higher?", columns, rows, hint)
