"""The summary of an experiment: people's largest effect, what the models do with it, and their plainest other gap."""

from django.utils.text import capfirst

from analysis.claims.effect_tests import StudiedEffect
from analysis.claims.poll_claims import poll_claims
from analysis.claims.verdicts import EffectFindings, EffectVerdict
from analysis.report.context import ReportContext
from analysis.report.page.charts import Chart, Panel
from analysis.report.page.summary import Ranked, Ranking, Summary
from analysis.report.page.summary_chart import MOST_ROWS, summary_chart
from analysis.report.sentences.effects import (
    VERDICT_WORDS,
    describe_gap_in_effect,
    describe_people,
    describe_verdicts,
    effect_style,
    effects_by_interest,
    gaps_in_effects,
    outcome_label,
    term_label,
    who,
)
from analysis.report.sentences.no_claim import baseline_name
from analysis.report.sentences.polls import describe_gap
from analysis.stats import Estimate
from analysis.stats.designs.effects import EffectEstimate
from annotation.errors import counted

MOST_FINDINGS = 3


def experiment_summary(context: ReportContext) -> Summary | None:
    findings = context.findings.effects
    if not (findings and context.findings.leads_with_effects):
        return None
    effects = [one for one in effects_by_interest(context, findings) if has_a_value(context, one)]
    if not effects:
        return None
    sentences = on_people(context, findings, effects[0])
    if context.others:
        sentences = sentences[:1] + on_the_others(context, findings, effects[0]) + sentences[1:]
    return Summary(
        findings=sentences[:MOST_FINDINGS],
        limits=limits_of(context, findings, effects[0]),
        ranking=ranking_on(context, findings, effects[0]),
        chart=effects_chart(context, findings, effects),
    )


def has_a_value(context: ReportContext, effect: StudiedEffect) -> bool:
    return context.results[effect.address(context.people)].value is not None


def on_people(context: ReportContext, findings: EffectFindings, leading: StudiedEffect) -> list[str]:
    found, people = findings.found(), baseline_name(context)
    if not findings.of_people.tests:
        return [f"There are too few answers to test whether any factor moves {people}."]
    if not found:
        return [
            f"No factor moves the answers of {people} by more than chance could, which does not rule out an effect."
        ]
    others = [effect for effect in found if effect.term[0][0] != leading.term[0][0]] or found[1:]
    sentences = [describe_people(context, findings, effect) for effect in (leading, *others[:1])]
    main = [effect for effect in findings.effects if len(effect.term) == 1 and has_a_value(context, effect)]
    if len(main) > 1:
        count = sum(map(findings.is_found, main))
        verb = "stands" if count == 1 else "stand"
        sentences.append(f"Of the {len(main):,} main effects on {people}, {count or 'none'} {verb} out from chance.")
    return sentences


def on_the_others(context: ReportContext, findings: EffectFindings, leading: StudiedEffect) -> list[str]:
    """The verdicts on people's largest effect, and then the plainest gap in any other, or in the answers themselves."""
    gaps = gaps_in_effects(findings, context.others)
    if findings.is_found(leading):
        sentences = [" ".join(describe_verdicts(context, findings, leading))]
        gaps = [(effect, source) for effect, source in gaps if effect != leading]
    elif gaps:
        sentences = []
    else:
        verb = "reacts" if len(context.others) == 1 else "react"
        sentences = [f"The data cannot tell whether {who(context, context.others)} {verb} to the factors differently."]
    sentences += dict.fromkeys(describe_gap_in_effect(context, findings, *gap) for gap in gaps[:MOST_FINDINGS])
    poll = context.findings.poll
    for source, claims in poll_claims(context.findings, context.results).items():
        if poll and claims.over_all_items:
            gap = describe_gap(context, poll, claims.over_all_items[0])
            sentences.append(f"Over all the texts, {context.name(source)} {gap}.")
    return sentences


def limits_of(context: ReportContext, findings: EffectFindings, leading: StudiedEffect) -> list[str]:
    estimate = context.results[leading.address(context.people)]
    limits = []
    if isinstance(estimate, EffectEstimate) and estimate.is_for_these_texts_only:
        limits.append("The effects hold for these texts only: there are too few scenarios to speak of others.")
    elif context.others and any(findings.verdict(leading, one) == EffectVerdict.CANNOT_TELL for one in context.others):
        limits.append(f"With {counted(estimate.scenarios, 'scenario')}, only a large gap in an effect can stand out.")
    undefined = sum(not has_a_value(context, effect) for effect in findings.effects)
    if undefined:
        limits.append(f"{counted(undefined, 'effect')} cannot be measured: a cell is empty, or factors move together.")
    return limits


def ranking_on(context: ReportContext, findings: EffectFindings, effect: StudiedEffect) -> Ranking | None:
    entries = []
    for source in context.others:
        gap = context.results.get(effect.gap_address(source), Estimate(None))
        entries.append(Ranked(context.series[source], gap, VERDICT_WORDS[findings.verdict(effect, source)]))
    if not entries:
        return None
    title = f"Gap from {baseline_name(context)} in the effect of {term_label(findings.factors, effect)}"
    if len(findings.tests.quantities) > 1:
        title += f", on {outcome_label(effect.quantity)}"
    style = effect_style(effect.quantity)
    return Ranking(title, f"{effect.metric}_gap", style, "nearest zero", entries, ("No gap", 0))


def effects_chart(context: ReportContext, findings: EffectFindings, effects: list[StudiedEffect]) -> Chart:
    """The leading effect, and the main effects that share its units."""
    leading = effects[0].quantity
    alike = [one for one in effects[1:] if len(one.term) == 1 and one.quantity.span == leading.span]
    shown = [effects[0], *(one for one in alike if effect_style(one.quantity) == effect_style(leading))][:MOST_ROWS]
    labels = [term_label(findings.factors, effect) for effect in shown]
    title = f"How each factor moves “{outcome_label(leading)}”"
    if any(effect.quantity != leading for effect in shown):
        labels = [f"{label} · {outcome_label(effect.quantity)}" for label, effect in zip(labels, shown, strict=True)]
        title = "How far each factor moves the answers"
    estimates = [[context.results.get(effect.address(source)) for effect in shown] for source in context.sources]
    return summary_chart(
        title + (", in points" if effect_style(leading) == "points" else ""),
        Panel("", list(map(capfirst, labels)), estimates),
        [context.series[source] for source in context.sources],
        style=effect_style(leading),
        simulated=context.is_simulation,
        metrics=list(dict.fromkeys(effect.metric for effect in shown)),
    )
