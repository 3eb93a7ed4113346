"""An experiment's effects in words, such as "gpt-4 overstates that effect"."""

from collections.abc import Sequence
from textwrap import shorten

from analysis.claims.effect_tests import StudiedEffect
from analysis.claims.verdicts import EffectFindings, EffectVerdict
from analysis.data.quantities import Quantity
from analysis.experiments.factors import Factors
from analysis.report.context import ReportContext, group_by
from analysis.report.page.numbers import Style, listed, written
from analysis.report.sentences.no_claim import baseline_name
from analysis.report.titles import full_title, title_of, turn_title

LONGEST_QUOTE, LONGEST_LABEL = 90, 30  # letters of a question's title, in a sentence and on a chart
MOST_NAMED = 3
SMALL_EFFECT = 0.1  # of a quantity's range
MANY_POINTS = 10  # of a number, from which an effect needs no decimals

# What one source does with an effect, and what several do.
VERBS = {
    EffectVerdict.REVERSES: ("reverses", "reverse"),
    EffectVerdict.INVENTS: ("invents", "invent"),
    EffectVerdict.OVERSTATES: ("overstates", "overstate"),
    EffectVerdict.UNDERSTATES: ("understates", "understate"),
    EffectVerdict.DIFFERS: ("differs from people on", "differ from people on"),
    EffectVerdict.REPRODUCES: ("reproduces", "reproduce"),
    EffectVerdict.SAME_DIRECTION: ("also shows", "also show"),
}


def effect_style(quantity: Quantity) -> Style:
    return "signed" if quantity.metric == "mean" else "points"


def spoken(name: str) -> str:
    """A column's name or a level, as words."""
    return name.replace("_", " ")


def level_change(factors: Factors, factor: int, level: int) -> str:
    """Such as: “harm” changes from “side effect” to “means”."""
    levels = factors.levels[factor]
    return f"“{spoken(factors.names[factor])}” changes from “{spoken(levels[0])}” to “{spoken(levels[level])}”"


def term_label(factors: Factors, effect: StudiedEffect) -> str:
    parts = (
        f"{spoken(factors.names[factor])}: {spoken(factors.levels[factor][level])}" for factor, level in effect.term
    )
    return " × ".join(parts)


def outcome_label(quantity: Quantity) -> str:
    """A short name, for a chart. A question whose title is long goes by its key."""
    question = quantity.question
    title = full_title(question)
    if len(title) > LONGEST_LABEL:
        title = title_of(spoken(question.family), turn_title(question))
    return title_of(title, "" if quantity.label == "Mean" else quantity.label)


def question_quote(quantity: Quantity) -> str:
    return f"“{shorten(full_title(quantity.question), LONGEST_QUOTE, placeholder='…')}”"


def outcome_quote(quantity: Quantity) -> str:
    question = question_quote(quantity)
    return question if quantity.label == "Mean" else f"“{quantity.label}” for {question}"


def effect_name(factors: Factors, effect: StudiedEffect) -> str:
    """Such as: effect of harm on “How wrong”. The level is named only where the factor has several."""
    names = []
    for factor, level in effect.term:
        name, levels = spoken(factors.names[factor]), factors.levels[factor]
        names.append(f"“{name}: {spoken(levels[level])}”" if len(levels) > 2 else f"“{name}”")
    return f"{effect.metric} of {listed(names)} on {outcome_quote(effect.quantity)}"


def written_effect(quantity: Quantity, value: float) -> str:
    """With no more digits than its size calls for."""
    if quantity.metric != "mean":
        return f"{written(value, 'points', is_round=abs(value) >= 0.02)} points"
    return f"{value:+.0f}".replace("-", "−") if abs(value) >= MANY_POINTS else written(value, "signed")


def describe_people(context: ReportContext, findings: EffectFindings, effect: StudiedEffect) -> str:
    """What an effect does to people's answers, or that it is not found."""
    if not findings.is_found(effect):
        seen = figures_of(findings, effect, [context.people])
        return f"In {baseline_name(context)}, the {effect_name(findings.factors, effect)}{seen} could be chance."
    return f"When {level_change(findings.factors, *effect.term[-1])}, {describe_size(context, findings, effect)}."


def describe_direction(context: ReportContext, findings: EffectFindings, effect: StudiedEffect) -> str:
    """Which way a main effect moves people, with no figure: people rate “blame” higher when “harm” is “severe”."""
    factors, quantity, people = findings.factors, effect.quantity, baseline_name(context)
    rises = findings.tests.value(effect.address(context.people)) > 0
    degree = "a little " if findings.size(effect, context.people) < SMALL_EFFECT else ""
    if quantity.metric != "mean":
        verb = "give an answer that counts as" if quantity.measure else "choose"
        does = f"{verb} “{quantity.label}” {degree}{'more' if rises else 'less'} often"
    elif quantity.is_rank:
        does = f"rank “{quantity.answer}” {degree}{'lower' if rises else 'higher'}"
    else:
        does = f"rate “{outcome_label(quantity)}” {degree}{'higher' if rises else 'lower'}"
    [(factor, level)] = effect.term
    name, levels = spoken(factors.names[factor]), factors.levels[factor]
    return f"{people} {does} when “{name}” is “{spoken(levels[level])}” rather than “{spoken(levels[0])}”"


def describe_size(context: ReportContext, findings: EffectFindings, effect: StudiedEffect) -> str:
    """How far an effect moves people's answers, as a clause."""
    factors, quantity, people = findings.factors, effect.quantity, baseline_name(context)
    value = findings.tests.value(effect.address(context.people))
    size = written_effect(quantity, abs(value)).removeprefix("+")
    moves = "rises" if value > 0 else "falls"
    if len(effect.term) > 1:
        first = effect_name(factors, StudiedEffect(quantity, effect.term[:1], ""))
        return f"the {first} {moves} by {size} for {people}"
    if quantity.metric != "mean":
        verb = "give an answer that counts as" if quantity.measure else "choose"
        times = f"{size.removesuffix(' points')} {'more' if value > 0 else 'fewer'} times in 100"
        return f"{people} {verb} {outcome_quote(quantity)} {times}"
    if quantity.is_rank:
        return f"{people} rank {outcome_quote(quantity)} {size} places {'lower' if value > 0 else 'higher'}"
    low, high = quantity.bounds
    whose = f"{people}’s" if people == "people" else "the raters’"
    return f"{whose} rating of {outcome_quote(quantity)} {moves} by {size} on a scale of {low:g} to {high:g}"


def describe_verdicts(context: ReportContext, findings: EffectFindings, effect: StudiedEffect) -> list[str]:
    """A sentence for each verdict that some source has on an effect which has just been named."""
    by_verdict = group_by(context.others, lambda source: findings.verdict(effect, source))
    sentences = []
    for verdict in EffectVerdict:
        sources = by_verdict.get(verdict)
        if sources and verdict == EffectVerdict.CANNOT_TELL:
            sentences.append(describe_undecided(context, findings, effect, sources))
        elif sources:
            sentences.append(describe_verdict(context, findings, effect, sources, "that effect"))
    return sentences


def describe_verdict(
    context: ReportContext, findings: EffectFindings, effect: StudiedEffect, sources: Sequence[str], name: str
) -> str:
    """The verdict that these sources share, with the figures if they are few."""
    verdict = findings.verdict(effect, sources[0])
    sentence = f"{who(context, sources)} {VERBS[verdict][len(sources) > 1]} {name}"
    if verdict == EffectVerdict.SAME_DIRECTION:
        return f"{sentence}{figures_of(findings, effect, sources)}; whether more or less strongly is unclear."
    if len(sources) > MOST_NAMED:
        return f"{sentence}."
    *own, people = (
        written_effect(effect.quantity, findings.tests.value(effect.address(source)))
        for source in (*sources, context.people)
    )
    doubt = "" if findings.is_found(effect) else ", which could be chance"
    return f"{sentence}: {listed(own)}, against {people} for {baseline_name(context)}{doubt}."


def describe_undecided(
    context: ReportContext, findings: EffectFindings, effect: StudiedEffect, sources: Sequence[str]
) -> str:
    is_several = len(sources) > 1
    if findings.is_found(effect):
        does = f"{'reproduce' if is_several else 'reproduces'} that effect"
    else:
        does = f"{'differ' if is_several else 'differs'} from {baseline_name(context)} in it"
    is_explained = any(findings.is_explained(effect, source) for source in sources)
    why = ": missing replies could explain the gap" if is_explained else ""
    return f"The data cannot tell whether {who(context, sources)}{figures_of(findings, effect, sources)} {does}{why}."


def figures_of(findings: EffectFindings, effect: StudiedEffect, sources: Sequence[str]) -> str:
    """Their effects in brackets, if they are few and each has one."""
    addresses = [effect.address(source) for source in sources]
    if len(sources) > MOST_NAMED or not all(map(findings.tests.has_value, addresses)):
        return ""
    return f" ({listed([written_effect(effect.quantity, findings.tests.value(one)) for one in addresses])})"


def who(context: ReportContext, sources: Sequence[str]) -> str:
    if len(sources) <= MOST_NAMED:
        return listed([context.name(source) for source in sources])
    noun = "sources" if context.dataset.cohorts else "models"
    return f"{len(sources)} of the {len(context.others)} {noun}"


def gaps_in_effects(findings: EffectFindings, sources: Sequence[str]) -> list[tuple[StudiedEffect, str]]:
    """Each effect and source with a gap to claim: main effects first, then by verdict, then the largest first."""

    def order(pair: tuple[StudiedEffect, str]) -> tuple[int, int, float]:
        effect, source = pair
        size = abs(findings.tests.value(effect.gap_address(source))) / (effect.quantity.span or 1)
        return len(effect.term), list(EffectVerdict).index(findings.verdict(effect, source)), -size

    pairs = [(effect, source) for effect in findings.effects for source in sources]
    return sorted((pair for pair in pairs if findings.verdict(*pair).is_a_gap), key=order)


def describe_gap_in_effect(context: ReportContext, findings: EffectFindings, effect: StudiedEffect, source: str) -> str:
    """One of `gaps_in_effects` in a sentence that stands alone, with the sources that share its verdict."""
    verdict = findings.verdict(effect, source)
    sources = [other for other in context.others if findings.verdict(effect, other) == verdict]
    article = "an" if verdict == EffectVerdict.INVENTS else "the"
    return describe_verdict(context, findings, effect, sources, f"{article} {effect_name(findings.factors, effect)}")


def effects_by_interest(context: ReportContext, findings: EffectFindings) -> list[StudiedEffect]:
    """The effects that people show, then those with a gap, and then the rest by their size in people."""
    with_a_gap = [effect for effect, _ in gaps_in_effects(findings, context.others)]
    by_size = sorted(findings.effects, key=lambda effect: (len(effect.term), -findings.size(effect, context.people)))
    return list(dict.fromkeys([*findings.found(), *with_a_gap, *by_size]))
