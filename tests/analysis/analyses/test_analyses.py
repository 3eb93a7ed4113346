"""Each analysis against figures worked out by hand, or by other code."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from analysis.analyses.agreement import agreement_figures
from analysis.analyses.classification import classification_figures
from analysis.analyses.correlations import correlation_figures
from analysis.analyses.curves import curve_figures
from analysis.analyses.likeness import likeness_figures
from analysis.analyses.shares import share_figures, split_figures
from analysis.analyses.strengths import strength_figures
from analysis.analyses.variables import VariableTask
from analysis.data.dataset import Group, Split
from analysis.report.building import Report
from analysis.results import computing as results_module
from analysis.results.computing import Address, compute_results
from analysis.stats import firth_logistic
from analysis.stats.agreement.option_agreement import logistic_icc
from annotation.respondents.ratings import Rating
from tests.analysis.simulated import dataset_of, model, people, text_of

FEELING = {"key": "feel", "type": "pick_and_rate", "text": "?", "options": ["a", "b"], "levels": ["1", "2", "3", "4"]}
TASK = "steps_in.would.far"


def numbers(estimate):
    return estimate.value, estimate.low, estimate.high, estimate.n


def votes(kind, *items, twins=False):
    """Each item is a string of y and n."""
    word = {"y": "confront", "n": "nothing"}
    return [
        Rating("bot" if kind == "model" else f"r{i}{k}", kind, f"i{i}", f"s{i // 2}" * twins, k, {"would.far": word[v]})
        for i, item in enumerate(items)
        for k, v in enumerate(item)
    ]


def feelings(name, *pairs):
    kind = "model" if name == "bot" else "human"
    return [Rating(name, kind, f"i{i}", "", 0, {"feel.a": p[0], "feel.b": p[1]}) for i, p in enumerate(pairs)]


def test_scores_and_count_tables_give_the_same_intervals_for_models_and_for_cohorts():
    dataset = dataset_of(people(45) + people(45, cohort="de", prefix="d") + model(45, bias=0.1))

    many = share_figures(dataset) | likeness_figures(dataset)
    single = VariableTask.of(dataset, dataset.asked["wrong"], None)()

    for source in ("bot", "human:de"):
        for metric in ("share", "share_gap"):
            address = Address(metric, "wrong", "2", source)
            assert numbers(many[address]) == pytest.approx(numbers(single[address]), abs=1e-5)
        for metric in ("distance", "spread_gap", "agreement_gap"):
            expected = numbers(single[Address(metric, "wrong", "", source)])
            assert numbers(many[Address(f"mean_{metric}", "wrong", "", source)]) == pytest.approx(expected, abs=1e-5)


def test_a_contrast_is_taken_within_ratings_that_have_both_answers():
    pairs = [("confront", "nothing"), ("confront", "confront"), ("nothing", "gossip"), ("confront", None)]
    ratings = [
        Rating(f"r{n}", "human", "x", "", 0, {"would.close": a, "would.far": b}) for n, (a, b) in enumerate(pairs)
    ]

    results = share_figures(dataset_of(ratings, contrasts=[{"label": "Distance", "between": ["far", "close"]}]))

    contrast = results[Address("contrast", f"{TASK} - steps_in.would.close", "1", "human")]
    assert (contrast.value, contrast.n) == (pytest.approx(-1 / 3), 3)


def test_picks_are_counted_by_rating_by_pick_and_by_strength():
    results = share_figures(dataset_of(feelings("ann", "40", "21", "01", "00", "01"), {"questions": [FEELING]}))

    found = [results[Address(m, "feel.a", "", "human")] for m in ("picked_share", "share_of_picks", "mean_strength")]
    assert [(one.value, one.n) for one in found] == [(0.4, 5), (0.4, 5), (3, 2)]


@pytest.mark.parametrize(
    ("scoring", "precision", "recall", "always_yes", "units"),
    [
        ({}, 1.5 / 2, 1.5 / 2, 4 / 5, 3),
        ({"ties": "negative"}, 1.5 / 3, 1.5 / 2, 4 / 6, 4),
        ({"gold": "at_least_two"}, 2.5 / 3, 2.5 / 3, 6 / 7, 4),
    ],
)
def test_classification_follows_the_study_files_rule(scoring, precision, recall, always_yes, units):
    ratings = votes("human", "yyy", "yyn", "nny", "yynn", "y") + votes("model", "yy", "yn", "yn", "yy", "yy")

    results = classification_figures(dataset_of(ratings, scoring=scoring))

    found = [results[Address(metric, TASK, "", "bot")] for metric in ("precision", "recall", "always_yes_f1")]
    assert [one.value for one in found] == pytest.approx([precision, recall, always_yes])
    assert found[0].n == units


def test_with_the_scenario_as_unit_twins_pool_their_raters_and_weigh_the_same():
    ratings = votes("human", "y", "yn", "nn", "", twins=True) + votes("model", "yyyy", "n", "y", "n", twins=True)

    results = classification_figures(dataset_of(ratings, scoring={"unit": "scenario"}))

    assert [results[Address(m, TASK, "", "bot")].value for m in ("precision", "recall")] == pytest.approx([1 / 3, 0.5])


def test_the_human_baseline_scores_each_rater_against_the_others():
    results = classification_figures(dataset_of(votes("human", "yyy", "yyn", "nny"), scoring={"ties": "negative"}))

    # Predicted 1 + 2/3 + 1/3; gold 1 + 1/3; only the first item has hits.
    assert [results[Address(m, TASK, "", "human")].value for m in ("precision", "recall")] == pytest.approx([0.5, 0.75])


@pytest.mark.parametrize(("ties", "treatment"), [("drop", "is left out"), ("negative", "counts as no")])
def test_an_even_split_is_a_tie_in_any_order_and_the_report_says_how_many_and_what_became_of_them(ties, treatment):
    for order in ("yynn", "nnyy", "nyny"):
        ratings = votes("human", order, "yyy") + votes("model", "y", "y")
        report = Report("", dataset_of(ratings, scoring={"ties": ties}), False)

        assert report.results[Address("gold_ties", TASK, "", "human")].value == 1
        assert f"is a tie, and {treatment}. There is 1 tie" in text_of(report.body(), "classification")


def test_ties_are_counted_and_explained_in_a_study_with_no_measures():
    report = Report("", dataset_of(votes("human", "nyyn", "yyn", "y") + votes("model", "y", "y"), measures=[]), False)

    tied = report.results[Address("tied_items", "would.far", "", "human")]

    assert (tied.value, tied.n) == (1, 2)
    assert "tied in 1 of 2 cases" in text_of(report.body(), "likeness")


def test_a_curve_is_fitted_on_one_row_a_rating_and_leaves_out_blanks():
    ratings = people(40)
    ratings[:9] = [replace(rating, answers=rating.answers | {"would.far": None}) for rating in ratings[:9]]
    curve = {"label": "By wrongness", "measure": "steps_in", "of": "would", "predictors": "wrong"}

    results = curve_figures(dataset_of(ratings, curves=[curve]))

    rows = [(int(r.answers["wrong"]), r.answers["would.far"] == "confront") for r in ratings[9:]]
    fit, slope = firth_logistic(*zip(*rows, strict=True)), results[Address("curve_slope", TASK, "wrong", "human")]
    assert (slope.value, slope.n) == (pytest.approx(fit.slope), 111)
    assert slope.low < slope.value < slope.high
    at_3 = results[Address("curve_fit", TASK, "wrong=3", "human")].value
    assert at_3 == pytest.approx(expit(fit.intercept + 3 * fit.slope))


def test_entropy_of_strengths_drops_zeros_and_is_tested_over_cells():
    ratings = feelings("ann", "11", "22", "30", "40", "00") + feelings("bot", "21", "21", "21", "21", "21")

    results = strength_figures(dataset_of(ratings, {"questions": [FEELING]}))

    assert [results[Address("strength_entropy_bits", key, "", "human")].value for key in ("feel.a", "feel.b")] == [2, 1]
    test = results[Address("entropy_wilcoxon", "feel", "", "bot")]
    assert (test.value, test.n, test.p) == (3, 2, 0.25)
    assert results[Address("entropy_absolute_gap", "feel", "", "bot")].value == 1.5


def test_picks_are_correlated_within_ratings_that_have_both_and_charted():
    strengths = np.random.default_rng(0).integers(3, size=(40, 2)).cumsum(axis=1)
    ratings = feelings("ann", *strengths.astype(str).tolist(), ("4", None)) + feelings("bot", *["21", "22"] * 20)
    dataset = dataset_of(ratings, {"questions": [FEELING]})

    results = correlation_figures(dataset)

    own, constant = (results[Address("pick_correlation", "feel.a", "feel.b", source)] for source in ("human", "bot"))
    assert (own.value, own.n) == (pytest.approx(np.corrcoef(strengths.T)[0, 1]), 40)
    assert 0 < own.low < own.value < own.high < 1
    assert (constant.value, "must vary" in constant.note) == (None, True)
    text = text_of(Report("", dataset, False).body(), "correlations")
    assert "a with b" in text
    assert "rank correlation with the raters’ item means" in text


def test_a_source_that_was_never_asked_one_pick_of_a_measure_does_not_score_100_percent():
    ratings = feelings("ann", "10", "00") + feelings("bot", ("1", None), ("0", None))
    spec = {"questions": [FEELING], "measures": [{"key": "moved", "of": "feel", "any_of": ["a", "b"]}]}

    results = share_figures(dataset_of(ratings, spec))

    assert [results[Address("share", "moved.feel", "1", source)].value for source in ("human", "bot")] == [0.5, None]


def test_a_gap_on_too_few_scenarios_to_claim_is_not_bold_in_the_tables_either():
    def has_bold(items):
        return ' clear"' in Report("", dataset_of(people(items) + model(items, bias=0.55)), False).body()

    assert (has_bold(24), has_bold(45)) == (False, True)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("every", "is_named"), [(2, True), (15, False)])
def test_a_group_that_never_gives_an_answer_differs_only_if_the_rest_give_it_often(every, is_named, order):
    ratings = votes("human", *["nn"] * 35, *("nn" if item % every else "yy" for item in range(450)))
    dataset = dataset_of(ratings)
    never = {f"i{item}" for item in range(35)}
    groups = [Group("kind=a", "a", never), Group("kind=b", "b", set(dataset.item_keys) - never)]
    dataset.splits = [Split("kind", "items", groups[::order])]

    assert ("The largest differences" in text_of(Report("", dataset, False).body(), "splits")) == is_named


def test_ac1_of_a_rare_option_stands_beside_its_base_rate():
    results = agreement_figures(dataset_of(votes("human", *["nn"] * 118, *["yn"] * 7)))

    found = [results[Address(m, "would.far", "confront", "human")].value for m in ("option_ac1", "option_rate")]
    assert found == pytest.approx([0.940776, 0.028], abs=1e-6)


def test_ac2_weighs_near_misses_among_those_who_picked():
    ratings = feelings("ann", "10", "30", "20") + feelings("bob", "20", "30", "00")

    results = agreement_figures(dataset_of(ratings, {"questions": [FEELING]}))

    observed, chance = (8 / 9 + 1) / 2, (104 / 9) / 12 * (1 - (1 / 36 + 1 / 4 + 1 / 9))
    assert results[Address("strength_ac2", "feel.a", "", "human")].value == pytest.approx(
        (observed - chance) / (1 - chance)
    )


def test_the_logistic_icc_recovers_the_share_of_variance_that_units_have():
    rng = np.random.default_rng(0)
    unit, rater = np.repeat(np.arange(4_000), 6), rng.integers(3_000, size=24_000)
    chance = expit(-1 + rng.normal(0, 1.5, 4_000)[unit] + rng.normal(0, 1, 3_000)[rater])

    icc = logistic_icc(unit, rater, (rng.random(24_000) < chance).astype(float))

    assert icc == pytest.approx(2.25 / (2.25 + 1 + np.pi**2 / 3), abs=0.03)


def test_a_split_finds_the_group_of_raters_who_differ():
    stern, mild = people(60, bias=0.4, prefix="s"), people(60, prefix="m")
    dataset = dataset_of(stern + mild + model(60))
    groups = [Group(f"rater.kind={n}", n, {r.respondent for r in own}) for n, own in (("s", stern), ("m", mild))]
    dataset.splits = [Split("kind", "raters", groups)]

    results = split_figures(dataset)

    difference = results[Address("share_vs_rest", TASK, "1", "human", "rater.kind=s")]
    assert 0 < difference.low < 0.4 < difference.high
    assert results[Address("share_gap", TASK, "1", "bot", "rater.kind=s")].high < 0


def test_a_group_of_models_pools_its_members():
    ratings = people(12) + model(12, label="a") + model(12, bias=0.5, label="b") + model(12, label="c")

    results = share_figures(dataset_of(ratings, model_groups={"open": ["a", "b"], "hosted": ["c"]}))

    a, b, both = (results[Address("share", TASK, "1", source)].value for source in ("a", "b", "group:open"))
    assert both == pytest.approx((a + b) / 2)
    assert not any(address.source == "group:hosted" for address in results)


def test_a_model_that_rated_many_more_items_gives_prediction_powered_estimates():
    report = Report("", dataset_of(people(30) + model(90, bias=0.4) + model(30, label="small")), False)

    estimate = report.results[Address("ppi_share", TASK, "1", "bot")]

    assert estimate.low < 0.15 < estimate.high
    assert Address("ppi_share", TASK, "1", "small") not in report.results
    assert Address("calibration_skill", "wrong", "", "small") in report.results
    assert "With bot" in text_of(report.body(), "predicted")


def test_a_study_with_no_measures_shows_prediction_powered_shares_beside_its_means():
    text = text_of(Report("", dataset_of(people(12) + model(30), measures=[]), False).body(), "predicted")

    assert "Would · Strangers · confront" in text
    assert "Wrong · Mean" in text


@pytest.mark.slow
def test_a_second_process_changes_no_figure(monkeypatch):
    monkeypatch.setattr(results_module, "WORTH_A_PROCESS", 0)
    dataset = dataset_of(people(30) + model(30))

    assert list(compute_results(dataset, uses_second_core=True).items()) == list(compute_results(dataset).items())
