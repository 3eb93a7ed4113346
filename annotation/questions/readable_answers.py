"""Stored answers in the words that the respondent saw."""

from collections.abc import Mapping
from dataclasses import dataclass

from annotation.questions.instrument import NOT_PICKED, Answers, Instrument, Question
from annotation.questions.placeholders import fill


@dataclass(frozen=True)
class ReadableAnswer:
    question: str
    answer: str


def readable_answers(instrument: Instrument, answers: Answers, piped: Mapping[str, str]) -> list[ReadableAnswer]:
    return [
        ReadableAnswer(fill(question.text, piped), in_words(question, answers, piped))
        for question in instrument.questions
        if any(variable.key in answers for variable in question.variables)
    ]


def in_words(question: Question, answers: Answers, piped: Mapping[str, str]) -> str:
    given = [(variable, value) for variable in question.variables if (value := answers.get(variable.key)) is not None]
    if not given:
        return "(left blank)"
    if not question.options:
        return given[0][1]
    parts = []
    for variable, value in given:
        caption = variable.options[variable.values.index(value)].caption
        if variable.pick is None:
            parts.append(caption)
        elif value != NOT_PICKED.value:
            parts.append(f"{variable.pick.caption} ({caption})" if question.levels else variable.pick.caption)
    return fill(", ".join(parts) or question.none_label or "None of these", piped)
