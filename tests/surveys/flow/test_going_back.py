"""Each step has its own address, and one that has been left shows what was saved."""

import re
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from annotation.models import Response
from surveys.models import Participant
from surveys.views.rater import steps as rater_views
from tests.support.raters import Page, Rater
from tests.support.studies import ATTENTION, CODE, EVERY_TYPE, FLAWS, plain_items

NOT_STORED = "What you sent just now was not stored."
AGE = {"key": "age", "type": "choice", "text": "Age?", "options": ["adult", "minor"]}
GOLD = {"key": "known", "type": "gold", "text": "Thing 9.", "columns": {"actor": "Al"}, "expect": {"wrong": ["5"]}}


def page_at(url):
    return Page(Client().get(url))


def test_every_step_has_its_own_address_and_its_form_is_sent_there(make_study):
    rater, urls = Rater(make_study(instructions="Be honest.", demographics=[AGE]), pid="p1"), []

    while rater.page.has_form:
        urls.append(rater.url)
        assert f'<form method="post" action="{rater.url.replace("&", "&amp;")}"' in rater.page.html
        rater.go_on({"_skip": "1"} if len(urls) == 3 else {})

    assert len({*urls, rater.url}) == 8


def test_every_kind_of_page_shows_again_what_was_saved_on_it(make_study):
    checks = [
        ATTENTION | {"expect": ["never"], "action": "flag"},
        ATTENTION | {"key": "task", "type": "comprehension"},
        {"key": "adults", "type": "screener", "question": "age", "allow": "adult"},
        GOLD,
    ]
    study = make_study(questions=EVERY_TYPE, demographics=[AGE, FLAWS | {"key": "vices"}], checks=checks)
    rater, sent = Rater(study).go_on(), {}

    while rater.page.has_form:
        turn = len(sent)
        answers = {"task": "always" if turn == 1 else "never", "wrong": str(turn % 5 + 1), "feeling": "pity"}
        answers |= {"feeling.anger": None, "feeling.pity": "2", "flaws": ["vague", "__none__"][turn % 2]}
        names = {field["name"] for field in rater.page.inputs} - {"_step"}
        form = rater.page.filled(answers | {"comment": f"<Note {turn}>"})
        sent[rater.url] = {(name, form[name]) for name in names if name in form}, "<textarea" in rater.page.html
        rater.post(form)

    assert len(sent) == 8
    for turn, (url, (ticks, has_comment)) in enumerate(sent.items()):
        page = page_at(url)
        assert page.checked == ticks
        assert (f">&lt;Note {turn}&gt;</textarea>" in page.html) == has_comment
        assert "This page was already saved." in page.html
        assert "error-summary" not in page.html


def test_continuing_from_a_saved_page_leads_to_the_current_one_and_stores_nothing(study):
    rater = Rater(study).go_on()
    first, current = rater.url, rater.go_on(pages=2).url
    rater.url = first

    assert rater.reload().go_on().url == current
    assert Response.objects.count() == 2


@pytest.mark.parametrize("pages_done", [1, 3], ids=["under way", "finished"])
def test_other_answers_for_a_saved_page_are_said_not_to_be_stored(study, pages_done):
    rater = Rater(study).go_on()
    form = rater.page.filled({"wrong": "2"})
    current = rater.post(form).go_on(pages=pages_done - 1).url

    assert rater.post(form).url == current
    assert NOT_STORED in rater.post(form | {"wrong": "5"}).page.html
    assert ("wrong", "2") in rater.page.checked
    assert NOT_STORED in rater.post(form | {"_skip": "1"}).page.html
    assert rater.respondent.responses.get(position=1).answers["wrong"] == "2"


def test_the_tab_that_loses_a_race_for_a_page_is_told(study, monkeypatch):
    rater = Rater(study).go_on()
    form, submit = rater.page.filled(), rater_views.submit

    def overtaken(*arguments):
        monkeypatch.undo()
        Client().post(rater.url, form | {"wrong": "2"})
        return submit(*arguments)

    monkeypatch.setattr(rater_views, "submit", overtaken)

    assert NOT_STORED in rater.post(form | {"wrong": "5"}).page.html
    assert Response.objects.get().answers["wrong"] == "2"


def test_a_skipped_item_is_not_shown_again_and_takes_no_answer(study):
    rater = Rater(study).go_on()
    url, form, skipped = rater.url, rater.page.filled(), rater.items[0]
    rater.skip()

    assert "You skipped this page." in page_at(url).html
    assert skipped.text not in page_at(url).html
    assert NOT_STORED in rater.post(form).page.html
    assert not Response.objects.exists()


@pytest.mark.parametrize("number", [0, 3, 10**30])
def test_a_step_that_has_not_been_reached_leads_to_the_current_one(study, number):
    rater = Rater(study).go_on(pages=2)

    assert Client().get(f"/s/office/{number}/{rater.participant.token}/").url == rater.url


def test_an_address_and_an_open_form_from_an_earlier_version_still_work(make_study):
    rater = Rater(make_study(items=plain_items(3), checks=[GOLD])).go_on()
    address = f"/s/office/{rater.participant.token}/"

    for page in rater.participant.pages:
        name = f"item-{page['item'] + 1}" if "item" in page else "item-06b6e6f776e"
        current, form = rater.url, rater.page.filled({"_step": name, "wrong": "5"})
        rater.url = address
        assert rater.reload().url == current
        rater.url = address
        assert f'action="{current}"' in rater.post(form | {"wrong": "9"}).page.html
        assert NOT_STORED not in rater.post(form).post(form).page.html

    assert CODE in page_at(address).html
    assert (rater.respondent.standing, rater.respondent.responses.count()) == ("included", 3)
    assert "You have withdrawn" in Client().post(f"{address}withdraw/", follow=True).text


def test_a_gold_page_differs_from_any_other_only_in_its_text(make_study):
    rater, shapes = Rater(make_study(items=plain_items(3), checks=[GOLD], demographics=[AGE])).go_on(), set()

    for _ in range(4):
        shapes.add(re.sub("[0-9a-f]", "#", rater.page.html))
        rater.go_on()

    assert len(shapes) == 1


def test_saved_answers_are_not_shown_to_whoever_comes_after_a_rater_has_ended(study):
    def is_shown(rater):
        return bool(page_at(rater.participant.url_of_page(0)).checked)

    at_home, in_a_lab, leaver = Rater(study).finish(), Rater(study, shared=1).go_on(pages=2), Rater(study).finish()
    assert (is_shown(at_home), is_shown(in_a_lab), is_shown(leaver)) == (True, True, True)

    assert not is_shown(in_a_lab.finish())
    assert not is_shown(leaver.withdraw())
    Participant.objects.update(step_began_at=F("step_began_at") - timedelta(minutes=16))
    assert not is_shown(at_home)


def test_no_browser_keeps_a_copy_of_a_step(study):
    rater = Rater(study).go_on(pages=2)

    for url in (rater.url, rater.participant.url_of_page(0)):
        assert "no-store" in Client().get(url)["Cache-Control"]
