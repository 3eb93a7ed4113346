"""Moves a study file's keys such as `text.de` to where a stored study keeps them."""

from collections.abc import Collection, Mapping
from typing import Any

from annotation.spec.questions import option_keys_of_any_type
from annotation.studies.texts import name_of

# As with a mapping of options, their keys are the user's own.
KEYED_BY_VALUE = ("expect", "translations", "show_if", "factors")


def without_inline_translations(data: dict[str, Any]) -> dict[str, Any]:
    """The same data with every inline translation under `translations`, by language and place."""
    listed = data.get("languages")
    languages = [str(code).lower() for code in listed[1:]] if isinstance(listed, list) else []
    found: dict[str, dict[str, Any]] = {}
    plain: dict[str, Any] = take_translations(data, "", languages, found)
    given = plain.get("translations", {})
    if found and isinstance(given, dict):
        merged = {language: as_mapping(given.get(language)) | texts for language, texts in found.items()}
        plain["translations"] = given | merged
    return plain


def as_mapping(given: Any) -> dict[str, Any]:
    return given if isinstance(given, dict) else {}


def take_translations(part: Any, place: str, languages: Collection[str], found: dict[str, dict[str, Any]]) -> Any:
    """A copy of the part at `place` without its translations, which go into `found`."""
    if isinstance(part, list):
        entries = list(part)
        for index, entry in enumerate(part):
            if isinstance(entry, dict):
                entries[index] = take_translations(entry, f"{place}{name_of(entry, index + 1)}.", languages, found)
        return entries
    if not isinstance(part, dict):
        return part
    kept = {}
    for key, value in part.items():
        name, _, language = key.rpartition(".")
        if name and language.lower() in languages:
            found.setdefault(language.lower(), {}).update(by_place(place + name, value, part))
        elif isinstance(value, dict) and (key in KEYED_BY_VALUE or key in option_keys_of_any_type()):
            kept[key] = value
        else:
            kept[key] = take_translations(value, f"{place}{key}.", languages, found)
    return kept


def by_place(place: str, translation: Any, holder: Mapping[str, Any]) -> dict[str, Any]:
    """The texts that one inline key gives, by their places. `holder` is the mapping that it stands in."""
    if isinstance(translation, dict):  # options.de: {value: label}
        return {f"{place}.{value}.label": label for value, label in translation.items()}
    if place == "title":  # raters see it only when there is no public title
        return {} if "public_title" in holder else {"public_title": translation}
    return {place: translation}
