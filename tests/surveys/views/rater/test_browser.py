"""Chromium against a running install."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, assert_accessible, assert_fits, go_on, sign_in
from tests.support.install import Install
from tests.support.raters import prolific_id
from tests.support.studies import ATTENTION, CODE, EVERY_TYPE, WRONG, plain_items, read_csv, write_study

pytestmark = pytest.mark.slow

AGE = {"key": "age", "type": "choice", "text": "Age?", "options": ["adult", "minor"]}
EVERYTHING = {
    "questions": EVERY_TYPE,
    "items_per_rater": 1,
    "ratings_per_item": 9,
    "instructions": "Rate things.",
    "demographics": [AGE, AGE | {"key": "again"}],
    "contacts": [
        {"name": "Ethics office", "role": "complaints", "email": "ethics@example.org", "phone": "+1 555 0100"}
    ],
    "debrief": "It was about norms.",
    "recruitment": {"source": "prolific"},
    "checks": [
        ATTENTION | {"ends_survey": True},
        ATTENTION | {"key": "task", "type": "comprehension"},
        {"key": "adults", "type": "screener", "question": "age", "allow": "adult"},
        {"key": "website", "type": "honeypot"},
    ],
}
ELEVEN_POINTS = WRONG | {"options": {0: "Not at all wrong", **{n: n for n in range(1, 10)}, 10: "Extremely wrong"}}
STUDIES = {
    "en": EVERYTHING,
    "ar": EVERYTHING | {"languages": ["ar"]},
    "one": {"items": plain_items(1), "ratings_per_item": 1, "questions": [ELEVEN_POINTS], "cohorts": ["a", "b"]},
    "desk": {"items": plain_items(3), "ratings_per_item": 9, "checks": [ATTENTION]},
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("site")) as install:
        files = {"normreact": install.folder / "normreact.yaml", "support": install.folder / "support.yaml"}
        for (slug, file), base in zip(files.items(), ("normreact", "support-replies"), strict=True):
            file.write_text(f"extends: {base}\nslug: {slug}\ncompletion: {{code: {CODE}}}")
        for slug, keys in STUDIES.items():
            (install.folder / slug).mkdir()
            files[slug] = write_study(install.folder / slug, slug=slug, **keys)
        calls = [call for slug, file in files.items() for call in (["create", str(file)], ["open", slug])]
        script = f"from django.core.management import call_command\nfor call in {calls}: call_command('study', *call)"
        install.run("shell", "--command", script)  # one process, not twelve
        install.up()
        yield install


def questions(page):
    return page.locator("section > fieldset").all()


def tap_first_answers(page):
    for question in questions(page):
        question.locator("label").first.click()
        if question.locator("fieldset").count():
            question.get_by_text("A lot").first.click()


def test_a_rater_on_a_phone_without_javascript_and_then_an_admin(site, open_page, tmp_path):
    page = open_page()
    page.goto(f"{site.url}/s/normreact/?PROLIFIC_PID={prolific_id('p1')}&STUDY_ID=s&SESSION_ID={prolific_id('x')}")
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
    admin.get_by_label("Reason", exact=True).fill("The other answers show care.")
    admin.get_by_role("button", name="Reinstate").click()
    expect(admin.get_by_role("status").first).to_contain_text("is now included")
    with admin.expect_download() as download:
        admin.get_by_role("link", name="Overview").click()
        admin.get_by_role("link", name="human baseline").click()
    download.value.save_as(tmp_path / "baseline.csv")

    given = [row for row in read_csv(tmp_path / "baseline.csv") if row["count"] == "1"]
    assert len(given) == 3 * 40
    assert sorted(row["option"] for row in given if row["question"] == "emotion.actor.anger") == ["0", "0", "4"]


def test_a_keyboard_alone_is_enough_and_the_pinned_scenario_never_hides_the_focus(site, open_page):
    page = open_page()
    page.goto(f"{site.url}/s/normreact/")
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


def test_each_question_is_one_named_group_in_which_the_arrows_move(site, open_page):
    page = open_page()
    page.goto(f"{site.url}/s/desk/?shared=1")
    page.get_by_role("radio").first.check()
    go_on(page)
    group = page.get_by_role("group", name="What to do about Al?")

    group.get_by_role("radio", name="nothing").focus()
    page.keyboard.press("ArrowDown")

    expect(group.get_by_role("radio", name="gossip")).to_be_checked()
    expect(page.get_by_role("group", name="How wrong is it?").get_by_role("radio", checked=True)).to_have_count(0)


def test_an_eleven_point_scale_fits_a_small_phone_and_a_label_can_be_tapped(site, open_page):
    page = open_page(has_touch=True)
    page.goto(f"{site.url}/s/one/?cohort=b")
    page.get_by_text("Yes, I agree").tap()
    go_on(page)

    assert_fits(page)
    boxes = [label.bounding_box() for label in page.locator("label.option").all()]
    assert len(boxes) == 11
    assert all(0 <= box["x"] < box["x"] + box["width"] <= 320 for box in boxes)
    for label in ("Not at all wrong", "Extremely wrong"):
        page.get_by_text(label).tap()
        expect(page.get_by_role("radio", name=label)).to_be_checked()


def test_a_page_that_the_browser_translated_stores_the_same_codes(site, open_page):
    page = open_page()
    page.goto(f"{site.url}/s/en/?PROLIFIC_PID={prolific_id('translated')}")
    translate = """() => {
        const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
        while (walker.nextNode()) if (walker.currentNode.data.trim()) walker.currentNode.data = "traduit";
    }"""

    while page.locator("form[method=post]").count():
        expect(page.locator("html")).to_have_attribute("lang", "en")
        page.evaluate(translate)
        answer(page)
        go_on(page)

    assert site.sql(
        "select standing, json_extract(answers, '$.reaction') from annotation_response r"
        " join annotation_respondent on annotation_respondent.id = r.respondent_id"
        " join surveys_participant p on p.respondent_id = r.respondent_id"
        f" where external_id = '{prolific_id('translated')}'"
    ) == [("included", "nothing")]


def answer(page, **values):
    for question in questions(page):
        question.locator("label").first.click()
        if question.locator("fieldset").count():
            question.locator("fieldset label").first.click()
    for name, value in values.items():
        if (option := page.locator(f"[name={name}][value={value}]")).count():
            option.check()


@pytest.mark.parametrize("slug", ["en", "ar", "normreact", "support"])
def test_axe_finds_nothing_on_any_page_of_the_path_or_its_errors(site, open_page, slug):
    page, seen = open_page(java_script_enabled=True), set()
    page.goto(f"{site.url}/s/{slug}/?PROLIFIC_PID={prolific_id('axe')}")

    while page.locator("form[method=post]").count():
        fields = page.locator("fieldset").count()
        is_new = fields not in seen or slug in STUDIES  # a long page takes axe many seconds
        seen.add(fields)
        if is_new:
            assert_accessible(page)
        if is_new and fields:
            go_on(page)  # with nothing answered, for the errors
            answer(page)
            assert_accessible(page)
        else:
            answer(page)
        go_on(page)

    expect(page.get_by_text(CODE)).to_be_visible()
    assert_accessible(page)


@pytest.mark.parametrize("slug", ["en", "ar"])
def test_axe_finds_nothing_on_the_ways_out(site, open_page, slug):
    page, headings = open_page(java_script_enabled=True), set()

    def check():
        assert_accessible(page)
        headings.add(page.locator("main").inner_text())

    def walk(pid, pages, **values):
        page.goto(f"{site.url}/s/{slug}/?PROLIFIC_PID={pid and prolific_id(pid)}")
        for _ in range(pages):
            answer(page, **values)
            go_on(page)
        check()

    walk("", 0)
    walk("declines", 1, consent="no")
    walk("minor", 2, age="minor")
    walk("puzzled", 3, task="always")
    walk("puzzled", 1, task="always")
    walk("careless", 4, attention="always")
    walk("upset", 3)
    with page.expect_navigation():
        page.locator("[name=_skip]").click()
    check()
    for tampering in ("form._step.value = 'item-999'", "form._step.value = 'x'.repeat(10_000_000)"):
        page.goto(f"{site.url}/s/{slug}/?PROLIFIC_PID={prolific_id('upset')}")
        with page.expect_navigation():
            page.evaluate(f"() => {{ const form = document.forms[0]; {tampering}; form.submit() }}")
        check()
    page.goto(f"{site.url}/s/{slug}/?PROLIFIC_PID={prolific_id('upset')}")
    page.locator("footer a").click()
    check()
    go_on(page)
    check()

    assert len(headings) == 12


def test_axe_finds_nothing_where_a_visitor_is_turned_away(site, open_page):
    rater, visitor = open_page(), open_page(java_script_enabled=True)

    def turned_away(address, heading):
        visitor.goto(f"{site.url}/s/{address}")
        expect(visitor.get_by_role("heading", level=1)).to_have_text(heading)
        assert_accessible(visitor)

    rater.goto(f"{site.url}/s/one/?cohort=a")
    for heading in ("All places are taken just now", "This study is full"):
        answer(rater)
        go_on(rater)
        turned_away("one/?cohort=a", heading)
    turned_away("one/", "This link is incomplete")
    turned_away("nowhere/", "Page not found")


def test_a_reviewer_works_through_the_desk_by_keyboard(site, open_page):
    rater = open_page()
    for number in range(4):
        rater.goto(f"{site.url}/s/desk/?{urlencode({'PROLIFIC_PID': number})}")
        while rater.locator("form[method=post]").count():
            answer(rater, attention="always" if number else "never")
            go_on(rater)
    page = open_page(java_script_enabled=True, viewport=DESKTOP)
    sign_in(page, site)
    page.goto(f"{site.url}/console/studies/desk/")
    page.get_by_role("link", name="3 to review").click()
    message = page.get_by_role("status").first

    def press(keys, reason=None):
        expect(page.locator("[data-keys]")).to_be_visible()
        with page.expect_navigation():
            page.keyboard.type(keys)
            if reason:
                page.keyboard.type(reason)
                page.keyboard.press("Enter")

    press("jxjxi", "The check was unclear.")
    expect(message).to_have_text("2 participants are now included.")
    expect(page.get_by_role("link", name="To review (1)")).to_be_visible()
    press("u")
    expect(page.get_by_role("link", name="To review (3)")).to_be_visible()
    assert_accessible(page)
    press("jo")
    expect(page.get_by_text("answered 'always', expected 'never'")).to_be_visible()
    expect(page.get_by_role("columnheader", name="1 other included rater").first).to_be_visible()
    assert_accessible(page)
    for key, reason in (("e", "Careless."), ("i", "A slip."), ("e", "Careless too.")):
        press(key, reason)

    expect(page.get_by_text("Nobody is waiting for a review")).to_be_visible()
    page.get_by_role("link", name="Fieldwork").click()
    expect(page.get_by_text("1 was put back on review. This left 2 participants")).to_be_visible()
    assert site.sql("select detail from annotation_auditentry where actor = 'admin' order by id desc limit 3") == [
        ("review: Careless too.",),
        ("review: A slip.",),
        ("review: Careless.",),
    ]
