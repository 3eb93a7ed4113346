"""What sways a choice between two texts."""

from analysis.judges.pairs import pair_questions
from analysis.report.context import ReportContext
from analysis.report.page.blocks import Block, Paragraph, ReportSection, ReportTable, TableRow
from analysis.report.sections.judges.accuracy import Columns, cells_of, display_for, headings
from analysis.report.sections.judges.judging import Judging
from analysis.report.titles import full_title

HABITS: Columns = {
    "swap_consistency": ("Consistency when swapped", "percent"),
    "first_side_share": ("First side wins", "percent"),
    "longer_text_share": ("Longer text wins", "percent"),
    "longer_text_gap": ("Beyond people, points", "points"),
}
HINT = (
    "With no pull, the first side wins 50% of the time. The longer text may really be the better one, so a judge’s "
    "liking for it is read beside people’s."
)


def pairs_section(context: ReportContext) -> ReportSection | None:
    judging, questions = Judging(context), pair_questions(context.dataset)
    rows: list[TableRow] = []
    blocks: list[Block] = []
    for question in questions:
        key = question.variables[0].key
        sources = [
            source for source in context.sources if any(judging.figure(metric, key, source).n for metric in HABITS)
        ]
        if sources and len(questions) > 1:
            rows.append(TableRow(full_title(question)))
        on = f" on “{full_title(question)}”" if len(questions) > 1 else ""
        for source in sources:
            name = context.name(source)
            rows.append(TableRow(name, cells_of(context, HABITS, key, "", source), context.series[source]))
            if any(model.name == source for model in context.dataset.models):
                blocks += [Paragraph(f"{habit}{on}.", name, "finding") for habit in judging.habits(key, source)]
    if not rows:
        return None
    blocks.append(ReportTable("Sides and lengths", ["Source", *headings(HABITS)], rows, HINT, display_for(rows)))
    gist = "Whether a choice between two texts follows their order or their length."
    return ReportSection("pairs", "What sways a choice between two", blocks, "Sides and lengths", gist=gist)
