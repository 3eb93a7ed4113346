from functools import partial

import numpy as np
import pytest

from analysis.stats import power as planning
from analysis.stats.power import assumed_sigma, scenarios_needed
from benchmarks.decision_errors import GAPS, pilot_of, planned_power, power
from benchmarks.interval_coverage import world_a, world_b


def test_worked_example(monkeypatch):
    assert scenarios_needed(0.268, 0.064) == 152
    monkeypatch.setattr(planning, "SAFETY_MARGIN", 1)
    assert scenarios_needed(0.268, 0.064) == 138


@pytest.mark.parametrize(("samples", "sigmas"), [(5, [0.35, 0.37, 0.29]), (20, [0.26, 0.32, 0.27])])
def test_the_assumed_sigmas_are_those_of_world_a(samples, sigmas):
    found = [assumed_sigma(metric, 3, samples) for metric in ("distance", "spread_gap", "agreement_gap")]

    assert found == pytest.approx(sigmas, abs=0.01)


@pytest.mark.parametrize(("ratings", "samples"), [(1, 1), (2, 20), (6, 2)])
def test_a_pilot_foretells_the_sigma_of_another_design(ratings, samples):
    rng = np.random.default_rng(0)
    pilot = pilot_of(world_a(rng, 900, "blind"), "share_gap", 0)

    other = pilot_of(world_a(rng, 900, "blind", samples, ratings), "share_gap", 0)

    assert pilot.sigma(ratings, samples) == pytest.approx(other.sigma(ratings, samples), rel=0.08)


def test_a_pilots_sigma_includes_its_raters_habits():
    many, few = (pilot_of(world_b(np.random.default_rng(0), raters=raters), "share_gap", 0) for raters in (300, 12))

    assert few.sigma(3, 5) > 1.5 * many.sigma(3, 5)


@pytest.mark.slow
def test_the_worked_example_has_nearly_its_power_before_the_margin():
    assert power(partial(world_a, items=138, model="sharp"), "agreement_gap", None, runs=150) == pytest.approx(
        77, abs=9
    )


@pytest.mark.slow
@pytest.mark.parametrize(("gap", "from_pilot"), [(GAPS[0], False), (GAPS[2], True)])
def test_a_plan_has_the_power_that_it_promises(gap, from_pilot):
    _, percent = planned_power(*gap, from_pilot=from_pilot, runs=200)

    assert 78 <= percent <= 92
