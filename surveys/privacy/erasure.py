"""The ways in which a person, or what is known of them, leaves a study."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.errors import BystanderError, counted, quote
from annotation.hooks import identifiers_erased
from annotation.models import AuditEntry, ImportMemory, Respondent, Study
from annotation.privacy.erased_ids import remember_erased
from annotation.privacy.server_copies import discard_copies
from annotation.respondents.standings import find_respondent, set_standing
from annotation.studies.lifecycle import lock_study
from surveys.allocation import quotas
from surveys.models import Allotment, Panelist, Participant
from surveys.panel.names import named
from surveys.panel.sharing import share_out
from surveys.privacy.redacting import forget_names, forget_notes_on

IDENTIFIERS = ("external_id", "platform_study_id", "submission_id", "browser")
WITHDREW, RETURNED, ERASED = "withdrew", "returned", "erased a participant"


def lock_participant(participant: Participant) -> None:
    lock_study(participant.study)
    Participant.objects.select_for_update().filter(pk=participant.pk).first()  # a page in flight lands first
    participant.refresh_from_db()


@transaction.atomic
def time_out(participant: Participant) -> None:
    """Gives their places to others. They can still finish, as after the study's own time limit."""
    lock_participant(participant)
    quotas.give_back(participant)


@transaction.atomic
def mark_returned(participant: Participant, *, actor: str) -> None:
    """Records a returned submission, which is how a platform's rater keeps their answers out of a study."""
    lock_participant(participant)
    if not participant.respondent.has_left:
        record_departure(participant, {RETURNED: "returned their submission on the platform"}, actor)


@transaction.atomic
def withdraw(participant: Participant) -> None:
    """Erase their answers. Their platform id or name stays, so that they can be paid and are not asked again."""
    lock_participant(participant)
    if participant.outcome == Participant.Outcome.WITHDREW:
        return
    respondent = participant.respondent
    record_departure(participant, {WITHDREW: "withdrew, and their answers were erased"}, Participant.ACTOR)
    respondent.demographics = {}
    respondent.save(update_fields=["demographics"])
    allotments = Allotment.objects.filter(panelist__participant=participant)
    for rows in (respondent.responses, participant.assignments, participant.skips, allotments):
        rows.all().delete()
    participant.outcome = Participant.Outcome.WITHDREW
    participant.pages, participant.failed_checks = [], []
    participant.save(update_fields=["outcome", "pages", "failed_checks"])
    share_out(participant.study)
    discard_copies(participant.study)


def record_departure(participant: Participant, reason: dict[str, str], actor: str) -> None:
    """Excludes them for good, frees their places, and forgets what reviewers decided and wrote of them."""
    respondent = participant.respondent
    respondent.has_left = True
    respondent.save(update_fields=["has_left"])
    respondent.decisions.all().delete()
    panelists = Panelist.objects.filter(participant=participant)
    forget_notes_on(respondent, [participant.external_id, *panelists.values_list("name", flat=True)])
    forget_names(participant.study, panelists)
    participant.check_answers = {}  # these are answers too, and an archive would carry them
    participant.save(update_fields=["check_answers"])
    set_standing(respondent, Respondent.Standing.EXCLUDED, reason, actor=actor)
    quotas.give_back(participant)


@transaction.atomic
def erase(respondent: Respondent, *, actor: str) -> None:
    """Remove a person altogether, at their request. The log keeps only that it was done."""
    if respondent.kind == Respondent.Kind.MODEL:
        raise BystanderError(f"{respondent} is a model. Only a person can be erased.")
    study = respondent.study
    lock_study(study)
    participant = Participant.objects.filter(respondent=respondent).first()
    if participant:
        withdraw(participant)
        forget_names(study, study.panelists.filter(participant=participant))  # they may have withdrawn long ago
        if participant.external_id:
            identifiers_erased(study, external_ids=[participant.external_id])
    else:
        forget_notes_on(respondent, [respondent.label])
    remember_erased(study, [respondent.label, participant.external_id if participant else ""])
    AuditEntry.objects.forget(respondent)
    action, who = (ERASED, respondent.label) if participant else ("erased an imported rater", "their ratings")
    if respondent.kind == Respondent.Kind.TRIAL:  # the funnel counts the entries of participants
        action = "erased a trial"
    respondent.delete()
    discard_copies(study, with_uploads=True)
    AuditEntry.objects.create(study=study, actor=actor, action=action, detail=f"{who}, at their request")


def erasable(study: Study) -> QuerySet[Respondent]:
    return study.respondents.exclude(kind=Respondent.Kind.MODEL)


def known_as(study: Study, name: str) -> list[Respondent]:
    """Everyone with this label, platform id, name on a panel or id in an imported file. One person can have several."""
    memory = ImportMemory.objects.filter(study=study).first()
    labels = [name, memory.pseudonym(name)] if memory else [name]
    panelist = named(study, name)
    if panelist and panelist.participant_id is None:
        raise BystanderError(f"{quote(name)} has not consented. Revoking their invitation removes their name.")
    labels += [panelist.label] if panelist else []
    has_platform_id = Q(participant__external_id__iexact=name.strip()) & ~Q(participant__external_id="")
    found = list(erasable(study).filter(Q(label__in=labels) | has_platform_id))
    return found or [find_respondent(study, name)]


def identifiers_are_due(study: Study, now: datetime) -> bool:
    due = study.spec.delete_identifiers_on
    return due is not None and due <= now.date()


def erase_due_identifiers(study: Study) -> None:
    """Blanks platform ids and panelists' names once the retention date has come.

    It is called wherever an identifier could be seen, so that the date holds with no scheduler.
    """
    if not identifiers_are_due(study, timezone.now()):
        return
    blanks = dict.fromkeys(IDENTIFIERS, "")
    with transaction.atomic():
        lock_study(study)
        count = study.participants.exclude(Q(**blanks)).update(**blanks)
        forget_names(study, study.panelists.all())
        count += study.panelists.exclude(name="").update(name="")
        if count:
            detail = f"of {counted(count, 'participant')}, as planned for {study.spec.delete_identifiers_on}"
            AuditEntry.objects.create(study=study, actor="retention date", action="deleted identifiers", detail=detail)
            discard_copies(study)
        identifiers_erased(study, external_ids=None)
