"""What a reviewer sees of one respondent's answers, beside those of the other raters of the same items."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce

from annotation.models import Item, Respondent, Response, Study
from annotation.questions.placeholders import fill
from annotation.questions.question import Question
from annotation.questions.readable_answers import in_words
from annotation.questions.variables import Answers
from annotation.respondents.queries import baseline_responses
from surveys.flow.pages import gold_item
from surveys.models import AnswerVersion, Participant


@dataclass(frozen=True)
class AnswerLine:
    question: str
    answer: str
    others: list[tuple[str, int]]  # the commonest answers of the others, with how many gave each
    earlier: list[str] = field(default_factory=list)  # what a panelist had answered before, the oldest first


@dataclass(frozen=True)
class ReviewedItem:
    """An item with one respondent's answers to it."""

    item: Item
    lines: list[AnswerLine]
    other_count: int = 0
    response: Response | None = None  # None for a gold item
    sides: tuple[str, ...] = ()  # of a pair, as this respondent saw it. Empty if that is not known.


def count_responses() -> Coalesce:
    """An annotation that counts each respondent's responses. Unlike a join, it counts only for the rows shown."""
    own = Response.objects.filter(respondent=OuterRef("pk")).values("respondent")
    return Coalesce(Subquery(own.annotate(count=Count("pk")).values("count")), 0)


def sheets_beside_others(respondent: Respondent, responses: Sequence[Response]) -> list[ReviewedItem]:
    others: dict[int, list[Answers]] = defaultdict(list)
    rows = baseline_responses(respondent.study).filter(item__in=[response.item_id for response in responses])
    for item_id, answers in rows.exclude(respondent=respondent).values_list("item", "answers"):
        others[item_id].append(answers)
    versions: dict[int, list[Answers]] = defaultdict(list)
    for version in AnswerVersion.objects.filter(response__in=responses).order_by("number"):
        versions[version.response_id].append(version.answers)
    sheets = []
    for response in responses:
        their_answers, sides = others[response.item_id], sides_seen(respondent.study, response)
        lines = answer_lines(respondent, response.item, response.answers, their_answers, versions[response.pk])
        sheets.append(ReviewedItem(response.item, lines, len(their_answers), response, sides))
    return sheets


def sides_seen(study: Study, response: Response) -> tuple[str, ...]:
    """The left and the right column of the item's pair, if they were stored with the response."""
    for question in study.instrument.questions:
        if question.compares_pair and question.key in response.option_order:
            return tuple(response.option_order[question.key])
    return ()


def gold_sheets(participant: Participant) -> list[ReviewedItem]:
    sheets = []
    for check in participant.study.spec.checks:
        if check.extra_item and check.key in participant.check_answers:
            item, answers = gold_item(check), check.answers_in(participant.check_answers[check.key], attempt=1)
            sheets.append(ReviewedItem(item, answer_lines(participant.respondent, item, answers, [])))
    return sheets


def answer_lines(
    respondent: Respondent, item: Item, answers: Answers, others: list[Answers], versions: Sequence[Answers] = ()
) -> list[AnswerLine]:
    piped = item.piped_values
    lines = []
    for question in respondent.study.instrument.questions:
        commonest = Counter(answer_in_words(question, other, piped) for other in others).most_common(5)
        changes = [words for words, _ in groupby(answer_in_words(question, version, piped) for version in versions)]
        answer = answer_in_words(question, answers, piped)
        lines.append(AnswerLine(text_of(question, piped), answer, commonest, earlier=changes[:-1]))
    return lines


def text_of(question: Question, piped: Mapping[str, str]) -> str:
    """A question's wording. A row of a grid is named too, since the rows may share theirs."""
    text = fill(question.text, piped)
    row = fill(question.turn.wording, piped) if question.is_in_grid and question.turn else ""
    return text if row in text else f"{text} ({row})"


def answer_in_words(question: Question, answers: Answers, piped: Mapping[str, str]) -> str:
    if question.is_answered_in(answers) or question.is_shown(answers):
        return in_words(question, answers, piped)
    return "(not shown)"
