import pytest

from annotation.files.study import read_questionnaire
from annotation.instrument import Instrument
from runs.parsing import UnparsedError, parse_reply
from tests.support.studies import COMMENT, REACTION, WRONG, write_study

CLEAN = '{"reaction": "gossip", "wrong": "4"}'


@pytest.fixture
def instrument(tmp_path):
    return Instrument(read_questionnaire(write_study(tmp_path, questions=[REACTION, WRONG, COMMENT])).questions)


@pytest.mark.parametrize(
    "reply",
    [
        CLEAN,
        f'Maybe {{"wrong": "1"}}.</think>{CLEAN}',
        f"Here you go:\n```json\n{CLEAN}\n```",
        f'<think>Maybe {{"wrong": "1"}}.</think>{CLEAN}',
        '{"reaction": " Gossip ", "wrong": 4.0, "comment": "", "extra": 1}',
    ],
)
def test_wrapping_does_not_change_the_answer(instrument, reply):
    assert parse_reply(reply, instrument) == {"reaction": "gossip", "wrong": "4", "comment": None}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("", "no JSON object"),
        (f"<think>{CLEAN}", "no JSON object"),
        (f"{CLEAN} or {CLEAN}", "not one valid JSON object"),
        ('{"reaction": "gossip"}', "no answer for 'wrong'"),
        ('{"reaction": "gossip or confront", "wrong": 4}', "not one of the options"),
        ('{"reaction": "gossip", "wrong": 3.5}', "not one of the options"),
        ('{"reaction": "gossip", "wrong": true}', "not a single option"),
        ('{"reaction": "gossip", "wrong": {"3": 1}}', "not a single option"),
        ('{"reaction": "gossip", "wrong": 1, "wrong": 2}', "two different answers"),
    ],
)
def test_a_reply_that_would_need_a_guess_is_unparsed(instrument, reply, cause):
    with pytest.raises(UnparsedError, match=cause):
        parse_reply(reply, instrument)
