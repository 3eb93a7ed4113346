"""Measures as classification tasks."""

from analysis.analyses.classification import tasks_of
from analysis.data.quantities import Quantity
from analysis.report.context import ReportContext, at, keys_of
from analysis.report.page.blocks import Block, Cell, Paragraph, Row, Section, Table
from analysis.report.sections.measures import by_measure
from analysis.report.titles import full_title, title_of
from analysis.results.table import Address
from annotation.errors import counted

SCORES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


def classification(context: ReportContext) -> Section | None:
    tasks = tasks_of(context.dataset)
    if not any(context.results[Address("gold_ties", task.key, "", context.people)].n for task in tasks):
        return None
    plans = [(name, [(task_title(task), at(metric, task.key)) for task in tasks]) for metric, name in SCORES.items()]
    blocks: list[Block] = [
        Paragraph(rules(context, tasks)),
        Paragraph(
            "These scores reward the majority’s answer, and where it is mostly yes, saying yes every time scores well. "
            "The raters’ own scores come from leaving each rater out and voting among the rest. That gold label rests "
            "on one rater fewer than a model’s, so the two are not strictly comparable."
        ),
        f1_table(context, tasks),
        *context.chart("Precision and recall", plans[:2], keys_of(tasks), style="decimal", span=(0, 1)),
        score_table(context, tasks),
    ]
    return Section("classification", "Measures as classification", blocks, "Classification")


def task_title(task: Quantity) -> str:
    return title_of(task.label, full_title(task.question))


def rules(context: ReportContext, tasks: list[Quantity]) -> str:
    scoring = context.dataset.questionnaire.scoring
    unit = "the scenario, with its twins pooled" if scoring.unit == "scenario" else "the item"
    start = f"The unit is {unit}, and it needs two human answers. Its gold label is yes when"
    if scoring.gold == "at_least_two":
        return f"{start} at least two answers are yes, so there are no ties."
    ties = sum(round(context.results[Address("gold_ties", task.key, "", context.people)].value or 0) for task in tasks)
    treatment = "counts as no" if scoring.ties == "negative" else "is left out"
    return (
        f"{start} more than half of the answers are yes. An even split is a tie, and {treatment}. "
        f"There {'is' if ties == 1 else 'are'} {counted(ties, 'tie')} in {counted(len(tasks), 'task')}."
    )


def f1_table(context: ReportContext, tasks: list[Quantity]) -> Table:
    sources, people, rows = [context.people, *context.others], context.people, []
    for title, alike in by_measure(tasks).items():
        rows.append(Row(title))
        for label, task in alike:
            ties = context.results[Address("gold_ties", task.key, "", people)]
            scores = [
                Address("always_yes_f1", task.key, "", people),
                *(Address("f1", task.key, "", s) for s in sources),
            ]
            cells = [Cell(f"{ties.value:,.0f} of {ties.n:,}"), *(context.cell(score, "decimal") for score in scores)]
            rows.append(Row(label, cells))
    return Table("F1, beside its baselines", ["Task", "Ties", "Always yes", *map(context.name, sources)], rows)


def score_table(context: ReportContext, tasks: list[Quantity]) -> Table:
    rows, metrics = [], {**SCORES, "always_yes_f1": "Always-yes F1"}
    for task in tasks:
        rows.append(Row(task_title(task)))
        for source in (context.people, *context.others):
            count = Cell(f"{context.results[Address('f1', task.key, '', source)].n:,}")
            cells = [context.cell(Address(metric, task.key, "", source), "decimal") for metric in metrics]
            rows.append(Row(context.name(source), [*cells, count], context.series[source]))
    columns = ["Source", *metrics.values(), f"{context.dataset.questionnaire.scoring.unit.capitalize()}s"]
    hint = (
        "Each source’s always-yes baseline is on its own items. results.csv adds each split, and one model against "
        "another."
    )
    return Table("Precision, recall and F1 as a table", columns, rows, hint, "appendix")
