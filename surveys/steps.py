"""The pages between consent and the completion code, and how each one is stored."""

from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction

from annotation.instrument import Answers, Section
from annotation.models import Item, Respondent, Response, Study
from annotation.standings import set_standing
from annotation.studies import lock_study
from surveys import places
from surveys.checks import failed_checks
from surveys.models import Participant

INSTRUCTIONS, DEMOGRAPHICS = "instructions", "demographics"
CHECKS_ACTOR = "quality checks"


@dataclass(frozen=True)
class Step:
    name: str  # the form sends it back, so that a stale page is never filed under another item
    sections: list[Section] = field(default_factory=list)
    item: Item | None = None


def steps_of(participant: Participant) -> list[Step]:
    study = participant.study
    items = list(Item.objects.filter(assignments__participant=participant).order_by("assignments__position"))
    steps = [Step(INSTRUCTIONS)] if study.spec.instructions else []
    for position, item in enumerate(items):
        checks = study.check_questions.sections if position == len(items) // 2 else []
        steps.append(Step(f"item-{item.pk}", study.instrument.sections + checks, item))
    if study.demographics.sections:
        steps.append(Step(DEMOGRAPHICS, study.demographics.sections))
    return steps


def may_continue(participant: Participant, now: datetime) -> bool:
    """Closing a study lets those under way finish, but not those who turn up after their time."""
    return participant.study.state != Study.State.CLOSED or now <= participant.deadline


@transaction.atomic
def submit(participant: Participant, steps: list[Step], answers: Answers, now: datetime) -> None:
    """Store the participant's current step. Of two requests for one step, the second changes nothing."""
    done = participant.steps_done
    step, is_last = steps[done], done == len(steps) - 1
    if is_last:
        lock_study(participant.study)
    check_keys = participant.study.check_questions.variables.keys()
    check_answers = participant.check_answers | {key: answers[key] for key in check_keys & answers.keys()}
    at_this_step = Participant.objects.filter(pk=participant.pk, steps_done=done)
    if not at_this_step.update(steps_done=done + 1, check_answers=check_answers):
        return
    participant.steps_done, participant.check_answers = done + 1, check_answers
    if step.item:
        about_item = {key: answers[key] for key in participant.study.instrument.variables}
        Response.objects.create(respondent_id=participant.pk, item=step.item, answers=about_item)
    elif step.name == DEMOGRAPHICS:
        Respondent.objects.filter(pk=participant.pk).update(demographics=answers)
    if is_last:
        finish(participant, now)


def finish(participant: Participant, now: datetime) -> None:
    participant.finished_at, participant.hold_until = now, None
    participant.save(update_fields=["finished_at", "hold_until"])
    participant.respondent = respondent = Respondent.objects.get(pk=participant.pk)
    if not respondent.is_reviewed:
        failures = failed_checks(participant)
        standing = Respondent.Standing.EXCLUDED if failures else Respondent.Standing.INCLUDED
        set_standing(respondent, standing, failures, actor=CHECKS_ACTOR)
    places.recount(participant)
