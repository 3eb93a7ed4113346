"""Which kinds of variable the analysis has statistics for, and what it says of the others."""

from analysis.report.page.numbers import listed
from analysis.report.titles import family_title
from annotation.questions.instrument import Instrument
from annotation.questions.question import Question
from annotation.questions.variables import VariableKind

KINDS_WITH_STATISTICS = (VariableKind.CATEGORY, VariableKind.SCALE, VariableKind.PICK, VariableKind.RATED_PICK)


def has_statistics(question: Question) -> bool:
    return question.is_multiple_choice and question.variable_kind in KINDS_WITH_STATISTICS


def is_on_a_scale(question: Question) -> bool:
    return question.variable_kind == VariableKind.SCALE


def analysed_questions(instrument: Instrument) -> list[Question]:
    return [question for question in instrument.questions if has_statistics(question)]


def missing_statistics_note(instrument: Instrument) -> str:
    """Names the questions that no figure covers, or is empty. Typed text is not among them, as nobody expects any."""
    names = []
    for [question, *_] in instrument.families().values():
        if not has_statistics(question) and question.variable_kind != VariableKind.TEXT:
            names.append(f"“{family_title(question)}” ({question.variable_kind})")
    if not names:
        return ""
    return (
        f"No figure here covers {listed(names)}, since there are no statistics for that kind of answer. "
        "The answers are in the exports."
    )
