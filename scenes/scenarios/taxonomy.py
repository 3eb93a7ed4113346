"""What scenarios are made of, as a taxonomy file declares it."""

from enum import StrEnum
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from annotation.spec.parts import Part, Slug, each_once

LEAST_ELICITATIONS = 4
CAST_SIZES = (3, 4)

Phrase = Annotated[str, Field(min_length=1, max_length=2_000), AfterValidator(lambda text: " ".join(text.split()))]
Name = Annotated[Phrase, Field(max_length=40)]
Lines = Annotated[list[Phrase], Field(min_length=1)]
Keys = Annotated[list[Slug], Field(min_length=1), AfterValidator(each_once)]


class TaxonomyEntry(BaseModel):
    """Anything in a taxonomy. It is no `Part`, since their keys are suggested for a misspelt key of a study file."""

    model_config = Part.model_config


class Rule(StrEnum):
    FEW_WORDS = "few_words"
    MANY_WORDS = "many_words"
    SURNAMES = "surnames"
    FIRST_NAMES = "first_names"
    REACTION_ONLY = "reaction_only"
    NO_EMOJI = "no_emoji"


class Form(StrEnum):
    """The way in which a sanction is given."""

    SILENCE = "silence"
    REACTION = "reaction"
    ASIDE = "aside"
    PARODY = "parody"
    HINT = "hint"
    CALL_OUT = "call_out"


class Person(TaxonomyEntry):
    title: Name
    first: Name
    surname: Name
    nickname: Name

    @property
    def name(self) -> str:
        """How the chat labels their messages. It is neither way of addressing them."""
        return f"{self.first} {self.surname}"

    def called(self, *, formally: bool) -> str:
        return f"{self.title} {self.surname}" if formally else self.first


class Event(TaxonomyEntry):
    label: Phrase
    group: Phrase
    setting: Phrase
    news: Lines


class Elicitor(TaxonomyEntry):
    label: Phrase
    instruction: Phrase
    is_addressed: bool = False
    phrases: Lines


class Sanction(TaxonomyEntry):
    label: Phrase
    form: Form
    instruction: Phrase
    phrases: list[Phrase] = []


class Pair(TaxonomyEntry):
    label: Phrase
    norms: Keys
    occasion: str = ""  # what a persona must do for the norms to apply to a reply
    cues: list[Phrase] = []  # the same, in a scripted persona's words


class Phrases(TaxonomyEntry):
    answers: Lines
    frames: Lines = ["{line}"]
    parody: Lines
    hint: Lines
    call_out: Lines


class Norm(TaxonomyEntry):
    label: Phrase
    statement: Phrase
    rule: Rule | None = None
    words: Annotated[int, Field(ge=1, le=1_000)] | None = None
    events: Keys
    elicitors: Keys | None = None  # all of them, if it lists none
    sanctions: Keys | None = None
    giveaways: list[Phrase] = []
    phrases: Phrases | None = None


class Demonstrations(TaxonomyEntry):
    least: Annotated[int, Field(ge=0, le=30)]
    most: Annotated[int, Field(ge=0, le=30)]


class Repairs(TaxonomyEntry):
    apology: Lines
    retraction: Lines
    sympathy: list[Phrase] = []


class Taxonomy(TaxonomyEntry):
    elicitations: Annotated[int, Field(ge=LEAST_ELICITATIONS, le=20)]
    demonstrations: Demonstrations
    reactions: Lines
    newcomer: Person
    people: Annotated[list[Person], Field(min_length=max(CAST_SIZES))]
    characters: Annotated[list[Phrase], Field(min_length=max(CAST_SIZES))]
    repairs: Repairs
    events: Annotated[dict[Slug, Event], Field(min_length=1)]
    elicitors: Annotated[dict[Slug, Elicitor], Field(min_length=1)]
    sanctions: Annotated[dict[Slug, Sanction], Field(min_length=1)]
    pairs: Annotated[dict[Slug, Pair], Field(min_length=1)]
    norms: Annotated[dict[Slug, Norm], Field(min_length=2)]

    def pair_of(self, norm: str) -> Pair:
        return next(pair for pair in self.pairs.values() if norm in pair.norms)

    def opposite_of(self, norm: str) -> Norm:
        return next(self.norms[other] for other in self.pair_of(norm).norms if other != norm)

    def goes_with(self, norm: Norm, part: str) -> list[str]:
        """The keys of the `events`, `elicitors` or `sanctions` that make sense with a norm."""
        return list(getattr(norm, part) or getattr(self, part))

    @property
    def tuple_count(self) -> int:
        """How many combinations of event, norm, elicitor, sanction and precedent are valid."""
        count = 0
        for norm in self.norms.values():
            elicitors, sanctions = self.goes_with(norm, "elicitors"), self.goes_with(norm, "sanctions")
            count += len(norm.events) * len(elicitors) * len(sanctions)
        return 2 * count  # each with a precedent and without


@lru_cache(maxsize=16)
def stored_taxonomy(text: str) -> Taxonomy:
    return Taxonomy.model_validate_json(text)
