"""What a panelist does: consents, opens an item, answers it, changes that, or skips it."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation.models import AuditEntry, Respondent, Response, Study
from annotation.questions.variables import Answers
from annotation.studies.lifecycle import lock_study
from surveys.flow.entry import new_token
from surveys.models import Allotment, AnswerVersion, Panelist, Participant, Skip
from surveys.panel.sharing import TO_DO, note_whether_finished, share_out, with_progress

REVISED = "changed an answer"
DEMOGRAPHICS = "demographics"  # in the log, where an item's id would be


class OvertakenError(Exception):
    """The item's answers changed after the page was loaded, as in another tab."""


class LinkEndedError(Exception):
    """The rater was revoked or erased, or withdrew, while their request was on its way."""


def lock_rater(panelist: Panelist) -> None:
    """Takes the study's lock, and reads again what another request may just have changed."""
    study = panelist.study
    lock_study(study)
    serving = Panelist.objects.filter(pk=panelist.pk, token=panelist.token, revoked_at=None)
    stored = serving.exclude(participant__respondent__has_left=True).select_related("participant__respondent").first()
    if stored is None:
        raise LinkEndedError
    panelist.participant = stored.participant


@transaction.atomic
def join(panelist: Panelist, study: Study, wording: str, now: datetime) -> None:
    """Records consent, in the language that `study` is worded in. A repeat changes nothing."""
    lock_rater(panelist)
    if panelist.participant:
        return
    panelist.participant = Participant.objects.create(
        respondent=Respondent.objects.create(study=study, kind=Respondent.Kind.HUMAN, label=panelist.label),
        study=study,
        token=new_token(),  # in no address. It seeds their sides and shuffles, which so outlast a new link.
        language=study.language,
        consent_wording=wording,
        consented_at=now,
    )
    panelist.save(update_fields=["participant"])


def share_of(panelist: Panelist) -> QuerySet[Any]:
    return with_progress(panelist.allotments.all())


def count_opened(panelist: Panelist) -> int:
    return panelist.allotments.exclude(number=None).count()


@transaction.atomic
def open_item(panelist: Panelist, number: int, now: datetime) -> Allotment | None:
    """The item of this number, which is a new one if it is one past their last. None if there is no such item."""
    lock_rater(panelist)
    allotments = share_of(panelist).select_related("item")
    allotment: Allotment | None = allotments.filter(number=number).first()
    if allotment is None and number == count_opened(panelist) + 1:
        allotment = allotments.filter(number=None).order_by("draw").first()
    if allotment:
        allotment.number, allotment.shown_at = number, now
        allotment.save(update_fields=["number", "shown_at"])
    return allotment


def next_to_do(panelist: Panelist, after: int = 0) -> int | None:
    """The number of the next item that waits for them: a later one, a new one, or else one that they passed over."""
    waiting = share_of(panelist).filter(TO_DO)
    opened = waiting.exclude(number=None).order_by("number").values_list("number", flat=True)
    new = count_opened(panelist) + 1 if waiting.filter(number=None).exists() else None
    return opened.filter(number__gt=after).first() or new or opened.first()


def latest_version(panelist: Panelist, allotment: Allotment) -> AnswerVersion | None:
    versions = AnswerVersion.objects.filter(
        response__respondent=panelist.participant_id, response__item=allotment.item_id
    )
    return versions.select_related("response").order_by("number").last()


@transaction.atomic
def save_answers(
    panelist: Panelist,
    allotment: Allotment,
    answers: Answers,
    option_order: dict[str, list[str]],
    *,
    replaces: int,
    now: datetime,
) -> None:
    """Stores a new version of their answers, which count at once. The same answers again change nothing.

    `replaces` is the number of the version that their page showed, or 0 if it showed none.
    """
    lock_rater(panelist)
    participant, latest = panelist.participant, latest_version(panelist, allotment)
    assert participant
    if latest and latest.answers == answers:
        return
    if replaces != (latest.number if latest else 0):
        raise OvertakenError
    seconds = round((now - allotment.shown_at).total_seconds(), 2) if allotment.shown_at else None
    response, _ = Response.objects.update_or_create(
        respondent=participant.respondent,
        item=allotment.item,
        defaults={"answers": answers, "created_at": now},
        create_defaults={
            "answers": answers,
            "language": participant.language,
            "position": allotment.number,
            "option_order": option_order,
            "seconds": seconds,
        },
    )
    response.versions.create(number=replaces + 1, answers=answers, seconds=seconds, saved_at=now)
    if latest:
        log_revision(participant, allotment.item.key)
    count_in(participant.respondent)
    if participant.skips.filter(item=allotment.item).delete()[0]:  # skipped in one tab, and answered in another
        share_out(panelist.study)
    note_whether_finished(panelist)


def log_revision(participant: Participant, about: str) -> None:
    """A revision adds no response, so this entry is also how a kept report learns that it is out of date."""
    AuditEntry.objects.create(
        study_id=participant.study_id,
        respondent=participant.respondent,
        actor=Participant.ACTOR,
        action=REVISED,
        detail=about,
    )


def count_in(respondent: Respondent) -> None:
    """A panelist counts from their first answer, unless a reviewer has excluded them."""
    if respondent.standing == Respondent.Standing.PENDING and respondent.responses.exists():
        respondent.standing = Respondent.Standing.INCLUDED
        respondent.save(update_fields=["standing"])


@transaction.atomic
def save_demographics(panelist: Panelist, answers: Answers) -> None:
    lock_rater(panelist)
    assert panelist.participant
    respondent = panelist.participant.respondent
    if respondent.demographics and respondent.demographics != answers:
        log_revision(panelist.participant, DEMOGRAPHICS)
    respondent.demographics = answers
    respondent.save(update_fields=["demographics"])


def has_skipped(panelist: Panelist, allotment: Allotment) -> bool:
    return Skip.objects.filter(participant=panelist.participant_id, item=allotment.item_id).exists()


def skips_left_for(panelist: Panelist) -> int:
    used = Skip.objects.filter(participant=panelist.participant_id).count()
    return max(0, panelist.study.spec.skips_per_rater - used)


@transaction.atomic
def skip_item(panelist: Panelist, allotment: Allotment) -> bool:
    """Passes an item to another rater. False if it is answered, or they have no skips left."""
    lock_rater(panelist)
    current = share_of(panelist).get(pk=allotment.pk)
    if current.is_skipped:
        return True
    if current.is_answered or not skips_left_for(panelist):
        return False
    assert panelist.participant
    panelist.participant.skips.create(item=allotment.item)
    share_out(panelist.study)
    return True
