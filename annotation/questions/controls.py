"""What question types build their form controls from, and read a posted form with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.template import Template
from django.utils.translation import gettext as _

from annotation.questions.placeholders import fill
from annotation.questions.variables import Answers
from annotation.spec import Option

NONE_OF_THESE = "__none__"

FormValues = dict[str, list[str]]  # by field name


@dataclass
class PostedForm:
    """A form as it was sent, in which each question notes its answers and its errors."""

    given: FormValues
    piped: Mapping[str, str]
    answers: Answers = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)  # by field name

    def read_option(self, name: str, values: Sequence[str], *, optional: bool = False) -> None:
        """Reads a field that must hold just one of `values`."""
        given = self.given.get(name, [])
        if len(given) == 1 and given[0] in values:
            self.answers[name] = given[0]
            return
        self.answers[name] = None
        if given:
            self.errors[name] = _("Choose one of the answers shown.")
        elif not optional:
            self.errors[name] = _("Choose an answer.")


@dataclass
class OptionInput:
    """One radio button or tick box."""

    value: str
    label: str
    hint: str = ""
    checked: bool = False
    follow_up: "Control | None" = None  # the control that ticking it reveals


@dataclass
class Control:
    """All that a template needs to show one question, or one follow-up. The template knows it as `field`."""

    name: str
    html_id: str
    text: str
    error: str = ""
    template: str | Template = ""
    printed_template: str | Template = ""
    css_class: str = ""
    hint: str = ""
    optional: bool = False
    choices: list[OptionInput] = field(default_factory=list)
    none_choice: OptionInput | None = None
    within: str = ""  # the question that a follow-up belongs to
    context: dict[str, Any] = field(default_factory=dict)  # whatever else its own template needs
    is_scale: bool = False  # its choices are in order
    off_scale: tuple[str, ...] = ()  # the values of the choices that are no point of its scale

    @property
    def summary(self) -> str:
        """What the list of errors calls it."""
        return f"{self.within} {self.text}".strip()


@dataclass
class PageControls:
    """The controls of one page, numbered in order, and filled in with what was entered."""

    given: FormValues
    piped: Mapping[str, str]
    errors: Mapping[str, str]
    added: list[Control] = field(default_factory=list)

    def add(self, name: str, text: str) -> Control:
        control = Control(name, f"q{len(self.added) + 1}", text, self.errors.get(name, ""))
        self.added.append(control)
        return control

    def inputs_for(self, name: str, options: Sequence[Option]) -> list[OptionInput]:
        given = self.given.get(name, [])
        return [
            OptionInput(
                option.value, option.caption_for(self.piped), fill(option.hint, self.piped), option.value in given
            )
            for option in options
        ]
