"""Each judge against the references: overall, by option, and as a confusion matrix."""

from collections.abc import Sequence

from analysis.analyses.likeness import OVERALL
from analysis.judges.accuracy import CELL_MARK
from analysis.judges.scope import Task
from analysis.report.context import ReportContext
from analysis.report.page.blocks import Block, Cell, Display, Paragraph, ReportSection, ReportTable, TableRow
from analysis.report.page.numbers import Style
from analysis.report.sections.judges.judging import Judging, task_title
from analysis.report.titles import caption
from analysis.results.table import Address
from annotation.errors import counted

# Each column's heading and style, by metric.
Columns = dict[str, tuple[str, Style]]

OVERALL_SCORES: Columns = {
    "mean_accuracy": ("Accuracy", "percent"),
    "mean_majority_accuracy": ("Score to beat", "percent"),
    "mean_accuracy_gain": ("Gain, points", "points"),
}
SCORES: Columns = {
    "accuracy": ("Accuracy", "percent"),
    "majority_accuracy": ("Score to beat", "percent"),
    "accuracy_gain": ("Gain, points", "points"),
    "balanced_accuracy": ("Balanced accuracy", "percent"),
    "cohen_kappa": ("Kappa", "decimal"),
    "weighted_kappa": ("Weighted kappa", "decimal"),
}
MATCHED: Columns = {
    "agreement": ("The judge", "percent"),
    "human_agreement": ("A rater", "percent"),
    "agreement_gap": ("Gap, points", "points"),
}
BY_OPTION: Columns = {
    "option_precision": ("Precision", "percent"),
    "option_recall": ("Recall", "percent"),
}
RATES: Columns = {
    "share": ("The judge’s raw rate", "percent"),
    "ppi_share": ("Corrected by people’s labels", "percent"),
}
MOST_OPEN_ROWS = 12
MOST_OPTIONS = 12  # of a matrix that fits the page
MOST_ROWS = 400
MOST_MATRICES, MOST_OPEN_MATRICES = 30, 3


def accuracy_section(context: ReportContext) -> ReportSection | None:
    judging = Judging(context)
    if not judging.is_the_point:
        return None
    blocks: list[Block] = [Paragraph(describe_references(judging.tasks))]
    if len(judging.tasks) > 1:
        rows = [source_row(context, OVERALL_SCORES, OVERALL, card.source) for card in judging.cards]
        blocks.append(ReportTable("Over all questions", ["Judge", *headings(OVERALL_SCORES), "Items"], rows))
    blocks.append(task_table(judging, "Accuracy, beside the score to beat", SCORES))
    if judging.has_several_raters:
        hint = (
            "A rater helps to make the commonest answer, and a judge does not. Here both are scored against the same "
            "other raters, so the two can be compared. Adjudication plays no part in it."
        )
        blocks.append(task_table(judging, "The judge beside a rater", MATCHED, hint))
    gist = "How often each judge gives the reference answer, beside always giving the commonest one."
    return ReportSection("accuracy", "Against the reference", blocks, "Accuracy", gist=gist)


def describe_references(tasks: Sequence[Task]) -> str:
    """Says what counts as right, and how much was left out."""
    adjudicated = sum(int(task.references.is_adjudicated.sum()) for task in tasks)
    ties = sum(int(task.references.is_tied.sum()) for task in tasks)
    total = sum(int(task.references.is_set.sum()) for task in tasks)
    has_several = any((task.references.ratings > 1).any() for task in tasks)
    by_raters = "the raters’ commonest answer" if has_several else "its one rater’s answer"
    sentences = [f"An item’s reference is {by_raters}. There are {counted(total, 'reference')}."]
    if adjudicated:
        sentences = [
            f"An item’s reference is the answer that a reviewer set, or else {by_raters}. "
            f"A reviewer set {adjudicated:,} of the {counted(total, 'reference')}."
        ]
    if has_several:
        sentences.append(
            f"A tie has no reference and is left out: there {'is' if ties == 1 else 'are'} {ties or 'none'}."
        )
    return " ".join(sentences)


def task_table(judging: Judging, title: str, columns: Columns, hint: str = "") -> ReportTable:
    """A row for each judge, under each variable."""
    context = judging.context
    columns = with_figures(judging, columns)
    rows = []
    for task in judging.tasks:
        own = [source_row(context, columns, task.key, source) for source in judging.judges_of(task)]
        rows += [TableRow(task_title(task)), *own] if own and len(judging.tasks) > 1 else own
    return ReportTable(title, ["Judge", *headings(columns), "Items"], rows, hint, display_for(rows))


def with_figures(judging: Judging, columns: Columns) -> Columns:
    """Those of the columns in which some judge has a figure, and always the first."""
    addresses = [(task.key, card.source) for task in judging.tasks for card in judging.cards]
    first = next(iter(columns))
    return {
        metric: column
        for metric, column in columns.items()
        if metric == first or any(judging.figure(metric, *address).value is not None for address in addresses)
    }


def source_row(context: ReportContext, columns: Columns, question: str, source: str) -> TableRow:
    first = context.results.get(Address(next(iter(columns)), question, "", source))
    cells = [*cells_of(context, columns, question, "", source), Cell(f"{first.n:,}" if first else "")]
    return TableRow(context.name(source), cells, context.series[source])


def cells_of(context: ReportContext, columns: Columns, question: str, option: str, source: str) -> list[Cell]:
    return [context.cell(Address(metric, question, option, source), style) for metric, (_, style) in columns.items()]


def headings(columns: Columns) -> list[str]:
    return [heading for heading, _ in columns.values()]


def display_for(rows: Sequence[TableRow]) -> Display:
    if len(rows) <= MOST_OPEN_ROWS:
        return "open"
    return "folded" if len(rows) <= 5 * MOST_OPEN_ROWS else "appendix"


def options_section(context: ReportContext) -> ReportSection | None:
    judging = Judging(context)
    tasks = [task for task in judging.tasks if not task.variable.has_own_options]
    scored = [(task, source) for task in tasks for source in judging.judges_of(task)]
    if not (scored and judging.is_the_point):
        return None
    blocks: list[Block] = [option_table(judging, scored)]
    with_judges = [task for task in tasks if judging.judges_of(task)]
    drawn = [task for task in with_judges if task.option_count <= MOST_OPTIONS][:MOST_MATRICES]
    blocks += [confusion_table(judging, task, is_alone=len(drawn) == 1) for task in drawn]
    if len(drawn) < len(with_judges):
        blocks.append(Paragraph("results.csv has the confusion matrices that are not shown here.", kind="hint"))
    gist = "Which answers each judge finds, which it confuses, and how often it gives each."
    is_long = len(drawn) > MOST_OPEN_MATRICES
    return ReportSection("confusion", "Answer by answer", blocks, "By answer", is_folded=is_long, gist=gist)


def option_table(judging: Judging, scored: Sequence[tuple[Task, str]]) -> ReportTable:
    context = judging.context
    is_corrected = any(
        judging.figure("ppi_share", task.key, source, task.variable.values[0]).value is not None
        for task, source in scored
    )
    rates = RATES if is_corrected else {"share": RATES["share"]}
    rows = []
    for task, source in scored:
        if len(scored) > 1:
            rows.append(TableRow(subject_of(judging, task, source)))
        for option in task.variable.options:
            scores = cells_of(context, BY_OPTION, task.key, option.value, source)
            people = context.cell(Address("share", task.key, option.value, context.people), "percent")
            own_rates = cells_of(context, rates, task.key, option.value, source)
            rows.append(TableRow(caption(option), [*scores, people, *own_rates]))
    hint = "A judge’s raw rate carries its bias. " + (
        "The corrected rate is what people would say of all the items that the judge answered, if the labelled ones "
        "are a random part of them."
        if is_corrected
        else "Once it has also answered items that nobody labelled, a corrected rate stands beside it."
    )
    if len(rows) > MOST_ROWS:
        hint += " These are the first rows, and all are in results.csv."
    columns = ["Answer", *headings(BY_OPTION), "People’s rate", *headings(rates)]
    return ReportTable("Precision, recall and rates", columns, rows[:MOST_ROWS], hint, display_for(rows))


def confusion_table(judging: Judging, task: Task, *, is_alone: bool) -> ReportTable:
    """One variable's matrix for each judge, one below the other."""
    context, options, sources = judging.context, task.variable.options, judging.judges_of(task)
    rows = []
    for source in sources:
        if len(judging.cards) > 1:
            rows.append(TableRow(context.name(source)))
        for reference in options:
            cells = [f"{reference.value}{CELL_MARK}{answer.value}" for answer in options]
            counts = [context.cell(Address("confusion", task.key, cell, source), "count") for cell in cells]
            rows.append(TableRow(caption(reference), counts))
    title = f"Confusion matrix: {task_title(task)}" if len(judging.tasks) > 1 else "Confusion matrix"
    columns = ["Reference", *(f"Said {caption(option)}" for option in options)]
    hint = "An item with several samples is shared out among their answers."
    return ReportTable(title, columns, rows, hint, display_for(rows) if is_alone else "appendix")


def subject_of(judging: Judging, task: Task, source: str) -> str:
    name = judging.context.name(source)
    return f"{name} on {task_title(task)}" if len(judging.tasks) > 1 else name
