"""A page of questions as a plain HTML form: what to show, and what a posted form means."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from django.http import QueryDict
from django.utils.translation import gettext as _

from annotation import limits
from annotation.instrument import NOT_PICKED, PICKED, Answers, Question, Section, storable
from annotation.piping import fill
from annotation.spec import Option

NONE_OF_THESE = "__none__"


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

    def __init__(self, sections: Sequence[Section], piped: Mapping[str, str], posted: QueryDict | None = None) -> None:
        self.answers: Answers = {}
        self._piped, self._posted = piped, posted
        self._fields: list[Field] = []
        self.sections = [
            (fill(section.title, piped), [self._read(question) for question in section.questions])
            for section in sections
        ]

    @property
    def errors(self) -> list[Field]:
        return [field for field in self._fields if field.error]

    def _given(self, name: str) -> list[str]:
        return self._posted.getlist(name) if self._posted else []

    def _add(self, name: str, type: str, text: str, options: Sequence[Option]) -> Field:
        given = self._given(name)
        choices = [
            Choice(option.value, option.caption_for(self._piped), fill(option.hint, self._piped), option.value in given)
            for option in options
        ]
        self._fields.append(Field(name, f"q{len(self._fields) + 1}", type, fill(text, self._piped), choices=choices))
        return self._fields[-1]

    def _fail(self, field: Field, message: str) -> None:
        if self._posted is not None:
            field.error = message

    def _read(self, question: Question) -> Field:
        field = self._add(question.key, question.type, question.text, question.options)
        field.hint, field.optional = fill(question.hint, self._piped), question.optional
        if question.takes_picks:
            self.answers.update(self._read_picks(question, field))
        else:
            read = self._read_one if question.options else self._read_typed
            self.answers[question.key] = read(field)
        return field

    def _read_one(self, field: Field) -> str | None:
        given = self._given(field.name)
        if len(given) == 1 and any(choice.checked for choice in field.choices):
            return given[0]
        if given:
            self._fail(field, _("Choose one of the answers shown."))
        elif not field.optional:
            self._fail(field, _("Choose an answer."))
        return None

    def _read_typed(self, field: Field) -> str | None:
        field.typed = storable("".join(self._given(field.name)).replace("\r\n", "\n").strip())
        if len(field.typed) > limits.ANSWER_CHARACTERS:
            message = _("Shorten your answer to %(limit)s characters or fewer.")
            self._fail(field, message % {"limit": f"{limits.ANSWER_CHARACTERS:,}"})
        elif not field.typed and not field.optional:
            self._fail(field, _("Type an answer."))
        return field.typed or None

    def _read_picks(self, question: Question, field: Field) -> Iterator[tuple[str, str | None]]:
        given = set(self._given(field.name))
        none_label = fill(question.none_label, self._piped) or _("None of these")
        field.none_choice = Choice(NONE_OF_THESE, none_label, checked=NONE_OF_THESE in given)
        if given - {NONE_OF_THESE} - {choice.value for choice in field.choices}:
            self._fail(field, _("Choose only from the answers shown."))
        elif field.none_choice.checked and len(given) > 1:
            self._fail(field, _("Choose “%(none)s” or other answers, not both.") % {"none": none_label})
        elif not given and not field.optional:
            self._fail(field, _("Choose at least one answer, or “%(none)s”.") % {"none": none_label})
        for variable, choice in zip(question.variables, field.choices, strict=True):
            if question.levels:
                choice.follow_up = self._add(variable.key, "scale", question.level_text, question.levels)
                asked = choice.follow_up.text or _("how much?")
                choice.follow_up.text = f"{choice.label}: {asked}"
                choice.follow_up.within = field.text
            if not choice.checked:  # a strength left behind under an unticked box is hidden, and does not count
                yield variable.key, NOT_PICKED.value if given else None
            else:
                yield variable.key, self._read_one(choice.follow_up) if choice.follow_up else PICKED.value
