"""The answers that are numbers: their means and spread, and a histogram of each."""

from analysis.analyses.kinds.numbers import LONG_TAIL, Histogram, number_variables
from analysis.data.variable_kinds import is_a_number
from analysis.report.context import ReportContext
from analysis.report.gap_tables import gap_table
from analysis.report.page.blocks import Block, Paragraph, ReportSection, ReportTable, TableRow
from analysis.report.page.charts import Panel
from analysis.report.page.numbers import Style, listed
from analysis.report.sections.kinds.display_logic import whom_it_rests_on
from analysis.report.sections.kinds.histogram import histogram_chart
from analysis.report.source_charts import MOST_PANELS, series_with_counts, unequal_items_hint
from analysis.report.titles import full_title, variable_titles
from analysis.results.table import Address
from annotation.questions.variables import NumberVariable

MOST_HISTOGRAMS = 6
MOST_OPEN_ROWS = 12
BY_SOURCE: dict[str, tuple[str, Style]] = {
    "mean": ("Mean", "decimal"),
    "sd": ("SD", "decimal"),
    "item_sd": ("SD within an item", "decimal"),
    "ordered_distance": ("Ordered distance", "fine"),
    "rank_correlation": ("Rank correlation", "decimal"),
}


def numbers_section(context: ReportContext) -> ReportSection | None:
    dataset = context.dataset
    variables = [one for one in number_variables(dataset) if answering(context, one.key)]
    if not variables:
        return None
    titles = variable_titles(dataset.number_questions)
    blocks = whom_it_rests_on(context, dataset.number_questions)
    blocks += [histograms(context, titles[one.key], one) for one in variables[:MOST_HISTOGRAMS]]
    if len(variables) > MOST_HISTOGRAMS:
        blocks.append(Paragraph(f"These are the first {MOST_HISTOGRAMS}. All are in results.csv.", kind="hint"))
    blocks += unequal_items_hint(context, titles)
    if dataset.compared:
        means = [(full_title(mean.question), mean) for mean in context.quantities.means if is_a_number(mean.question)]
        blocks.append(gap_table(context, "Means, and each source’s gap", {"": means}))
    blocks.append(spread_table(context, {one.key: titles[one.key] for one in variables}))
    gist = "The mean of each number, how widely the answers spread, and their histograms."
    return ReportSection("numbers", "Answers that are numbers", blocks, "Numbers", gist=gist)


def answering(context: ReportContext, key: str) -> list[str]:
    return [source.name for source in context.dataset.sources if source.has_answered(key)]


def histograms(context: ReportContext, title: str, variable: NumberVariable) -> Block:
    histogram, key = Histogram.of(context.dataset, variable), variable.key
    sources = answering(context, key)
    more = f" (the first {MOST_PANELS} of {len(sources)} sources)" if len(sources) > MOST_PANELS else ""
    panels, series = [], []
    for source in sources[:MOST_PANELS]:
        shares = [context.results[Address("bin_share", key, label, source)] for label in histogram.labels]
        panels.append(Panel(context.name(source), histogram.labels, [shares]))
        series.append(series_with_counts(context, source, [key]))
    heading = f"{title}: how the answers are spread{more}"
    return histogram_chart(heading, panels, histogram.starts, series, simulated=context.is_simulation)


def spread_table(context: ReportContext, titles: dict[str, str]) -> ReportTable:
    rows = []
    for key, title in titles.items():
        rows.append(TableRow(title))
        for source in answering(context, key):
            cells = [context.cell(Address(metric, key, "", source), style) for metric, (_, style) in BY_SOURCE.items()]
            rows.append(TableRow(context.name(source), cells, context.series[source]))
    columns = ["Source", *(heading for heading, _ in BY_SOURCE.values())]
    is_short = len(rows) <= MOST_OPEN_ROWS
    hint = describe_long_tails(context, titles)
    return ReportTable(
        "Each source’s mean and spread", columns, rows, hint=hint, display="open" if is_short else "folded"
    )


def describe_long_tails(context: ReportContext, titles: dict[str, str]) -> str:
    def has_one(key: str) -> bool:
        return any(LONG_TAIL in context.results[Address("sd", key, "", one)].note for one in answering(context, key))

    names = [f"“{title}”" for key, title in titles.items() if has_one(key)]
    return f"A few extreme answers to {listed(names)} make the intervals of the SDs too narrow." if names else ""
