"""`compare` and its notebook twin, with the items that go with the ratings."""

import pandas as pd
import pytest
from django.core.management import call_command

from analysis.report.building import file_report
from annotation.errors import BystanderError
from bystander.notebook import compare
from tests.analysis.analyses.kinds.studies import OWN, REACTION, figure
from tests.support.studies import read_csv, write_ratings, write_study

ITEMS = "id,text,scenario,options,tone\nx,Tea?,drinks,yes|no,warm\ny,Coffee?,drinks,never|daily|always,cold\n"
ROWS = ["a,human,x,answer,yes", "b,human,x,answer,NO", "a,human,y,answer,daily", "b,human,y,answer,daily"]
CHOICES = ["a,human,x,reaction,nothing", "a,human,y,reaction,confront"]
TONE = {"tone": ["warm", "cold"]}


def raw_agreement(rows):
    [found] = [float(row["estimate"]) for row in rows if row["metric"] == "raw_agreement"]
    return found


def test_a_study_file_that_needs_its_items_gets_those_that_it_names(tmp_path):
    report = file_report(write_ratings(tmp_path, *ROWS), write_study(tmp_path, items=ITEMS, questions=[OWN]))

    assert figure(report.results, "share", "answer", option="no", group="item=x").value == 0.5
    assert report.dataset.scenario_of_item.tolist() == [0, 0]
    assert "Coffee?" in report.body()


def test_the_flag_stands_in_for_the_file_that_is_named(tmp_path):
    study = write_study(tmp_path, items="id,text,options\nx,?,a|b\n", questions=[OWN])
    (other := tmp_path / "other.csv").write_text(ITEMS)

    call_command(
        "compare", write_ratings(tmp_path, *ROWS), "--questions", study, "--items", other, "--out", tmp_path / "o"
    )

    assert raw_agreement(read_csv(tmp_path / "o" / "results.csv")) == 0.5


def test_own_options_without_items_are_refused_with_the_mend(tmp_path):
    study = write_study(tmp_path, items=ITEMS, questions=[OWN])
    (tmp_path / "items.csv").unlink()

    with pytest.raises(BystanderError, match=r"lists its own options, in its column 'options'.*--items"):
        call_command("compare", write_ratings(tmp_path, *ROWS), "--questions", study, "--out", tmp_path / "o")


def test_another_items_option_is_a_fault_with_its_line(tmp_path):
    study = write_study(tmp_path, items=ITEMS, questions=[OWN])

    with pytest.raises(BystanderError, match=r"6.*'daily' is not one of this item's options"):
        file_report(write_ratings(tmp_path, *ROWS, "c,human,x,answer,daily"), study)


def test_ratings_of_an_unknown_item_are_refused_if_the_items_were_given(tmp_path):
    study = write_study(tmp_path, items=ITEMS, questions=[REACTION])
    ratings = write_ratings(tmp_path, *CHOICES, "a,human,z,reaction,nothing")

    with pytest.raises(BystanderError, match="lacks 1 item that the ratings have, such as 'z'"):
        file_report(ratings, study, items_path=tmp_path / "items.csv")


def test_items_that_were_only_named_for_their_factors_are_set_aside_with_a_warning(tmp_path):
    study = write_study(tmp_path, items=ITEMS, questions=[REACTION], factors=TONE)
    warnings = []

    report = file_report(write_ratings(tmp_path, *CHOICES, "a,human,z,reaction,nothing"), study, warn=warnings.append)

    assert report.dataset.item_column("tone") == ["", "", ""]
    assert [warning for warning in warnings if "So it is not used" in warning]


def test_a_study_file_with_none_of_the_keys_that_need_items_does_not_read_them(tmp_path):
    study = write_study(tmp_path, items=ITEMS, questions=[REACTION])

    assert file_report(write_ratings(tmp_path, *CHOICES), study).dataset.scenario_of_item.tolist() == [0, 1]


def test_given_items_split_the_results_and_keep_the_twins_that_only_the_ratings_name(tmp_path):
    study = write_study(
        tmp_path, items="id,text,tone\nx,?,warm\ny,?,cold\n", questions=[REACTION], splits={"items": ["tone"]}
    )
    ratings = write_ratings(
        tmp_path, *(f"{row},s" for row in CHOICES), header="respondent,kind,item,question,value,scenario"
    )

    report = file_report(ratings, study, items_path=tmp_path / "items.csv")

    assert report.dataset.scenario_of_item.tolist() == [0, 0]
    assert figure(report.results, "share", "reaction", option="confront", group="tone=cold").value == 1


def test_a_notebook_takes_items_as_a_frame_or_a_path(tmp_path):
    ratings = pd.read_csv(write_ratings(tmp_path, *ROWS))
    frame = pd.DataFrame({"id": ["x", "y"], "text": "?", "options": [["yes", "no"], ["never", "daily"]]})
    (path := tmp_path / "items.csv").write_text(ITEMS)

    for items in (frame, frame.set_index("id"), path, str(path)):
        assert raw_agreement(compare(ratings, [OWN], items=items).to_dict("records")) == 0.5
    with pytest.raises(BystanderError, match="Give them with items="):
        compare(ratings, [OWN])
    with pytest.raises(BystanderError, match=r"items: row 1: .*at least two options"):
        compare(ratings, [OWN], items=frame.assign(options=["yes|no", "never"]))
