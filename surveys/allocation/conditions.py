"""Which condition a rater meets, in a study that has `between`.

A rater's condition is that of the items which they were dealt. It is stored nowhere else, so the two cannot disagree.
"""

from collections import Counter
from random import random
from typing import Any, TypeVar

from django.db.models import Count, F, Min, Model, QuerySet, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from annotation.models import Study
from annotation.spec.conditions import Condition, condition_label
from surveys.allocation.quotas import quotas
from surveys.models import Allotment, Assignment, Skip

Row = TypeVar("Row", bound=Model)

ITEM_COLUMNS = "item__columns"


def levels_of_item(study: Study, columns: str = ITEM_COLUMNS) -> dict[str, Cast]:
    """What reads each level of a condition from an item's `columns`, under a name that no field has."""
    return {
        f"level_{number}": Cast(KeyTextTransform(name, columns), TextField())
        for number, name in enumerate(study.spec.between)
    }


def within(rows: QuerySet[Row], study: Study, condition: Condition, columns: str = ITEM_COLUMNS) -> QuerySet[Row]:
    """The rows whose item is in a condition. Every item is in the empty one."""
    if not condition:
        return rows
    levels = levels_of_item(study, columns)
    with_levels: QuerySet[Row] = rows.alias(**levels)
    return with_levels.filter(**dict(zip(levels, condition, strict=True)))


def raters_by_condition(study: Study, assignments: QuerySet[Assignment]) -> Counter[Condition]:
    """How many raters these assignments belong to."""
    counted = assignments.values_list(*levels_of_item(study).values()).annotate(Count("participant", distinct=True))
    return Counter({tuple(levels): raters for *levels, raters in counted})


def counted_assignments(study: Study, cohort: str) -> QuerySet[Assignment]:
    """Those of raters who are included, or still within their time."""
    return Assignment.objects.filter(item__study=study, participant__respondent__cohort=cohort, is_counted=True)


def next_condition(study: Study, cohort: str) -> Condition:
    """The condition with the fewest raters, at random among equals. The caller must hold the study's lock.

    One that has a free place comes before one whose places are only held, and that before one that is full.
    """
    if not study.spec.between:
        return ()
    target = study.spec.ratings_per_item
    raters = raters_by_condition(study, counted_assignments(study, cohort))
    fielded = quotas(study, cohort).values_list(*levels_of_item(study).values())
    ranks = {}
    for *levels, least_taken, least_settled in fielded.annotate(Min("taken"), Min("settled")):
        condition = tuple(levels)
        ranks[condition] = (least_taken >= target, least_settled >= target, raters[condition], random())
    return min(ranks, key=ranks.__getitem__, default=())


def conditions_of_raters(study: Study, participant_id: int | None = None) -> dict[int, str]:
    """By id, the condition of each participant who was dealt an item, or of just one, as in `harm=means`."""
    if not study.spec.between:
        return {}
    labels = {}
    opened = Allotment.objects.exclude(number=None).annotate(participant=F("panelist__participant"))
    all_dealt: list[QuerySet[Any]] = [Skip.objects.all(), Assignment.objects.all(), opened]
    for dealt in all_dealt:  # someone who skipped every item has no assignment
        rows = dealt.filter(item__study=study)
        if participant_id is not None:
            rows = rows.filter(participant=participant_id)
        for rater, *levels in rows.values_list("participant", *levels_of_item(study).values()).distinct():
            labels[rater] = condition_label(study.spec, tuple(levels))
    return labels
