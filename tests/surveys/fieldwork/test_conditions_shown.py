import pytest
from django.core.management import call_command
from django.urls import reverse

from annotation.errors import BystanderError
from tests.support.raters import Rater
from tests.support.studies import WRONG, exported, write_study

ITEMS = "id,text,harm\n1,By chance.,side_effect\n2,On purpose.,means\n"
KEYS = {"questions": [WRONG], "factors": {"harm": ["side_effect", "means"]}, "between": ["harm"], "items_per_rater": 1}


def test_a_raters_condition_is_on_the_desk_in_fieldwork_and_in_the_export(make_study, admin_client, capsys):
    study = make_study(items=ITEMS, **KEYS)
    rater = Rater(study).finish()
    condition = f"harm={rater.items[0].columns['harm']}"

    call_command("fieldwork", "office")

    assert f"Condition {condition}: 1 included, 0 under way, 2 more needed." in capsys.readouterr().out
    assert [row["condition"] for row in exported(study, "participants")] == [condition]
    assert condition in admin_client.get(reverse("participant", args=["office", rater.respondent.pk])).text
    assert condition in admin_client.get(reverse("fieldwork", args=["office"])).text


def test_an_item_cannot_move_to_another_condition(make_study, tmp_path):
    Rater(make_study(items=ITEMS, **KEYS)).finish()
    swapped = "id,text,harm\n1,By chance.,means\n2,On purpose.,side_effect\n"

    with pytest.raises(BystanderError, match=r"'harm' of item '1'.*cannot change"):
        call_command("study", "update", write_study(tmp_path, swapped, **KEYS))
