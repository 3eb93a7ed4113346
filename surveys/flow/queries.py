"""The queries that every rater's page makes."""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now, Random
from django.http import Http404

from annotation.db.compiled_sql import Argument, prepared, prepared_rows, prepared_update
from annotation.models import Erasure, Item, Respondent, Response, Study
from surveys.models import Assignment, Participant, Quota

MOVING_FIELDS = ("pages", "steps_done", "step_began_at", "check_answers")


@prepared
def study_named(slug: Argument) -> QuerySet[Study]:
    return Study.objects.filter(slug=slug)


@prepared
def item_at(study_id: Argument, position: Argument) -> QuerySet[Item]:
    return Item.objects.filter(study=study_id, position=position)


@prepared
def participant_known_as(
    study_id: Argument, external_id: Argument, *other_spellings: Argument
) -> QuerySet[Participant]:
    spellings = (external_id, *other_spellings)
    # The last part repeats the unique index's condition, without which SQLite would not use it.
    rows = Participant.objects.filter(Q(study=study_id, external_id__in=spellings) & ~Q(external_id=""))
    return rows.only("study", "token", "submission_id").annotate(of_respondent_kind=F("respondent__kind"))


@prepared
def participant_holding(token: Argument) -> QuerySet[Participant]:
    """The participant with this token. Their study comes in the same row, which saves a query."""
    rows = Participant.objects.filter(token=token).select_related("study").defer("consent_wording", "study__created_at")
    return rows.annotate(of_respondent_has_left=F("respondent__has_left"))


@prepared
def respondent_of(participant_id: Argument) -> QuerySet[Respondent]:
    return Respondent.objects.filter(pk=participant_id)


@prepared_rows
def responses_of(participant_id: Argument) -> QuerySet[Response]:
    return Response.objects.filter(respondent=participant_id).only("item", "answers")


@prepared_rows
def assignments_of(participant_id: Argument) -> QuerySet[Assignment]:
    return Assignment.objects.filter(participant=participant_id)


def overdue_in(study_id: Any, now: datetime | Argument) -> QuerySet[Participant]:
    return Participant.objects.filter(study=study_id, hold_until__lte=now)


@prepared
def any_overdue_in(study_id: Argument, now: Argument) -> QuerySet[Participant]:
    return overdue_in(study_id, now).only("pk")


@prepared
def any_erasure_in(study_id: Argument) -> QuerySet[Erasure]:
    return Erasure.objects.filter(study=study_id).only("pk")


def with_free_place(study_id: Any, cohort: str | Argument, places: int | Argument) -> QuerySet[Quota]:
    """The quotas that have not given out all their `places`, the least covered first."""
    return Quota.objects.filter(study=study_id, cohort=cohort, taken__lt=places).order_by("taken", "draw")


@prepared
def quota_under(study_id: Argument, cohort: Argument, taken: Argument) -> QuerySet[Quota]:
    return with_free_place(study_id, cohort, taken).order_by().only("pk")


def with_items(quotas: QuerySet[Quota]) -> QuerySet[Quota]:
    """Loads as much of each quota's item as dealing it needs."""
    return quotas.select_related("item").only("item__scenario", "item__position")


def first_items_with_free_place(study: Study, cohort: str, count: int) -> list[Item]:
    """The items of the first `count` quotas of `with_free_place`."""
    return [quota.item for quota in first_quotas_query(count)(study.pk, cohort, study.spec.ratings_per_item)]


@cache
def first_quotas_query(count: int) -> Callable[..., list[Quota]]:
    return prepared_rows(lambda *arguments: with_items(with_free_place(*arguments))[:count])


@prepared_update
def move_on(pk: Argument, step: Argument, *values: Argument) -> tuple[QuerySet[Participant], dict[str, Any]]:
    """Store `MOVING_FIELDS`, but only if the participant is still at `step`."""
    unmoved = Participant.objects.filter(pk=pk, steps_done=step, outcome="")
    return unmoved, dict(zip(MOVING_FIELDS, values, strict=True))


@prepared_update
def add_to_quota(
    item_id: Argument, cohort: Argument, taken: Argument, settled: Argument
) -> tuple[QuerySet[Quota], dict[str, Any]]:
    values = {"taken": F("taken") + taken, "settled": F("settled") + settled, "draw": Random(), "changed_at": Now()}
    return Quota.objects.filter(item=item_id, cohort=cohort), values


def participant_at(slug: str, token: str) -> tuple[Participant, bool]:
    """The participant at an address, with their study loaded, and whether they have withdrawn or returned it."""
    participant = participant_holding(token)
    if participant is None or participant.study.slug != slug or participant.study.spec.is_panel:
        raise Http404
    return participant, vars(participant)["of_respondent_has_left"]
