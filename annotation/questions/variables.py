"""Variables: the slots that hold answers, each of a stated kind."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from annotation import limits
from annotation.errors import quote
from annotation.questions.spelling import as_number, loosely, storable
from annotation.spec import Option

# By variable key. None marks an optional question that was asked and left blank.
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


ONE_OPTION_KINDS = (VariableKind.CATEGORY, VariableKind.SCALE)
PICK_KINDS = (VariableKind.PICK, VariableKind.RATED_PICK)
ORDERED_KINDS = (VariableKind.SCALE, VariableKind.RATED_PICK)


@dataclass(frozen=True)
class Variable:
    """One slot for an answer, which is stored as text. A new kind is a subclass with its own `read`."""

    key: str
    options: tuple[Option, ...]
    ordered: bool = False  # follows from a stated `kind`
    pick: Option | None = None  # the question's option that this variable is about, where each has one
    off_scale: tuple[str, ...] = ()  # the values, such as "don't know", that have no place along the scale
    kind: str = field(default="", kw_only=True)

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
        return read_typed(given) if self.is_text else self._read_option(given)

    def _read_option(self, given: str) -> str:
        """Finds the one option meant, allowing for case, spacing, `4.0` for `4` and a label for its value."""
        wanted, number = loosely(given), as_number(given)
        meant = []
        for option in self.options:
            is_named = wanted in (loosely(option.value), loosely(option.label) or None)
            if is_named or (number is not None and number == as_number(option.value)):
                meant.append(option.value)
        if len(meant) > 1:
            raise ValueError(f"{quote(given)} could mean {' or '.join(map(quote, meant))}")
        if not meant:
            raise ValueError(f"{quote(given)} is not one of the options ({', '.join(self.values)})")
        return meant[0]


def read_typed(text: str) -> str:
    if len(text) > limits.ANSWER_CHARACTERS:
        raise ValueError(f"the text is over the limit of {limits.ANSWER_CHARACTERS:,} characters")
    return storable(text)
