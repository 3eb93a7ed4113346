"""`compiled_sql` reads private attributes of Django's SQL compiler, so these are what a new Django breaks first."""

from datetime import UTC, datetime

from django.db.models import F

from annotation.db.compiled_sql import prepared, prepared_update
from annotation.models import Item, Study


def test_a_prepared_query_gives_the_row_that_the_orm_gives(study):
    def query(study_id, key):
        extra = {"made_at": F("study__created_at"), "is_made_up": F("study__is_simulation")}
        return Item.objects.filter(study=study_id, key=key, is_retired=False).annotate(**extra)

    find = prepared(query)

    for key in ("1m", "2f"):
        found, expected = find(study.pk, key), query(study.pk, key).get()
        assert vars(found) | {"_state": None} == vars(expected) | {"_state": None}
        assert (found.key, found.is_made_up, found._state.adding) == (key, False, False)
    assert find(study.pk, "1m' OR '1'='1") is None


def test_the_sql_is_built_once_for_each_number_of_arguments(study):
    built = []

    @prepared
    def first_of(*keys):
        built.append(len(keys))
        return Item.objects.filter(key__in=keys).order_by("position")

    found = [first_of("2m"), first_of("3m"), first_of("5m", "4m"), first_of("6m", "none")]

    assert [item.key for item in found] == ["2m", "3m", "4m", "6m"]
    assert built == [1, 2]


def test_a_field_that_was_left_out_is_fetched_on_demand(study):
    item = prepared(lambda key: Item.objects.filter(key=key).defer("text"))("1f")

    assert item.get_deferred_fields() == {"text"}
    assert item.text == "Bea did thing 1."


def test_a_prepared_update_converts_its_values_and_counts_its_rows(study):
    @prepared_update
    def change(scenario, columns, shift):
        return Item.objects.filter(scenario=scenario), {"columns": columns, "position": F("position") + shift}

    set_date = prepared_update(lambda pk, moment: (Study.objects.filter(pk=pk), {"created_at": moment}))
    noon = datetime(2030, 1, 1, 12, tzinfo=UTC)

    assert (change("s1", {"actor": "Zoë"}, 100), change("none", {}, 1), set_date(study.pk, noon)) == (2, 0, 1)
    changed = Item.objects.filter(position__gte=100).order_by("position").values_list("key", "columns")
    assert list(changed) == [("1m", {"actor": "Zoë"}), ("1f", {"actor": "Zoë"})]
    assert Study.objects.get().created_at == noon
