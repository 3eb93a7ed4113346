"""What a rater sent on a page that they have left, read back from where it is stored."""

from datetime import datetime, timedelta

from django.http import QueryDict
from django.utils.datastructures import MultiValueDict

from annotation.models import Response
from annotation.questions.instrument import Answers
from annotation.spec import ComprehensionCheck
from surveys.flow.pages import Step
from surveys.flow.posted_answers import NONE_OF_THESE, Reading, as_form
from surveys.flow.submitting import asked_on
from surveys.models import Participant

LOOK_BACK = timedelta(minutes=15)


def may_look_back(participant: Participant, now: datetime) -> bool:
    """Once a rater has ended, the next to open their pages may be someone else."""
    if not participant.outcome:
        return True
    ended_at = participant.step_began_at or participant.consented_at
    return not participant.is_on_shared_computer and now <= ended_at + LOOK_BACK


def saved_form(participant: Participant, step: Step) -> MultiValueDict[str, str]:
    """The step's form, filled in as it was when it was stored."""
    form = as_form(step.sections, stored_answers(participant, step))
    attempt = participant.pages[step.index].get("attempt", 1)
    for check in asked_on(step, participant):
        answer = participant.check_answers[check.key]
        if isinstance(check, ComprehensionCheck):
            answer = answer[min(attempt, len(answer)) - 1]  # one that was added later has had fewer tries
        form.setlist(check.key, [answer] if isinstance(answer, str) else answer or [NONE_OF_THESE])
    return form


def stored_answers(participant: Participant, step: Step) -> Answers:
    if step.gold:
        return dict(participant.check_answers.get(step.gold.key, {}))
    if step.item:
        response = Response.objects.filter(respondent=participant.pk, item=step.item.pk).first()
        return response.answers if response else {}
    if step.kind in ("screener", "demographics"):
        return dict(participant.respondent.demographics)
    return {}


def repeats_saved(participant: Participant, step: Step, posted: QueryDict) -> bool:
    """Whether a form asks for just what has been done, as the second half of a double click does."""
    if step.is_skipped or "_skip" in posted:
        return step.is_skipped and "_skip" in posted
    saved = Reading(step.sections, step.piped_values, saved_form(participant, step))
    return Reading(step.sections, step.piped_values, posted).answers == saved.answers
