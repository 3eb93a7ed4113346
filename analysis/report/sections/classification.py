"""Measures as classification tasks."""

from analysis.analyses.classification import tasks_of
from analysis.data.quantities import Quantity
from analysis.report.context import ReportContext, keys_of
from analysis.report.page.blocks import (
    Block,
    Cell,
    Paragraph,
    ReportSection,
    ReportTable,
    TableRow,
)
from analysis.report.sections.measures import by_measure
from analysis.report.source_charts import (
    PanelPlan,
    address_by_source,
    source_chart,
)
from analysis.report.titles import full_title, title_of
from analysis.results.table import Address
from analysis.stats import Estimate
from annotation.errors import counted

SCORES = {"precision": "Precision", "recall": "Recall", "f1": "F1", "always_yes_f1": "Always-yes F1"}


def classification_section(context: ReportContext) -> ReportSection | None:
    tasks = tasks_of(context.dataset)
    if not any(gold_ties(context, task).n for task in tasks):
        return None
    plans = [score_plan("precision", tasks), score_plan("recall", tasks)]
    blocks: list[Block] = [
        Paragraph(describe_rules(context, tasks)),
        Paragraph(
            "These scores reward the majority’s answer, and where it is mostly yes, saying yes every time scores well. "
            "The raters’ own scores come from leaving each rater out and voting among the rest. That gold label rests "
            "on one rater fewer than a model’s, so the two are not strictly comparable."
        ),
        f1_table(context, tasks),
        *source_chart(context, "Precision and recall", plans, keys_of(tasks), style="decimal", span=(0, 1)),
        score_table(context, tasks),
    ]
    return ReportSection("classification", "Measures as classification", blocks, "Classification")


def gold_ties(context: ReportContext, task: Quantity) -> Estimate:
    return context.results[Address("gold_ties", task.key, "", context.people)]


def task_title(task: Quantity) -> str:
    return title_of(task.label, full_title(task.question))


def score_plan(metric: str, tasks: list[Quantity]) -> PanelPlan:
    return SCORES[metric], [(task_title(task), address_by_source(metric, task.key)) for task in tasks]


def describe_rules(context: ReportContext, tasks: list[Quantity]) -> str:
    """Says how the gold labels were made."""
    scoring = context.dataset.questionnaire.scoring
    unit = "the scenario, with its twins pooled" if scoring.unit == "scenario" else "the item"
    start = f"The unit is {unit}, and it needs two human answers. Its gold label is yes when"
    if scoring.gold == "at_least_two":
        return f"{start} at least two answers are yes, so there are no ties."
    ties = sum(round(gold_ties(context, task).value or 0) for task in tasks)
    treatment = "counts as no" if scoring.ties == "negative" else "is left out"
    return (
        f"{start} more than half of the answers are yes. An even split is a tie, and {treatment}. "
        f"There {'is' if ties == 1 else 'are'} {counted(ties, 'tie')} in {counted(len(tasks), 'task')}."
    )


def f1_table(context: ReportContext, tasks: list[Quantity]) -> ReportTable:
    rows = []
    for title, members in by_measure(tasks).items():
        rows.append(TableRow(title))
        for label, task in members:
            ties = gold_ties(context, task)
            always_yes = context.cell(Address("always_yes_f1", task.key, "", context.people), "decimal")
            scores = [context.cell(Address("f1", task.key, "", source), "decimal") for source in context.sources]
            rows.append(TableRow(label, [Cell(f"{ties.value:,.0f} of {ties.n:,}"), always_yes, *scores]))
    columns = ["Task", "Ties", "Always yes", *map(context.name, context.sources)]
    return ReportTable("F1, beside its baselines", columns, rows)


def score_table(context: ReportContext, tasks: list[Quantity]) -> ReportTable:
    rows = []
    for task in tasks:
        rows.append(TableRow(task_title(task)))
        for source in context.sources:
            scores = [context.cell(Address(metric, task.key, "", source), "decimal") for metric in SCORES]
            unit_count = context.results[Address("f1", task.key, "", source)].n
            rows.append(TableRow(context.name(source), [*scores, Cell(f"{unit_count:,}")], context.series[source]))
    columns = ["Source", *SCORES.values(), f"{context.dataset.questionnaire.scoring.unit.capitalize()}s"]
    hint = (
        "Each source’s always-yes baseline is on its own items. results.csv adds each split, and one model against "
        "another."
    )
    return ReportTable("Precision, recall and F1 as a table", columns, rows, hint, "appendix")
