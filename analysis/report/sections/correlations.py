"""Which picks go together, and how closely a source's strengths follow people's from item to item."""

from collections.abc import Sequence
from functools import partial

from analysis.analyses.correlations import Pair, pair_address, pairs_of
from analysis.analyses.strengths import rated_families
from analysis.report.context import PanelPlan, ReportContext, at
from analysis.report.page.blocks import Block, Paragraph, Section
from analysis.report.titles import caption, family_title, turn_title
from annotation.questions.question import Question

PAIRS_SHOWN = 6


def correlations(context: ReportContext) -> Section | None:
    blocks = [block for turns in rated_families(context.dataset).values() for block in charts(context, turns)]
    how = (
        "These count strengths, from 0 when an option was not picked, on the items that people rated. A correlation "
        "shows that two things rise together, and not that they are equal. The pairs drawn are the largest of many, "
        "so partly luck, and results.csv has the rest. Rank correlations have no intervals."
    )
    return Section("correlations", "What goes together", [Paragraph(how), *blocks], "Correlations") if blocks else None


def charts(context: ReportContext, turns: Sequence[Question]) -> list[Block]:
    keys, title = {variable.key for turn in turns for variable in turn.variables}, family_title(turns[0])
    pairs = closest_pairs(context, turns)
    together: list[PanelPlan] = [
        (turn_title(turn), [(pair_title(pair), partial(pair_address, pair)) for pair in own])
        for turn, own in zip(turns, pairs, strict=True)
    ]
    following: list[PanelPlan] = [
        (turn_title(turn), [(caption(v.pick), at("rank_correlation", v.key)) for v in turn.variables if v.pick])
        for turn in turns
    ]
    return [
        *context.chart(f"{title}: the pairs most correlated in the raters’ answers", together, keys, style="signed"),
        *context.chart(f"{title}: rank correlation with the raters’ item means", following, keys, style="signed"),
    ]


def closest_pairs(context: ReportContext, turns: Sequence[Question]) -> list[list[Pair]]:
    """The same pairs in every turn, so that the turns can be read side by side."""
    pairs = [pairs_of(turn) for turn in turns]

    def size(position: int) -> float:
        return sum(abs(context.results[pair_address(own[position], context.people)].value or 0) for own in pairs)

    positions = sorted(range(len(pairs[0])), key=size, reverse=True)[:PAIRS_SHOWN]
    return [[own[position] for position in positions] for own in pairs]


def pair_title(pair: Pair) -> str:
    return " with ".join(caption(variable.pick) for variable in pair if variable.pick)
