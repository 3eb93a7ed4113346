import pytest

from bystander.middleware import CONTENT_POLICY
from tests.support.raters import Rater


def test_every_kind_of_response_carries_the_one_strict_policy(study, admin_client):
    paths = ["/s/office/", Rater(study).go_on().url, "/", "/absent/", "/console/", "/console/sign-in/"]
    paths += ["/api/v1/docs/", "/api/v1/studies/", "/healthz", "/static/bystander.css"]

    assert {admin_client.get(path).get("Content-Security-Policy") for path in paths} == {CONTENT_POLICY}
    assert {source for rule in CONTENT_POLICY.split(";") for source in rule.split()[1:]} == {
        "'none'",
        "'self'",
        "data:",
    }


@pytest.mark.parametrize(("proxy_says", "status"), [("http", 308), ("https", 200), ("", 200)])
def test_a_visit_over_http_is_sent_to_the_public_https_address(study, client, settings, proxy_says, status):
    settings.PUBLIC_URL = "https://study.example.org"

    response = client.get("/s/office/?lang=en", headers={"X-Forwarded-Proto": proxy_says} if proxy_says else {})

    assert response.status_code == status
    assert response.get("Location") == ("https://study.example.org/s/office/?lang=en" if status == 308 else None)
