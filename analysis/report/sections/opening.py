"""The report's first sentences, computed from its figures."""

import numpy as np

from analysis.analyses.likeness import OVERALL
from analysis.claims.findings import LIKENESS_METRICS, Gap
from analysis.data.dataset import Source
from analysis.data.quantities import Quantity
from analysis.data.variable_kinds import missing_statistics_note
from analysis.report.context import ReportContext
from analysis.report.metadata import ANOTHER_STUDY
from analysis.report.page.blocks import Block, Cell, Paragraph, Row, Section, Table, figure_cell
from analysis.report.page.numbers import written, written_interval
from analysis.report.ranking_cautions import common_table
from analysis.report.sentences.no_claim import baseline, on_no_claim, points
from analysis.report.titles import caption, family_title, full_title, mid_sentence, turn_title
from analysis.results.table import Address
from analysis.stats import AMPLE_SCENARIOS, Estimate
from analysis.stats.intervals.estimation import MIN_RATERS
from annotation.errors import counted
from annotation.questions.placeholders import fill, placeholders

EXPECTATIONS = "Ratings are what people say that they expect or think. They are not observed behaviour."
QUESTIONS_TOLD = {1: 3, 2: 2, 3: 2}  # by the number of sources; with more, one each


def opening(context: ReportContext) -> Section:
    dataset, note = context.dataset, context.dataset.questionnaire.items_note
    caveats = context.caveats
    blocks: list[Block] = [Paragraph(text, "Warning:", "caution") for text in caveats.warnings()]
    blocks += [Paragraph(text, kind="caution") for text in caveats.on_the_study()]
    blocks += [
        Paragraph(caveats.by_source[name].text, name, "finding")
        for name in caveats.silent_models
        if caveats.by_source[name].text
    ]
    if not dataset.item_keys:
        blocks.append(
            Paragraph("There is nothing to compare yet. The report fills in as raters finish and models answer.")
        )
    elif not dataset.people.rater_count:
        blocks.append(Paragraph("No included rater has answered yet, so the models have nobody to be compared with."))
        blocks += [Paragraph(text, name) for name in context.others if (text := caveats.by_source[name].text)]
    elif not dataset.asked:
        is_all_typed = not missing_statistics_note(dataset.instrument)
        why = "The study has only typed answers, which are not compared." if is_all_typed else "No answer is compared."
        blocks.append(Paragraph(f"{why} {population(context)}"))
    else:
        for source in dataset.compared:
            blocks += findings(context, source)
        if not dataset.compared:
            why = "With no model’s answers," if caveats.silent_models else "No model has answered yet, so"
            blocks.append(Paragraph(f"{why} this report describes the raters alone.", kind="finding"))
        blocks.append(Paragraph(f"{population(context)} {EXPECTATIONS}"))
    blocks += [scoreboard(context), *common_table(context)] if dataset.item_keys else []
    return Section("summary", "", [*blocks, *([Paragraph(note, kind="note")] if note else [])])


def findings(context: ReportContext, source: Source) -> list[Block]:
    """What limits a claim comes before it. A lone source has more to say, so each sentence gets a paragraph."""
    caveat = context.caveats.by_source[source.name]
    sentences = [caveat.text] if caveat.text else []
    if caveat.few_raters and on_few(source):
        sentences[0] += f" {on_few(source)}"
    if caveat.coverage.shared_count or not sentences:
        predicate, *more = on_gaps(context, source)
        sentences += [f"{scope(context, source)} {predicate}" if sentences else predicate, *more]
        sentences += filter(None, [on_likeness(context, source)])
    first, *rest = sentences if len(context.others) == 1 else [" ".join(sentences)]
    return [Paragraph(first, subject(context, source), "finding"), *(Paragraph(text, kind="finding") for text in rest)]


def on_few(source: Source) -> str:
    is_few = source.is_people and 1 < source.rater_count < MIN_RATERS
    return "Their own leans widen its intervals, so only a large gap can stand out." if is_few else ""


def scope(context: ReportContext, source: Source) -> str:
    """The start of the sentence that follows its caveat."""
    caveat = context.caveats.by_source[source.name]
    if caveat.leaves_items_out and context.findings.claims(source.name):
        return f"On the other {counted(caveat.coverage.shared_count, 'item')}, it"
    return "On what it answered, it" if caveat.left_out_questions else "It"


def subject(context: ReportContext, source: Source) -> str:
    if not source.is_people:
        return context.name(source.name)
    cohort = source.name.partition(":")[2]
    return f"The cohort {cohort}" if cohort else "The unnamed cohort"


def population(context: ReportContext) -> str:
    dataset, people = context.dataset, context.dataset.people
    if context.is_simulation:
        who = ", made up by a program"
    elif dataset.questionnaire.population and context.metadata.origin != ANOTHER_STUDY:
        who = f": {dataset.questionnaire.population.rstrip('.')}"
    else:
        who = f", {context.metadata.origin}" if context.metadata.origin else ""
    cohorts = [cohort for cohort in dataset.baseline_cohorts if cohort]
    pooled = f" The cohorts are pooled ({', '.join(cohorts)})." if len(dataset.baseline_cohorts) > 1 else ""
    return (
        f"“{context.name(context.people)}” here {'is' if people.rater_count == 1 else 'are'} "
        f"{counted(people.rater_count, 'rater')}{who}. They gave "
        f"{counted(len(people.item), 'rating')} of {counted(people.item_count, 'item')}.{pooled}"
    )


def on_gaps(context: ReportContext, source: Source) -> list[str]:
    gaps, people = context.findings.gaps(source.name), baseline(context)
    scenarios = max((gap.estimate.scenarios for gap in gaps), default=0)
    if scenarios < AMPLE_SCENARIOS:
        return [
            f"has {counted(scenarios, 'scenario')} in common with {people}. "
            f"The data cannot tell how they differ: that takes {AMPLE_SCENARIOS}."
        ]
    if not (claims := context.findings.claims(source.name)):
        return [on_no_claim(context, source)]
    told = claims[: QUESTIONS_TOLD.get(len(context.others), 1)]
    sentences = [sentence(context, gaps, is_first=not number) for number, gaps in enumerate(told)]
    more = len(claims) - len(told)
    sentences[-1] += f" It has clear gaps on {counted(more, 'more question')}." if more else ""
    return sentences


def sentence(context: ReportContext, gaps: list[Gap], *, is_first: bool) -> str:
    wordings = [claim(context, gap.quantity) for gap in gaps]
    if len(gaps) == 2:  # "expects them to do this …, and to do that …"
        shared = next((n for n, (a, b) in enumerate(zip(*map(str.split, wordings), strict=False)) if a != b), 0)
        is_framed = gaps[0].quantity.question.family in context.dataset.questionnaire.claims
        wordings[1] = " ".join(wordings[1].split()[max(0, shared - 1) if is_framed else 0 :])
    clauses = [clause(context, gap, wordings[n], in_full=is_first and not n) for n, gap in enumerate(gaps)]
    return f"{'' if is_first else 'It '}{', and '.join(clauses)}."


def clause(context: ReportContext, gap: Gap, wording: str, *, in_full: bool) -> str:
    than = f" than {baseline(context)} do" if in_full else ""
    is_mean, is_more = gap.quantity.metric == "mean", gap.value > 0
    if is_mean:
        low, high = gap.quantity.bounds
        direction = "higher" if is_more else "lower"
        text = (
            f"rates “{full_title(gap.quantity.question)}” {abs(gap.value):.2f} {direction}{than} on a scale of "
            f"{low:g} to {high:g}"
        )
    else:
        text = f"{wording} {points(gap.value)} {'more' if is_more else 'less'} often{than}"
    worst = at_worst(context, gap)
    if gap.estimate.low is None or gap.estimate.high is None:
        return f"{text} (the same in every scenario{worst})"
    ends = sorted(end if is_more else -end for end in (gap.estimate.low, gap.estimate.high))
    numbers = [written(end, "decimal") if is_mean else written(end * 100, "count") for end in ends]
    return f"{text} ({'95% interval ' if in_full else ''}{' to '.join(numbers)}{worst})"


def at_worst(context: ReportContext, gap: Gap) -> str:
    """What is left of the gap if every missing reply told against it, where that reads differently."""
    if not (least := context.findings.least(gap.address)):
        return ""
    is_mean = gap.quantity.metric == "mean"
    seen, left = (f"{abs(value):.2f}" if is_mean else points(value) for value in (gap.value, least.value or 0))
    return f"; {left} if every missing reply told against it" if left != seen else ""


def claim(context: ReportContext, quantity: Quantity) -> str:
    """In the study file's words where it has some, and else by quoting the question."""
    question = quantity.question
    wording = context.dataset.questionnaire.claims.get(question.family, "")
    has_label = any(option.label and caption(option) == quantity.label for option in question.options)
    what = quantity.measure.spec.phrase if quantity.measure else mid_sentence(quantity.label) if has_label else ""
    values = {"what": what, "who": mid_sentence(turn_title(question))}
    if wording and all(values.get(name) for name in placeholders(wording)):
        return fill(wording, values)
    if quantity.measure:
        return f"gives an answer to “{full_title(question)}” that counts as “{quantity.label}”"
    return f"{'chooses' if question.takes_one_option else 'picks'} “{quantity.label}” for “{full_title(question)}”"


def has_distance(context: ReportContext, source: Source) -> bool:
    estimate = context.results.get(Address("mean_distance", OVERALL, "", source.name))
    return bool(estimate and estimate.value is not None)


def on_likeness(context: ReportContext, source: Source) -> str:
    return " ".join(filter(None, [on_distance(context, source), on_decoding(context, source)]))


def on_decoding(context: ReportContext, source: Source) -> str:
    facts = context.metadata.facts.get(source.name)
    if facts and facts.temperature == 0:
        return "It ran at temperature 0, so any narrowness comes from the decoding."
    if facts and facts.temperature is None and facts.temperature_asked_for == 0:
        return "It was asked to run at temperature 0, so any narrowness may come from the decoding."
    return ""


def on_distance(context: ReportContext, source: Source) -> str:
    if source.item_count == len(source.item):
        one = "rating" if source.is_people else "sample"
        return f"With one {one} an item, its distance and spread cannot be measured."
    if context.dataset.people.item_count == len(context.dataset.people.item):
        return "With one rater an item, its distance and spread cannot be measured."
    overall = context.results.get(Address("mean_distance", OVERALL, "", source.name))
    if not overall or overall.scenarios < AMPLE_SCENARIOS:
        return ""
    if overall.is_for_these_raters_only:
        return "Its distance and spread are not tested, as that takes three raters."

    def quoted(address: Address, name: str) -> str:
        turns = context.dataset.instrument.families().get(address.question)
        where = f" on “{family_title(turns[0])}”" if turns else ""
        is_in_the_table = not turns and len(context.others) > 2
        return "" if is_in_the_table else f"{where} ({name} {with_interval(context.results[address])})"

    parts = []
    if distance := context.findings.clear_likeness("mean_distance", source.name):
        parts.append(f"differ from the raters’{quoted(distance, 'distance')}")
    if spread := context.findings.clear_likeness("mean_spread_gap", source.name):
        direction = "less" if (context.results[spread].value or 0) < 0 else "more"
        parts.append(f"vary {direction}{'' if distance else ' than the raters’'}{quoted(spread, 'spread gap')}")
    names = zip(LIKENESS_METRICS, ("distance", "spread gap"), strict=True)
    explained = [name for metric, name in names if context.findings.explained_likeness(metric, source.name)]
    if not parts and explained:
        return f"Its {' and '.join(explained)} could be the work of the missing replies."
    if not parts and context.caveats.by_source[source.name].is_serious:
        return ""
    if not parts and context.findings.claims(source.name):
        return f"Over all that it answered, its distance is within chance ({within_chance(overall)})."
    if not parts and context.caveats.has_few_raters(source.name):
        return f"Nor can its distance be told from 0 ({within_chance(overall)})."
    if not parts:
        return f"Item by item, the data cannot tell its answers from the raters’ (distance {within_chance(overall)})."
    return f"Item by item, its answers {' and '.join(parts)}."


def with_interval(estimate: Estimate) -> str:
    return ", interval ".join(filter(None, [written(estimate.value or 0, "fine"), written_interval(estimate, "fine")]))


def within_chance(distance: Estimate) -> str:
    """The interval is for one figure, and the verdict for all the tests together."""
    misses_zero = (distance.low or 0) > 0
    return with_interval(distance) + (", which among so many tests can miss 0 by chance" if misses_zero else "")


def scoreboard(context: ReportContext) -> Table:
    dataset = context.dataset
    compares = any(has_distance(context, source) for source in dataset.compared)
    metrics = {"mean_distance": "Distance", "mean_spread_gap": "Spread gap"} if compares else {}
    misses_replies = any(coverage.misses_replies for coverage in context.findings.coverage.values())
    rows = []
    for source in dataset.sources:
        answered = [key for key in dataset.asked if source.has_answered(key)]
        items = context.rated_items(source.name, answered) if dataset.asked else source.item
        cells = [Cell(f"{len(np.unique(items)):,}"), Cell(f"{len(items):,}")]
        cells += [missing_cell(context, source)] if misses_replies else []
        cells += [figure_cell(context.results.get(Address(m, OVERALL, "", source.name)), "fine") for m in metrics]
        part = f" ({len(answered)} of {len(dataset.asked)} variables)" if 0 < len(answered) < len(dataset.asked) else ""
        rows.append(Row(context.name(source.name) + part, cells, context.series[source.name]))
    hint = (
        "Distance and spread gap are both 0 for a source that answers just as the raters do. Small figures are 95% "
        "intervals."
    )
    columns = ["Source", "Items", "Ratings", *(["Missing replies"] if misses_replies else []), *metrics.values()]
    return Table("Sources", columns, rows, hint if compares else "")


def missing_cell(context: ReportContext, source: Source) -> Cell:
    coverage = context.findings.coverage.get(source.name)
    if source.is_people or not coverage:
        return Cell()
    is_unknown = coverage.unanswered_count and not coverage.misses_replies
    most = "up to " if coverage.worst_question else ""
    return Cell("–" if is_unknown else f"{most}{coverage.worst.missing.sum():,}")
