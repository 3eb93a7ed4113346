"""Which items still need raters. Whoever changes a place must hold the study's lock."""

import random
from datetime import datetime

from django.db.models import Count, F, QuerySet
from django.db.models.functions import Random

from annotation.models import Item, Respondent, Study
from surveys.models import Assignment, Participant


def deal(participant: Participant) -> None:
    item_ids = least_covered(participant.study)
    random.shuffle(item_ids)  # the order shown must not follow coverage
    Assignment.objects.bulk_create(
        Assignment(participant=participant, item_id=item_id, position=position)
        for position, item_id in enumerate(item_ids)
    )
    adjust_places(item_ids, +1)


def least_covered(study: Study) -> list[int]:
    """A full set of items, even if some already have their ratings, and never two twins."""
    wanted = study.spec.items_per_rater
    chosen: dict[str | int, int] = {}
    ranked = study.items.order_by("places_taken", "draw").values_list("pk", "scenario")
    while batch := list(ranked[: wanted - len(chosen)]):
        for item_id, scenario in batch:
            chosen.setdefault(scenario or item_id, item_id)
        ranked = ranked.exclude(pk__in=chosen.values()).exclude(scenario__in=[s for s in chosen if isinstance(s, str)])
    return list(chosen.values())


def adjust_places(item_ids: list[int], change: int) -> None:
    Item.objects.filter(pk__in=item_ids).update(places_taken=F("places_taken") + change, draw=Random())


def recount(participant: Participant) -> None:
    """Make the participant's places match their standing and their hold."""
    standing = participant.respondent.standing
    assignments = list(participant.assignments.all())
    if standing == Respondent.Standing.EXCLUDED:
        deserved = set()
    elif participant.hold_until or participant.finished_at:
        deserved = {assignment.item_id for assignment in assignments}
    elif standing == Respondent.Standing.INCLUDED:
        deserved = set(participant.respondent.responses.values_list("item_id", flat=True))
    else:
        deserved = set()
    for counted, change in ((True, +1), (False, -1)):
        if moved := [a.item_id for a in assignments if a.is_counted != counted and (a.item_id in deserved) == counted]:
            participant.assignments.filter(item_id__in=moved).update(is_counted=counted)
            adjust_places(moved, change)


def overdue(study: Study, now: datetime) -> QuerySet[Participant]:
    return study.participants.filter(hold_until__lte=now)


def give_back_overdue(study: Study, now: datetime) -> None:
    for participant in overdue(study, now).select_related("respondent"):
        participant.hold_until = None
        participant.save(update_fields=["hold_until"])
        recount(participant)


def has_free_place(study: Study) -> bool:
    return study.items.filter(places_taken__lt=study.spec.ratings_per_item).exists()


def rests_on_unfinished_places(study: Study) -> bool:
    """Whether some item has its number only thanks to raters who may yet leave."""
    held = study.items.filter(assignments__participant__hold_until__isnull=False, assignments__is_counted=True)
    short = held.annotate(held=Count("assignments")).filter(places_taken__lt=F("held") + study.spec.ratings_per_item)
    return short.exists()
