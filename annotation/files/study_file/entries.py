"""Looks into a study file's data before it is known to be sound, so that one fault hides no other."""

from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from annotation.files.yaml.reading import Location
from annotation.questions.instrument import expand
from annotation.questions.question import Question
from annotation.spec import MeasureSpec, QuestionSpec
from annotation.spec.analysis import Pair

Data = dict[str, Any]
T = TypeVar("T")

QUESTION: TypeAdapter[QuestionSpec] = TypeAdapter(QuestionSpec)
MEASURE = TypeAdapter(MeasureSpec)
PAIR: TypeAdapter[Pair] = TypeAdapter(Pair)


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


def pair_in(data: Data) -> list[str]:
    """The pair's columns, if they are well-formed."""
    return sound_entries([data.get("pair")], PAIR).get(0, [])


def sound_specs(data: Data, name: str) -> dict[int, QuestionSpec]:
    """The well-formed entries under `questions` or `demographics`, by position."""
    specs, pair = sound_entries(data.get(name), QUESTION), pair_in(data)
    return {index: spec.with_pair(pair) for index, spec in specs.items()} if pair else specs


def sound_questions(data: Data) -> list[Question]:
    """The well-formed questions, with each `for_each` unfolded."""
    questions = []
    for spec in sound_specs(data, "questions").values():
        questions += expand(spec)
    return questions


def texts_in(value: Any, location: Location) -> Iterator[tuple[Location, str]]:
    """Every string within a value that stands at `location`, with its own location."""
    if isinstance(value, str):
        yield location, value
    elif isinstance(value, dict | list):
        children = value.items() if isinstance(value, dict) else enumerate(value)
        for key, child in children:
            yield from texts_in(child, (*location, key))
