"""How varied the strengths of picks are."""

from analysis.analyses.strengths import rated_families
from analysis.report.context import ReportContext, at
from analysis.report.page.blocks import Block, Cell, Paragraph, Row, Section, Table
from analysis.report.page.numbers import written_p
from analysis.report.titles import caption, family_title, turn_title
from analysis.results.table import Address


def strengths(context: ReportContext) -> Section | None:
    blocks: list[Block] = []
    for family, turns in rated_families(context.dataset).items():
        plans = [
            (
                turn_title(turn),
                [(caption(v.pick), at("strength_entropy_bits", v.key)) for v in turn.variables if v.pick],
            )
            for turn in turns
        ]
        keys, title = {variable.key for turn in turns for variable in turn.variables}, family_title(turns[0])
        if chart := context.chart(f"{title}: entropy of strengths, in bits", plans, keys, style="decimal"):
            blocks += [entropy_table(context, family, title), *chart]
    how = (
        "Entropy counts strengths, among the ratings that picked an option, on the items that people rated. It is 0 "
        "when a source always gives one strength. It pools the items, and runs low where picks are few."
    )
    return (
        Section("strengths", "How varied the strengths are", [Paragraph(how), *blocks], "Strengths") if blocks else None
    )


def entropy_table(context: ReportContext, family: str, title: str) -> Table:
    rows = []
    for source in (context.people, *context.others):
        mean, gap, test = (
            Address(m, family, "", source)
            for m in ("mean_strength_entropy_bits", "entropy_absolute_gap", "entropy_wilcoxon")
        )
        cells = [context.cell(mean, "decimal"), context.cell(gap, "decimal"), context.cell(test, "count")]
        cells.append(Cell(written_p(context.corrected[test].p) if test in context.corrected else ""))
        cells.append(Cell(f"{context.results.get(test, context.results[mean]).n:,}"))
        rows += [Row(context.name(source), cells, context.series[source])] if context.results[mean].n else []
    hint = "A cell is one row of one panel below. p has the Benjamini–Hochberg correction over the sources."
    return Table(
        f"{title}: is people’s entropy higher?",
        ["Source", "Mean entropy", "Mean absolute gap", "Wilcoxon’s W", "p", "Cells"],
        rows,
        hint,
    )
