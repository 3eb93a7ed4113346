"""The ways in which a person, or what is known of them, leaves a study. Nothing else deletes."""

import shutil
from datetime import datetime
from functools import partial

from django.db import transaction
from django.db.models import Q
from django.dispatch import Signal
from django.utils import timezone

from annotation.erased import remember_erased
from annotation.errors import BystanderError, counted
from annotation.models import AuditEntry, Respondent, Role, Study
from annotation.standings import set_standing
from annotation.studies import lock_study
from surveys import places
from surveys.models import Participant

# Sent with `study` and `external_ids`, which is None for everyone. A receiver forgets what it keeps under those ids.
identifiers_erased = Signal()

IDENTIFIERS = ("external_id", "platform_study_id", "submission_id", "browser")
WITHDREW, RETURNED, ERASED = "withdrew", "returned", "erased a participant"


def lock(participant: Participant) -> None:
    lock_study(participant.study)
    Participant.objects.select_for_update().filter(pk=participant.pk).first()  # a page in flight lands first
    participant.refresh_from_db()


@transaction.atomic
def time_out(participant: Participant) -> None:
    """Their places go to others. They can still finish, as after the study's own time limit."""
    lock(participant)
    places.give_back(participant)


@transaction.atomic
def mark_returned(participant: Participant, *, actor: str) -> None:
    """Returning a submission is how a platform's rater keeps their answers out of a study."""
    lock(participant)
    if not participant.respondent.has_left:
        leave(participant, {RETURNED: "returned their submission on the platform"}, actor)


@transaction.atomic
def withdraw(participant: Participant) -> None:
    """Erase their answers. Their platform id stays, so that they can be paid and are not asked again."""
    lock(participant)
    if participant.outcome == Participant.Outcome.WITHDREW:
        return
    respondent = participant.respondent
    respondent.demographics = {}
    respondent.save(update_fields=["demographics"])
    leave(participant, {WITHDREW: "withdrew, and their answers were erased"}, "the participant")
    for rows in (respondent.responses, participant.assignments, participant.skips):
        rows.all().delete()
    participant.outcome = Participant.Outcome.WITHDREW
    participant.pages, participant.failed_checks = [], []
    participant.save(update_fields=["outcome", "pages", "failed_checks"])
    discard_copies(participant.study)


def discard_copies(study: Study) -> None:
    """The exports, archives and reports that the server keeps for download would still hold what was erased."""
    for job in study.jobs.exclude(ended_at=None):
        if job.file or job.role == Role.VIEWER:  # not an upload, which an import may be reading
            transaction.on_commit(partial(shutil.rmtree, job.folder, ignore_errors=True))
            job.delete()


def leave(participant: Participant, reason: dict[str, str], actor: str) -> None:
    respondent = participant.respondent
    respondent.has_left = True
    respondent.save(update_fields=["has_left"])
    respondent.decisions.all().delete()
    participant.check_answers = {}  # these are answers too, and an archive would carry them
    participant.save(update_fields=["check_answers"])
    set_standing(respondent, Respondent.Standing.EXCLUDED, reason, actor=actor)
    places.give_back(participant)


@transaction.atomic
def erase(respondent: Respondent, *, actor: str) -> None:
    """Remove a person altogether, at their request. The log keeps only that it was done."""
    if respondent.kind == Respondent.Kind.MODEL:
        raise BystanderError(f"{respondent} is a model. Only a person can be erased.")
    study = respondent.study
    if participant := Participant.objects.filter(respondent=respondent).first():
        withdraw(participant)
        if participant.external_id:
            identifiers_erased.send(Study, study=study, external_ids=[participant.external_id])
    remember_erased(study, [respondent.label, participant.external_id if participant else ""])
    AuditEntry.objects.forget(respondent)
    action, who = (ERASED, respondent.label) if participant else ("erased an imported rater", "their ratings")
    respondent.delete()
    discard_copies(study)
    AuditEntry.objects.create(study=study, actor=actor, action=action, detail=f"{who}, at their request")


def identifiers_are_due(study: Study, now: datetime) -> bool:
    due = study.spec.delete_identifiers_on
    return due is not None and due <= now.date()


def erase_due_identifiers(study: Study) -> None:
    """Called wherever an identifier could be seen, so that the date holds with no scheduler."""
    if not identifiers_are_due(study, timezone.now()):
        return
    blanks = dict.fromkeys(IDENTIFIERS, "")
    with transaction.atomic():
        lock_study(study)
        if count := study.participants.exclude(Q(**blanks)).update(**blanks):
            detail = f"of {counted(count, 'participant')}, as planned for {study.spec.delete_identifiers_on}"
            AuditEntry.objects.create(study=study, actor="retention date", action="deleted identifiers", detail=detail)
            discard_copies(study)
        identifiers_erased.send(Study, study=study, external_ids=None)
