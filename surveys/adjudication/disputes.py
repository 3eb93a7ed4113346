"""The items on which included raters gave different answers. Models take no part in it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from annotation.models import Study
from annotation.questions.question import Question
from annotation.questions.variables import Answers
from annotation.respondents.queries import baseline_responses
from annotation.respondents.references import rulings_in_force

SheetsByRater = dict[int, Answers]  # by respondent id


@dataclass(frozen=True)
class Dispute:
    """An item on which raters differ."""

    item_id: int
    item_key: str
    position: int
    raters: int
    questions: list[str]  # the keys of those on which they differ
    waiting: list[str]  # of those, the ones that have no reference yet


def decidable_questions(study: Study) -> list[Question]:
    """All but those that are answered in a rater's own words, which always differ."""
    return [question for question in study.instrument.questions if not question.variables[0].is_text]


def sheets_by_item(study: Study) -> Iterator[tuple[tuple[int, str, int], SheetsByRater]]:
    """Each item that included people have rated, in order: its id, key and position, and then their answers."""
    responses = baseline_responses(study).order_by("item__position")
    rows = responses.values_list("item", "item__key", "item__position", "respondent", "answers").iterator()
    for item, group in groupby(rows, key=itemgetter(0, 1, 2)):
        yield item, {respondent: answers for *_, respondent, answers in group}


def differ_on(question: Question, sheets: Sequence[Answers]) -> bool:
    """Whether two raters gave different answers. One who left it blank, or was not shown it, gave none."""
    values_given = ({answers.get(variable.key) for answers in sheets} - {None} for variable in question.variables)
    return any(len(values) > 1 for values in values_given)


def disputes_in(study: Study) -> list[Dispute]:
    questions = decidable_questions(study)
    settled = defaultdict(set)
    for item_id, question_key in rulings_in_force(study).values_list("item", "question"):
        settled[item_id].add(question_key)
    disputes = []
    for (item_id, item_key, position), by_rater in sheets_by_item(study):
        sheets = list(by_rater.values())
        differing = [question.key for question in questions if differ_on(question, sheets)]
        if differing:
            waiting = [key for key in differing if key not in settled[item_id]]
            disputes.append(Dispute(item_id, item_key, position, len(sheets), differing, waiting))
    return disputes


def adjudication_queue(study: Study) -> list[Dispute]:
    """The disputes that still need a ruling."""
    return [dispute for dispute in disputes_in(study) if dispute.waiting]
