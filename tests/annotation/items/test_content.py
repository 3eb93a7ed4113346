import json

import pytest

from annotation.files.study_file.items import ItemRow
from annotation.items.content import excerpt_of, item_as_text
from annotation.items.markup import item_html
from annotation.spec import Questionnaire
from tests.support.every_kind import chat
from tests.support.studies import HOSTILE

PAIR = ["first_model", "second_model"]


def spec(**keys):
    return Questionnaire(questions=[{"key": "why", "type": "text", "text": "Why?"}], **keys)


def item(text, **columns):
    return ItemRow("1", text, "", columns)


@pytest.mark.parametrize("item_format", ["text", "markdown"])
def test_a_model_reads_a_text_as_it_was_typed_even_if_it_looks_like_a_chat(item_format):
    assert item_as_text(spec(item_format=item_format), item(chat("**Hi**"))) == chat("**Hi**")


def test_a_model_reads_a_chat_by_turn_and_a_pair_in_the_order_of_its_sides():
    pair = item(chat("Hi", "Hello", "Bye"), first_model="See you", second_model=chat("Wait", "Yes?"))

    text = item_as_text(spec(item_format="chat", pair=PAIR), pair, PAIR[::-1])

    assert text == (
        "User: Hi\n\nAssistant: Hello\n\nUser: Bye\n\n"
        "[Start of A]\nUser: Wait\n\nAssistant: Yes?\n[End of A]\n\n[Start of B]\nSee you\n[End of B]"
    )


@pytest.mark.parametrize("item_format", ["text", "markdown", "chat"])
def test_people_get_the_sides_in_the_same_order_and_nothing_that_names_them(item_format):
    reply = json.dumps([{"role": "assistant", "content": "Right", "name": "second_model"}])
    pair = item(chat("Hi"), first_model="Left", second_model=reply if item_format == "chat" else "Right")

    html = item_html(spec(item_format=item_format, pair=PAIR), pair, sides=PAIR[::-1])

    assert html.index(">A<") < html.index("Right") < html.index(">B<") < html.index("Left")
    assert "_model" not in html


def test_a_turns_parts_are_joined_and_any_speaker_may_talk():
    parts = [{"type": "text", "text": "One"}, {"type": "text", "text": "Two"}]
    cell = json.dumps([{"role": "customer", "content": parts}])

    assert item_as_text(spec(item_format="chat"), item(cell)) == "Customer: One\n\nTwo"


def test_an_excerpt_of_a_chat_starts_with_what_was_said():
    cell = json.dumps([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why is it so?"}])

    assert excerpt_of(spec(item_format="chat"), cell, 13) == "User: Why is…"
    assert excerpt_of(spec(item_format="chat"), cell[:-1], 5) == '[{"r…'


@pytest.mark.parametrize("item_format", ["text", "markdown", "chat"])
def test_every_part_keeps_a_users_text_as_text(item_format):
    cell = json.dumps([{"role": HOSTILE, "content": HOSTILE}]) if item_format == "chat" else HOSTILE
    hostile = item(cell, first_model=cell, second_model=HOSTILE, photo="a.png", photo_alt=f'">{HOSTILE}')
    study = spec(item_format=item_format, pair=PAIR, image="photo")

    for html in (item_html(study, hostile), item_html(study, hostile, image_url="/image/")):
        assert "<script" not in html
        assert html.count("&lt;script&gt;") >= 4
