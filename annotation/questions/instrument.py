"""A study's questions, flattened to the variables from which forms, prompts, exports and statistics derive."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from annotation import limits
from annotation.errors import quote
from annotation.questions.placeholders import fill_one
from annotation.spec import (
    LoopEntry,
    Option,
    PickAndRateQuestion,
    PickQuestion,
    QuestionSpec,
    SingleQuestion,
    TextQuestion,
)

# By variable key. None marks an optional question that was asked and left blank.
Answers = dict[str, str | None]

NOT_PICKED = Option(value="0", label="Not picked")
PICKED = Option(value="1", label="Picked")


def as_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in text else None


def loosely(text: str) -> str:
    return " ".join(text.split()).casefold()


@dataclass(frozen=True)
class Variable:
    """One answer slot. With no options it holds typed text."""

    key: str
    options: tuple[Option, ...]
    ordered: bool = False
    pick: Option | None = None  # the option of a multi or pick_and_rate question that this variable records
    off_scale: tuple[str, ...] = ()  # the values, such as "don't know", that have no place along the scale

    @cached_property
    def values(self) -> tuple[str, ...]:
        return tuple(option.value for option in self.options)

    @cached_property
    def _value_set(self) -> frozenset[str]:
        return frozenset(self.values)

    @cached_property
    def points(self) -> tuple[Option, ...]:
        """The options that are not off the scale."""
        return tuple(option for option in self.options if option.value not in self.off_scale)

    @cached_property
    def scale_values(self) -> list[float] | None:
        """The number behind each point of a scale: their own values when all are numbers, else their positions."""
        if not self.ordered:
            return None
        numbers = [number for point in self.points if (number := as_number(point.value)) is not None]
        return numbers if len(numbers) == len(self.points) else list(range(1, len(self.points) + 1))

    def read(self, given: str) -> str:
        """The value that `given` means, allowing for case, spacing, `4.0` for `4` and a label for its value."""
        if given in self._value_set:
            return given
        if not self.options:
            return read_typed(given)
        wanted, number = loosely(given), as_number(given)
        meant = [
            option.value
            for option in self.options
            if wanted in (loosely(option.value), loosely(option.label) or None)
            or (number is not None and number == as_number(option.value))
        ]
        if len(meant) > 1:
            raise ValueError(f"{quote(given)} could mean {' or '.join(map(quote, meant))}")
        if not meant:
            raise ValueError(f"{quote(given)} is not one of the options ({', '.join(self.values)})")
        return meant[0]


def read_typed(text: str) -> str:
    if len(text) > limits.ANSWER_CHARACTERS:
        raise ValueError(f"the text is over the limit of {limits.ANSWER_CHARACTERS:,} characters")
    return storable(text)


def storable(text: str) -> str:
    """Text without the two things that a database refuses: NUL and half of a surrogate pair."""
    return text.replace("\x00", "\ufffd").encode(errors="replace").decode()


@dataclass(frozen=True)
class Question:
    """One question as it is put, after `for_each`. Its wording may still hold an item's placeholders."""

    key: str
    family: str  # the key in the study file, shared by every turn of a for_each
    turn: LoopEntry | None
    type: str
    text: str
    label: str
    hint: str
    section: str
    optional: bool
    options: tuple[Option, ...]
    levels: tuple[Option, ...]
    level_text: str
    none_label: str
    shuffle: bool = False
    off_scale: tuple[str, ...] | None = None  # of the levels if there are any; None if the study file does not say

    @property
    def takes_picks(self) -> bool:
        return self.type in ("multi", "pick_and_rate")

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        off_scale = self.off_scale or ()
        if not self.takes_picks:
            return (Variable(self.key, self.options, ordered=self.type == "scale", off_scale=off_scale),)
        outcomes = (NOT_PICKED, *(self.levels or [PICKED]))
        return tuple(
            Variable(
                f"{self.key}.{option.value}", outcomes, ordered=bool(self.levels), pick=option, off_scale=off_scale
            )
            for option in self.options
        )


@dataclass(frozen=True)
class Section:
    title: str
    questions: list[Question]


class Instrument:
    def __init__(self, specs: Sequence[QuestionSpec]) -> None:
        self.sections = into_sections(chain.from_iterable(map(expand, specs)))
        self.questions = [question for section in self.sections for question in section.questions]
        self.variables = {variable.key: variable for question in self.questions for variable in question.variables}

    def families(self) -> dict[str, list[Question]]:
        families: dict[str, list[Question]] = {}
        for question in self.questions:
            families.setdefault(question.family, []).append(question)
        return families


def expand(spec: QuestionSpec) -> list[Question]:
    turns = [(name.casefold(), turn) for name, loop in spec.for_each.items() for turn in loop]
    return [put(spec, name, turn) for name, turn in turns] or [put(spec, "", None)]


def put(spec: QuestionSpec, loop_name: str, turn: LoopEntry | None) -> Question:
    def word(template: str) -> str:
        return fill_one(template, loop_name, turn.text or turn.caption) if turn else template

    def reword(options: list[Option]) -> tuple[Option, ...]:
        return tuple(o.model_copy(update={"label": word(o.label), "hint": word(o.hint)}) for o in options)

    off_scale = spec.off_scale if isinstance(spec, SingleQuestion | PickAndRateQuestion) else None
    return Question(
        key=f"{spec.key}.{turn.value}" if turn else spec.key,
        family=spec.key,
        turn=turn,
        type=spec.type,
        text=word(spec.text),
        label=spec.label or spec.text,
        hint=word(spec.hint),
        section=word(spec.section) or (turn.caption if turn else ""),
        optional=spec.optional,
        options=() if isinstance(spec, TextQuestion) else reword(spec.options),
        levels=reword(spec.levels) if isinstance(spec, PickAndRateQuestion) else (),
        level_text=word(spec.level_text) if isinstance(spec, PickAndRateQuestion) else "",
        none_label=word(spec.none_label) if isinstance(spec, PickQuestion) else "",
        shuffle=not isinstance(spec, TextQuestion) and spec.shuffle,
        off_scale=None if off_scale is None else tuple(off_scale),
    )


def into_sections(questions: Iterator[Question]) -> list[Section]:
    """Questions that share a section title come together, where the first of them stands."""
    sections: list[Section] = []
    for question in questions:
        candidates = sections if question.section else sections[-1:]
        home = next((section for section in candidates if section.title == question.section), None)
        if home is None:
            sections.append(home := Section(question.section, []))
        home.questions.append(question)
    return sections
