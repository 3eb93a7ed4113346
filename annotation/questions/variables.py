"""Variables: the slots that hold answers, each of a stated kind."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from annotation import limits
from annotation.errors import quote
from annotation.questions.spelling import as_number, composed, exact, loosely, plain_number, storable
from annotation.spec import Option

# By variable key. None marks a question that was asked and left blank. One that was not shown has no key.
Answers = dict[str, str | None]

NOT_PICKED = Option(value="0", label="Not picked")
PICKED = Option(value="1", label="Picked")


class VariableKind(StrEnum):
    """What a variable holds. A question type may also name a kind of its own."""

    CATEGORY = "category"  # one of some options that have no order
    SCALE = "scale"  # one of some options that are in order
    PICK = "pick"  # whether one option was picked
    RATED_PICK = "rated pick"  # whether one option was picked, and how strongly
    TEXT = "text"  # the respondent's own words
    NUMBER = "number"  # a number within a range
    RANK = "rank"  # the place of one option among all of its question's, from 1


ONE_OPTION_KINDS = (VariableKind.CATEGORY, VariableKind.SCALE)
PICK_KINDS = (VariableKind.PICK, VariableKind.RATED_PICK)
ORDERED_KINDS = (VariableKind.SCALE, VariableKind.RATED_PICK, VariableKind.RANK)


@dataclass(frozen=True)
class Variable:
    """One slot for an answer, which is stored as text. A new kind is a subclass with its own `read`."""

    key: str
    options: tuple[Option, ...]
    ordered: bool = False  # follows from a stated `kind`
    pick: Option | None = None  # the question's option that this variable is about, where each has one
    off_scale: tuple[str, ...] = ()  # the values, such as "don't know", that have no place along the scale
    kind: str = field(default="", kw_only=True)
    has_own_options: bool = field(default=False, kw_only=True)  # each item's, so none until `Question.for_item`

    def __post_init__(self) -> None:
        if self.kind:
            object.__setattr__(self, "ordered", self.kind in ORDERED_KINDS)
        elif type(self) is Variable:
            object.__setattr__(self, "kind", self._implied_kind())
        else:
            raise TypeError(f"{type(self).__name__} must say what kind of variable it is.")

    def _implied_kind(self) -> VariableKind:
        """The kind of a variable that another program made without one. Bystander's own always state theirs."""
        if not self.options:
            return VariableKind.TEXT
        if self.pick:
            return VariableKind.RATED_PICK if self.ordered else VariableKind.PICK
        return VariableKind.SCALE if self.ordered else VariableKind.CATEGORY

    @property
    def has_options(self) -> bool:
        """Whether every value that it can hold is listed. If not, it need not be text."""
        return bool(self.options)

    @property
    def is_text(self) -> bool:
        """Whether it holds a respondent's own words, which may name people."""
        return self.kind == VariableKind.TEXT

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
        numbers = []
        for point in self.points:
            number = as_number(point.value)
            if number is None:
                return list(range(1, len(self.points) + 1))
            numbers.append(number)
        return numbers

    def caption_of(self, value: str) -> str:
        return self.options[self.values.index(value)].caption

    def option_chosen_by(self, value: str | None) -> str | None:
        """The value of the question's option that a stored value chooses, if it chooses one."""
        if value is None or self.pick is None:
            return value
        return None if value == NOT_PICKED.value else self.pick.value

    def reply_as_text(self, given: Any) -> str | None:
        """A value in a model's JSON as text for `read`, or None if it has the wrong shape. Numbers come as text."""
        return given if isinstance(given, str) else None

    def read(self, given: str) -> str:
        """The value to store for what a file or a model gave. What means none is a `ValueError` that says why."""
        if given in self._value_set:
            return given
        if self.has_own_options and not self.options:
            raise ValueError("each item has its own options, and this item's are not known")
        return read_typed(given) if self.is_text else self._read_option(given)

    def _read_option(self, given: str) -> str:
        """Finds the one option meant, allowing for case, spacing, `4.0` for `4` and a label for its value."""
        wanted, number = loosely(composed(given)), as_number(given)
        meant = []
        for option in self.options:
            is_named = wanted in (loosely(composed(option.value)), loosely(composed(option.label)) or None)
            if is_named or (number is not None and number == as_number(option.value)):
                meant.append(option.value)
        if len(meant) > 1:
            raise ValueError(f"{quote(given)} could mean {' or '.join(map(quote, meant))}")
        if not meant:
            if self.has_own_options:
                raise ValueError(
                    f"{quote(given)} is not one of this item's options ({', '.join(map(quote, self.values))})"
                )
            raise ValueError(f"{quote(given)} is not one of the options ({', '.join(self.values)})")
        return meant[0]


@dataclass(frozen=True, kw_only=True)
class RankVariable(Variable):
    """The place of one option. Its own options are the places."""

    ranked: Option
    kind: str = VariableKind.RANK


@dataclass(frozen=True, kw_only=True)
class NumberVariable(Variable):
    """A number from `minimum` to `maximum`, a whole count of steps above the first. It has no options."""

    minimum: float
    maximum: float
    step: float = 1
    rounds: bool = False  # whether a number between two steps is read as the nearer
    kind: str = VariableKind.NUMBER

    @property
    def count(self) -> int:
        """How many values it can hold."""
        return round((self.maximum - self.minimum) / self.step) + 1

    @property
    def is_whole(self) -> bool:
        return self.minimum % 1 == 0 and self.step % 1 == 0

    @property
    def takes_every_integer(self) -> bool:
        return self.is_whole and self.step == 1

    @property
    def range_in_words(self) -> str:
        span = f"from {plain_number(self.minimum)} to {plain_number(self.maximum)}"
        if self.takes_every_integer:
            return f"a whole number {span}"
        return f"a number {span}, in steps of {plain_number(self.step)}"

    def value_at(self, steps: int) -> str:
        """What is stored for the number that lies this many steps above the minimum."""
        return plain_number(exact(self.minimum) + steps * exact(self.step))

    def caption_of(self, value: str) -> str:
        return value

    def read(self, given: str) -> str:
        number = as_number(given.replace("\N{MINUS SIGN}", "-"))
        slack = self.step / 1e6  # for a spreadsheet's 0.30000000000000004
        if number is not None and self.minimum - slack <= number <= self.maximum + slack:
            nearest = self.value_at(round((number - self.minimum) / self.step))
            if self.rounds or math.isclose(number, float(nearest), rel_tol=1e-15, abs_tol=slack):
                return nearest
        raise ValueError(f"{quote(given)} is not {self.range_in_words}")


def read_typed(text: str) -> str:
    if len(text) > limits.ANSWER_CHARACTERS:
        raise ValueError(f"the text is over the limit of {limits.ANSWER_CHARACTERS:,} characters")
    return storable(text)
