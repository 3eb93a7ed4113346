"""The items on which the other sources part most from people."""

from analysis.report.context import ReportContext
from analysis.report.page.blocks import Block, Paragraph, Quotation, Section
from analysis.report.page.numbers import listed
from analysis.report.sections.opening import has_distance
from analysis.report.titles import caption, variable_title

QUOTED_CHARACTERS = 900
BY_MISMATCH = (
    "The items on which a rater’s answer and a source’s most often differ, each with the question on which they differ "
    "most. Raters differ from one another too, so even a source that answers as they do has such items."
)


def items(context: ReportContext) -> Section | None:
    if not context.parted:
        return None
    texts = context.metadata.item_texts([item.key for item in context.parted])
    is_by_distance = context.parted[0].metric == "distance"
    luck = "One item has few answers, so these are partly luck: read them as examples."
    blocks: list[Block] = [Paragraph(f"{on_distance(context) if is_by_distance else BY_MISMATCH} {luck}")]
    for item in context.parted:
        answers = [
            (
                context.series[source],
                ", ".join(
                    f"{caption(option)} ×{n}"
                    for n, option in sorted(zip(counts, item.variable.options, strict=True), key=lambda pair: -pair[0])
                    if n
                ),
            )
            for source, counts in item.counts.items()
        ]
        text = texts.get(item.key) or f"Item {item.key}"
        quoted = text if len(text) <= QUOTED_CHARACTERS else f"{text[:QUOTED_CHARACTERS]}…"
        figure = f"distance {item.distance:.2f}" if is_by_distance else f"{item.distance:.0%} of pairs differ"
        about = f"{variable_title(item.question, item.variable)} (item {item.key}, {figure} over all questions)"
        blocks.append(Quotation(quoted, about, answers))
    return Section("items", "The items on which they part most", blocks, "Items")


def on_distance(context: ReportContext) -> str:
    text = "The items with the largest distance over all questions, each with the question on which it is largest."
    sources = context.dataset.compared
    counted = [context.name(source.name) for source in sources if has_distance(context, source)]
    return text if len(counted) == len(sources) else f"{text} Only the answers of {listed(counted)} give a distance."
