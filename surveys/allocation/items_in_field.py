"""Which of a study's items are put to raters: all of them, or as many as its planned raters can rate fully."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Set
from random import Random

from django.db import transaction
from django.db.models import Count, Q

from annotation.db.batches import in_batches
from annotation.models import AuditEntry, Item, Study
from annotation.spec.conditions import by_condition
from annotation.studies.lifecycle import lock_study
from surveys.models import Assignment, Quota
from surveys.panel.sharing import share_out

MOST_GROUPS = 12  # a column with more values than this is not taken for a grouping, unless the study file names it


def cohorts_of(study: Study) -> list[str]:
    return study.spec.cohorts or [""]


def planned_items(study: Study, dealt: Set[int]) -> set[int]:
    """The ids of the items to field: scenarios that anyone was dealt, then as many more as the plan has room for."""
    spec = study.spec
    if spec.planned_raters is None:
        return set(study.items.values_list("pk", flat=True))
    room = spec.planned_raters * spec.items_per_rater // spec.ratings_per_item
    dealt_first = sorted(drawn_scenarios(study), key=dealt.isdisjoint)
    if not spec.between:
        return first_scenarios(dealt_first, room, spec.items_per_rater, dealt)
    dealt_or_twin = {item_id for twins in dealt_first if not dealt.isdisjoint(twins) for item_id in twins}
    conditions = by_condition(spec, study.items.only("study", "columns")).values()
    planned: set[int] = set()
    for items in conditions:  # each has an equal part of the room, and fills it in the same order
        own = {item.pk for item in items}
        scenarios = [own.intersection(twins) for twins in dealt_first if not own.isdisjoint(twins)]
        planned |= first_scenarios(scenarios, room // len(conditions), spec.items_per_rater, dealt_or_twin)
    return planned


def first_scenarios(scenarios: Iterable[Collection[int]], room: int, at_least: int, dealt: Set[int]) -> set[int]:
    """The ids in as many scenarios as fit the room, and in any that has a `dealt` item. Those must come first."""
    planned: set[int] = set()
    for number, twins in enumerate(scenarios):
        is_needed = number < at_least or not dealt.isdisjoint(twins)  # a rater needs one full set
        if len(planned) + len(twins) > room and not is_needed:
            break
        planned.update(twins)
    return planned


def drawn_scenarios(study: Study) -> list[list[int]]:
    """The ids of twins, in a random order of which every beginning holds each group in proportion."""
    items = list(study.items.defer("text").order_by("position"))
    scenarios: dict[str | int, list[Item]] = defaultdict(list)
    for item in items:
        scenarios[item.scenario or item.position].append(item)
    columns = [name.casefold() for name in study.spec.splits.items] or grouping_columns(items)
    groups: dict[tuple[tuple[str, ...], ...], list[list[int]]] = defaultdict(list)
    for twins in scenarios.values():
        group = tuple(values_in_column(twins, name) for name in columns)
        groups[group].append([item.pk for item in twins])
    rng = Random(f"{study.slug} {study.created_at:%Y%m%d%H%M%S}")
    ranked = []
    for members in groups.values():
        rng.shuffle(members)
        offset = rng.random()
        for rank, ids in enumerate(members):
            ranked.append(((rank + offset) / len(members), ids))
    return [ids for _, ids in sorted(ranked)]


def values_in_column(items: list[Item], name: str) -> tuple[str, ...]:
    return tuple(sorted({item.columns.get(name, "") for item in items}))


def grouping_columns(items: list[Item]) -> list[str]:
    """The columns that have few enough values to put items in groups."""
    names = []
    for name in items[0].columns:
        values = {item.columns.get(name) for item in items}
        if len(values) <= MOST_GROUPS:
            names.append(name)
    return names


def field_items(study: Study) -> None:
    """Bring the quotas in line with the plan."""
    dealt = study.items.filter(assignments__isnull=False).values_list("pk", flat=True).distinct()
    retired = study.items.filter(is_retired=True).values_list("pk", flat=True)
    wanted = planned_items(study, set(dealt)) - set(retired)
    study.quotas.exclude(cohort__in=cohorts_of(study)).delete()
    for cohort in cohorts_of(study):
        present = set(study.quotas.filter(cohort=cohort).values_list("item", flat=True))
        for batch in in_batches(wanted - present):
            add_quotas(study, cohort, batch)
        for batch in in_batches(present - wanted):
            study.quotas.filter(cohort=cohort, item__in=batch).delete()


@transaction.atomic
def add_quotas(study: Study, cohort: str, item_ids: Iterable[int]) -> None:
    lock_study(study)
    assignments = Assignment.objects.filter(item__in=item_ids, participant__respondent__cohort=cohort, is_counted=True)
    counted = assignments.values_list("item").annotate(Count("pk"), settled=Count("pk", filter=Q(is_settled=True)))
    counts = {item_id: {"taken": taken, "settled": settled} for item_id, taken, settled in counted}
    fresh = (Quota(study=study, cohort=cohort, item_id=item_id, **counts.get(item_id, {})) for item_id in item_ids)
    Quota.objects.bulk_create(fresh, ignore_conflicts=True)


def set_retired(item: Item, is_retired: bool, *, actor: str) -> None:
    """Retires an item, or brings it back.

    No new rater gets a retired item. Its ratings stay, and whoever holds it can still answer or skip it.
    """
    if Item.objects.filter(pk=item.pk).exclude(is_retired=is_retired).update(is_retired=is_retired):
        action = "retired an item" if is_retired else "brought back an item"
        AuditEntry.objects.create(study=item.study, actor=actor, action=action, detail=item.key)
    item.is_retired = is_retired
    if item.study.state != Study.State.DRAFT:
        field_items(item.study)
    share_out(item.study)
