import numpy as np
import pytest

from analysis.stats.comparison.paired_runs import Paired, distance_change, gap_change
from tests.analysis.stats.helpers import MODEL, counted, estimates, random_answers

pytestmark = pytest.mark.filterwarnings("error")

SCENARIOS = np.arange(80) % 40


def variable(seed, options=3, weight=1):
    rng = np.random.default_rng(seed)
    people = random_answers(rng, items=80, per_item=(2, 4), options=options, raters=12)
    runs = (random_answers(rng, items=80, per_item=(2, 5), options=options) for _ in range(2))
    return Paired(people, *runs, option_count=options, weight=weight)


def numbers(estimate):
    return estimate.value, estimate.low, estimate.high


def test_each_runs_distance_is_the_reports():
    one = variable(0)

    change = distance_change([one], SCENARIOS)

    for found, run in ((change.before, one.before), (change.after, one.after)):
        expected = estimates(one.people, run, options=3, scenarios=SCENARIOS)["distance", MODEL]
        assert numbers(found) == pytest.approx(numbers(expected))
    assert change.worsening.value == pytest.approx(change.after.value - change.before.value)


def test_variables_count_by_their_weights():
    first, second = variable(0, weight=3), variable(1, options=5)

    alone = [distance_change([one], SCENARIOS).after.value for one in (first, second)]

    assert distance_change([first, second], SCENARIOS).after.value == pytest.approx(np.average(alone, weights=[3, 1]))


def test_asking_the_same_thing_thrice_does_not_narrow_the_interval():
    once, thrice = (distance_change([variable(0)] * times, SCENARIOS).worsening for times in (1, 3))

    assert numbers(thrice) == pytest.approx(numbers(once))


def steady(people, before, after):
    return [Paired(*(counted(*[(10 - yes, yes)] * 100) for yes in (people, before, after)), option_count=2)]


@pytest.mark.parametrize(("before", "after", "worsening"), [(6, 8, 0.2), (6, 2, 0.2), (2, 6, -0.2), (3, 7, 0)])
def test_a_gap_worsens_when_it_grows_on_either_side(before, after, worsening):
    change = gap_change(steady(5, before, after), np.arange(100), option=1)

    assert change.difference.value == pytest.approx((after - before) / 10)
    assert numbers(change.worsening) == pytest.approx((worsening, worsening - 0.03, worsening + 0.03))


def test_a_measure_that_nobody_met_is_ruled_out_only_as_far_as_the_scenarios_allow():
    assert gap_change(steady(0, 0, 0), np.arange(100), option=1).worsening.high == 3 / 100


def test_runs_that_answer_alike_are_equally_distant():
    one = variable(0)

    assert numbers(distance_change([Paired(one.people, one.before, one.before, 3)], SCENARIOS).worsening) == (0, 0, 0)
