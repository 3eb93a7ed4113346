"""How far a study's fieldwork has come."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet

from annotation.models import Respondent, Study
from annotation.sources import included_responses


@dataclass(frozen=True)
class Coverage:
    items: int
    ratings: int
    items_complete: int


def people(study: Study) -> QuerySet[Respondent]:
    return study.respondents.exclude(kind=Respondent.Kind.MODEL)


def count_by_standing(study: Study) -> dict[str, int]:
    counts = people(study).values_list("standing").annotate(Count("pk"))
    return dict.fromkeys(Respondent.Standing.values, 0) | dict(counts)


def coverage(study: Study) -> Coverage:
    responses = included_responses(study).exclude(respondent__kind=Respondent.Kind.MODEL)
    per_item = responses.values("item").annotate(count=Count("pk"))
    complete = per_item.filter(count__gte=study.spec.ratings_per_item)
    return Coverage(study.items.count(), responses.count(), complete.count())
