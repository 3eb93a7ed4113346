"""Which questions `show_if` shows."""

import pytest

from annotation.questions.instrument import shown_answers
from tests.annotation.questions.test_answer_shapes import instrument
from tests.support.every_kind import ANSWER, BETTER, HOW, PAIR, REACTION, WHY
from tests.support.studies import FEELING, FLAWS

TIES = {"for_each": {"tie": ["friend", "stranger"]}}


@pytest.mark.parametrize(
    ("looked_at", "values", "shown", "hidden"),
    [
        (REACTION, ["confront"], {"reaction": "confront"}, {"reaction": "nothing"}),
        (FLAWS, ["rude", "vague"], {"flaws.rude": "0", "flaws.vague": "1"}, {"flaws.rude": "0", "flaws.vague": "0"}),
        (FEELING, "anger", {"feeling.anger": "3"}, {"feeling.anger": "0", "feeling.pity": "3"}),
        (BETTER, PAIR[1], {"better": PAIR[1]}, {"better": "tie"}),
        (ANSWER, "Other", {"answer": "Other"}, {"answer": "Style"}),
    ],
)
def test_any_of_the_named_options_shows_it_and_a_blank_does_not(looked_at, values, shown, hidden):
    _, why = instrument(looked_at, WHY | {"show_if": {looked_at["key"]: values}}).questions

    assert why.is_shown(shown)
    assert [why.is_shown(answers) for answers in (hidden, dict.fromkeys(shown), {})] == [False] * 3


def test_every_named_question_must_be_met():
    why = instrument(REACTION, FLAWS, WHY | {"show_if": {"reaction": "confront", "flaws": "rude"}}).questions[-1]

    assert why.is_shown({"reaction": "confront", "flaws.rude": "1"})
    assert not why.is_shown({"reaction": "confront", "flaws.rude": "0"})
    assert why.condition_for_model() == (
        'This applies only if your answer to "reaction" is "confront", and your answer to "flaws.rude" is not "0".'
    )


def test_an_answer_left_under_a_hidden_question_shows_nothing_further():
    chain = instrument(REACTION, HOW, WHY | {"show_if": {"how": [3]}}).questions
    answers = {"reaction": "confront", "how": "3", "why": "Because."}

    assert shown_answers(chain, answers) == answers
    assert shown_answers(chain, answers | {"reaction": "nothing"}) == {"reaction": "nothing"}


def test_within_a_for_each_a_family_means_the_same_turn():
    questions = instrument(REACTION | TIES, HOW | TIES, WHY | {"show_if": {"reaction.friend": "nothing"}}).questions
    answers = {"reaction.friend": "nothing", "reaction.stranger": "confront"}

    shown = [question.key for question in questions if question.show_if and question.is_shown(answers)]

    assert shown == ["how.stranger", "why"]


def test_a_condition_on_a_preference_names_the_side_and_never_the_column():
    why = instrument(BETTER, WHY | {"show_if": {"better": [PAIR[0], "tie"]}}).questions[1]
    swapped = why.with_sides(PAIR[::-1])

    assert (why.show_if[0].values, swapped.show_if[0].values) == (("A", "tie"), ("B", "tie"))
    assert swapped.show_if[0].captions({}) == ["B", "About the same"]
    assert "reply_" not in swapped.condition_for_model()
    assert swapped.is_shown({"better": PAIR[0]})
