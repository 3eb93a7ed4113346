"""The texts of a study that raters and models read, each named by its place, such as `questions.wrong.text`."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from annotation.questions.instrument import make_question
from annotation.questions.per_item.own_options import untranslated
from annotation.questions.placeholders import placeholders
from annotation.spec import Questionnaire, StudySpec
from annotation.spec.checks import CHECK_TYPES
from annotation.spec.questions import QUESTION_TYPES

SHOWN_PARTS = (
    "public_title", "item_name", "consent", "contacts", "instructions", "questions", "checks", "demographics", "debrief"
)  # fmt: skip
SHOWN_FIELDS = ("text", "content_warning", "role", "hint", "section")  # and each type's own `ShownText`
TYPES_BY_PART = {"questions": QUESTION_TYPES, "checks": CHECK_TYPES, "demographics": QUESTION_TYPES}

# A text's place, its wording in the study's first language, and the dict and key that hold it.
Slot = tuple[str, str, dict[str, Any], str]


def own_texts(spec: StudySpec) -> dict[str, str]:
    """A study's texts in its first language, by place."""
    return {place: text for place, text, _, _ in slots(spec.model_dump())}


def shown_columns(spec: StudySpec) -> list[str]:
    """The columns of the items table that a rater reads."""
    texts = [text for place, text in own_texts(spec).items() if place.startswith("questions.")]
    loops = {name.casefold() for question in spec.questions for name in question.for_each}
    piped = {*spec.pair, *option_columns(spec)}
    if spec.image:
        piped.add(f"{spec.image}_alt")
    for text in texts:
        piped.update(placeholders(text))
    return ["text", *sorted(piped - loops - {"id", "scenario", "text"})]


def option_columns(spec: Questionnaire) -> list[str]:
    """The columns in which items list their own options."""
    return list(dict.fromkeys(filter(None, (make_question(question).options_from for question in spec.questions))))


def texts_in_language(spec: StudySpec, language: str) -> dict[str, str]:
    """A study's translated texts, by place.

    A text with no translation of its own takes that of the same wording elsewhere, or is absent.
    """
    own, given = own_texts(spec), spec.translations.get(language, {})
    by_wording = {text: given[place] for place, text in reversed(own.items()) if place in given}
    texts = {}
    for place, text in own.items():
        translation = given.get(place) or by_wording.get(text)
        if translation:
            texts[place] = translation
    return texts


def translated(spec: StudySpec, language: str) -> StudySpec:
    """The study in another language: the same keys and values under other words."""
    data, texts = spec.model_dump(), texts_in_language(spec, language)
    listing = option_columns(spec)
    for place, source, holder, key in list(slots(data)):
        holder[key] = texts.get(place, holder[key])
        if place.endswith(f".columns.{key}") and key.casefold() in listing:  # a gold item's own options
            holder[untranslated(key)] = source
    return StudySpec.model_validate(data)


def merged_options(spec: StudySpec, language: str) -> Iterator[str]:
    """The places of options that a translation makes read like another of their list."""
    texts = texts_in_language(spec, language)
    sources: dict[tuple[str, str], str] = {}
    for place, source, holder, key in slots(spec.model_dump()):
        if key == "label" and place in texts and ".for_each." not in place:
            options = place.removesuffix(f".{holder['value']}.label")
            if sources.setdefault((options, texts[place]), source) != source:
                yield place


def placeholder_mismatch(source: str, translation: str) -> str:
    """What is wrong with a translation's placeholders, if anything."""
    wanted, found = set(placeholders(source)), set(placeholders(translation))
    problems = [f"{{{name}}} is missing" for name in sorted(wanted - found)]
    problems += [f"{{{name}}} is not in the original" for name in sorted(found - wanted)]
    return f"{', and '.join(problems)}. Keep what is in braces as it is." if problems else ""


def slots(data: dict[str, Any]) -> Iterator[Slot]:
    """Finds each text that raters read in a dumped study file."""
    for name in SHOWN_PARTS:
        if isinstance(data[name], str):
            text = data[name]
            if name == "public_title" and not text:
                text = data["title"]
            if text:
                yield name, text, data, name
        elif name in TYPES_BY_PART:
            for entry in data[name]:
                own_keys = TYPES_BY_PART[name].spec_of(entry["type"]).shown_keys()
                yield from slots_within(entry, f"{name}.{entry['key']}", (*SHOWN_FIELDS, *own_keys))
        else:
            yield from slots_within(data[name], name, SHOWN_FIELDS)


def slots_within(part: Any, place: str, shown: Collection[str]) -> Iterator[Slot]:
    if isinstance(part, list):
        for number, entry in enumerate(part, start=1):
            if isinstance(entry, dict):
                yield from slots_within(entry, f"{place}.{name_of(entry, number)}", shown)
    elif isinstance(part, dict):
        caption = part.get("label") or part.get("value")
        if "value" in part and isinstance(caption, str) and any(map(str.isalpha, caption)):
            yield f"{place}.label", caption, part, "label"
        for key, value in part.items():
            if not isinstance(value, str):
                yield from slots_within(value, f"{place}.{key}", shown)
            elif value and (key in shown or place.endswith(".columns")):
                yield f"{place}.{key}", value, part, key


def name_of(entry: Mapping[str, Any], number: int) -> str:
    return str(entry.get("key") or entry.get("value") or number)
