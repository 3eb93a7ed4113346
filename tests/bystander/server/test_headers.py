import pytest

from bystander.middleware import CONTENT_POLICY
from tests.bystander.console.test_console_pages import pages_of
from tests.support.browser import chromium
from tests.support.console import client_of
from tests.support.raters import Rater
from tests.support.world import World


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


@pytest.mark.slow
def test_no_page_breaks_the_policy_in_a_browser(make_study, live_server, settings):
    world, violations = World(make_study), []
    rater = Rater(world.study, "looks-around").go_on()
    pages = pages_of(world) | {"entry": "/s/office/", "step": rater.url, "done": world.rater.url, "absent": "/absent/"}
    session = client_of(world.users["administrator"]).cookies[settings.SESSION_COOKIE_NAME]

    with chromium() as open_page:
        page = open_page(base_url=live_server.url, java_script_enabled=True)
        page.set_default_timeout(120_000)
        page.context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
        page.on("console", lambda line: "Security Policy" in line.text and violations.append((page.url, line.text)))
        for url in pages.values():
            page.goto(url)
        page.goto("/api/v1/docs/")
        page.locator(".opblock-summary").first.click()
        page.locator(".responses-wrapper").wait_for()
        page.goto(pages["report"])
        assert page.locator("svg text").count() > 0  # it has charts
        assert violations == []

        with page.expect_console_message(lambda line: "Security Policy" in line.text):
            page.evaluate("document.body.setAttribute('style', 'color: red')")
