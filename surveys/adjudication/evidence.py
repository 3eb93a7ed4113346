"""What a reviewer sees of one item: each answer that raters gave, and the rulings so far. No model's is among them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotation.models import Adjudication, Item, Response
from annotation.questions.conditions import side_caption
from annotation.questions.question import Question
from annotation.questions.variables import Answers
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


def cases_of(item: Item, sides: Sequence[str] = ()) -> list[QuestionCase]:
    """One for each of the study's questions. With the `sides` of its pair, a preference reads as A or B."""
    study, piped = item.study, item.piped_values
    responses = list(baseline_responses(study).filter(item=item).select_related("respondent").order_by("respondent"))
    latest = max(responses, key=lambda response: response.created_at, default=None)
    rulings = list(item.adjudications.order_by("-pk"))
    decidable = {question.key for question in decidable_questions(study)}
    cases = []
    for question in study.instrument.questions:
        raters = defaultdict(list)
        for response in responses:
            raters[words_for(question, response.answers, piped, sides)].append(response.respondent.label)
        is_decidable = question.key in decidable
        own_rulings = [ruling for ruling in rulings if ruling.question == question.key]
        case = QuestionCase(
            question.with_sides(sides) if sides else question,
            text=text_of(question, piped),
            raters_by_answer=sorted(raters.items(), key=lambda entry: -len(entry[1])),
            is_decidable=is_decidable,
            is_disputed=is_decidable and differ_on(question, [response.answers for response in responses]),
            rulings=[(ruling, words_for(question, ruling.answers, piped, sides)) for ruling in own_rulings],
            last_answered=latest,
        )
        cases.append(case)
    return cases


def words_for(question: Question, answers: Answers, piped: Mapping[str, str], sides: Sequence[str]) -> str:
    if not (sides and question.compares_pair and question.is_answered_in(answers)):
        return answer_in_words(question, answers, piped)
    [chosen] = [option for option in question.options if option.value in question.chosen_values(answers)]
    return side_caption(chosen, tuple(sides), piped)
