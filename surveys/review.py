"""A reviewer's decisions on whether respondents count, and undoing them."""

import secrets
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from annotation import limits
from annotation.errors import BystanderError
from annotation.instrument import storable
from annotation.models import AuditEntry, Respondent, Study
from annotation.sources import people
from annotation.standings import set_standing
from annotation.studies import lock_study
from surveys import places
from surveys.judging import apply_checks
from surveys.models import Decision, Participant

UNDONE_FIELDS = ("standing", "reasons", "is_reviewed", "is_flagged")


def review_queue(study: Study) -> QuerySet[Respondent]:
    """Those whom a check excluded or flagged, and on whom nobody has decided."""
    caught = Q(standing=Respondent.Standing.EXCLUDED) | Q(is_flagged=True)
    return people(study).filter(caught, is_reviewed=False, has_left=False)


def review(respondent: Respondent, *, include: bool, reason: str, actor: str) -> str:
    return review_many([respondent], include=include, reason=reason, actor=actor)


@transaction.atomic
def review_many(respondents: Sequence[Respondent], *, include: bool, reason: str, actor: str) -> str:
    """All are of one study. Returns the batch that `undo` takes."""
    reason = storable(reason).strip()
    if not respondents:
        raise BystanderError("Select at least one participant.")
    if not reason:
        raise BystanderError("Give a reason. It goes into the study's log.")
    if len(reason) > limits.ANSWER_CHARACTERS:
        raise BystanderError(f"The reason is over the limit of {limits.ANSWER_CHARACTERS:,} characters.")
    lock_study(respondents[0].study)
    standing, batch = Respondent.Standing.INCLUDED if include else Respondent.Standing.EXCLUDED, secrets.token_hex(8)
    for respondent in respondents:
        respondent.refresh_from_db()
        if respondent.has_left:
            raise BystanderError(f"{respondent} withdrew or returned their submission, so their standing is final.")
        if respondent.standing != standing or respondent.reasons != [{"rule": "review", "detail": reason}]:
            before = {name: getattr(respondent, name) for name in UNDONE_FIELDS}
            Decision.objects.create(respondent=respondent, batch=batch, before=before)
            set_standing(respondent, standing, {"review": reason}, actor=actor, is_review=True)
            if participant := participant_of(respondent):
                places.recount(participant)
    return batch


def participant_of(respondent: Respondent) -> Participant | None:
    if participant := Participant.objects.filter(respondent=respondent).first():
        participant.respondent = respondent
    return participant


def latest_batch(respondents: QuerySet[Respondent]) -> str:
    decisions = Decision.objects.filter(respondent__in=respondents)
    return decisions.order_by("-pk").values_list("batch", flat=True).first() or ""


@transaction.atomic
def undo(respondents: QuerySet[Respondent], batch: str, *, actor: str) -> list[Respondent]:
    """Take back what one batch decided about any of these respondents. Returns those that it had decided on."""
    decisions = Decision.objects.filter(respondent__in=respondents, batch=storable(batch))
    decisions = decisions.select_related("respondent__study")
    if first := decisions.first():
        lock_study(first.respondent.study)
    if not decisions:
        raise BystanderError("There is no decision to undo. It may have been undone already.")
    for decision in decisions:
        respondent = decision.respondent
        if respondent.decisions.filter(pk__gt=decision.pk).exists():
            raise BystanderError(f"There is a later decision on {respondent}. Undo that one first.")
        for name, value in decision.before.items():
            setattr(respondent, name, value)
        respondent.save(update_fields=UNDONE_FIELDS)
        decision.delete()
        AuditEntry.objects.create(study=respondent.study, respondent=respondent, actor=actor, action="undid a decision")
        if participant := participant_of(respondent):
            (apply_checks if needs_judging(participant) else places.recount)(participant)
    return [decision.respondent for decision in decisions]


def needs_judging(participant: Participant) -> bool:
    """They may have ended since the decision, or the checks have changed. A change spares those stopped early."""
    has_ended_since = bool(participant.outcome) and participant.respondent.standing == Respondent.Standing.PENDING
    return has_ended_since or participant.outcome == Participant.Outcome.COMPLETED
