"""The first screen of a study that asks whether a model can be trusted as a judge."""

from collections.abc import Iterator, Sequence

from django.utils.text import Truncator

from analysis.analyses.likeness import OVERALL
from analysis.judges.pairs import pair_questions
from analysis.judges.verdicts import JudgeVerdict, Scorecard
from analysis.report.context import ReportContext
from analysis.report.page.charts import Chart, Panel
from analysis.report.page.colours import Series
from analysis.report.page.numbers import listed
from analysis.report.page.ranking import RankingTable
from analysis.report.page.summary import Ranked, Ranking, Summary
from analysis.report.page.summary_chart import summary_chart
from analysis.report.sections.judges.judging import RELIABLE_ALPHA, Judging, percent, task_title
from analysis.report.titles import caption
from analysis.stats import MIN_SCENARIOS, Estimate
from annotation.errors import counted

MOST_FINDINGS = 3
MOST_NAMED = 3
MOST_CHARTED, MOST_ROWS = 4, 4  # judges, and rows of the chart
QUESTION_LETTERS = 60
NO_GAIN = (JudgeVerdict.WORSE, JudgeVerdict.NO_BETTER)
REMARKS = {
    JudgeVerdict.ALWAYS_WRONG: "always wrong",
    JudgeVerdict.WORSE: "below guessing",
    JudgeVerdict.NO_BETTER: "no better than guessing",
    JudgeVerdict.UNCLEAR: "could be guessing",
}


def judge_summary(context: ReportContext) -> Summary | None:
    judging = Judging(context)
    if not judging.comes_first:
        return None
    findings = [*verdict_sentences(judging), *further_sentences(judging, judging.cards[0])]
    return Summary(findings[:MOST_FINDINGS], list(limits_of(judging)), ranking_of(judging), chart_of(judging))


def verdict_sentences(judging: Judging) -> list[str]:
    """Any judge that is always wrong, then the best, then the others that do not beat a fixed answer."""
    always_wrong = [card for card in judging.cards if card.verdict is JudgeVerdict.ALWAYS_WRONG]
    rest = [card for card in judging.cards if card not in always_wrong]
    sentences = [describe_always_wrong(judging, always_wrong)] if always_wrong else []
    if not rest:
        rule = judging.to_beat(always_wrong[0].source)
        return [*sentences, f"Even {rule} would be right {often(always_wrong[0].to_beat)}."]
    if len(judging.cards) == 1:
        return describe_only_judge(judging, rest[0])
    best, *others = rest
    if all(card.verdict in NO_GAIN for card in rest):
        rule = f"{judging.to_beat(best.source)}, which would be right {often(best.to_beat)}"
        verdict = f"{are(judging, rest)} no better" if always_wrong else f"None of the {len(rest)} judges is better"
        return [*sentences, f"{verdict} than {rule}.", describe_best(judging, best)]
    no_better = [card for card in others if card.verdict in NO_GAIN]
    sentences.append(describe_best(judging, best))
    if no_better:
        sentences.append(f"{are(judging, no_better)} no better than {judging.to_beat(no_better[0].source)}.")
    return [*sentences, describe_gain(judging, best, subject=f"The score of {names_of(judging, [best])}")]


def describe_always_wrong(judging: Judging, cards: Sequence[Scorecard]) -> str:
    never = "it never gives" if len(cards) == 1 else "they never give"
    where = " on what was answered" if any(misses_many(judging, card) for card in cards) else ""
    return f"{are(judging, cards)} always wrong{where}: {never} {right_answer(judging)}."


def describe_only_judge(judging: Judging, card: Scorecard) -> list[str]:
    name = names_of(judging, [card])
    if card.verdict in NO_GAIN:
        how = "worse" if card.verdict is JudgeVerdict.WORSE else "no better"
        rule = f"{judging.to_beat(card.source)}, which would be right {often(card.to_beat)}"
        return [f"{name} is {how} than {rule}.", f"{asked(judging, 'it') or 'It'} {describe_score(judging, card)}."]
    return [f"{asked(judging, name) or name} {describe_score(judging, card)}.", describe_gain(judging, card)]


def describe_best(judging: Judging, card: Scorecard) -> str:
    is_apart = RankingTable(ranking_of(judging)).leader is not None
    lead = "does best" if is_apart else "has the top score, with no clear lead"
    return f"{names_of(judging, [card])} {lead}: it {describe_score(judging, card)}."


def describe_score(judging: Judging, card: Scorecard) -> str:
    where = f", on the {counted(card.accuracy.n, 'item')} that it answered" if misses_many(judging, card) else ""
    return f"gives {right_answer(judging)} {often(card.accuracy)}{where}"


def describe_gain(judging: Judging, card: Scorecard, subject: str = "That") -> str:
    rule = f"{judging.to_beat(card.source)}, which would be right {often(card.to_beat)}"
    if card.verdict in NO_GAIN:
        return f"{subject} is no better than {rule}."
    if misses_many(judging, card):
        return f"Too many of its answers are missing to say that it beats {rule}."
    if card.verdict is JudgeVerdict.UNCLEAR:
        return f"The items are too few to tell whether it beats {rule}."
    return f"{subject} is better than {rule}."


def asked(judging: Judging, name: str) -> str:
    """The start of a sentence that names the study's question, if it has just one."""
    [task, *others] = judging.tasks
    return "" if others else f"Asked “{Truncator(task_title(task)).chars(QUESTION_LETTERS)}”, {name}"


def further_sentences(judging: Judging, card: Scorecard) -> Iterator[str]:
    """What else there is to say of the best judge, the gravest first."""
    if card.verdict is JudgeVerdict.ALWAYS_WRONG:
        return
    source = card.source
    name = "It" if len(judging.cards) == 1 else names_of(judging, [card])
    for task in judging.tasks:
        accuracy = judging.figure("accuracy", task.key, source)
        if accuracy.value == 0 and accuracy.high is not None:
            yield f"{name} is always wrong on “{task_title(task)}”."
    for question in pair_questions(judging.context.dataset):
        yield from (f"{name} {habit}." for habit in judging.habits(question.variables[0].key, source))
    own, rater = (
        judging.figure(metric, OVERALL, source).value for metric in ("mean_agreement", "mean_human_agreement")
    )
    if own is not None and rater is not None:
        sides = f"sides with the other raters {percent(own)} of the time"
        yield f"{name} {sides}, and a typical rater does so {percent(rater)} of the time."
    yield from describe_weakness(judging, card, name)


def describe_weakness(judging: Judging, card: Scorecard, name: str) -> Iterator[str]:
    """The question, or with one question the reference, on which it clearly does worse than overall."""
    [task, *others] = judging.tasks
    if others:
        figures = {task_title(task): judging.figure("accuracy", task.key, card.source) for task in judging.tasks}
    else:
        recall = (judging.figure("option_recall", task.key, card.source, value) for value in task.variable.values)
        figures = dict(zip(map(caption, task.variable.options), recall, strict=True))
    weak = {label: one for label, one in figures.items() if one.high is not None and one.high < card.score}
    if not weak:
        return
    label = min(weak, key=lambda label: weak[label].value or 0)
    if others:
        yield f"{name} does worst on “{label}”, at {percent(weak[label].value or 0)}."
    else:
        subject = "it" if len(judging.cards) == 1 else name
        yield f"When people say “{label}”, {subject} agrees only {often(weak[label])}."


def limits_of(judging: Judging) -> Iterator[str]:
    references = [task.references for task in judging.tasks]
    if not judging.has_several_raters:
        if any((one.is_set & ~one.is_adjudicated).any() for one in references):
            yield "Each item has one person’s answer, which can itself be wrong."
    elif judging.raters_alpha is not None and judging.raters_alpha < RELIABLE_ALPHA:
        yield "The raters often disagree, so the “right” answer is itself uncertain."
    ties = sum(int(one.is_tied.sum()) for one in references)
    if ties:
        total = ties + sum(int(one.is_set.sum()) for one in references)
        unit = "item" if len(references) == 1 else "case"
        yield f"The raters tied in {ties:,} of {counted(total, unit)}. Ties are left out, and may be the hardest."
    if any(task.variable.ordered for task in judging.tasks):
        yield "On a scale, a near miss counts as wrong here."
    if min(card.accuracy.scenarios for card in judging.cards) < MIN_SCENARIOS:
        yield f"A score on fewer than {MIN_SCENARIOS} items says little of any others."
    if len({card.accuracy.n for card in judging.cards}) > 1:
        yield "The judges did not all answer the same items, which alone can move their scores."


def ranking_of(judging: Judging) -> Ranking:
    series = judging.context.series
    entries = [Ranked(series[card.source], card.accuracy, REMARKS.get(card.verdict, "")) for card in judging.cards]
    fullest = max(judging.cards, key=lambda card: card.accuracy.n)
    rule = judging.to_beat(fullest.source)
    mark = (rule[0].upper() + rule[1:], fullest.to_beat.value or 0)
    title = f"How often {'it' if len(entries) == 1 else 'each judge'} agrees with people"
    return Ranking(title, "mean_accuracy", "percent", "highest", entries, mark)


def chart_of(judging: Judging) -> Chart:
    """With one question, accuracy on the items of each reference. With several, on each question."""
    context = judging.context
    sources = [card.source for card in judging.cards[:MOST_CHARTED]]
    series = [context.series[source] for source in sources]
    [task, *others] = judging.tasks
    if others or task.variable.has_own_options:
        tasks = [task for task in judging.tasks if sources[0] in judging.judges_of(task)]
        shown = sorted(tasks, key=lambda task: judging.figure("accuracy", task.key, sources[0]).value or 0)[:MOST_ROWS]
        title = "Agreement with people, on " + ("each question" if len(tasks) <= MOST_ROWS else "the hardest questions")
        labels, metrics = list(map(task_title, shown)), ["accuracy", "majority_accuracy"]
        estimates = [[judging.figure("accuracy", task.key, source) for task in shown] for source in sources]
        estimates.append([judging.figure("majority_accuracy", task.key, sources[0]) for task in shown])
        series.append(Series("Score to beat", 0))
    else:
        sizes = {
            one: judging.figure("option_recall", task.key, sources[0], one.value).n for one in task.variable.options
        }
        commonest = sorted(filter(sizes.get, sizes), key=lambda option: -sizes[option])[:MOST_ROWS]
        options = [option for option in sizes if option in commonest]
        title, metrics = "Agreement, by what people said", []
        labels = [f"When people said “{caption(option)}”" for option in options]
        estimates = [
            [judging.figure("option_recall", task.key, source, one.value) for one in options] for source in sources
        ]
    panel = Panel("", labels, estimates)
    return summary_chart(
        title, panel, series, style="percent", simulated=context.is_simulation, span=(0, 1), metrics=metrics
    )


def right_answer(judging: Judging) -> str:
    if any(task.references.is_adjudicated.any() for task in judging.tasks):
        return "the agreed answer"
    return "the same answer as most raters" if judging.has_several_raters else "the same answer as people"


def often(share: Estimate) -> str:
    return f"{percent(share.value or 0)} of the time"


def are(judging: Judging, cards: Sequence[Scorecard]) -> str:
    return f"{names_of(judging, cards)} {'is' if len(cards) == 1 else 'are'}"


def misses_many(judging: Judging, card: Scorecard) -> bool:
    return judging.context.caveats.by_source[card.source].is_serious


def names_of(judging: Judging, cards: Sequence[Scorecard]) -> str:
    names = [judging.context.name(card.source) for card in cards]
    if len(names) > MOST_NAMED:
        names[MOST_NAMED - 1 :] = [f"{len(names) - MOST_NAMED + 1} others"]
    return listed(names)
