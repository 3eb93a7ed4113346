"""Faults of other tools, through the whole results table. tests/analysis/stats/ has each on its own statistic."""

import pytest

from analysis.data.dataset import Dataset
from analysis.results.computing import compute_results, result_rows
from annotation.respondents.ratings import Rating
from annotation.spec import MeasureSpec, Questionnaire

LABELS = ["never", "rarely", "sometimes", "often", "always"]  # not in the alphabet's order
QUESTIONS = Questionnaire.model_validate({"questions": [{"key": "q", "type": "scale", "text": "?", "options": LABELS}]})


def ratings(*items, kind="human"):
    """From one tuple of points on the scale per item. None is a blank."""
    return [
        Rating(
            "model" if kind == "model" else f"rater {position}",
            kind,
            f"item {item}",
            "",
            position if kind == "model" else 0,
            {"q": None if point is None else LABELS[point - 1]},
        )
        for item, points in enumerate(items)
        for position, point in enumerate(points)
    ]


def table(rows, source="human", questions=QUESTIONS):
    header, *figures = result_rows(compute_results(Dataset(questions, rows)))
    figures = [dict(zip(header, figure, strict=True)) for figure in figures]
    return {row["metric"]: row for row in figures if row["source"] == source and not row["group"]}


def values(found, *metrics):
    return [found[metric]["estimate"] for metric in metrics]


def test_identical_answers_leave_alpha_and_kappa_undefined_with_the_reason():
    found = table(ratings((1, 1, 1), (1, 1, 1)))

    assert values(found, "alpha_nominal", "fleiss_kappa", "raw_agreement") == [None, None, 1]
    assert all("are the same" in found[metric]["note"] for metric in ("alpha_nominal", "fleiss_kappa"))


@pytest.mark.parametrize("step", [1, -1])
def test_ranks_come_from_the_scale_and_not_from_row_order_or_spelling(step):
    found = table(ratings((4, 5), (1, 2), (3, 3), (1, 1), (5, 2))[::step])

    alphas = values(found, "alpha_nominal", "alpha_ordinal", "alpha_interval")
    assert alphas == pytest.approx([0.3077, 0.6184, 0.5520], abs=5e-5)


def test_a_blank_is_never_a_category():
    found = table(ratings((1, 1, None), (2, 2, 2), (None, 1, 1)))

    assert (found["alpha_nominal"]["estimate"], found["share"]["n"]) == (1, 7)


def test_items_that_share_a_question_are_separate_units():
    alpha = table(ratings((1, 1), (2, 2), (1, 1), (2, 2)))["alpha_nominal"]

    assert (alpha["estimate"], alpha["n"]) == (1, 4)


def test_items_may_have_unequal_numbers_of_answers():
    found = table(ratings((1, 1, 1), (1, 2), (2, 2, 2, 2)))

    assert values(found, "alpha_nominal", "fleiss_kappa") == pytest.approx([0.6, 1 / 3])


@pytest.mark.parametrize(
    ("points", "bits"), [((1, 1, 1, 1, 1, 1), "0.0"), ((1, 1, 1, 2, 2, 2), "1.0"), ((1, 1, 2, 3), "1.5")]
)
def test_entropy_is_in_bits_and_never_minus_zero(points, bits):
    assert repr(table(ratings(points))["entropy_bits"]["estimate"]) == bits


@pytest.mark.parametrize("points", [(1, 1, 2, 2), (2, 2, 1, 1), (2, 1, 1, 2)])
@pytest.mark.parametrize("choice", [1, 2])
def test_a_tie_favours_neither_option_in_any_row_order(points, choice):
    found = table(ratings(points) + ratings((choice,), kind="model"), source="model")

    assert values(found, "agreement", "human_agreement") == [0.5, 0]


@pytest.mark.parametrize("points", [(1, 1, 2, 2), (2, 1, 2, 1)])
def test_the_comparison_says_how_many_ties_there_are_and_how_they_are_treated(points):
    measure = MeasureSpec(key="rare", of=["q"], any_of=["rarely"])
    rows = ratings(points, (2, 2, 2, 1)) + ratings((2,), (2,), kind="model")

    ties = table(rows, questions=QUESTIONS.model_copy(update={"measures": [measure]}))["gold_ties"]

    assert ties["estimate"] == 1
    assert "left out" in ties["note"]
