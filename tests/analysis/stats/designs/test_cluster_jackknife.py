import numpy as np
import pytest
from scipy import stats

from analysis.stats.designs.effects import Effects, Observed
from analysis.stats.designs.least_squares import LinearFit

CELLS = np.array([[1, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1]], dtype=float)
SCENARIOS = 6
CELL_OF_ITEM, SCENARIO_OF_ITEM = np.tile(np.arange(4), SCENARIOS), np.repeat(np.arange(SCENARIOS), 4)


def observed(seed, raters=None, rows=150):
    rng = np.random.default_rng(seed)
    item = np.concatenate([np.arange(24), rng.integers(24, size=rows - 24)])
    rater = rng.integers(raters, size=rows) if raters else None
    return Observed(
        item, rng.normal(size=(rows, 1)) + (SCENARIO_OF_ITEM[item] * CELL_OF_ITEM[item] / 9)[:, None], rater
    )


def refitted(source, kept):
    return np.linalg.lstsq(CELLS[CELL_OF_ITEM[source.item[kept]]], source.answers[kept, 0], rcond=None)[0][1]


def jackknife(figure, clusters):
    shifts = np.array([figure(cluster) - figure(None) for cluster in np.unique(clusters)])
    return (len(shifts) - 1) / len(shifts) * (shifts @ shifts)


def by_refitting(source, clusters):
    return jackknife(lambda cluster: refitted(source, clusters != cluster), clusters)


def effects_of(source, scenario_of_item=SCENARIO_OF_ITEM):
    return Effects(CELLS, CELL_OF_ITEM, scenario_of_item, source)


@pytest.mark.parametrize("seed", range(3))
def test_peoples_interval_is_that_of_refitting_without_each_rater_and_scenario(seed):
    people = observed(seed, raters=12)
    scenario = SCENARIO_OF_ITEM[people.item]
    by_rater, by_scenario, by_both = (
        by_refitting(people, clusters) for clusters in (people.rater, scenario, people.rater * 10 + scenario)
    )

    [effect] = effects_of(people).estimates(is_share=False)[1]

    variance = max(by_rater + by_scenario - by_both, by_rater, by_scenario)
    assert effect.value == pytest.approx(refitted(people, people.item >= 0))
    assert effect.high - effect.value == pytest.approx(stats.t.ppf(0.975, SCENARIOS - 1) * variance**0.5)


def test_a_gap_leaves_the_same_scenario_out_of_both_sides():
    people, model = observed(0, raters=12), observed(1)
    scenario = SCENARIO_OF_ITEM[people.item]

    def gap(left_out):
        return refitted(model, SCENARIO_OF_ITEM[model.item] != left_out) - refitted(people, scenario != left_out)

    [found] = effects_of(model).gaps_from(effects_of(people), is_share=False)[1]

    by_scenario, by_rater = jackknife(gap, scenario), by_refitting(people, people.rater)
    variance = max(by_rater + by_scenario - by_refitting(people, people.rater * 10 + scenario), by_rater, by_scenario)
    assert found.value == pytest.approx(gap(None))
    assert found.high - found.value == pytest.approx(stats.t.ppf(0.975, SCENARIOS - 1) * variance**0.5)


def test_under_five_scenarios_it_is_over_raters_and_says_so():
    people = observed(0, raters=12)

    [effect] = effects_of(people, SCENARIO_OF_ITEM % 4).estimates(is_share=False)[1]

    assert effect.high - effect.value == pytest.approx(
        stats.t.ppf(0.975, 11) * by_refitting(people, people.rater) ** 0.5
    )
    assert "these texts only" in effect.note


def test_a_coefficient_that_rests_on_one_cluster_cannot_be_left_out():
    cell, cluster = np.array([0, 0, 1, 1, 2, 2, 0, 1]), np.array([0, 1, 0, 1, 2, 2, 3, 3])

    variance = LinearFit(CELLS, cell, np.arange(8.0)[:, None] ** 2).leave_out(cluster).variance

    assert np.isnan(variance[:, 0]).tolist() == [False, True, False]


def test_a_rare_answer_that_one_small_level_lacks_is_no_evidence():
    item = np.array([0] * 400 + [2] * 8)
    answers = np.zeros((408, 1))
    answers[:40] = 1

    [effect] = effects_of(Observed(item, answers, np.arange(408))).estimates(is_share=True)[1]

    assert effect.value == pytest.approx(-0.1)
    assert effect.p > 0.3  # eight raters all miss an answer of one in ten 43% of the time
