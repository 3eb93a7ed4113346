"""What `show_if` asks of an earlier answer."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.utils.translation import gettext as _

from annotation.questions.per_item.sides import side_of
from annotation.questions.variables import Answers
from annotation.spec import Option
from annotation.spec.analysis import TIE


@dataclass(frozen=True)
class DisplayCondition:
    """That the answer to one question holds any of some options. An instrument fills in all but the first two."""

    key: str  # of that question, which is also the name of its field
    options: tuple[Option, ...]
    text: str = ""  # of that question
    stored: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each variable's key, with the values that meet it
    sides: tuple[str, ...] = ()  # of the pair, if that question is a preference

    def is_met(self, answers: Answers) -> bool:
        """A question that was left blank, or was not shown, meets nothing."""
        stored = self.stored or ((self.key, self.values),)
        return any(answers.get(key) in values for key, values in stored)

    @property
    def values(self) -> tuple[str, ...]:
        """The options as a form or a reply gives them, so never a pair's column."""
        return tuple(side_of(option.value, self.sides) if self.sides else option.value for option in self.options)

    def captions(self, piped: Mapping[str, str]) -> list[str]:
        """The options as a rater reads them."""
        if not self.sides:
            return [option.caption_for(piped) for option in self.options]
        return [side_caption(option, self.sides, piped) for option in self.options]

    def __str__(self) -> str:
        """As the study file has it."""
        return f"{self.key} is {' or '.join(option.value for option in self.options)}"


def side_caption(option: Option, sides: tuple[str, ...], piped: Mapping[str, str]) -> str:
    """What a respondent reads for one of a preference's options."""
    if option.value != TIE:
        return side_of(option.value, sides)
    return option.caption_for(piped) if option.label else tie_caption()


def tie_caption() -> str:
    return _("About the same")
