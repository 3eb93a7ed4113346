"""A run's answers, laid out to be read."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from annotation.models import Item, Response
from annotation.questions.placeholders import fill
from annotation.questions.question import Question
from annotation.questions.variables import Answers
from annotation.respondents.queries import baseline_responses
from runs.models import Run
from runs.prompting.sampling import Sampler
from runs.providers.base import Request

TYPED_ANSWERS_SHOWN = 10
SHEETS_FOR_POSITIONS = 5_000


@dataclass(frozen=True)
class SideBySide:
    question: str
    model: str
    people: str


def answers_side_by_side(run: Run, item: Item) -> list[SideBySide]:
    own = list(Response.objects.filter(respondent_id=run.pk, item=item).values_list("answers", flat=True))
    people = baseline_responses(run.study).filter(item=item, respondent__has_left=False)
    theirs, piped = list(people.values_list("answers", flat=True)), item.piped_values
    asked = {question.key for question in Sampler(run).asker.questions}
    return [
        SideBySide(fill(question.text, piped), tally(question, own, piped), tally(question, theirs, piped))
        for question in run.study.instrument.questions
        if question.key in asked
    ]


def tally(question: Question, sheets: list[Answers], piped: dict[str, str]) -> str:
    """Such as `Gossip × 2, Do nothing × 1 (of 3)`."""
    given = [sheet for sheet in sheets if question.is_answered_in(sheet)]
    if not given:
        return "no answer"
    if not question.is_multiple_choice:
        return "\n".join(f"“{question.in_words(sheet, piped)}”" for sheet in given[:TYPED_ANSWERS_SHOWN])
    captions = {option.value: option.caption_for(piped) for option in question.options}
    counts: Counter[str] = Counter()
    for variable in question.variables:
        chosen = (variable.option_chosen_by(sheet.get(variable.key)) for sheet in given)
        counts.update(value for value in chosen if value is not None)
    picks = ", ".join(f"{captions[value]} × {count}" for value, count in counts.most_common())
    return f"{picks or 'None of these'} (of {len(given)})"


def prompt_in(request: Request) -> list[tuple[str, str]]:
    """The words of a stored request, with who says each, whatever its provider's format."""
    found = [(name, request[name]) for name in ("system", "prompt", "context") if name in request]
    found += [("system", part["text"]) for part in request.get("systemInstruction", {}).get("parts", [])]
    found += [(message["role"], message["content"]) for message in request.get("messages", [])]
    found += [(turn["role"], part["text"]) for turn in request.get("contents", []) for part in turn["parts"]]
    return found + [(key, question["text"]) for key, question in request.get("questions", {}).items()]


def position_shares(run: Run) -> dict[int, list[tuple[int, float]]]:
    """For shuffled choices, by their number of options: the count and share of answers at each place in the list."""
    sheets: Iterable[tuple[Any, Any]] = (
        Response.objects.filter(respondent_id=run.pk).values_list("answers", "option_order")[:SHEETS_FOR_POSITIONS]
        if run.design.shuffle_options
        else []
    )
    counts: dict[int, list[int]] = {}
    for answers, orders in sheets:
        for key, order in orders.items():
            if answers.get(key) in order:
                counts.setdefault(len(order), [0] * len(order))[order.index(answers[key])] += 1
    return {size: [(count, count / sum(own)) for count in own] for size, own in sorted(counts.items())}
