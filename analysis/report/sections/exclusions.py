"""The leading figures with excluded raters put back."""

from analysis.analyses.likeness import OVERALL
from analysis.claims.findings import LIKENESS_METRICS
from analysis.report.context import ReportContext, gap_style
from analysis.report.page.blocks import Block, Paragraph, Row, Section, Table, figure_cell, words_cell
from analysis.report.page.numbers import Style
from analysis.results.table import Address
from annotation.errors import counted


def exclusions(context: ReportContext) -> Section | None:
    if not (restored := context.restored):
        return None
    before, after, rows, changes = context.findings, restored.findings, [], 0
    for source in context.others:
        told: dict[Address, tuple[str, Style]] = {
            address: (name, "fine")
            for metric, name in zip(LIKENESS_METRICS, ("Distance", "Spread gap"), strict=True)
            if (address := Address(metric, OVERALL, "", source)) in before.corrected
        }
        claimed = [{gaps[0].quantity.question.key: gaps[0] for gaps in one.claims(source)} for one in (before, after)]
        changed = [gap for one, other in (claimed, claimed[::-1]) for key, gap in one.items() if key not in other]
        told |= {
            g.address: (g.quantity.title, gap_style(g.quantity)) for g in [*list(claimed[0].values())[:1], *changed]
        }
        rows += [Row(context.name(source))] if told else []
        for address, (label, style) in told.items():
            is_reversed = (context.results[address].value or 0) * (restored.figures[address].value or 0) < 0
            has_changed = (
                before.is_clear(address) != after.is_clear(address)
                or (before.is_clear(address) and is_reversed)
                or any(g.address == address for g in changed)
            )
            changes += has_changed
            cells = [context.cell(address, style), figure_cell(restored.figures[address], style)]
            rows.append(Row(label, [*cells, words_cell("Changes" if has_changed else "Holds")]))
    shares = [q.address(context.people) for q in context.quantities.headline if q.metric != "mean"]
    pairs = [(context.results[address].value, restored.figures[address].value) for address in shares]
    moves = [abs(a - b) for a, b in pairs if a is not None and b is not None]
    text = f"With {counted(restored.rater_count, 'excluded rater')} put back"
    text += (
        f", none of the raters’ shares moves by more than {max(moves) * 100:.1f} points."
        if moves
        else ", the study has its only answers."
    )
    if rows:
        text += (
            f" {counted(changes, 'conclusion')} {'changes' if changes == 1 else 'change'}."
            if changes
            else " No conclusion changes."
        )
    blocks: list[Block] = [Paragraph(f"{text} People who withdrew are never put back.")]
    hint = "A conclusion is that a source has a clear gap on a question, or a distance or spread gap beyond chance."
    columns = ["Figure", "As reported", "With the excluded", "Conclusion"]
    blocks += (
        [Table("The leading figures, both ways", columns, rows, hint, "open" if changes else "folded")] if rows else []
    )
    return Section("exclusions", "If excluded raters are put back", blocks, "Exclusions")
