"""The leading figures with excluded raters put back."""

from dataclasses import dataclass

from analysis.analyses.exclusions import Restored
from analysis.analyses.likeness import OVERALL
from analysis.claims.findings import LIKENESS_METRICS, Findings, Gap
from analysis.report.context import ReportContext
from analysis.report.gap_tables import gap_style
from analysis.report.page.blocks import (
    Block,
    Display,
    Paragraph,
    ReportSection,
    ReportTable,
    TableRow,
    figure_cell,
    words_cell,
)
from analysis.report.page.numbers import Style
from analysis.results.table import Address
from annotation.errors import counted


@dataclass(frozen=True)
class Conclusion:
    """A leading figure, and whether what it shows changes with the excluded raters."""

    address: Address
    label: str
    style: Style
    changes: bool


def exclusions_section(context: ReportContext) -> ReportSection | None:
    restored = context.restored
    if not restored:
        return None
    rows = []
    change_count = 0
    for source in context.others:
        conclusions = conclusions_about(context, restored, source)
        if conclusions:
            rows.append(TableRow(context.name(source)))
            rows += [conclusion_row(context, restored, conclusion) for conclusion in conclusions]
            change_count += sum(conclusion.changes for conclusion in conclusions)

    sentences = [describe_moves(context, restored)]
    gist = "No conclusion changes." if rows else "How far the raters’ figures move."
    if change_count:
        gist = f"{counted(change_count, 'conclusion')} {'changes' if change_count == 1 else 'change'}."
    sentences.append("People who withdrew are never put back.")
    blocks: list[Block] = [Paragraph(" ".join(sentences))]
    if rows:
        hint = "A conclusion is that a source has a clear gap on a question, or a distance or spread gap beyond chance."
        columns = ["Figure", "As reported", "With the excluded", "Conclusion"]
        display: Display = "open" if change_count else "folded"
        blocks.append(ReportTable("The leading figures, both ways", columns, rows, hint, display))
    return ReportSection("exclusions", "If excluded raters are put back", blocks, "Exclusions", gist=gist)


def conclusions_about(context: ReportContext, restored: Restored, source: str) -> list[Conclusion]:
    """A source's distance and spread gap, its largest claim, and each claim that is made only one way."""
    conclusions = {}
    for metric, label in zip(LIKENESS_METRICS, ("Distance", "Spread gap"), strict=True):
        address = Address(metric, OVERALL, "", source)
        if address in context.findings.corrected:
            conclusions[address] = Conclusion(address, label, "fine", verdict_changes(context, restored, address))

    before = claims_by_question(context.findings, source)
    after = claims_by_question(restored.findings, source)
    largest = list(before.values())[:1]
    lost = [gap for question, gap in before.items() if question not in after]
    gained = [gap for question, gap in after.items() if question not in before]
    made_one_way = {gap.address for gap in lost + gained}
    for gap in largest + lost + gained:
        changes = verdict_changes(context, restored, gap.address) or gap.address in made_one_way
        conclusions[gap.address] = Conclusion(gap.address, gap.quantity.title, gap_style(gap.quantity), changes)
    return list(conclusions.values())


def claims_by_question(findings: Findings, source: str) -> dict[str, Gap]:
    """The first gap of each claim, largest claim first."""
    return {gaps[0].quantity.question.key: gaps[0] for gaps in findings.claims(source)}


def verdict_changes(context: ReportContext, restored: Restored, address: Address) -> bool:
    """Whether a figure is clear only one way, or is clear and changes its sign."""
    was_clear = context.findings.is_clear(address)
    is_reversed = (context.results[address].value or 0) * (restored.figures[address].value or 0) < 0
    return was_clear != restored.findings.is_clear(address) or (was_clear and is_reversed)


def conclusion_row(context: ReportContext, restored: Restored, conclusion: Conclusion) -> TableRow:
    cells = [
        context.cell(conclusion.address, conclusion.style),
        figure_cell(restored.figures[conclusion.address], conclusion.style, metric=conclusion.address.metric),
        words_cell("Changes" if conclusion.changes else "Holds"),
    ]
    return TableRow(conclusion.label, cells)


def describe_moves(context: ReportContext, restored: Restored) -> str:
    """Says how far the raters' own shares move."""
    moves = []
    for quantity in context.quantities.headline:
        if quantity.metric == "mean":
            continue
        address = quantity.address(context.people)
        before, after = context.results[address].value, restored.figures[address].value
        if before is not None and after is not None:
            moves.append(abs(before - after))
    start = f"With {counted(restored.rater_count, 'excluded rater')} put back"
    if not moves:
        return f"{start}, the study has its only answers."
    return f"{start}, none of the raters’ shares moves by more than {max(moves) * 100:.1f} points."
