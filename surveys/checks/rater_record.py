"""Tells the checks what they ask about a participant."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from annotation.models import Response
from annotation.questions.question import Question
from surveys.checks.duplicates import find_earlier_visit
from surveys.models import Participant


def order_shown(question: Question, response: Response) -> list[str]:
    """A question's values as they stood on the page. A preference stores only its sides, which come before a tie."""
    asked = question.for_item(response.item.piped_values) if question.options_from else question
    stored = response.option_order.get(question.key, [])
    return [*stored, *(value for value in asked.variables[0].values if value not in stored)]


@dataclass(frozen=True)
class ParticipantRecord:
    """A participant as a `RaterRecord`."""

    participant: Participant

    @property
    def evidence(self) -> Mapping[str, Any]:
        gathered: dict[str, Any] = self.participant.check_answers
        return gathered

    @property
    def has_completed(self) -> bool:
        return self.participant.outcome == Participant.Outcome.COMPLETED

    @property
    def seconds_taken(self) -> float | None:
        return self.participant.seconds_taken

    def seconds_on_items(self) -> list[float]:
        answered = [page for page in self.participant.pages if page["kind"] == "item" and not page.get("is_replaced")]
        return [page["seconds"] for page in answered if "seconds" in page]

    def positions_chosen(self) -> list[int]:
        questions = [q for q in self.participant.study.instrument.questions if q.takes_one_option or q.options_from]
        positions = []
        for response in self.participant.respondent.responses.all():
            for question in questions:
                answer = response.answers.get(question.key)
                if answer is not None:
                    positions.append(order_shown(question, response).index(answer))
        return positions

    def demographic_values(self, question: str) -> list[str] | None:
        answers = self.participant.respondent.demographics
        asked = self.participant.study.demographics.families()[question][0]
        if not any(variable.key in answers for variable in asked.variables):
            return None
        return asked.chosen_values(answers)

    def earlier_visit(self, studies: Collection[str]) -> str:
        return find_earlier_visit(self.participant, studies)
