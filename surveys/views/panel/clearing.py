"""Lets a panelist take back their answer to an optional question, since a radio button cannot be cleared."""

from collections.abc import Mapping, Sequence

from django.http import QueryDict

from annotation.questions.instrument import Section, questions_in
from annotation.questions.variables import Answers
from surveys.review.evidence import text_of

CLEAR = "_clear"  # the name of each button in `panel/clearing.html`, whose value is its question's key


def clearable(sections: Sequence[Section], piped: Mapping[str, str], saved: Answers) -> dict[str, str]:
    """By key, the wording of each question that gets a button. The rater can empty any other field themselves."""
    return {
        question.key: text_of(question, piped)
        for question in questions_in(sections)
        if question.optional and question.takes_one_option and question.is_answered_in(saved)
    }


def without_cleared(posted: QueryDict) -> QueryDict:
    """The form, less the question whose button sent it."""
    kept = posted.copy()
    kept.pop(posted.get(CLEAR, CLEAR), None)
    return kept
