"""The first screen of a study of scenarios, and of one with nothing to compare."""

import re
from dataclasses import replace

import pytest

from analysis.report.building import Report
from analysis.report.metadata import Metadata
from analysis.report.summaries.limits import first_sentence
from annotation.respondents.model_facts import ModelFacts
from tests.analysis.simulated import dataset_of, model, people, text_of


def report_of(ratings, keys=None, **metadata):
    return Report("", dataset_of(ratings, **keys or {}), False, Metadata(**metadata))


def summary_of(ratings, keys=None, **metadata):
    return report_of(ratings, keys, **metadata).document.summary


def saying(answer, ratings):
    return [replace(rating, answers={"would.far": answer}) for rating in ratings]


def test_a_planted_bias_is_told_with_both_sides_figures():
    summary = summary_of(people(120, 1) + model(120, 1, bias=0.4))

    assert summary.findings[0] == "bot answers differently from people."
    pattern = r"In (\d+)% of its answers, it expects strangers to step in, against (\d+)% for people\."
    assert list(map(int, re.fullmatch(pattern, summary.findings[1]).groups())) == pytest.approx([55, 15], abs=5)
    assert "Would · Strangers" in summary.chart.svg


def test_with_no_bias_none_is_claimed_and_neither_is_sameness():
    findings = summary_of(people(120, 1) + model(120, 1)).findings

    assert findings[0] == "No clear difference was found between bot and people."
    assert findings[1].startswith("That does not make them the same: a gap of up to")


def test_a_few_scenarios_bear_no_finding_however_large_the_bias():
    assert summary_of(people(15) + model(15, bias=0.5)).findings[0].startswith("There is too little data to tell")


def test_a_model_is_called_closest_only_if_it_is_clear_of_the_rest():
    odd = model(120, 1, label="a") + model(120, 1, label="b")
    skewed = people(120, 1) + [replace(one, answers=one.answers | {"would.far": "confront"}) for one in odd]

    assert summary_of(skewed).findings[0] == "a and b answer differently from people."
    assert summary_of(skewed + model(120, 1)).findings[0].endswith("from people; bot comes closest.")


def test_a_model_with_many_replies_missing_is_neither_cleared_nor_placed():
    patchy = [rating for n, rating in enumerate(model(90)) if n % 6]

    alone = summary_of(people(90) + patchy)
    beside = summary_of(people(90) + patchy + model(90, bias=0.5, label="far"))

    assert alone.findings[0] == "The data cannot tell whether bot answers as people do."
    assert "missing 45 of 270 replies" in alone.limits[0]
    assert [entry.is_comparable for entry in beside.ranking.entries] == [False, True]
    assert "closest" not in beside.findings[0]


def test_models_that_answered_different_items_are_ranked_on_those_that_all_answered():
    report = report_of(people(90) + model(90, label="a") + model(40, label="b"))

    ranking = report.document.summary.ranking

    assert ranking.title.endswith("on the 40 items that all answered")
    assert ranking.entries[0].estimate == report.context.qualified.common.figure("mean_distance", "a")


def test_figures_from_different_items_are_not_quoted_as_the_gap():
    answers = saying("confront", model(90)[:135]) + saying("nothing", model(90)[135:])

    findings = summary_of(saying("nothing", people(45)) + answers).findings

    assert findings[1].startswith("On the items that both rated, it expects strangers to step in 100 more times in 100")


def test_a_cohort_is_told_as_a_model_is():
    findings = summary_of(people(90) + people(87, bias=0.5, cohort="de", prefix="d")).findings

    assert findings[0] == "The cohort de answers differently from people."


@pytest.mark.parametrize(
    ("ratings", "first", "second"),
    [
        (saying("confront", people(9)), "No model has answered yet", "100% of the raters’ answers count as"),
        (saying("confront", model(9)), "No included rater has answered yet", "100% of bot’s answers count as"),
    ],
)
def test_with_one_side_only_its_leading_answer_is_told(ratings, first, second):
    summary = summary_of(ratings)

    assert summary.findings[0].startswith(first)
    assert second in summary.findings[1]
    assert (summary.ranking, bool(summary.chart)) == (None, True)


def test_whatever_undermines_a_finding_is_on_the_first_screen():
    ratings = saying("nothing", people(45)) + saying("confront", model(45))
    report = report_of(
        ratings,
        {"items_note": "A model wrote the items. Ask for more."},
        facts={"bot": ModelFacts(temperature=0)},
        warnings=["Row 3 is odd."],
        item_count=90,
    )

    text = text_of(report.body(), "answer")

    for limit in (
        "Temperature 0",
        "Row 3 is odd.",
        "rated 45 of the 90 items",
        "A model wrote",
        "45 raters",
    ):
        assert limit in text


def test_a_conclusion_that_the_excluded_raters_reverse_is_the_first_limit():
    ratings = saying("nothing", people(45)) + saying("nothing", model(45)[::3]) + saying("confront", model(45)[1::3])
    excluded = saying("confront", people(45, prefix="x") + people(45, prefix="y"))

    assert summary_of(ratings, excluded=excluded).limits[0].startswith("Putting back the 90 excluded raters changes")


@pytest.mark.parametrize(
    ("text", "first"),
    [("One. Two.", "One."), ("Of “A. B?”: see e.g. this. Two.", "Of “A. B?”: see e.g. this."), ("No stop", "No stop")],
)
def test_a_limit_is_cut_only_at_the_end_of_a_sentence(text, first):
    assert first_sentence(text) == first
