"""Keeps a reader from taking figures on different items for a ranking, in whichever section they start."""

from dataclasses import replace

import numpy as np

from analysis.report.context import ReportContext
from analysis.report.page.blocks import Block, Paragraph, Row, Section, Table, figure_cell
from analysis.report.page.numbers import Style
from analysis.stats import MIN_SCENARIOS
from annotation.errors import counted

MOST_NAMED = 3
ON_COMMON_GROUND: dict[str, tuple[str, Style]] = {
    "mean_distance": ("Distance", "fine"),
    "mean_spread_gap": ("Spread gap", "fine"),
    "mean_agreement": ("Agreement", "percent"),
}


def with_caution(context: ReportContext, section: Section | None) -> Section | None:
    """For a section that shows several sources. One with too few scenarios for intervals says so on each figure."""
    caveats = context.caveats.by_source
    serious = [name for name in context.others if caveats[name].is_serious]
    scenarios_among = context.dataset.scenarios_among
    short = [n for n in serious if scenarios_among(np.flatnonzero(caveats[n].coverage.answered)) >= MIN_SCENARIOS]
    if not (section and short):
        return section
    if len(short) > MOST_NAMED:
        who = f"{len(short)} sources have answers missing, as the opening says."
    else:
        who = " ".join(f"{context.name(name)} {caveats[name].shortfall}." for name in short)
    caution = Paragraph(f"{who} The figures here are of the answers that were given.", kind="caution")
    return replace(section, blocks=[caution, *section.blocks])


def common_table(context: ReportContext) -> list[Block]:
    if not (common := context.qualified.common):
        return []
    metrics = [
        metric
        for metric in ON_COMMON_GROUND
        if any(common.figure(metric, name).value is not None for name in common.models)
    ]
    warning = "The models answered different items or questions, so their own figures do not rank them."
    if not metrics:
        return [Paragraph(f"{warning} They have too little in common for figures that would.", kind="caution")]
    rows = []
    for name in common.models:
        cells = [figure_cell(common.figure(metric, name), ON_COMMON_GROUND[metric][1]) for metric in metrics]
        misses = " (with replies missing)" if context.findings.coverage[name].misses_many_replies else ""
        rows.append(Row(context.name(name) + misses, cells, context.series[name]))
    ground = f"the {counted(common.item_count, 'item')} and {counted(common.variable_count, 'variable')}"
    hint = f"{warning} These are on {ground} that each of the models below answered."
    return [
        Table("The models on what they all answered", ["Model", *(ON_COMMON_GROUND[m][0] for m in metrics)], rows, hint)
    ]
