"""Letting a rater into a study."""

import secrets
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from random import Random

from django.db import transaction
from django.db.models import F

from annotation.db.compiled_sql import insert_row
from annotation.hooks import admission_asked
from annotation.models import Respondent, Study
from annotation.privacy.erased_ids import ErasedIds
from annotation.studies.lifecycle import lock_study
from surveys.allocation import assigning_items, quotas
from surveys.flow.pages import plan_pages
from surveys.flow.queries import any_erasure_in, participant_holding, participant_known_as, quota_under
from surveys.models import Participant
from surveys.privacy.erasure import identifiers_are_due
from surveys.recruitment.platforms import Arrival, has_wrong_id, is_trial, spellings

TOKEN_PATTERN = "[0-9a-f]{32}"
TRIAL_REASON = {"rule": "trial", "detail": "a trial through Prolific's preview"}


class TurnedAwayError(Exception):
    """A rater cannot enter.

    `reason` is the state of a study that is not open, or "full", "busy", "unavailable", "wrong_id", "erased" or
    "by_invitation".
    """

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class ConsentRecord:
    """What is stored with a rater's consent, beside who they are."""

    consent_wording: str = ""
    browser: str = ""
    is_on_shared_computer: bool = False


def new_token() -> str:
    return secrets.token_hex(16)


def find_participant(study: Study, arrival: Arrival, *tokens: str) -> Participant | None:
    """Find someone who has already consented, by their platform's id or, without one, by a token."""
    if arrival.external_id:
        found = [find_by_external_id(study, arrival)]
    else:
        found = [participant_holding(token) for token in tokens if token]
    for participant in found:
        if participant and participant.study_id == study.pk:
            participant.study = study
            return participant
    return None


def find_by_external_id(study: Study, arrival: Arrival) -> Participant | None:
    known = participant_known_as(study.pk, *spellings(study, arrival))
    # A trial is resumed only by its own link, so it never stands in the way of another, or of the real thing.
    if known and vars(known)["of_respondent_kind"] == Respondent.Kind.TRIAL:
        return known if known.submission_id == arrival.submission_id else None
    return known


def check_admission(study: Study, arrival: Arrival, now: datetime, cohort: str = "") -> None:
    """Raise `TurnedAwayError` unless the study can take this newcomer."""
    if study.spec.is_panel:
        raise TurnedAwayError("by_invitation")
    if arrival.external_id and was_erased(study, arrival):
        raise TurnedAwayError("erased")
    if identifiers_are_due(study, now):
        raise TurnedAwayError(Study.State.CLOSED)
    if study.state != Study.State.OPEN:
        raise TurnedAwayError(study.state)
    if has_wrong_id(study, arrival):
        raise TurnedAwayError("wrong_id")
    admission_asked(study)
    if is_trial(study, arrival) or quota_under(study.pk, cohort, study.spec.ratings_per_item):
        return
    if not quotas.unsettled(study, cohort).exists():
        raise TurnedAwayError("full")
    # Someone whom a platform sent holds a paid place there, and would lose it by waiting.
    if not arrival.platform and not quotas.overdue(study, now).filter(respondent__cohort=cohort).exists():
        raise TurnedAwayError("busy")


def was_erased(study: Study, arrival: Arrival) -> bool:
    if not any_erasure_in(study.pk):
        return False
    erased = ErasedIds(study)
    return any(spelling in erased for spelling in spellings(study, arrival))


@transaction.atomic
def admit(
    study: Study, arrival: Arrival, token: str, now: datetime, cohort: str = "", agreement: ConsentRecord | None = None
) -> Participant:
    """Record consent, in the language that `study` is worded in, and deal the items. A repeat changes nothing."""
    lock_study(study)
    known = find_participant(study, arrival, token)
    if known:
        return known
    quotas.give_back_overdue(study, now)
    check_admission(study, arrival, now, cohort)
    if participant_holding(token):  # one form, sent again under another id or to another study
        token = new_token()
    take_id_from_trial(study, arrival)
    items = assigning_items.least_covered(study, cohort, study.spec.items_per_rater)
    participant = Participant(
        respondent=new_respondent(study, arrival, cohort),
        study=study,
        token=token,
        language=study.language,
        consented_at=now,
        pages=plan_pages(study, items, Random()),
        **asdict(arrival),
        **asdict(agreement or ConsentRecord()),
    )
    participant.hold_until = None if is_trial(study, arrival) else participant.deadline
    insert_row(participant)
    assigning_items.assign(participant, items)
    return participant


def take_id_from_trial(study: Study, arrival: Arrival) -> None:
    """Free a newcomer's id, which only an earlier trial can hold."""
    if not arrival.external_id:
        return
    trial = participant_known_as(study.pk, *spellings(study, arrival))
    if trial:
        study.participants.filter(pk=trial.pk).update(external_id="")


def new_respondent(study: Study, arrival: Arrival, cohort: str) -> Respondent:
    respondent = Respondent(
        study=study, kind=Respondent.Kind.HUMAN, label=f"rater-{secrets.token_hex(5)}", cohort=cohort
    )
    if is_trial(study, arrival):
        respondent.kind, respondent.standing = Respondent.Kind.TRIAL, Respondent.Standing.EXCLUDED
        respondent.reasons = [TRIAL_REASON]
    respondent.save()
    return respondent


@transaction.atomic
def update_raters_under_way(study: Study) -> None:
    """Bring what was fixed at consent into line with a changed study, for those under way."""
    lock_study(study)
    spec, under_way = study.spec, study.participants.filter(outcome="")
    deadline = F("consented_at") + timedelta(minutes=spec.minutes_to_finish)
    under_way.exclude(hold_until=None).update(hold_until=deadline)
    under_way.exclude(language__in=spec.languages).update(language=spec.languages[0])
