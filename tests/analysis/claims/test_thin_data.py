"""Few raters, an unmarked "don't know" and sources with nothing in them: the report says so first, and no more."""

from dataclasses import replace
from random import Random

import pytest

from analysis.report.building import Report, file_report
from analysis.report.metadata import Metadata
from analysis.results.computing import Address
from annotation.respondents.queries import ModelFacts
from tests.analysis.simulated import SPEC, dataset_of, model, people, text_of
from tests.support.studies import write_ratings, write_study

WRONG = SPEC["questions"][1] | {"options": ["1", "2", "3", "99"]}


def report_of(ratings, facts=None, **keys):
    return Report("", dataset_of(ratings, **keys), False, Metadata(facts=facts or {}))


def opening(report):
    return text_of(report.body(), "summary")


def panel(size):
    """Each rates all 60 items."""
    return [replace(rating, respondent=rating.respondent[:2]) for rating in people(60)[: size * 60]]


def blank(ratings):
    return [replace(rating, answers={}) for rating in ratings]


def not_knowing(ratings, share, wrong=None):
    rng = Random(0)
    return [
        replace(r, answers=r.answers | {"wrong": "99" if rng.random() < share else wrong or r.answers["wrong"]})
        for r in ratings
    ]


def test_few_raters_are_said_first_and_stop_a_claim_of_no_gap():
    text = opening(report_of(panel(3) + model(60)))

    assert text.startswith("The figures rest on only 3 raters.")
    assert "with so few raters, the intervals leave room" in text
    assert "in the mean of “Wrong”" in text
    assert "shows no gap" not in text
    assert "cannot tell its answers" not in text


def test_one_rater_bears_no_claim():
    report = report_of(panel(1) + model(60, bias=0.5))

    assert opening(report).startswith("The figures rest on one rater")
    assert "that takes more than one rater" in opening(report)
    assert not report.context.findings.clear_results()


def test_two_raters_bear_no_claim_about_distance():
    assert "not tested, as that takes three raters" in opening(report_of(panel(2) + model(60)))


def test_an_unmarked_dont_know_is_said_first_and_stops_the_claim_about_the_mean():
    report = report_of(people(120) + not_knowing(model(120), 0.3), questions=[SPEC["questions"][0], WRONG])

    text, mean_gap = opening(report), report.results[Address("mean_gap", "wrong", "", "bot")]

    assert text.startswith("No claim is made from the means of “Wrong”: '99' does not look like a point")
    assert "on a scale of" not in text
    assert "chooses “99” for “Wrong”" in text
    assert mean_gap.p is None
    assert "off_scale" in mean_gap.note


def test_every_figure_that_counts_an_unmarked_dont_know_says_so_and_is_not_tested():
    curves = [{"label": "By wrongness", "measure": "steps_in", "of": "would", "predictors": ["wrong"]}]
    ratings = not_knowing(people(60), 0.2) + model(60)

    report = report_of(ratings, questions=[SPEC["questions"][0], WRONG], curves=curves)

    slope = report.results[Address("curve_slope", "steps_in.would.far", "wrong", "bot")]
    assert slope.value is not None
    assert slope.p is None
    for anchor in ("ratings", "curves", "agreement"):
        assert "does not look like a point of the scale" in text_of(report.body(), anchor)


def test_a_files_report_gives_the_advice_on_an_unmarked_dont_know_once(tmp_path):
    ratings, questions = write_ratings(tmp_path, "ann,human,1m,wrong,99"), write_study(tmp_path, questions=[WRONG])

    assert opening(file_report(ratings, questions)).count("off_scale: [99]") == 1


def test_an_answer_off_the_scale_is_told_beside_the_mean_and_is_no_missing_reply():
    measures = [*SPEC["measures"], {"key": "harsh", "of": "wrong", "any_of": ["3"]}]
    questions = [SPEC["questions"][0], WRONG | {"off_scale": ["99"]}]

    report = report_of(people(120) + not_knowing(model(120), 0.3, "3"), questions=questions, measures=measures)

    assert "higher than people do on a scale of 1 to 3" in opening(report)
    assert "and chooses “99” for “Wrong”" in opening(report)
    assert not report.context.findings.bounds
    assert report.caveats == []


def test_a_baseline_cohort_with_nobody_in_it_is_said_to_be_replaced():
    text = opening(report_of(people(40, cohort="de") + model(40), baseline_cohort="us"))

    assert text.startswith("The cohort us is meant to be the baseline, and has no included rater.")
    assert "In its place: the cohort de." in text


@pytest.mark.parametrize("empty", [blank(model(40)), blank(people(6, cohort="pilot", prefix="p"))])
def test_a_source_with_no_answers_is_compared_nowhere(empty):
    body = report_of(people(40) + empty).body()

    assert "has given no answers" in text_of(body, "summary")
    assert 'id="likeness"' not in body
    assert "under-prediction" not in body
    assert "undefined" not in text_of(body, "agreement")


def test_with_one_rater_an_item_nothing_is_said_of_ties_or_agreement():
    body = report_of(people(60)[:60] + model(60)).body()

    assert "0 of 0" not in body
    assert 'id="agreement"' not in body
    assert "no item has answers from two" in text_of(body, "methods")


def test_a_temperature_that_was_only_asked_for_is_not_said_to_have_applied():
    text = opening(report_of(people(40) + model(40), {"bot": ModelFacts(temperature_asked_for=0)}))

    assert "It was asked to run at temperature 0" in text
    assert "It ran at" not in text
