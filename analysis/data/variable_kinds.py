"""Which kinds of variable the analysis has statistics for, and what it says of the others."""

from analysis.report.page.numbers import listed
from analysis.report.titles import family_title
from annotation.questions.instrument import Instrument
from annotation.questions.question import Question
from annotation.questions.variables import NumberVariable, RankVariable, VariableKind

KINDS_WITH_STATISTICS = (VariableKind.CATEGORY, VariableKind.SCALE, VariableKind.PICK, VariableKind.RATED_PICK)


def has_statistics(question: Question) -> bool:
    """Whether it has the statistics of options that every item shares. A ranking's options are then its places."""
    return is_a_ranking(question) or (question.is_multiple_choice and question.variable_kind in KINDS_WITH_STATISTICS)


def is_covered(question: Question) -> bool:
    """Whether it has any statistics."""
    return has_statistics(question) or is_a_number(question) or has_own_options(question)


def is_on_a_scale(question: Question) -> bool:
    return question.variable_kind == VariableKind.SCALE


def is_a_number(question: Question) -> bool:
    [first, *others] = question.variables
    return isinstance(first, NumberVariable) and first.key == question.key and not others


def is_a_ranking(question: Question) -> bool:
    return isinstance(question.variables[0], RankVariable)


def has_own_options(question: Question) -> bool:
    return question.variables[0].has_own_options


def has_an_order(question: Question) -> bool:
    """Whether one wrong answer can be nearer than another."""
    return is_on_a_scale(question) or is_a_ranking(question) or is_a_number(question)


def analysed_questions(instrument: Instrument) -> list[Question]:
    return [question for question in instrument.questions if has_statistics(question)]


def covered_questions(instrument: Instrument) -> list[Question]:
    return [question for question in instrument.questions if is_covered(question)]


def missing_statistics_note(instrument: Instrument) -> str:
    """Names the questions that no figure covers, or is empty. Typed text is not among them, as nobody expects any."""
    names = []
    for [question, *_] in instrument.families().values():
        if not is_covered(question) and question.variable_kind != VariableKind.TEXT:
            names.append(f"“{family_title(question)}” ({question.variable_kind})")
    if not names:
        return ""
    return (
        f"No figure here covers {listed(names)}, since there are no statistics for that kind of answer. "
        "The answers are in the exports."
    )
