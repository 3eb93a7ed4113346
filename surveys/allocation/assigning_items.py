"""Chooses a rater's items, and gives them their places. The caller must hold the study's lock."""

import random
from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from annotation.db.compiled_sql import insert_row
from annotation.models import Item, Respondent, Study
from annotation.spec.conditions import Condition, condition_of
from surveys.allocation.conditions import next_condition, within
from surveys.allocation.quotas import adjust_quotas, quotas, unsettled
from surveys.flow.queries import first_items_with_free_place, with_free_place, with_items
from surveys.models import Assignment, Participant, Quota


def least_covered(study: Study, cohort: str, wanted: int, seen: Iterable[Item] = ()) -> list[Item]:
    """Picks the items that most need a rater, and no twin of each other or of those seen.

    It gives as many as are wanted, even if some already have their ratings. All are of one condition: that of the
    items seen, or for a newcomer the one whose turn it is.
    """
    seen = list(seen)
    passed = {item.pk: item.scenario for item in seen}
    condition = condition_of(study.spec, seen[0]) if seen else next_condition(study, cohort)
    if wanted and not passed and not condition:  # nearly every new rater can have the first few, a quicker query
        first = first_items_with_free_place(study, cohort, wanted)
        if len(first) == wanted and not has_twins(first):
            return random.sample(first, wanted)
    chosen: list[Item] = []
    for ranked in rankings(study, cohort, condition):
        while batch := list(without_items_or_twins(ranked, passed)[: wanted - len(chosen)]):
            for quota in batch:
                item = quota.item
                if not item.scenario or item.scenario not in passed.values():
                    passed[item.pk] = item.scenario
                    chosen.append(item)
            if len(chosen) == wanted:
                return random.sample(chosen, wanted)  # the order shown must not follow coverage
    return random.sample(chosen, len(chosen))


def has_twins(items: list[Item]) -> bool:
    scenarios = [item.scenario for item in items if item.scenario]
    return len(set(scenarios)) < len(scenarios)


def rankings(study: Study, cohort: str, condition: Condition = ()) -> Iterator[QuerySet[Quota]]:
    """The items with a free place, then those whose places may come free, then the rest."""
    free = with_free_place(study.pk, cohort, study.spec.ratings_per_item)
    held = unsettled(study, cohort).order_by("taken", "changed_at")  # longest held first
    rest = quotas(study, cohort).order_by("taken", "draw")
    for ranked in (free, held, rest):
        yield with_items(within(ranked, study, condition))


def without_items_or_twins(ranked: QuerySet[Quota], scenarios: dict[int, str]) -> QuerySet[Quota]:
    """Leaves out the items whose ids are the keys of `scenarios`, and their twins."""
    if not scenarios:
        return ranked
    named = [scenario for scenario in scenarios.values() if scenario]
    return ranked.exclude(item__in=scenarios).exclude(item__scenario__in=named)


def assign(participant: Participant, items: list[Item], first_position: int = 0) -> None:
    holds = participant.hold_until is not None and participant.respondent.standing != Respondent.Standing.EXCLUDED
    for position, item in enumerate(items, start=first_position):
        insert_row(Assignment(participant_id=participant.pk, item_id=item.pk, position=position, is_counted=holds))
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
