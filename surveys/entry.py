"""Letting a rater into a study."""

import secrets
from dataclasses import asdict
from datetime import datetime

from django.db import transaction
from django.db.models import Q

from annotation.models import Respondent, Study
from annotation.studies import lock_study
from surveys import places
from surveys.models import Participant
from surveys.platforms import Arrival

TOKEN_PATTERN = "[0-9a-f]{32}"


class TurnedAwayError(Exception):
    """`reason` is the state of a study that is not open, or "full", or "busy"."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def new_token() -> str:
    return secrets.token_hex(16)


def find_participant(study: Study, arrival: Arrival, *tokens: str) -> Participant | None:
    if arrival.external_id:
        # The second half repeats the unique index's condition, without which SQLite would not use it.
        return study.participants.filter(Q(external_id=arrival.external_id) & ~Q(external_id="")).first()
    return study.participants.filter(token__in=[token for token in tokens if token]).first()


def check_admission(study: Study, arrival: Arrival, now: datetime) -> None:
    if study.state != Study.State.OPEN:
        raise TurnedAwayError(study.state)
    if places.has_free_place(study):
        return
    if not places.rests_on_unfinished_places(study):
        raise TurnedAwayError("full")
    # Someone whom a platform sent holds a paid place there, and would lose it by waiting.
    if not arrival.platform and not places.overdue(study, now).exists():
        raise TurnedAwayError("busy")


@transaction.atomic
def admit(study: Study, arrival: Arrival, token: str, now: datetime) -> Participant:
    """Record consent and deal the items. Asking again returns the same participant."""
    lock_study(study)
    if known := find_participant(study, arrival, token):
        return known
    places.give_back_overdue(study, now)
    check_admission(study, arrival, now)
    respondent = Respondent.objects.create(
        study=study, kind=Respondent.Kind.HUMAN, label=f"rater-{secrets.token_hex(5)}"
    )
    if Participant.objects.filter(token=token).exists():  # one form, sent again under another id or to another study
        token = new_token()
    participant = Participant(respondent=respondent, study=study, token=token, consented_at=now, **asdict(arrival))
    participant.hold_until = participant.deadline
    participant.save(force_insert=True)
    places.deal(participant)
    return participant
