"""Which picks go together, and how closely a source's strengths follow people's from item to item."""

from collections.abc import Sequence
from functools import partial

from analysis.analyses.correlations import Pair, pair_address, pairs_of
from analysis.analyses.strengths import rated_families
from analysis.report.context import ReportContext
from analysis.report.page.blocks import (
    Block,
    Paragraph,
    ReportSection,
)
from analysis.report.source_charts import (
    PanelPlan,
    pick_plan,
    source_chart,
)
from analysis.report.titles import caption, family_title, turn_title
from annotation.questions.question import Question

PAIRS_SHOWN = 6


def correlations_section(context: ReportContext) -> ReportSection | None:
    blocks: list[Block] = []
    for turns in rated_families(context.dataset).values():
        blocks += correlation_charts(context, turns)
    if not blocks:
        return None
    introduction = (
        "These count strengths, from 0 when an option was not picked, on the items that people rated. A correlation "
        "shows that two things rise together, and not that they are equal. The pairs drawn are the largest of many, "
        "so partly luck, and results.csv has the rest. Rank correlations have no intervals."
    )
    return ReportSection("correlations", "What goes together", [Paragraph(introduction), *blocks], "Correlations")


def correlation_charts(context: ReportContext, turns: Sequence[Question]) -> list[Block]:
    keys = {variable.key for turn in turns for variable in turn.variables}
    family = family_title(turns[0])
    of_pairs = closest_pair_plans(context, turns)
    of_ranks = [pick_plan(turn, "rank_correlation") for turn in turns]
    charts = {
        f"{family}: the pairs most correlated in the raters’ answers": of_pairs,
        f"{family}: rank correlation with the raters’ item means": of_ranks,
    }
    blocks: list[Block] = []
    for title, plans in charts.items():
        blocks += source_chart(context, title, plans, keys, style="signed")
    return blocks


def closest_pair_plans(context: ReportContext, turns: Sequence[Question]) -> list[PanelPlan]:
    """A panel of the most correlated pairs for each turn. All have the same pairs, to be read side by side."""
    pairs_by_turn = [pairs_of(turn) for turn in turns]

    def total_correlation(position: int) -> float:
        addresses = [pair_address(pairs[position], context.people) for pairs in pairs_by_turn]
        return sum(abs(context.results[address].value or 0) for address in addresses)

    closest = sorted(range(len(pairs_by_turn[0])), key=total_correlation, reverse=True)[:PAIRS_SHOWN]
    plans: list[PanelPlan] = []
    for turn, pairs in zip(turns, pairs_by_turn, strict=True):
        shown = [pairs[position] for position in closest]
        plans.append((turn_title(turn), [(pair_title(pair), partial(pair_address, pair)) for pair in shown]))
    return plans


def pair_title(pair: Pair) -> str:
    return " with ".join(caption(variable.pick) for variable in pair if variable.pick)
