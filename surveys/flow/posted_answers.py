"""What a posted page of questions means, and what is wrong with it."""

from collections.abc import Mapping, Sequence

from django.utils.datastructures import MultiValueDict
from django.utils.formats import number_format
from django.utils.translation import gettext as _

from annotation import limits
from annotation.questions.instrument import NOT_PICKED, PICKED, Answers, Question, Section, storable
from annotation.questions.placeholders import fill

NONE_OF_THESE = "__none__"


def none_label(question: Question, piped: Mapping[str, str]) -> str:
    return fill(question.none_label, piped) or _("None of these")


def as_typed(given: Sequence[str]) -> str:
    return storable("".join(given).replace("\r\n", "\n").strip())


def as_form(sections: Sequence[Section], answers: Answers) -> MultiValueDict[str, str]:
    """The form that reads as these answers."""
    form: MultiValueDict[str, str] = MultiValueDict()
    for section in sections:
        for question in section.questions:
            for variable in question.variables:
                answer = answers.get(variable.key)
                if answer is None or (variable.pick and answer == NOT_PICKED.value):
                    continue
                form[variable.key] = answer
                if variable.pick:
                    form.appendlist(question.key, variable.pick.value)
            was_answered = answers.get(question.variables[0].key) is not None
            if was_answered and question.key not in form:
                form[question.key] = NONE_OF_THESE
    return form


class Reading:
    def __init__(self, sections: Sequence[Section], piped: Mapping[str, str], posted: MultiValueDict[str, str]) -> None:
        self.answers: Answers = {}
        self.errors: dict[str, str] = {}  # by field name
        self.given: dict[str, list[str]] = dict(posted.lists())
        for question in (question for section in sections for question in section.questions):
            if question.takes_picks:
                self._read_picks(question, piped)
            elif question.options:
                self._read_one(question.key, question.variables[0].values, question.optional)
            else:
                self._read_typed(question)

    def _read_one(self, name: str, values: Sequence[str], optional: bool = False) -> None:
        given = self.given.get(name, [])
        self.answers[name] = given[0] if len(given) == 1 and given[0] in values else None
        if self.answers[name] is None and (given or not optional):
            self.errors[name] = _("Choose one of the answers shown.") if given else _("Choose an answer.")

    def _read_typed(self, question: Question) -> None:
        typed = as_typed(self.given.get(question.key, []))
        self.answers[question.key] = typed or None
        if len(typed) > limits.ANSWER_CHARACTERS:
            message = _("Shorten your answer to %(limit)s characters or fewer.")
            self.errors[question.key] = message % {
                "limit": number_format(limits.ANSWER_CHARACTERS, force_grouping=True)
            }
        elif not typed and not question.optional:
            self.errors[question.key] = _("Type an answer.")

    def _read_picks(self, question: Question, piped: Mapping[str, str]) -> None:
        given, problem = set(self.given.get(question.key, [])), ""
        if given - {NONE_OF_THESE} - {option.value for option in question.options}:
            self.errors[question.key] = _("Choose only from the answers shown.")
        elif NONE_OF_THESE in given and len(given) > 1:
            problem = _("Choose “%(none)s” or other answers, not both.")
        elif not given and not question.optional:
            problem = _("Choose at least one answer, or “%(none)s”.")
        if problem:
            self.errors[question.key] = problem % {"none": none_label(question, piped)}
        for variable, option in zip(question.variables, question.options, strict=True):
            if option.value not in given:  # a strength left behind under an unticked box is hidden, and does not count
                self.answers[variable.key] = NOT_PICKED.value if given else None
            elif question.levels:
                self._read_one(variable.key, variable.values[1:])
            else:
                self.answers[variable.key] = PICKED.value
