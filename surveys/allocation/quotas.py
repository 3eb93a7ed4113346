"""Counts the places that each item has given out. Whoever changes a place must hold the study's lock."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import QuerySet

from annotation.db.compiled_sql import save_fields
from annotation.models import Respondent, Study
from surveys.flow.queries import add_to_quota, any_overdue_in, assignments_of, overdue_in, responses_of
from surveys.models import Participant, Quota


def quotas(study: Study, cohort: str) -> QuerySet[Quota]:
    return Quota.objects.filter(study=study, cohort=cohort)


def unsettled(study: Study, cohort: str) -> QuerySet[Quota]:
    """The items that would lack ratings if everyone under way left. With none, the study is full."""
    return quotas(study, cohort).filter(settled__lt=study.spec.ratings_per_item)


def adjust_quotas(participant: Participant, item_ids: Collection[int], *, taken: int, settled: int = 0) -> None:
    if taken or settled:
        for item_id in item_ids:
            add_to_quota(item_id, participant.respondent.cohort, int(taken), settled)


def recount(participant: Participant) -> None:
    """Make the participant's places match their standing and their hold."""
    respondent = participant.respondent
    holds = participant.hold_until is not None and respondent.standing != Respondent.Standing.EXCLUDED
    counts = respondent.standing == Respondent.Standing.INCLUDED
    answered = {response.item_id for response in responses_of(participant.pk)} if counts else set()
    for assignment in assignments_of(participant.pk):
        is_settled = assignment.item_id in answered
        is_counted = holds or is_settled
        taken, settled = is_counted - assignment.is_counted, is_settled - assignment.is_settled
        if taken or settled:
            assignment.is_counted, assignment.is_settled = is_counted, is_settled
            save_fields(assignment, "is_counted", "is_settled")
            adjust_quotas(participant, [assignment.item_id], taken=taken, settled=settled)


def overdue(study: Study, now: datetime) -> QuerySet[Participant]:
    return overdue_in(study.pk, now)


def give_back(participant: Participant) -> None:
    """Ends the participant's hold, so that their places go to others."""
    participant.hold_until = None
    participant.save(update_fields=["hold_until"])
    recount(participant)


def give_back_overdue(study: Study, now: datetime) -> None:
    if not any_overdue_in(study.pk, now):  # as at nearly every consent, and this is quicker to ask
        return
    for participant in overdue(study, now).only("study"):
        give_back(participant)
