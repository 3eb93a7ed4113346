"""The queries that every rater's page makes."""

from django.db.models import F, Q, QuerySet
from django.http import Http404

from annotation.models import Item, Study
from surveys.models import Participant, Quota
from surveys.prepared import Argument, prepared, prepared_update

STUDY_FIELDS = ("id", "slug", "spec_json", "state", "is_simulation")  # in the model's order


@prepared
def study_named(slug: Argument) -> QuerySet[Study]:
    return Study.objects.filter(slug=slug)


@prepared
def item_at(study_id: Argument, position: Argument) -> QuerySet[Item]:
    return Item.objects.filter(study=study_id, position=position)


@prepared
def participant_known_as(study_id: Argument, external_id: Argument) -> QuerySet[Participant]:
    # The last part repeats the unique index's condition, without which SQLite would not use it.
    return Participant.objects.filter(Q(study=study_id, external_id=external_id) & ~Q(external_id="")).only(
        "study", "token"
    )


@prepared
def participant_holding(token: Argument) -> QuerySet[Participant]:
    beside = {f"of_study_{name}": F(f"study__{name}") for name in STUDY_FIELDS}
    rows = Participant.objects.filter(token=token).defer("consent_wording")
    return rows.annotate(**beside, of_respondent_has_left=F("respondent__has_left"))


@prepared
def quota_under(study_id: Argument, cohort: Argument, taken: Argument) -> QuerySet[Quota]:
    return Quota.objects.filter(study=study_id, cohort=cohort, taken__lt=taken).only("pk")


@prepared_update("pages", "steps_done", "step_began_at", "check_answers")
def move_on_from(participant_id: Argument, steps_done: Argument) -> QuerySet[Participant]:
    return Participant.objects.filter(pk=participant_id, steps_done=steps_done, outcome="")


def participant_at(slug: str, token: str) -> tuple[Participant, bool]:
    """With their study, and whether they have withdrawn or returned it."""
    participant = participant_holding(token)
    if participant is None or vars(participant)["of_study_slug"] != slug:
        raise Http404
    row = vars(participant)
    participant.study = Study.from_db(participant._state.db, STUDY_FIELDS, [row[f"of_study_{n}"] for n in STUDY_FIELDS])
    return participant, row["of_respondent_has_left"]
