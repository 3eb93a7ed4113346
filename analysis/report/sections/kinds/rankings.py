"""The answers to rankings: each option's mean rank, and its share of the first places."""

from collections.abc import Sequence

from analysis.data.quantities import Quantity
from analysis.report.context import ReportContext, group_by, keys_of
from analysis.report.gap_tables import by_question, gap_table
from analysis.report.page.blocks import Block, ReportSection
from analysis.report.page.numbers import listed
from analysis.report.sections.kinds.display_logic import whom_it_rests_on
from analysis.report.source_charts import quantity_plans, source_chart, unequal_items_hint
from analysis.report.titles import family_title


def ranking_sections(context: ReportContext) -> list[ReportSection]:
    quantities = [quantity for quantity in context.quantities.headline if quantity.is_rank]
    sections = []
    for number, family in enumerate(group_by(quantities, lambda one: one.question.family).values(), start=1):
        means = [quantity for quantity in family if quantity.metric == "mean"]
        firsts = [quantity for quantity in family if quantity.metric == "share"]
        title = family_title(means[0].question)
        blocks = ranking_blocks(context, title, means, firsts)
        sections.append(ReportSection(f"ranking-{number}", title, blocks, gist=describe_best(context, means)))
    return sections


def ranking_blocks(
    context: ReportContext, title: str, means: Sequence[Quantity], firsts: Sequence[Quantity]
) -> list[Block]:
    keys = keys_of(means)
    blocks = whom_it_rests_on(context, [mean.question for mean in means])
    heading, plans = f"{title}: mean rank, where 1 is first", quantity_plans(by_question(means))
    blocks += source_chart(context, heading, plans, keys, style="decimal", span=means[0].bounds)
    blocks += source_chart(context, f"{title}: share of first places", quantity_plans(by_question(firsts)), keys)
    blocks += unequal_items_hint(context, keys)
    blocks.append(gap_table(context, "Mean ranks as a table, where more is later", by_question(means), "folded"))
    blocks.append(gap_table(context, "First places as a table", by_question(firsts), "folded"))
    return blocks


def describe_best(context: ReportContext, means: Sequence[Quantity]) -> str:
    """Names the raters' favourite, if the family is one question."""
    ranks = {mean.label: context.results[mean.address(context.people)].value for mean in means}
    known = [rank for rank in ranks.values() if rank is not None]
    if means[0].question.turn or not known:
        return "Each option’s mean rank, and how often it came first."
    best = [f"“{label}”" for label, rank in ranks.items() if rank == min(known)]
    return f"On average, these raters rank {listed(best)} highest."
