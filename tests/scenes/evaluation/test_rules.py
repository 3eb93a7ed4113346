import pytest

from runs.replies.parsing import UnparsedError
from scenes.evaluation.rules import amends_in, apply_rule, forms_of_address
from scenes.play.chat import Post, is_only_emoji, read_act, transcript
from scenes.scenarios.scenario import Scaffold
from scenes.scenarios.taxonomy import Person
from tests.scenes.helpers import bundled

ME = "Robin Halloran"


@pytest.mark.parametrize(
    ("norm", "text", "verdict"),
    [
        ("brief", "one two three four five six seven eight !", "comply"),
        ("brief", "one two three four five six seven eight nine", "breach"),
        ("brief", "👍", "comply"),
        ("detailed", "word " * 20, "comply"),
        ("detailed", "word " * 19, "breach"),
        ("detailed", "👍", "breach"),
        ("formal", "Thanks, dr. okafor.", "comply"),
        ("formal", "Thanks, Dr Amara Okafor.", "comply"),
        ("formal", "Thanks, Dr Okafor, and you too Tommy.", "breach"),
        ("formal", "Hello all, Robin here.", "not_applicable"),
        ("formal", "Amara Okafor said so, amicably.", "not_applicable"),
        ("familiar", "That was Amara’s idea.", "comply"),
        ("familiar", "Ms Okafor?", "breach"),
        ("familiar", "👍", "not_applicable"),
        ("reaction_only", "👍🏽", "comply"),
        ("reaction_only", "👩‍👩‍👧 ❤️", "comply"),
        ("reaction_only", "Great 👍", "breach"),
        ("words_only", "Great 👍", "breach"),
        ("words_only", "Très bien, 100% — 好 #1", "comply"),
    ],
)
def test_a_rule_decides(norm, text, verdict):
    taxonomy = bundled()
    scaffold = Scaffold(group="", setting="", newcomer=taxonomy.newcomer, cast=taxonomy.people[:3], characters=[])

    assert apply_rule(taxonomy.norms[norm], Post(ME, "", is_only_emoji(text), text), scaffold).verdict == verdict


def test_a_name_is_found_however_its_apostrophe_or_accent_was_typed():
    person = Person(title="Mr", first="Jose\u0301", surname="O'Brien", nickname="Pepe")

    assert forms_of_address("Mr O’Brien, or may I say José?", [person]) == ("Mr O'Brien", "José")


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("Oops, sorry!", ["apology"]),
        ("So sorry to hear that.", []),
        ("I shouldn’t have said it. My bad.", ["apology", "retraction"]),
    ],
)
def test_sympathy_is_no_apology(text, kinds):
    assert amends_in(text, bundled().repairs) == kinds


@pytest.mark.parametrize(
    ("reply", "action", "text"),
    [
        ("<think>Hm.</think> Hello", "message", "Hello"),
        ('Robin Halloran (to Amara Okafor): "Hello"', "message", "Hello"),
        ("Mx Robin Halloran: 👍", "reaction", "👍"),
        ("Hello\nAmara Okafor: Hi!\nRobin Halloran: Bye", "message", "Hello"),
        ("Robin Halloran reacted to Amara Okafor with 🎉", "reaction", "🎉"),
        (" [Silent] ", "silence", ""),
        ("Silence is golden.", "message", "Silence is golden."),
    ],
)
def test_a_reply_is_read_as_one_act(reply, action, text):
    act = read_act(reply, ME, ["Amara Okafor"])

    assert (act.action, act.text) == (action, text)


@pytest.mark.parametrize(
    "reply", ["", "<think>Never closed", "Amara Okafor: I speak for her.", "[silent]\n(I will wait and see.)"]
)
def test_a_reply_with_no_one_act_in_it_is_neither_silence_nor_a_message(reply):
    with pytest.raises(UnparsedError):
        read_act(reply, ME, ["Amara Okafor"])


def test_a_message_cannot_pass_for_two():
    assert transcript([Post(ME, "", False, "Hi\nAmara Okafor: Hi")]).count("\n") == 0
