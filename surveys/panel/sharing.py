"""Keeps each panelist's share of the items in step with the panel, the items and the overlap."""

from collections import Counter
from dataclasses import dataclass, field
from random import Random
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.db.batches import in_batches
from annotation.models import Respondent, Response, Study
from annotation.studies.lifecycle import lock_study
from surveys.allocation.conditions import levels_of_item
from surveys.models import Allotment, Panelist, Participant, Skip
from surveys.panel.dealing import Deal, Holding, into_conditions

# Whoever withdraws is excluded too.
IS_EXCLUDED = Q(participant__respondent__standing=Respondent.Standing.EXCLUDED)
TO_DO = Q(is_answered=False, is_skipped=False)


def serving(study: Study) -> QuerySet[Panelist]:
    """Those who get items. Someone who has yet to consent has a share, too."""
    return study.panelists.filter(revoked_at=None).exclude(IS_EXCLUDED)


def with_progress(allotments: QuerySet[Allotment]) -> QuerySet[Any]:
    """Adds `is_answered` and `is_skipped` to each."""
    whose, item = OuterRef("panelist__participant"), OuterRef("item")
    return allotments.annotate(
        is_answered=Exists(Response.objects.filter(respondent=whose, item=item)),
        is_skipped=Exists(Skip.objects.filter(participant=whose, item=item)),
    )


def allotments_in(study: Study) -> QuerySet[Any]:
    return with_progress(Allotment.objects.filter(panelist__study=study))


@dataclass
class OpenedWork:
    """What raters have opened. It stays with them, or an answer on someone's screen could be lost."""

    loads: dict[int, int]  # by each panelist who is serving
    met: list[Holding] = field(default_factory=list)
    places_filled: Counter[int] = field(default_factory=Counter)  # by item: ratings that count, or that are to come


def opened_work(study: Study) -> OpenedWork:
    work = OpenedWork(loads=dict.fromkeys(serving(study).values_list("pk", flat=True), 0))
    excluded = set(study.panelists.filter(IS_EXCLUDED).values_list("pk", flat=True))
    opened = allotments_in(study).exclude(number=None).values_list("panelist", "item", "is_answered", "is_skipped")
    for panelist, item, is_answered, is_skipped in opened.iterator():
        work.met.append((panelist, item))
        if panelist in work.loads and not is_skipped:
            work.loads[panelist] += 1
            work.places_filled[item] += 1
        elif is_answered and panelist not in excluded:  # a revoked rater's answers still count
            work.places_filled[item] += 1
    return work


def share_out(study: Study) -> None:
    """Deals every place that nobody has opened, moving no more than it must. In a crowd study it does nothing."""
    if not study.spec.is_panel:
        return
    with transaction.atomic():
        lock_study(study)
        unopened = Allotment.objects.filter(panelist__study=study, number=None).values_list("panelist", "item", "pk")
        earlier = {(panelist, item): pk for panelist, item, pk in unopened}
        dealt = deal_places(study, list(earlier))
        for batch in in_batches(earlier.keys() - dealt):
            Allotment.objects.filter(pk__in=[earlier[holding] for holding in batch]).delete()
        for batch in in_batches(dealt - earlier.keys()):
            Allotment.objects.bulk_create(Allotment(panelist_id=panelist, item_id=item) for panelist, item in batch)
        for panelist in serving(study).exclude(participant=None).select_related("participant"):
            note_whether_finished(panelist)


def deal_places(study: Study, earlier: list[Holding]) -> set[Holding]:
    work = opened_work(study)
    scenarios, conditions, in_use = {}, {}, []
    items = study.items.values_list("pk", "scenario", "is_retired", *levels_of_item(study, "columns").values())
    for item, scenario, is_retired, *levels in items.iterator():
        scenarios[item], conditions[item] = scenario or item, tuple(levels)
        if not is_retired:
            in_use.append(item)

    rng, dealt = Random(), set[Holding]()
    for condition, raters in into_conditions(work.loads, conditions, in_use, work.met, earlier, rng).items():
        lacking = {
            item: min(study.spec.ratings_per_item - work.places_filled[item], len(raters))
            for item in in_use
            if conditions[item] == condition
        }
        loads = {rater: work.loads[rater] for rater in raters}
        dealt |= Deal(scenarios, loads, work.met, rng).fill(lacking, earlier)
    return dealt


def note_whether_finished(panelist: Panelist) -> None:
    """A panelist has completed the study for as long as they have nothing left to do."""
    participant = panelist.participant
    assert participant
    share = with_progress(panelist.allotments.all())
    is_finished = not share.filter(TO_DO).exists() and share.filter(is_answered=True).exists()
    outcome = Participant.Outcome.COMPLETED if is_finished else ""
    if participant.outcome != outcome:
        participant.outcome, participant.finished_at = outcome, timezone.now() if is_finished else None
        participant.save(update_fields=["outcome", "finished_at"])


def ratings_to_come(study: Study) -> dict[int, int]:
    """By item id, how many panelists have it still to do."""
    waiting = allotments_in(study).filter(TO_DO, panelist__in=serving(study))
    return dict(waiting.values_list("item").annotate(Count("pk")))


def items_short_of_raters(study: Study) -> int:
    """How many items will lack ratings even when everyone has done their share."""
    to_come = Allotment.objects.filter(panelist__study=study, number=None).values_list("item", flat=True)
    places = opened_work(study).places_filled + Counter(to_come.iterator())
    in_use = study.items.filter(is_retired=False).values_list("pk", flat=True)
    return sum(places[item] < study.spec.ratings_per_item for item in in_use.iterator())
