"""Everything in a study that needs translating, and what has been translated."""

from collections.abc import Iterator
from dataclasses import dataclass

from annotation.errors import counted, quote
from annotation.models import Item, Study
from annotation.spec import StudySpec
from annotation.studies.texts import merged_options, own_texts, shown_columns, texts_in_language

ItemColumns = dict[int, dict[str, str]]  # all the columns of some items, by their id


@dataclass(frozen=True)
class Passage:
    """One text of the study file or, with `item`, one cell of the items table."""

    place: str
    source: str
    translations: dict[str, str]  # by language; empty text where there is none
    item: Item | None = None
    column: str = ""


def passages(study: Study, spec: StudySpec | None = None, columns: ItemColumns | None = None) -> Iterator[Passage]:
    """Every text that needs translating: as stored, or as it would be with another `spec` and other `columns`."""
    spec, changed = spec or study.spec, columns or {}
    translated = {language: texts_in_language(spec, language) for language in spec.languages[1:]}
    for place, text in own_texts(spec).items():
        yield Passage(place, text, {language: texts.get(place, "") for language, texts in translated.items()})
    shown = shown_columns(spec)
    for item in study.items.order_by("position").iterator():
        item.columns = changed.get(item.pk, item.columns)
        for column in filter(item.piped_values.get, shown):  # an item with no image has no description
            cells = {language: item.columns.get(f"{column}.{language}", "") for language in translated}
            yield Passage(f"items.{item.key}.{column}", item.piped_values[column], cells, item, column)


def missing_translations(study: Study, spec: StudySpec | None = None, columns: ItemColumns | None = None) -> list[str]:
    """A sentence for each language that lacks a translation, and for each option that has no words of its own."""
    spec = spec or study.spec
    missing: dict[str, list[str]] = {language: [] for language in spec.languages[1:]}
    if not missing:
        return []
    for passage in passages(study, spec, columns):
        for language, text in passage.translations.items():
            if not text:
                missing[language].append(passage.place)
    sentences = []
    for language, places in missing.items():
        if places:
            sentences.append(
                f"The {quote(language)} translation lacks {counted(len(places), 'text')}, "
                f"such as {', '.join(places[:3])}. "
                f"Get the sheet to fill in with: bystander translations export {study} --out FILE"
            )
    for language in missing:
        for place in merged_options(spec, language):
            sentences.append(
                f"The {quote(language)} translation of {place} is that of another option, "
                "so raters could not tell them apart."
            )
    return sentences
