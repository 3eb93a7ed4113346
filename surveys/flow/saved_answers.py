"""What a rater sent on a page that they have left, read back from where it is stored."""

from datetime import datetime, timedelta

from django.http import QueryDict
from django.utils.datastructures import MultiValueDict

from annotation.models import Response
from annotation.questions.variables import Answers
from surveys.flow.pages import Step
from surveys.flow.posted_answers import as_form, read_posted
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
    answers = stored_answers(participant, step)
    attempt = participant.pages[step.index].get("attempt", 1)
    for check in participant.study.spec.checks:
        if check.key in step.shown_checks and check.key in participant.check_answers:
            answers = answers | check.answers_in(participant.check_answers[check.key], attempt)
    return as_form(step.sections, answers)


def stored_answers(participant: Participant, step: Step) -> Answers:
    """The answers on a page, apart from those that went to its checks."""
    if step.item and not step.gold:
        response = Response.objects.filter(respondent=participant.pk, item=step.item.pk).first()
        return response.answers if response else {}
    if step.kind in ("screener", "demographics"):
        return dict(participant.respondent.demographics)
    return {}


def repeats_saved(participant: Participant, step: Step, posted: QueryDict) -> bool:
    """Whether a form asks for just what has been done, as the second half of a double click does."""
    if step.is_skipped or "_skip" in posted:
        return step.is_skipped and "_skip" in posted
    saved = read_posted(step.sections, step.piped_values, saved_form(participant, step))
    return read_posted(step.sections, step.piped_values, posted).answers == saved.answers
