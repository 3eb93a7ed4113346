"""Checks a study file's data against its shape, and words what is wrong for a researcher."""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from annotation.errors import quote, suggest
from annotation.files.yaml.reading import Location
from annotation.spec import Option, Part, StudySpec
from annotation.spec.questions import option_keys_of_any_type
from annotation.spec.registry import TypeRegistry
from annotation.spec.study import LANGUAGE_PATTERN

Problem = tuple[Location, str]

LISTS_WITH_TYPES = ("questions", "demographics", "checks")
WORDING = {  # by the type of pydantic's error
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
    """The parts that a field with this annotation can hold."""
    if isinstance(annotation, type) and issubclass(annotation, Part):
        return [annotation]
    if isinstance(annotation, TypeRegistry):
        return annotation.specs
    return list(chain.from_iterable(map(parts_in, get_args(annotation))))


def types_of(part: type[Part]) -> tuple[str, ...]:
    """The values that its key `type` takes."""
    return get_args(part.model_fields["type"].annotation) if "type" in part.model_fields else ()


def keys_beside(location: Location, shape: type[Part]) -> set[str]:
    """The keys that could stand where the last key of `location` does. A type among its steps narrows them."""
    parts = [shape]
    for depth, step in enumerate(location[:-1]):
        if depth == 2 and any(step in types_of(part) for part in parts):
            parts = [part for part in parts if step in types_of(part)]
            continue
        annotations = [part.model_fields[str(step)].annotation for part in parts if step in part.model_fields]
        if annotations:
            parts = list(chain.from_iterable(map(parts_in, annotations)))
    keys: set[str] = set()
    for part in parts:
        keys.update(part.model_fields)
    return keys | {"extends"} if parts == [StudySpec] else keys


def shape_problems(error: ValidationError, shape: type[Part] = StudySpec) -> Iterator[Problem]:
    """Each of pydantic's errors, at its place in the file and in a researcher's words."""
    for details in error.errors():
        location: Location = details["loc"]
        if location[0] in LISTS_WITH_TYPES:
            location = location[:2] + location[3:]  # pydantic puts the entry's type into the path
        if details["type"] == "union_tag_invalid":
            location = (*location, "type")
        advice = unlisted_language(details) or misplaced_key(details, location, shape)
        yield location, advice or describe(details, keys_beside(details["loc"], shape))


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
        sections = [name for name, field in shape.model_fields.items() if parts_in(field.annotation)]
        holders = [name for name in sections if key in keys_beside((name, key), shape)]
        if holders:
            return f"is not a known key here. If it belongs under {' or '.join(holders[:3])}, indent this line."
    elif len(location) > 2 and location[-3] in option_keys_of_any_type() and not suggest(key, Option.model_fields):
        return (
            "is not a known key here. If this is one option, put quotes around this text. "
            "If it is a value and its label, list them all in the form {value: label, …}."
        )
    return ""


def describe(details: ErrorDetails, known: Collection[str] = ()) -> str:
    """Words one of pydantic's errors. `known` are the keys to suggest for an unknown one."""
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
            return f"can hold at most {context['max_length']} {'entry' if context['max_length'] == 1 else 'entries'}."
        case "value_error":
            return f"{context['error']}."
        case kind:
            return WORDING.get(kind, details["msg"].replace("Input should", "must", 1)) + "."
