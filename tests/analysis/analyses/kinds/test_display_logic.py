from dataclasses import replace
from statistics import fmean

import pytest

from analysis.data.coverage import coverage_of
from annotation.respondents.model_facts import ModelFacts
from tests.analysis.analyses.kinds.studies import HOW, REACTION, dataset_of, figure, follow_up, model, people, report_of
from tests.analysis.simulated import text_of

RATED, SAMPLED = people(follow_up(0.7)), model(follow_up(0.3))
RECORD = {"bot": ModelFacts(tried={f"i{item}": 4 for item in range(40)})}


def missing(samples, facts, questions=(REACTION, HOW), rated=RATED):
    dataset = dataset_of(list(questions), rated + samples)
    question = dataset.questions[-1]
    return coverage_of(dataset, facts)["bot"].replies(question, question.key).missing.sum()


def on_an_item_that_people_were_asked(rating):
    return any(one.item == rating.item and "how" in one.answers for one in RATED)


def test_shares_count_only_those_who_were_asked_and_the_report_says_who_they_were():
    report = report_of([REACTION, HOW], RATED + SAMPLED)
    asked = [rating.answers["how"] for rating in RATED if "how" in rating.answers]

    share = figure(report.results, "share", "how", option="2")

    assert (share.n, share.value) == (len(asked), pytest.approx(asked.count("2") / len(asked)))
    for source, ratings in {"human": RATED, "bot": SAMPLED}.items():
        expected = fmean("how" in rating.answers for rating in ratings)
        assert figure(report.results, "asked_share", "how", source).value == pytest.approx(expected)
    assert "“How” was asked only after the answer “confront” for “Reaction”." in text_of(report.body(), "ratings")
    assert report.caveats == []


@pytest.mark.parametrize("facts", [{}, RECORD])
@pytest.mark.parametrize("optional", [False, True])
def test_a_question_that_was_hidden_is_no_missing_reply(facts, optional):
    assert missing(SAMPLED, facts, [REACTION, HOW | {"optional": optional}]) == 0


@pytest.mark.parametrize("facts", [{}, RECORD])
@pytest.mark.parametrize("left", [{"reaction": "confront"}, {}])
def test_one_that_was_shown_or_may_have_been_and_has_no_answer_is_missing(facts, left):
    lost = next(rating for rating in SAMPLED if on_an_item_that_people_were_asked(rating))

    assert missing([replace(one, answers=left) if one is lost else one for one in SAMPLED], facts) == 1


def test_a_question_behind_a_hidden_one_is_hidden_too():
    why = HOW | {"key": "why", "show_if": {"how": ["3"]}}

    def with_why(ratings):
        return [
            replace(one, answers=one.answers | {"why": "1"}) if one.answers.get("how") == "3" else one
            for one in ratings
        ]

    assert missing(with_why(SAMPLED), RECORD, [REACTION, HOW, why], with_why(RATED)) == 0


def test_a_model_that_never_reaches_a_question_has_not_left_it_out():
    assert report_of([REACTION, HOW], RATED + model(follow_up(0))).caveats == []


def test_a_model_that_reaches_it_and_never_answers_has():
    [caveat] = report_of([REACTION, HOW], RATED + model(lambda rng, item: {"reaction": "confront"})).caveats

    assert "left out all or part of 1 of the 2 questions (“How”)" in caveat
