"""The shape of a study file. Rules that span several of its parts are in `files.study_rules`."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from annotation import limits
from annotation.errors import quote
from annotation.piping import TOKEN, fill


def matching(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{quote(text)} is not allowed: {rule}")
        return text

    return AfterValidator(check)


Text = Annotated[str, Field(min_length=1)]
Key = Annotated[str, matching(r"[^\W_][\w-]*(\.[\w-]+)*", "use letters, digits, '_' and '-', with '.' between parts")]
Slug = Annotated[str, matching(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", "use up to 60 letters, digits, '-' and '_'")]
Code = Annotated[str, matching(r"[\w-]{1,64}", "use up to 64 letters, digits, '-' and '_'")]
WebAddress = Annotated[str, matching(r"https?://\S+", "give a full address that starts with https://")]
Names = Annotated[list[Text], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)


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


class PickQuestion(BaseQuestion):
    options: Options
    none_label: str = ""


class MultiQuestion(PickQuestion):
    type: Literal["multi"]


class PickAndRateQuestion(PickQuestion):
    type: Literal["pick_and_rate"]
    levels: Annotated[Options, AfterValidator(without_zero)]
    level_text: str = ""


class TextQuestion(BaseQuestion):
    type: Literal["text"]


QuestionSpec = Annotated[
    SingleQuestion | MultiQuestion | PickAndRateQuestion | TextQuestion, Field(discriminator="type")
]


class InstructedCheck(Part):
    type: Literal["instructed"]
    key: Key
    text: Text
    options: Options
    expect: Text

    def as_question(self) -> SingleQuestion:
        return SingleQuestion(type="choice", key=self.key, text=self.text, options=self.options)


class MinimumTimeCheck(Part):
    type: Literal["minimum_time"]
    key: Key
    seconds: Annotated[float, Field(gt=0)]


Check = Annotated[InstructedCheck | MinimumTimeCheck, Field(discriminator="type")]


class MeasureSpec(Part):
    """A yes-or-no label on an answer: yes when the answer to a question in `of` holds an option in `any_of`."""

    key: Key
    label: str = ""
    of: Annotated[Names, Field(min_length=1)]
    any_of: Annotated[Names, Field(min_length=1)]


class Headline(Part):
    """The measures with which the report opens."""

    title: str = ""
    measures: Names = []


class Consent(Part):
    text: str = ""
    content_warning: str = ""


class Recruitment(Part):
    source: Literal["link", "prolific", "sona", "connect"] = "link"


class Completion(Part):
    code: Code | None = None
    url: WebAddress | None = None


class Questionnaire(Part):
    """The part of a study file that the analysis needs."""

    title: Annotated[str, Field(max_length=limits.NAME_CHARACTERS)] = ""
    items_note: str = ""
    questions: Annotated[list[QuestionSpec], Field(min_length=1)]
    measures: list[MeasureSpec] = []
    headline: Headline = Headline()


class StudySpec(Questionnaire):
    slug: Slug
    items: Text
    public_title: str = ""
    item_name: str = ""
    items_per_rater: Annotated[int, Field(ge=1, le=1_000)] = 3
    ratings_per_item: Annotated[int, Field(ge=1, le=1_000_000)] = 3
    minutes_to_finish: Annotated[float, Field(gt=0, le=525_600)] = 60
    recruitment: Recruitment = Recruitment()
    completion: Completion = Completion()
    consent: Consent = Consent()
    instructions: str = ""
    demographics: list[QuestionSpec] = []
    checks: list[Check] = []
