from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db.models import F

from annotation.errors import BystanderError
from surveys.models import Participant
from tests.support.raters import Rater
from tests.support.studies import ATTENTION, CODE, EVERY_TYPE, SPEED, exported


def take_part(study, answer, seconds):
    rater = Rater(study).go_on()
    Participant.objects.update(consented_at=F("consented_at") - timedelta(seconds=seconds))
    return rater.finish({"attention": answer})


@pytest.mark.parametrize(
    ("answer", "seconds", "failed"),
    [
        ("never", 120, []),
        ("always", 120, ["attention"]),
        ("never", 0, ["speed"]),
        ("always", 0, ["attention", "speed"]),
    ],
)
def test_a_failed_check_excludes_with_its_reason_and_the_rater_still_gets_the_code(make_study, answer, seconds, failed):
    rater = take_part(make_study(checks=[ATTENTION, SPEED]), answer, seconds)

    assert rater.respondent.standing == ("excluded" if failed else "included")
    assert [reason["rule"] for reason in rater.respondent.reasons] == failed
    assert rater.respondent.responses.count() == 3
    assert CODE in rater.page.html


def test_a_check_is_asked_once_and_its_answer_cannot_be_replaced(make_study):
    rater = Rater(make_study(checks=[ATTENTION | {"options": [1, 2], "expect": 2}])).go_on(pages=2)
    form = rater.page.filled()
    assert form["attention"] == "1"

    rater.post(form).post(form | {"attention": "2"}).go_on()
    assert "attention" not in rater.page.filled()
    rater.finish({"attention": "2"})

    assert rater.respondent.reasons_text == "attention: answered '1', expected '2'"
    assert all("attention" not in response.answers for response in rater.respondent.responses.all())


def test_an_admin_sees_the_excluded_with_answers_and_reasons_and_reinstates_one(make_study, admin_client):
    study = make_study(questions=EVERY_TYPE, checks=[ATTENTION])
    honest = Rater(study).finish().respondent
    careless = Rater(study).finish({"attention": "always", "feeling.anger": "3", "comment": "Too long."}).respondent
    page = f"/console/studies/office/participants/{careless.pk}/"

    listing = admin_client.get("/console/studies/office/participants/?standing=excluded").text
    assert (careless.label in listing, honest.label in listing) == (True, False)
    assert all(text in admin_client.get(page).text for text in ("expected &#x27;never", "anger (3)", "Too long."))

    assert "Give a reason" in admin_client.post(page, {"decision": "include", "reason": " "}).text
    assert {row["respondent"] for row in exported(study, "ratings")} == {honest.label}

    for _ in range(2):
        admin_client.post(page, {"decision": "include", "reason": "A slip."})
    assert {row["respondent"] for row in exported(study, "ratings")} == {honest.label, careless.label}
    assert list(careless.audit_entries.order_by("pk").values_list("actor", "action", "detail")) == [
        ("quality checks", "excluded", "attention"),
        ("admin", "included", "review: A slip."),
    ]


def test_finishing_never_overrides_an_admins_decision(study):
    rater = Rater(study).go_on()

    call_command("review", "office", rater.respondent.label, "--exclude", "--reason", "A colleague.")
    rater.finish()

    assert [(row["standing"], row["reasons"]) for row in exported(study, "participants")] == [
        ("excluded", "review: A colleague.")
    ]


def test_reviewing_an_unknown_respondent_names_it(study):
    with pytest.raises(BystanderError, match="no respondent 'nobody'"):
        call_command("review", "office", "nobody", "--include", "--reason", "x")
