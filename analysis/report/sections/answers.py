"""What each source answered, question by question, and where it is furthest from people."""

from collections.abc import Sequence

from analysis.claims.findings import Gap
from analysis.data.quantities import Quantity
from analysis.data.variable_kinds import is_on_a_scale
from analysis.report.context import PanelPlan, ReportContext, gap_style, grouped, keys_of
from analysis.report.page.blocks import Block, Cell, Paragraph, Row, Section, Table, figure_cell, words_cell
from analysis.report.titles import family_title, full_title, turn_title
from analysis.stats import AMPLE_SCENARIOS, MIN_SCENARIOS
from annotation.errors import counted

GAPS_SHOWN, GAPS_SHOWN_OF_MANY = 6, 3
MOST_SECTIONS = 8


def largest_gaps(context: ReportContext) -> Section | None:
    shown = GAPS_SHOWN if len(context.others) <= 2 else GAPS_SHOWN_OF_MANY
    rows = []
    for source in context.others:
        gaps = [
            g
            for g in context.findings.gaps(source)
            if g.estimate.scenarios >= MIN_SCENARIOS and g.quantity.metric != "mean"
        ]
        largest = [max(own, key=rank) for own in grouped(gaps, lambda gap: gap.quantity.question.key).values()]
        rows += [Row(context.name(source))] if largest else []
        rows += [gap_row(context, gap) for gap in sorted(largest, key=rank, reverse=True)[:shown]]
    if not rows:
        return None
    title = "The largest gaps in shares"
    hint = (
        "A source’s share minus the raters’, in percentage points, averaged over the items that both rated: the "
        "largest of each question. The largest of many gaps are large partly by luck, so “beyond chance” has Holm’s "
        f"correction over the opening’s {counted(len(context.findings.corrected), 'test')}, at 5%, and an interval "
        f"can miss 0 without it. A test needs {AMPLE_SCENARIOS} scenarios and more than one rater."
    )
    return Section(
        "gaps",
        title,
        [Table(title, ["Question", "Answer", "Gap", "Items", "Beyond chance?"], rows, hint)],
        "Largest gaps",
    )


def rank(gap: Gap) -> tuple[float, bool]:
    return round(gap.size, 9), gap.value > 0


def gap_row(context: ReportContext, gap: Gap) -> Row:
    verdict = "Yes" if context.findings.is_clear(gap.address) else "Cannot tell"
    if context.findings.is_explained(gap.address):
        verdict = "Cannot tell: the missing replies could explain it"
    cells = [
        words_cell(gap.quantity.label),
        figure_cell(gap.estimate, gap_style(gap.quantity)),
        Cell(f"{gap.estimate.n:,}"),
        words_cell(verdict if gap.address in context.findings.corrected else "Not tested"),
    ]
    return Row(full_title(gap.quantity.question), cells)


def questions(context: ReportContext) -> list[Section]:
    """Scales share one section, and so do the other questions once there are many."""
    answers = context.quantities.answers
    families = grouped((q for q in answers if not is_on_a_scale(q.question)), lambda q: q.question.family)
    if len(families) > MOST_SECTIONS:
        parts = [("Answers", [quantity for family in families.values() for quantity in family])]
    else:
        parts = [(family_title(family[0].question), family) for family in families.values()]
    sections = [Section(f"part-{n}", title, choices(context, title, own)) for n, (title, own) in enumerate(parts, 1)]
    if on_scales := [quantity for quantity in answers if is_on_a_scale(quantity.question)]:
        sections.append(Section("ratings", "Ratings on scales", scales(context, on_scales), "Scales"))
    return sections


def by_question(quantities: Sequence[Quantity]) -> dict[str, list[tuple[str, Quantity]]]:
    is_one_family = len({quantity.question.family for quantity in quantities}) == 1
    title = turn_title if is_one_family else full_title
    questions = list(grouped(quantities, lambda quantity: quantity.question.key).values())
    titles = [title(own[0].question) for own in questions]
    return {
        name if titles.count(name) == 1 else f"{name} ({own[0].question.key})": [(q.label, q) for q in own]
        for name, own in zip(titles, questions, strict=True)
    }


def share_plans(quantities: Sequence[Quantity]) -> list[PanelPlan]:
    return [(title, [(label, q.address) for label, q in rows]) for title, rows in by_question(quantities).items()]


def choices(context: ReportContext, title: str, quantities: Sequence[Quantity]) -> list[Block]:
    keys, all_of = keys_of(quantities), context.quantities
    of_picks, strengths = ([q for q in kind if q.key in keys] for kind in (all_of.of_picks, all_of.strengths))
    what = f"{'picked' if of_picks else 'chose'} each option{', at any strength' if strengths else ''}"
    blocks = [
        *context.chart(f"{title}: share of ratings that {what}", share_plans(quantities), keys),
        *context.unequal_items(keys),
    ]
    if of_picks:
        blocks.append(
            Paragraph(
                "This counts picks, not strengths. A rating can hold several, so the shares need not sum to 100%.",
                kind="hint",
            )
        )
    has_gaps = any(context.results[q.gap_address(source)].n for q in quantities for source in context.others)
    table_title = "Over- and under-prediction of each option" if has_gaps else "The shares as a table"
    blocks.append(context.gap_table(table_title, by_question(quantities), display="folded"))
    for table_title, own in (
        ("As shares of all picks, which sum to 100%", of_picks),
        ("Mean strength, when picked", strengths),
    ):
        blocks += [context.gap_table(table_title, by_question(own), display="appendix")] if own else []
    return blocks


def scales(context: ReportContext, quantities: Sequence[Quantity]) -> list[Block]:
    means, keys = [(full_title(q.question), q) for q in context.quantities.means], keys_of(quantities)
    plans = share_plans(quantities)
    has_off_scale = any(q.question.off_scale for q in quantities)
    is_ordinary = all(len(labels) <= 7 for _, labels in plans) and not has_off_scale
    left_out = [Paragraph("The means leave out the answers that are off the scale.", kind="hint")]
    return [
        *context.chart("Share of ratings at each level", plans, keys, line_columns=0 if is_ordinary else None),
        *context.unequal_items(keys),
        context.gap_table("Mean ratings", {"": means}),
        *(left_out if has_off_scale else []),
        context.gap_table("Each level as a table", by_question(quantities), display="appendix"),
    ]
