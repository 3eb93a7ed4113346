"""Rules that span several parts of a study file. They work on files with other faults too."""

from collections.abc import Collection, Iterator
from typing import Any

from django.utils import timezone
from pydantic import TypeAdapter

from annotation import limits
from annotation.errors import quote, suggest
from annotation.files.study_file.shape import Problem, sound_entries
from annotation.files.study_file.size_rules import LANGUAGES, MEASURED, PAGE_CHARACTERS, wording_of
from annotation.files.yaml.reading import Location
from annotation.questions.instrument import expand, make_question
from annotation.questions.measures import Measure, questions_named
from annotation.questions.placeholders import placeholders
from annotation.questions.question import Question
from annotation.spec import MeasureSpec, Options, QuestionSpec, StudySpec

Data = dict[str, Any]

QUESTION: TypeAdapter[QuestionSpec] = TypeAdapter(QuestionSpec)
OPTIONS: TypeAdapter[Options] = TypeAdapter(Options)
MEASURE = TypeAdapter(MeasureSpec)
SHOWN_WITHOUT_AN_ITEM = (
    "title", "public_title", "item_name", "consent", "instructions", "demographics", "checks", "debrief"
)  # fmt: skip


def entries(data: Data, name: str) -> Iterator[tuple[int, Data]]:
    listed = data.get(name)
    return ((i, entry) for i, entry in enumerate(listed if isinstance(listed, list) else []) if isinstance(entry, dict))


def keys_of(data: Data, name: str) -> list[str]:
    return [entry["key"] for _, entry in entries(data, name) if isinstance(entry.get("key"), str)]


def questionnaire_problems(data: Data) -> Iterator[Problem]:
    if problems := list(size_problems(data)):
        yield from problems
        return
    yield from key_problems(data)
    yield from measure_problems(data)
    yield from headline_problems(data)
    yield from expected_answer_problems(data)


def size_problems(data: Data) -> Iterator[Problem]:
    for name in ("questions", "demographics"):
        count = sum(
            len(make_question(spec).variables) * max(map(len, spec.for_each.values()), default=1)
            for spec in sound_entries(data.get(name), QUESTION).values()
        )
        if count > limits.VARIABLES:
            yield (name,), f"make {count:,} variables, over the limit of {limits.VARIABLES}."
        elif wording_of(sound_entries(data.get(name), QUESTION).values()).characters > PAGE_CHARACTERS:
            yield (name,), f"with each for_each unfolded, they are over the limit of {PAGE_CHARACTERS:,} characters."
    if sum(len(measure.of) for measure in sound_entries(data.get("measures"), MEASURE).values()) > MEASURED:
        yield ("measures",), f"name more questions in all than the limit of {MEASURED:,}."
    if isinstance(languages := data.get("languages"), list) and len(languages) > LANGUAGES:
        yield ("languages",), f"are over the limit of {LANGUAGES}."


def sound_questions(data: Data) -> list[Question]:
    return [question for spec in sound_entries(data.get("questions"), QUESTION).values() for question in expand(spec)]


def key_problems(data: Data) -> Iterator[Problem]:
    """Keys name form fields and rows of results, so nothing may share one, `for_each` turns and picks included."""
    taken: set[str] = set()
    questions = sound_questions(data)
    for name in ("questions", "demographics", "checks", "measures"):
        for index, entry in entries(data, name):
            keys = keys_made_by(entry, name, questions)
            if clashes := sorted({key for key in keys if key in taken}):
                yield (name, index, "key"), f"{quote(clashes[0])} is already in use."
            taken.update(keys)


def keys_made_by(entry: Data, name: str, questions: list[Question]) -> list[str]:
    keys = [entry["key"]] if isinstance(entry.get("key"), str) else []
    if name == "measures":
        for spec in sound_entries([entry], MEASURE).values():
            named = [question for target in spec.of for question in questions_named(target, questions)]
            return [f"measure {spec.key}", *(Measure(spec, question).variable.key for question in named)]
    for question_spec in sound_entries([entry], QUESTION).values():
        for question in expand(question_spec):
            keys += [question.key, *(variable.key for variable in question.variables)]
    return keys


def measure_problems(data: Data) -> Iterator[Problem]:
    questions = sound_questions(data)
    faulty = set(keys_of(data, "questions")) - {question.family for question in questions}
    for index, measure in sound_entries(data.get("measures"), MEASURE).items():
        seen: set[str] = set()
        for name in measure.of:
            named = questions_named(name, questions)
            if not named and not any(name == key or name.startswith(f"{key}.") for key in faulty):
                known = [question.key for question in questions] + keys_of(data, "questions")
                yield ("measures", index, "of"), f"there is no question {quote(name)}.{suggest(name, known)}"
            if any(question.key in seen for question in named):
                yield ("measures", index, "of"), f"names {quote(name)} more than once."
            seen.update(question.key for question in named)
            for value in measure.any_of if named else []:
                if not named[0].is_multiple_choice or value not in [option.value for option in named[0].options]:
                    yield ("measures", index, "any_of"), f"{quote(value)} is not an option of {quote(name)}."


def headline_problems(data: Data) -> Iterator[Problem]:
    known = keys_of(data, "measures")
    for location, name in texts_in(data.get("headline"), ("headline",)):
        if "measures" in location and name not in known:
            yield location, f"there is no measure {quote(name)}.{suggest(name, known)}"


def expected_answer_problems(data: Data) -> Iterator[Problem]:
    for index, check in entries(data, "checks"):
        for options in sound_entries([check.get("options")], OPTIONS).values():
            values = [option.value for option in options]
            for name in ("expect", "also_accept"):
                for location, given in texts_in(check.get(name), ("checks", index, name)):
                    if given.strip() not in values:
                        yield location, f"{quote(given)} is not one of the options ({', '.join(values)})."


def date_warnings(spec: StudySpec) -> Iterator[Problem]:
    due = spec.delete_identifiers_on
    if due and due <= timezone.now().date():
        yield ("delete_identifiers_on",), f"{due} is not in the future, so the study cannot be opened to raters."


def texts_in(value: Any, location: Location) -> Iterator[tuple[Location, str]]:
    if isinstance(value, str):
        yield location, value
    elif isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(child, (*location, key))


def item_placeholders(data: Data, name: str) -> Iterator[tuple[Location, str]]:
    """Each placeholder under a top-level key that no `for_each` fills."""
    loops = {index: entry.get("for_each") for index, entry in entries(data, name)}
    for location, text in texts_in(data.get(name), (name,)):
        loop = loops.get(location[1]) if len(location) > 2 and isinstance(location[1], int) else None
        loop_names = [key.casefold() for key in loop] if isinstance(loop, dict) and location[2] != "for_each" else []
        yield from ((location, found) for found in dict.fromkeys(placeholders(text)) if found not in loop_names)


def placeholder_problems(data: Data, columns: Collection[str] | None) -> Iterator[Problem]:
    """`columns` is None when the items could not be read, and nothing can be said about them."""
    for location, name in item_placeholders(data, "questions"):
        if columns is not None and name not in columns:
            yield location, f"{{{name}}} would stay unfilled: the items have no such column.{suggest(name, columns)}"
    for location, name in item_placeholders(data, "completion"):
        if name not in ("code", "id"):
            yield location, f"{{{name}}} would stay unfilled: only {{code}} and {{id}} are filled in here."
    for key in SHOWN_WITHOUT_AN_ITEM:
        for location, name in item_placeholders(data, key):
            yield location, f"{{{name}}} would stay unfilled: only questions take an item's columns."
