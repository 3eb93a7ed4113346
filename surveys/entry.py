"""Letting a rater into a study."""

import secrets
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from random import Random

from django.db import transaction
from django.db.models import F

from annotation.models import Respondent, Study
from annotation.studies import lock_study
from surveys import places
from surveys.leaving import identifiers_are_due
from surveys.lookups import participant_holding, participant_known_as, quota_under
from surveys.models import Participant
from surveys.pages import plan_pages
from surveys.platforms import Arrival

TOKEN_PATTERN = "[0-9a-f]{32}"


class TurnedAwayError(Exception):
    """`reason` is the state of a study that is not open, or "full", or "busy"."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class Agreement:
    """What is stored with a rater's consent, beside who they are."""

    consent_wording: str = ""
    browser: str = ""


def new_token() -> str:
    return secrets.token_hex(16)


def find_participant(study: Study, arrival: Arrival, *tokens: str) -> Participant | None:
    if arrival.external_id:
        found = [participant_known_as(study.pk, arrival.external_id)]
    else:
        found = [participant_holding(token) for token in tokens if token]
    for participant in found:
        if participant and participant.study_id == study.pk:
            participant.study = study
            return participant
    return None


def check_admission(study: Study, arrival: Arrival, now: datetime, cohort: str = "") -> None:
    if identifiers_are_due(study, now):
        raise TurnedAwayError(Study.State.CLOSED)
    if study.state != Study.State.OPEN:
        raise TurnedAwayError(study.state)
    if quota_under(study.pk, cohort, study.spec.ratings_per_item):
        return
    if not places.unsettled(study, cohort).exists():
        raise TurnedAwayError("full")
    # Someone whom a platform sent holds a paid place there, and would lose it by waiting.
    if not arrival.platform and not places.overdue(study, now).filter(respondent__cohort=cohort).exists():
        raise TurnedAwayError("busy")


@transaction.atomic
def admit(
    study: Study, arrival: Arrival, token: str, now: datetime, cohort: str = "", agreement: Agreement | None = None
) -> Participant:
    """Record consent, in the language that `study` is worded in, and deal the items. A repeat changes nothing."""
    lock_study(study)
    if known := find_participant(study, arrival, token):
        return known
    places.give_back_overdue(study, now)
    check_admission(study, arrival, now, cohort)
    if participant_holding(token):  # one form, sent again under another id or to another study
        token = new_token()
    label = f"rater-{secrets.token_hex(5)}"
    items = places.least_covered(study, cohort, study.spec.items_per_rater)
    participant = Participant(
        respondent=Respondent.objects.create(study=study, kind=Respondent.Kind.HUMAN, label=label, cohort=cohort),
        study=study,
        token=token,
        language=study.language,
        consented_at=now,
        pages=plan_pages(study, items, Random()),
        **asdict(arrival),
        **asdict(agreement or Agreement()),
    )
    participant.hold_until = participant.deadline
    participant.save(force_insert=True)
    places.assign(participant, items)
    return participant


@transaction.atomic
def follow_settings(study: Study) -> None:
    """Bring what was fixed at consent into line with a changed study, for those under way."""
    lock_study(study)
    spec, under_way = study.spec, study.participants.filter(outcome="")
    deadline = F("consented_at") + timedelta(minutes=spec.minutes_to_finish)
    under_way.exclude(hold_until=None).update(hold_until=deadline)
    under_way.exclude(language__in=spec.languages).update(language=spec.languages[0])
