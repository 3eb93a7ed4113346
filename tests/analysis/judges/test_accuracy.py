from random import Random

import numpy as np
import pytest
from scipy.stats import binomtest

from analysis.judges.accuracy import accuracy_results
from analysis.results.computing import compute_results
from analysis.results.table import Address
from annotation.files.study_file.items import ItemRow
from annotation.respondents.ratings import Rating
from tests.analysis import simulated
from tests.analysis.judges.labelled import TONE, dataset_of, flipped, judged, labels, rated

GRADE = {"key": "grade", "type": "scale", "text": "?", "options": ["1", "2", "5", "dk"], "off_scale": ["dk"]}


def figures(dataset, question="tone", source="bot"):
    results = accuracy_results(dataset)
    return lambda metric, option="": results[Address(metric, question, option, source)]


def test_a_worked_example_gives_every_figure():
    reference = ["polite"] * 30 + ["rude"] * 20
    answers = ["polite"] * 27 + ["rude"] * 3 + ["polite"] * 8 + ["rude"] * 12

    figure = figures(dataset_of(rated("ann", reference) + judged("bot", answers)))

    chance = 0.6 * 0.7 + 0.4 * 0.3
    expected = {
        ("accuracy", ""): (0.78, 50),
        ("majority_accuracy", ""): (0.6, 50),
        ("accuracy_gain", ""): (0.18, 50),
        ("balanced_accuracy", ""): (0.75, 50),
        ("cohen_kappa", ""): ((0.78 - chance) / (1 - chance), 50),
        ("option_precision", "polite"): (27 / 35, 35),
        ("option_recall", "rude"): (0.6, 20),
        ("confusion", "rude>polite"): (8, 50),
        ("confusion", "polite>rude"): (3, 50),
    }
    for address, (value, n) in expected.items():
        estimate = figure(*address)
        assert (estimate.value, estimate.n) == (pytest.approx(value), n), address
        assert estimate.low < estimate.value < estimate.high, address


def test_the_interval_of_accuracy_is_close_to_the_binomial_one():
    reference = labels(400)

    accuracy = figures(dataset_of(rated("ann", reference) + judged("bot", flipped(reference, 4))))("accuracy")

    wilson = binomtest(300, 400).proportion_ci(method="wilson")
    assert (accuracy.low, accuracy.high) == pytest.approx((wilson.low, wilson.high), abs=0.006)


@pytest.mark.parametrize(("every", "right"), [(1, 0), (None, 40)])
def test_a_judge_that_is_always_wrong_or_always_right_gets_the_exact_interval(every, right):
    reference = labels(40)

    figure = figures(dataset_of(rated("ann", reference) + judged("bot", flipped(reference, 1) if every else reference)))

    exact = binomtest(right, 40).proportion_ci()
    assert (figure("accuracy").low, figure("accuracy").high) == pytest.approx((exact.low, exact.high))
    assert figure("accuracy").note == ""
    for address in [("balanced_accuracy", ""), ("option_recall", "rude"), ("confusion", "rude>polite")]:
        assert figure(*address).low < figure(*address).high


def test_an_items_samples_weigh_one_together():
    ratings = rated("ann", ["polite", "rude"]) + judged("bot", ["polite", "rude"])
    for sample in (1, 2, 3):
        ratings += judged("bot", ["rude"], sample=sample)

    figure = figures(dataset_of(ratings))

    assert (figure("accuracy").value, figure("confusion", "polite>rude").value) == (0.625, 0.75)


def test_a_tie_is_counted_and_left_out_until_it_is_adjudicated():
    ratings = rated("ann", ["polite", "polite", "polite"]) + rated("bo", ["polite", "rude", "polite"])
    ratings += judged("bot", ["polite", "rude", "rude"])

    def counts(references):
        dataset = dataset_of(ratings, references=references)
        people, accuracy = figures(dataset, source="human"), figures(dataset)("accuracy")
        return people("reference_ties").value, people("reference_adjudicated").value, accuracy.value, accuracy.n

    assert counts({}) == (1, 0, 0.5, 2)
    assert counts({("i1", "tone"): "rude", ("i2", "tone"): "rude"}) == (0, 2, 1, 3)


def test_adjudication_changes_no_figure_of_the_raters_own():
    reference = labels(20)
    ratings = rated("ann", reference) + rated("bo", flipped(reference, 3)) + judged("bot", reference)

    plain, ruled = (compute_results(dataset_of(ratings, references=one)) for one in ({}, {("i0", "tone"): "rude"}))

    for metric, source in [("alpha_nominal", "human"), ("agreement", "bot"), ("human_agreement", "bot")]:
        assert plain[Address(metric, "tone", "", source)] == ruled[Address(metric, "tone", "", source)]


def test_weighted_kappa_follows_the_scales_values_and_leaves_out_what_is_off_it():
    rng, options = Random(1), GRADE["options"]
    reference = rng.choices(options, k=80)
    answers = [one if rng.random() < 0.5 else rng.choice(options) for one in reference]

    figure = figures(
        dataset_of(rated("ann", reference, key="grade") + judged("bot", answers, key="grade"), [GRADE]), "grade"
    )

    x, y = np.array([pair for pair in zip(reference, answers, strict=True) if "dk" not in pair], dtype=float).T
    by_definition = 1 - np.mean((x - y) ** 2) / np.mean((x[:, None] - y) ** 2)
    assert (figure("weighted_kappa").value, figure("weighted_kappa").n) == (pytest.approx(by_definition), len(x))
    assert figure("accuracy").n == 80


def test_what_cannot_be_worked_out_is_undefined_and_says_why():
    figure = figures(dataset_of(rated("ann", ["polite"] * 12) + judged("bot", ["polite"] * 12)))

    assert (figure("accuracy").value, figure("balanced_accuracy").value, figure("accuracy_gain").value) == (1, 1, 0)
    for address in [("cohen_kappa", ""), ("option_precision", "rude"), ("option_recall", "rude")]:
        assert figure(*address).value is None
        assert figure(*address).note


def test_a_model_is_scored_only_on_what_it_answered_and_so_is_the_score_to_beat():
    reference = ["polite"] * 6 + ["rude"] * 4

    figure = figures(dataset_of(rated("ann", reference) + judged("bot", [None] * 5 + ["rude"] * 5)))

    assert (figure("accuracy").value, figure("accuracy").n, figure("majority_accuracy").value) == (0.8, 5, 0.8)


def test_questions_weigh_equally_in_the_mean_and_a_number_is_not_marked():
    flaws = {"key": "flaws", "type": "multi", "text": "?", "options": ["long", "vague", "false"]}
    blame = {"key": "blame", "type": "number", "text": "?", "min": 0, "max": 9}
    ticks = {"flaws.long": "1", "flaws.vague": "0", "flaws.false": "0"}
    ratings = [Rating("ann", "human", "i0", "", 0, {"tone": "rude", "blame": "3", **ticks})]
    ratings.append(Rating("bot", "model", "i0", "", 0, {"tone": "polite", "blame": "3", **ticks}))

    dataset = dataset_of(ratings, [TONE, flaws, blame])

    assert figures(dataset, "")("mean_accuracy").value == 0.5
    assert "blame" not in {address.question for address in accuracy_results(dataset)}


def test_own_options_get_accuracy_and_nothing_by_option():
    quiz = {"key": "quiz", "type": "choice", "text": "?", "options_from": "choices"}
    lists = ["Rome|Paris", "two|four|six", "yes|no"]
    items = [ItemRow(f"i{n}", "?", "", {"choices": cell}) for n, cell in enumerate(lists)]
    ratings = rated("ann", ["Rome", "two", "no"], key="quiz") + judged("bot", ["Rome", "six", "yes"], key="quiz")

    dataset = dataset_of(ratings, [quiz], items=items, references={("i1", "quiz"): "six"})

    own = {
        address.metric: one.value
        for address, one in accuracy_results(dataset).items()
        if address[1:4] == ("quiz", "", "bot")
    }
    assert own == pytest.approx({"accuracy": 2 / 3, "majority_accuracy": 1 / 3, "accuracy_gain": 1 / 3})
    assert not any(address.option for address in accuracy_results(dataset))


def test_a_large_confusion_matrix_keeps_the_cells_that_occur():
    options = [f"o{number}" for number in range(30)]
    question = TONE | {"options": options}

    results = accuracy_results(dataset_of(rated("ann", options) + judged("bot", ["o0"] * 30), [question]))

    cells = {address.option: one.value for address, one in results.items() if address.metric == "confusion"}
    assert cells == {f"{option}>o0": 1 for option in options}


def test_a_study_with_headline_measures_is_scored_only_once_it_has_right_answers():
    ratings = simulated.people(12) + simulated.model(12)

    assert accuracy_results(simulated.dataset_of(ratings)) == {}
    assert accuracy_results(simulated.dataset_of(ratings, options={"references": {("i0", "wrong"): "2"}}))


def test_a_biased_judges_rate_is_corrected_even_when_most_items_are_labelled():
    reference = labels(300, share_polite=0.5)
    lenient = ["polite" if number % 2 else answer for number, answer in enumerate(reference)]

    results = compute_results(dataset_of(rated("ann", reference[:200]) + judged("bot", lenient)))

    raw, corrected = (results[Address(metric, "tone", "polite", "bot")] for metric in ("share", "ppi_share"))
    assert corrected.low < 0.5 < corrected.high < raw.low
