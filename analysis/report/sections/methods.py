"""Who answered, how the models were run, and how the figures were made."""

from collections import Counter
from statistics import mean, stdev

import numpy as np

from analysis.data.demographics import chosen_in
from analysis.report.context import ReportContext
from analysis.report.page.blocks import Block, Paragraph, Row, Section, Table, Terms, words_cell
from analysis.report.page.numbers import listed, written
from analysis.report.titles import caption, full_title
from analysis.stats import AMPLE_SCENARIOS, MIN_SCENARIOS
from analysis.stats.intervals.bootstrap import REPLICATES
from analysis.stats.intervals.resampler import FEWER_REPLICATES
from annotation.errors import counted
from annotation.questions.instrument import Instrument
from annotation.questions.question import Question
from annotation.questions.spelling import as_number
from annotation.questions.variables import Answers, VariableKind
from annotation.respondents.ratings import HUMAN

NOT_SUMMARISED = "This kind of answer is not summarised."
SMALLEST_COUNT = 5  # fewer people than this could be recognised


def methods(context: ReportContext) -> Section:
    metadata = context.metadata
    raters = " ".join(filter(None, [on_raters(context), metadata.funnel or metadata.descriptions.get(HUMAN, "")]))
    blocks: list[Block] = [Paragraph(raters, "Raters.")] if raters else []
    blocks += [*demographics(context), *runs(context), Terms(how_it_is_counted(context), "How it is counted")]
    return Section("methods", "Methods", blocks)


def on_raters(context: ReportContext) -> str:
    sentences = []
    for people in (context.dataset.people, *context.dataset.cohorts):
        if people.rater_count and context.dataset.asked and not any(map(people.has_answered, context.dataset.asked)):
            sentences.append(f"{context.name(people.name)}: {counted(people.rater_count, 'rater')}, all blank.")
        elif people.rater_count:
            each = np.unique(people.item, return_counts=True)[1]
            extent = f"{each.min():,}" if each.min() == each.max() else f"from {each.min():,} to {each.max():,}"
            scenarios = counted(context.dataset.scenarios_among(people.item), "scenario")
            sentences.append(
                f"{context.name(people.name)}: {counted(people.rater_count, 'rater')}, on "
                f"{counted(len(each), 'item')} "
                f"in {scenarios}. Ratings of each item: {extent}."
            )
    if context.dataset.cohorts:
        sentences.append(
            f"Cohorts are not pooled: each is compared with {context.name(context.people)}, as a model is."
        )
    return " ".join(sentences)


def demographics(context: ReportContext) -> list[Block]:
    labels, known = context.dataset.rater_labels, context.metadata.demographics
    blocks: list[Block] = []
    for people in (context.dataset.people, *context.dataset.cohorts):
        sheets = [known[labels[rater]] for rater in np.unique(people.rater) if labels[rater] in known]
        summaries = [(full_title(q), summary_of(q, sheets)) for q in context.metadata.demographic_questions.questions]
        summaries += platform_summaries(sheets, context.metadata.demographic_questions)
        if rows := [Row(title, [words_cell(summary)]) for title, summary in summaries if summary]:
            title = f"The sample: {context.name(people.name)}" if context.dataset.cohorts else "The sample"
            blocks.append(Table(title, ["Question", f"Answers of {counted(len(sheets), 'rater')}"], rows))
    return blocks


def platform_summaries(sheets: list[Answers], asked: Instrument) -> list[tuple[str, str]]:
    """What a platform knows, under keys such as `prolific.age`. It declares no options, so a rare value is unnamed."""
    summaries = []
    for key in sorted({key for sheet in sheets for key in sheet if "." in key} - asked.variables.keys()):
        platform, _, name = key.partition(".")
        values = [str(sheet[key]) for sheet in sheets if sheet.get(key)]
        numbers = [number for value in values if (number := as_number(value)) is not None]
        common = [(value, n) for value, n in Counter(sorted(values)).most_common() if n >= SMALLEST_COUNT]
        summary = (
            mean_and_sd(numbers)
            if len(numbers) == len(values)
            else "; ".join(f"{value}: {with_share(n, len(sheets))}" for value, n in common)
        )
        summaries.append((f"{name.replace('_', ' ').capitalize()} (from {platform.capitalize()})", summary))
    return summaries


def mean_and_sd(numbers: list[float]) -> str:
    return f"Mean {mean(numbers):.1f}, SD {stdev(numbers):.1f}" if len(numbers) >= SMALLEST_COUNT else ""


def with_share(count: int, total: int) -> str:
    return f"{count:,} ({written(count / total, 'percent', is_round=True)})"


def summary_of(question: Question, sheets: list[Answers]) -> str:
    """Typed answers are summarised only if they are numbers, since words can identify someone."""
    if not question.is_multiple_choice:
        numbers = [number for sheet in sheets if (number := as_number(str(sheet.get(question.key) or ""))) is not None]
        return mean_and_sd(numbers) if numbers or question.variable_kind == VariableKind.TEXT else NOT_SUMMARISED
    counts = Counter(caption(option) for sheet in sheets for option in chosen_in(question, sheet))
    return "; ".join(
        f"{label}: {with_share(n, len(sheets))}" if n >= SMALLEST_COUNT else f"{label}: under {SMALLEST_COUNT}"
        for label in map(caption, question.options)
        if (n := counts[label]) and len(sheets) >= SMALLEST_COUNT
    )


def runs(context: ReportContext) -> list[Block]:
    metadata, rows = context.metadata, []
    models = [model.name for model in context.dataset.models]
    for label in dict.fromkeys([*models, *(name for name in metadata.descriptions if name != HUMAN)]):
        facts, description = metadata.facts.get(label), metadata.descriptions.get(label, "")
        settings = "\n".join(f"{name}: {value}" for name, value in facts.settings.items()) if facts else ""
        if facts and facts.is_advice:
            description += (
                " A judge read these answers out of free advice. They are compared with people’s on the variables "
                "that they cover."
            )
        outcomes = "\n".join(f"{n:,} {outcome}" for outcome, n in facts.outcomes.items()) if facts else ""
        if description or settings:
            rows.append(
                Row(
                    label,
                    [words_cell(text) for text in (description, settings, outcomes)],
                    context.series.get(label) if label in models else None,
                )
            )
    used = [column for column in range(3) if any(row.cells[column].text for row in rows)]
    columns = ["Run", *(("About", "Settings", "Samples")[column] for column in used)]
    rows = [Row(row.heading, [row.cells[column] for column in used], row.series) for row in rows]
    groups = [
        Paragraph(f"pools the answers of {listed([member.name for member in members])}.", context.name(name))
        for name, members in context.dataset.groups.items()
    ]
    return [Table("The models’ runs", columns, rows), *groups] if rows else list(groups)


def how_it_is_counted(context: ReportContext) -> list[tuple[str, str]]:
    scoring = context.dataset.questionnaire.scoring
    gold = "at least two yeses" if scoring.gold == "at_least_two" else "a strict majority"
    ties = "count as no" if scoring.ties == "negative" else "are left out"
    icc = (
        "a logistic model with crossed intercepts, fitted to how often pairs of answers match"
        if scoring.icc == "logistic"
        else "ICC(1,1)"
    )
    tests = len(context.findings.corrected)
    claims = (
        f"The opening rests on {counted(tests, 'test')} under one Holm correction, so the chance of any false claim is "
        "about 5%."
        if tests
        else "No gap could be tested."
    )
    return [
        (
            "Words",
            "A source is a cohort of people or a model. A rating is one rater’s answers to one item, or one sample of "
            "a model’s. A variable is a question, or one option of a question that takes several. Twins are items "
            "that are versions of one scenario.",
        ),
        (
            "Missing answers",
            "A blank, refused or failed answer is left out of every estimate. A model’s gap is claimed only if it "
            "would stand had every missing reply told against it. Each rating counts once.",
        ),
        (
            "Intervals",
            f"95%, from {REPLICATES:,} resamples of the scenarios ({FEWER_REPLICATES} in splits, curves and "
            "correlations), with twins kept together. A jackknife widens them for raters’ own leans, with "
            f"Student’s t when raters are few. With fewer than {MIN_SCENARIOS} scenarios there is none.",
        ),
        (
            "Claims",
            f"{claims} A test needs {AMPLE_SCENARIOS} scenarios that both sources rated, and more than one rater.",
        ),
        (
            "Rules",
            f"For classification and for agreement on an option, the unit is the {scoring.unit}. A gold label takes "
            f"{gold}, and ties {ties}. An option’s ICC is from {icc}.",
        ),
        ("Figures", "Every one is in results.csv, with its count and, where it is undefined, the reason."),
    ]
