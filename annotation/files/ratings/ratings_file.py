"""What any file of ratings comes to, whatever its layout."""

import sys
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from annotation import limits
from annotation.errors import quote
from annotation.questions.question import Question
from annotation.questions.spelling import storable
from annotation.questions.variables import Answers
from annotation.respondents.ratings import HUMAN, MODEL, SIMULATED, Rating

RatingKey = tuple[str, str, int]  # respondent, item and sample
T = TypeVar("T")

COHORT_CHARACTERS = 60
COLUMNS_NAMED = 50
WEIGHTS = ("count", "n", "freq", "frequency", "weight", "votes", "share")


class ResponseDetails(NamedTuple):
    """How a response came about, as far as the file says."""

    language: str = ""
    position: int | None = None
    seconds: float | None = None
    is_late: bool = False
    answered_at: datetime | None = None


@dataclass(slots=True)
class FileRespondent:
    """A respondent, as a file describes them."""

    label: str
    kind: str
    cohort: str = ""
    demographics: Answers | None = None
    failures: dict[str, str] | None = None  # what each failed check found, by its key

    @property
    def is_person(self) -> bool:
        return self.kind != MODEL

    def describe(self, demographics: Answers) -> None:
        """Adds to what earlier rows said of them."""
        held = self.demographics or {}
        for name, value in demographics.items():
            if held.get(name, value) != value:
                raise ValueError(f"{quote(self.label)} has another answer to {quote(name)} in an earlier row.")
        self.demographics = held | demographics


class RatingsFile:
    """The respondents and responses that were read from a file.

    Millions of answers must fit in memory, so responses share their strings, and lone answers their dict.
    """

    REPEAT = "has already answered"

    def __init__(self, path: Path, layout: str = "", scenarios: Mapping[str, str] | None = None) -> None:
        self.path, self.layout = path, layout
        self.logged_name = storable(path.name)[: limits.NAME_CHARACTERS]
        self.scenarios = dict(scenarios or {})
        self.sources: dict[str, FileRespondent] = {}
        self.responses: dict[RatingKey, Answers] = {}
        self.lines = array("I")  # where each response starts, in the order of `responses`
        self.details: dict[RatingKey, ResponseDetails] = {}
        self.option_orders: dict[RatingKey, dict[str, list[str]]] = {}
        self.model_facts: dict[str, dict[str, Any]] = {}  # the fields of `ModelFacts`, by label
        self.notes: Counter[str] = Counter()  # what was left out, and how often
        self.unread_columns: list[str] = []
        self.erasures_heeded: int | None = None  # how many the study had when its erased people were left out
        self.is_simulation = False
        self.has_foreign_ids = False  # people go by ids from another system, which must not be kept
        self._blankable: dict[str, list[Question]] = {}  # by `_asked_as`

    @property
    def ratings(self) -> list[Rating]:
        ratings = []
        for key, given in self.responses.items():
            label, item, sample = key
            source, scenario = self.sources[label], self.scenarios.get(item, "")
            answers, orders = self.with_blanks(label, given), self.option_orders.get(key, {})
            ratings.append(Rating(label, source.kind, item, scenario, sample, answers, source.cohort, orders))
        return ratings

    def expect_blanks(self, questions: Sequence[Question]) -> None:
        """Notes which of some optional questions the people were asked, and which each model was."""
        answered = {
            (self._asked_as(label), question.key)
            for question in questions
            for (label, _, _), answers in self.responses.items()
            if question.is_answered_in(answers)
        }
        for group in {group for group, _ in answered}:
            self._blankable[group] = [question for question in questions if (group, question.key) in answered]

    def with_blanks(self, label: str, answers: Answers) -> Answers:
        """The answers, with None where `show_if` showed an optional question. A file has no way to say so."""
        if not self._blankable:
            return answers
        for question in self._blankable.get(self._asked_as(label), ()):
            if question.is_shown(answers) and not question.is_answered_in(answers):
                answers = answers | dict.fromkeys(variable.key for variable in question.variables)
        return answers

    def _asked_as(self, label: str) -> str:
        """People all get the same questions, while each model may get only some."""
        return HUMAN if self.sources[label].is_person else label

    @property
    def has_details(self) -> bool:
        return bool(self.details or self.option_orders)

    def counted_notes(self) -> list[str]:
        return [f"{note}: {count:,}." for note, count in self.notes.items()]

    def unread_notes(self) -> list[str]:
        unread = self.unread_columns
        if not unread:
            return []
        more = f" and {len(unread) - COLUMNS_NAMED:,} more" if len(unread) > COLUMNS_NAMED else ""
        notes = [f"Columns that were not read: {', '.join(map(quote, unread[:COLUMNS_NAMED]))}{more}."]
        for heading in unread:
            if heading.casefold() in WEIGHTS:
                notes.append(f"Each row counts once, whatever its {quote(heading)} is. Give each answer its own row.")
        return notes

    def source(self, label: str, kind: str, cohort: str = "") -> FileRespondent:
        """The respondent with this label, who is added if they are new.

        A kind or a cohort that contradicts an earlier row is a ValueError.
        """
        cohort = "" if kind == MODEL else cohort
        source = self.sources.get(label)
        if source is None:
            if kind == MODEL and label == HUMAN:
                raise ValueError(f"Column 'respondent': a model cannot be called {quote(HUMAN)}, the people's source.")
            require_length("respondent", label, limits.NAME_CHARACTERS)
            require_length("cohort", cohort, COHORT_CHARACTERS)
            source = self.sources[label] = FileRespondent(label, sys.intern(kind), sys.intern(cohort))
            self.is_simulation |= kind == SIMULATED
        elif source.kind != kind:
            raise ValueError(f"Column 'kind': {quote(label)} is {source.kind} in an earlier row.")
        elif source.cohort != cohort:
            raise ValueError(f"Column 'cohort': {quote(label)} is in {quote(source.cohort)} in an earlier row.")
        return source

    def add(self, line: int, key: RatingKey, answers: Answers) -> bool:
        """Adds answers to a response, and returns whether they start it. They may be shared, and are never changed."""
        held = self.responses.get(key)
        if held is None:
            self.responses[key] = answers if len(answers) == 1 else dict(answers)
            self.lines.append(line)
            return True
        for name in answers:
            if name in held:
                raise ValueError(f"{quote(key[0])} {self.REPEAT} {quote(name)} for item {quote(key[1])}.")
        if len(held) == 1:
            self.responses[key] = held | answers
        else:
            held.update(answers)
        return False

    def located(self) -> Iterator[tuple[int, RatingKey, Answers]]:
        """Each response, with the line on which it starts."""
        return ((line, key, answers) for line, (key, answers) in zip(self.lines, self.responses.items(), strict=True))

    def remove(self, unwanted: Callable[[RatingKey, Answers], bool]) -> None:
        """Takes out those responses, and every respondent who then has none."""
        kept = [not unwanted(key, answers) for key, answers in self.responses.items()]
        if not all(kept):
            self.lines = array("I", compress(self.lines, kept))
            self.responses = dict(compress(self.responses.items(), kept))
            self.details = {key: value for key, value in self.details.items() if key in self.responses}
            self.option_orders = {key: value for key, value in self.option_orders.items() if key in self.responses}
        heard = {label for label, _, _ in self.responses}
        self.sources = {label: source for label, source in self.sources.items() if label in heard}

    def rename_people(self, pseudonym: Callable[[str], str]) -> None:
        for source in self.sources.values():
            if source.is_person:
                source.label = pseudonym(source.label)
        if all(old == source.label for old, source in self.sources.items()):
            return
        self.responses = self._under_new_labels(self.responses)
        self.details = self._under_new_labels(self.details)
        self.option_orders = self._under_new_labels(self.option_orders)
        self.sources = {source.label: source for source in self.sources.values()}

    def _under_new_labels(self, by_key: dict[RatingKey, T]) -> dict[RatingKey, T]:
        return {(self.sources[old].label, item, sample): value for (old, item, sample), value in by_key.items()}


def require_length(column: str, cell: str, limit: int) -> None:
    if len(cell) > limit:
        raise ValueError(f"Column '{column}' is over the limit of {limit} characters.")
