"""How well a study's items are rated, and which of them raters avoid."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, F, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotation.models import Item, Respondent, Study
from annotation.respondents.queries import baseline_responses, people
from annotation.spec.conditions import all_conditions, condition_label
from surveys.allocation import quotas
from surveys.allocation.conditions import counted_assignments, raters_by_condition
from surveys.allocation.forecast import raters_needed, raters_needed_in
from surveys.allocation.items_in_field import cohorts_of
from surveys.models import Assignment, Skip

# An item is flagged once this many raters, and this share of those who got it, have skipped it.
OFTEN_SKIPS, OFTEN_SHARE = 2, 0.25
NO_TRIAL = ~Q(participant__respondent__kind=Respondent.Kind.TRIAL)


@dataclass(frozen=True)
class Coverage:
    """How many ratings one cohort has given to each item."""

    cohort: str
    items_by_ratings: dict[int, int]  # of the items in the field
    target: int
    raters_needed: int
    ratings_by_item: dict[int, int] = field(default_factory=dict)  # by id, whether in the field or not
    imported: int = 0  # of those ratings. They take no places.

    @property
    def items(self) -> int:
        return sum(self.items_by_ratings.values())

    @property
    def ratings(self) -> int:
        """All of the ratings, which is as many as the exports hold."""
        return sum(self.ratings_by_item.values())

    @property
    def ratings_outside(self) -> int:
        """The ratings of items that are retired, or otherwise not in the field."""
        return self.ratings - sum(ratings * items for ratings, items in self.items_by_ratings.items())

    @property
    def items_complete(self) -> int:
        return self.items - self.items_under(self.target)

    def items_under(self, ratings: int) -> int:
        return sum(items for count, items in self.items_by_ratings.items() if count < ratings)

    @property
    def remarks(self) -> str:
        """Why the ratings may be more than the places filled."""
        remarks = []
        if self.ratings_outside:
            remarks.append(f"{self.ratings_outside:,} of items that are retired or not in the field")
        if self.imported:
            remarks.append(f"{self.imported:,} imported, which fill no places")
        return ", and ".join(remarks)


def coverage(study: Study, cohort: str = "") -> Coverage:
    """Counts a cohort's ratings, from the responses that are in the baseline."""
    responses = baseline_responses(study).filter(respondent__cohort=cohort)
    by_item = dict(responses.values_list("item").annotate(Count("pk")))
    counts = Counter(by_item.get(item_id, 0) for item_id in items_in_field(study))
    imported = responses.filter(respondent__is_imported=True).count()
    needed = raters_needed(study, cohort) if cohort in cohorts_of(study) else 0
    return Coverage(cohort, dict(sorted(counts.items())), study.spec.ratings_per_item, needed, by_item, imported)


@dataclass(frozen=True)
class ConditionCount:
    """How many of one cohort's raters have met a condition."""

    label: str
    included: int
    under_way: int
    raters_needed: int


def balance(study: Study, cohort: str, now: datetime) -> list[ConditionCount]:
    """A row for each condition, or none if the study has no `between` or is a panel."""
    if not study.spec.between or study.spec.is_panel:
        return []
    counted = counted_assignments(study, cohort)
    is_included = Q(participant__respondent__standing=Respondent.Standing.INCLUDED)
    included = raters_by_condition(study, counted.filter(is_included))
    under_way = raters_by_condition(study, counted.filter(~is_included, participant__hold_until__gt=now))
    return [
        ConditionCount(
            condition_label(study.spec, condition),
            included[condition],
            under_way[condition],
            raters_needed_in(study, cohort, condition),
        )
        for condition in all_conditions(study.spec)
    ]


def items_in_field(study: Study) -> Iterable[int]:
    """The ids of the items that are put to raters. Until a study first opens, that is any that is not retired."""
    fielded = quotas.quotas(study, cohorts_of(study)[0]).values_list("item", flat=True)
    return fielded or study.items.filter(is_retired=False).values_list("pk", flat=True)


def rated_cohorts(study: Study) -> list[str]:
    """The study's own cohorts, and then any other that an import brought."""
    imported = people(study).filter(is_imported=True, standing=Respondent.Standing.INCLUDED)
    others = imported.exclude(cohort__in=cohorts_of(study)).values_list("cohort", flat=True).distinct()
    return [*cohorts_of(study), *sorted(others)]


def places_held(study: Study, cohort: str, now: datetime) -> dict[int, int]:
    """How many places raters under way hold, by item id.

    A place whose time has run out is free, though it is given back only when someone next enters.
    """
    holders = study.participants.filter(hold_until__gt=now, respondent__cohort=cohort)
    held = Assignment.objects.filter(participant__in=holders, is_counted=True, is_settled=False)
    return dict(held.values_list("item").annotate(Count("pk")))


def count_for_item(rows: QuerySet[Assignment] | QuerySet[Skip]) -> Coalesce:
    counts = rows.filter(item=OuterRef("pk")).values("item").annotate(count=Count("pk")).values("count")
    return Coalesce(Subquery(counts, output_field=IntegerField()), 0)


def items_with_counts(study: Study, cohort: str) -> QuerySet[Item]:
    """The items with `settled`, `held` and `skip_count`. The first two are None for one that is not in the field."""
    quota = quotas.quotas(study, cohort).filter(item=OuterRef("pk"))
    return study.items.annotate(
        settled=Subquery(quota.values("settled")),
        held=Subquery(quota.annotate(held=F("taken") - F("settled")).values("held")),
        skip_count=count_for_item(Skip.objects.filter(NO_TRIAL)),
    )


def often_skipped(study: Study) -> QuerySet[Item]:
    skips = Skip.objects.filter(item__study=study).values("item")
    repeated = skips.annotate(times=Count("pk")).filter(times__gte=OFTEN_SKIPS).values("item")
    if not repeated.exists():
        return study.items.none()
    skipped = study.items.filter(pk__in=repeated, is_retired=False)
    counts = skipped.annotate(
        times=count_for_item(Skip.objects.filter(NO_TRIAL)), kept=count_for_item(Assignment.objects.filter(NO_TRIAL))
    )
    return counts.filter(times__gte=OFTEN_SKIPS).filter(times__gte=(F("times") + F("kept")) * OFTEN_SHARE)
