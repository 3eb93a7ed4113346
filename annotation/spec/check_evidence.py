"""What a check is given to look at. It never meets the database, so a study file can be read without one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from annotation.spec.questions import QuestionSpec


@dataclass(frozen=True)
class StudyOutline:
    """The parts of a study file that a check must fit."""

    questions: Sequence[QuestionSpec]
    demographics: Sequence[QuestionSpec]
    items_per_rater: int
    piped_columns: Collection[str]  # of the items table, which the questions' wording uses


@dataclass(frozen=True)
class SentPage:
    """A page that a rater has just sent. `shown` and `filled_traps` hold keys of checks."""

    answers: Mapping[str, str | None]  # to every question on it, by variable key
    item_variables: Collection[str]  # the keys of the study's own variables
    shown: Collection[str]  # the checks whose question or item was on it
    filled_traps: Collection[str]  # the checks whose hidden field came back with something in it


class RaterRecord(Protocol):
    """What is known of one rater. The methods may ask the database."""

    @property
    def evidence(self) -> Mapping[str, Any]:
        """What each check has gathered, by its key."""

    @property
    def has_completed(self) -> bool: ...

    @property
    def seconds_taken(self) -> float | None: ...

    def seconds_on_items(self) -> list[float]:
        """The time on each item that they answered."""

    def positions_chosen(self) -> list[int]:
        """For each question that takes one option, where on their screen the answer stood, counted from 0."""

    def demographic_values(self, question: str) -> list[str] | None:
        """The values that they chose, or None if they have not yet been asked."""

    def earlier_visit(self, studies: Collection[str]) -> str:
        """What shows that they took part before, in this study or in one of `studies`, if anything does."""


@dataclass(frozen=True)
class ImportedColumns:
    """What an imported table says about its people."""

    mapped: Collection[str]  # the keys that some column is mapped to
    variables: Collection[str]  # those of them that name one variable, and not a whole question of tick boxes
    has_duration: bool


@dataclass(frozen=True)
class ImportedRow:
    answers: Mapping[str, str | None]  # to demographics and checks, by variable key
    seconds_taken: Callable[[], float | None]  # read only on demand, since a bad cell is a ValueError


@dataclass
class SimulatedRater:
    """A made-up rater, to which each check adds what it would have seen."""

    seconds_taken: float
    evidence: dict[str, Any] = field(default_factory=dict)
