"""Simulated studies whose truth is known. benchmarks/interval_coverage.py runs the same worlds many more times."""

from functools import partial

import numpy as np
import pytest

from analysis.stats import HUMAN, Answers, benjamini_hochberg, holm
from analysis.stats.comparison.calibration import calibration
from benchmarks.interval_coverage import (
    CHANCE_CORRECTED,
    HEADLINE,
    TRUTH_A,
    flag_rates,
    measure,
    truth_b,
    world_a,
    world_b,
)
from tests.analysis.stats.helpers import MODEL, assert_values, estimates, figures_of

QUICK_RUNS = 300


def one_large_study(model, samples):
    """As one scenario, which has the same estimates and takes no time to resample."""
    study = world_a(np.random.default_rng(1), 30_000, model, samples)
    people = Answers(study.people.item, study.people.option)
    return estimates(people, study.model, options=4, scale=True, scenarios=np.zeros(30_000, dtype=int))


def test_people_in_world_a_agree_a_fifth_beyond_chance():
    found = one_large_study("perfect", 1)

    assert_values(found, HUMAN, within=0.01, **dict.fromkeys(CHANCE_CORRECTED, 0.2))
    assert_values(found, MODEL, within=0.01, agreement=0.4, human_agreement=0.4)


@pytest.mark.parametrize(
    ("model", "distance", "spread_gap", "agreement_gap"),
    [
        ("perfect", 0, 0, 0),
        ("mode", 0.359, -0.601, 0.121),
        ("sharp", 0.042, -0.171, 0.064),
        ("blind", 0.149, 0.150, -0.149),
        ("shift", 0.020, 0.024, -0.022),
    ],
)
def test_each_model_of_world_a_has_its_known_gaps(model, distance, spread_gap, agreement_gap):
    found = one_large_study(model, 5)

    assert_values(found, MODEL, within=0.007, distance=distance, spread_gap=spread_gap, agreement_gap=agreement_gap)


def test_pooled_shares_cannot_see_a_model_that_ignores_the_item():
    assert_values(one_large_study("blind", 1), MODEL, within=0.001, jsd_bits=0)


@pytest.mark.parametrize("world", [world_a, world_b])
def test_the_mode_model_is_flagged_every_time(world):
    assert flag_rates(partial(world, model="mode"), runs=20, seed=1) == {"distance": 100, "spread_gap": 100}


@pytest.mark.slow
@pytest.mark.parametrize(("world", "truth", "seed"), [(world_a, lambda: TRUTH_A, 1), (world_b, truth_b, 2)], ids="AB")
def test_intervals_cover_the_truth_and_the_perfect_model_is_seldom_flagged(world, truth, seed):
    percent = measure(world, truth(), runs=QUICK_RUNS, seed=seed)

    coverage = [value for row, value in percent.items() if row.startswith("coverage")]
    assert len(coverage) == 14
    assert min(coverage) >= 92
    assert np.mean(coverage) <= 97
    assert max(percent[f"false flags, `{metric}`"] for metric in HEADLINE) <= 7


@pytest.mark.slow
@pytest.mark.parametrize(("model", "skill"), [("perfect", 0.035), ("mode", 0.126), ("blind", -0.006)])
def test_calibration_rewards_information_and_not_likeness(model, skill):
    def build(tally):
        return [calibration(MODEL, tally.people, tally.models[MODEL], tally.scenario_of_item)]

    rng = np.random.default_rng(7)
    studies = (world_a(rng, model=model, samples=1) for _ in range(100))

    found = [figures_of(build, s.people, s.model, options=4)["calibration_skill", MODEL].value for s in studies]

    assert np.mean(found) == pytest.approx(skill, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "epsilon", "passes", "advantage"),
    [("perfect", 0, 0.01, 0.80), ("perfect", 0.2, 0.88, 0.80), ("mode", 0.1, 1, 0.91), ("blind", 0.2, 0.01, 0.65)],
)
def test_the_alternative_annotator_test_favours_the_mode_model(model, epsilon, passes, advantage):
    rng = np.random.default_rng(5)
    found = []
    for study in (world_a(rng, 100, model, samples=1) for _ in range(100)):
        people = Answers(study.people.item, study.people.option, np.arange(300) % 3)
        figures = estimates(people, study.model, options=4, scenarios=[0] * 100, alt_test_epsilon=epsilon)
        found.append((figures["alt_test_winning_rate", MODEL].value >= 0.5, figures["alt_test_advantage", MODEL].value))

    assert np.mean(found, axis=0)[0] == pytest.approx(passes, abs=0.08)
    assert np.mean(found, axis=0)[1] == pytest.approx(advantage, abs=0.015)


def test_corrections_hold_twenty_true_nulls_to_one_false_alarm_in_twenty():
    families = np.random.default_rng(4).random((2000, 20)).tolist()

    rates = [np.mean([min(adjust(p)) <= 0.05 for p in families]) for adjust in (list, holm, benjamini_hochberg)]

    assert rates == pytest.approx([0.64, 0.048, 0.049], abs=0.02)
