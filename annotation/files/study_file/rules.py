"""Rules on the keys, names and placeholders that span parts of a study file. They work on a faulty file too."""

from collections.abc import Collection, Iterator

from pydantic import TypeAdapter

from annotation.errors import quote, suggest
from annotation.files.study_file.entries import (
    MEASURE,
    QUESTION,
    Data,
    entries,
    keys_of,
    sound_entries,
    sound_questions,
    texts_in,
)
from annotation.files.study_file.question_rules import question_problems
from annotation.files.study_file.shape import Problem
from annotation.files.study_file.size_rules import size_problems
from annotation.files.yaml.reading import Location
from annotation.questions.instrument import expand
from annotation.questions.measures import Measure, questions_named
from annotation.questions.placeholders import placeholders
from annotation.questions.question import Question
from annotation.spec import Options

OPTIONS: TypeAdapter[Options] = TypeAdapter(Options)
SHOWN_WITHOUT_AN_ITEM = (
    "title", "public_title", "item_name", "consent", "instructions", "demographics", "checks", "debrief"
)  # fmt: skip


def questionnaire_problems(data: Data) -> Iterator[Problem]:
    """The faults in the questions and in what names them. A file that is too large is examined no further."""
    too_large = list(size_problems(data))
    if too_large:
        yield from too_large
        return
    yield from key_problems(data)
    yield from question_problems(data)
    yield from measure_problems(data)
    yield from headline_problems(data)
    yield from expected_answer_problems(data)


def key_problems(data: Data) -> Iterator[Problem]:
    """Finds keys that are used twice, those of turns and picks included, since keys name fields and rows of results."""
    taken: set[str] = set()
    questions = sound_questions(data)
    for name in ("questions", "demographics", "scales", "checks", "measures"):
        for index, entry in entries(data, name):
            keys = keys_made_by(entry, name, questions)
            clashes = taken.intersection(keys)
            if clashes:
                yield (name, index, "key"), f"{quote(min(clashes))} is already in use."
            taken.update(keys)


def keys_made_by(entry: Data, name: str, questions: list[Question]) -> list[str]:
    """Every key that one entry of the list `name` takes up."""
    if name == "measures":
        for measure in sound_entries([entry], MEASURE).values():
            keys = [f"measure {measure.key}"]
            for target in measure.of:
                keys += [Measure(measure, question).variable.key for question in questions_named(target, questions)]
            return keys
    keys = [entry["key"]] if isinstance(entry.get("key"), str) else []
    for spec in sound_entries([entry], QUESTION).values():
        for question in expand(spec):
            keys.append(question.key)
            keys += [variable.key for variable in question.variables]
    return keys


def measure_problems(data: Data) -> Iterator[Problem]:
    questions = sound_questions(data)
    faulty = set(keys_of(data, "questions")) - {question.family for question in questions}
    for index, measure in sound_entries(data.get("measures"), MEASURE).items():
        seen: set[str] = set()
        for name in measure.of:
            named = questions_named(name, questions)
            if not named:
                names_a_faulty_one = any(name == key or name.startswith(f"{key}.") for key in faulty)
                if not names_a_faulty_one:
                    known = [question.key for question in questions] + keys_of(data, "questions")
                    yield ("measures", index, "of"), f"there is no question {quote(name)}.{suggest(name, known)}"
                continue
            if any(question.key in seen for question in named):
                yield ("measures", index, "of"), f"names {quote(name)} more than once."
            seen.update(question.key for question in named)
            if named[0].options_from:
                yield ("measures", index, "of"), f"{quote(name)} has each item's own options, so it takes no measure."
                continue
            offered = [option.value for option in named[0].options] if named[0].is_multiple_choice else []
            for value in measure.any_of:
                if value not in offered:
                    yield ("measures", index, "any_of"), f"{quote(value)} is not an option of {quote(name)}."


def headline_problems(data: Data) -> Iterator[Problem]:
    known = keys_of(data, "measures")
    for location, name in texts_in(data.get("headline"), ("headline",)):
        if "measures" in location and name not in known:
            yield location, f"there is no measure {quote(name)}.{suggest(name, known)}"


def expected_answer_problems(data: Data) -> Iterator[Problem]:
    """Finds a check's right answers that are not among its options."""
    for index, check in entries(data, "checks"):
        for options in sound_entries([check.get("options")], OPTIONS).values():
            values = [option.value for option in options]
            for name in ("expect", "also_accept"):
                for location, given in texts_in(check.get(name), ("checks", index, name)):
                    if given.strip() not in values:
                        yield location, f"{quote(given)} is not one of the options ({', '.join(values)})."


def item_placeholders(data: Data, name: str) -> Iterator[tuple[Location, str]]:
    """Each placeholder under a top-level key that no `for_each` fills."""
    loops: dict[str | int, list[str]] = {}
    for index, entry in entries(data, name):
        if isinstance(entry.get("for_each"), dict):
            loops[index] = [loop_name.casefold() for loop_name in entry["for_each"]]
    for location, text in texts_in(data.get(name), (name,)):
        is_looped = len(location) > 2 and location[2] != "for_each"
        filled = loops.get(location[1], []) if is_looped else []
        for placeholder in dict.fromkeys(placeholders(text)):
            if placeholder not in filled:
                yield location, placeholder


def placeholder_problems(data: Data, columns: Collection[str] | None) -> Iterator[Problem]:
    """Finds placeholders that nothing would fill. `columns` is None when the items could not be read."""
    for location, name in item_placeholders(data, "questions"):
        if columns is not None and name not in columns:
            yield location, f"{{{name}}} would stay unfilled: the items have no such column.{suggest(name, columns)}"
    for location, name in item_placeholders(data, "completion"):
        if name not in ("code", "id"):
            yield location, f"{{{name}}} would stay unfilled: only {{code}} and {{id}} are filled in here."
    for key in SHOWN_WITHOUT_AN_ITEM:
        for location, name in item_placeholders(data, key):
            yield location, f"{{{name}}} would stay unfilled: only questions take an item's columns."
