import pytest

from annotation.models import Respondent, Role
from tests.support.api import api_of
from tests.support.console import member
from tests.support.raters import Rater
from tests.support.studies import SPEED

OFFICE = "/api/v1/studies/office/"


@pytest.fixture
def study(make_study):
    return make_study(checks=[SPEED], recruitment={"source": "prolific"})


@pytest.fixture
def hasty(study):
    return Rater(study, "5f1a2b3c4d5e6f7a8b9c0d1e").finish()


def test_a_reviewer_reads_the_evidence_decides_and_undoes(study, hasty):
    api = api_of(member(study, Role.REVIEWER, "rae"))
    [waiting] = api.get(OFFICE + "review-queue/").json()["results"]
    evidence = api.get(f"{OFFICE}participants/{waiting['id']}/").json()
    assert (evidence["standing"], evidence["response_count"]) == ("excluded", 3)
    assert [(check["key"], check["passed"]) for check in evidence["checks"]] == [("speed", False)]

    review = {"respondents": [waiting["label"]], "decision": "include", "reason": "Reads fast."}
    batch = api.post(OFFICE + "reviews/", review).json()["batch"]
    assert api.get(OFFICE + "participants/", {"standing": "included"}).json()["count"] == 1
    assert study.audit_entries.latest("pk").actor == "rae"

    assert api.delete(f"{OFFICE}reviews/{batch}/").status_code == 204
    assert hasty.respondent.standing == "excluded"


def test_a_review_with_an_unknown_name_changes_nobody(study, hasty, admin_user):
    review = {"respondents": [hasty.respondent.label, "nobody"], "decision": "include", "reason": "Fine."}

    reply = api_of(admin_user).post(OFFICE + "reviews/", review)

    assert (reply.status_code, reply.json()["detail"]) == (409, "This study has no respondent 'nobody'.")
    assert hasty.respondent.standing == "excluded"


def test_an_owner_erases_a_person(hasty, admin_user):
    assert api_of(admin_user).delete(f"{OFFICE}participants/{hasty.respondent.pk}/").status_code == 204
    assert not Respondent.objects.exists()
