"""What a reviewer sees of one respondent's answers, beside those of the other raters of the same items."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce

from annotation.models import Item, Respondent, Response
from annotation.questions.placeholders import fill
from annotation.questions.readable_answers import in_words
from annotation.questions.variables import Answers
from annotation.respondents.queries import baseline_responses
from surveys.flow.pages import gold_item
from surveys.models import Participant


@dataclass(frozen=True)
class AnswerLine:
    question: str
    answer: str
    others: list[tuple[str, int]]  # the commonest answers of the others, with how many gave each


@dataclass(frozen=True)
class ReviewedItem:
    """An item with one respondent's answers to it."""

    item: Item
    lines: list[AnswerLine]
    other_count: int = 0
    response: Response | None = None  # None for a gold item


def count_responses() -> Coalesce:
    """An annotation that counts each respondent's responses. Unlike a join, it counts only for the rows shown."""
    own = Response.objects.filter(respondent=OuterRef("pk")).values("respondent")
    return Coalesce(Subquery(own.annotate(count=Count("pk")).values("count")), 0)


def sheets_beside_others(respondent: Respondent, responses: Sequence[Response]) -> list[ReviewedItem]:
    others: dict[int, list[Answers]] = defaultdict(list)
    rows = baseline_responses(respondent.study).filter(item__in=[response.item_id for response in responses])
    for item_id, answers in rows.exclude(respondent=respondent).values_list("item", "answers"):
        others[item_id].append(answers)
    sheets = []
    for response in responses:
        their_answers = others[response.item_id]
        lines = answer_lines(respondent, response.item, response.answers, their_answers)
        sheets.append(ReviewedItem(response.item, lines, len(their_answers), response))
    return sheets


def gold_sheets(participant: Participant) -> list[ReviewedItem]:
    sheets = []
    for check in participant.study.spec.checks:
        if check.extra_item and check.key in participant.check_answers:
            item, answers = gold_item(check), check.answers_in(participant.check_answers[check.key], attempt=1)
            sheets.append(ReviewedItem(item, answer_lines(participant.respondent, item, answers, [])))
    return sheets


def answer_lines(respondent: Respondent, item: Item, answers: Answers, others: list[Answers]) -> list[AnswerLine]:
    piped = item.piped_values
    lines = []
    for question in respondent.study.instrument.questions:
        commonest = Counter(in_words(question, other, piped) for other in others).most_common(5)
        lines.append(AnswerLine(fill(question.text, piped), in_words(question, answers, piped), commonest))
    return lines
