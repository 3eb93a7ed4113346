"""What each source answered, question by question, and where it is furthest from people."""

from collections.abc import Sequence

from analysis.claims.findings import Gap
from analysis.data.quantities import Quantity
from analysis.data.variable_kinds import is_on_a_scale
from analysis.report.context import ReportContext, group_by, keys_of
from analysis.report.gap_tables import by_question, gap_style, gap_table, has_gaps
from analysis.report.page.blocks import (
    Block,
    Cell,
    Paragraph,
    ReportSection,
    ReportTable,
    TableRow,
    figure_cell,
    words_cell,
)
from analysis.report.sections.kinds.display_logic import whom_it_rests_on
from analysis.report.sections.kinds.numbers import numbers_section
from analysis.report.sections.kinds.own_options import own_option_sections
from analysis.report.sections.kinds.rankings import ranking_sections
from analysis.report.source_charts import (
    quantity_plans,
    source_chart,
    unequal_items_hint,
)
from analysis.report.titles import family_title, full_title
from analysis.stats import AMPLE_SCENARIOS, MIN_SCENARIOS
from annotation.errors import counted

GAPS_SHOWN = 6
GAPS_SHOWN_OF_MANY = 3  # for each source, when there are more than two
MOST_SECTIONS = 8
MOST_LEVELS_ON_A_LINE = 7


def largest_gaps_section(context: ReportContext) -> ReportSection | None:
    shown = GAPS_SHOWN if len(context.others) <= 2 else GAPS_SHOWN_OF_MANY
    rows = []
    for source in context.others:
        gaps = largest_gap_of_each_question(context, source)
        if gaps:
            rows.append(TableRow(context.name(source)))
            rows += [gap_row(context, gap) for gap in gaps[:shown]]
    if not rows:
        return None
    title = "The largest gaps in shares"
    hint = (
        "A source’s share minus the raters’, in percentage points, averaged over the items that both rated: the "
        "largest of each question. The largest of many gaps are large partly by luck, so “beyond chance” has Holm’s "
        f"correction over the findings’ {counted(len(context.findings.corrected), 'test')}, at 5%, and an interval "
        f"can miss 0 without it. A test needs {AMPLE_SCENARIOS} scenarios and more than one rater."
    )
    table = ReportTable(title, ["Question", "Answer", "Gap", "Items", "Beyond chance?"], rows, hint)
    return ReportSection("gaps", title, [table], "Largest gaps")


def largest_gap_of_each_question(context: ReportContext, source: str) -> list[Gap]:
    """The gaps in shares that have an interval, one for each question, largest first."""
    gaps = context.findings.gaps(source)
    in_shares = [gap for gap in gaps if gap.estimate.scenarios >= MIN_SCENARIOS and gap.quantity.metric != "mean"]
    by_key = group_by(in_shares, lambda gap: gap.quantity.question.key)
    largest = [max(of_question, key=gap_rank) for of_question in by_key.values()]
    return sorted(largest, key=gap_rank, reverse=True)


def gap_rank(gap: Gap) -> tuple[float, bool]:
    """Orders gaps by size. Of two that mirror each other, the positive one is the larger."""
    return round(gap.size, 9), gap.value > 0


def gap_row(context: ReportContext, gap: Gap) -> TableRow:
    findings = context.findings
    if gap.address not in findings.corrected:
        verdict = "Not tested"
    elif findings.is_explained(gap.address):
        verdict = "Cannot tell: the missing replies could explain it"
    else:
        verdict = "Yes" if findings.is_clear(gap.address) else "Cannot tell"
    cells = [
        words_cell(gap.quantity.answer),
        figure_cell(gap.estimate, gap_style(gap.quantity), metric=gap.address.metric),
        Cell(f"{gap.estimate.n:,}"),
        words_cell(verdict),
    ]
    return TableRow(full_title(gap.quantity.question), cells)


def question_sections(context: ReportContext) -> list[ReportSection]:
    """A section for each question. Scales share one, as numbers do, and so do the choices once there are many."""
    answers = [quantity for quantity in context.quantities.answers if not quantity.is_rank]
    on_scales = [quantity for quantity in answers if is_on_a_scale(quantity.question)]
    of_choices = [quantity for quantity in answers if not is_on_a_scale(quantity.question)]
    families = group_by(of_choices, lambda quantity: quantity.question.family).values()
    if len(families) > MOST_SECTIONS:
        parts = [("Answers", [quantity for family in families for quantity in family])]
    else:
        parts = [(family_title(family[0].question), family) for family in families]
    sections = []
    for number, (title, quantities) in enumerate(parts, start=1):
        sections.append(ReportSection(f"part-{number}", title, choice_blocks(context, title, quantities)))
    if on_scales:
        sections.append(ReportSection("ratings", "Ratings on scales", scale_blocks(context, on_scales), "Scales"))
    numbers = numbers_section(context)
    return [*sections, *filter(None, [numbers]), *ranking_sections(context), *own_option_sections(context)]


def choice_blocks(context: ReportContext, title: str, quantities: Sequence[Quantity]) -> list[Block]:
    keys = keys_of(quantities)
    groups = by_question(quantities)
    of_picks = [quantity for quantity in context.quantities.of_picks if quantity.key in keys]
    strengths = [quantity for quantity in context.quantities.strengths if quantity.key in keys]

    verb = "picked" if of_picks else "chose"
    chart_title = f"{title}: share of ratings that {verb} each option"
    if strengths:
        chart_title += ", at any strength"
    blocks = whom_it_rests_on(context, [quantity.question for quantity in quantities])
    blocks += source_chart(context, chart_title, quantity_plans(groups), keys)
    blocks += unequal_items_hint(context, keys)
    if of_picks:
        hint = "This counts picks, not strengths. A rating can hold several, so the shares need not sum to 100%."
        blocks.append(Paragraph(hint, kind="hint"))

    is_compared = any(has_gaps(context, source, quantities) for source in context.others)
    table_title = "Over- and under-prediction of each option" if is_compared else "The shares as a table"
    blocks.append(gap_table(context, table_title, groups, "folded"))
    if of_picks:
        blocks.append(
            gap_table(context, "As shares of all picks, which sum to 100%", by_question(of_picks), "appendix")
        )
    if strengths:
        blocks.append(gap_table(context, "Mean strength, when picked", by_question(strengths), "appendix"))
    return blocks


def scale_blocks(context: ReportContext, quantities: Sequence[Quantity]) -> list[Block]:
    keys = keys_of(quantities)
    groups = by_question(quantities)
    has_off_scale = any(quantity.question.off_scale for quantity in quantities)
    suits_lines = not has_off_scale and all(len(levels) <= MOST_LEVELS_ON_A_LINE for levels in groups.values())
    line_columns = 0 if suits_lines else None
    plans = quantity_plans(groups)
    blocks = whom_it_rests_on(context, [quantity.question for quantity in quantities])
    blocks += source_chart(context, "Share of ratings at each level", plans, keys, line_columns=line_columns)
    blocks += unequal_items_hint(context, keys)

    means = [(full_title(mean.question), mean) for mean in context.quantities.means if is_on_a_scale(mean.question)]
    blocks.append(gap_table(context, "Mean ratings", {"": means}))
    if has_off_scale:
        blocks.append(Paragraph("The means leave out the answers that are off the scale.", kind="hint"))
    blocks.append(gap_table(context, "Each level as a table", groups, "appendix"))
    return blocks
