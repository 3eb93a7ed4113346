"""Questions and their options."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from annotation import limits
from annotation.errors import quote
from annotation.questions.placeholders import TOKEN, fill
from annotation.spec.parts import Key, Names, Part, Text


def as_value(text: str) -> str:
    if "\n" in text or TOKEN.search(text):
        raise ValueError(
            f"{quote(text)} is stored as it is, so it cannot hold a placeholder or a line break. "
            'Put that in a label: {short_value: "the label"}'
        )
    return text


class Option(Part):
    value: Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARACTERS), AfterValidator(as_value)]
    label: str = ""
    hint: str = ""

    @model_validator(mode="before")
    @classmethod
    def from_bare_value(cls, given: Any) -> Any:
        return {"value": given} if isinstance(given, str) else given

    @property
    def caption(self) -> str:
        return self.label or self.value

    def caption_for(self, piped: Mapping[str, str]) -> str:
        """What a rater and a model both read, with an item's columns filled in."""
        return fill(self.label, piped) or self.value


class LoopEntry(Option):
    """One turn of a `for_each`. Its `text` is what the loop's placeholder becomes."""

    text: str = ""


def from_mapping(given: Any) -> Any:
    if isinstance(given, dict):
        return [{"value": value, "label": label} for value, label in given.items()]
    return given


def without_repeats(options: list[Option]) -> list[Option]:
    if repeated := [value for value, count in Counter(option.value for option in options).items() if count > 1]:
        raise ValueError(f"lists {', '.join(map(quote, repeated))} more than once")
    return options


def without_zero(levels: list[Option]) -> list[Option]:
    if any(level.value == "0" for level in levels):
        raise ValueError("cannot include 0, which is stored for an option that was not picked")
    return levels


def leaves_a_scale(off_scale: list[str] | None, info: ValidationInfo) -> list[str] | None:
    """Checks `off_scale` against the options, or the levels, that were read before it."""
    if off_scale is None:
        return None
    if info.data["type"] == "choice":
        raise ValueError("is for a scale: a choice has no means or ranks to keep an option out of")
    name = "options" if info.data["type"] == "scale" else "levels"
    if name not in info.data:  # they have a fault of their own
        return off_scale
    values = [option.value for option in info.data[name]]
    for given in off_scale:
        if given not in values:
            raise ValueError(f"{quote(given)} is not the value of one of the {name} ({', '.join(values)})")
    if len(set(values) - set(off_scale)) < 2:
        raise ValueError(f"must leave at least two {name} on the scale")
    return off_scale


# None says nothing, while an empty list says that every option is a point of the scale.
OffScale = Annotated[Names | None, AfterValidator(leaves_a_scale)]
Options = Annotated[list[Option], Field(min_length=2), BeforeValidator(from_mapping), AfterValidator(without_repeats)]
Loop = Annotated[list[LoopEntry], Field(min_length=1), BeforeValidator(from_mapping), AfterValidator(without_repeats)]


class BaseQuestion(Part):
    key: Key
    text: Text
    label: str = ""
    hint: str = ""
    section: str = ""
    for_each: Annotated[dict[str, Loop], Field(max_length=1)] = {}
    optional: bool = False


class SingleQuestion(BaseQuestion):
    type: Literal["choice", "scale"]
    options: Options
    off_scale: OffScale = None
    shuffle: bool = False

    @model_validator(mode="after")
    def scale_keeps_its_order(self) -> "SingleQuestion":
        if self.shuffle and self.type == "scale":
            raise ValueError("is a scale, whose order has a meaning, so it cannot take 'shuffle'")
        return self


class PickQuestion(BaseQuestion):
    options: Options
    none_label: str = ""
    shuffle: bool = False


class MultiQuestion(PickQuestion):
    type: Literal["multi"]


class PickAndRateQuestion(PickQuestion):
    type: Literal["pick_and_rate"]
    levels: Annotated[Options, AfterValidator(without_zero)]
    off_scale: OffScale = None
    level_text: str = ""


class TextQuestion(BaseQuestion):
    type: Literal["text"]


QuestionSpec = Annotated[
    SingleQuestion | MultiQuestion | PickAndRateQuestion | TextQuestion, Field(discriminator="type")
]
