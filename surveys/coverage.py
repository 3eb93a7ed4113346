"""How well a study's items are rated, and which of them raters avoid."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, F, IntegerField, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotation.models import Item, Study
from annotation.sources import baseline_responses
from surveys import places
from surveys.models import Assignment, Skip

# An item is flagged once this many raters, and this share of those who got it, have skipped it.
OFTEN_SKIPS, OFTEN_SHARE = 2, 0.25


@dataclass(frozen=True)
class Coverage:
    cohort: str
    items_by_ratings: dict[int, int]  # of the items in the field
    target: int
    raters_needed: int

    @property
    def items(self) -> int:
        return sum(self.items_by_ratings.values())

    @property
    def ratings(self) -> int:
        return sum(ratings * items for ratings, items in self.items_by_ratings.items())

    @property
    def items_complete(self) -> int:
        return self.items - self.items_under(self.target)

    def items_under(self, ratings: int) -> int:
        return sum(items for count, items in self.items_by_ratings.items() if count < ratings)


def coverage(study: Study, cohort: str = "") -> Coverage:
    """Until a study first opens it has no quotas, and its ratings can only have been imported."""
    quotas = places.quotas(study, cohort)
    if quotas.exists():
        counts = dict(quotas.values_list("settled").annotate(Count("pk")))
    else:
        rated = baseline_responses(study).values("item").annotate(count=Count("pk")).values_list("count", flat=True)
        counts = dict(Counter(rated))
        counts[0] = study.items.count() - sum(counts.values())
    target = study.spec.ratings_per_item
    return Coverage(cohort, dict(sorted(counts.items())), target, places.raters_needed(study, cohort))


def count_for_item(rows: QuerySet[Assignment] | QuerySet[Skip]) -> Coalesce:
    counts = rows.filter(item=OuterRef("pk")).values("item").annotate(count=Count("pk")).values("count")
    return Coalesce(Subquery(counts, output_field=IntegerField()), 0)


def items_with_counts(study: Study, cohort: str) -> QuerySet[Item]:
    """`settled` and `held` are None for an item that is not in the field."""
    quota = places.quotas(study, cohort).filter(item=OuterRef("pk"))
    return study.items.annotate(
        settled=Subquery(quota.values("settled")),
        held=Subquery(quota.annotate(held=F("taken") - F("settled")).values("held")),
        skip_count=count_for_item(Skip.objects.all()),
    )


def often_skipped(study: Study) -> QuerySet[Item]:
    skipped = study.items.filter(pk__in=Skip.objects.filter(participant__study=study).values("item"), is_retired=False)
    counts = skipped.annotate(times=count_for_item(Skip.objects.all()), kept=count_for_item(Assignment.objects.all()))
    return counts.filter(times__gte=OFTEN_SKIPS).filter(times__gte=(F("times") + F("kept")) * OFTEN_SHARE)
