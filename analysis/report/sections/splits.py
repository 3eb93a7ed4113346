"""The answers in groups of items and in groups of raters."""

from functools import partial

from django.utils.text import Truncator

from analysis.data.dataset import Group, Split
from analysis.data.quantities import Quantity
from analysis.report.context import PanelPlan, ReportContext, gap_style, keys_of, level_style
from analysis.report.page.blocks import Block, Paragraph, Row, Section, Table, figure_cell, words_cell
from analysis.report.sections.measures import featured
from analysis.report.titles import full_title, title_of
from analysis.results.table import Address
from analysis.stats import AMPLE_SCENARIOS
from annotation.errors import counted

PANELS, DIFFERENCES_SHOWN, LABEL_LETTERS = 3, 6, 42
FEWEST_ANSWERS, FEWEST_EXPECTED = 10, 30


def splits(context: ReportContext) -> Section | None:
    dataset, quantities = context.dataset, context.quantities
    if not (dataset.splits and dataset.people.rater_count and quantities.answers):
        return None
    shown = (featured(context) or quantities.measures or quantities.answers)[:PANELS]
    blocks: list[Block] = [
        Paragraph(
            "These are exploratory. Each group of the raters’ answers is set against the other groups of its split, "
            "with the Benjamini–Hochberg correction. results.csv has each source’s gaps in each group"
            f"{', on the derived measures' if quantities.measures else ''}."
        )
    ]
    for split in dataset.splits:
        blocks += [*differences(context, split), *chart(context, split, shown)]
    return Section("splits", "Groups of items and of raters", blocks, "Splits")


def chart(context: ReportContext, split: Split, quantities: list[Quantity]) -> list[Block]:
    is_of_raters = split.of == "raters"
    plans: list[PanelPlan] = [
        (
            title_of(q.label, full_title(q.question)),
            [(with_size(g) if is_of_raters else g.label, partial(q.address, group=g.name)) for g in split.groups],
        )
        for q in quantities
    ]
    title = f"By {split.title}: share of ratings{', with each group’s raters in brackets' if is_of_raters else ''}"
    return context.chart(title, plans, keys_of(quantities), sources=[context.people] if is_of_raters else None)


def with_size(group: Group) -> str:
    """Shortened here, or the chart would cut the count off a long label."""
    return f"{Truncator(group.label).chars(LABEL_LETTERS)} ({len(group.members):,})"


def differences(context: ReportContext, split: Split) -> list[Block]:
    """With two groups, one against the other says it all."""
    groups = split.groups[:1] if len(split.groups) == 2 else split.groups
    tests = [
        (group, quantity, address)
        for group in groups
        for quantity in context.quantities.headline
        if context.results[address := quantity.versus_rest_address(context.people, group.name)].scenarios
        >= AMPLE_SCENARIOS
    ]
    lead, notable = f"By {split.title}:", [test for test in tests if is_sound(context, *test[1:], test[0].name)]
    if not tests:
        return [Paragraph(f"no group has the {AMPLE_SCENARIOS} scenarios that a test needs.", lead)]
    if not notable:
        return [Paragraph(f"none of {counted(len(tests), 'difference')} stands out from chance.", lead)]
    notable.sort(key=lambda test: -abs(context.results[test[2]].value or 0) / test[1].span)
    rows = [
        Row(
            group.label,
            [
                words_cell(quantity.title),
                context.cell(quantity.address(context.people, group.name), level_style(quantity)),
                figure_cell(context.results[address], gap_style(quantity)),
            ],
        )
        for group, quantity, address in notable[:DIFFERENCES_SHOWN]
    ]
    return [
        Paragraph(
            f"{len(notable):,} of {counted(len(tests), 'difference')} stand{'s' if len(notable) == 1 else ''} out "
            "from chance.",
            lead,
        ),
        Table(f"The largest differences by {split.title}", ["Group", "Answer", "In the group", "Minus the rest"], rows),
    ]


def is_sound(context: ReportContext, quantity: Quantity, address: Address, group: str) -> bool:
    """A side that hardly ever gives an answer has almost no variance, which would pass for certainty.

    It still counts if the other side's share would have had it give that answer far more often.
    """
    if not context.is_notable(address):
        return False
    if quantity.metric == "mean":
        return True
    own, difference = context.results[quantity.address(context.people, group)], context.results[address]
    share = own.value or 0
    rest = share - (difference.value or 0)
    return all(
        seen * n >= FEWEST_ANSWERS or expected * n >= FEWEST_EXPECTED
        for one, other, n in ((share, rest, own.n), (rest, share, difference.n - own.n))
        for seen, expected in ((one, other), (1 - one, 1 - other))
    )
