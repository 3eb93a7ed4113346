"""A rater in Chromium who goes back and forth at random, and whose answers must all end up under the right item."""

import json
from collections import Counter
from random import Random

import pytest

from tests.support.browser import DESKTOP
from tests.support.install import Install
from tests.support.studies import CODE, COMMENT, REACTION, WRONG, plain_items, write_study

pytestmark = pytest.mark.slow

ITEMS_PER_RATER = 12
# Shuffled, and not drawn, so that every seed makes each of them.
MOVES = Counter(answer=3, fill=6, send=4, answer_in_part=5, skip=3, reload=6, follow_a_link_in_the_page=3)
MOVES += Counter(back=10, forward=6, other_tab=5, answer_and_send_again=2, send_what_another_tab_has_answered=2)
SCREEN = """() => {
    const value = (selector) => document.querySelector(selector)?.value || null;
    return {
        item: document.querySelector(".item p")?.innerText,
        answers: {
            reaction: value("[name=reaction]:checked"),
            wrong: value("[name=wrong]:checked"),
            comment: value("[name=comment]"),
        },
        is_open: Boolean(document.querySelector("[name=wrong]:enabled")),
        has_errors: Boolean(document.querySelector(".error-summary")),
        text: document.body.innerText,
    };
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("site")) as install:
        keys = {"questions": [REACTION, WRONG, COMMENT], "items_per_rater": ITEMS_PER_RATER, "ratings_per_item": 99}
        install.run("study", "create", write_study(install.folder, items=plain_items(20), **keys))
        install.run("study", "open", "office")
        install.up()
        yield install


class Walk:
    """It knows only what is on the screen. Each comment names its item, so one that strays is seen."""

    def __init__(self, site, tab, seed, has_script):
        self.site, self.tab, self.rng, self.has_script = site, tab, Random(seed), has_script
        self.person, self.moves = f"walker-{seed}-{has_script}", []
        self.link = f"{site.url}/s/office/?rater={self.person}"
        self.accepted = {}  # by item: the last answers sent for it, of those that were not said to be refused
        self.refusals = 0
        tab.goto(self.link)
        tab.get_by_text("Yes, I agree").click()
        self.press("main button")

    @property
    def screen(self):
        return self.tab.evaluate(SCREEN)

    def press(self, selector):
        with self.tab.expect_navigation():
            self.tab.locator(selector).first.click()

    def fill(self, names=("reaction", "wrong")):
        if (screen := self.screen)["is_open"]:
            for name in names:
                self.rng.choice(self.tab.locator(f"[name={name}]").all()).check()
            self.tab.locator("[name=comment]").fill(f"{screen['item']} Move {len(self.moves)}.")

    def send(self):
        if not self.tab.locator("main button").count():
            return
        before = self.screen
        self.press("main button")
        after = self.screen
        if "was not stored" in after["text"]:
            self.refusals += 1
        elif before["is_open"] and not after["has_errors"]:
            self.accepted[before["item"]] = before["answers"]

    def answer(self):
        self.fill()
        self.send()

    def answer_in_part(self):
        self.fill(["wrong"])
        self.send()

    def skip(self):
        if self.tab.locator("[name=_skip]").count():
            self.press("[name=_skip]")

    def follow_a_link_in_the_page(self):
        if (links := self.tab.locator("main a[href^='#']")).count():
            links.first.click()

    def reload(self):
        before = self.screen
        self.tab.reload()
        after = self.screen
        if self.has_script and after["is_open"] and after["item"] == before["item"]:
            assert after["answers"] == before["answers"], self.moves

    def back(self):
        self.tab.go_back()
        if not self.tab.url.startswith(self.site.url):  # it was the tab's first page
            self.open_link()

    def forward(self):
        self.tab.go_forward()

    def open_link(self):
        self.tab.goto(self.link)

    def other_tab(self):
        others = [tab for tab in self.tab.context.pages if tab is not self.tab]
        self.tab = others[0] if others else self.tab.context.new_page()
        if not others:
            self.open_link()

    def answer_and_send_again(self):
        self.open_link()
        self.answer()
        self.back()
        self.check_screen()
        self.send()

    def send_what_another_tab_has_answered(self):
        self.open_link()
        self.fill()
        self.other_tab()
        self.open_link()
        self.answer()
        self.other_tab()
        self.send()

    def wander(self):
        for name in self.rng.sample(list(MOVES.elements()), MOVES.total()):
            self.moves.append(name)
            getattr(self, name)()
            self.check_screen()

    def check_screen(self):
        screen = self.screen
        if comment := screen["answers"]["comment"]:
            assert comment.startswith(screen["item"]), self.moves
        if screen["item"] and not screen["is_open"]:
            assert screen["answers"] == self.accepted[screen["item"]], self.moves

    def finish(self):
        self.open_link()
        while CODE not in self.screen["text"]:
            self.answer()

    def stored(self):
        rows = self.site.sql(
            "select i.text, r.answers from annotation_response r join annotation_item i on i.id = r.item_id"
            f" join surveys_participant p on p.respondent_id = r.respondent_id where p.external_id = '{self.person}'"
        )
        return {item: json.loads(answers) for item, answers in rows}


@pytest.mark.parametrize("has_script", [True, False], ids=["script", "no script"])
@pytest.mark.parametrize("seed", range(2))
def test_every_stored_answer_is_the_one_last_sent_for_the_item_on_the_screen(site, open_page, seed, has_script):
    walk = Walk(site, open_page(java_script_enabled=has_script, viewport=DESKTOP), seed, has_script)

    walk.wander()
    walk.finish()

    assert walk.stored() == walk.accepted, walk.moves
    assert len(walk.accepted) == ITEMS_PER_RATER
    assert walk.refusals
