import krippendorff
import numpy as np
import pytest

from analysis.stats import HUMAN, Estimate
from analysis.stats.agreement import alpha
from tests.analysis.stats.helpers import assert_values, counted, estimates, random_answers, rated, select

_ = None
KRIPPENDORFFS_RATERS = (
    (1, 2, 3, 3, 2, 1, 4, 1, 2, _, _, _),
    (1, 2, 3, 3, 2, 2, 4, 1, 2, 5, _, _),
    (_, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, 3),
    (1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, _),
)
FLEISS_ITEMS = (
    (0, 0, 0, 0, 14),
    (0, 2, 6, 4, 2),
    (0, 0, 3, 5, 6),
    (0, 3, 9, 2, 0),
    (2, 2, 8, 1, 1),
    (7, 7, 0, 0, 0),
    (3, 2, 6, 3, 0),
    (2, 5, 3, 2, 2),
    (6, 5, 2, 1, 0),
    (0, 2, 2, 3, 7),
)


def test_krippendorffs_table():
    found = estimates(rated(*zip(*KRIPPENDORFFS_RATERS, strict=True)), options=5, scale=True)

    assert_values(found, alpha_nominal=0.743421, alpha_ordinal=0.815388, alpha_interval=0.849107)
    assert_values(found, fleiss_kappa=0.761169, gwet_ac1=0.775444, icc=0.853296, entropy_bits=2.161130)
    assert found["alpha_nominal", HUMAN].n == 11
    assert found["entropy_bits", HUMAN].n == 41


def test_fleiss_table():
    assert_values(estimates(counted(*FLEISS_ITEMS), options=5), fleiss_kappa=0.209931, gwet_ac1=0.225614)


def test_a_rare_option_sinks_kappa_but_not_ac1():
    found = estimates(counted(*[(2, 0)] * 118, *[(1, 1)] * 7), options=2)

    assert_values(found, fleiss_kappa=-0.028807, gwet_ac1=0.940776, raw_agreement=118 / 125)


def test_identical_answers_agree_fully_but_leave_chance_corrections_undefined():
    found = estimates(rated((1, 1, 1), (1, 1, 1)), options=3, scale_values=[0.1, 0.2, 0.7])

    for metric in ("alpha_nominal", "alpha_ordinal", "alpha_interval", "fleiss_kappa", "icc"):
        assert found[metric, HUMAN] == Estimate(None, n=2, note=alpha.NO_VARIATION)
    assert_values(found, raw_agreement=1, gwet_ac1=1)


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_ranks_come_from_the_scale_and_not_from_first_appearance(order):
    found = estimates(select(rated((4, 5), (1, 2), (3, 3), (1, 1), (5, 2)), order), options=5, scale=True)

    assert_values(found, within=5e-5, alpha_nominal=0.3077, alpha_ordinal=0.6184, alpha_interval=0.5520)


def test_a_blank_is_never_a_category():
    assert_values(estimates(rated((1, 1, _), (2, 2, 2), (_, 1, 1)), options=2), alpha_nominal=1)


@pytest.mark.parametrize("scenarios", [(0, 1, 2, 3), (0, 0, 0, 0)])
def test_each_item_is_its_own_unit(scenarios):
    found = estimates(rated((1, 1), (2, 2), (1, 1), (2, 2)), options=2, scenarios=scenarios)["alpha_nominal", HUMAN]

    assert (found.value, found.n) == (1, 4)


def test_items_may_have_unequal_numbers_of_answers():
    found = estimates(rated((1, 1, 1), (1, 2), (2, 2, 2, 2)), options=2)

    assert_values(found, alpha_nominal=0.6, fleiss_kappa=1 / 3)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_the_sums_behind_alphas_interval_match_the_krippendorff_package(level, seed, monkeypatch):
    monkeypatch.setattr(alpha, "MAX_LIBRARY_ENTRIES", 0)
    values = [-2, 0, 0.5, 3, 10, 11]
    people = random_answers(np.random.default_rng(seed), items=25, per_item=(0, 6), options=5, raters=8)
    counts = np.zeros((25, 6), dtype=int)
    np.add.at(counts, (people.item, people.option), 1)

    found = estimates(people, options=6, scale_values=values)[f"alpha_{level}", HUMAN]

    expected = krippendorff.alpha(value_counts=counts, value_domain=values, level_of_measurement=level)
    assert found.value == pytest.approx(expected, abs=1e-11)


def test_the_reported_alpha_is_the_krippendorff_packages(monkeypatch):
    monkeypatch.setattr(krippendorff, "alpha", lambda **arguments: 0.123)

    assert_values(estimates(rated((1, 1), (1, 2)), options=2), alpha_nominal=0.123)
