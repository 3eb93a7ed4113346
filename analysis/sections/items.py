"""The items on which the other sources part most from people."""

from analysis.page.blocks import Block, Paragraph, Quotation, Section
from analysis.sections.material import Material
from analysis.titles import caption, variable_title

QUOTED_CHARACTERS = 900


def items(material: Material) -> Section | None:
    if not material.parted:
        return None
    texts = material.background.item_texts([item.key for item in material.parted])
    blocks: list[Block] = [
        Paragraph(
            "The items with the largest distance over all questions, each with the question on which it is largest. "
            "One item has few answers, so these are partly luck: read them as examples."
        )
    ]
    for item in material.parted:
        answers = [
            (
                material.series[source],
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
        about = f"{variable_title(item.question, item.variable)} (item {item.key}, distance {item.distance:.2f})"
        blocks.append(Quotation(quoted, about, answers))
    return Section("items", "The items on which they part most", blocks, "Items")
