"""Each factor's effect on people and on each model, side by side, with a sentence on what the model does with it."""

from collections.abc import Sequence

from django.utils.text import capfirst

from analysis.claims.effect_tests import StudiedEffect
from analysis.claims.verdicts import ALIKE_WITHIN, EffectFindings, EffectVerdict
from analysis.data.quantities import Quantity
from analysis.experiments.effects import EFFECT, INTERACTION
from analysis.report.context import ReportContext, group_by
from analysis.report.page.blocks import (
    Block,
    Cell,
    Paragraph,
    ReportSection,
    ReportTable,
    TableRow,
    figure_cell,
    words_cell,
)
from analysis.report.page.charts import Panel, interval_chart
from analysis.report.page.numbers import listed
from analysis.report.sentences.effects import (
    describe_people,
    describe_verdicts,
    effect_style,
    effects_by_interest,
    gaps_in_effects,
    outcome_label,
    spoken,
    term_label,
)
from analysis.report.sentences.no_claim import baseline_name
from analysis.stats.designs.effects import EffectEstimate
from annotation.errors import counted

MOST_OUTCOMES = 8  # in the charts and the table
MOST_TERMS = 40  # in a chart
MOST_SENTENCES = 12


def effects_section(context: ReportContext) -> ReportSection | None:
    return section_on(context, EFFECT, "effects", "How each factor moves the answers", "Effects")


def interactions_section(context: ReportContext) -> ReportSection | None:
    return section_on(
        context, INTERACTION, "interactions", "Whether one factor changes another’s effect", "Interactions"
    )


def section_on(context: ReportContext, metric: str, anchor: str, title: str, short_title: str) -> ReportSection | None:
    findings = context.findings.effects
    effects = (
        [effect for effect in effects_by_interest(context, findings) if effect.metric == metric] if findings else []
    )
    if not (findings and effects):
        return None
    outcomes = leading_outcomes(findings, effects)
    shown = [effect for effect in findings.effects if effect.metric == metric and effect.quantity in outcomes]
    with_a_gap = {effect for effect, _ in gaps_in_effects(findings, context.others) if effect.metric == metric}
    gist = describe_counts(context, findings, effects, len(with_a_gap))
    blocks: list[Block] = [Paragraph(describe_method(context, findings, effects[0]), kind="hint", metrics=[metric])]
    blocks += effect_charts(context, findings, shown, short_title)
    blocks += sentences_on(context, findings, effects, with_a_gap)
    blocks += undefined_effects(context, findings, shown)
    blocks.append(effects_table(context, findings, shown, short_title))
    if len(outcomes) < len(findings.tests.quantities):
        hint = (
            f"The charts and the table have {len(outcomes)} of {len(findings.tests.quantities):,} answers and measures."
        )
        blocks.append(Paragraph(f"{hint} All are in results.csv.", kind="hint"))
    is_dull = metric == INTERACTION and not (with_a_gap or any(map(findings.is_found, effects)))
    return ReportSection(anchor, title, blocks, short_title, is_folded=is_dull, gist=gist)


def leading_outcomes(findings: EffectFindings, by_interest: Sequence[StudiedEffect]) -> list[Quantity]:
    """The quantities of the most telling effects, in the study's order."""
    kept = list(dict.fromkeys(effect.quantity for effect in by_interest))[:MOST_OUTCOMES]
    return [quantity for quantity in findings.tests.quantities if quantity in kept]


def describe_counts(
    context: ReportContext, findings: EffectFindings, effects: Sequence[StudiedEffect], gaps: int
) -> str:
    found, metric = sum(map(findings.is_found, effects)), effects[0].metric
    of_all = f"the {counted(len(effects), metric)}"
    counts = f"{found or 'None'} of {of_all} {'are' if found > 1 else 'is'} clear in {baseline_name(context)}."
    if len(effects) == 1:
        counts = f"The {metric} is {'clear' if found else 'not clear'} in {baseline_name(context)}."
    if not context.others:
        return counts
    other = "source" if context.dataset.cohorts else "model"
    return f"{counts} A {other} clearly differs on {gaps}." if gaps else f"{counts} No {other} clearly differs in one."


def describe_method(context: ReportContext, findings: EffectFindings, leading: StudiedEffect) -> str:
    factors = findings.factors
    references = [f"{spoken(name)} “{spoken(own[0])}”" for name, own in zip(factors.names, factors.levels, strict=True)]
    sentences = [f"Each level is compared with its factor’s first: {listed(references)}."]
    estimate = context.results[leading.address(context.people)]
    if isinstance(estimate, EffectEstimate) and estimate.is_for_these_texts_only:
        sentences.append("There are too few scenarios to speak of others, so the effects hold for these texts only.")
    if context.others:
        sentences.append(f"To reproduce an effect, a model’s must be shown to lie within {ALIKE_WITHIN:.0%} of it.")
    sentences.append("The words allow for how many tests there are, so they ask more than that an interval misses 0.")
    return " ".join(sentences)


def effect_charts(
    context: ReportContext, findings: EffectFindings, effects: Sequence[StudiedEffect], title: str
) -> list[Block]:
    """A chart for each unit, with a panel for each quantity."""
    charts: list[Block] = []
    for alike in group_by(effects, lambda one: f"{effect_style(one.quantity)} {one.quantity.span}").values():
        sources = [source for source in context.sources if any(has_value(context, one, source) for one in alike)]
        panels = []
        for quantity in dict.fromkeys(effect.quantity for effect in alike):
            own = [effect for effect in alike if effect.quantity == quantity][:MOST_TERMS]
            estimates = [[context.results.get(effect.address(source)) for effect in own] for source in sources]
            labels = [capfirst(term_label(findings.factors, effect)) for effect in own]
            panels.append(Panel(capfirst(outcome_label(quantity)), labels, estimates))
        if sources:
            style = effect_style(alike[0].quantity)
            low, high = alike[0].quantity.bounds
            unit = "in points" if style == "points" else f"on a scale of {low:g} to {high:g}"
            series = [context.series[source] for source in sources]
            charts.append(
                interval_chart(f"{title}, {unit}", panels, series, style=style, simulated=context.is_simulation)
            )
    return charts


def has_value(context: ReportContext, effect: StudiedEffect, source: str) -> bool:
    return context.results[effect.address(source)].value is not None


def sentences_on(
    context: ReportContext, findings: EffectFindings, effects: Sequence[StudiedEffect], with_a_gap: set[StudiedEffect]
) -> list[Block]:
    """A paragraph for each effect. Where they are many, only for those of which something was found."""
    measured = [effect for effect in effects if has_value(context, effect, context.people)]
    telling = [effect for effect in measured if findings.is_found(effect) or effect in with_a_gap]
    is_short = len(measured) <= MOST_SENTENCES and effects[0].metric == EFFECT
    told = measured if is_short else telling[: MOST_SENTENCES if context.others else MOST_SENTENCES // 2]
    blocks: list[Block] = []
    for effect in told:
        sentences = [describe_people(context, findings, effect), *describe_verdicts(context, findings, effect)]
        blocks.append(Paragraph(" ".join(sentences)))
    untold = len(measured) - len(told)
    if len(telling) > len(told):
        blocks.append(Paragraph(f"Something is found of {len(telling) - len(told):,} more, which results.csv marks."))
    elif untold:
        which = f"the other {untold:,}" if told else "any of them"
        others = ", or whether a model differs from them" if context.others else ""
        blocks.append(Paragraph(f"For {which}, the data cannot tell whether {baseline_name(context)} show it{others}."))
    return blocks


def undefined_effects(
    context: ReportContext, findings: EffectFindings, effects: Sequence[StudiedEffect]
) -> list[Block]:
    """Names the terms that people's answers cannot measure, under each reason."""
    undefined = [effect for effect in effects if not has_value(context, effect, context.people)]
    blocks: list[Block] = []
    for reason, alike in group_by(undefined, lambda one: context.results[one.address(context.people)].note).items():
        terms = listed(list(dict.fromkeys(f"“{term_label(findings.factors, effect)}”" for effect in alike)))
        blocks.append(Paragraph(f"Not measured: {terms}. {reason}", kind="caution"))
    return blocks[:MOST_SENTENCES]


def effects_table(
    context: ReportContext, findings: EffectFindings, effects: Sequence[StudiedEffect], title: str
) -> ReportTable:
    columns = ["Level", context.name(context.people)]
    for source in context.others:
        columns += [context.name(source), "Gap", "Verdict"]
    rows = []
    for heading, alike in group_by(effects, lambda effect: effect.quantity.title).items():
        rows.append(TableRow(heading))
        for effect in alike:
            rows.append(TableRow(capfirst(term_label(findings.factors, effect)), cells_of(context, findings, effect)))
    hint = "Shares are in points, and bold is beyond chance. A gap is taken on the items that both answered."
    return ReportTable(f"{title} in figures", columns, rows, hint, "folded")


def cells_of(context: ReportContext, findings: EffectFindings, effect: StudiedEffect) -> list[Cell]:
    style, results = effect_style(effect.quantity), context.results
    found = "clear" if findings.is_found(effect) else ""
    cells = [figure_cell(results[effect.address(context.people)], style, found, metric=effect.metric)]
    for source in context.others:
        verdict, gap = findings.verdict(effect, source), effect.gap_address(source)
        is_explained = verdict == EffectVerdict.CANNOT_TELL and findings.is_explained(effect, source)
        cells += [
            context.cell(effect.address(source), style),
            figure_cell(results.get(gap), style, "clear" if verdict.is_a_gap else "", metric=gap.metric),
            words_cell(verdict.words + (": replies are missing" if is_explained else "")),
        ]
    return cells
