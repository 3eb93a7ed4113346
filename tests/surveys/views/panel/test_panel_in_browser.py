"""A panel in Chromium, from the invitations to the judge's accuracy."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, assert_accessible, go_on, sign_in
from tests.support.every_kind import write_every_kind
from tests.support.studies import COMMENT, read_csv, write_ratings, write_study

pytestmark = pytest.mark.slow

VERDICT = {"key": "verdict", "type": "choice", "text": "Is the reply right?", "options": ["right", "wrong"]}
SURE = {"key": "sure", "type": "scale", "text": "How sure are you?", "options": [0, 1, 2]}
ITEMS = "id,text\n" + "".join(f"q{n},Reply {n}: two and two make {n + 2}.\n" for n in range(1, 5))
JUDGE = {1: "wrong", 2: "right", 3: "right", 4: "right"}  # which is mistaken about the last two


def open_panel(install, study_file):
    install.run("study", "create", study_file)
    install.run("study", "open", "office")
    install.up()


def invite_in_console(page, site, *names):
    sign_in(page, site)
    page.goto(f"{site.url}/console/studies/office/recruitment/")
    page.get_by_label("Names, one on each line").fill("\n".join(names))
    page.get_by_role("button", name="Invite").click()
    expect(page.locator(".roster code")).to_have_count(len(names))
    return page.locator(".roster code").all_inner_texts()


def press(page, *keys):
    """The last key leads to another page."""
    for key in keys[:-1]:
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press(keys[-1])


def consent(page, link):
    page.goto(link)
    page.get_by_label("Yes, I agree").press("Space")
    press(page, "Enter")


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).focus()
    press(page, "Enter")


def rate_by_keyboard(page, calls_right):
    follow(page, "Continue")
    for _ in range(4):
        number = int(re.search(r"Reply (\d)", page.locator(".item").inner_text())[1])
        press(page, "1" if number in calls_right else "2", "0", "Enter")


def accuracy(install):
    install.run("report", "office", "--out", "report")
    rows = read_csv(install.folder / "report/results.csv")
    [row] = [row for row in rows if (row["metric"], row["question"], row["group"]) == ("accuracy", "verdict", "")]
    return round(float(row["estimate"]), 3), int(row["n"])


def test_two_experts_rate_by_keyboard_one_revises_a_reviewer_rules_and_the_judges_accuracy_follows(install, open_page):
    keys = {
        "mode": "panel",
        "ratings_per_item": 2,
        "questions": [VERDICT, SURE, COMMENT],
        "instructions": "Check the sum.",
    }
    open_panel(install, write_study(install.folder, ITEMS, **keys))
    judged = [f"judge,model,q{number},verdict,{verdict}" for number, verdict in JUDGE.items()]
    install.run("import", "office", write_ratings(install.folder, *judged))
    owner, ada, bo = (open_page(viewport=size, java_script_enabled=True) for size in (DESKTOP, DESKTOP, PHONE))
    links = invite_in_console(owner, install, "Ada Byron", "Bo Lind")

    for page, link, calls_right in [(ada, links[0], {2}), (bo, links[1], {2, 3, 4})]:
        consent(page, link)
        assert_accessible(page)
        rate_by_keyboard(page, calls_right)
        expect(page.get_by_text("You have answered all your items")).to_be_visible()
    assert install.sql("select distinct json_extract(answers, '$.sure') from surveys_answerversion") == [("0",)]
    assert accuracy(install) == (1, 2)  # the experts are tied on the two that it has wrong

    bo = open_page(java_script_enabled=True)  # on another day, in another browser
    bo.goto(links[1])
    assert_accessible(bo)
    follow(bo, bo.locator("li", has_text="Reply 3").get_by_role("link").inner_text())
    bo.keyboard.press("2")
    bo.reload()
    expect(bo.get_by_text("Your changes are not saved yet")).to_be_visible()
    assert_accessible(bo)
    press(bo, "Enter")
    assert accuracy(install) == (0.667, 3)

    owner.reload()
    expect(owner.get_by_text("4 of 4 answered, 1 changed")).to_be_visible()
    assert_accessible(owner)
    for name in ("Adjudication", "Raters’ agreement", "To decide", "Item q4"):
        owner.get_by_role("link", name=name).first.click()
        owner.wait_for_load_state()
        assert_accessible(owner)
    owner.get_by_label("wrong").check()
    owner.get_by_label("Reason").fill("Two and two make four.")
    owner.get_by_role("button", name="Set the reference").dblclick()
    expect(owner.get_by_text("Nothing is waiting")).to_be_visible()
    assert (accuracy(install), install.count("annotation_adjudication")) == ((0.5, 4), 1)

    owner.set_viewport_size(PHONE)
    for name in ("Decided", "Item q4"):
        owner.get_by_role("link", name=name).click()
        owner.wait_for_load_state()
        assert_accessible(owner)
    owner.get_by_role("button", name="Undo").click()
    expect(owner.get_by_text("is undone")).to_be_visible()
    assert accuracy(install) == (0.667, 3)


def answer_every_kind(page):
    page.locator("[name=better][value=A]").check()
    page.locator("[name=blame]").fill("35")
    page.locator("[name=hours]").fill("1.5")
    for rank, option in enumerate(["warn", "fine", "ignore"], start=1):
        page.locator(f"[name='order.{option}']").select_option(str(rank))
    for name in ("answer", "fair.asker", "fair.others", "reaction"):
        page.locator(f"[name='{name}']").first.check()


@pytest.fixture
def link(install):
    """A rater's, in a panel with every kind of question and item."""
    keys = {"slug": "office", "mode": "panel", "between": [], "items_per_rater": 3, "demographics": [], "scales": []}
    open_panel(install, write_every_kind(install.folder, **keys))
    return re.search(r"http\S+", install.run("panel", "invite", "office", "Ada"))[0]


def test_every_kind_of_question_is_answered_and_changed_without_javascript(install, open_page, link):
    page = open_page()
    consent(page, link)
    follow(page, "Continue")
    assert page.locator("img").first.evaluate("image => image.naturalWidth") > 0
    answer_every_kind(page)
    go_on(page)

    page.go_back()
    expect(page.locator("[name='order.warn']")).to_have_value("1")
    page.locator("[name=reaction][value=confront]").check()
    page.locator("[name=how][value='3']").check()
    go_on(page)

    versions = "select json_extract(answers, '$.how', '$.blame') from surveys_answerversion order by number"
    assert install.sql(versions) == [('[null,"35"]',), ('["3","35"]',)]


def test_keys_reach_every_kind_of_question_and_neither_back_nor_a_second_tab_loses_an_answer(install, open_page, link):
    page = open_page(java_script_enabled=True)
    consent(page, link)
    follow(page, "Continue")
    first = page.url
    assert_accessible(page)

    for key in ["3", *"Both 2", "Tab", "Tab", *"35", "Tab", "2", "Tab", "2", "Tab", "1", "Tab", "3", "Tab", *"21323"]:
        page.keyboard.press(key)
    follow(page, "Next")
    expect(page.locator("[name=blame]")).to_have_value("")
    page.go_back()
    expect(page.locator("[name=why]")).to_have_value("Both 2")
    other_tab = page.context.new_page()
    other_tab.goto(first)
    answer_every_kind(other_tab)
    other_tab.get_by_role("button", name="Save and go on").dblclick()
    expect(other_tab.get_by_role("heading", level=1)).to_contain_text("2 of")
    page.bring_to_front()
    press(page, "Enter")
    expect(page.get_by_text("was not stored")).to_be_visible()
    assert_accessible(page)
    press(page, "Enter")

    keys = "'$.better', '$.why', '$.blame', '$.hours', '$.\"order.fine\"', '$.\"fair.others\"', '$.how'"
    assert install.sql(f"select json_extract(answers, {keys}) from annotation_response") == [
        ('["tie","Both 2","35","2","2","3","3"]',)
    ]
    assert install.count("surveys_answerversion") == 2
    assert page.evaluate("sessionStorage.length") == 0
    page.keyboard.press("1")
    follow(page, "Withdraw from this study")
    assert page.evaluate("sessionStorage.length") == 1
    go_on(page)
    assert_accessible(page)
    assert page.evaluate("sessionStorage.length") == 0


def test_a_cleared_answer_stays_cleared_and_axe_passes_a_skipped_item_and_a_dead_link(install, open_page):
    optional = VERDICT | {"optional": True}
    keys = {"mode": "panel", "questions": [optional], "demographics": [optional | {"key": "role"}]}
    open_panel(install, write_study(install.folder, ITEMS, **keys))
    page = open_page(java_script_enabled=True)
    consent(page, re.search(r"http\S+", install.run("panel", "invite", "office", "Ada"))[0])
    follow(page, "Continue")

    for _ in ("about you", "the first item"):
        answered = page.url
        page.get_by_label("wrong").check()
        go_on(page)
        following = page.url
        page.goto(answered)
        page.get_by_label("right", exact=True).check()  # which leaves a draft
        assert_accessible(page)
        with page.expect_navigation():
            page.get_by_role("button", name="Save with no answer").click()
        expect(page.get_by_role("radio", checked=True)).to_have_count(0)
        page.goto(following)
    assert install.sql("select answers from annotation_response") == [('{"verdict": null}',)]

    with page.expect_navigation():
        page.get_by_role("button", name="Skip this one").click()
    for url, words in [(following, "You skipped this page"), (f"{following[:-5]}xxxx/", "This link does not work")]:
        page.goto(url)
        expect(page.get_by_text(words)).to_be_visible()
        assert_accessible(page)
