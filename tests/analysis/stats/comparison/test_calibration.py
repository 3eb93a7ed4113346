import numpy as np
import pytest

from analysis.stats.comparison import calibration as module
from analysis.stats.comparison.calibration import calibration
from tests.analysis.stats.helpers import MODEL, counted, figures_of, random_answers, rated

pytestmark = pytest.mark.filterwarnings("error")


def skill(people, model, *, options, scenarios=None):
    def build(tally):
        return [calibration(MODEL, tally.people, tally.models[MODEL], tally.scenario_of_item)]

    return figures_of(build, people, model, options=options, scenarios=scenarios)["calibration_skill", MODEL]


def test_it_follows_the_definition_on_five_scenarios():
    """With five scenarios, each is a fold."""
    people = np.array([(3, 0, 0), (2, 1, 0), (1, 1, 1), (0, 1, 3), (0, 0, 2), (1, 0, 0)])
    model = np.array([(4, 0, 0), (1, 3, 0), (0, 0, 4), (2, 1, 1), (0, 0, 1), (1, 1, 0)])
    scenarios = np.array([0, 1, 2, 3, 4, 0])
    w, u = (counts / counts.sum(axis=1, keepdims=True) for counts in (people, model))
    brier = np.zeros(2)
    for item, scenario in enumerate(scenarios):
        others = np.flatnonzero(scenarios != scenario)
        b = w[others].mean(axis=0)
        c = sum(np.outer(u[other], w[other]) for other in others) + b
        brier += [1 - 2 * z @ w[item] + z @ z for z in (u[item] @ (c / c.sum(axis=1, keepdims=True)), b)]

    found = skill(counted(*people), counted(*model), options=3, scenarios=scenarios)

    assert found.value == pytest.approx(1 - brier[0] / brier[1])


def test_a_model_that_is_always_wrong_in_the_same_way_has_skill():
    found = skill(rated(*[(1, 1), (2, 2)] * 30), rated(*[(2,), (1,)] * 30), options=2)

    assert 0.99 < found.low <= found.value <= found.high <= 1


def test_it_needs_five_scenarios_that_both_answered():
    found = skill(rated(*[(1, 2)] * 9), rated(*[(1,)] * 4), options=2)

    assert (found.value, found.note) == (None, "Calibration needs 5 scenarios that both people and the model answered.")


def test_it_is_undefined_when_people_use_one_option():
    found = skill(rated(*[(1, 1)] * 12), rated(*[(1, 2, 3), (2,)] * 6), options=3)

    assert (found.value, found.note) == (None, "People always gave the same answer, so there is nothing to predict.")


def test_folds_are_even_and_keep_a_scenario_whole():
    scenario = np.arange(60) // 3
    fold = module._folds(np.random.default_rng(0).integers(3, size=(60, 4)).astype(float), scenario)

    assert np.bincount(fold).tolist() == [12] * 5
    assert len(set(zip(scenario, fold, strict=True))) == 20


@pytest.mark.parametrize("seed", range(5))
def test_renaming_scenarios_does_not_move_the_folds(seed):
    rng = np.random.default_rng(seed)
    people = random_answers(rng, items=120, per_item=(0, 3), options=2, raters=12)
    model = random_answers(rng, items=120, per_item=(0, 1), options=2)
    scenarios = np.arange(120) // 2

    first, renamed = (skill(people, model, options=2, scenarios=s) for s in (scenarios, rng.permutation(60)[scenarios]))

    assert renamed.value == pytest.approx(first.value, abs=1e-10)
