"""Keeps a reader from taking figures on different items for a ranking, in whichever section they start."""

from dataclasses import replace

import numpy as np

from analysis.report.context import ReportContext
from analysis.report.page.blocks import Block, Paragraph, ReportSection, ReportTable, TableRow, figure_cell
from analysis.report.page.numbers import Style
from analysis.stats import MIN_SCENARIOS
from annotation.errors import counted

MOST_NAMED = 3
ON_COMMON_GROUND: dict[str, tuple[str, Style]] = {
    "mean_distance": ("Distance", "fine"),
    "mean_ordered_distance": ("Ordered distance", "fine"),
    "mean_spread_gap": ("Spread gap", "fine"),
    "mean_agreement": ("Agreement", "percent"),
}


def with_caution(context: ReportContext, section: ReportSection | None) -> ReportSection | None:
    """Starts a section that shows several sources with a caution, if any of them misses many answers."""
    incomplete = [source for source in context.others if needs_caution(context, source)]
    if not (section and incomplete):
        return section
    if len(incomplete) > MOST_NAMED:
        who = f"{len(incomplete)} sources have answers missing, as the summary says."
    else:
        caveats = context.caveats.by_source
        who = " ".join(f"{context.name(source)} {caveats[source].shortfall}." for source in incomplete)
    caution = Paragraph(f"{who} The figures here are of the answers that were given.", kind="caution")
    return replace(section, blocks=[caution, *section.blocks])


def needs_caution(context: ReportContext, source: str) -> bool:
    caveat = context.caveats.by_source[source]
    if not caveat.is_serious:
        return False
    # One with too few scenarios for intervals says so on each figure.
    return context.dataset.scenarios_among(np.flatnonzero(caveat.coverage.answered)) >= MIN_SCENARIOS


def common_table(context: ReportContext) -> list[Block]:
    """A table of the models on what they all answered, if they answered different things."""
    common = context.qualified.common
    if not common:
        return []
    columns, styles = ["Model"], {}
    for metric, (heading, style) in ON_COMMON_GROUND.items():
        if any(common.figure(metric, model).value is not None for model in common.models):
            columns.append(heading)
            styles[metric] = style
    warning = "The models answered different items or questions, so their own figures do not rank them."
    if not styles:
        return [Paragraph(f"{warning} They have too little in common for figures that would.", kind="caution")]
    rows = []
    for model in common.models:
        cells = [figure_cell(common.figure(metric, model), style, metric=metric) for metric, style in styles.items()]
        remark = " (with replies missing)" if context.findings.coverage[model].misses_many_replies else ""
        rows.append(TableRow(context.name(model) + remark, cells, context.series[model]))
    ground = f"the {counted(common.item_count, 'item')} and {counted(common.variable_count, 'variable')}"
    hint = f"{warning} These are on {ground} that each of the models below answered."
    return [ReportTable("The models on what they all answered", columns, rows, hint)]
