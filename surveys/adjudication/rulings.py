"""A reviewer sets an item's reference, or undoes that. Neither touches any rater's answers."""

from collections.abc import Mapping
from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from annotation import limits
from annotation.errors import BystanderError, quote, suggest
from annotation.models import Adjudication, AuditEntry, Item, Study
from annotation.questions.question import Question
from annotation.questions.spelling import storable
from annotation.questions.variables import NOT_PICKED, PICK_KINDS, Answers
from annotation.respondents.references import rulings_in_force
from annotation.studies.lifecycle import lock_study
from surveys.adjudication.disputes import decidable_questions


def find_item(study: Study, key: str) -> Item:
    item = study.items.filter(key=storable(key)).first()
    if item:
        return item
    raise BystanderError(f"The study {quote(study.slug)} has no item {quote(key)}.")


def ruling_in_force(item: Item, question_key: str) -> Adjudication | None:
    return item.adjudications.filter(question=storable(question_key), undone_at=None).order_by("pk").last()


def as_put_to_reviewer(question: Question, item: Item) -> Question:
    """The question about this item, on its own: it depends on no other, and must be answered."""
    return replace(question.for_item(item.piped_values), show_if=(), show_as="", optional=False)


@transaction.atomic
def set_reference(item: Item, values: Mapping[str, str], *, reason: str, actor: str) -> Adjudication:
    """Rules on one question about an item. `values` are by variable key, as in a ratings file.

    An earlier ruling is kept, and is in force again if this one is undone. The same ruling again changes nothing.
    """
    question = question_with(item.study, values)
    answers, reason = read_values(as_put_to_reviewer(question, item), values), checked_reason(reason)
    lock_study(item.study)
    current = ruling_in_force(item, question.key)
    if current and (current.answers, current.reason) == (answers, reason):
        return current
    ruling = item.study.adjudications.create(
        item=item, question=question.key, answers=answers, reason=reason, actor=actor
    )
    AuditEntry.objects.create(study=item.study, actor=actor, action="set a reference", detail=log_line(ruling))
    return ruling


def question_with(study: Study, values: Mapping[str, str]) -> Question:
    """The one question to which these variables belong."""
    questions = {variable.key: one for one in decidable_questions(study) for variable in one.variables}
    for key in values:
        if key in study.instrument.variables and key not in questions:
            raise BystanderError(f"{quote(key)} is answered in a rater's own words, and so has no reference.")
        if key not in questions:
            raise BystanderError(f"The study has no variable {quote(key)}.{suggest(key, questions)}")
    if len({questions[key].key for key in values}) != 1:
        raise BystanderError("Give the answer to one question. Each has a ruling of its own.")
    return questions[next(iter(values))]


def read_values(question: Question, values: Mapping[str, str]) -> Answers:
    answers: Answers = {}
    for variable in question.variables:
        if variable.key not in values and variable.kind not in PICK_KINDS:
            raise BystanderError(f"Give a value for {quote(variable.key)} too.")
        try:
            answers[variable.key] = variable.read(values.get(variable.key, NOT_PICKED.value))
        except ValueError as error:
            raise BystanderError(f"{variable.key}: {error}.") from None
    fault = question.fault_in(answers)
    if fault:
        raise BystanderError(f"{question.key}: {fault}.")
    return answers


def checked_reason(reason: str) -> str:
    reason = storable(reason).strip()
    if not reason:
        raise BystanderError("Give a reason. It goes into the study's log.")
    if len(reason) > limits.ANSWER_CHARACTERS:
        raise BystanderError(f"The reason is over the limit of {limits.ANSWER_CHARACTERS:,} characters.")
    return reason


@transaction.atomic
def undo_ruling(ruling: Adjudication, *, actor: str) -> None:
    """Takes back the ruling that is in force. It stays on record, marked as undone."""
    lock_study(ruling.study)
    ruling.refresh_from_db()
    if ruling.undone_at:
        raise BystanderError("That ruling has been undone already.")
    if not rulings_in_force(ruling.study).filter(pk=ruling.pk).exists():
        raise BystanderError(f"There is a later ruling on item {quote(ruling.item.key)}. Undo that one first.")
    ruling.undone_by, ruling.undone_at = actor, timezone.now()
    ruling.save(update_fields=["undone_by", "undone_at"])
    AuditEntry.objects.create(study=ruling.study, actor=actor, action="undid a reference", detail=in_brief(ruling))


def in_brief(ruling: Adjudication) -> str:
    values = ", ".join(f"{key} = {value}" for key, value in sorted(ruling.answers.items()))
    return f"item {ruling.item.key}: {values}"


def log_line(ruling: Adjudication) -> str:
    return f"{in_brief(ruling)}. {ruling.reason}"
