"""Raters grouped by what they said about themselves."""

from collections.abc import Iterable, Mapping

from analysis.data.dataset import Group, Split
from analysis.report.titles import caption
from analysis.stats.intervals.few_raters import MIN_RATERS
from annotation.questions.question import Question
from annotation.questions.variables import Answers
from annotation.spec import Option


def chosen_in(question: Question, sheet: Answers) -> list[Option]:
    """The options that a rater chose or picked."""
    chosen = question.chosen_values(sheet)
    return [option for option in question.options if option.value in chosen]


def rater_split(question: Question, sheets: Mapping[str, Answers], raters: Iterable[str]) -> Split:
    """Groups raters by their answers to a demographic question.

    A group too small to allow for its raters' habits is left out, which also keeps its members unrecognisable.
    """
    members: dict[str, set[str]] = {option.value: set() for option in question.options}
    for rater in raters:
        for option in chosen_in(question, sheets.get(rater, {})):
            members[option.value].add(rater)
    groups = [
        Group(f"rater.{question.key}={option.value}", caption(option), members[option.value])
        for option in question.options
        if len(members[option.value]) >= MIN_RATERS
    ]
    return Split(f"raters’ {question.key.replace('_', ' ')}", "raters", groups)
