"""What questions and options are called in a report."""

from collections.abc import Iterable, Mapping

from annotation.items.content import excerpt_of
from annotation.questions.placeholders import unpiped
from annotation.questions.question import Question
from annotation.questions.variables import RankVariable, Variable
from annotation.spec import Option, Questionnaire

TITLE_CHARACTERS = 240


def caption(option: Option) -> str:
    return unpiped(option.label) or option.value


def title_of(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def family_title(question: Question) -> str:
    """The title that all of a question's turns share."""
    return unpiped(question.label)


def turn_title(question: Question) -> str:
    return caption(question.turn) if question.turn else ""


def full_title(question: Question) -> str:
    return title_of(family_title(question), turn_title(question))


def variable_title(question: Question, variable: Variable) -> str:
    option = variable.ranked if isinstance(variable, RankVariable) else variable.pick
    return title_of(full_title(question), caption(option) if option else "")


def variable_titles(questions: Iterable[Question]) -> dict[str, str]:
    """The title of each of these questions' variables, by its key."""
    titles = {}
    for question in questions:
        for variable in question.variables:
            titles[variable.key] = variable_title(question, variable)
    return titles


def item_titles(questionnaire: Questionnaire, keys: Iterable[str], texts: Mapping[str, str]) -> dict[str, str]:
    """The start of each item's text, or its id where the text is not known."""
    return {key: excerpt_of(questionnaire, texts.get(key) or f"Item {key}", TITLE_CHARACTERS) for key in keys}


def mid_sentence(text: str) -> str:
    """The text without its capital, unless the first word has others, as an acronym does."""
    first_word = text.partition(" ")[0]
    return text[0].lower() + text[1:] if first_word[1:].islower() else text
