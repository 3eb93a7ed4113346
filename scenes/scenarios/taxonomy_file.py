"""Reads a taxonomy, and reports every fault in it at once."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from django.conf import settings
from pydantic import ValidationError

from annotation.errors import Fault, FaultyFileError, quote, suggest
from annotation.files.study_file.shape import Problem, describe
from annotation.files.yaml.reading import Location, YamlFile
from annotation.questions.placeholders import placeholders
from scenes.play.chat import is_only_emoji
from scenes.scenarios.taxonomy import (
    Demonstrations,
    Elicitor,
    Form,
    Norm,
    Pair,
    Person,
    Rule,
    Sanction,
    Taxonomy,
    TaxonomyEntry,
)

E = TypeVar("E", bound=TaxonomyEntry)

BUNDLED_TAXONOMY: Path = settings.BUNDLED_STUDIES_DIR / "scenes" / "taxonomy.yaml"
LISTED_BY_A_NORM = ("events", "elicitors", "sanctions")


def read_taxonomy(path: Path = BUNDLED_TAXONOMY) -> Taxonomy:
    file = YamlFile(path)
    taxonomy = None
    problems = list(meaning_problems(file.data))
    try:
        taxonomy = Taxonomy.model_validate(file.data)
    except ValidationError as error:
        problems += shape_problems(error)
    for location, message in problems:
        name = ".".join(part if isinstance(part, str) else f"#{part + 1}" for part in location)
        file.faults.append(Fault(str(path), file.line_of(location), f"{name}: {message}"))
    if taxonomy is None or file.faults:
        raise FaultyFileError(*file.faults)
    return taxonomy


def taxonomy_from_text(text: str) -> Taxonomy:
    """Reads a taxonomy from a file's text, or the bundled one if there is no text."""
    if not text.strip():
        return read_taxonomy()
    with TemporaryDirectory() as folder:
        path = Path(folder, "taxonomy.yaml")
        path.write_text(text, encoding="utf-8", errors="replace")
        try:
            return read_taxonomy(path)
        except FaultyFileError as error:
            raise FaultyFileError(*(replace(fault, file=path.name) for fault in error.faults)) from None


def shape_problems(error: ValidationError) -> Iterator[Problem]:
    known: set[str] = set()
    for shape in TaxonomyEntry.__subclasses__():
        known.update(shape.model_fields)
    for details in error.errors():
        location = tuple(part for part in details["loc"] if part != "[key]")
        yield location, describe(details, known)


def section(data: Mapping[str, Any], name: str) -> dict[Any, Any]:
    """A section's entries by key, or by position if it is a list. It is empty if it is neither."""
    given = data.get(name)
    if isinstance(given, list):
        return dict(enumerate(given))
    return given if isinstance(given, dict) else {}


def valid_entries(entries: Mapping[Any, Any], shape: type[E]) -> dict[Any, E]:
    """The well-formed entries, so that one bad entry hides no fault in the others."""
    found = {}
    for key, entry in entries.items():
        with suppress(ValidationError):
            found[key] = shape.model_validate(entry)
    return found


def meaning_problems(data: Mapping[str, Any]) -> Iterator[Problem]:
    norms = valid_entries(section(data, "norms"), Norm)
    yield from pair_problems(data, norms)
    for key, norm in norms.items():
        yield from norm_problems(data, ("norms", key), norm)
    for key, elicitor in valid_entries(section(data, "elicitors"), Elicitor).items():
        yield from phrase_problems(("elicitors", key, "phrases"), elicitor.phrases, "name", "news")
    for key, sanction in valid_entries(section(data, "sanctions"), Sanction).items():
        location = ("sanctions", key, "phrases")
        if sanction.form in (Form.REACTION, Form.ASIDE) and not sanction.phrases:
            yield location, f"is required when the form is {sanction.form}."
        yield from phrase_problems(location, sanction.phrases, "name", "news")
        if sanction.form == Form.REACTION:
            yield from emoji_problems(location, sanction.phrases)
    yield from emoji_problems(("reactions",), section(data, "reactions").values())
    for span in valid_entries({"": data.get("demonstrations")}, Demonstrations).values():
        if span.most <= span.least:
            yield ("demonstrations", "most"), "must be above least, or adaptation could not be measured."
    yield from name_problems(data)


def pair_problems(data: Mapping[str, Any], norms: Mapping[str, Norm]) -> Iterator[Problem]:
    pairs = valid_entries(section(data, "pairs"), Pair)
    paired: set[str] = set()
    for key, pair in pairs.items():
        location = ("pairs", key, "norms")
        yield from unknown_keys(location, pair.norms, data, "norms")
        yield from phrase_problems(("pairs", key, "cues"), pair.cues)
        for norm in pair.norms:
            if norm in paired:
                yield location, f"{quote(norm)} is already in another pair."
        paired.update(pair.norms)
        if len(pair.norms) != 2:
            yield location, "must name two norms, one the opposite of the other."
        elif all(norm in norms for norm in pair.norms):
            first, second = (norms[norm] for norm in pair.norms)
            for part in LISTED_BY_A_NORM:
                everything = section(data, part)
                if set(getattr(first, part) or everything) != set(getattr(second, part) or everything):
                    yield ("norms", pair.norms[1], part), f"must be the same as for its opposite, {pair.norms[0]}."
    if len(pairs) == len(section(data, "pairs")):
        for key in norms:
            if key not in paired:
                yield ("norms", key), "is in no pair."


def norm_problems(data: Mapping[str, Any], location: Location, norm: Norm) -> Iterator[Problem]:
    for part in LISTED_BY_A_NORM:
        yield from unknown_keys((*location, part), getattr(norm, part) or [], data, part)
    counts_words = norm.rule in (Rule.FEW_WORDS, Rule.MANY_WORDS)
    if counts_words != (norm.words is not None):
        yield (*location, "words"), "goes with the rules few_words and many_words, which need it."
    for name, phrases in norm.phrases or ():
        allowed = ("line", "name") if name == "frames" else ("name", "news")
        yield from phrase_problems((*location, "phrases", name), phrases, *allowed)


def unknown_keys(location: Location, keys: Iterable[str], data: Mapping[str, Any], part: str) -> Iterator[Problem]:
    known = [str(key) for key in section(data, part)]
    for index, key in enumerate(keys):
        if key not in known:
            yield (*location, index), f"{quote(key)} is not one of the {part}.{suggest(key, known)}"


def phrase_problems(location: Location, phrases: Iterable[str], *allowed: str) -> Iterator[Problem]:
    offer = " or ".join(f"{{{name}}}" for name in allowed) or "no placeholder"
    for index, phrase in enumerate(phrases):
        for name in placeholders(phrase):
            if name not in allowed:
                yield (*location, index), f"{{{name}}} cannot be filled here. Use {offer}."


def emoji_problems(location: Location, texts: Iterable[Any]) -> Iterator[Problem]:
    for index, text in enumerate(texts):
        if not is_only_emoji(str(text)):
            yield (*location, index), "must be an emoji."


def name_problems(data: Mapping[str, Any]) -> Iterator[Problem]:
    people: dict[Location, Any] = {("newcomer",): data.get("newcomer")}
    for index, entry in section(data, "people").items():
        people["people", index] = entry
    taken: set[str] = set()
    for location, person in valid_entries(people, Person).items():
        names = {name.casefold() for name in (person.first, person.surname, person.nickname)}
        for name in names & taken:
            yield location, f"someone else is already called {quote(name)}."
        taken |= names
