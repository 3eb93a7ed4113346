"""A page of questions as a plain HTML form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext as _

from annotation.questions.instrument import Question, Section
from annotation.questions.placeholders import fill
from annotation.spec import Option
from surveys.flow.posted_answers import NONE_OF_THESE, Reading, as_typed, none_label


@dataclass
class Choice:
    value: str
    label: str
    hint: str = ""
    checked: bool = False
    follow_up: "Field | None" = None  # the strength scale that ticking it reveals


@dataclass
class Field:
    name: str
    html_id: str
    type: str
    text: str
    hint: str = ""
    optional: bool = False
    choices: list[Choice] = field(default_factory=list)
    none_choice: Choice | None = None
    typed: str = ""
    error: str = ""
    within: str = ""  # the question that a follow-up belongs to

    @property
    def summary(self) -> str:
        return f"{self.within} {self.text}".strip()


class PageForm:
    """With `posted`, it holds that form's answers and errors, and shows everything that was entered again."""

    def __init__(
        self,
        sections: Sequence[Section],
        piped: Mapping[str, str],
        posted: MultiValueDict[str, str] | None = None,
        *,
        is_saved: bool = False,
    ) -> None:
        reading = Reading(sections, piped, posted or MultiValueDict())
        self.answers, self._given, self._piped = reading.answers, reading.given, piped
        self._errors = {} if posted is None or is_saved else reading.errors
        self._fields: list[Field] = []
        self.sections = [
            (fill(section.title, piped), [self._show(question) for question in section.questions])
            for section in sections
        ]

    @property
    def errors(self) -> list[Field]:
        return [field for field in self._fields if field.error]

    def _add(self, name: str, type: str, text: str, options: Sequence[Option]) -> Field:
        given, html_id = self._given.get(name, []), f"q{len(self._fields) + 1}"
        choices = [
            Choice(option.value, option.caption_for(self._piped), fill(option.hint, self._piped), option.value in given)
            for option in options
        ]
        self._fields.append(Field(name, html_id, type, text, choices=choices, error=self._errors.get(name, "")))
        return self._fields[-1]

    def _show(self, question: Question) -> Field:
        field = self._add(question.key, question.type, fill(question.text, self._piped), question.options)
        field.hint, field.optional = fill(question.hint, self._piped), question.optional
        given = self._given.get(question.key, [])
        if question.takes_picks:
            field.none_choice = Choice(NONE_OF_THESE, none_label(question, self._piped), checked=NONE_OF_THESE in given)
        elif not question.options:
            field.typed = as_typed(given)
        if question.levels:
            asked = fill(question.level_text, self._piped) or _("how much?")
            for variable, choice in zip(question.variables, field.choices, strict=True):
                choice.follow_up = self._add(variable.key, "scale", f"{choice.label}: {asked}", question.levels)
                choice.follow_up.within = field.text
        return field
