"""The table that several sections share: people's figures, and each other source's gap from them."""

from collections.abc import Mapping, Sequence

from analysis.data.quantities import Quantity
from analysis.report.context import ReportContext, group_by
from analysis.report.page.blocks import Cell, Display, ReportTable, TableRow, figure_cell
from analysis.report.page.numbers import Style
from analysis.report.titles import full_title, turn_title

# Under each heading, the quantities with their labels.
QuantityGroups = Mapping[str, Sequence[tuple[str, Quantity]]]

SHADES = (0.03, 0.1, 0.2)  # of a quantity's range


def by_question(quantities: Sequence[Quantity]) -> QuantityGroups:
    """A group for each question, under its title. Questions that have the same title also show their keys."""
    is_one_family = len({quantity.question.family for quantity in quantities}) == 1
    title_for = turn_title if is_one_family else full_title
    by_key = group_by(quantities, lambda quantity: quantity.question.key)
    titles = [title_for(members[0].question) for members in by_key.values()]
    groups = {}
    for title, (key, members) in zip(titles, by_key.items(), strict=True):
        heading = title if titles.count(title) == 1 else f"{title} ({key})"
        groups[heading] = [(quantity.label, quantity) for quantity in members]
    return groups


def gap_table(context: ReportContext, title: str, groups: QuantityGroups, display: Display = "open") -> ReportTable:
    quantities = [quantity for members in groups.values() for _, quantity in members]
    others = [source for source in context.series if source != context.people]
    others = [source for source in others if has_gaps(context, source, quantities)]
    rows = []
    for heading, members in groups.items():
        if heading:
            rows.append(TableRow(heading))
        for label, quantity in members:
            level = context.cell(quantity.address(context.people), level_style(quantity))
            gaps = [gap_cell(context, quantity, source) for source in others]
            rows.append(TableRow(label, [level, *gaps]))
    unit = "in points" if gap_style(quantities[0]) == "points" else "on the same scale"
    hint = (
        f"The first column is the raters’ figure. The others are each source’s gap from it, {unit}, on the items "
        "that both rated: orange is more, blue is less, and bold is beyond chance."
    )
    columns = ["Answer", context.name(context.people), *map(context.name, others)]
    return ReportTable(title, columns, rows, hint if others else "", display)


def has_gaps(context: ReportContext, source: str, quantities: Sequence[Quantity]) -> bool:
    """Whether a source can be compared with people on any of these quantities."""
    return any(context.results[quantity.gap_address(source)].n for quantity in quantities)


def gap_cell(context: ReportContext, quantity: Quantity, source: str) -> Cell:
    address = quantity.gap_address(source)
    estimate = context.results[address]
    if not estimate.n:
        return Cell("–")
    classes = shade_class(quantity, estimate.value or 0)
    could_lead = address in context.findings.corrected
    is_clear = context.findings.is_clear(address) if could_lead else context.is_notable(address)
    return figure_cell(
        estimate, gap_style(quantity), f"{classes} clear" if is_clear else classes, metric=address.metric
    )


def shade_class(quantity: Quantity, gap: float) -> str:
    """The CSS class that colours a gap by its direction and size."""
    span = 1 if quantity.metric == "contrast" else quantity.span or 1
    shade = sum(abs(gap) / span >= threshold for threshold in SHADES)
    if not shade:
        return ""
    return f"more-{shade}" if gap > 0 else f"less-{shade}"


def level_style(quantity: Quantity) -> Style:
    """How a source's own figure for this quantity is written."""
    if quantity.metric.startswith("mean"):
        return "decimal"
    return "points" if quantity.metric == "contrast" else "percent"


def gap_style(quantity: Quantity) -> Style:
    """How a gap in this quantity is written."""
    return "signed" if quantity.metric.startswith("mean") else "points"
