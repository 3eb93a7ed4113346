"""How a summary says and draws a share or a mean."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from analysis.data.quantities import Quantity
from analysis.report.context import ReportContext, group_by, keys_of
from analysis.report.gap_tables import level_style
from analysis.report.page.charts import Chart, Panel
from analysis.report.page.colours import Series
from analysis.report.page.numbers import written
from analysis.report.page.summary_chart import summary_chart
from analysis.report.sections.measures import featured_measures
from analysis.report.source_charts import describe_missing_replies, series_with_counts
from analysis.report.titles import full_title, title_of

ROWS = 4
MOST_SERIES = 9


def level_of(context: ReportContext, quantity: Quantity, source: str) -> float | None:
    return context.results[quantity.address(source)].value


def written_level(quantity: Quantity, level: float) -> str:
    return f"{level:.1f}" if quantity.metric == "mean" else written(level, "percent", is_round=True)


def leading_quantities(context: ReportContext, source: str) -> list[Quantity]:
    """The headline's measures or else a question's answers, commonest first, and then each question's commonest."""

    def commonest_first(quantities: list[Quantity]) -> list[Quantity]:
        given = [quantity for quantity in quantities if level_of(context, quantity, source)]
        return sorted(given, key=lambda quantity: -(level_of(context, quantity, source) or 0))

    answers = group_by(context.quantities.answers, lambda quantity: quantity.question.key).values()
    by_question = list(filter(None, map(commonest_first, answers)))
    commonest = by_question[0] if len(by_question) == 1 else [shares[0] for shares in by_question]
    means = [mean for mean in context.quantities.means if level_of(context, mean, source) is not None]
    return commonest_first(featured_measures(context)) or commonest or means


def levels_chart(context: ReportContext, quantities: Sequence[Quantity]) -> Chart | None:
    """Each source's figure for the first of these quantities, and for the next few that are on its scale."""
    if not quantities:
        return None
    first = quantities[0]
    shown = [one for one in quantities if scale_of(one) == scale_of(first)][:ROWS]
    sources = [source for source in context.sources if any(level_of(context, one, source) is not None for one in shown)]
    if not sources:
        return None
    is_mean = first.metric == "mean"
    average = "The average place" if first.is_rank else "The average answer"
    title = average if is_mean else "How often each answer is given"
    if len(sources) > MOST_SERIES:
        title += f" (the first {MOST_SERIES} of {len(sources)} sources)"
        sources = sources[:MOST_SERIES]
    estimates = [[context.results[one.address(source)] for one in shown] for source in sources]
    series = [brief_series(context, source, keys_of(shown)) for source in sources]
    return summary_chart(
        title,
        Panel("", [row_label(one) for one in shown], estimates),
        series,
        style=level_style(first),
        simulated=context.is_simulation,
        span=first.bounds if is_mean else (0, 0),
    )


def scale_of(quantity: Quantity) -> tuple[bool, bool, tuple[float, float]]:
    is_mean = quantity.metric == "mean"
    return is_mean, is_mean and quantity.is_rank, quantity.bounds


def brief_series(context: ReportContext, source: str, keys: Collection[str]) -> Series:
    """A source's series, whose legend says what it rests on only if that is a reason for doubt."""
    series = series_with_counts(context, source, keys)
    return series if series.is_thin else replace(series, count=describe_missing_replies(context, source, keys))


def row_label(quantity: Quantity) -> str:
    """The answer comes first, so that a long question is what is cut short."""
    if quantity.metric == "mean":
        return mean_title(quantity)
    return f"“{quantity.answer}” — {full_title(quantity.question)}"


def mean_title(quantity: Quantity) -> str:
    return title_of(full_title(quantity.question), quantity.answer if quantity.is_rank else "")
