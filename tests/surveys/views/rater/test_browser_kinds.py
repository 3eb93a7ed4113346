"""A rater in Chromium meets every kind of question and item."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, assert_accessible, assert_fits, go_on
from tests.support.every_kind import BLAME, HOURS, PAIR, WITH_CODE, WITH_TABLE, write_every_kind
from tests.support.install import Install
from tests.support.studies import CODE, WRONG, write_study
from tests.support.tables import csv_text

pytestmark = pytest.mark.slow

ESSAY = "\n\n".join(["# A long report", *[f"{WITH_CODE}\n\n{WITH_TABLE}\n\n{'Some more words. ' * 30}"] * 3])
LONG = {
    "items": csv_text([["id", "text"], ["essay", ESSAY]]),
    "item_format": "markdown",
    "questions": [BLAME, HOURS | {"optional": True}, WRONG | {"options": [1, 2, 3, "dk"], "off_scale": ["dk"]}],
}
FOCUS = """() => {
    const field = document.activeElement, box = field.getBoundingClientRect();
    const isSeen = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) === field;
    return {name: field.name, type: field.type, isSeen};
}"""
SMALLEST_TARGET = """() => Math.min(
    ...[...document.querySelectorAll("label.option, select, [type=number], [type=range], main button")]
        .filter((target) => target.offsetHeight).flatMap((target) => [target.offsetWidth, target.offsetHeight])
)"""
ANSWER_ALL = """() => document.querySelectorAll("[data-exclusive], [type=radio]:not(.follow-up *)")
    .forEach((field) => (field.checked = true))"""
# What to press in each field. A hidden question is answered too if Tab reaches it, as it does without the script.
KEYS = {
    "consent": "Space",
    "better": "ArrowDown",
    "why": "N o",
    "blame": "Control+a 5 2",
    "hours": "2 . 5",
    "order.fine": "2",
    "order.warn": "3",
    "order.ignore": "1",
    "answer": "Space",
    "fair.asker": "Space",
    "fair.others": "ArrowDown ArrowDown",
    "reaction": "ArrowDown",
    "how": "ArrowDown",
    "works": "ArrowDown",
    "years": "9",
    "trusting": "Space",
    "open": "Space",
    "wary": "Space",
    "wrong": "ArrowUp",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("site")) as install:
        folders = {slug: install.folder / slug for slug in ("en", "ar", "long", "normreact")}
        for folder in folders.values():
            folder.mkdir()
        many = {"ratings_per_item": 99}
        write_every_kind(folders["en"], slug="en", **many)
        write_every_kind(folders["ar"], slug="ar", languages=["ar"], **many)
        write_study(folders["long"], slug="long", **LONG, **many)
        (folders["normreact"] / "study.yaml").write_text("extends: normreact\nslug: normreact")
        calls = [
            call for slug, folder in folders.items() for call in (["create", f"{folder}/study.yaml"], ["open", slug])
        ]
        script = f"from django.core.management import call_command\nfor call in {calls}: call_command('study', *call)"
        install.run("shell", "--command", script)
        install.up()
        yield install


def start(site, page, slug):
    page.goto(f"{site.url}/s/{slug}/")
    page.get_by_role("radio").first.check()
    go_on(page)
    return page


def answer_by_keyboard(page):
    """Tabs to the page's button, and presses it. Returns the names of the fields on the way."""
    met = []
    while True:
        page.keyboard.press("Tab")
        focus = page.evaluate(FOCUS)
        assert focus["isSeen"] or not focus["type"], focus
        if focus["type"] == "submit":
            break
        if focus["name"]:
            met.append(focus["name"])
            for key in KEYS[focus["name"]].split():
                page.keyboard.press(key)
    assert_fits(page)
    assert page.evaluate(SMALLEST_TARGET) >= 44
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return met


def stored(site, page, column):
    token = page.url.split("/")[-2]
    rows = site.sql(
        f"select {column} from surveys_participant p join annotation_respondent who on who.id = p.respondent_id"
        f" join annotation_response r on r.respondent_id = who.id where token = '{token}' order by r.id"
    )
    return [json.loads(cell) for [cell] in rows]


@pytest.mark.parametrize("has_script", [True, False], ids=["script", "no script"])
def test_a_keyboard_on_a_small_phone_answers_every_kind_of_question(site, open_page, has_script):
    page, expected, met = open_page(java_script_enabled=has_script), [], []
    page.goto(f"{site.url}/s/en/")
    answer_by_keyboard(page)

    for _ in range(2):
        assert page.locator(".item img").evaluate("image => image.naturalWidth") == 240
        expect(page.locator(".item .turn")).to_have_count(3)
        expect(page.get_by_text("Answer this only if you chose “confront”")).to_be_visible(visible=not has_script)
        has_table = page.locator(".item .side").last.locator("table").count()
        expected.append(
            {"better": PAIR[has_table], "blame": "52", "hours": "2.5", "reaction": "confront", "how": "2"}
            | {"order.fine": "2", "order.warn": "3", "order.ignore": "1", "fair.asker": "1", "fair.others": "3"}
            | {"answer": page.locator("[name=answer]").first.get_attribute("value")}
        )
        met += answer_by_keyboard(page)
    met += answer_by_keyboard(page)

    expect(page.get_by_text(CODE)).to_be_visible()
    assert ("why" in met, "years" in met) == (not has_script, not has_script)
    assert stored(site, page, "answers") == expected
    assert stored(site, page, "demographics")[0] == {"works": "other", "trusting": "1", "open": "1", "wary": "1"}


@pytest.mark.parametrize("has_script", [True, False], ids=["script", "no script"])
def test_a_keyboard_on_a_small_phone_gets_through_long_markdown(site, open_page, has_script):
    page = start(site, open_page(java_script_enabled=has_script), "long")

    answer_by_keyboard(page)

    assert stored(site, page, "answers") == [{"blame": "52", "hours": "2.5", "wrong": "dk"}]


@pytest.mark.parametrize(("slug", "has_script"), [("en", True), ("en", False), ("ar", True), ("long", True)])
def test_axe_finds_nothing_on_a_phone_or_a_desktop(site, open_page, slug, has_script):
    page = open_page(java_script_enabled=True)  # which axe needs
    if not has_script:
        page.route("**/rater.js", lambda route: route.abort())
    start(site, page, slug)

    assert_accessible(page)
    go_on(page)  # with nothing answered, for the errors
    page.locator(".reminder summary").click()
    assert_accessible(page)
    page.set_viewport_size(DESKTOP)
    assert_accessible(page)


def test_a_slider_has_no_value_until_it_is_used_and_keeps_to_its_box(site, open_page):
    page = start(site, open_page(java_script_enabled=True), "long")
    slider, box = page.get_by_role("slider", name=BLAME["text"]), page.get_by_role("spinbutton", name=BLAME["text"])

    slider.focus()
    expect(slider).to_have_attribute("aria-valuetext", "Press the bar, or type a number.")
    go_on(page)
    expect(page.get_by_role("alert")).to_contain_text(BLAME["text"])
    expect(box).to_have_value("")

    slider.click()  # in the middle, where it already lies
    expect(box).to_have_value("50")
    slider.press("ArrowRight")
    page.reload()
    expect(box).to_have_value("51")
    expect(slider).to_have_value("51")
    box.fill("0")
    expect(slider).to_have_value("0")
    box.fill("")
    expect(slider).to_have_attribute("aria-valuetext", "Press the bar, or type a number.")


def test_what_is_no_number_is_not_sent_as_a_blank(site, open_page):
    page = start(site, open_page(java_script_enabled=True), "long")
    page.locator("[name=blame]").fill("1")
    page.get_by_role("radio").first.check()

    page.locator("[name=hours]").press_sequentially("2-3")
    page.locator("main button").first.click()

    expect(page.locator("[name=hours]")).to_be_focused()
    assert stored(site, page, "answers") == []


def test_a_question_comes_and_goes_with_its_answer_and_a_repeated_rank_is_marked(site, open_page):
    page = start(site, open_page(java_script_enabled=True), "en")
    how = page.get_by_role("group", name="How firmly?")

    expect(how).to_have_count(0)
    page.get_by_role("radio", name="confront").check()
    for name in ("fine", "warn"):
        page.get_by_role("combobox", name=name).select_option("1")
    page.reload()
    expect(how).to_be_visible()
    expect(page.locator("select[aria-invalid=true]")).to_have_count(2)
    page.get_by_role("radio", name="nothing").check()
    expect(how).to_have_count(0)


@pytest.mark.parametrize("slug", ["en", "long"])
def test_a_large_item_takes_most_of_a_desktop_and_stays_beside_the_questions(site, open_page, slug):
    page = start(site, open_page(viewport=DESKTOP), slug)

    page.locator("main button").first.scroll_into_view_if_needed()

    item, form = page.locator(".item").bounding_box(), page.locator("form").bounding_box()
    assert item["width"] > 0.55 * DESKTOP["width"]
    assert form["x"] > item["x"] + item["width"]
    expect(page.locator(".item")).to_be_in_viewport(ratio=0.9)


def test_a_pair_and_a_grid_lie_side_by_side_only_where_they_fit(site, open_page):
    page = start(site, open_page(), "en")
    heading = page.get_by_role("group", name="It is fair to …").get_by_role("columnheader").first

    for viewport, fits in [(page.viewport_size, False), ({"width": 2200, "height": 1200}, True)]:
        page.set_viewport_size(viewport)
        first, second = (side.bounding_box() for side in page.locator(".item .side").all())
        assert (first["y"] == second["y"]) is fits
        page.set_viewport_size({"width": 800, "height": 900} if fits else viewport)
        expect(heading).to_be_visible(visible=fits)


def test_a_normreact_scenario_is_short_on_a_phone_and_its_targets_are_not(site, open_page):
    page = start(site, open_page(), "normreact")
    go_on(page)
    page.evaluate(ANSWER_ALL)
    go_on(page)
    expect(page.locator("[name=attention]").first).to_be_visible()  # which makes this the longest page

    for width in (320, 360, 375, 390):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollHeight") <= 5_500
        assert page.evaluate(SMALLEST_TARGET) >= 44
        assert len({label.bounding_box()["y"] for label in page.locator("label:has([name=wrong])").all()}) == 1
        assert_fits(page)
