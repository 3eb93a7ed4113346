"""Sides, an item's own options and `show_if`, as a rater meets them through the pages."""

import re
from random import Random

import pytest

from annotation.models import Response
from benchmarks.load.raters import Form
from surveys.checks.rater_record import ParticipantRecord
from tests.support.every_kind import ANSWER, BETTER, FAIR, HOW, REACTION, WHY, make_every_kind, own_options
from tests.support.raters import Rater
from tests.support.studies import CODE, FLAWS, HOSTILE, WRONG, plain_items
from tests.support.tables import csv_text

PAIRS = "id,text,ours,theirs\n" + "".join(f"i{n},Task {n}.,Words of one.,Words of another.\n" for n in range(8))
COLUMN_WITH = {"Words of one.": "ours", "Words of another.": "theirs"}
WORKS = {"key": "works", "type": "choice", "text": "Work?", "options": ["employed", "student", "child"]}
FIELD = {"key": "field", "type": "choice", "text": "Field?", "options": ["a", "b"], "show_if": {"works": ["employed"]}}
SCREENER = {"key": "anyone", "type": "screener", "question": "works", "allow": ["employed", "student"]}


@pytest.fixture
def make_pairs(make_study):
    def make(**keys):
        defaults = {"items": PAIRS, "pair": ["ours", "theirs"], "questions": [BETTER], "items_per_rater": 8}
        return make_study(**defaults | keys)

    return make


def sides_on(rater):
    return [COLUMN_WITH[words] for words in re.findall(r"Words of \w+\.", rater.page.html)[:2]]


def values_of(rater, name):
    return [field["value"] for field in rater.page.inputs if field["name"] == name]


def last_response():
    return Response.objects.latest("pk")


def test_a_preference_stores_the_column_that_stood_on_the_chosen_side(make_pairs):
    study, seen = make_pairs(), set()

    for _ in range(3):
        rater = Rater(study).go_on()
        for side in "ABABABAB":
            sides = sides_on(rater)
            assert not re.search("ours|theirs", rater.page.html)
            rater.go_on({"better": side})
            response = last_response()
            assert (response.answers, response.option_order) == ({"better": sides["AB".index(side)]}, {"better": sides})
            seen.add(tuple(sides))

    assert len(seen) == 2


def test_sides_stay_over_a_reload_a_failed_submit_and_going_back(make_pairs):
    rater = Rater(make_pairs()).go_on()

    for _ in range(7):
        address, sides = rater.url, sides_on(rater)
        assert sides_on(rater.reload()) == sides_on(rater.go_on({"better": None})) == sides
        onward = rater.go_on({"better": "B"}).url
        rater.url = address
        assert (sides_on(rater.reload()), rater.page.checked) == (sides, {("better", "B")})
        rater.url = onward
        rater.reload()


def test_without_a_preference_to_store_them_the_sides_stay_put(make_pairs):
    rater = Rater(make_pairs(questions=[WRONG])).go_on()

    while rater.page.has_form:
        assert sides_on(rater) == ["ours", "theirs"]
        rater.go_on()


def test_a_question_that_depends_on_a_column_follows_it_to_either_side_and_never_names_it(make_pairs):
    rater = Rater(make_pairs(questions=[BETTER, WHY | {"show_if": {"better": ["ours"]}}])).go_on()

    while rater.page.has_form:
        side = "AB"[sides_on(rater).index("ours")]
        assert f'data-shown-if="better={side}"' in rater.page.html
        assert "ours" not in rater.page.html
        rater.go_on({"better": side, "why": "Clearer."})
        assert last_response().answers == {"better": "ours", "why": "Clearer."}


def test_a_gold_pair_is_judged_by_its_column(make_pairs):
    columns = {"ours": "Words of one.", "theirs": "Words of another."}
    gold = {"key": "known", "type": "gold", "text": "Task.", "columns": columns, "expect": {"better": ["theirs"]}}
    study = make_pairs(questions=[BETTER, WHY], checks=[gold], items_per_rater=1)

    for column, standing in [("theirs", "included"), ("ours", "excluded")] * 3:
        rater = Rater(study).go_on()
        while rater.page.has_form:
            rater.go_on({"better": "AB"[sides_on(rater).index(column)]})
        assert rater.respondent.standing == standing


def test_straight_lining_counts_the_side_that_was_chosen_and_a_tie(make_pairs):
    rater = Rater(make_pairs()).go_on().go_on({"better": "B"}, pages=7).go_on({"better": "tie"})

    assert sorted(ParticipantRecord(rater.participant).positions_chosen()) == [1] * 7 + [2]


def poll(make_study, *questions):
    rows = [[f"i{n}", f"Poll {n}.", "|".join(own_options(n))] for n in range(6)]
    return make_study(items=csv_text([["id", "text", "options"], *rows]), questions=list(questions), items_per_rater=6)


def number_on(rater):
    return int(re.search(r"Poll (\d)\.", rater.page.html)[1])


@pytest.mark.parametrize("shuffle", [False, True])
def test_no_item_shows_or_takes_the_options_of_another(make_study, shuffle):
    study = poll(make_study, ANSWER | {"shuffle": shuffle})

    for _ in range(2):
        rater = Rater(study).go_on()
        while rater.page.has_form:
            number, shown = number_on(rater), values_of(rater, "answer")
            assert sorted(shown) == sorted(own_options(number))
            assert "Choose one of the answers shown" in rater.go_on({"answer": f"Lists {number + 1}"}).page.html
            rater.go_on({"answer": shown[1]})
            assert (last_response().item.key, last_response().answers) == (f"i{number}", {"answer": shown[1]})
        assert ParticipantRecord(rater.participant).positions_chosen() == [1] * 6


def test_a_question_that_needs_an_option_is_only_on_the_items_that_have_it(make_study):
    follow_up = REACTION | {"show_if": {"answer": ["Lists 1", "Lists 2"]}}
    rater = Rater(poll(make_study, ANSWER, follow_up, HOW)).go_on()

    while rater.page.has_form:
        number = number_on(rater)
        assert set(re.findall(r"Lists (\d)", rater.page.html)) == {str(number)}
        assert bool(values_of(rater, "reaction")) == bool(values_of(rater, "how")) == (number in (1, 2))
        rater.go_on()


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ({"reaction": "nothing", "how": "3", "more": "rude"}, {"reaction": "nothing"}),
        ({"reaction": "nothing", "how": "no option"}, {"reaction": "nothing"}),
        ({"reaction": "confront", "how": None, "more": "rude"}, {"reaction": "confront", "how": None}),
        (
            {"reaction": "confront", "how": "3", "more": "rude"},
            {"reaction": "confront", "how": "3", "more.rude": "1", "more.vague": "0"},
        ),
    ],
)
def test_a_hidden_question_stores_nothing_and_a_blank_one_stores_a_blank(make_study, sent, stored):
    more = FLAWS | {"key": "more", "show_if": {"how": ["2", "3"]}}
    rater = Rater(make_study(questions=[REACTION, HOW | {"optional": True}, more])).go_on()

    rater.go_on(sent)

    assert last_response().answers == stored


def test_a_question_that_applies_must_be_answered_and_says_when_it_does(make_study):
    rater = Rater(make_study(questions=[REACTION, HOW])).go_on()

    html = rater.go_on({"reaction": "confront", "how": None}).page.html

    assert "One question needs your attention" in html
    assert "Answer this only if you chose “confront” for “What would you do?”." in html
    assert not Response.objects.exists()


def test_a_saved_page_leaves_out_what_did_not_apply_and_a_double_click_is_no_conflict(make_study):
    rater = Rater(make_study(questions=[REACTION, HOW])).go_on()
    address, form = rater.url, rater.page.filled({"reaction": "nothing"})

    assert "was not stored" not in rater.post(form).post(form).page.html
    rater.url = address
    assert "How firmly?" not in rater.reload().page.html


def test_a_row_of_a_grid_has_its_own_error_and_its_own_rule(make_study):
    saw = FAIR | {"key": "saw", "text": "You saw {who}.", "type": "choice", "options": ["yes", "no"]}
    rater = Rater(make_study(questions=[saw, FAIR | {"show_if": {"saw": ["yes"]}}])).go_on()
    sent = {"saw.asker": "yes", "saw.others": "no", "fair.asker": None, "fair.others": "1"}

    html = rater.go_on(sent).page.html
    [row] = re.findall(r'<a href="#(q\d+)">It is fair to the asker', html)
    assert f'<tr id="{row}" class="invalid" data-shown-if="saw.asker=yes"' in html
    assert html.count("<table>") == 2

    rater.go_on(sent | {"fair.asker": "3"})
    assert last_response().answers == {"saw.asker": "yes", "saw.others": "no", "fair.asker": "3"}


def test_the_words_of_a_rule_and_a_grid_stay_text(make_study):
    hostile = {"text": "{actor}", "options": [{"value": '"><i>', "label": "{actor}"}, "other"]}
    grid = FAIR | hostile | {"for_each": {"who": [{"value": "x", "text": "{actor}"}]}, "text": "{actor} {who}"}
    items = csv_text([["id", "text", "actor"], ["a", "A.", HOSTILE]])
    study = make_study(items=items, questions=[REACTION | hostile, grid | {"show_if": {"reaction": ['"><i>']}}])

    html = Rater(study).go_on().page.html

    assert "<table>" in html
    assert [tag for tag in ("<script>", "<i>") if tag in html] == []


@pytest.mark.parametrize("checks", [[], [SCREENER]], ids=["on one page", "after a screener"])
def test_demographics_follow_their_rules_for_each_rater(make_study, checks):
    demographics = [WORKS, FIELD, WRONG | {"key": "mood"}]
    study = make_study(items=plain_items(1), demographics=demographics, checks=checks, ratings_per_item=9)

    for works in ("student", "employed", "student"):
        rater = Rater(study).finish({"works": works, "field": "b"})
        assert rater.respondent.demographics == {"works": works, "mood": "1"} | (
            {"field": "b"} if works == "employed" else {}
        )


def test_a_last_page_on_which_nothing_applies_is_left_out(make_study):
    study = make_study(items=plain_items(1), demographics=[WORKS, FIELD], checks=[SCREENER])

    assert CODE in Rater(study).go_on({"works": "student"}, pages=3).page.html
    last = Rater(study).go_on({"works": "employed"}, pages=3).page.html
    assert ("Field?" in last, "data-shown-if" in last) == (True, False)


def test_the_load_generator_fills_in_every_kind_of_question(make_study, tmp_path):
    study, rng = make_every_kind(make_study, tmp_path), Random(0)

    for _ in range(5):
        rater = Rater(study)
        while rater.page.has_form:
            assert "error-summary" not in rater.post(Form(rater.page.html).fill(rng, {})).page.html
        assert CODE in rater.page.html
