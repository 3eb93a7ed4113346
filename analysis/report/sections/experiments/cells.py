"""Every source's mean in each combination of an experiment's levels."""

from dataclasses import replace

from django.utils.text import capfirst

from analysis.data.quantities import Quantity
from analysis.experiments.effects import CELL_MEAN, address_of
from analysis.report.context import ReportContext, group_by
from analysis.report.gap_tables import level_style
from analysis.report.page.blocks import Block, ReportSection, ReportTable, TableRow
from analysis.report.page.charts import Panel, interval_chart
from analysis.report.page.numbers import listed
from analysis.report.sections.experiments.effects import leading_outcomes
from analysis.report.sentences.effects import effects_by_interest, outcome_label, spoken
from analysis.results.table import Address


def cells_section(context: ReportContext) -> ReportSection | None:
    findings = context.findings.effects
    if not (findings and context.findings.leads_with_effects and findings.factors.cell_terms):
        return None
    factors = findings.factors
    groups = [factors.group(term) for term in factors.cell_terms]
    labels = [
        capfirst(", ".join(spoken(factors.levels[factor][level]) for factor, level in term))
        for term in factors.cell_terms
    ]
    outcomes = leading_outcomes(findings, effects_by_interest(context, findings))

    def addresses(quantity: Quantity, source: str) -> list[Address]:
        return [address_of(CELL_MEAN, quantity, source, group) for group in groups]

    blocks: list[Block] = []
    series = [context.series[source] for source in context.sources]
    by = listed([spoken(name) for name in factors.names])
    for alike in group_by(outcomes, lambda quantity: f"{level_style(quantity)} {quantity.bounds}").values():
        panels = []
        for quantity in alike:
            estimates = [list(map(context.results.get, addresses(quantity, source))) for source in context.sources]
            panels.append(Panel(capfirst(outcome_label(quantity)), labels, estimates))
        style = level_style(alike[0])
        title = f"{'Shares' if style == 'percent' else 'Means'} by {by}"
        chart = interval_chart(
            title, panels, series, style=style, simulated=context.is_simulation, span=alike[0].bounds
        )
        blocks.append(replace(chart, metrics=[CELL_MEAN]))

    rows = []
    for quantity in outcomes:
        rows.append(TableRow(quantity.title))
        by_cell = zip(*(addresses(quantity, source) for source in context.sources), strict=True)
        for label, own in zip(labels, by_cell, strict=True):
            rows.append(TableRow(label, [context.cell(address, level_style(quantity)) for address in own]))
    columns = [capfirst(by), *map(context.name, context.sources)]
    blocks.append(ReportTable("The cells in figures", columns, rows, display="folded"))
    gist = f"Everyone’s average answer in each of the {len(groups)} combinations of levels."
    return ReportSection("cells", "The answers in each cell", blocks, "Cells", gist=gist)
