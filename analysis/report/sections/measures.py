"""The study file's measures: those that head the report, all of them by turn, and one answer against another."""

from collections.abc import Mapping, Sequence

from analysis.data.quantities import Contrast, Quantity
from analysis.report.context import ReportContext, group_by, keys_of
from analysis.report.gap_tables import QuantityGroups, gap_table
from analysis.report.page.blocks import (
    Block,
    Glossary,
    Paragraph,
    ReportSection,
)
from analysis.report.source_charts import (
    PanelPlan,
    quantity_plans,
    source_chart,
    unequal_items_hint,
)
from analysis.report.titles import caption, family_title, title_of, turn_title


def featured_measures(context: ReportContext) -> list[Quantity]:
    """The measures that the study file puts at the head of the report."""
    featured = []
    for key in context.dataset.questionnaire.headline.measures:
        featured += context.quantities.of_measure(key)
    return featured


def by_measure(quantities: Sequence[Quantity]) -> QuantityGroups:
    """A group for each measure, in which each quantity is labelled with its turn or its question."""
    groups: dict[str, list[tuple[str, Quantity]]] = {}
    for quantity in quantities:
        question = quantity.question
        title = title_of(quantity.label, family_title(question) if question.turn else "")
        label = turn_title(question) or family_title(question)
        groups.setdefault(title, []).append((label, quantity))
    return groups


def headline_section(context: ReportContext) -> ReportSection | None:
    quantities = featured_measures(context)
    if not quantities:
        return None
    plans = quantity_plans(by_measure(quantities))
    keys = keys_of(quantities)
    all_have_turns = all(quantity.question.turn for quantity in quantities)
    suits_lines = all_have_turns and all(2 <= len(labels) <= 5 for _, labels in plans)
    line_columns = 2 if suits_lines else None
    chart = source_chart(context, "Share of ratings, with 95% intervals", plans, keys, line_columns=line_columns)
    if not chart:
        return None
    title = context.dataset.questionnaire.headline.title or "At a glance"
    return ReportSection("headline", title, chart + unequal_items_hint(context, keys), "At a glance")


def measures_section(context: ReportContext) -> ReportSection | None:
    quantities = context.quantities
    if not quantities.measures:
        return None
    blocks: list[Block] = [
        measures_glossary(quantities.measures),
        gap_table(context, "Share of ratings", by_measure(quantities.measures)),
    ]
    for title, of_this_kind in (
        ("Counting picks: share of all picks", quantities.of_picks),
        ("Counting strengths: mean strength, when picked", quantities.strengths),
    ):
        measures = [quantity for quantity in of_this_kind if quantity.measure]
        if measures:
            blocks.append(gap_table(context, title, by_measure(measures), "folded"))
    return ReportSection("measures", "Derived measures", blocks, "Measures")


def measures_glossary(quantities: Sequence[Quantity]) -> Glossary:
    meanings = {}
    for quantity in quantities:
        if quantity.measure:
            any_of = quantity.measure.spec.any_of
            captions = [caption(option) for option in quantity.question.options if option.value in any_of]
            meanings[quantity.label] = f"Any of: {', '.join(captions)}"
    return Glossary(list(meanings.items()))


def contrasts_section(context: ReportContext) -> ReportSection | None:
    if not context.quantities.contrasts:
        return None
    introduction = (
        "Each is a difference within one rating, in points, so it needs both answers. They count picks, not strengths."
    )
    by_label = group_by(context.quantities.contrasts, lambda contrast: contrast.spec.label)
    blocks = [Paragraph(introduction), *contrast_charts(context, by_label)]
    for label, contrasts in by_label.items():
        blocks.append(gap_table(context, f"{label}: every answer", by_common_title(contrasts), "appendix"))
    return ReportSection("contrasts", "One answer against another", blocks, "Contrasts")


def contrast_charts(context: ReportContext, by_label: Mapping[str, list[Contrast]]) -> list[Block]:
    """Charts the contrasts of measures, or of options where there are none. Those with the same rows share a chart."""
    by_rows: dict[tuple[str, ...], dict[str, list[Contrast]]] = {}
    for label, contrasts in by_label.items():
        charted = [contrast for contrast in contrasts if contrast.quantity.measure] or contrasts
        rows = tuple(map(contrast_label, charted))
        by_rows.setdefault(rows, {})[label] = charted

    blocks: list[Block] = []
    for alike in by_rows.values():
        first_label, first = next(iter(alike.items()))
        if len(alike) == 1:
            title = f"{first_label}, in points"
            plans = quantity_plans(by_common_title(first))
        else:
            title = "Differences in shares, in points"
            plans = [contrast_plan(label, contrasts) for label, contrasts in alike.items()]
        keys = keys_of(contrast.quantity for contrast in first)
        blocks += source_chart(context, title, plans, keys, style="points")
    return blocks


def contrast_plan(title: str, contrasts: Sequence[Contrast]) -> PanelPlan:
    return title, [(contrast_label(contrast), contrast.quantity.address) for contrast in contrasts]


def by_common_title(contrasts: Sequence[Contrast]) -> QuantityGroups:
    groups: dict[str, list[tuple[str, Quantity]]] = {}
    for contrast in contrasts:
        groups.setdefault(contrast.title, []).append((contrast.quantity.label, contrast.quantity))
    return groups


def contrast_label(contrast: Contrast) -> str:
    return title_of(contrast.quantity.label, contrast.title)
