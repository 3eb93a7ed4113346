"""Checks a study file's data against its shape, and words what is wrong for a researcher."""

import re
from collections.abc import Collection, Iterator
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from annotation.errors import quote, suggest
from annotation.files.yaml.reading import Location
from annotation.spec import Option, Part, StudySpec
from annotation.spec.questions import option_keys_of_any_type
from annotation.spec.registry import TypeRegistry
from annotation.spec.study import LANGUAGE_PATTERN

Problem = tuple[Location, str]
T = TypeVar("T")

LISTS_WITH_TYPES = ("questions", "demographics", "checks")
WORDING = {
    "missing": "is required",
    "union_tag_not_found": "needs a 'type'",
    "list_type": "must be a list: [a, b], or indented lines that each start with '- '",
    "string_type": "must be text. Put quotes around text that starts with a brace or holds ': '",
    "string_too_short": "must not be empty",
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), "must hold keys and values"),
    **dict.fromkeys(("int_parsing", "int_from_float"), "must be a whole number"),
    "float_parsing": "must be a number",
    "date_from_datetime_parsing": "must be a date, such as 2030-12-31",
    "bool_parsing": "must be true or false",
}


def parts_in(annotation: Any) -> list[type[Part]]:
    if isinstance(annotation, type) and issubclass(annotation, Part):
        return [annotation]
    if isinstance(annotation, TypeRegistry):
        return annotation.specs
    return [part for argument in get_args(annotation) for part in parts_in(argument)]


def keys_beside(location: Location, shape: type[Part]) -> set[str]:
    """Those that could stand where the last key of `location` does."""
    parts = [shape]
    for step in location[:-1]:
        if fields := [part.model_fields[str(step)] for part in parts if step in part.model_fields]:
            parts = [part for field in fields for part in parts_in(field.annotation)]
    keys = {key for part in parts for key in part.model_fields}
    return keys | {"extends"} if parts == [StudySpec] else keys


def shape_problems(error: ValidationError, shape: type[Part] = StudySpec) -> Iterator[Problem]:
    for details in error.errors():
        location: Location = details["loc"]
        if location[0] in LISTS_WITH_TYPES:
            location = location[:2] + location[3:]  # pydantic puts the entry's type into the path
        if details["type"] == "union_tag_invalid":
            location = (*location, "type")
        yield (
            location,
            (
                unlisted_language(details)
                or misplaced_key(details, location, shape)
                or describe(details, keys_beside(location, shape))
            ),
        )


def unlisted_language(details: ErrorDetails) -> str:
    """Advice for a key such as `text.de`, or nothing for any other fault."""
    key = str(details["loc"][-1])
    if details["type"] == "extra_forbidden" and re.fullmatch(rf"\w+\.{LANGUAGE_PATTERN}", key):
        return f"needs its language listed at the top, as in 'languages: [en, {key.rpartition('.')[2]}]'."
    return ""


def misplaced_key(details: ErrorDetails, location: Location, shape: type[Part]) -> str:
    """Advice for an unknown key that comes of a missing indent or missing quotes, or nothing for any other fault."""
    if details["type"] != "extra_forbidden":
        return ""
    key = str(location[-1])
    if len(location) == 1:
        holders = [
            name for name in shape.model_fields if key in keys_beside((name, key), shape) and holds_parts(shape, name)
        ]
        if holders:
            return f"is not a known key here. If it belongs under {' or '.join(holders[:3])}, indent this line."
    elif len(location) > 2 and location[-3] in option_keys_of_any_type() and not suggest(key, Option.model_fields):
        return (
            "is not a known key here. If this is one option, put quotes around this text. "
            "If it is a value and its label, list them all in the form {value: label, …}."
        )
    return ""


def holds_parts(shape: type[Part], name: str) -> bool:
    return bool(parts_in(shape.model_fields[name].annotation))


def describe(details: ErrorDetails, known: Collection[str] = ()) -> str:
    context = details.get("ctx", {})
    match details["type"]:
        case "extra_forbidden":
            key = str(details["loc"][-1])
            return f"is not a known key here.{suggest(key, {*known} - {key})}"
        case "union_tag_invalid":
            return f"{quote(context['tag'])} is not one of {context['expected_tags']}."
        case "too_short":
            return f"needs at least {context['min_length']} {'entry' if context['min_length'] == 1 else 'entries'}."
        case "too_long":
            return f"can hold at most {context['max_length']} entry."
        case "value_error":
            return f"{context['error']}."
        case kind:
            return WORDING.get(kind, details["msg"].replace("Input should", "must", 1)) + "."


def sound_entries(entries: Any, adapter: TypeAdapter[T]) -> dict[int, T]:
    """The well-formed entries of a list, by position, so that one bad entry hides no fault in the others."""
    sound = {}
    for index, entry in enumerate(entries if isinstance(entries, list) else []):
        try:
            sound[index] = adapter.validate_python(entry)
        except ValidationError:
            continue
    return sound
