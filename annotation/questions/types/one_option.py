"""The base of every type, such as `choice` and `scale`, in which a respondent chooses just one option."""

from collections.abc import Mapping
from typing import Literal

from pydantic import ValidationInfo, field_validator, model_validator

from annotation.questions.controls import Control, PageControls, PostedForm
from annotation.questions.model_asks import Ask, caption_with_hint
from annotation.questions.placeholders import fill
from annotation.questions.question import Question
from annotation.questions.simulated_leanings import Leanings
from annotation.questions.variables import Answers
from annotation.spec import BaseQuestion, Names, Options
from annotation.spec.questions import check_off_scale

DEFAULT_WEIGHT = 1  # of an option in a simulation


class SingleQuestion(BaseQuestion):
    type: Literal["choice", "scale"]
    options: Options
    off_scale: Names | None = None
    shuffle: bool = False

    @field_validator("off_scale")
    @classmethod
    def leaves_a_scale(cls, off_scale: list[str] | None, info: ValidationInfo) -> list[str] | None:
        if off_scale is not None and info.data["type"] == "choice":
            raise ValueError("is for a scale: a choice has no means or ranks to keep an option out of")
        return check_off_scale(off_scale, "options", info)

    @model_validator(mode="after")
    def scale_keeps_its_order(self) -> "SingleQuestion":
        if self.shuffle and self.type == "scale":
            raise ValueError("is a scale, whose order has a meaning, so it cannot take 'shuffle'")
        return self


class OneOption(Question):
    """A subclass need only define `make_variables`, with one variable that is a CATEGORY or a SCALE."""

    template = "questions/choices.html"

    def control(self, page: PageControls) -> Control:
        control = super().control(page)
        control.choices = page.inputs_for(self.key, self.options)
        return control

    def read_form(self, form: PostedForm) -> None:
        form.read_option(self.key, self.variables[0].values, optional=self.optional)

    def asks(self, piped: Mapping[str, str]) -> list[Ask]:
        captions = {option.value: caption_with_hint(option, piped) for option in self.options}
        return [Ask(self.key, self.text_for_model(piped), "", captions, self.optional)]

    def in_words(self, answers: Answers, piped: Mapping[str, str]) -> str:
        [value] = self.chosen_values(answers)
        return fill(self.variables[0].caption_of(value), piped)

    def simulate(self, leanings: Leanings) -> Answers:
        tendency, values = leanings.tendencies.get(self.key, {}), self.variables[0].values
        odds = leanings.as_odds(self.simulated_pulls(leanings))
        weights = [tendency.get(value, DEFAULT_WEIGHT) * own for value, own in zip(values, odds, strict=True)]
        return {self.key: leanings.rng.choices(values, weights)[0]}

    def simulated_pulls(self, leanings: Leanings) -> list[float]:
        """How far the scenario pulls towards each option."""
        [variable] = self.variables
        if not variable.ordered:
            return leanings.towards_options(self.family, self.options)
        points = variable.points
        heights = {point.value: 2 * position / (len(points) - 1) - 1 for position, point in enumerate(points)}
        return [leanings.along_scales * heights.get(option.value, 0) for option in self.options]
