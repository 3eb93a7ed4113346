"""An item as the report quotes it: laid out as raters saw it, or as the start of its text if it is long."""

from collections.abc import Sequence

from django.utils.text import Truncator

from analysis.report.context import ReportContext
from analysis.report.page.blocks import Quotation
from analysis.report.page.colours import Series
from annotation.files.study_file.items import ItemRow
from annotation.items.content import excerpt_of, image_description, is_plain, item_as_text
from annotation.items.markup import item_html
from annotation.spec import Questionnaire

QUOTED_CHARACTERS = 900
LAID_OUT_CHARACTERS = 6_000  # it is in a box that scrolls


def quotation_of(
    context: ReportContext, key: str, about: str, answers: Sequence[tuple[Series, str]], metrics: Sequence[str] = ()
) -> Quotation:
    """An image is given by its description, as the report travels further than the study's images may."""
    spec, item = context.dataset.questionnaire, context.dataset.items.get(key)
    if not item:  # a dataset holds its items only if it needs their columns
        text = context.metadata.item_texts([key]).get(key)
        if not text or spec.pair:
            return Quotation(excerpt_of(spec, text or f"Item {key}", QUOTED_CHARACTERS), about, answers, metrics)
        item = ItemRow(key, text, "", {})
    text = item_as_text(spec, item) or f"Item {key}"
    is_laid_out = not is_plain(spec) and len(text) <= LAID_OUT_CHARACTERS
    html = item_html(spec, item, names_sides=True) if is_laid_out else None
    start = Truncator(text).chars(QUOTED_CHARACTERS)
    return Quotation(f"{start} {described_image(spec, item)}".strip(), about, answers, metrics, html)


def described_image(spec: Questionnaire, item: ItemRow) -> str:
    """An item's image in words, or nothing if it has none."""
    description = image_description(spec, item)
    return f"[{description}]" if description else ""
