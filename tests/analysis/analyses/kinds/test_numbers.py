from statistics import fmean, stdev, variance

import krippendorff
import numpy as np
import pytest
import scipy.stats

from analysis.analyses.kinds.numbers import LONG_TAIL, Histogram, number_figures
from analysis.data.places import as_choices
from analysis.results.computing import compute_results
from analysis.stats import question_figures
from tests.analysis.analyses.kinds.studies import (
    BLAME,
    answers_by_item,
    blame,
    dataset_of,
    figure,
    model,
    people,
    report_of,
)
from tests.analysis.simulated import text_of

# Some items have three ratings, some two and one has one.
RATED = [rating for n, rating in enumerate(people(blame())) if n % 7 and n != 41 + 40 and n != 41]
SAMPLED = model(blame(shift=12))


@pytest.fixture(scope="module")
def results():
    return compute_results(dataset_of([BLAME], RATED + SAMPLED))


def test_a_numbers_figures_are_those_worked_out_another_way(results):
    by_item, by_model = answers_by_item(RATED, "blame"), answers_by_item(SAMPLED, "blame")
    every = [number for numbers in by_item.values() for number in numbers]
    paired = [numbers for numbers in by_item.values() if len(numbers) > 1]
    table = np.array([numbers + [np.nan] * (3 - len(numbers)) for numbers in paired]).T
    f = scipy.stats.f_oneway(*paired).statistic
    sizes = np.array([len(numbers) for numbers in paired])
    typical_size = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / (len(sizes) - 1)
    means = np.array([[fmean(by_item[item]), fmean(by_model[item])] for item in by_item])
    expected = {
        ("mean", "human"): fmean(every),
        ("sd", "human"): stdev(every),
        ("item_sd", "human"): fmean(map(variance, paired)) ** 0.5,
        ("alpha_interval", "human"): krippendorff.alpha(table, level_of_measurement="interval"),
        ("icc", "human"): (f - 1) / (f + typical_size - 1),
        ("mean_gap", "bot"): fmean(means[:, 1] - means[:, 0]),
        ("rank_correlation", "bot"): scipy.stats.spearmanr(*means.round(9).T).statistic,
    }

    found = {(metric, source): figure(results, metric, "blame", source).value for metric, source in expected}

    assert set(sizes) == {2, 3}
    assert len(paired) < len(by_item)
    assert found == pytest.approx(expected, abs=1e-9)


def test_a_numbers_intervals_are_those_of_the_same_answers_on_a_scale():
    def digit(rng, item):
        return {"blame": str(min(6, item % 4 + rng.randrange(4)))}

    ratings = people(digit)
    as_number = compute_results(dataset_of([BLAME | {"max": 6}], ratings))
    as_scale = compute_results(
        dataset_of([{"key": "blame", "type": "scale", "text": "?", "options": [*"0123456"]}], ratings)
    )

    for metric in ("mean", "alpha_interval", "icc"):
        own, other = figure(as_number, metric, "blame"), figure(as_scale, metric, "blame")
        assert (own.value, own.low, own.high) == pytest.approx((other.value, other.low, other.high), abs=0.02)


def test_no_figure_of_a_number_counts_exact_matches(results):
    assert not {"share", "distance", "mean_distance", "alpha_nominal", "agreement"} & {one.metric for one in results}


def test_the_histogram_counts_every_answer_once(results):
    numbers = [float(rating.answers["blame"]) for rating in SAMPLED]
    bins = {one.option: results[one].value for one in results if (one.metric, one.source) == ("bin_share", "bot")}

    for label, share in bins.items():
        first, last = map(float, label.split(" to "))
        assert share == pytest.approx(fmean(first <= number <= last for number in numbers))
    assert sum(bins.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("keys", "answers", "ends"),
    [
        ({}, ["0", "100"], ["0 to 9", "90 to 100"]),
        ({}, ["41", "44"], ["41", "44"]),
        ({"min": -1, "max": 1, "step": 0.1}, ["-1", "1"], ["-1 to -0.9", "0.8 to 1"]),
        ({"max": 10**12}, ["5", "250"], ["0 to 49", "250 to 299"]),
        ({"max": 8, "step": 0.5}, ["8", "8"], ["8", "8"]),
    ],
)
def test_bins_are_round_and_span_what_was_answered(keys, answers, ends):
    dataset = dataset_of([BLAME | keys], people(lambda rng, item: {"blame": answers[item]}, items=2))

    labels = Histogram.of(dataset, dataset.covered["blame"]).labels

    assert [labels[0], labels[-1]] == ends


def test_large_numbers_that_differ_little_keep_their_spread():
    small = people(blame())
    large = people(lambda rng, item: {"blame": str(10**11 + int(blame()(rng, item)["blame"]))})
    near, far = (number_figures(dataset_of([BLAME | {"max": 10**12}], ratings)) for ratings in (small, large))

    for metric in ("sd", "item_sd", "icc"):
        own, other = figure(far, metric, "blame"), figure(near, metric, "blame")
        assert (own.value, own.low, own.high) == pytest.approx((other.value, other.low, other.high), abs=1e-3)


def test_equal_answers_have_no_spread_and_no_agreement():
    results = number_figures(dataset_of([BLAME | {"step": 0.1}], people(lambda rng, item: {"blame": "0.1"})))

    assert [figure(results, metric, "blame").value for metric in ("sd", "item_sd", "icc")] == [0, 0, None]


def test_a_long_tail_is_noted():
    report = report_of([BLAME], people(lambda rng, item: {"blame": "100" if item == 3 else "1"}))

    assert figure(report.results, "sd", "blame").note.startswith(LONG_TAIL)
    assert "A few extreme answers to “Blame” make the intervals of the SDs too narrow." in report.body()


def test_a_model_that_reaches_further_gives_a_predicted_mean_as_on_a_scale():
    dataset = dataset_of([BLAME], people(blame(), items=15) + model(blame(shift=10), items=60))
    figures = question_figures(
        dataset.people.answers("blame"),
        {"bot": dataset.models[0].answers("blame")},
        scenario_of_item=dataset.scenario_of_item,
        option_count=dataset.option_count(dataset.covered["blame"]),
        scale_values=dataset.people.number_values["blame"].tolist(),
        ppi_models=["bot"],
    )

    [expected] = [one.estimate for one in figures if one.metric == "ppi_mean"]
    assert figure(number_figures(dataset), "ppi_mean", "blame", "bot").value == pytest.approx(expected.value)


def test_the_cuts_of_a_number_give_twice_its_ordered_distance():
    def digit(rng, item):
        return {"blame": str(rng.randrange(3 + item % 5))}

    dataset = dataset_of([BLAME | {"max": 10}], people(digit) + model(lambda rng, item: digit(rng, 0)))
    cuts = zip(*(as_choices(dataset, source, dataset.covered["blame"]) for source in dataset.sources), strict=True)
    distances = [
        one.estimate.value
        for own, other in cuts
        for one in question_figures(own, {"bot": other}, scenario_of_item=dataset.scenario_of_item, option_count=2)
        if one.metric == "distance"
    ]

    ordered = figure(compute_results(dataset), "ordered_distance", "blame", "bot")
    assert fmean(distances) == pytest.approx(2 * ordered.value)


def test_the_report_claims_a_gap_in_the_mean_and_draws_a_histogram():
    report = report_of([BLAME], RATED + SAMPLED)
    gap = figure(report.results, "headline_mean_gap", "blame", "bot").value

    assert f"rates “Blame” {gap:.2f} higher than people do on a scale of 0 to 100" in text_of(report.body(), "summary")
    assert "Blame: how the answers are spread" in text_of(report.body(), "numbers")
    assert "Blame (item i" in text_of(report.body(), "items")


def test_a_model_with_the_right_mean_and_no_spread_is_told_from_people():
    report = report_of([BLAME], people(blame(), items=60) + model(blame(spread=0), items=60))
    summary = text_of(report.body(), "summary")

    assert "shows no gap from people of 5% of a number’s range or more" in summary
    assert "its answers differ from the raters’ (ordered distance" in summary
    assert "vary less (ordered spread gap" in summary


def test_missing_replies_that_could_explain_a_gap_withhold_its_claim():
    high_only = [rating for rating in model(blame(), samples=10) if float(rating.answers["blame"]) > 40]

    report = report_of([BLAME], people(blame()) + high_only)

    assert figure(report.results, "mean_gap", "blame", "bot").low > 0
    assert not [address for address in report.results if address.metric.startswith("headline_")]


def test_a_report_is_built_before_anyone_has_answered_the_number():
    report = report_of([BLAME | {"optional": True}], people(lambda rng, item: {"blame": None}) + model(blame()))

    assert figure(report.results, "sd", "blame").value is None
    assert "how the answers are spread" in text_of(report.body(), "numbers")
