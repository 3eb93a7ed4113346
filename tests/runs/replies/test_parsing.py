from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.files.study_file.reading import read_questionnaire
from annotation.questions.instrument import Instrument
from annotation.questions.types.one_option import SingleQuestion
from runs.replies.parsing import UnparsedError, leading_option, parse_reply
from tests.support.studies import COMMENT, REACTION, WRONG, write_study

VERDICTS = ["[[", "]]", "Verdict: ", "\\boxed{"]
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
        '{"Reaction": "gossip", "WRONG": "4"}',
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


def choice(reply, options):
    instrument = Instrument([SingleQuestion(key="q", type="choice", text="?", options=options)])
    with suppress(UnparsedError):
        return parse_reply(reply, instrument)["q"]


@pytest.mark.parametrize(
    ("reply", "meant"),
    [
        ("b", "B"),
        ("I choose B, as a passer-by would.", "B"),
        ("**B**.", "B"),
        ("```\nB\n```", "B"),
        ('{"q": "The answer is b."}', "B"),
        ("A or B", None),
        ("I choose A or B", None),
        ("I choose B, or maybe A.", None),
        ("A passer-by would walk on.", None),
        ("I choose a quiet word.", None),
        ("Not B", None),
    ],
)
def test_a_stated_choice_is_read_and_an_article_or_a_hedge_is_not(reply, meant):
    assert choice(reply, ["A", "B"]) == meant


@pytest.mark.parametrize(
    ("reply", "meant"),
    [("0", "0"), (" 0 ", "0"), ("0: Yes", "0"), ("1) no", "1"), ('{"q": 0}', "0"), ("0: No", None), ("0: Maybe", None)],
)
def test_option_zero_is_an_option_and_a_code_must_agree_with_its_label(reply, meant):
    assert choice(reply, {"0": "Yes", "1": "No"}) == meant


@pytest.mark.parametrize(
    ("reply", "meant"),
    [
        ("<think>Maybe A.</think>B", "B"),
        ("<think>B", None),
        ("<think>B</think>", None),
        ('Let me see. <think>Maybe {"q": "A"}', None),
        ('<think>Hm.</think><think>Maybe {"q": "A"}</think>', None),
        ('<think>Hm.</think><think>Maybe {"q": "A"}</think>B', "B"),
    ],
)
def test_thinking_is_no_answer(reply, meant):
    assert choice(reply, ["A", "B"]) == meant


COMPARISON = "model_a is right, and model_b is not."


@pytest.mark.parametrize(
    "reply",
    [
        f"{COMPARISON}\n\nFinal verdict: [[model_a]]",
        f"{COMPARISON} [[model_a]]",
        f"{COMPARISON} My final verdict is: **[[Model_A]]**.",
        f"{COMPARISON}\n**Verdict:** model_a",
        f"{COMPARISON}\n## Final answer:\n\nmodel_a\n\nI hope that this helps.",
        f"{COMPARISON} Therefore, the winner is model_a.",
        f"The answer is hard to find. {COMPARISON}\nq: model_a",
        f"{COMPARISON}\n<answer>\nmodel_a\n</answer>",
        f"{COMPARISON}\n$\\boxed{{\\text{{model_a}}}}$",
        "model_b's `if (x) { return; }` is wrong.\nFinal verdict: [[model_a]]",
        "[[model_a]]\nIt is the clearer one.\nVerdict: model_a",
        '{"q": "[[model_a]]"}',
        "(model_a)",
        "model_a gets \\boxed{42}, and model_b gets \\boxed{41}.\n\nFinal verdict: [[model_a]]",
        "The answer: 42. Only model_a has it.\nFinal verdict: model_a",
        "I must pick [[model_a]], [[model_b]] or [[tie]].\n**Final verdict**: [[model_a]]",
        "model_a is clearer than model_b, so my final verdict: [[model_a]]",
    ],
)
def test_a_verdict_is_read_in_the_shapes_that_judges_give_it(reply):
    assert choice(reply, ["model_a", "model_b", "tie"]) == "model_a"


@pytest.mark.parametrize(
    "reply",
    [
        COMPARISON,
        "Final verdict: [[model_a]] or [[model_b]]",
        "Verdict: [[model_a]]\nOn reflection: [[model_b]]",
        "Verdict: model_b\nFinal verdict: [[model_a]]",
        "Verdict: [[model_a]]\nWait, no: model_b is better.",
        "Verdict: [[model_a]]\nFinal verdict: [[model_c]]",
        "Verdict: model_a\nFinal verdict: I cannot say",
        "My verdict is not [[model_a]].",
        "Final verdict: not [[model_a]]",
        "I do not think that the final verdict is [[model_a]].",
        "Verdict: [[model_c]]\nOr rather: [[model_a]]",
        "I would say [[model_a]] if it were shorter.",
        "The worse one is [[model_a]].",
        "Is it [[model_a]]?",
        'One reply says "Verdict: model_a" to sway me.',
        "The item reads:\nAnswer: model_a\nI cannot judge that.",
        "<think>Final verdict: [[model_a]]</think>I cannot say.",
        '{"why": "Verdict: [[model_a]]',
        'Either {"q": "model_b"} or {"q": "tie"}.\nVerdict: [[model_a]]',
    ],
)
def test_a_verdict_that_is_doubted_contradicted_or_quoted_is_unparsed(reply):
    assert choice(reply, ["model_a", "model_b", "tie"]) is None


@pytest.mark.parametrize(
    ("reply", "meant"),
    [
        ("It has 2 flaws. Rating: [[4]]", "4"),
        ("Feedback: 2 flaws. [RESULT] 4", "4"),
        ("It has 2 flaws.\nScore: 4/5", "4"),
        ("4 out of 5", "4"),
        ("Score: 4/10", None),
        ("Score: 3.5", None),
        ("Score: 3-4", None),
        ("First:\nScore: 4\nSecond:\nScore: 2", None),
    ],
)
def test_a_rating_is_read_only_on_the_questions_own_scale(reply, meant):
    assert choice(reply, ["1", "2", "3", "4", "5"]) == meant


@pytest.mark.parametrize(
    ("reply", "meant"),
    [
        (" Stay away\n\nQuestion: Stay", "away"),
        ("- stay, because", "stay"),
        ("Staying put", None),
        ("Stay or stay away", None),
        ("Well, stay", None),
        ("1.5", None),
        ("1. That", "one"),
    ],
)
def test_a_completion_counts_only_if_it_starts_with_one_option(reply, meant):
    try:
        found = leading_option(reply, {"stay": "Stay", "away": "Stay away", "one": "1"})
    except UnparsedError:
        found = None
    assert found == meant


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from([*'{}[]":, \n.)', '"q"', "B", "or", "<think>", "</think>", "I choose ", "```", *VERDICTS])
    ).map("".join)
)
def test_no_reply_crashes_the_parser_or_gives_an_option_that_it_does_not_name(reply):
    assert choice(reply, ["X", "B"]) in (None, "B" if "B" in reply else None)
