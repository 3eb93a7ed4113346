"""How far a study's fieldwork has come."""

from dataclasses import dataclass

from django.db.models import Count

from annotation.models import Study
from annotation.sources import baseline_responses


@dataclass(frozen=True)
class Coverage:
    items: int
    ratings: int
    items_complete: int


def coverage(study: Study) -> Coverage:
    responses = baseline_responses(study)
    per_item = responses.values("item").annotate(count=Count("pk"))
    complete = per_item.filter(count__gte=study.spec.ratings_per_item)
    return Coverage(study.items.count(), responses.count(), complete.count())
