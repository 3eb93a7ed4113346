"""The first screen of a study that asks whether a model can be trusted as a judge."""

from collections.abc import Iterator, Sequence

from analysis.analyses.likeness import OVERALL
from analysis.judges.pairs import pair_questions
from analysis.judges.verdicts import JudgeVerdict, Scorecard
from analysis.report.context import ReportContext
from analysis.report.page.charts import Chart, Panel
from analysis.report.page.colours import Series
from analysis.report.page.numbers import listed
from analysis.report.page.summary import Ranked, Ranking, Summary
from analysis.report.page.summary_chart import MOST_ROWS, summary_chart
from analysis.report.sections.judges.judging import RELIABLE_ALPHA, Judging, percent, task_title
from analysis.report.titles import caption
from analysis.stats import MIN_SCENARIOS
from annotation.errors import counted

MOST_FINDINGS = 3
MOST_NAMED = 3
MOST_CHARTED = 4  # judges
REMARKS = {
    JudgeVerdict.ALWAYS_WRONG: "always wrong",
    JudgeVerdict.WORSE: "below the score to beat",
    JudgeVerdict.NO_BETTER: "no better than the score to beat",
    JudgeVerdict.UNCLEAR: "not clearly above the score to beat",
}


def judge_summary(context: ReportContext) -> Summary | None:
    judging = Judging(context)
    if not judging.is_the_point:
        return None
    findings = [*verdict_sentences(judging), *further_sentences(judging, judging.cards[0])]
    return Summary(findings[:MOST_FINDINGS], list(limits_of(judging)), ranking_of(judging), chart_of(judging))


def verdict_sentences(judging: Judging) -> list[str]:
    """Any judge that is always wrong, then the best, then the others that do not beat a fixed answer."""
    always_wrong = [card for card in judging.cards if card.verdict is JudgeVerdict.ALWAYS_WRONG]
    rest = [card for card in judging.cards if card not in always_wrong]
    sentences = [describe_always_wrong(judging, always_wrong)] if always_wrong else []
    if len(judging.cards) == 1:
        if rest:
            return describe_only_judge(judging, rest[0])
        [card] = always_wrong
        to_beat = f"{judging.to_beat(card.source)} would score {percent(card.to_beat.value or 0)}"
        return [*sentences, f"Even {to_beat}, so check that its labels mean what people’s do."]
    if rest:
        sentences.append(describe_best(judging, rest[0]))
    no_better = [card for card in rest[1:] if card.verdict in (JudgeVerdict.WORSE, JudgeVerdict.NO_BETTER)]
    if no_better:
        verb = "is" if len(no_better) == 1 else "are"
        sentences.append(
            f"{names_of(judging, no_better)} {verb} no better than {judging.to_beat(no_better[0].source)}."
        )
    return sentences


def describe_always_wrong(judging: Judging, cards: Sequence[Scorecard]) -> str:
    if len(cards) > 1:
        return f"{names_of(judging, cards)} are always wrong: they never match {reference_name(judging)}."
    [card] = cards
    return (
        f"{names_of(judging, cards)} is always wrong: it never matches {reference_name(judging)}, "
        f"on {items_of(judging, card)}."
    )


def describe_only_judge(judging: Judging, card: Scorecard) -> list[str]:
    name, rule = names_of(judging, [card]), judging.to_beat(card.source)
    score = f"matches {reference_name(judging)} {percent(card.score)} of the time, on {items_of(judging, card)}"
    to_beat = percent(card.to_beat.value or 0)
    if card.verdict in (JudgeVerdict.WORSE, JudgeVerdict.NO_BETTER):
        how = "worse" if card.verdict is JudgeVerdict.WORSE else "no better"
        return [f"{name} is {how} than {rule}, which scores {to_beat}.", f"It {score}."]
    if misses_many(judging, card):
        return [f"{name} {score}.", f"Too many answers are missing to say that it beats {rule} ({to_beat})."]
    if card.verdict is JudgeVerdict.UNCLEAR:
        return [f"{name} {score}.", f"The items are too few to tell whether that beats {rule} ({to_beat})."]
    return [f"{name} {score}.", f"That beats {rule}, which scores {to_beat}."]


def describe_best(judging: Judging, card: Scorecard) -> str:
    rule = f"{judging.to_beat(card.source)} ({percent(card.to_beat.value or 0)})"
    against = {JudgeVerdict.BETTER: "beats", JudgeVerdict.UNCLEAR: "does not clearly beat"}
    verb = against.get(card.verdict, "is no better than")
    start = f"{names_of(judging, [card])} scores highest, matching {reference_name(judging)} {percent(card.score)}"
    if misses_many(judging, card) and card.verdict in against:
        return f"{start} of the time, but many of its answers are missing."
    return f"{start} of the time, which {verb} {rule}."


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
        subject = "it" if len(judging.cards) == 1 else name
        agrees = f"{subject} agrees with the other raters {percent(own)} of the time"
        yield f"On equal terms, {agrees}, and a rater {percent(rater)}."
    yield from describe_weakness(judging, card, name)


def describe_weakness(judging: Judging, card: Scorecard, name: str) -> Iterator[str]:
    """The question, or with one question the reference, on which it clearly does worse than overall."""
    [task, *others] = judging.tasks
    if others:
        figures = {task_title(task): judging.figure("accuracy", task.key, card.source) for task in judging.tasks}
    else:
        recall = (judging.figure("option_recall", task.key, card.source, value) for value in task.variable.values)
        figures = dict(zip(map(caption, task.variable.options), recall, strict=True))
    weak = {label: one.value or 0 for label, one in figures.items() if one.high is not None and one.high < card.score}
    if weak:
        label = min(weak, key=weak.__getitem__)
        where = f"on “{label}”" if others else f"where the reference is “{label}”"
        yield f"{name} is weakest {where}, with {percent(weak[label])} right."


def limits_of(judging: Judging) -> Iterator[str]:
    references = [task.references for task in judging.tasks]
    if not judging.has_several_raters:
        if any((one.is_set & ~one.is_adjudicated).any() for one in references):
            yield "The reference is a single label an item, which can itself be wrong."
    elif judging.raters_alpha is not None and judging.raters_alpha < RELIABLE_ALPHA:
        yield "The raters often differ among themselves, so the reference is uncertain too."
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
    return Ranking("How often each judge is right", "mean_accuracy", "percent", "highest", entries, mark)


def chart_of(judging: Judging) -> Chart:
    """With one question, accuracy on the items of each reference. With several, on each question."""
    context = judging.context
    sources = [card.source for card in judging.cards[:MOST_CHARTED]]
    series = [context.series[source] for source in sources]
    [task, *others] = judging.tasks
    if others or task.variable.has_own_options:
        tasks = [task for task in judging.tasks if sources[0] in judging.judges_of(task)]
        shown = sorted(tasks, key=lambda task: judging.figure("accuracy", task.key, sources[0]).value or 0)[:MOST_ROWS]
        title = "How often it is right on " + ("each question" if len(tasks) <= MOST_ROWS else "the hardest questions")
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
        title, metrics = "How often it is right, for each right answer", ["option_recall"]
        labels = list(map(caption, options))
        estimates = [
            [judging.figure("option_recall", task.key, source, one.value) for one in options] for source in sources
        ]
    panel = Panel("", labels, estimates)
    return summary_chart(
        title, panel, series, style="percent", simulated=context.is_simulation, span=(0, 1), metrics=metrics
    )


def reference_name(judging: Judging) -> str:
    if any(task.references.is_adjudicated.any() for task in judging.tasks):
        return "the reference answer"
    return "the raters’ commonest answer" if judging.has_several_raters else "the reference label"


def items_of(judging: Judging, card: Scorecard) -> str:
    items = counted(card.accuracy.n, "item")
    return f"the {items} that it answered" if misses_many(judging, card) else items


def misses_many(judging: Judging, card: Scorecard) -> bool:
    return judging.context.caveats.by_source[card.source].is_serious


def names_of(judging: Judging, cards: Sequence[Scorecard]) -> str:
    names = [judging.context.name(card.source) for card in cards]
    if len(names) > MOST_NAMED:
        names[MOST_NAMED - 1 :] = [f"{len(names) - MOST_NAMED + 1} others"]
    return listed(names)
