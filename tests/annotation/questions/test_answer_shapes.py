"""Numbers, rankings, preferences, own options and grids: as a form, as a reply, in words and simulated."""

import json
from collections import Counter
from itertools import permutations

import jsonschema
import pytest
from django.template.loader import render_to_string

from annotation.models import Item
from annotation.questions.controls import PageControls, PostedForm
from annotation.questions.instrument import Instrument
from annotation.questions.per_item.own_options import options_in
from annotation.questions.simulator import Simulator
from annotation.spec import Questionnaire
from tests.support.every_kind import ANSWER, BETTER, BLAME, FAIR, HOURS, ORDER, PAIR, QUESTIONS

FIRST, SECOND = PAIR


def instrument(*entries):
    as_typed = json.loads(json.dumps(entries), parse_int=str, parse_float=str)
    return Instrument(Questionnaire(pair=PAIR, questions=as_typed).questions)


def question(entry):
    return instrument(entry).questions[0]


def posted(asked, given, **piped):
    form = PostedForm({name: [value] for name, value in given.items()}, piped)
    asked.read_form(form)
    return form


def html_of(asked, given=None, template="template", **piped):
    control = asked.control(PageControls(given or {}, piped, {}))
    return render_to_string(getattr(control, template), {"field": control})


def replied(asked, given):
    spread = asked.spread_reply(given)
    return asked.stored_from_reply({one.key: one.read(spread[one.key]) for one in asked.reply_variables})


@pytest.mark.parametrize(
    ("keys", "typed", "stored"),
    [
        ({}, "0", "0"),
        ({}, " 100 ", "100"),
        ({}, "007", "7"),
        ({}, "5e1", "50"),
        ({}, "50.0", "50"),
        ({}, "-0", "0"),
        ({}, "٤٢", "42"),
        ({"max": 1, "step": 0.1}, "0.30000000000000004", "0.3"),
        ({"min": -5, "max": 5, "step": 2.5}, "−2.50", "-2.5"),
        ({"min": 1, "max": 9, "step": 2}, "7", "7"),
        ({"max": 0.001, "step": 0.00001}, "1e-05", "0.00001"),
    ],
)
def test_a_number_is_stored_in_one_spelling(keys, typed, stored):
    form = posted(question(BLAME | keys), {"blame": typed})

    assert (form.answers, form.errors) == ({"blame": stored}, {})


@pytest.mark.parametrize("typed", ["", "101", "-1", "50.5", "ten", "nan", "inf", "1e999", "1_0", "5\x00"])
def test_what_is_not_a_number_of_the_range_is_refused_with_the_rule(typed):
    form = posted(question(BLAME), {"blame": typed})

    assert (form.answers, form.errors) == ({"blame": None}, {"blame": "Give a whole number from 0 to 100."})


def test_a_slider_starts_with_no_value_and_an_optional_one_may_stay_so():
    asked = question(BLAME | {"optional": True, "max_label": "All of <it>"})

    assert 'type="number" name="blame" min="0" max="100" step="1" aria' in html_of(asked)
    assert 'data-slider data-high="All of &lt;it&gt;"' in html_of(asked)
    assert "100 = All of &lt;it&gt;" in html_of(asked, template="printed_template")
    assert "100 = All of <it>" in asked.asks({})[0].question
    assert 'value="0"' in html_of(asked, {"blame": ["0"]})
    assert vars(posted(asked, {"blame": ""})).items() >= {"answers": {"blame": None}, "errors": {}}.items()


@pytest.mark.parametrize(("entry", "good", "bad"), [(BLAME, 100, 50.5), (HOURS, 7.5, 7.25), (HOURS, 8, 8.5)])
def test_a_numbers_schema_holds_a_model_to_its_steps(entry, good, bad):
    validator = jsonschema.Draft7Validator(question(entry).asks({})[0].schema)

    assert validator.is_valid(good)
    assert not validator.is_valid(bad)


def test_a_reply_is_rounded_only_where_no_schema_could_list_the_steps():
    assert replied(question(BLAME | {"max": 10_000, "step": 5}), {"blame": "1233"}) == {"blame": "1235"}
    with pytest.raises(ValueError, match=r"in steps of 0\.5"):
        replied(question(HOURS), {"hours": "7.25"})


@pytest.mark.parametrize(
    ("ranks", "optional", "error"),
    [
        (["2", "3", "1"], False, None),
        (["1", "1", "1"], False, "Use each place only once."),
        (["1", "2", ""], True, "Choose a place for each one."),
        (["1", "2", "4"], False, "Choose a place for each one."),
        (["", "", ""], False, "Choose a place for each one."),
        (["", "", ""], True, None),
    ],
)
def test_a_ranking_gives_every_option_a_place_of_its_own(ranks, optional, error):
    given = dict(zip(["order.fine", "order.warn", "order.ignore"], ranks, strict=True))

    form = posted(question(ORDER | {"optional": optional}), given)

    assert form.errors.get("order") == error
    assert error or form.answers == {key: rank or None for key, rank in given.items()}


@pytest.mark.parametrize("order", ["ignore > fine > warn", "Ignore, Fine, Warn", ["ignore", "fine", "warn"]])
def test_a_model_ranks_from_first_place_to_last(order):
    answers = replied(question(ORDER), {"order": order})

    assert answers == {"order.fine": "2", "order.warn": "3", "order.ignore": "1"}
    assert question(ORDER).in_words(answers, {}) == "1. ignore, 2. fine, 3. warn"


@pytest.mark.parametrize(
    ("order", "cause"),
    [("fine > fine > warn", "more than once"), (["fine", "warn"], "not ranked"), ({"fine": "1"}, "not a list")],
)
def test_a_reply_that_is_no_order_is_refused(order, cause):
    with pytest.raises(ValueError, match=cause):
        question(ORDER).spread_reply({"order": order})


def test_a_short_rankings_schema_lists_every_order_and_a_long_ones_takes_a_list():
    assert len(question(ORDER).asks({})[0].schema["enum"]) == 6
    assert question(ORDER | {"options": list("abcdef")}).asks({})[0].schema["minItems"] == 6


@pytest.mark.parametrize("sides", list(permutations(PAIR)))
def test_a_preference_stores_the_column_whichever_side_it_stood_on(sides):
    asked = question(BETTER).with_sides(sides)

    for side, stored in zip(["A", "B", "tie"], [*sides, "tie"], strict=True):
        assert posted(asked, {"better": side}).answers == replied(asked, {"better": side}) == {"better": stored}
        assert asked.form_values({"better": stored}) == {"better": [side]}
    assert posted(asked, {"better": FIRST}).errors
    assert "reply_" not in html_of(asked) + html_of(asked, template="printed_template") + repr(asked.asks({}))


def test_a_preference_takes_no_tie_unless_it_says_so():
    assert posted(question(BETTER | {"tie": False}), {"better": "tie"}).errors


def test_an_item_shows_and_stores_only_its_own_options():
    asked = question(ANSWER)
    for_other = asked.for_item({"options": "x|y"})

    assert posted(asked, {"answer": "b"}, options="a|b").answers == {"answer": "b"}
    assert posted(asked, {"answer": "x"}, options="a|b").errors
    assert for_other.for_item({"options": "a|b"}).variables[0].values == ("a", "b")
    assert list(asked.asks({"options": "a|b"})[0].options) == ["a", "b"]


def test_an_items_options_are_text_and_never_a_template():
    cell = json.dumps(["{actor} <b>", "a|b\r\nc"])

    assert "{actor} &lt;b&gt;" in html_of(question(ANSWER), options=cell)
    assert question(ANSWER).in_words({"answer": "{actor} <b>"}, {"options": cell}) == "{actor} <b>"
    assert options_in(cell)[1].value == "a|b c"


@pytest.mark.parametrize("cell", ["1|2.50", " 1 | 2.50 ", "[1, 2.50]", '["1", "2.50"]'])
def test_options_are_listed_with_bars_or_as_json(cell):
    assert [option.value for option in options_in(cell)] == ["1", "2.50"]


def test_an_option_is_found_however_its_accents_were_saved():
    [variable] = question(ANSWER).for_item({"options": "Cafe\u0301|Tea"}).variables

    assert variable.read("Caf\u00e9") == "Cafe\u0301"


def test_translated_options_are_shown_and_the_first_languages_are_stored():
    item = Item(key="1", columns={"options": "yes|no", "options.de": "{ja}|nein"}).in_language("de")

    assert question(ANSWER).asks(item.piped_values)[0].options == {"yes": "{ja}", "no": "nein"}
    assert posted(question(ANSWER), {"answer": "no"}, **item.piped_values).answers == {"answer": "no"}
    assert question(ANSWER).for_item(item.in_language("de").piped_values).variables[0].values == ("yes", "no")


def test_own_options_are_off_the_scale_only_where_an_item_has_them():
    scale = question(ANSWER | {"type": "scale", "off_scale": ["Refused"]})

    assert scale.for_item({"options": "low|high|Refused"}).variables[0].scale_values == [1, 2]
    assert scale.for_item({"options": "low|middle|high"}).variables[0].off_scale == ()


@pytest.mark.parametrize(
    ("text", "heading", "second_row"),
    [
        ("It is fair to {who}.", "It is fair to ….", "It is fair to others."),
        ("Is it fair to these?", "Is it fair to these?", "Is it fair to these? others"),
        ("{who}", "", "others"),
    ],
)
def test_a_grid_has_the_same_variables_in_one_section_and_tells_a_model_each_row(text, heading, second_row):
    grid = instrument(FAIR | {"text": text})

    assert grid.variables == instrument(FAIR | {"show_as": "list"}).variables
    assert len(grid.sections) == 1
    assert (grid.questions[1].grid_text, grid.questions[1].asks({})[0].question) == (heading, second_row)


def test_every_simulated_answer_is_one_that_a_rater_could_have_sent():
    every, simulator, seen = instrument(*QUESTIONS), Simulator({}, seed=1), Counter()
    for number in range(200):
        item = Item(key=str(number), columns={"options": f"a{number}|b{number}"})
        answers = simulator.answer(every, item)
        seen.update(answers.items())
        for asked in every.questions:
            form = PostedForm(asked.form_values(answers), item.piped_values)
            asked.read_form(form)
            assert asked.is_answered_in(answers) == asked.is_shown(answers) == (not form.errors)
            assert form.errors or form.answers.items() <= answers.items()

    assert min(seen["better", value] for value in (FIRST, SECOND, "tie")) > 20
    assert len([key for key, _ in seen if key == "blame"]) > 40
