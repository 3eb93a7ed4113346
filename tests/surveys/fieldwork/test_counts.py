"""Each count, wherever it is shown."""

import re
from collections import Counter
from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from annotation.errors import BystanderError
from annotation.respondents.queries import funnel_paragraph
from surveys.allocation.forecast import raters_needed
from surveys.allocation.items_in_field import set_retired
from surveys.fieldwork.pace import fieldwork_of
from surveys.fieldwork.progress import LABELS
from surveys.privacy.erasure import mark_returned
from surveys.recruitment.payments import count_payments
from surveys.review.decisions import review, review_queue
from surveys.review.funnel import funnel_of
from surveys.views.console import fieldwork as fieldwork_view
from tests.support.api import api_of
from tests.support.console import member
from tests.support.raters import Rater, let_time_pass, places
from tests.support.studies import ATTENTION, COMMENT, exported, plain_items, write_ratings

HOME = "/console/studies/office/"


def words(response):
    return " ".join(re.sub(r"<[^>]+>", " ", response.text).split())


def summary():
    call_command("fieldwork", "office", stdout=(printed := StringIO()))
    return printed.getvalue()


@pytest.fixture
def eventful(make_study, tmp_path):
    """Two raters count, beside one imported. Every other way of ending or not ending is here once."""
    study = make_study(items=plain_items(3), ratings_per_item=5, checks=[ATTENTION], recruitment={"source": "prolific"})
    Rater(study, "timed-out").go_on(pages=2)
    let_time_pass(hours=2)
    Rater(study, "first").finish(), Rater(study, "second").finish()
    Rater(study, "careless").finish({"attention": "always"})
    Rater(study, "withdrew").finish().withdraw()
    mark_returned(Rater(study, "returned").finish().participant, actor="test")
    Rater(study, "answering").go_on(pages=2)
    Rater(study, "researcher", SESSION_ID="0preview1234").finish()
    Rater(study, "colleague", SESSION_ID="0preview5678").go_on().skip()
    ratings = write_ratings(tmp_path, "ann,human,i0,reaction,gossip", "ann,human,i0,wrong,2")
    call_command("import", "office", ratings, stdout=StringIO())
    set_retired(study.items.get(key="i2"), True, actor="test")
    return study


def test_every_page_command_route_and_export_gives_the_same_counts(eventful, admin_client):
    rows = exported(eventful, "participants")
    standings = {"included": 3, "excluded": 3, "pending": 2}
    progress = {"completed": 3, "withdrew": 1, "returned": 1, "under_way": 1, "unfinished": 1}
    assert Counter(row["standing"] for row in rows) == standings
    assert Counter(row["progress"] for row in rows) == progress | {"": 1}
    assert len(exported(eventful, "wide")) == 7
    ratings = "(2 of items that are retired or not in the field, and 1 imported, which fill no places)"

    overview = words(admin_client.get(HOME))
    assert "3 raters included 3 excluded 1 to review 2 pending" in overview
    assert "Review 1 participant" in overview
    assert "1 still answering, and 1 did not finish" in overview
    assert "with 7 in all, 1 imported" in overview
    assert admin_client.get("/console/").context["page"][0].rater_count == 3

    page = admin_client.get(f"{HOME}fieldwork/")
    assert "1 still answering 3 finished in the last hour 3 more needed" in words(page)
    assert f"7 ratings in all {ratings}" in words(page)
    by_item = {item.key: (rated, held) for item, rated, held in page.context["rows"]}
    assert by_item == {"i0": (3, 1), "i1": (2, 1), "i2": (2, 1)}
    assert not any(item.skip_count for item, _, _ in page.context["rows"])

    desk = admin_client.get(f"{HOME}participants/")
    assert desk.context["counts"] == standings | {"queue": 1, "": 8, "under_way": 1, "unfinished": 1}
    for name, count in desk.context["counts"].items():
        assert len(admin_client.get(f"{HOME}participants/?standing={name}").context["rows"]) == count

    recruitment = admin_client.get(f"{HOME}recruitment/")
    assert {name: recruitment.text.count(f"<td>{LABELS[name]}</td>") for name in progress} == progress
    assert count_payments(eventful) == {"to_pay": 3, "paid": 0, "withheld": 0, "to_check": 1}

    api = api_of(member(eventful, "viewer"))
    assert api.get("/api/v1/studies/office/").json()["participants"] == standings
    listed = api.get("/api/v1/studies/office/participants/").json()["results"]
    assert Counter(one["progress"] for one in listed) == progress | {None: 1}

    paragraph = funnel_paragraph(eventful)
    assert paragraph.startswith(
        "Of 7 participants who consented, 2 withdrew or returned their submission, 1 is still answering, "
        "1 did not finish and 1 failed"
    )
    assert "This left 2 participants (28.6%) in the analysis. Ratings from 1 imported rater" in paragraph
    printed = summary()
    assert paragraph in printed
    assert f"Raters still needed: 3. Ratings in all: 7 {ratings}" in printed
    assert "Under way: 1. Finished in the last hour: 3." in printed


def test_a_trial_cannot_be_included_or_paid(eventful):
    trial = eventful.respondents.filter(kind="trial").first()
    with pytest.raises(BystanderError, match="is a trial"):
        review(trial, include=True, reason="Why not?", actor="test")
    with pytest.raises(BystanderError, match="is a trial"):
        call_command("payments", "mark", "office", "paid", trial.label)
    assert trial.label not in str(exported(eventful, "pages"))


def test_a_place_whose_time_ran_out_is_not_held_and_a_late_rater_is_still_answering(make_study, admin_client):
    study = make_study(items=plain_items(3))
    rater = Rater(study).go_on()
    let_time_pass(hours=2)
    assert [held for _, _, held in admin_client.get(f"{HOME}fieldwork/").context["rows"]] == [0, 0, 0]
    assert "1 did not finish" in funnel_paragraph(study)

    rater.go_on()

    assert "1 is still answering and 0 did not finish" in funnel_paragraph(study)
    assert not any(page.dropped for page in fieldwork_of(study, timezone.now()).pages)


def test_ratings_imported_as_another_cohort_are_counted_beside_the_studys_own(study, admin_client, tmp_path):
    Rater(study).finish()
    ratings = write_ratings(tmp_path, "ann,human,1m,wrong,2,pilot", header="respondent,kind,item,question,value,cohort")
    call_command("import", "office", ratings, stdout=StringIO())

    overview = words(admin_client.get(HOME))

    assert "3 ratings, with 3 in all" in overview
    assert "3 ratings from pilot, with 1 in all" in overview
    assert "1 rating in all" in words(admin_client.get(f"{HOME}fieldwork/?cohort=pilot"))


def skip_everything(study):
    rater = Rater(study).go_on()
    for _ in range(3):
        rater.skip()
    return rater.finish()


def leave_everything_blank(study):
    return Rater(study).finish()


@pytest.mark.parametrize("take_part", [skip_everything, leave_everything_blank])
def test_nobody_without_an_answer_is_in_the_analysis(make_study, take_part):
    study = make_study(items=plain_items(3), questions=[COMMENT], skips_per_rater=3)
    Rater(study).finish({"comment": "Rude."})
    empty = take_part(study).respondent

    assert (empty.standing, empty.reasons_text) == ("excluded", "no answers: answered no item")
    assert "1 answered no item" in funnel_paragraph(study)
    assert funnel_of(study).included == len({row["respondent"] for row in exported(study, "ratings")}) == 1
    assert (places(study), count_payments(study)["to_pay"], list(review_queue(study))) == ([1, 1, 1], 2, [empty])
    with pytest.raises(BystanderError, match="nothing to include"):
        review(empty, include=True, reason="Be kind.", actor="test")


@pytest.mark.parametrize(("items_per_rater", "needed"), [(120, 6), (6, 6), (4, 9), (1, 36)])
def test_the_forecast_knows_that_a_rater_gets_one_of_each_pair_of_twins(make_study, items_per_rater, needed):
    assert raters_needed(make_study(items_per_rater=items_per_rater)) == needed


def test_as_many_raters_as_were_forecast_fill_a_study_that_deals_them_every_scenario(make_study):
    study = make_study(items_per_rater=120, ratings_per_item=2)
    assert "Raters still needed: 4." in summary()
    for still_needed in (3, 2, 1, 0):
        Rater(study).finish()
        assert raters_needed(study) == still_needed


def test_fieldwork_says_when_its_times_are_of_the_latest_raters_only(study, admin_client, monkeypatch):
    monkeypatch.setattr(fieldwork_view, "RATERS_ON_A_PAGE", 2)
    for _ in range(3):
        Rater(study).finish()

    page = admin_client.get(f"{HOME}fieldwork/")

    assert "Drop-out by page, among the latest 2 raters" in page.text
    assert "3 finished in the last hour" in words(page)
    assert sum(page.context["fieldwork"].finishes_by_hour.values()) == 3
    assert fieldwork_of(study, timezone.now()).pages[0].reached == 3
