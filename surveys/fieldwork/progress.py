"""How far each participant has got. Every page, command, export and route that says so takes it from here."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Case, CharField, Count, F, Q, QuerySet, Value, When

from annotation.models import Respondent, Study
from annotation.respondents.queries import people
from surveys.models import Participant

UNDER_WAY, UNFINISHED, RETURNED = "under_way", "unfinished", "returned"
WITHDREW = Participant.Outcome.WITHDREW.value
LEFT = (WITHDREW, RETURNED)
LABELS = {
    UNDER_WAY: "Still answering",
    UNFINISHED: "Did not finish",
    **{outcome.value: str(outcome.label) for outcome in Participant.Outcome},
    RETURNED: "Returned",
}


def participants(study: Study, cohort: str | None = None) -> QuerySet[Participant]:
    """Everyone who consented, but for a researcher's trials."""
    everyone = study.participants.exclude(respondent__kind=Respondent.Kind.TRIAL)
    return everyone if cohort is None else everyone.filter(respondent__cohort=cohort)


def participants_with_progress(study: Study, now: datetime, cohort: str | None = None) -> QuerySet[Any]:
    return participants(study, cohort).annotate(progress=progress_at(study, now, respondent="respondent__"))


def people_with_progress(study: Study, now: datetime) -> QuerySet[Any]:
    """The study's people, each with `progress`, which is None for someone whose ratings were imported."""
    return people(study).annotate(progress=progress_at(study, now, participant="participant__"))


def count_without_outcome(study: Study, now: datetime, cohort: str | None = None) -> Counter[str]:
    """How many are `UNDER_WAY`, and how many `UNFINISHED`."""
    rows = participants_with_progress(study, now, cohort).filter(outcome="", respondent__has_left=False)
    return Counter(dict(rows.values_list("progress").annotate(Count("pk"))))


def progress_at(study: Study, now: datetime, *, respondent: str = "", participant: str = "") -> Case:
    """SQL that gives one of the keys of `LABELS`. `respondent` and `participant` are the paths to those tables.

    Someone is under way until their time runs out, and again if they send a page after that, as they may.
    A panelist has no time limit, and is under way unless they are revoked.
    """

    def where(**conditions: object) -> Q:
        return Q(**{participant + name: value for name, value in conditions.items()})

    limit = timedelta(minutes=study.spec.minutes_to_finish)
    is_in_time = where(panelist__revoked_at=None) if study.spec.is_panel else where(hold_until__gt=now)
    is_back = where(step_began_at__gt=now - limit) & where(step_began_at__gt=F(f"{participant}consented_at") + limit)
    return Case(
        When(where(outcome__isnull=True) | where(outcome=WITHDREW), then=f"{participant}outcome"),
        When(Q(**{f"{respondent}has_left": True}), then=Value(RETURNED)),
        When(where(outcome__gt=""), then=f"{participant}outcome"),
        When(is_in_time | is_back, then=Value(UNDER_WAY)),
        default=Value(UNFINISHED),
        output_field=CharField(),
    )
