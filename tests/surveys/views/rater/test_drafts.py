"""The script that keeps unsent answers, and where a page opens, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, go_on
from tests.support.install import Install
from tests.support.studies import ATTENTION, EVERY_TYPE, plain_items, write_study

pytestmark = pytest.mark.slow

ENTERED = [["reaction", "gossip"], ["wrong", "4"], ["feeling", "pity"], ["feeling.pity", "2"], ["flaws", "rude"]]
NOTE = "A private\nremark & more."
BLOCK_STORAGE = (
    "Object.defineProperty(window, 'sessionStorage', {get() { throw new DOMException('', 'SecurityError') }})"
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    studies = {
        "office": {"items": plain_items(3), "questions": EVERY_TYPE, "checks": [{"key": "site", "type": "honeypot"}]},
        "short": {"items": plain_items(1), "checks": [ATTENTION], "languages": ["ar"]},
    }
    with Install(tmp_path_factory.mktemp("site")) as install:
        for slug, keys in studies.items():
            install.run("study", "create", write_study(install.folder, slug=slug, ratings_per_item=99, **keys))
            install.run("study", "open", slug)
        install.up()
        yield install


@pytest.fixture
def page(site, open_page):
    """No script may fail on it."""
    page, failures = open_page(base_url=site.url, java_script_enabled=True), []
    page.on("pageerror", lambda error: failures.append(error))
    yield page
    assert failures == []


def begin(page, slug="office"):
    page.goto(f"/s/{slug}/?shared=1")
    page.get_by_role("radio").first.check()
    go_on(page)


def enter(page, ticks=ENTERED):
    for name, value in ticks:
        page.locator(f"[name='{name}'][value='{value}']").check()
    page.locator("textarea").fill(NOTE)


def shown(page):
    ticks = page.locator(":checked").evaluate_all("fields => fields.map((field) => [field.name, field.value])")
    return ticks, page.locator("textarea").input_value()


def kept(page):
    return page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_unsent_answers_outlast_a_reload_and_a_look_at_other_pages(page):
    begin(page)
    enter(page, [["reaction", "nothing"], *ENTERED[1:]])
    go_on(page)
    assert shown(page) == ([], "")
    enter(page)

    page.reload()
    assert shown(page) == (ENTERED, NOTE)
    page.get_by_role("link", name="Withdraw").click()
    page.get_by_role("link", name="No, go back").click()
    page.wait_for_load_state()
    assert shown(page) == (ENTERED, NOTE)
    for _ in range(3):
        page.go_back()
    assert shown(page)[0][0] == ["reaction", "nothing"]
    assert_accessible(page)
    go_on(page)
    assert shown(page) == (ENTERED, NOTE)


def test_a_page_with_errors_reloads_with_what_was_entered_since(page):
    begin(page)
    enter(page, ENTERED[:2])
    go_on(page)
    enter(page, ENTERED[2:])

    page.reload()

    assert shown(page) == (ENTERED, NOTE)


@pytest.mark.parametrize("ending", ["stored", "skipped", "finished", "withdrawn", "next person"])
def test_nothing_is_left_in_the_browser_once_a_page_is_done_with(page, ending):
    begin(page)
    for _ in range(2 if ending == "finished" else 0):
        enter(page)
        go_on(page)
    enter(page)
    assert "private" in kept(page)

    if ending == "next person":
        begin(page)
    elif ending == "skipped":
        with page.expect_navigation():
            page.get_by_role("button", name="Skip").click()
    else:
        if ending == "withdrawn":
            page.get_by_role("link", name="Withdraw").click()
        go_on(page)

    assert kept(page) == "[{},{}]"
    expect(page.locator(":checked")).to_have_count(0)


def test_with_storage_blocked_the_pages_work_and_errors_still_keep_the_answers(page):
    page.add_init_script(BLOCK_STORAGE)
    begin(page)
    enter(page, ENTERED[:2])
    go_on(page)

    page.reload()
    assert shown(page) == (ENTERED[:2], NOTE)
    enter(page)
    go_on(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("Item 2 of 3")


@pytest.mark.parametrize("has_script", [True, False])
def test_the_next_page_opens_at_its_top_after_a_link_within_a_page(site, open_page, has_script):
    page = open_page(base_url=site.url, java_script_enabled=has_script)

    def assert_opens_at_top():
        go_on(page)
        assert ("#" in page.url, page.evaluate("scrollY")) == (False, 0)

    page.goto("/s/office/")
    go_on(page)
    page.get_by_role("alert").get_by_role("link").click()
    page.get_by_role("radio").first.check()
    assert_opens_at_top()
    page.get_by_role("link", name="Upsetting to read?").click()
    enter(page)
    assert_opens_at_top()
    go_on(page)
    page.get_by_role("alert").get_by_role("link").last.click()
    enter(page)
    assert_opens_at_top()


def test_axe_finds_nothing_on_a_skipped_page_or_a_page_of_checks(page):
    begin(page, "short")

    with page.expect_navigation():
        page.locator("[name=_skip]").click()
    expect(page.get_by_text("Pick never.")).to_be_visible()
    assert_accessible(page)
    page.go_back()
    expect(page.get_by_role("status")).to_be_visible()
    assert_accessible(page)
