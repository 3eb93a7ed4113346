"""A study from draft to payment, with real commands, a real server and Chromium."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, assert_accessible
from tests.support.prolific import TOKEN, WORKSPACE, person_id
from tests.support.studies import CODE, write_study
from tests.surveys.prolific.fieldwork import PUBLIC_URL, RECRUITMENT

pytestmark = pytest.mark.slow


def take_part(page, address):
    page.goto(address)
    while page.locator("main form[method=post]").count():
        for name in {radio.get_attribute("name") for radio in page.get_by_role("radio").all()}:
            page.locator(f"input[name='{name}']").first.check()
        with page.expect_navigation():
            page.locator("main form[method=post] button").first.click()


def check_page(page):
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        assert_accessible(page)


def test_from_draft_to_payment(install, prolific, open_page, tmp_path):
    install.env |= {"PROLIFIC_API_URL": prolific.url, "PROLIFIC_API_TOKEN": TOKEN}
    recruitment = RECRUITMENT | {"signed_links": True, "spending_cap": 20}
    install.run("study", "create", write_study(tmp_path, ratings_per_item=1, recruitment=recruitment))
    install.run("study", "open", "office")
    install.up()  # on loopback: only the commands are told of a public address
    install.env["BYSTANDER_PUBLIC_URL"] = PUBLIC_URL
    assert "£8.40" in install.run("prolific", "draft", "office", "--yes")
    install.run("prolific", "webhook", WORKSPACE)
    install.run("prolific", "publish", "office", "--yes")
    (study_id,) = prolific.studies

    page, address = open_page(java_script_enabled=True), f"{install.url}/s/office/"
    for number, status in enumerate(["RETURNED", "AWAITING REVIEW", "TIMED-OUT"]):
        submission = prolific.start(study_id, person_id(number))
        ids = {"PROLIFIC_PID": person_id(number), "STUDY_ID": study_id, "SESSION_ID": submission["id"]}
        take_part(page, f"{address}?prolific_token={prolific.entry_token(address, ids)}")
        submission.update(status=status, entered_code=CODE)
        body, headers = prolific.event(submission)
        assert httpx.post(f"{install.url}/hooks/prolific/", content=body, headers=headers).status_code == 204
    assert install.count("annotation_respondent where has_left") == 1

    page.goto(tab := f"{install.url}/console/studies/office/recruitment/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill((install.data_dir / "admin-password").read_text())
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="List to paste").click()
    expect(page.get_by_label("Participant ids")).to_have_value(re.compile(person_id(1)))
    check_page(page)
    page.goto(tab)
    page.get_by_role("link", name="Pay a bonus").click()
    page.get_by_label("Name").fill("Long pages")
    page.get_by_label("Amount").fill("0.50")
    check_page(page)
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("£1.40")).to_be_visible()
    check_page(page)
    page.get_by_role("button", name="Pay a bonus to 2 raters").click()
    expect(page.get_by_role("status")).to_contain_text("took the payment")
    check_page(page)

    assert "Approved 1 submission." in install.run("prolific", "approve", "office", "--yes")
    assert [one["bonus_payments"] for one in prolific.submissions.values()] == [[], [50], [50]]
    install.stop()
    kept = [path for path in install.data_dir.rglob("*") if path.is_file()]
    assert not [path for path in [*kept, tmp_path / "up.log"] if TOKEN.encode() in path.read_bytes()]
