"""Moves a study file's keys such as `text.de` to where a stored study keeps them."""

from collections.abc import Collection, Mapping
from typing import Any

from annotation.spec.questions import option_keys_of_any_type
from annotation.studies.texts import name_of

KEYED_BY_VALUE = ("expect", "translations")  # as with a mapping of options, their keys are the user's own


def without_inline_translations(data: dict[str, Any]) -> dict[str, Any]:
    listed = data.get("languages")
    languages = [str(code).lower() for code in listed[1:]] if isinstance(listed, list) else []
    found: dict[str, dict[str, Any]] = {}
    plain: dict[str, Any] = strip(data, "", languages, found)
    if found and isinstance(given := plain.get("translations", {}), dict):
        plain["translations"] = given | {code: as_mapping(given.get(code)) | texts for code, texts in found.items()}
    return plain


def as_mapping(given: Any) -> dict[str, Any]:
    return given if isinstance(given, dict) else {}


def strip(part: Any, place: str, languages: Collection[str], found: dict[str, dict[str, Any]]) -> Any:
    if isinstance(part, list):
        return [
            strip(entry, f"{place}{name_of(entry, number)}.", languages, found) if isinstance(entry, dict) else entry
            for number, entry in enumerate(part, start=1)
        ]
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
            kept[key] = strip(value, f"{place}{key}.", languages, found)
    return kept


def by_place(place: str, translation: Any, holder: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(translation, dict):  # options.de: {value: label}
        return {f"{place}.{value}.label": label for value, label in translation.items()}
    if place == "title":  # raters see it only when there is no public title
        return {} if "public_title" in holder else {"public_title": translation}
    return {place: translation}
