"""A few raters' own leans must not read as a model's gap. benchmarks/interval_coverage.py runs many more studies."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats

from analysis.analyses.likeness import likeness_figures
from analysis.analyses.shares import share_figures, split_figures
from analysis.data.dataset import Group, Split
from analysis.results.computing import Address
from analysis.stats import Answers
from analysis.stats.comparison.paired_runs import Paired, distance_change
from benchmarks.interval_coverage import QUESTION, claim_rate, world_panel
from tests.analysis.simulated import dataset_of
from tests.analysis.stats.helpers import MODEL, estimates, select

SPEC = {"questions": [QUESTION]}
MEAN_GAP = Address("mean_gap", "answer", "", "model")


def panel(raters, seed=1, **settings):
    return world_panel(np.random.default_rng(seed), raters, **settings)


def means_by_rater(study):
    return np.bincount(study.people.rater, study.people.option) / np.bincount(study.people.rater)


@pytest.mark.parametrize("raters", [2, 3, 5, 20])
def test_a_gap_that_the_raters_leans_dominate_gets_the_t_test_on_their_means(raters):
    study = panel(raters, items=600, lean=1.5, shift=1)
    expected = stats.ttest_1samp(study.model.option.mean() - means_by_rater(study), 0)

    found = share_figures(dataset_of(study.ratings(), SPEC))[MEAN_GAP]

    low, high = expected.confidence_interval()
    assert found.raters == raters
    assert [found.low, found.high] == pytest.approx(np.clip([low, high], -3, 3), abs=0.05 * (high - low))
    assert found.p == pytest.approx(expected.pvalue, rel=0.25)


def test_raters_who_split_the_items_between_them_are_as_few():
    study = panel(4, items=600, lean=1.5)
    study = replace(study, people=select(study.people, study.people.item % 4 == study.people.rater))
    gaps = np.bincount(study.model.item, study.model.option) / 5 - study.people.option
    low, high = stats.ttest_1samp(gaps.reshape(-1, 4).mean(axis=0), 0).confidence_interval()

    found = share_figures(dataset_of(study.ratings(), SPEC))[MEAN_GAP]

    assert found.high - found.low == pytest.approx(high - low, rel=0.1)


def test_many_who_answered_one_item_do_not_make_three_raters_many():
    study = panel(53)
    people = select(study.people, (study.people.rater < 3) | (study.people.item == 0))

    found = share_figures(dataset_of(replace(study, people=people).ratings(), SPEC))[MEAN_GAP]

    assert found.raters == pytest.approx(3, abs=0.1)


def test_a_variable_and_the_whole_study_give_one_interval():
    study = panel(3)
    dataset = dataset_of(study.ratings(), SPEC)
    whole = share_figures(dataset) | likeness_figures(dataset)

    people, model = (source.answers("answer") for source in dataset.sources)
    own = estimates(people, model, options=4, scenarios=dataset.scenario_of_item)

    for key, address in {
        ("share_gap", MODEL, 3): Address("share_gap", "answer", "3", "model"),
        ("spread_gap", MODEL): Address("mean_spread_gap", "", "", "model"),
    }.items():
        assert [own[key].low, own[key].high] == pytest.approx([whole[address].low, whole[address].high], abs=1e-4)


@pytest.mark.parametrize(("raters", "metric"), [(1, "mean_gap"), (1, "share_gap"), (2, "mean_distance")])
def test_a_gap_that_needs_every_rater_is_not_tested(raters, metric):
    dataset = dataset_of(panel(raters, shift=2).ratings(), SPEC)

    found = [e for a, e in (share_figures(dataset) | likeness_figures(dataset)).items() if a.metric == metric]

    assert {(e.p, e.is_for_these_raters_only) for e in found} == {(None, True)}
    assert all("holds for these raters only" in estimate.note for estimate in found)


def test_a_small_cohort_widens_its_gap_from_a_large_baseline():
    study = panel(33, items=60, lean=1)
    small = {"r0", "r1", "r2"}
    ratings = [replace(r, cohort="small" if r.respondent in small else "large") for r in study.ratings()]
    error = stats.sem(means_by_rater(study)[:3])

    found = share_figures(dataset_of(ratings, SPEC))[MEAN_GAP._replace(source="human:small")]

    assert found.raters == 3
    assert found.high - found.low > 2 * 0.95 * stats.t.ppf(0.975, 2) * error


def test_a_lean_cancels_between_groups_of_items_and_not_between_groups_of_raters():
    dataset = dataset_of(panel(6, lean=1).ratings(), SPEC)
    items, raters = dataset.item_keys, [f"r{number}" for number in range(6)]
    dataset.splits = [
        Split("", "items", [Group("half=a", "", items[:100]), Group("half=b", "", items[100:])]),
        Split("", "raters", [Group("team=a", "", raters[:3]), Group("team=b", "", raters[3:])]),
    ]

    results = split_figures(dataset)

    half, team = (results[Address("mean_vs_rest", "answer", "", "human", group)] for group in ("half=a", "team=a"))
    assert (half.raters, team.raters) == (6, 3)
    assert team.high - team.low > 3 * (half.high - half.low)


@pytest.mark.parametrize("raters", [2, 3])
def test_a_run_is_not_worse_for_leaning_away_from_a_few_raters(raters):
    study = panel(raters, seed=4, items=400, lean=1)
    before, after = (panel(raters, seed=4, items=400, lean=1, shift=shift).model for shift in (0.5, -0.5))

    def worsening(people):
        return distance_change([Paired(people, before, after, 4)], study.scenario_of_item).worsening

    found, for_these_raters = worsening(study.people), worsening(Answers(study.people.item, study.people.option))

    assert not for_these_raters.low < 0 < for_these_raters.high
    assert found.low < 0 < found.high


@pytest.mark.slow
@pytest.mark.parametrize("raters", [1, 3, 5])
def test_a_small_panel_seldom_draws_a_claim_against_a_perfect_model(raters):
    assert claim_rate(partial(world_panel, raters=raters), runs=150, seed=3) <= 7


@pytest.mark.parametrize(("raters", "shift", "lean"), [(5, 2, 0.5), (3, 1, 0)])
def test_a_small_panel_still_shows_a_gap_that_is_large_beside_its_leans(raters, shift, lean):
    assert claim_rate(partial(world_panel, raters=raters, shift=shift, lean=lean), runs=5, seed=3) == 100
