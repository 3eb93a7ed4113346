"""What a reviewer sees of one item: each answer that raters gave, and the rulings so far. No model's is among them."""

from collections import defaultdict
from dataclasses import dataclass

from annotation.models import Adjudication, Item, Response
from annotation.questions.question import Question
from annotation.respondents.queries import baseline_responses
from surveys.adjudication.disputes import decidable_questions, differ_on
from surveys.review.evidence import answer_in_words, text_of


@dataclass(frozen=True)
class QuestionCase:
    question: Question
    text: str
    raters_by_answer: list[tuple[str, list[str]]]  # each answer in words, the commonest first, with who gave it
    is_decidable: bool
    is_disputed: bool
    rulings: list[tuple[Adjudication, str]]  # each with its answer in words, the latest first
    last_answered: Response | None

    @property
    def in_force(self) -> tuple[Adjudication, str] | None:
        return next(((ruling, words) for ruling, words in self.rulings if not ruling.undone_at), None)

    @property
    def is_waiting(self) -> bool:
        return self.is_disputed and not self.in_force

    @property
    def has_later_answers(self) -> bool:
        """Whether a rater answered the item, or changed their answers, after the ruling."""
        if not (self.in_force and self.last_answered):
            return False
        return self.last_answered.created_at > self.in_force[0].created_at


def cases_of(item: Item) -> list[QuestionCase]:
    """One for each of the study's questions."""
    study, piped = item.study, item.piped_values
    responses = list(baseline_responses(study).filter(item=item).select_related("respondent").order_by("respondent"))
    latest = max(responses, key=lambda response: response.created_at, default=None)
    rulings = list(item.adjudications.order_by("-pk"))
    decidable = {question.key for question in decidable_questions(study)}
    cases = []
    for question in study.instrument.questions:
        raters = defaultdict(list)
        for response in responses:
            raters[answer_in_words(question, response.answers, piped)].append(response.respondent.label)
        is_decidable = question.key in decidable
        own_rulings = [ruling for ruling in rulings if ruling.question == question.key]
        case = QuestionCase(
            question,
            text=text_of(question, piped),
            raters_by_answer=sorted(raters.items(), key=lambda entry: -len(entry[1])),
            is_decidable=is_decidable,
            is_disputed=is_decidable and differ_on(question, [response.answers for response in responses]),
            rulings=[(ruling, answer_in_words(question, ruling.answers, piped)) for ruling in own_rulings],
            last_answered=latest,
        )
        cases.append(case)
    return cases
