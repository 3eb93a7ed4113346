"""Quality checks, as a study file declares them. `surveys.checks.verdicts` applies them."""

from typing import Annotated, Literal

from pydantic import Field

from annotation.spec.parts import Key, Names, Part, Text
from annotation.spec.questions import MultiQuestion, Options, SingleQuestion

SomeNames = Annotated[Names, Field(min_length=1)]


class BaseCheck(Part):
    key: Key
    action: Literal["exclude", "flag"] = "exclude"


class AskedCheck(BaseCheck):
    """A question with a right answer. A list in `expect` makes it one of tick boxes, which must all be right."""

    text: Text
    options: Options
    expect: Text | Annotated[list[Text], Field(min_length=1)]
    also_accept: Names = []

    def as_question(self) -> SingleQuestion | MultiQuestion:
        if isinstance(self.expect, list):
            return MultiQuestion(type="multi", key=self.key, text=self.text, options=self.options)
        return SingleQuestion(type="choice", key=self.key, text=self.text, options=self.options)


class InstructedCheck(AskedCheck):
    type: Literal["instructed"]
    ends_survey: bool = False


class ComprehensionCheck(AskedCheck):
    type: Literal["comprehension"]
    tries: Annotated[int, Field(ge=2, le=10)] = 2


class GoldCheck(BaseCheck):
    """One more item, which looks like the others and whose right answers are known."""

    type: Literal["gold"]
    text: Text
    columns: dict[str, str] = {}
    expect: Annotated[dict[str, SomeNames], Field(min_length=1)]  # the values that pass, by variable key


class MinimumTimeCheck(BaseCheck):
    type: Literal["minimum_time"]
    seconds: Annotated[float, Field(gt=0)]
    per: Literal["study", "item"] = "study"


class StraightLiningCheck(BaseCheck):
    type: Literal["straight_lining"]
    share: Annotated[float, Field(gt=0.5, le=1)] = 1
    min_answers: Annotated[int, Field(ge=3)] = 6


class HoneypotCheck(BaseCheck):
    type: Literal["honeypot"]


class DuplicateCheck(BaseCheck):
    type: Literal["duplicate"]
    studies: Names = []  # slugs of earlier studies on this install


class ScreenerCheck(BaseCheck):
    type: Literal["screener"]
    question: Key
    allow: SomeNames


Check = Annotated[
    InstructedCheck
    | ComprehensionCheck
    | GoldCheck
    | MinimumTimeCheck
    | StraightLiningCheck
    | HoneypotCheck
    | DuplicateCheck
    | ScreenerCheck,
    Field(discriminator="type"),
]
