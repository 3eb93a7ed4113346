"""Looks into a study file's data before it is known to be sound, so that one fault hides no other."""

from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from annotation.files.yaml.reading import Location
from annotation.questions.instrument import expand
from annotation.questions.question import Question
from annotation.spec import MeasureSpec, QuestionSpec

Data = dict[str, Any]
T = TypeVar("T")

QUESTION: TypeAdapter[QuestionSpec] = TypeAdapter(QuestionSpec)
MEASURE = TypeAdapter(MeasureSpec)


def entries(data: Data, name: str) -> Iterator[tuple[int, Data]]:
    """Each mapping that is listed under a top-level key, with its position."""
    listed = data.get(name)
    if isinstance(listed, list):
        for index, entry in enumerate(listed):
            if isinstance(entry, dict):
                yield index, entry


def keys_of(data: Data, name: str) -> list[str]:
    """The `key` of each entry that is listed under a top-level key."""
    return [entry["key"] for _, entry in entries(data, name) if isinstance(entry.get("key"), str)]


def sound_entries(entries: Any, adapter: TypeAdapter[T]) -> dict[int, T]:
    """The well-formed entries of a list, by position."""
    sound = {}
    for index, entry in enumerate(entries if isinstance(entries, list) else []):
        try:
            sound[index] = adapter.validate_python(entry)
        except ValidationError:
            continue
    return sound


def sound_questions(data: Data) -> list[Question]:
    """The well-formed questions, with each `for_each` unfolded."""
    questions = []
    pair = [name.strip().casefold() for _, name in texts_in(data.get("pair"), ())]
    for spec in sound_entries(data.get("questions"), QUESTION).values():
        questions += expand(spec.with_pair(pair) if pair else spec)
    return questions


def texts_in(value: Any, location: Location) -> Iterator[tuple[Location, str]]:
    """Every string within a value that stands at `location`, with its own location."""
    if isinstance(value, str):
        yield location, value
    elif isinstance(value, dict | list):
        children = value.items() if isinstance(value, dict) else enumerate(value)
        for key, child in children:
            yield from texts_in(child, (*location, key))
