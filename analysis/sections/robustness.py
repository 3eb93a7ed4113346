"""What else the figures might have been: with excluded raters, on unrated items, and in a published study."""

from analysis.analyses.likeness import OVERALL
from analysis.analyses.published import PublishedRow
from analysis.findings import LIKENESS_METRICS
from analysis.page.blocks import Block, Cell, Paragraph, Row, Section, Table, figure_cell, words_cell
from analysis.page.numbers import Style, written
from analysis.result_table import Address
from analysis.sections.material import Material, gap_style
from analysis.titles import title_of, turn_title
from annotation.errors import counted


def exclusions(material: Material) -> Section | None:
    if not (restored := material.restored):
        return None
    before, after, rows, changes = material.findings, restored.findings, [], 0
    for source in material.others:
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
        rows += [Row(material.name(source))] if told else []
        for address, (label, style) in told.items():
            is_reversed = (material.results[address].value or 0) * (restored.figures[address].value or 0) < 0
            has_changed = (
                before.is_clear(address) != after.is_clear(address)
                or (before.is_clear(address) and is_reversed)
                or any(g.address == address for g in changed)
            )
            changes += has_changed
            cells = [material.cell(address, style), figure_cell(restored.figures[address], style)]
            rows.append(Row(label, [*cells, words_cell("Changes" if has_changed else "Holds")]))
    shares = [q.address(material.people) for q in material.quantities.headline if q.metric != "mean"]
    pairs = [(material.results[address].value, restored.figures[address].value) for address in shares]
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


def predicted(material: Material) -> Section | None:
    quantities = material.quantities
    shown = [
        *(quantities.measures or (q for q in quantities.answers if q.question.type == "choice")),
        *quantities.means,
    ]
    rows = []
    for source in material.others:
        addresses = {q: q.address(source)._replace(metric=f"ppi_{q.metric}") for q in shown}
        own = {q: address for q, address in addresses.items() if address in material.results}
        rows += [Row(f"With {material.name(source)}")] if own else []
        for quantity, address in own.items():
            style: Style = "decimal" if quantity.metric == "mean" else "percent"
            addresses_shown = (quantity.address(material.people), address, quantity.address(source))
            rows.append(Row(quantity.title, [material.cell(one, style) for one in addresses_shown]))
    if not rows:
        return None
    title = "What people would say of every item"
    hint = (
        "Prediction-powered estimates. The model’s answers to the unrated items add precision, and people’s answers to "
        "the rest cancel its bias. The model alone is shown for comparison, and estimates nothing about people."
    )
    columns = ["Answer", "People alone", "People with the model", "The model alone"]
    return Section("predicted", title, [Table(title, columns, rows, hint)], "Unrated items")


def published(material: Material) -> Section | None:
    if not (publication := material.publication):
        return None
    turns = {v.key: turn_title(q) for q in material.dataset.instrument.questions for v in q.variables}
    turns |= {measure.variable.key: turn_title(measure.question) for measure in material.dataset.measures}
    blocks: list[Block] = [Paragraph(f"The published figures are from {publication.citation} {publication.basis}")]
    if material.is_simulation:
        blocks.append(Paragraph("This study is a simulation, so any likeness to them was put there.", kind="note"))
    for table in publication.tables:
        rows = [
            Row(
                title_of(row.label, turns.get(key, "")),
                [Cell(as_published(row, value) + ("†" if row.is_second_hand else "")), own_cell(material, row, key)],
            )
            for row in table.rows
            for key, value in row.values.items()
        ]
        hint = (
            "† From public articles on the paper, and not from its tables."
            if any(row.is_second_hand for row in table.rows)
            else ""
        )
        blocks.append(
            Table(
                table.title,
                ["Figure", "Published", "This study"],
                rows,
                hint,
                "appendix" if table.is_folded else "open",
            )
        )
    return Section("published", "Beside the published figures", blocks, "Published")


def as_published(row: PublishedRow, value: float) -> str:
    """With the digits that were published, and no more."""
    return f"{round(value * 100, 6):g}%" if row.is_percent else f"{value:.3f}".removesuffix("0")


def own_cell(material: Material, row: PublishedRow, key: str) -> Cell:
    style: Style = "percent" if row.is_percent else "decimal"
    if row.of == "people":
        return material.cell(row.own_address(key, material.people), style)
    estimates = [material.results[row.own_address(key, model.name)] for model in material.dataset.models]
    values = [estimate.value for estimate in estimates if estimate.value is not None]
    if len(values) < 2:
        return figure_cell(next((estimate for estimate in estimates if estimate.value is not None), None), style)
    return Cell(f"{written(min(values), style)} to {written(max(values), style)}", counted(len(values), "model"))
