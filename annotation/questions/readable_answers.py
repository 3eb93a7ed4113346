"""Stored answers in the words that the respondent saw."""

from collections.abc import Mapping
from dataclasses import dataclass

from annotation.questions.instrument import Instrument
from annotation.questions.placeholders import fill
from annotation.questions.question import Question
from annotation.questions.variables import Answers


@dataclass(frozen=True)
class ReadableAnswer:
    question: str
    answer: str


def readable_answers(instrument: Instrument, answers: Answers, piped: Mapping[str, str]) -> list[ReadableAnswer]:
    """One for each question that was asked, whether or not it was left blank."""
    readable = []
    for question in instrument.questions:
        if any(variable.key in answers for variable in question.variables):
            readable.append(ReadableAnswer(fill(question.text, piped), in_words(question, answers, piped)))
    return readable


def in_words(question: Question, answers: Answers, piped: Mapping[str, str]) -> str:
    return question.in_words(answers, piped) if question.is_answered_in(answers) else "(left blank)"
