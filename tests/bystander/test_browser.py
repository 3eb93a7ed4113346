"""Chromium against a running install."""

import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.install import Install, unavailable
from tests.support.studies import CODE, read_csv

PHONE = {"width": 320, "height": 640}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("site")) as install:
        for slug, base in (("phone", "normreact"), ("keys", "normreact"), ("support", "support-replies")):
            (install.folder / "study.yaml").write_text(f"extends: {base}\nslug: {slug}\ncompletion: {{code: {CODE}}}")
            install.run("study", "create", "study.yaml")
            install.run("study", "open", slug)
        install.up()
        yield install


@pytest.fixture
def open_page():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        unavailable("Chromium is not on the PATH. Install it, or set CHROMIUM to its path.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield lambda **options: browser.new_page(**{"viewport": PHONE, "java_script_enabled": False} | options)
        browser.close()


def go_on(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    with page.expect_navigation():
        page.locator("main button").click()


def questions(page):
    return page.locator("section > fieldset").all()


def tap_first_answers(page):
    for question in questions(page):
        question.locator("label").first.click()
        if question.locator("fieldset").count():
            question.get_by_text("A lot").first.click()


def sign_in(page, site):
    page.goto(site.url)
    page.get_by_label("Username").fill(site.printed("Username"))
    page.get_by_label("Password").fill(site.printed("Password"))
    go_on(page)


def test_a_rater_on_a_phone_without_javascript_and_then_an_admin(site, open_page, tmp_path):
    page = open_page()
    page.goto(f"{site.url}/s/phone/?PROLIFIC_PID=p1&STUDY_ID=s&SESSION_ID=x")
    expect(page.get_by_role("heading", name="Content warning")).to_be_visible()
    page.get_by_text("Yes, I agree").click()
    go_on(page)
    go_on(page)

    strength = page.get_by_role("group", name="Anger: how strongly?")
    expect(strength).to_have_count(0)
    tap_first_answers(page)
    expect(page.locator(".item p")).to_be_in_viewport(ratio=1)
    questions(page)[0].get_by_text("feeling annoyed").click()
    go_on(page)
    expect(page.get_by_role("alert")).to_be_focused()
    page.get_by_role("alert").get_by_role("link").click()
    expect(strength.get_by_text("Choose an answer.")).to_be_in_viewport()
    strength.get_by_text("Extremely").click()
    go_on(page)
    for heading in ("Scenario 2 of 3", "Scenario 3 of 3", "About you"):
        expect(page.get_by_role("heading", level=1)).to_have_text(heading)
        tap_first_answers(page)
        go_on(page)
    expect(page.get_by_text(CODE)).to_be_visible()

    admin = open_page()
    sign_in(admin, site)
    admin.get_by_role("link", name="NormReact-style").first.click()
    admin.get_by_role("link", name="1 excluded").click()
    expect(admin.get_by_text("attention: answered 'shame', expected 'pride'")).to_be_visible()
    admin.get_by_role("link", name="rater-").click()
    expect(admin.get_by_text("Shame (A lot), Anger (Extremely)")).to_be_visible()
    admin.get_by_label("Reason").fill("The other answers show care.")
    admin.get_by_role("button", name="Reinstate").click()
    expect(admin.get_by_role("status")).to_contain_text("is now included")
    admin.get_by_role("link", name="Overview").click()
    with admin.expect_download() as download:
        admin.get_by_role("link", name="Download the human baseline").click()
    download.value.save_as(tmp_path / "baseline.csv")

    given = [row for row in read_csv(tmp_path / "baseline.csv") if row["count"] == "1"]
    assert len(given) == 3 * 40
    assert sorted(row["option"] for row in given if row["question"] == "emotion.actor.anger") == ["0", "0", "4"]


def test_a_keyboard_alone_is_enough_and_the_pinned_scenario_never_hides_the_focus(site, open_page):
    page = open_page()
    page.goto(f"{site.url}/s/keys/")
    focus = """() => {
        const box = document.activeElement.getBoundingClientRect();
        const seen = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
        return [document.activeElement.type, document.activeElement.value, seen === document.activeElement];
    }"""

    for _ in range(6):
        stops = 0
        while True:
            page.keyboard.press("Tab")
            kind, value, is_seen = page.evaluate(focus)
            assert is_seen
            if kind == "submit":
                break
            stops += 1
            if kind == "radio" or value == "guilt":
                page.keyboard.press("Space")
        for key in ("Shift+Tab", "Tab"):
            for _ in range(min(stops, 12)):
                page.keyboard.press(key)
                assert page.evaluate(focus)[2]
        with page.expect_navigation():
            page.keyboard.press("Enter")

    expect(page.get_by_text(CODE)).to_be_visible()


def test_axe_finds_nothing_on_the_raters_pages_or_in_the_console(site, open_page):
    page = open_page(java_script_enabled=True)

    def check():
        results = Axe().run(page)
        assert results.violations_count == 0, f"{page.url}\n{results.generate_report()}"

    for slug in ("keys", "support"):
        page.goto(f"{site.url}/s/{slug}/")
        while page.locator("main button").count():
            if questions(page):
                go_on(page)  # with nothing answered, for the errors
            tap_first_answers(page)
            check()
            go_on(page)
        check()
    sign_in(page, site)
    check()
    for link in ("Rating customer support", "Report", "Participants", "rater-"):
        page.get_by_role("link", name=link).first.click()
        check()
