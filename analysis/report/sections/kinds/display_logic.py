"""Says on whom the figures rest, of a question that not everyone was asked."""

from collections.abc import Iterable

from analysis.report.context import ReportContext, group_by
from analysis.report.page.blocks import Block, Paragraph, ReportTable, TableRow
from analysis.report.page.numbers import listed
from analysis.report.titles import caption, family_title, full_title
from analysis.results.table import Address
from annotation.questions.question import Question

SELF_SELECTED = (
    "Each source’s own earlier answers decide when it is asked, so a gap here is between the ratings that got this far."
)


def whom_it_rests_on(context: ReportContext, questions: Iterable[Question]) -> list[Block]:
    """A note on those of the questions that have a `show_if`, and a table of how often each source was asked."""
    conditional = {question.key: question for question in questions if question.show_if}
    if not conditional:
        return []
    families = group_by(conditional.values(), lambda question: question.family).values()
    sentences = [describe_condition(context, turns) for turns in families]
    sentences.append("The figures count only those who were asked.")
    if context.others:
        sentences.append(SELF_SELECTED)
    rows = []
    for key, question in conditional.items():
        cells = [context.cell(Address("asked_share", key, "", source), "percent") for source in context.sources]
        rows.append(TableRow(full_title(question), cells))
    table = ReportTable("The share of ratings that were asked", ["Question", *map(context.name, context.sources)], rows)
    return [Paragraph(" ".join(sentences), kind="note"), table]


def describe_condition(context: ReportContext, turns: list[Question]) -> str:
    """A family whose turns each look at their own turn of another is described once."""
    by_key = {question.key: question for question in context.dataset.instrument.questions}
    clauses = []
    for position, condition in enumerate(turns[0].show_if):
        is_one_question = len({turn.show_if[position].key for turn in turns}) == 1
        title = (full_title if is_one_question else family_title)(by_key[condition.key])
        answers = " or ".join(f"“{caption(option)}”" for option in condition.options)
        clauses.append(f"{answers} for “{title}”")
    return f"“{family_title(turns[0])}” was asked only after the answer {listed(clauses)}."
