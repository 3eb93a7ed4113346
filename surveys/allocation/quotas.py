"""Which items still need raters. Whoever changes a place must hold the study's lock."""

import random
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from django.db.models import QuerySet

from annotation.models import Item, Respondent, Study
from surveys.flow.queries import add_to_quota
from surveys.models import Assignment, Participant, Quota


def quotas(study: Study, cohort: str) -> QuerySet[Quota]:
    return Quota.objects.filter(study=study, cohort=cohort)


def unsettled(study: Study, cohort: str) -> QuerySet[Quota]:
    """The items that would lack ratings if everyone under way left. With none, the study is full."""
    return quotas(study, cohort).filter(settled__lt=study.spec.ratings_per_item)


def least_covered(study: Study, cohort: str, wanted: int, seen: Iterable[Item] = ()) -> list[Item]:
    """Picks the items that most need a rater, and no twin of each other or of those seen.

    It gives as many as are wanted, even if some already have their ratings.
    """
    passed = {item.pk: item.scenario for item in seen}
    chosen: list[Item] = []
    for ranked in rankings(study, cohort):
        while batch := list(without_items_or_twins(ranked, passed)[: wanted - len(chosen)]):
            for quota in batch:
                item = quota.item
                if not item.scenario or item.scenario not in passed.values():
                    passed[item.pk] = item.scenario
                    chosen.append(item)
            if len(chosen) == wanted:
                return random.sample(chosen, wanted)  # the order shown must not follow coverage
    return random.sample(chosen, len(chosen))


def rankings(study: Study, cohort: str) -> Iterator[QuerySet[Quota]]:
    """The items with a free place, then those whose places may come free, then the rest."""
    rows = quotas(study, cohort).select_related("item").only("item__scenario", "item__position")
    yield rows.filter(taken__lt=study.spec.ratings_per_item).order_by("taken", "draw")
    yield rows.filter(settled__lt=study.spec.ratings_per_item).order_by("taken", "changed_at")  # longest held first
    yield rows.order_by("taken", "draw")


def without_items_or_twins(ranked: QuerySet[Quota], scenarios: dict[int, str]) -> QuerySet[Quota]:
    """Leaves out the items whose ids are the keys of `scenarios`, and their twins."""
    if not scenarios:
        return ranked
    named = [scenario for scenario in scenarios.values() if scenario]
    return ranked.exclude(item__in=scenarios).exclude(item__scenario__in=named)


def assign(participant: Participant, items: list[Item], first_position: int = 0) -> None:
    holds = participant.hold_until is not None and participant.respondent.standing != Respondent.Standing.EXCLUDED
    Assignment.objects.bulk_create(
        Assignment(participant=participant, item=item, position=position, is_counted=holds)
        for position, item in enumerate(items, start=first_position)
    )
    adjust_quotas(participant, [item.pk for item in items], taken=holds)


def swap(participant: Participant, item: Item, *, deals_another: bool = True) -> Item | None:
    """Take an unanswered item back and deal another in its place, if any is left."""
    seen = [
        *Item.objects.filter(assignments__participant=participant),
        *Item.objects.filter(skips__participant=participant),
    ]
    assignment = participant.assignments.get(item=item)
    adjust_quotas(participant, [item.pk], taken=-assignment.is_counted)
    assignment.delete()
    others = least_covered(participant.study, participant.respondent.cohort, 1, seen) if deals_another else []
    assign(participant, others, assignment.position)
    return others[0] if others else None


def adjust_quotas(participant: Participant, item_ids: Collection[int], *, taken: int, settled: int = 0) -> None:
    if taken or settled:
        for item_id in item_ids:
            add_to_quota(item_id, participant.respondent.cohort, int(taken), settled)


def recount(participant: Participant) -> None:
    """Make the participant's places match their standing and their hold."""
    respondent = participant.respondent
    holds = participant.hold_until is not None and respondent.standing != Respondent.Standing.EXCLUDED
    counts = respondent.standing == Respondent.Standing.INCLUDED
    answered = set(respondent.responses.values_list("item_id", flat=True)) if counts else set()
    changes: dict[tuple[bool, bool, bool, bool], list[int]] = {}
    for item_id, was_counted, was_settled in participant.assignments.values_list("item", "is_counted", "is_settled"):
        is_settled = item_id in answered
        is_counted = holds or is_settled
        changes.setdefault((was_counted, was_settled, is_counted, is_settled), []).append(item_id)
    for (was_counted, was_settled, is_counted, is_settled), item_ids in changes.items():
        if (was_counted, was_settled) != (is_counted, is_settled):
            participant.assignments.filter(item__in=item_ids).update(is_counted=is_counted, is_settled=is_settled)
            adjust_quotas(participant, item_ids, taken=is_counted - was_counted, settled=is_settled - was_settled)


def overdue(study: Study, now: datetime) -> QuerySet[Participant]:
    return study.participants.filter(hold_until__lte=now)


def give_back(participant: Participant) -> None:
    """Ends the participant's hold, so that their places go to others."""
    participant.hold_until = None
    participant.save(update_fields=["hold_until"])
    recount(participant)


def give_back_overdue(study: Study, now: datetime) -> None:
    for participant in overdue(study, now).only("study"):
        give_back(participant)
