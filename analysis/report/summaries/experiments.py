"""The summary of an experiment: people's largest effect, what the models do with it, and their plainest other gap."""

from django.utils.text import capfirst

from analysis.claims.effect_tests import StudiedEffect
from analysis.claims.poll_claims import poll_claims
from analysis.claims.verdicts import EffectFindings, EffectVerdict
from analysis.report.context import ReportContext
from analysis.report.page.charts import Chart, Panel
from analysis.report.page.numbers import listed
from analysis.report.page.summary import Ranked, Ranking, Summary
from analysis.report.page.summary_chart import MOST_ROWS, summary_chart
from analysis.report.sentences.effects import (
    MOST_NAMED,
    VERBS,
    describe_gap_in_effect,
    describe_people,
    describe_verdicts,
    effect_name,
    effect_style,
    effects_by_interest,
    gaps_in_effects,
    outcome_label,
    spoken,
    term_label,
    who,
    written_effect,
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
    # The effect that is told in full: one of people's that some source gets wrong, or else their largest.
    gaps = gaps_in_effects(findings, context.others)
    leading = next((effect for effect, _ in gaps if findings.is_found(effect) and len(effect.term) == 1), effects[0])
    effects.sort(key=lambda effect: effect != leading)
    headline = describe_factors(context, findings) + describe_the_others(context, findings, leading)
    details = on_the_others(context, findings, leading) if context.others else on_people(context, findings, leading)
    return Summary(
        findings=[f"{headline}.", *details][:MOST_FINDINGS],
        limits=limits_of(context, findings, leading),
        ranking=ranking_on(context, findings, leading),
        chart=effects_chart(context, findings, effects),
    )


def has_a_value(context: ReportContext, effect: StudiedEffect) -> bool:
    return context.results[effect.address(context.people)].value is not None


def describe_factors(context: ReportContext, findings: EffectFindings) -> str:
    """Which factors move people's answers, with no full stop."""
    names, people = findings.factors.names, baseline_name(context)
    moving = sorted({factor for effect in findings.found() for factor, _ in effect.term})
    if not findings.of_people.tests:
        return f"There are too few answers to tell whether any factor moves {people}"
    if not moving:
        return f"No factor is shown to change what {people} answer"
    if len(moving) > MOST_NAMED:
        subject = (
            f"All {len(names)} factors" if len(moving) == len(names) else f"{len(moving)} of the {len(names)} factors"
        )
    else:
        subject = listed([f"“{capfirst(spoken(names[factor]))}”" for factor in moving])
    return f"{subject} {'changes' if len(moving) == 1 else 'change'} what {people} answer"


def describe_the_others(context: ReportContext, findings: EffectFindings, leading: StudiedEffect) -> str:
    """A clause on the plainest verdict that any source has, or nothing if the data cannot tell."""
    found = findings.found()
    gaps = sorted(gaps_in_effects(findings, context.others), key=lambda gap: gap[0] != leading)
    if gaps:
        effect, verdict = gaps[0][0], findings.verdict(*gaps[0])
        sources = [source for source in context.others if findings.verdict(effect, source) == verdict]
        which = "that effect" if found == [effect] else "one effect" if effect in found else "an effect"
        return f", but {who(context, sources)} {VERBS[verdict][len(sources) > 1]} {which}"
    verdict = EffectVerdict.REPRODUCES
    sources = [one for one in context.others if {findings.verdict(effect, one) for effect in found} == {verdict}]
    if not sources:
        return ""
    which = "that effect" if len(found) == 1 else "each effect"
    return f", and {who(context, sources)} {VERBS[verdict][len(sources) > 1]} {which}"


def on_people(context: ReportContext, findings: EffectFindings, leading: StudiedEffect) -> list[str]:
    """Their largest effect and that of another factor, or how large an effect could have gone unseen."""
    found = findings.found()
    if found:
        others = [effect for effect in found if effect.term[0][0] != leading.term[0][0]]
        others += [effect for effect in found if effect != leading]
        return [describe_people(context, findings, effect) for effect in (leading, *others[:1])]
    estimate = context.results[leading.address(context.people)]
    if estimate.low is None or estimate.high is None:
        return []
    ends = " to ".join(written_effect(leading.quantity, end) for end in (estimate.low, estimate.high))
    return [f"That does not rule one out: the {effect_name(findings.factors, leading)} could be anything from {ends}."]


def on_the_others(context: ReportContext, findings: EffectFindings, leading: StudiedEffect) -> list[str]:
    """People's effect, and then the two plainest things that are known of the other sources."""
    verdicts = describe_verdicts(context, findings, leading) if findings.is_found(leading) else []
    gaps = [gap for gap in gaps_in_effects(findings, context.others) if not (verdicts and gap[0] == leading)]
    elsewhere = list(dict.fromkeys(describe_gap_in_effect(context, findings, *gap) for gap in gaps))
    poll = context.findings.poll
    for source, claims in poll_claims(context.findings, context.results).items():
        if poll and claims.over_all_items:
            gap = describe_gap(context, poll, claims.over_all_items[0])
            elsewhere.append(f"Whatever the factors, {context.name(source)} {gap}.")
    if not (verdicts or gaps):
        verb = "reacts" if len(context.others) == 1 else "react"
        verdicts = [f"Nor can the data tell whether {who(context, context.others)} {verb} to them differently."]
    told = (verdicts[:1] + elsewhere[:1]) if gaps else (verdicts + elsewhere)[:2]
    return [*on_people(context, findings, leading)[:1], " ".join(told)]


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
        entries.append(Ranked(context.series[source], gap, findings.verdict(effect, source).words))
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
