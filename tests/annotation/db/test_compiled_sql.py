"""`compiled_sql` reads private attributes of Django's SQL compiler, so these are what a new Django breaks first."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from django.db import DatabaseError, IntegrityError
from django.db.models import F

from annotation.db.compiled_sql import insert_row, prepared, prepared_rows, prepared_update, save_fields
from annotation.models import Item, Respondent, Response, Study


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


def test_a_related_row_comes_in_the_same_query(study, django_assert_num_queries):
    find = prepared(lambda key: Item.objects.filter(key=key).select_related("study").defer("study__spec_json"))
    expected = Study.objects.get()

    with django_assert_num_queries(1):
        found = find("2f").study
        assert (found.pk, found.slug, found.created_at) == (expected.pk, expected.slug, expected.created_at)
    assert found.get_deferred_fields() == {"spec_json"}


def test_prepared_rows_come_in_the_querys_order(study):
    twins = prepared_rows(lambda scenario: Item.objects.filter(scenario=scenario).order_by("-position"))

    assert [item.key for item in twins("s2")] == ["2f", "2m"]
    assert twins("none") == []


@pytest.mark.parametrize("hours_east", [0, 9, -7])
def test_a_time_is_compared_as_a_moment_whatever_its_zone(study, hours_east):
    made_by = prepared(lambda moment: Study.objects.filter(created_at__lte=moment))
    made_at = Study.objects.get().created_at.astimezone(timezone(timedelta(hours=hours_east)))

    assert made_by(made_at) == study
    assert made_by(made_at - timedelta(microseconds=1)) is None


def test_only_the_named_fields_of_the_one_row_are_saved(study):
    item = Item.objects.get(key="1f")
    item.text, item.columns, item.is_retired = "Changed.", {"actor": "Zoë %s"}, True

    save_fields(item, "columns", "is_retired")

    retired = Item.objects.filter(is_retired=True).values_list("text", "columns")
    assert list(retired) == [("Bea did thing 1.", {"actor": "Zoë %s"})]


def test_saving_a_row_that_is_gone_is_an_error(study):
    item = Item.objects.get(key="1f")
    Item.objects.filter(key="1f").delete()

    with pytest.raises(DatabaseError, match="no longer exists"):
        save_fields(item, "text")


def test_an_inserted_row_is_the_one_that_the_orm_stores(study):
    respondent = Respondent.objects.create(study=study, kind=Respondent.Kind.HUMAN, label="one")
    values = {"respondent": respondent, "item": study.items.first(), "answers": {"why": "Zoë's 100%s", "how": None}}
    saved = Response.objects.create(**values, sample=0, seconds=1.5)

    insert_row(Response(**values, sample=1, seconds=1.5))

    by_orm, inserted = Response.objects.order_by("sample").values()
    assert {name for name in by_orm if by_orm[name] != inserted[name]} == {"id", "sample", "created_at"}
    assert saved.created_at < inserted["created_at"] <= datetime.now(UTC)
    with pytest.raises(IntegrityError):
        insert_row(Response(**values, sample=1))
