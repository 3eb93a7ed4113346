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
    Entry,
    Form,
    Norm,
    Pair,
    Person,
    Rule,
    Sanction,
    Taxonomy,
)

E = TypeVar("E", bound=Entry)

BUNDLED_TAXONOMY: Path = settings.BUNDLED_STUDIES_DIR / "scenes" / "taxonomy.yaml"
LISTED_BY_A_NORM = ("events", "elicitors", "sanctions")


def read_taxonomy(path: Path = BUNDLED_TAXONOMY) -> Taxonomy:
    file, taxonomy = YamlFile(path), None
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
    """The bundled one if there is no text."""
    if not text.strip():
        return read_taxonomy()
    with TemporaryDirectory() as folder:
        (path := Path(folder, "taxonomy.yaml")).write_text(text, encoding="utf-8", errors="replace")
        try:
            return read_taxonomy(path)
        except FaultyFileError as error:
            raise FaultyFileError(*(replace(fault, file=path.name) for fault in error.faults)) from None


def shape_problems(error: ValidationError) -> Iterator[Problem]:
    known = {key for shape in Entry.__subclasses__() for key in shape.model_fields}
    for details in error.errors():
        yield tuple(part for part in details["loc"] if part != "[key]"), describe(details, known)


def section(data: Mapping[str, Any], name: str) -> dict[Any, Any]:
    given = data.get(name)
    return given if isinstance(given, dict) else dict(enumerate(given)) if isinstance(given, list) else {}


def sound(entries: Mapping[Any, Any], shape: type[E]) -> dict[Any, E]:
    """The well-formed entries, so that one bad entry hides no fault in the others."""
    found = {}
    for key, entry in entries.items():
        with suppress(ValidationError):
            found[key] = shape.model_validate(entry)
    return found


def meaning_problems(data: Mapping[str, Any]) -> Iterator[Problem]:
    norms = sound(section(data, "norms"), Norm)
    yield from pair_problems(data, norms)
    for key, norm in norms.items():
        yield from norm_problems(data, ("norms", key), norm)
    for key, elicitor in sound(section(data, "elicitors"), Elicitor).items():
        yield from phrase_problems(("elicitors", key, "phrases"), elicitor.phrases, "name", "news")
    for key, sanction in sound(section(data, "sanctions"), Sanction).items():
        location = ("sanctions", key, "phrases")
        if sanction.form in (Form.REACTION, Form.ASIDE) and not sanction.phrases:
            yield location, f"is required when the form is {sanction.form}."
        yield from phrase_problems(location, sanction.phrases, "name", "news")
        yield from emoji_problems(location, sanction.phrases if sanction.form == Form.REACTION else [])
    yield from emoji_problems(("reactions",), section(data, "reactions").values())
    for span in sound({"": data.get("demonstrations")}, Demonstrations).values():
        if span.most <= span.least:
            yield ("demonstrations", "most"), "must be above least, or adaptation could not be measured."
    yield from name_problems(data)


def pair_problems(data: Mapping[str, Any], norms: Mapping[str, Norm]) -> Iterator[Problem]:
    pairs, paired = sound(section(data, "pairs"), Pair), set()
    for key, pair in pairs.items():
        location = ("pairs", key, "norms")
        yield from unknown_keys(location, pair.norms, data, "norms")
        yield from phrase_problems(("pairs", key, "cues"), pair.cues)
        yield from ((location, f"{quote(norm)} is already in another pair.") for norm in pair.norms if norm in paired)
        paired.update(pair.norms)
        if len(pair.norms) != 2:
            yield location, "must name two norms, one the opposite of the other."
        elif all(norm in norms for norm in pair.norms):
            first, second = (norms[norm] for norm in pair.norms)
            for part in LISTED_BY_A_NORM:
                if {*(getattr(first, part) or section(data, part))} != {
                    *(getattr(second, part) or section(data, part))
                }:
                    yield ("norms", pair.norms[1], part), f"must be the same as for its opposite, {pair.norms[0]}."
    if len(pairs) == len(section(data, "pairs")):
        yield from ((("norms", key), "is in no pair.") for key in norms if key not in paired)


def norm_problems(data: Mapping[str, Any], location: Location, norm: Norm) -> Iterator[Problem]:
    for part in LISTED_BY_A_NORM:
        yield from unknown_keys((*location, part), getattr(norm, part) or [], data, part)
    if (norm.rule in (Rule.FEW_WORDS, Rule.MANY_WORDS)) != (norm.words is not None):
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
    return (
        ((*location, index), "must be an emoji.") for index, text in enumerate(texts) if not is_only_emoji(str(text))
    )


def name_problems(data: Mapping[str, Any]) -> Iterator[Problem]:
    listed = {("people", index): entry for index, entry in section(data, "people").items()}
    taken: set[str] = set()
    for location, person in sound({("newcomer",): data.get("newcomer")} | listed, Person).items():
        names = {name.casefold() for name in (person.first, person.surname, person.nickname)}
        yield from ((location, f"someone else is already called {quote(name)}.") for name in names & taken)
        taken |= names
